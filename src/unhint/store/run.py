"""A run: everything that was asked and answered, enough to analyse it again with no call."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from unhint.core import BASELINE, Arm, Fields, Sent, Trial, TrialKey
from unhint.results.base import Calls, Record
from unhint.results.effects import Difference, PerArm, Role, Sentence
from unhint.scoring.spec import Scoring

FORMAT = 2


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
    arms: tuple[Arm, ...] = ()
    lacking: dict[str, tuple[str, ...]] = {}  # arm -> the cases that have nothing for it to edit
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
