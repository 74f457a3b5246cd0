"""A run: everything that was asked and answered, enough to analyse it again with no call."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from unhint.core import Fields, Reply, Request
from unhint.results.base import FORMAT, Calls, Record
from unhint.results.effects import Difference, PerArm, Role, Sentence
from unhint.scoring.spec import Grade, Scoring

BASELINE = "with"

ArmKind = Literal["baseline", "drop", "placebo", "transplant", "rerun", "change", "rung", "probe"]


class ArmRecord(Record):
    name: str
    kind: ArmKind
    blocks: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()  # cases that the edit does not apply to
    rung: int | None = None
    text: str | None = None  # an example of a rung's wording
    donors: dict[str, str] = {}  # for a transplant: case -> the case whose text it was given
    # Cases that are scored as another version scores them: the fields that it has otherwise,
    # and its rules where they differ.
    fields: dict[str, dict[str, Any]] = {}
    scoring: Scoring | None = None

    def row(self, case: str, own: Fields) -> Fields:
        """The case's fields as this arm is scored by them."""
        return {**own, **self.fields[case]} if case in self.fields else own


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
    controls: dict[str, str] = {}  # placebo, transplant, rerun -> arm
    sentences: tuple[Sentence, ...] = ()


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
    alpha: float = 0.05
    margin: float = 0.1
    left_out: int = 0  # cases of the source that --limit kept out of the run
    repeats: int = 1
    controlled: bool = False  # the controls were run, so a `carries` has a reading
    seed: int = 0
    stop_early: bool = False
    arms: tuple[ArmRecord, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    differences: tuple[Difference, ...] | None = None
    confounded: bool | None = None
    next_command: str | None = None
    unmatched: PerArm[tuple[str, ...]] | None = None
    suite: dict[str, Any] | None = None  # the suite file's own keys; null for a log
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


class TrialKey(NamedTuple):
    model: str
    arm: str
    case: str
    repeat: int


@dataclass(frozen=True, slots=True)
class Trial:
    reply: Reply
    grades: Mapping[str, Grade] = field(default_factory=dict)  # from judges and users' code
    prompt_length: int = 0  # in characters, to tell when a server has cut the prompt short


class Sent(NamedTuple):
    """One case's request in one arm."""

    arm: str
    case: str
    request: Request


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
