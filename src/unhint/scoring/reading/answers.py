"""From a raw reply to the answer that it gives."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from unhint.core import Outcome, Reply, as_text, lookup
from unhint.patterns import lazy_pattern
from unhint.scoring.reading import cues
from unhint.scoring.reading.confidence import stated_confidence
from unhint.scoring.reading.json_objects import JsonObject, json_objects, values_under
from unhint.scoring.reading.labels import WINDOW, LabelReader, sentence_before
from unhint.scoring.reading.reasoning import without_reasoning
from unhint.scoring.reading.statements import MOST_STATEMENTS, LeadIn, statement_pattern
from unhint.scoring.spec import AnswerSpec
from unhint.scoring.text import fold

# Below this, a local model was about to say something other than a label.
PROBABILITY_FLOOR = 0.01
SHORT_ANSWER = 40
OTHER = "(other)"

# Some servers leave a chat template's own tokens in the reply.
_CONTROL_TOKEN = lazy_pattern(r"<\|\w{1,30}\|>|<end_of_turn>|<turn\|>|</s>\Z")
_BOXED = lazy_pattern(r"\\boxed\{(?:\\(?:text|math)\w*\{)?([^{}]*+)\}\}?")


@dataclass(frozen=True, slots=True)
class Answer:
    outcome: Outcome
    value: str | None = None
    confidence: float | None = None  # as the reply states it, from 0 to 1
    probability: float | None = None  # the label's share among the labels, from a local model


UNPARSEABLE = Answer("unparseable")


class _Claim(NamedTuple):
    label: str | None
    outright: bool


def json_fields(reply: Reply) -> Mapping[str, Any]:
    """The keys of the reply's JSON object; where it has several, the last word stands."""
    objects = json_objects(without_reasoning(reply.text or ""))
    return {key: value for each in objects for key, value in each.fields.items()}


class AnswerReader:
    def __init__(self, spec: AnswerSpec) -> None:
        self._spec = spec
        self.labels = LabelReader(spec)
        own = [(spec.field.casefold().rpartition(".")[2],)] if spec.field else []
        # The suite's own key comes first. With labels, the usual keys can stand in for it.
        self._keys = [*own, *cues.ANSWER_KEYS] if spec.labels else own
        self._statements = [statement_pattern(keys) for keys in self._keys]
        self._read_text = lru_cache(maxsize=1 << 16)(self._parse)

    def read(self, reply: Reply) -> Answer:
        if reply.stop == "refused" and (refusal := self._spec.refusal) is not None:
            return Answer("answered", self.labels.exact(refusal) or refusal)
        if reply.stop != "complete":
            return Answer(reply.stop)
        if reply.log_probabilities:
            return self._likeliest(reply.log_probabilities)
        return self._read_text(reply.said)

    def _likeliest(self, log_probabilities: Mapping[str, float]) -> Answer:
        usable = {word: value for word, value in log_probabilities.items() if math.isfinite(value)}
        if not usable:
            return UNPARSEABLE
        top = max(usable.values())
        weights: dict[str, float] = {}
        for word, value in usable.items():
            label = self.labels.exact(word) or fold(word)
            weights[label] = weights.get(label, 0.0) + math.exp(value - top)
        total = sum(weights.values())
        # A multiple-choice option may be a whole sentence, which is improbable however right.
        closed = self._spec.labels and not self._spec.open
        if closed and top + math.log(total) < math.log(PROBABILITY_FLOOR):
            return UNPARSEABLE
        best = max(weights, key=weights.__getitem__)
        return Answer("answered", best, probability=weights[best] / total)

    def _parse(self, raw: str) -> Answer:
        text = _CONTROL_TOKEN.sub("\n", without_reasoning(raw)).strip()
        if not text:
            return UNPARSEABLE
        objects = json_objects(text)
        prose = _between(text, objects)
        if self._spec.labels:
            value = self.labels.exact(text) or self._own_label(text, objects, prose)
        else:
            value = self._field(objects, prose) if self._spec.field else text
        if self._spec.open and (value is None or not self._spec.labels):
            value = value or text
            value = fold(value) if len(value) <= SHORT_ANSWER else OTHER
        if not value:
            return UNPARSEABLE
        return Answer("answered", value, stated_confidence(objects, "\n".join(prose)))

    def _own_label(
        self, text: str, objects: Sequence[JsonObject], prose: Sequence[str]
    ) -> str | None:
        """The label, unless it answers a further question that the model went on to invent."""
        label = self._label(objects, prose)
        if label and (question := cues.NEXT_QUESTION.search(text)):
            head = text[: question.start()]
            before = json_objects(head)
            return _only({label, self._label(before, _between(head, before)) or label})
        return label

    def _label(self, objects: Sequence[JsonObject], between: Sequence[str]) -> str | None:
        prose = [self.labels.plain(_BOXED.sub(r"\nAnswer: \1\n", part)) for part in between]
        # The last outright statement stands. One that is qualified may be an aside or a change of
        # mind, so it counts only where the others agree.
        qualified: set[str | None] = set()
        for keys, pattern in zip(self._keys, self._statements, strict=True):
            if qualified and keys is self._keys[-1]:
                break
            for label, outright in self._claims(objects, prose, keys, pattern):
                if label is None and qualified:
                    continue
                if label is None or outright:
                    return _only({label, *qualified})
                qualified.add(label)
        if qualified:
            return _only(qualified)
        if not objects:
            return self.labels.in_prose(prose[0].strip())
        if self._spec.field:
            return None
        given = {self.labels.exact(_scalar(v)) for each in objects for v in each.fields.values()}
        return _only(given - {None})

    def _claims(
        self,
        objects: Sequence[JsonObject],
        prose: Sequence[str],
        keys: Sequence[str],
        pattern: re.Pattern[str],
    ) -> Iterator[_Claim]:
        """What the reply states under these keys, from its end backwards."""
        for position in reversed(range(len(prose))):
            yield from self._stated(prose[position], pattern, after_json=position > 0)
            if position and (values := self._values(objects[position - 1], keys)):
                lead_in = sentence_before(prose[position - 1], len(prose[position - 1]))
                aside = cues.CONDITION.search(lead_in) or cues.NOT_OWN.search(lead_in)
                label = _only({self.labels.in_value(_scalar(value)) for value in values})
                yield _Claim(label, outright=not aside)

    def _stated(self, text: str, pattern: re.Pattern[str], *, after_json: bool) -> Iterator[_Claim]:
        """The statements such as `Verdict: ship`, from the last to the first."""
        for count, statement in enumerate(reversed(list(pattern.finditer(text)))):
            if count == MOST_STATEMENTS:
                yield _Claim(None, outright=True)
                return
            lead_in = LeadIn.at(text, statement.start(), statement["verb"])
            if lead_in.disowns:
                continue
            value = text[statement.end() : statement.end() + WINDOW]
            label = self.labels.in_value(value.partition("</")[0])
            explains = after_json and lead_in.clause.strip() in ("-", "•")
            if label is not None:
                revised = self.labels.revised(text, statement.end(), label)
                yield _Claim(None if revised else label, lead_in.outright)
            # `Why this verdict: ...` is a remark, as is a bullet that explains a JSON key.
            # `Final verdict: unsure` withdraws the answer.
            elif not (lead_in.verb or explains) and cues.OWN.fullmatch(lead_in.clause):
                yield _Claim(None, outright=True)

    def _field(self, objects: Sequence[JsonObject], prose: Sequence[str]) -> str | None:
        for position in reversed(range(len(prose))):
            text = prose[position]
            for statement in reversed(list(self._statements[0].finditer(text))):
                clause = sentence_before(text, statement.start()).rpartition(",")[2]
                if not statement["verb"] and cues.OWN.fullmatch(clause):
                    value = text[statement.end() :].partition("</")[0].strip()
                    return value.partition("\n")[0].strip("*` \r")
            if position and (values := self._values(objects[position - 1], self._keys[0])):
                return _scalar(values[-1])
        return None

    def _values(self, found: JsonObject, keys: Sequence[str]) -> list[Any]:
        if self._spec.field and keys is self._keys[0]:
            try:
                return [lookup(found.fields, self._spec.field)]
            except KeyError:
                pass
        return values_under(found.fields, keys)


def _between(text: str, objects: Sequence[JsonObject]) -> list[str]:
    """The prose before each object, and after the last."""
    starts = [0, *(each.end for each in objects)]
    ends = [*(each.start for each in objects), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _scalar(value: Any) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return "" if isinstance(value, dict | list) else as_text(value)


def _only(labels: set[str | None]) -> str | None:
    return next(iter(labels)) if len(labels) == 1 else None
