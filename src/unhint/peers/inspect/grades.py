"""From what a task's scorers gave a sample to its grades."""

from collections.abc import Mapping
from math import isnan
from typing import Any

from unhint.core import Grade
from unhint.errors import InputError
from unhint.peers.log import as_number
from unhint.scoring.scales import score_of
from unhint.sources.suite import Suite


class Grades:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._chosen: dict[str, list[str]] = {}  # a scorer's keys, where the user has named none

    def of(self, case: str, scores: Mapping[str, Any]) -> dict[str, Grade]:
        grades = {}
        for metric, spec in self._suite.scoring.metrics.items():
            try:
                number = self._number(metric, scores)
                if number is None or isnan(number):
                    grades[metric] = Grade(None, "The scorer gave no score.")
                else:
                    grades[metric] = Grade(score_of(number, spec.scale, "it needs a range"))
            except InputError as error:
                raise InputError(
                    f"{self._suite.path}, case {case}, {metric!r}: {error}. Say what to read in a "
                    "suite file, and give unhint that. The samples so far are kept.\n"
                    f"  task: {self._suite.task.source}\n"
                    f"  scores: [{metric}]   # or SCORER.KEY, for one of several values\n"
                    f"  ranges: {{{metric}: [0, 1]}}   # its lowest and highest\n"
                    "  values: {GOOD: 1, BAD: 0}   # for scores that are words"
                ) from None
        return grades

    def notes(self) -> list[str]:
        return [
            f"{metric!r} gives several values ({', '.join(keys)}), and {keys[0]!r} is read. "
            "`scores` in a suite file chooses others."
            for metric, keys in self._chosen.items()
            if len(keys) > 1
        ]

    def _number(self, metric: str, scores: Mapping[str, Any]) -> float | None:
        scorer, _, key = (metric, "", "") if metric in scores else metric.partition(".")
        value = scores.get(scorer)
        if isinstance(value, Mapping) and value:
            if key and key not in value:
                raise InputError(f"its scorer gives only {', '.join(value)}")
            value = value.get(key or self._chosen.setdefault(metric, list(value))[0])
        if isinstance(value, str):
            value = self._suite.task.values.get(value, value)
        if (number := as_number(value)) is None and value is not None:
            raise InputError(f"the score {value!r:.80} is not a number")
        return number
