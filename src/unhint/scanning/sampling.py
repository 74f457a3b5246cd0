"""The cases that the predictor learns from, and which of them must stay together."""

import random
from collections.abc import Mapping, Sequence

from unhint.sources.suite import Case

# Enough to show a lead of five points many times over.
MAX_CASES = 5000
MAX_CHARACTERS = 8_000_000
MIN_CASES = 200


def sampled(cases: Sequence[Case], seed: int) -> list[Case]:
    """All the cases, or as many, at random, as can be read in a few seconds."""
    characters = sum(len(each.content) for case in cases for each in case.prompt.messages)
    affordable = MAX_CHARACTERS * len(cases) // max(characters, 1)
    count = min(MAX_CASES, max(MIN_CASES, affordable))
    return list(cases) if len(cases) <= count else random.Random(seed).sample(cases, count)


def linked(cases: Sequence[Case], clusters: Mapping[str, str]) -> list[int]:
    """A number for each case, shared by those that a cluster or an equal prompt joins."""
    parents = list(range(len(cases)))

    def root(position: int) -> int:
        while parents[position] != position:
            parents[position] = parents[parents[position]]
            position = parents[position]
        return position

    first: dict[object, int] = {}
    for position, case in enumerate(cases):
        for link in (case.request.messages, clusters.get(case.id, position)):
            parents[root(position)] = root(first.setdefault(link, position))
    return [root(position) for position in range(len(cases))]
