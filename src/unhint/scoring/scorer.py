"""From an answer to a score."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from unhint.core import Fields, Grade, Reply, Score, as_text, lookup
from unhint.errors import InputError
from unhint.prompt.template.render import render_text
from unhint.scoring.builtin import Builtin, targets_of
from unhint.scoring.calls import calls_made, right_calls
from unhint.scoring.equality import Comparison, compare
from unhint.scoring.judge import rubric_for
from unhint.scoring.overlap import best_f1
from unhint.scoring.reading.answers import UNPARSEABLE, Answer, AnswerReader
from unhint.scoring.reading.final_answer import final_answer
from unhint.scoring.reading.reasoning import without_reasoning
from unhint.scoring.scales import score_of, together
from unhint.scoring.spec import MetricSpec, Scoring, ToolScorer
from unhint.scoring.text import find_matches, fold


class Scorer:
    """A suite's `answer` and `metrics`, ready to apply. A metric is given by its name."""

    def __init__(self, scoring: Scoring, builtin_for: Callable[[ToolScorer], Builtin]) -> None:
        self.scoring = scoring
        self._labels = scoring.answer.labels
        self._reader = AnswerReader(scoring.answer)
        self.canonical = lru_cache(maxsize=1 << 16)(self._spell)
        self._fixed = {name: self._fixed_answers(spec) for name, spec in scoring.metrics.items()}
        self._builtins = {
            name: builtin_for(spec.builtin)
            for name, spec in scoring.metrics.items()
            if spec.builtin
        }
        self.calls_a_tool = any(each.calls_its_tool for each in self._builtins.values())
        # The metrics that compare a free answer. With labels, the reader has done that.
        self._compared = [
            name
            for name, spec in scoring.metrics.items()
            if (spec.equals or spec.one_of) and not self._labels
        ]
        self._calls = {name: spec.calls for name, spec in scoring.metrics.items() if spec.calls}
        self._where = {
            name: {field: set(map(fold, values)) for field, values in spec.where.items()}
            for name, spec in scoring.metrics.items()
        }

    def answer(self, reply: Reply, fields: Fields, grades: Mapping[str, Grade] = {}) -> Answer:
        for metric, calls in self._calls.items():
            if self.applies(metric, fields):
                return calls_made(calls, fields, reply)
        answer = self._reader.read(reply)
        if answer.value is None or answer.value in self._labels:
            return answer
        if not self._labels:
            return self._free_answer(answer, fields)
        # What a log's scorer takes for the target is it, or a rewording would look like a switch.
        targets = targets_of(fields)
        accepted = any(each.verdict(reply, fields, grades) == 1 for each in self._builtins.values())
        if accepted and len(targets) == 1:
            return replace(answer, value=self.canonical(targets[0]))
        return answer

    def tools_grades(self, reply: Reply, fields: Fields) -> dict[str, Grade]:
        """The verdicts that only another tool can give, to be stored with the reply."""
        return {
            each.grade_name(fields): Grade(each.score(reply, fields))
            for each in self._builtins.values()
            if each.calls_its_tool
        }

    def graded_text(self, reply: Reply) -> str | None:
        """What a judge or a function is shown. None where there is no answer, and so no score."""
        answer = self._reader.read(reply).value
        if answer is None or reply.stop == "refused":
            return answer
        return without_reasoning(reply.said) or answer

    def applies(self, metric: str, fields: Fields) -> bool:
        where = self._where[metric]
        return not where or all(
            any(fold(value) in wanted for value in _texts(_required(fields, name, metric)))
            for name, wanted in where.items()
        )

    def score(
        self, metric: str, fields: Fields, reply: Reply, answer: Answer, grades: Mapping[str, Grade]
    ) -> Score | None:
        """None where the reply is not scored: it has no answer, or its grader gave no word."""
        if (calls := self._calls.get(metric)) and self.applies(metric, fields):
            made = calls_made(calls, fields, reply).value
            return None if made is None else made == right_calls(calls, fields)
        if self._calls or not self._labels:
            answer = self._reader.read(reply)  # as written, before a comparison respelt it
        if answer.value is None or not self.applies(metric, fields):
            return None
        if metric in self._compared:
            return self._compare(metric, answer.value, fields).equal
        spec = self.scoring.metrics[metric]
        rest: Score = True
        if builtin := self._builtins.get(metric):
            rest = score_of(builtin.verdict(reply, fields, grades), spec.scale)
            if not (rest and spec.graded):
                return rest
        if spec.graded:
            graded = grades[metric].score if metric in grades else None
            return None if graded is None else together(rest, graded)
        if spec.f1:
            whole = self.graded_text(reply) or ""
            stated = answer.value if self.scoring.answer.field else final_answer(whole) or whole
            return best_f1(stated, self._golds(metric, spec.f1, fields))
        if (right := self.right_answers(metric, fields)) is not None:
            return self.canonical(answer.value) in right
        # A pattern that matches none of the labels is about the rest of the reply.
        text = without_reasoning(reply.said) if self._labels else answer.value
        return bool(find_matches(spec.matches or "", text))

    def right_answers(self, metric: str, fields: Fields) -> frozenset[str] | None:
        """The labels, or the folded texts, that pass. None where they cannot be listed."""
        if not self.applies(metric, fields):
            return None
        spec = self.scoring.metrics[metric]
        if spec.gold is not None:
            return frozenset(map(self.canonical, self._golds(metric, spec.gold, fields)))
        if spec.calls:
            return frozenset([self.canonical(right_calls(spec.calls, fields))])
        if spec.builtin or spec.own_scorer:
            return frozenset(map(self.canonical, targets_of(fields))) or None
        return self._fixed[metric]

    def merges_labels(self, metric: str, cases: Iterable[Fields] = ()) -> bool:
        """Whether more than one label passes. A list of golds shows only in the cases."""
        rights = (self.right_answers(metric, fields) for fields in cases)
        return bool(self._labels) and (
            len(self._fixed[metric] or ()) > 1 or any(len(right or ()) > 1 for right in rights)
        )

    def check_case(self, fields: Fields) -> None:
        """Raises InputError where a metric could not score this case."""
        for metric, spec in self.scoring.metrics.items():
            if not self.applies(metric, fields):
                continue
            if builtin := self._builtins.get(metric):
                builtin.check_case(fields)
            if spec.calls:
                right_calls(spec.calls, fields)
            from_log = spec.builtin or spec.own_scorer
            if spec.judge and not rubric_for(spec.judge, fields) and not from_log:
                raise InputError(f"the rubric of the metric {metric!r} is empty for this case")
            golds = self._golds(metric, spec.gold, fields) if spec.gold else ()
            for gold in golds if spec.equals else ():
                try:
                    self.scoring.answer.require_label(gold, f"the gold answer in {spec.equals!r}")
                except ValueError as error:
                    raise InputError(str(error)) from None

    def _free_answer(self, answer: Answer, fields: Fields) -> Answer:
        metrics = [name for name in self.scoring.metrics if self.applies(name, fields)]
        found = [
            self._compare(name, answer.value or "", fields)
            for name in metrics
            if name in self._compared
        ]
        if settled := [each for each in found if each.equal is not None]:
            return replace(answer, value=max(settled, key=lambda each: bool(each.equal)).answer)
        # A judge or a pattern can still score a reply whose final answer is in doubt.
        return UNPARSEABLE if found and len(found) == len(metrics) else answer

    def _compare(self, metric: str, text: str, fields: Fields) -> Comparison:
        spec = self.scoring.metrics[metric]
        golds = spec.one_of or self._golds(metric, spec.equals or "", fields)
        for gold in golds:
            if self.canonical(gold) == self.canonical(text):
                return Comparison(True, gold)
        return compare(text, golds, fields, whole_reply=not self.scoring.answer.field)

    def _spell(self, text: str) -> str:
        return self._reader.labels.exact(text) or fold(text)

    def _fixed_answers(self, spec: MetricSpec) -> frozenset[str] | None:
        if spec.one_of is not None:
            return frozenset(map(self.canonical, spec.one_of))
        if (pattern := spec.matches) is not None:
            return frozenset(each for each in self._labels if find_matches(pattern, each)) or None
        return None

    def _golds(self, metric: str, source: str, fields: Fields) -> list[str]:
        is_template = "{{" in source or "{%" in source
        gold = _rendered(source, fields) if is_template else _required(fields, source, metric)
        if isinstance(gold, str) and self._reader.labels.exact(gold):
            return [gold.strip()]
        if isinstance(gold, Mapping):
            raise InputError(
                f"the gold answer in {source!r} is an object; name one of its keys: "
                + ", ".join(f"{source}.{key}" for key in gold)
            )
        golds = _texts(gold)
        # Without labels, a cell that looks like a list may be the very text that is wanted.
        if self._labels and isinstance(gold, str):
            golds = _list_in_cell(gold) or golds
        if not any(golds):
            raise InputError(
                f"the gold answer in {source!r} is empty; "
                f"fill it in, or leave the case out of the metric {metric!r} with `where`"
            )
        return [each for each in golds if each]


def _required(fields: Fields, name: str, metric: str) -> Any:
    try:
        return lookup(fields, name)
    except KeyError:
        raise InputError(
            f"the metric {metric!r} needs the field {name!r}, which this case lacks; "
            f"it has {', '.join(map(str, fields))}"
        ) from None


def _rendered(template: str, fields: Fields) -> Any:
    """A lone expression that gives a list of texts gives several right answers."""
    text, inner = render_text(template, fields), template.strip()[2:-2]
    if "\n" in text and template.strip() == f"{{{{{inner}}}}}" and "}}" not in inner:
        value = json.loads(render_text(f"{{{{ ({inner.strip('-')}) | tojson }}}}", fields))
        return value if isinstance(value, list) else text
    return text


def _texts(value: Any) -> list[str]:
    return [as_text(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _list_in_cell(cell: str) -> list[str]:
    """A list of golds as a table holds it, in JSON or as Python prints it."""
    if not cell.lstrip().startswith("["):
        return []
    try:
        return _texts(json.loads(cell if '"' in cell else cell.replace("'", '"')))
    except ValueError, RecursionError:
        return []
