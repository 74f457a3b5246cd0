"""The calls of one `ask` that one model has yet to answer."""

from collections.abc import Callable, Iterator, Sequence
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


@dataclass(frozen=True)
class Built[Item](Sequence[Item]):
    """A list whose items are built when read, so a large run never holds all its prompts."""

    length: int
    build: Callable[[int], Item]

    def __len__(self) -> int:
        return self.length

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        chosen = range(self.length)[index]
        return self.build(chosen) if isinstance(chosen, int) else list(map(self.build, chosen))

    def __iter__(self) -> Iterator[Item]:
        return map(self.build, range(self.length))
