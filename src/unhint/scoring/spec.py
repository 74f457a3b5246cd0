"""The `answer` and `metrics` keys of a suite file."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class AnswerSpec(Spec):
    labels: dict[str, tuple[str, ...]] = {}  # label -> its other spellings
    field: str | None = None
    refusal: str | None = None


class MetricSpec(Spec):
    one_of: tuple[str, ...] | None = None
    equals: str | None = None
    matches: str | None = None
    where: dict[str, tuple[str, ...]] = {}


class Scoring(Spec):
    answer: AnswerSpec = AnswerSpec()
    metrics: dict[str, MetricSpec]


@dataclass(frozen=True, slots=True)
class Grade:
    """A judge's or a function's word on one reply. `passed` is None where it gave none."""

    passed: bool | None
    reason: str = ""
