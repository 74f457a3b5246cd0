"""Taking only some of each cluster's cases, since the rest would mostly say the same again."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from math import ceil
from typing import NamedTuple

from unhint.analysis.thresholds import GLANCE

Clusters = Sequence[Sequence[str]]


class Drawn(NamedTuple):
    clusters: Clusters
    largest: int


def in_proportion(clusters: Clusters, fewest: int) -> Iterator[Sequence[str]]:
    """The same share of each, so that every case counts as much as before."""
    sizes = list(map(len, clusters))
    share = max(1 / max(sizes, default=1), fewest / (sum(sizes) or 1))
    due = 1e-9
    for cluster in clusters:
        taken, due = divmod(due + share * len(cluster), 1)
        if taken:
            yield _any(cluster, int(taken))


def few_of_each(clusters: Clusters) -> Iterator[Sequence[str]]:
    return (_any(cluster, ceil(GLANCE / len(clusters))) for cluster in clusters)


def _any(cluster: Sequence[str], count: int) -> Sequence[str]:
    """Not the first few: a template's variants come in the same order in each of its clusters."""
    if count >= len(cluster):
        return cluster
    return sorted(cluster, key=lambda case: blake2b(case.encode()).digest())[:count]
