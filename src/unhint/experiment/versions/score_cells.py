"""A score as a table holds it."""

from typing import Any

from unhint.core import Scale, Score, as_text
from unhint.errors import InputError
from unhint.scoring.reading.numbers import read_number
from unhint.scoring.scales import score_of

_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-"})
_WORDS = {"true": 1, "yes": 1, "pass": 1, "false": 0, "no": 0, "fail": 0}


def score_in(cell: Any, scale: Scale | None) -> Score | None:
    text = as_text(cell).casefold()
    if text in _MISSING:
        return None
    number = _WORDS[text] if text in _WORDS else _number(text, scale)
    return score_of(number, scale, "give its lowest and highest with --range LOW HIGH")


def _number(text: str, scale: Scale | None) -> float:
    """The range tells a decimal comma from one between thousands."""
    number = read_number(text)
    if not (number and number.digits and number.unit in ("", "%")):
        raise InputError(f"the score {text[:40]!r} is not a number")
    readings = number.value, number.otherwise
    per = 100 if number.unit and (scale is None or scale.high <= 1) else 1
    point, comma = (None if each is None else float(each / per) for each in readings)
    if point is None or comma is None or "," not in text or scale is None:
        return next(each for each in (point, comma) if each is not None)
    fitting = [each for each in (point, comma) if scale.low <= each <= scale.high]
    if len(set(fitting)) > 1:
        raise InputError(f"the score {text!r} may be {point:g} or {comma:g}; write it as one")
    return fitting[0] if fitting else point
