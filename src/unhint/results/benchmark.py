"""The results of `bench generate`, `bench check` and `bench run`. Rates run from 0 to 1."""

from typing import Any, Literal

from unhint.results.base import Record, Result
from unhint.results.effects import Interval

Mode = Literal["free", "schema"]


class GenerateResult(Result):
    folder: str
    cases: int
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


class CheckResult(Result):
    folder: str
    cases: int
    passed: bool
    checks: tuple[Check, ...]
    majority: float
    fields: tuple[TextAccuracy, ...]

    def _rows(self) -> list[dict[str, Any]]:
        return [check.model_dump() for check in self.checks]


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


class ModelScores(Scores):
    model: str
    mode: Mode
    answered: int
    unanswered: dict[str, int]  # outcome -> calls; these are in no rate
    confusion: dict[str, dict[str, int]]  # right verdict -> answer -> calls
    calibration: tuple[Calibration, ...]
    mechanisms: tuple[MechanismScores, ...]


class Baseline(Scores):
    """A rule that needs no model, on the same cases."""

    name: str
    description: str


class Entrant(Record):
    model: str
    mode: Mode


class PairedTest(Record):
    """Two models in one mode, or two modes of one model, on the cases that both answered."""

    first: Entrant
    second: Entrant
    metric: str
    pairs: int
    table: tuple[int, int, int, int]  # pass in both, only first, only second, neither
    difference: float  # first less second
    interval: Interval | None
    p: float
    p_adjusted: float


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
        details = {"confusion", "calibration", "mechanisms"}
        return [model.model_dump(exclude=details) for model in self.models]
