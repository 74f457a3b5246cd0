"""Pairs up two sequences in about linear time, where difflib may take quadratic."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence

Pair = tuple[int, int]


def align(first: Sequence[Hashable], second: Sequence[Hashable]) -> list[Pair]:
    """The positions of equal items, rising on both sides: equal ends, then the rest by rank."""
    shortest = min(len(first), len(second))
    head = tail = 0
    while head < shortest and first[head] == second[head]:
        head += 1
    while head + tail < shortest and first[-1 - tail] == second[-1 - tail]:
        tail += 1
    pairs = list(enumerate(range(head)))
    first_end, second_end = len(first) - tail, len(second) - tail
    if not set(first[head:first_end]).isdisjoint(second[head:second_end]):
        places = {key: at for at, key in enumerate(_ranked(second[head:second_end]), head)}
        ranked = enumerate(_ranked(first[head:first_end]), head)
        pairs += _longest_rising([(at, places[key]) for at, key in ranked if key in places])
    return [*pairs, *enumerate(range(second_end, len(second)), first_end)]


def _ranked(items: Sequence[Hashable]) -> list[tuple[Hashable, int]]:
    """Each item with the count of its equals before it."""
    seen: dict[Hashable, int] = {}
    ranked = []
    for item in items:
        seen[item] = rank = seen.get(item, -1) + 1
        ranked.append((item, rank))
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
