"""The gold answer follows its option. No guess is kept unless the metrics themselves agree."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from unhint.core import Fields, Reply, as_text, lookup
from unhint.errors import InputError
from unhint.experiment.shuffle.moves import Move
from unhint.experiment.shuffle.rows import BRACKETS, gold_moved, with_options_moved, with_value
from unhint.peers.registry import builtin_for
from unhint.scoring.builtin import TARGET
from unhint.scoring.code_metric import CodeMetric
from unhint.scoring.scorer import Scorer
from unhint.scoring.text import find_matches
from unhint.sources.options import Option, right_options
from unhint.sources.suite import Case, Suite
from unhint.sources.suite_files.case_prompts import gold_fields, template_fields

type Credit = tuple[list[int], ...]
"""The places that a metric takes for right, by each way in which we can tell."""


class Gold:
    """`code` holds the metrics whose code may be run. Any other's gold cannot be followed."""

    def __init__(self, suite: Suite, code: Mapping[str, CodeMetric]) -> None:
        self._suite = suite
        self._code = code
        self._scorer = Scorer(suite.scoring, builtin_for)
        spellings = zip(*suite.scoring.answer.labels.values(), strict=False)
        self._namings = [suite.options, *spellings]

    def places(self, case: Case, options: Sequence[Option]) -> list[int]:
        """Of the right options, by the first metric that tells."""
        credits = self._credits(case, options).values()
        return next((each for credit in credits for each in credit if _tells(each, options)), [])

    def follow(self, case: Case, move: Move) -> dict[str, Any] | None:
        """The fields that the move bears on. None where some metric would score it wrongly."""
        credits = self._credits(case, move.options)
        if not any(_tells(each, move.options) for credit in credits.values() for each in credit):
            return None
        if any(not any(credit) and self._may_hide_gold(name) for name, credit in credits.items()):
            return None
        after = move.after()

        def follows(metric: str, row: Fields) -> bool:
            wanted = [sorted(map(move.order.index, each)) for each in credits[metric]]
            with suppress(InputError):
                return list(self._credit(metric, case.id, row, after)) == wanted
            return False

        reordered = with_options_moved(self._suite, case, move)

        def differs(row: Fields, name: str) -> bool:
            return repr(_value(row, name)) != repr(_value(case.fields, name))  # order counts

        # Where a column is the right option by its name, the columns must stay as they are.
        for start in (reordered, case.fields):
            row = start
            for metric in credits:
                guesses = self._guesses(metric, row, move, partial(differs, reordered))
                row = next((each for each in guesses if follows(metric, each)), row)
            if all(follows(metric, row) for metric in credits):
                return {k: v for k, v in row.items() if differs(row, k) or differs(reordered, k)}
        return None

    def _credits(self, case: Case, options: Sequence[Option]) -> dict[str, Credit]:
        return {
            metric: self._credit(metric, case.id, case.fields, options)
            for metric in self._suite.scoring.metrics
            if self._scorer.applies(metric, case.fields)
        }

    def _credit(self, metric: str, case: str, row: Fields, options: Sequence[Option]) -> Credit:
        spec = self._suite.scoring.metrics[metric]
        right = self._scorer.right_answers(metric, row)
        credit = [_named(options, right or ())]
        if spec.judge:
            shown = (_value(row, name) for name in template_fields(spec.judge.rubric))
            credit.append(_named(options, list(map(as_text, shown))))
        if (pattern := spec.matches) and right is None:
            credit.append(self._passing(options, lambda text: bool(find_matches(pattern, text))))
        if spec.builtin and not (builtin := builtin_for(spec.builtin)).calls_its_tool:
            credit.append(self._passing(options, lambda text: builtin.score(Reply(text), row)))
        if (code := self._code.get(metric)) and right is None:
            credit.append(
                self._passing(options, lambda text: code.grade(case, Reply(text), text, row).score)
            )
        return tuple(credit)

    def _passing(
        self, options: Sequence[Option], score: Callable[[str], float | None]
    ) -> list[int]:
        """Tries each option as a reply, in the first usual form that tells them apart."""
        key = self._suite.scoring.answer.field or "answer"
        found: list[int] = []
        for form in ("{label}", "ANSWER: {label}", "Answer: {label}", "{json}", "{text}"):
            with suppress(InputError):  # the user's code may expect another form
                replies = [
                    form.format(label=label, text=text, json=json.dumps({key: label}))
                    for label, text, _ in options
                ]
                scores = [score(reply) or 0 for reply in replies]
                found = [at for at, each in enumerate(scores) if 0 < each == max(scores)] or found
            if _tells(found, options):
                break
        return found

    def _may_hide_gold(self, metric: str) -> bool:
        spec = self._suite.scoring.metrics[metric]
        reads_case = spec.judge and template_fields(spec.judge.rubric)
        return bool(reads_case or spec.runs_code or spec.builtin)

    def _guesses(
        self, metric: str, row: Fields, move: Move, holds_options: Callable[[str], bool]
    ) -> Iterator[Fields]:
        yield row
        spec = self._suite.scoring.metrics[metric]
        read = gold_fields(spec.gold) + template_fields(spec.judge.rubric if spec.judge else None)
        together = [[n] for n in read or row if _value(row, n) is not None and not holds_options(n)]
        if (spec.builtin or spec.own_scorer) and TARGET in row:  # a test's checks may repeat it
            together = [[TARGET], *([TARGET, *names] for names in together)]
        for names in together:
            guesses = (gold_moved(lookup(row, name), move, self._namings) for name in names)
            for values in zip(*guesses, strict=False):
                guess = row
                for name, value in zip(names, values, strict=True):
                    guess = with_value(guess, name, value)
                if repr(guess) != repr(row):
                    yield guess


def _named(options: Sequence[Option], right: Sequence[str] | frozenset[str]) -> list[int]:
    bare = [each.strip(BRACKETS) or each for each in right]
    return right_options(options, right) or right_options(options, bare)


def _tells(places: Sequence[int], options: Sequence[Option]) -> bool:
    return 0 < len(places) < len(options)


def _value(row: Fields, name: str) -> Any:
    try:
        return lookup(row, name)
    except KeyError:
        return None
