"""The `answer` and `metrics` keys of a suite file."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from unhint.core import UNIT, Scale, as_text
from unhint.scoring.rubrics import RUBRICS
from unhint.scoring.scales import Range
from unhint.scoring.text import compile_pattern, label_key


def _as_texts(value: Any) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, Mapping | list | tuple) for item in items):
        raise ValueError("expected a word or a list of words")
    return tuple(as_text(item) for item in items)


def _as_setting(value: Any) -> Any:
    """A suite file's scalars are all text, but an API wants its numbers as numbers."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


Settings = dict[str, Annotated[Any, BeforeValidator(_as_setting)]]
Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class AnswerSpec(Spec):
    labels: dict[str, tuple[str, ...]] = {}  # label -> its other spellings
    field: str | None = None
    refusal: str | None = None
    open: bool = False  # a reply that gives no label is an answer too, as other tools have it

    @field_validator("labels", mode="before")
    @classmethod
    def _list_or_map(cls, labels: Any) -> dict[str, tuple[str, ...]]:
        if isinstance(labels, list | tuple):
            return dict.fromkeys(_as_texts(labels), ())
        if not isinstance(labels, Mapping):
            raise ValueError("expected a list such as [yes, no], or a map of labels to spellings")
        return {
            as_text(label): tuple(filter(None, _as_texts(spellings)))
            for label, spellings in labels.items()
        }

    @field_validator("refusal", mode="before")
    @classmethod
    def _scalar(cls, refusal: Any) -> Any:
        return as_text(refusal) if isinstance(refusal, int | float) else refusal

    @model_validator(mode="after")
    def _labels_can_be_told_apart(self) -> Self:
        if "" in self.labels:
            raise ValueError("a label is empty")
        owners = self.spellings()
        for label, others in self.labels.items():
            for spelling in (label, *others):
                if (owner := owners[label_key(spelling)]) != label:
                    raise ValueError(f"{spelling!r} would spell both {label!r} and {owner!r}")
        if self.refusal is not None:
            self.require_label(self.refusal, "refusal")
        return self

    def spellings(self) -> dict[str, str]:
        """The label behind the `label_key` of each spelling."""
        return {
            label_key(spelling): label
            for label, others in self.labels.items()
            for spelling in (label, *others)
        }

    def require_label(self, word: str, place: str) -> None:
        if self.labels and not self.open and label_key(word) not in self.spellings():
            raise ValueError(f"{place}: {word!r} is not among the labels {', '.join(self.labels)}")


class JudgeSpec(Spec):
    model: str
    rubric: str = Field(min_length=1)  # a ready rubric's name, or a template on the case
    expect: bool = True  # the verdict that passes
    scale: Range | None = None  # a number in place of a verdict
    weight: str | None = None  # from a log: the field that holds the judge's share of the score
    params: Settings = {}

    @field_validator("rubric")
    @classmethod
    def _is_ready_or_written_out(cls, rubric: str) -> str:
        if rubric not in RUBRICS and rubric.isascii() and rubric.isidentifier():
            raise ValueError(
                f"{rubric!r} is no ready rubric; use {', '.join(RUBRICS)}, or write a sentence"
            )
        return rubric

    @model_validator(mode="after")
    def _expects_a_verdict(self) -> Self:
        if self.scale and not self.expect:
            raise ValueError("`expect` is for yes or no; word the rubric so that higher is better")
        return self


class CallsSpec(Spec):
    """The fields that hold the tool to be called, or a list of them, and the arguments."""

    tool: str
    arguments: str | None = None


class ToolScorer(Spec):
    """How another tool scored a log, such as `inspect/match` with its options."""

    name: str
    options: dict[str, Any] = {}


class MetricSpec(Spec):
    one_of: Annotated[Texts, Field(min_length=1)] | None = None
    equals: str | None = None
    f1: str | None = None
    matches: str | None = None
    calls: CallsSpec | None = None
    judge: JudgeSpec | None = None
    python: str | None = None
    # These two come from logs: a tool's built-in scorer, and the eval's own code.
    builtin: ToolScorer | None = None
    own_scorer: ToolScorer | None = None
    range: Range | None = None  # of the numbers that code or a tool's scorer gives
    where: dict[str, Texts] = {}

    @model_validator(mode="before")
    @classmethod
    def _scale_may_stand_beside_its_judge(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and "scale" in keys and isinstance(keys.get("judge"), dict):
            keys = dict(keys)
            keys["judge"] = {"scale": keys.pop("scale"), **keys["judge"]}
        return keys

    @field_validator("matches")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        if pattern is not None:
            compile_pattern(pattern)
        return pattern

    @field_validator("python")
    @classmethod
    def _names_a_function(cls, python: str | None) -> str | None:
        file, _, function = (python or "").rpartition(":")
        if python is not None and not (file.endswith(".py") and function.isidentifier()):
            raise ValueError(f"expected FILE.py:FUNCTION, not {python!r}")
        return python

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        rules = [name for name, rule in self if name not in ("where", "range") and rule is not None]
        # A log's test may hold plain assertions beside graded ones, and must pass them all.
        if len(rules) != 1 and not (self.builtin or self.own_scorer):
            raise ValueError(
                "a metric takes exactly one of one_of, equals, f1, matches, calls, judge and python"
                + (f", not {' and '.join(rules)}" if rules else "")
            )
        if self.range and not (self.runs_code or self.builtin):
            raise ValueError("`range` goes with `python`; a judge takes `scale`")
        return self

    @property
    def scale(self) -> Scale | None:
        """None where a reply passes or fails."""
        return UNIT if self.f1 else self.range or (self.judge.scale if self.judge else None)

    @property
    def gold(self) -> str | None:
        """The field or the template that gives a case's right answer."""
        return self.equals or self.f1

    @property
    def graded(self) -> bool:
        """Whether a judge or the user's code must give its word on each reply."""
        return self.judge is not None or self.runs_code

    @property
    def runs_code(self) -> bool:
        return self.python is not None or self.own_scorer is not None


def recorded(scale: Scale | None, **origin: str) -> MetricSpec:
    """A metric whose scores stand as a log or a table's `column` has them."""
    return MetricSpec(own_scorer=ToolScorer(name="recorded", options=origin), range=scale)


class Scoring(Spec):
    answer: AnswerSpec = AnswerSpec()
    metrics: dict[str, MetricSpec] = Field(min_length=1)

    @property
    def scales(self) -> set[Scale | None]:
        return {metric.scale for metric in self.metrics.values()}

    @model_validator(mode="after")
    def _metrics_name_labels(self) -> Self:
        for name, metric in self.metrics.items():
            for word in metric.one_of or ():
                self.answer.require_label(word, f"metrics.{name}.one_of")
        return self
