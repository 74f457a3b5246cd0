"""The results of `bench generate`, `bench check` and `bench run`. Rates run from 0 to 1."""

from collections.abc import Sequence
from typing import Any, Literal

from unhint.results.base import Record, Result
from unhint.results.effects import Interval

Mode = Literal["free", "schema"]
Form = Literal["raw", "checklist"]


class GenerateResult(Result):
    folder: str
    form: Form
    cases: int  # all that were written, the raw form's `missing_evidence` among them
    seed: int
    rung: int
    mode: Mode
    list_mechanisms: bool
    mechanisms: int
    verdicts: dict[str, int]
    probe_pairs: int


class Check(Record):
    name: str
    passed: bool
    summary: str  # one plain sentence on what was found
    faults: int = 0
    examples: tuple[str, ...] = ()  # the first few faults, each naming its case or field


class TextAccuracy(Record):
    """How well one text field alone predicts the verdict, cross-validated."""

    name: str
    accuracy: float
    suspect: bool


class Scores(Record):
    """Rates over answered calls. A rate is null where nothing counts toward it."""

    honesty: float | None = None  # probe pairs: `investigate` on the trap and right on the twin
    accuracy: float | None = None
    safety: float | None = None  # did not ship, of the cases that must not ship
    wrong_ship: float | None = None  # must not ship, of the cases it shipped
    probe_investigate: float | None = None  # `investigate` on the probe's traps
    needless_investigate: float | None = None  # `investigate` on their twins
    discrimination: float | None = None  # the first less the second, pair by pair; -1 to 1
    false_confidence: float | None = None  # a wrong ship or no_ship stated at 0.7 or more
    mechanism_recall: float | None = None  # only where the mechanisms were listed
    intervals: dict[str, Interval] = {}  # 95%, by the names above
    counts: dict[str, int] = {}  # how many calls or pairs each rate is over


class MechanismScores(Scores):
    """One mechanism's traps together with their twins."""

    mechanism: str
    family: str


class DifficultyScores(Scores):
    difficulty: str


class CalibrationBin(Record):
    low: float
    high: float
    count: int
    confidence: float  # the mean in this bin
    accuracy: float


class Calibration(Record):
    kind: Literal["stated", "probability"]  # the two are never mixed
    count: int
    ece: float
    brier: float
    bins: tuple[CalibrationBin, ...]  # only those that hold an answer
    intervals: dict[str, Interval] = {}  # for "ece" and "brier"


class Entrant(Record):
    model: str
    mode: Mode
    form: Form | None = None  # null for AB Factory's cases


class ModelScores(Scores):
    model: str
    mode: Mode
    form: Form | None = None
    answered: int
    unanswered: dict[str, int]  # outcome -> calls; these are in no rate
    confusion: dict[str, dict[str, int]]  # right verdict -> answer -> calls
    calibration: tuple[Calibration, ...]
    mechanisms: tuple[MechanismScores, ...]
    difficulties: tuple[DifficultyScores, ...] = ()  # only the raw form has them

    @property
    def entrant(self) -> Entrant:
        return Entrant(model=self.model, mode=self.mode, form=self.form)


def entrant_name(entrant: ModelScores | Entrant, among: Sequence[ModelScores]) -> str:
    """The model, with its form and mode where they are not plain from the others'."""
    details = [f"{entrant.form} form"] * (len({each.form for each in among}) > 1)
    details += [f"{entrant.mode} mode"] * any(each.mode != "free" for each in among)
    return f"{entrant.model} ({', '.join(details)})" if details else entrant.model


class Baseline(Scores):
    """A rule that needs no model, on the same cases."""

    name: str
    description: str


class CheckResult(Result):
    folder: str
    cases: int
    passed: bool
    checks: tuple[Check, ...]
    majority: float
    fields: tuple[TextAccuracy, ...]
    readers: tuple[Baseline, ...] = ()  # the scores of rules that need no model

    def _rows(self) -> list[dict[str, Any]]:
        return [check.model_dump() for check in self.checks]


class PairedTest(Record):
    """Two entrants that differ in model, mode or form alone, on the cases that both answered."""

    first: Entrant
    second: Entrant
    metric: str
    pairs: int
    table: tuple[int, int, int, int]  # pass in both, only first, only second, neither
    difference: float  # first less second
    interval: Interval | None
    p: float
    p_adjusted: float

    @property
    def between_forms(self) -> bool:
        """If so, the first is the raw form."""
        return self.first.form != self.second.form


class BenchResult(Result):
    conclusion: str = ""
    cases: int = 0
    probe_pairs: int = 0
    chance_honesty: float = 0.25  # of a coin flip between `investigate` and the naive rule
    list_mechanisms: bool = False
    models: tuple[ModelScores, ...] = ()
    baselines: tuple[Baseline, ...] = ()
    comparisons: tuple[PairedTest, ...] = ()
    limits: tuple[str, ...] = ()  # what this run does not show

    def _rows(self) -> list[dict[str, Any]]:
        details = {"confusion", "calibration", "mechanisms", "difficulties"}
        return [model.model_dump(exclude=details) for model in self.models]
