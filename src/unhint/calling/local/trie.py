"""Which token's keys and values each slot of the cache holds."""

from collections import OrderedDict
from collections.abc import Sequence

_ROOT = -1


class Trie:
    """Token sequences with their common prefixes shared, in a bounded number of slots.

    When it is full, the least recently used token goes. A token always counts as used later
    than those that follow it, so only leaves go.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._slots: dict[tuple[int, int], int] = {}  # (parent's slot, token) -> slot
        self._by_age: OrderedDict[int, tuple[int, int]] = OrderedDict()

    def find(self, tokens: Sequence[int]) -> list[int]:
        """The slots of the longest prefix that is held."""
        path: list[int] = []
        for token in tokens:
            slot = self._slots.get((path[-1] if path else _ROOT, token))
            if slot is None:
                break
            path.append(slot)
        return path

    def insert(self, tokens: Sequence[int]) -> tuple[list[int], int]:
        """A slot for every token, and how many of them were held already."""
        path = self.find(tokens)
        held = len(path)
        self._touch(path)
        for token in tokens[held:]:
            slot = len(self._slots)
            if slot == self.capacity:
                slot, oldest = self._by_age.popitem(last=False)
                del self._slots[oldest]
            edge = (path[-1] if path else _ROOT, token)
            self._slots[edge] = slot
            self._by_age[slot] = edge
            path.append(slot)
        self._touch(path)
        return path, held

    def _touch(self, path: Sequence[int]) -> None:
        for slot in reversed(path):
            self._by_age.move_to_end(slot)
