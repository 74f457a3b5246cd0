"""The result of `export`."""

from unhint.core import Scale
from unhint.results.base import Record, Result
from unhint.results.scan import Cue


class Repair(Record):
    """A score as it stood, and as the repaired suite gives it, on the cases that were run."""

    model: str
    metric: str
    scale: Scale | None = None
    before: float | None
    after: float | None
    answered_before: int
    answered_after: int


class ExportResult(Result):
    command: str = "export"
    suite: str  # the file that was written
    cases: int
    removed: tuple[str, ...]  # blocks and sentences
    marks: tuple[str, ...] = ()  # such as "(correct)"
    dealt: int = 0  # cases whose options were given new places
    unrepaired: tuple[str, ...] = ()  # ids of the cases in which there was nothing to remove
    cues: tuple[Cue, ...] = ()  # those that the repaired suite still has
    kept: dict[str, str] = {}  # block that carries the score -> why it stays
    set_aside: dict[str, int]  # group -> cases
    relabel: tuple[str, ...]  # ids of the cases whose gold answer may have rested on the hint
    scores: tuple[Repair, ...] = ()
