"""How rates and scores are written, the same in a sentence as in a table."""

from collections.abc import Iterable
from math import ceil, log10

from unhint.core import Scale

UNKNOWN = "–"
_STEPS = 40  # the least that a scale is told apart into: tenths, from 1 to 5


def _hundredths(share: float) -> str:
    """A share in whole hundredths, unless rounding would turn "nearly" into "none" or "all"."""
    size = abs(share) * 100
    if 1e-9 < size < 1 or 99 < size < 100 - 1e-9:
        digits = f"{min(max(size, 0.1), 99.9):.1f}"
    else:
        digits = f"{size:.0f}"
    return f"-{digits}" if share < 0 and digits != "0" else digits


def _on_scale(share: float, scale: Scale | None, *, difference: bool) -> str:
    if scale is None:
        return _hundredths(share)
    number = share * scale.width if difference else scale.number(share)
    places = max(0, ceil(log10(_STEPS / scale.width)))
    ends = (0,) if difference else scale
    if any(round(number, places) == end != round(number, places + 1) for end in ends):
        places += 1
    return f"{number:z.{places}f}"


def percent(rate: float | None) -> str:
    return mean(rate, None)


def mean(score: float | None, scale: Scale | None) -> str:
    """A metric's score: `80%` for a pass rate, and `4.2` on a scale of 1 to 5."""
    if score is None:
        return UNKNOWN
    return _on_scale(score, scale, difference=False) + ("" if scale else "%")


def points(difference: float | None, scale: Scale | None = None) -> str:
    """A drop or a margin: `25` for a pass rate, and `1.0` on a scale of 1 to 5."""
    return UNKNOWN if difference is None else _on_scale(difference, scale, difference=True)


def span(
    interval: tuple[float, float] | None, scale: Scale | None = None, *, difference: bool = True
) -> str:
    if interval is None:
        return UNKNOWN
    return " to ".join(_on_scale(end, scale, difference=difference) for end in interval)


def amount(difference: float, scales: Iterable[Scale | None]) -> str:
    """A margin, in words that fit all of a run's metrics."""
    scale, *others = set(scales) or {None}
    if others:
        return f"{percent(difference)} of a score's range"
    return f"{points(difference, scale)} points" + (f" on the scale of {scale}" if scale else "")


def flipping(flips: float | None, scale: Scale | None) -> str:
    if scale:
        return f"a case's score moves by {points(flips, scale)} on average"
    return f"{percent(flips)} of cases flip"
