"""A suite as every command sees it, whichever source it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from unhint.core import Fields, Reply, Request, Score
from unhint.prompt.edit.operations import Edit
from unhint.prompt.spans import Prompt
from unhint.scoring.spec import Scoring

DIRECT = "direct"  # the runner of a suite whose prompts are known without a run
PROGRAM = "program"  # the runner of a suite with `run`, and its model's name where -m gives none


@dataclass(frozen=True, slots=True)
class Recorded:
    """One reply that another tool logged, with the score it gave for each metric."""

    reply: Reply
    scores: Mapping[str, Score]


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    fields: Fields
    prompt: Prompt
    request: Request  # the prompt's own messages, unedited, with the settings
    recorded: tuple[Recorded, ...] = ()
    # By arm: what an older version sends, or the edits that undo one change since.
    older: Mapping[str, Request | tuple[Edit, ...]] | None = None


@dataclass(frozen=True)
class Suite:
    path: Path  # the suite file or the log; code that it names is relative to its folder
    cases: tuple[Case, ...]  # sorted by id, so that nothing depends on row order
    scoring: Scoring
    by: str | None = None
    cluster: str | None = None
    evidence: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # blocks without which nobody could answer; evidence too
    accept: tuple[str, ...] = ()  # sentences and blocks that are meant to be there
    options: tuple[str, ...] = ()  # a field that lists them, or one field for each
    placebo: tuple[str, ...] = ()  # neutral sentences, in place of the built-in ones
    # block -> rungs from faint to explicit -> that rung's wordings, each a template
    ladder: Mapping[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)
    recorded_model: str | None = None  # the model that a log was made with, as `-m` spells it
    document: Mapping[str, Any] | None = None  # the suite file's own keys; None for a log
    warnings: tuple[str, ...] = ()
    runner: str = DIRECT
    task: Any = None  # another tool's loaded task, for its runner

    @cached_property
    def by_id(self) -> Mapping[str, Case]:
        return {case.id: case for case in self.cases}
