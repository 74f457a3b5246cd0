"""Quick tests that steer a search. No finding rests on them but a slice's being cleared."""

from collections.abc import Iterable
from itertools import accumulate
from math import comb, log, log1p

# One bold gambler: the mean to exclude is far from what a harmless edit gives.
_STAKE = 0.85


def excludes(clusters: Iterable[tuple[float, int]], largest: int, mean: float, miss: float) -> bool:
    """Whether, at some point in this order, the differences were shown to average under `mean`."""
    gains = (
        log1p(_STAKE * (mean * size - total) / (largest * (1 - mean))) for total, size in clusters
    )
    return any(wealth >= -log(miss) for wealth in accumulate(gains))


def higher_rate_p(events: int, trials: int, other_events: int, other_trials: int) -> float:
    """Fisher's exact test, one-sided, that events are commoner in the first sample."""
    total = events + other_events
    ways = (comb(trials, k) * comb(other_trials, total - k) for k in range(events, total + 1))
    return sum(ways) / comb(trials + other_trials, total)
