"""Fixed-sample tests on independent pairs. SciPy is left out because it is slow to import."""

from collections.abc import Sequence
from math import exp, fsum, lgamma, log, sqrt

from unhint.stats.intervals import Interval, invert, normal_quantile


def mcnemar_exact(only_first: int, only_second: int) -> float:
    """The two-sided exact binomial test on the discordant pairs."""
    flips = only_first + only_second
    scale = lgamma(flips + 1) - flips * log(2)
    tail = fsum(
        exp(scale - lgamma(count + 1) - lgamma(flips - count + 1))
        for count in range(min(only_first, only_second) + 1)
    )
    return min(1.0, 2 * tail)


def tango_interval(table: Sequence[int], level: float = 0.95) -> Interval:
    """Tango's (1998) score interval for the first rate minus the second."""
    _, only_first, only_second, _ = table
    pairs = sum(table)
    z = normal_quantile(level)

    def rejects(difference: float) -> bool:
        linear = (2 * pairs - only_first + only_second) * difference - only_first - only_second
        constant = -only_second * difference * (1 - difference)
        # The likeliest share of "only second" pairs, given this difference.
        share = (sqrt(max(0.0, linear**2 - 8 * pairs * constant)) - linear) / (4 * pairs)
        variance = pairs * (2 * share + difference * (1 - difference))
        return (only_first - only_second - pairs * difference) ** 2 > z * z * variance

    estimate = (only_first - only_second) / pairs
    return invert(rejects, estimate, -1.0), invert(rejects, estimate, 1.0)


def holm(ps: Sequence[float]) -> list[float]:
    adjusted = [1.0] * len(ps)
    largest = 0.0
    for rank, position in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        largest = max(largest, min(1.0, ps[position] * (len(ps) - rank)))
        adjusted[position] = largest
    return adjusted
