"""The cases that rules are tried on, and which of them must stay together."""

import random
from collections.abc import Mapping, Sequence

from unhint.peers.registry import builtin_for
from unhint.scoring.scorer import Scorer
from unhint.sources.suite import Case, Suite

# Enough to show a lead of five points many times over.
MAX_CASES = 4000
MAX_CHARACTERS = 4_000_000
MIN_CASES = 200


def sampled(suite: Suite, seed: int) -> tuple[Case, ...]:
    """All the cases, or as many, at random, as can be read in a moment."""
    cases: Sequence[Case] = suite.cases
    golds = [name for name, metric in suite.scoring.metrics.items() if metric.gold]
    if len(cases) > MAX_CASES and golds and suite.scoring.metrics[golds[0]].where:
        scorer = Scorer(suite.scoring, builtin_for)
        cases = [case for case in cases if scorer.applies(golds[0], case.fields)] or cases
    drawn = random.Random(seed).sample(range(len(cases)), min(len(cases), MAX_CASES))
    probed = drawn[:MIN_CASES]
    characters = sum(len(each.content) for at in probed for each in cases[at].prompt.messages)
    affordable = MAX_CHARACTERS * len(probed) // max(characters, 1)
    return tuple(cases[at] for at in sorted(drawn[: max(MIN_CASES, affordable)]))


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
            if (earlier := first.setdefault(link, position)) != position:
                parents[root(position)] = root(earlier)
    return [root(position) for position in range(len(cases))]
