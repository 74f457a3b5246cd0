"""From a sample of pairs to a drop with its interval and p-value, by the test that fits."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from unhint.analysis.samples import Pair, Sample
from unhint.core import Score
from unhint.stats.clustered import cluster_interval, sign_flip_p
from unhint.stats.intervals import Interval
from unhint.stats.paired import mcnemar_exact, tango_interval
from unhint.stats.sequential import anytime_interval, anytime_p

Table = tuple[int, int, int, int]


@dataclass(frozen=True)
class Tally:
    table: Table
    clusters: Mapping[tuple[int, int], int]  # (sum of differences, pairs) -> how many
    largest: int
    anytime: bool
    level: float

    @property
    def pairs(self) -> int:
        return sum(self.table)

    @property
    def cluster_count(self) -> int:
        return sum(self.clusters.values())

    @property
    def with_(self) -> float:
        return (self.table[0] + self.table[1]) / self.pairs

    @property
    def without(self) -> float:
        return (self.table[0] + self.table[2]) / self.pairs

    @property
    def drop(self) -> float:
        return (self.table[1] - self.table[2]) / self.pairs

    @property
    def flips(self) -> float:
        return (self.table[1] + self.table[2]) / self.pairs

    @cached_property
    def p(self) -> float:
        if not self.pairs:
            return 1.0
        if self.anytime:
            return anytime_p(self.clusters, self.largest)
        if self.largest == 1:
            return mcnemar_exact(self.table[1], self.table[2])
        return sign_flip_p([total for total, _ in Counter(self.clusters).elements()])

    @cached_property
    def interval(self) -> Interval:
        if self.anytime:
            return anytime_interval(self.clusters, self.largest, self.level)
        if self.largest == 1:
            return tango_interval(self.table, self.level)
        sums, sizes = zip(*Counter(self.clusters).elements(), strict=True)
        return cluster_interval(sums, sizes, self.level)


Reader = Callable[[Pair], tuple[Score | None, Score | None]]


def as_scored(pair: Pair) -> tuple[Score | None, Score | None]:
    return pair.score_with, pair.score_without


def filled(with_: bool, without: bool) -> Reader:
    """Reads each arm's unanswered calls as all passed, or as all failed."""
    return lambda pair: (
        with_ if pair.score_with is None else pair.score_with,
        without if pair.score_without is None else pair.score_without,
    )


def tally(sample: Sample, alpha: float, read: Reader = as_scored) -> Tally:
    table = [0, 0, 0, 0]
    clusters: Counter[tuple[int, int]] = Counter()
    for cluster in sample.clusters:
        total = size = 0
        for pair in cluster:
            with_, without = read(pair)
            if with_ is not None and without is not None:
                table[2 * (not with_) + (not without)] += 1
                total += round(with_ - without)
                size += 1
        if size:
            clusters[total, size] += 1
    both, only_with, only_without, neither = table
    return Tally(
        (both, only_with, only_without, neither),
        clusters,
        sample.largest,
        sample.anytime,
        1 - alpha,
    )
