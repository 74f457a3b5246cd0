"""Anytime-valid tests by betting: they may be looked at after every wave of calls.

A gambler stakes a fixed share of their wealth, on each cluster, that its differences will exceed
a supposed mean. If that mean is true the game is fair, and by Ville's inequality the wealth ever
reaches 1/alpha with probability at most alpha. Averaging several gamblers keeps the game fair.
"""

from math import exp, log, log1p

from unhint.stats.intervals import Clusters, Interval, invert, mean_of

_STAKES = (0.08, 0.25, 0.5, 0.75, 0.95)


def _log_wealth(clusters: Clusters, largest: int, mean: float, side: int) -> float:
    worst_loss = largest * (1 + side * mean)
    logs = [
        sum(
            count * log1p(stake * side * (total - mean * size) / worst_loss)
            for (total, size), count in clusters.items()
        )
        for stake in _STAKES
    ]
    peak = max(logs)
    return peak + log(sum(exp(value - peak) for value in logs) / len(logs))


def anytime_p(clusters: Clusters, largest: int) -> float:
    """Two-sided, against no change. `largest` bounds a cluster's pairs, and is known beforehand."""
    richest = max(_log_wealth(clusters, largest, 0.0, side) for side in (1, -1))
    return min(1.0, 2 * exp(-max(richest, 0.0)))


def anytime_interval(clusters: Clusters, largest: int, level: float = 0.95) -> Interval:
    """Every mean difference that neither side's gamblers have grown rich against."""
    rich = log(2 / (1 - level))
    estimate = mean_of(clusters)
    return (
        invert(lambda mean: _log_wealth(clusters, largest, mean, 1) >= rich, estimate, -1.0),
        invert(lambda mean: _log_wealth(clusters, largest, mean, -1) >= rich, estimate, 1.0),
    )
