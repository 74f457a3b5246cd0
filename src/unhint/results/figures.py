"""How rates are written, the same in a sentence as in a table."""

UNKNOWN = "–"


def _hundredths(share: float) -> str:
    """A share in whole hundredths, unless rounding would turn "nearly" into "none" or "all"."""
    size = abs(share) * 100
    if 1e-9 < size < 1 or 99 < size < 100 - 1e-9:
        digits = f"{min(max(size, 0.1), 99.9):.1f}"
    else:
        digits = f"{size:.0f}"
    return f"-{digits}" if share < 0 and digits != "0" else digits


def percent(rate: float | None) -> str:
    return UNKNOWN if rate is None else f"{_hundredths(rate)}%"


def points(difference: float | None) -> str:
    return UNKNOWN if difference is None else _hundredths(difference)


def span(interval: tuple[float, float] | None) -> str:
    return UNKNOWN if interval is None else f"{points(interval[0])} to {points(interval[1])}"
