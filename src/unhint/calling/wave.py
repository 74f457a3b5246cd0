"""The calls of one `ask` that one model has yet to answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import overload

from unhint.core import Call


@dataclass(slots=True)
class Unanswered(Sequence[Call]):
    """A view, so that a call is built only when it is sent and a large wave takes no room."""

    model: str
    asked: Sequence[Call]
    positions: list[int] = field(default_factory=list)
    keys: list[bytes] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.positions)

    @overload
    def __getitem__(self, index: int) -> Call: ...
    @overload
    def __getitem__(self, index: slice) -> list[Call]: ...
    def __getitem__(self, index: int | slice) -> Call | list[Call]:
        if isinstance(index, slice):
            return [self.asked[position] for position in self.positions[index]]
        return self.asked[self.positions[index]]
