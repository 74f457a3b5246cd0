"""The result of `show`."""

from unhint.results.base import Record, Result
from unhint.results.effects import Role


class ShownMessage(Record):
    role: str
    content: str


class ShownBlock(Record):
    name: str
    kind: str
    role: Role | None  # null for a block that the audit tests by its parts
    text: str


class ShowResult(Result):
    command: str = "show"
    case: str
    cases: int
    messages: tuple[ShownMessage, ...]
    blocks: tuple[ShownBlock, ...]
    dropped: tuple[str, ...] = ()
    diff: str | None = None
    proven: int | None = None  # cases in which the drop changes nothing else; the rest lack it
