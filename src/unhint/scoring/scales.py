"""From a number on the user's own scale to a score."""

from math import isfinite
from typing import Annotated, Any

from pydantic import BeforeValidator

from unhint.core import Scale, Score
from unhint.errors import InputError

_ROUNDING = 1e-9  # a weighted mean of full marks may pass its end by this much


def as_scale(ends: Any) -> Scale:
    try:
        low, high = map(float, ends if isinstance(ends, list | tuple) else ())
    except TypeError, ValueError:
        raise ValueError("expected the lowest and the highest score, such as [1, 5]") from None
    if not (low < high and isfinite(high - low)):
        raise ValueError(f"expected a lowest score and then a higher one, not {low:g} and {high:g}")
    return Scale(low, high)


Range = Annotated[Scale, BeforeValidator(as_scale)]


def score_of(number: float, scale: Scale | None, remedy: str = "give it a `range`") -> Score:
    """`remedy` says how a metric that has no scale is given one."""
    if scale is None:
        if number not in (0, 1):
            raise InputError(f"the score {number:g} is no pass or fail; {remedy}")
        return bool(number)
    share = (number - scale.low) / scale.width
    if not -_ROUNDING <= share <= 1 + _ROUNDING:
        raise InputError(f"the score {number:g} is outside its range, {scale}")
    return min(1.0, max(0.0, share))


def together(first: Score, second: Score) -> Score:
    """Full marks less what each falls short by. For passes and fails, both must pass."""
    return min(first, second) if max(first, second) == 1 else max(0.0, first + second - 1)
