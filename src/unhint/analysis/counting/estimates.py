"""From a sample of pairs to a drop with its interval and p-value, by the test that fits."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from unhint.analysis.counting.samples import Pair, Sample
from unhint.core import Score
from unhint.stats.bounded import bounded_interval, bounded_p
from unhint.stats.clustered import cluster_interval, sign_flip_p
from unhint.stats.intervals import Interval
from unhint.stats.paired import mcnemar_exact, tango_interval
from unhint.stats.sequential import anytime_interval, anytime_p

Table = tuple[int, int, int, int]
Reader = Callable[[Pair], tuple[Score | None, Score | None]]


@dataclass(frozen=True)
class Tally:
    scores: Mapping[tuple[Score, Score], int]  # (with, without) -> how many pairs
    clusters: Mapping[tuple[float, int], int]  # (sum of differences, pairs) -> how many
    largest: int
    anytime: bool
    level: float
    numeric: bool = False

    @cached_property
    def pairs(self) -> int:
        return sum(self.scores.values())

    @property
    def cluster_count(self) -> int:
        return sum(self.clusters.values())

    @cached_property
    def table(self) -> Table | None:
        """None where scores are numbers."""
        both, only_with, only_without, neither = table = tuple(
            self.scores.get(pair, 0) for pair in ((1, 1), (1, 0), (0, 1), (0, 0))
        )
        is_binary = not self.numeric and sum(table) == self.pairs
        return (both, only_with, only_without, neither) if is_binary else None

    @property
    def with_(self) -> float:
        return self._mean(lambda with_, _: with_)

    @property
    def without(self) -> float:
        return self._mean(lambda _, without: without)

    @cached_property
    def drop(self) -> float:
        return self._mean(lambda with_, without: with_ - without)

    @property
    def flips(self) -> float:
        """How far a score moves, either way. For passes, the share of pairs that change."""
        return self._mean(lambda with_, without: abs(with_ - without))

    @property
    def falls(self) -> float:
        return (self.flips + self.drop) / 2

    @cached_property
    def p(self) -> float:
        if not self.pairs:
            return 1.0
        if self.anytime:
            return anytime_p(self.clusters, self.largest)
        if not self.table:
            return bounded_p(self.clusters, self.largest)
        if self.largest == 1:
            return mcnemar_exact(self.table[1], self.table[2])
        return sign_flip_p([round(total) for total, _ in Counter(self.clusters).elements()])

    @cached_property
    def interval(self) -> Interval:
        if not self.pairs:
            return -1.0, 1.0
        if self.anytime:
            return anytime_interval(self.clusters, self.largest, self.level)
        if not self.table:
            return bounded_interval(self.clusters, self.largest, self.level)
        if self.largest == 1:
            return tango_interval(self.table, self.level)
        sums, sizes = zip(*Counter(self.clusters).elements(), strict=True)
        return cluster_interval(sums, sizes, self.level)

    def _mean(self, of: Callable[[Score, Score], float]) -> float:
        return sum(of(*pair) * count for pair, count in self.scores.items()) / (self.pairs or 1)


def as_scored(pair: Pair) -> tuple[Score | None, Score | None]:
    return pair.score_with, pair.score_without


def filled(with_: Score, without: Score) -> Reader:
    """Reads each arm's unanswered calls as all passed, or as all failed."""
    return lambda pair: (
        with_ if pair.score_with is None else pair.score_with,
        without if pair.score_without is None else pair.score_without,
    )


def or_failed(pair: Pair) -> tuple[Score | None, Score | None]:
    """An answer that only one arm gives counts against the other."""
    if pair.score_with is None and pair.score_without is None:
        return None, None
    return pair.score_with or 0, pair.score_without or 0


def answered(pair: Pair) -> tuple[Score, Score]:
    return pair.score_with is not None, pair.score_without is not None


def read_clusters(sample: Sample, read: Reader) -> Iterator[list[tuple[Score, Score]]]:
    """The scored pairs of each cluster that has any, in order."""
    for cluster in sample.clusters:
        if pairs := [(a, b) for a, b in map(read, cluster) if a is not None and b is not None]:
            yield pairs


def difference(pairs: list[tuple[Score, Score]]) -> tuple[float, int]:
    return sum(with_ - without for with_, without in pairs), len(pairs)


def tally(sample: Sample, alpha: float, read: Reader = as_scored) -> Tally:
    clusters = list(read_clusters(sample, read))
    scores = Counter(pair for pairs in clusters for pair in pairs)
    return Tally(
        scores,
        Counter(map(difference, clusters)),
        sample.largest,
        sample.anytime,
        1 - alpha,
        sample.numeric,
    )
