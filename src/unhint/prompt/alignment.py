"""Pairs up two sequences in about linear time, where difflib may take quadratic."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence

Pair = tuple[int, int]


def align(first: Sequence[Hashable], second: Sequence[Hashable]) -> list[Pair]:
    """The positions of equal items, rising on both sides: equal ends, then the rest by rank."""
    shortest = min(len(first), len(second))
    head = next((at for at in range(shortest) if first[at] != second[at]), shortest)
    tail = next(
        (at for at in range(shortest - head) if first[-1 - at] != second[-1 - at]), shortest - head
    )
    places = {key: at for at, key in enumerate(_ranked(second[head : len(second) - tail]), head)}
    ranked = enumerate(_ranked(first[head : len(first) - tail]), head)
    return [
        *((at, at) for at in range(head)),
        *_longest_rising([(at, places[key]) for at, key in ranked if key in places]),
        *((len(first) - at, len(second) - at) for at in range(tail, 0, -1)),
    ]


def _ranked(items: Sequence[Hashable]) -> list[tuple[Hashable, int]]:
    """Each item with the count of its equals before it."""
    seen: Counter[Hashable] = Counter()
    ranked = []
    for item in items:
        ranked.append((item, seen[item]))
        seen[item] += 1
    return ranked


def _longest_rising(pairs: Sequence[Pair]) -> list[Pair]:
    ends: list[Pair] = []  # the lowest last pair of a chain of each length
    previous: dict[Pair, Pair | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = []
    last = ends[-1] if ends else None
    while last is not None:
        chain.append(last)
        last = previous[last]
    return chain[::-1]
