"""A run: everything that was asked and answered, enough to analyse it again with no call."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

from unhint.core import BASELINE, Arm, Fields, Sent, Trial, TrialKey
from unhint.results.base import Calls, Record
from unhint.results.effects import Difference, PerArm, Role, Sentence, Slice
from unhint.results.scan import Cue
from unhint.scoring.spec import Scoring

FORMAT = 2


class Order(StrEnum):
    """Which of a comparison's cases count."""

    ALL = "all"
    FORWARDS = "forwards"  # the complete prefix of the seeded order
    BACKWARDS = "backwards"  # the same from its end, where the screen seldom gets


class Test(StrEnum):
    """What a comparison asks."""

    EFFECT = "effect"  # does the score rest on this?
    SCREEN = "screen"  # is this set of parts harmless, overall and on every slice?
    LOOK = "look"  # what does the template's own text do?
    NEED = "need"  # does the score survive without something that the task needs?
    FIGURE = "figure"  # the same, for evidence that a strong model might do without
    SHUFFLE = "shuffle"
    CUE = "cue"  # what is the score where a cue points right, or wrong?


class Grounds(StrEnum):
    """Why text that belongs in the prompt might be a hint all the same."""

    STATES_ANSWER = "states_answer"
    NAMES_ANSWER = "names_answer"
    RECURS = "recurs"  # in many cases, nearly all with one right answer
    SPARES_QUESTION = "spares_question"  # with it, a needed block is not
    HOLDS_CASES = "holds_cases"


class Scope(Record):
    """A group or a slice."""

    group: str | None = None
    slice: Slice | None = None
    size: int
    cases: tuple[str, ...]  # those that the audit draws on, in the run's order
    screened: bool = False


class Lead(Record):
    """The one metric and scope that a comparison was made to test."""

    metric: str
    scope: str | None = None  # null for the whole suite
    share: float  # of α
    used: tuple[str, ...] | None = None  # cases left out for having steered the search
    chance: float | None = None
    elsewhere: str | None = None  # the scope to set it against


class PartRecord(Record):
    """A part of what the model was sent: a block, or some of its sentences."""

    name: str
    block: str
    role: Role
    exempt: str | None = None  # why it cannot be removed
    untested: str | None = None  # why it could be a hint, and yet cannot be tested


class Audit(Record):
    pool: tuple[str, ...]  # the cases that it draws on
    thinned_to: int | None = None  # large clusters are sampled, down to so many cases in all
    parts: tuple[PartRecord, ...] = ()
    scopes: dict[str, Scope] = {}
    accepted: tuple[str, ...] = ()
    random_option: float | None = None  # the chance of any one option, where cases have options
    cues: tuple[Cue, ...] = ()


class Comparison(Record):
    """Two arms to pair up for one model. It yields an effect for each metric and group."""

    model: str
    blocks: tuple[str, ...]
    with_arm: str = BASELINE
    without_arm: str
    role: Role = "candidate"
    purpose: Literal["finding", "search"] = "finding"
    # This comparison's share of alpha in an open-ended search. Null: Holm over the whole run.
    share: float | None = None
    grouped: bool = True  # false where only all cases together were tested
    controls: dict[str, str] = {}  # swap, placebo, transplant, rerun -> arm
    donors_lack_it: bool = False  # most of the swap's donors have no such block
    sentences: tuple[Sentence, ...] = ()
    order: Order | None = None  # null: as the run has it
    test: Test = Test.EFFECT
    lead: Lead | None = None
    parts: tuple[str, ...] = ()
    grounds: Grounds | None = None


class Manifest(Record):
    format: int = FORMAT
    version: str  # of unhint
    command: str
    source: str
    created: str
    models: tuple[str, ...]
    params: dict[str, Any] = {}
    scoring: Scoring
    by: str | None = None
    cluster: str | None = None
    evidence: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    alpha: float = 0.05
    margin: float = 0.1
    left_out: int = 0  # cases of the source that --limit kept out of the run
    repeats: int = 1
    controlled: bool = False  # the controls were run, so a `carries` has a reading
    seed: int = 0
    stop_early: bool = False
    arms: tuple[Arm, ...] = ()
    lacking: dict[str, tuple[str, ...]] = {}  # arm -> the cases that have nothing for it to edit
    comparisons: tuple[Comparison, ...] = ()
    audit: Audit | None = None
    differences: tuple[Difference, ...] | None = None
    confounded: bool | None = None
    next_command: str | None = None
    unmatched: PerArm[tuple[str, ...]] | None = None
    suite: dict[str, Any] | None = None  # the suite file's own keys; null for a log
    flags: dict[str, Any] = {}  # what it takes to run the command again
    extra: dict[str, Any] = {}  # settings that belong to one command
    calls: Calls = Calls()
    stopped: str | None = None
    warnings: tuple[str, ...] = ()

    def outcome(self) -> dict[str, Any]:
        """The fields that every result of a run has."""
        return {
            "command": self.command,
            "complete": self.stopped is None,
            "stopped": self.stopped,
            "calls": self.calls,
            "warnings": self.warnings,
        }


@dataclass(frozen=True, slots=True)
class Run:
    manifest: Manifest
    cases: Mapping[str, Fields]  # in the order they were taken
    trials: Mapping[TrialKey, Trial]
    # Both may be walked any number of times, and are produced as they are walked.
    requests: Iterable[Sent] = ()
    proof: Iterable[Mapping[str, Any]] = ()  # {"arm", "case", "with", "without", "changes"}
    # One real prompt's blocks: {"case", "blocks": [{"name", "message", "start", "end"}]}
    specimen: Mapping[str, Any] | None = None
