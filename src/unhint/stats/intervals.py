"""Wilson's interval, and what other intervals share."""

from collections.abc import Callable, Mapping
from math import sqrt
from statistics import NormalDist

Interval = tuple[float, float]
Clusters = Mapping[tuple[float, int], int]
"""(sum of differences, pairs) -> how many clusters had them. A lone pair is a cluster of one."""


def mean_of(clusters: Clusters) -> float:
    return sum(total * count for (total, _), count in clusters.items()) / sum(
        size * count for (_, size), count in clusters.items()
    )


def normal_quantile(level: float) -> float:
    """The z of a two-sided interval."""
    return NormalDist().inv_cdf((1 + level) / 2)


def wilson(passed: float, total: float, level: float = 0.95) -> Interval:
    z = normal_quantile(level)
    centre = (passed + z * z / 2) / (total + z * z)
    half = z * sqrt(passed * (total - passed) / total + z * z / 4) / (total + z * z)
    return (0.0 if passed == 0 else centre - half, 1.0 if passed == total else centre + half)


def invert(rejects: Callable[[float], bool], estimate: float, far_end: float) -> float:
    """The point between the estimate and the far end of the scale at which a test rejects."""
    kept, rejected = estimate, far_end
    while abs(kept - rejected) > 1e-7:
        middle = (kept + rejected) / 2
        if rejects(middle):
            rejected = middle
        else:
            kept = middle
    return rejected
