"""A fixed-sample test for the mean of bounded scores, however skewed they are: Gaffke's (2005).

A t or sign-flip test is fooled by many small gains that a rare large loss would cancel, as long as
that loss was not drawn. So one more cluster is imagined, as bad as any could be, and all are given
random exponential weights. The p-value is the chance that their weighted mean is then no better
than the supposed one. On passes and fails this is the exact McNemar test, and on many cases it
nears the t test.
"""

from collections.abc import Callable
from math import erfc, exp, pi, sqrt

from unhint.stats.intervals import Clusters, Interval, invert, mean_of

_CENTRE = 0.01  # in standard deviations: nearer than this, the saddlepoint formula is 0/0


def _one_sided(clusters: Clusters, largest: int, worst: float) -> Callable[[float], float]:
    """The p-value of a supposed mean, against one that is further from `worst`."""
    import numpy as np

    totals, sizes = np.array([*clusters, (worst * largest, largest)]).T
    counts = np.array([*clusters.values(), 1])

    def p(mean: float) -> float:
        gains = (totals - mean * sizes) / (largest * (mean - worst))
        if counts @ gains <= 0:
            return 1.0
        # Lugannani and Rice's saddlepoint formula, for the tail of a sum of exponentials.
        tilt = invert(lambda tilt: bool(counts @ (gains / (1 + tilt * gains)) > 0), 1.0, 0.0)
        depth = sqrt(max(0.0, 2 * float(counts @ np.log1p(tilt * gains))))
        if depth < _CENTRE:
            return 1.0
        spread = tilt * sqrt(counts @ (gains / (1 + tilt * gains)) ** 2)
        density = exp(-depth * depth / 2) / sqrt(2 * pi)
        return max(0.0, erfc(depth / sqrt(2)) / 2 + density * (1 / spread - 1 / depth))

    return p


def bounded_p(clusters: Clusters, largest: int) -> float:
    """Two-sided, against no change. `largest` bounds a cluster's pairs."""
    worst = -1.0 if mean_of(clusters) > 0 else 1.0
    return min(1.0, 2 * _one_sided(clusters, largest, worst)(0.0))


def bounded_interval(
    clusters: Clusters, largest: int, level: float = 0.95, lowest: float = -1.0
) -> Interval:
    """The means that the test keeps, for values that lie between `lowest` and 1."""

    def end(worst: float) -> float:
        p = _one_sided(clusters, largest, worst)
        return invert(lambda mean: 2 * p(mean) <= 1 - level, mean_of(clusters), worst)

    return end(lowest), end(1.0)
