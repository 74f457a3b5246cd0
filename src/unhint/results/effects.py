"""The result of `ablate`, `audit`, `compare`, `ladder` and `demo`."""

import shlex
from typing import Any, Literal, Self, get_args

from unhint.core import Scale
from unhint.results.base import Record, Result
from unhint.results.scan import Cue

Finding = Literal[
    "undecided", "minor", "carries", "hurts", "floor", "masked", "unstable", "holds", "shortcut"
]
Reading = Literal[
    "evidence", "instruction", "undeclared", "hint", "suspect", "presence", "undecided"
]
Verdict = Literal["hint", "shortcut", "carries", "free_points", "inconclusive", "clear"]
Carrier = Literal["text", "length", "presence", "position"]
Status = Literal["tested", "exempt", "untested"]
Slice = dict[str, str | bool | int]
Role = Literal["candidate", "evidence", "instruction"]
Interval = tuple[float, float]

OTHERS = "(others)"  # the key under which an effect sums its rarest answers
EXPORT = "unhint export RUN"  # how such a command starts, until the run has its folder
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)  # the highest first
_BY_URGENCY = (
    *("hint", "shortcut", "suspect", "undeclared", "carries", "masked", "hurts"),
    *("unstable", "floor", "undecided", "minor", "holds"),
)


class PerArm[Value](Record):
    with_: Value
    without: Value


class Move(Record):
    """How many pairs went from one answer with the block to another, or the same, without it."""

    with_: str
    without: str
    pairs: int


class Placebo(Record):
    """The block's own text against another in its place: a neutral one, or another case's."""

    pairs: int
    with_: float  # pass rate with the block's own text, on these pairs
    rate: float  # pass rate with the other text
    interval: Interval  # of the difference between the two
    p_adjusted: float
    restores: float | None  # the share of the drop that the other text wins back


class Transplant(Record):
    applicable: bool  # false where no case has another right answer
    pairs: int = 0
    before: float | None = None  # how often those cases gave the donor's answer untouched
    after: float | None = None  # and with the donor's text


class Rerun(Record):
    pairs: int
    flips: float  # the noise floor: the share that flips under an edit that cannot matter


class Controls(Record):
    swap: Placebo | None = None
    placebo: Placebo | None = None
    transplant: Transplant | None = None
    rerun: Rerun | None = None


class Sentence(Record):
    case: str
    text: str


class Effect(Record):
    """One paired comparison, for one model, metric, group and set of blocks."""

    model: str
    metric: str
    group: str | None
    blocks: tuple[str, ...]
    parts: tuple[str, ...] = ()  # the blocks or sentences that were edited, as `--drop` names them
    edit: str | None = "drop"  # the operation; null for an observation
    slice: Slice | None = None
    cases: int = 0  # how many of the suite's cases it speaks for
    cases_run: int = 0  # and how many of them its figures are from
    pairs: int
    scale: Scale | None = None  # what a score of 0 and of 1 stand for; null for pass or fail
    table: tuple[int, int, int, int] | None  # pass in both, only with, only without, neither
    with_: float | None
    without: float | None
    drop: float | None
    interval: Interval | None
    p: float | None
    p_adjusted: float | None
    finding: Finding
    reading: Reading | None = None
    carrier: Carrier | None = None
    chance: float | None = None
    decisive: bool = True  # false for a mere figure, which sets no verdict
    role: Role = "candidate"  # declared evidence, the template's own text, or neither
    text: str | None = None
    answers: PerArm[dict[str, int]]
    unanswered: PerArm[dict[str, int]]
    confidence: PerArm[float | None]
    # Stated confidence and label probability are never mixed.
    confidence_kind: Literal["stated", "probability"] | None = None
    moves: tuple[Move, ...] = ()
    flips: float | None = None
    clusters: int | None = None
    lacking: int = 0  # cases left out because they do not have the block
    more_cases: int | None = None  # about how many would settle an `undecided`
    anytime: bool = False  # p and the interval stay valid under early stopping
    arms: PerArm[str]  # the run's arms that were compared
    # A `search` step's effect is superseded by those on the blocks that it was narrowed to.
    purpose: Literal["finding", "search"] = "finding"
    controls: Controls | None = None
    sentences: tuple[Sentence, ...] = ()  # where the audit located the sentence, case by case
    meaning: str = ""  # one plain sentence on what the finding means
    advice: str = ""  # and one on what to do

    @property
    def urgency(self) -> tuple[bool, int, bool, float]:
        """Sorts first what most calls for action. A total precedes its worst group."""
        is_read = self.reading in ("hint", "suspect", "undeclared")
        return (
            not self.decisive,
            _BY_URGENCY.index(self.reading or "" if is_read else self.finding),
            self.group is not None or self.slice is not None,
            -abs(self.drop or 0),
        )


class Coverage(Record):
    model: str
    block: str
    role: Role
    status: Status
    why: str
    text: str | None = None  # how the block starts in one real prompt


class NextStep(Record):
    why: str
    command: str | None = None


class Rung(Record):
    rung: int  # 0 is the block absent
    arm: str
    text: str | None  # one of its wordings
    answered: int
    rate: float | None
    interval: Interval | None


class Ladder(Record):
    model: str
    metric: str
    group: str | None
    block: str
    scale: Scale | None = None
    rungs: tuple[Rung, ...]
    stops_at: int | None  # the most explicit rung at which the model no longer copes
    meaning: str


class Difference(Record):
    """One thing that differs between two versions of a prompt, or two recorded runs."""

    name: str
    kind: Literal["block", "setting", "model"]
    cases: int
    with_: str | None  # an example from each side; null where absent
    without: str | None
    only_in_old: bool = False  # then `with` is the old version, here and in its effects


class Analysis(Result):
    verdict: Verdict | None = None  # the highest of the models'; a ladder has none
    verdicts: dict[str, Verdict] = {}
    conclusion: str = ""
    effects: tuple[Effect, ...] = ()
    leading: tuple[int, ...] = ()  # which of the effects the verdict rests on, the headline's first
    steps: tuple[Effect, ...] = ()  # the audit's `search` effects
    coverage: tuple[Coverage, ...] = ()
    doubts: tuple[str, ...] = ()  # what keeps the verdict from `clear`, besides the effects
    cues: tuple[Cue, ...] = ()
    ladders: tuple[Ladder, ...] = ()
    differences: tuple[Difference, ...] | None = None  # null where prompts were not recorded
    confounded: bool | None = None
    next_command: str | None = None  # what would settle the verdict
    next_steps: tuple[NextStep, ...] = ()
    left_out: int = 0  # cases that --limit kept out, which no effect's `cases` counts
    unmatched: PerArm[tuple[str, ...]] | None = None  # ids that only one side has
    limits: tuple[str, ...] = ()  # what this run does not show
    alpha: float = 0.05
    margin: float = 0.1

    @property
    def leading_effects(self) -> list[Effect]:
        return [self.effects[position] for position in self.leading]

    def kept_in(self, folder: str, *, details: bool) -> Self:
        export = f"unhint export {shlex.quote(folder)}"
        steps = tuple(
            NextStep(why=step.why, command=step.command and step.command.replace(EXPORT, export, 1))
            for step in self.next_steps
        )
        return super().kept_in(folder, details=details).model_copy(update={"next_steps": steps})

    def _rows(self) -> list[dict[str, Any]]:
        return [each.model_dump(exclude={"moves", "sentences"}) for each in self.effects] or [
            ladder.model_dump(exclude={"rungs", "meaning"}) | rung.model_dump()
            for ladder in self.ladders
            for rung in ladder.rungs
        ]

    @property
    def check_status(self) -> int:
        """What `--check` exits with: 1 for a fault in the eval, 4 where one cannot be ruled out."""
        return {"clear": 0, "inconclusive": 4, None: 4}.get(self.verdict, 1)
