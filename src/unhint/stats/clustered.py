"""Fixed-sample tests where cases within a cluster are not independent."""

from collections import Counter
from collections.abc import Sequence
from math import erfc, sqrt

from unhint.stats.intervals import Interval, normal_quantile

_EXACT_WORK_LIMIT = 300_000_000
_CLUSTERS_TO_TRUST_A_VARIANCE = 20


def sign_flip_p(sums: Sequence[int]) -> float:
    """How often random signs on the clusters' sums give a total this far from zero."""
    import numpy as np

    sizes = [abs(total) for total in sums if total]
    observed = abs(sum(sums))
    if observed == 0:
        return 1.0
    if len(sizes) * sum(sizes) > _EXACT_WORK_LIMIT:
        return erfc((observed - 1) / sqrt(2 * sum(size * size for size in sizes)))
    # chances[k]: the clusters that were given a minus sign add up to k.
    chances = np.zeros((sum(sizes) - observed) // 2 + 1)
    chances[0] = 1.0
    for size in sizes:
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def cluster_interval(
    sums: Sequence[float], sizes: Sequence[int], level: float = 0.95, lowest: float = -1.0
) -> Interval:
    """A cluster-robust t interval for the mean of values that lie between `lowest` and 1."""
    from scipy.special import stdtrit

    clusters, cases = len(sums), sum(sizes)
    if clusters < 2:
        return lowest, 1.0
    mean = sum(sums) / cases
    squares = sum((total - mean * size) ** 2 for total, size in zip(sums, sizes, strict=True))
    error = sqrt(squares * clusters / (clusters - 1)) / cases
    below = above = float(stdtrit(clusters - 1, (1 + level) / 2)) * error

    means = Counter(total / size for total, size in zip(sums, sizes, strict=True))
    if clusters - max(means.values()) < _CLUSTERS_TO_TRUST_A_VARIANCE:
        # Clusters that agree say nothing of a kind that was not drawn. Leave the room for it
        # that a score interval leaves, or five quiet clusters would prove that a score holds.
        unseen = normal_quantile(level) ** 2
        unseen /= clusters + unseen
        below, above = max(below, unseen * (mean - lowest)), max(above, unseen * (1 - mean))
    return max(lowest, mean - below), min(1.0, mean + above)
