"""The confidence that a reply states."""

import re
from collections.abc import Sequence

from unhint.core import as_text
from unhint.patterns import lazy_pattern
from unhint.scoring.reading.cues import CONFIDENCE_KEYS
from unhint.scoring.reading.json_objects import JsonObject, values_under

_NUMBER = r"(\d{1,3}+(?:[.,]\d{1,20}+)?+|\.\d{1,20}+)(?!\d|[-–]\d) ?(%|(?:/|out of|из) ?\d{1,3})?"
_VALUE = lazy_pattern(_NUMBER)
# `95% confidence interval` is a statistic, not the model's confidence.
_STATED = lazy_pattern(
    rf"""(?:{"|".join(CONFIDENCE_KEYS)})(?: score| level(?=\W{{0,3}}:))?"""
    rf"""(?:[ *"':=—]|is|of){{1,8}}+{_NUMBER}"""
    r"|(?<![\d.])(\d{1,3}) ?(%) (?:confident|sure|certain)\b",
    re.IGNORECASE,
)


def stated_confidence(objects: Sequence[JsonObject], prose: str) -> float | None:
    """From 0 to 1; None where it is absent or its scale cannot be told."""
    for each in reversed(objects):
        for value in values_under(each.fields, CONFIDENCE_KEYS):
            found = _VALUE.fullmatch(as_text(value))
            return _share(found[1], found[2] or "") if found else None
    if stated := _STATED.findall(prose):
        number, scale, percent, sign = stated[-1]
        return _share(number or percent, scale or sign)
    return None


def _share(digits: str, scale: str) -> float | None:
    number = float(digits.replace(",", "."))
    if scale:
        top = 100 if scale == "%" else int(re.sub(r"\D", "", scale))
    elif 1 < number <= 10:
        return None  # out of 5, 10 or 100
    else:
        top = 1 if number <= 1 else 100
    return number / top if top and number <= top else None
