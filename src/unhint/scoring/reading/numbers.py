"""Numbers as people write them, compared exactly."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from unhint.patterns import lazy_pattern

LONGEST = 200  # characters; with the exponent's three digits, it bounds the arithmetic

_SAME_SIGNS = str.maketrans("−–‐‑－⁄％，．’", "-----/%,.'")
_VULGAR = lazy_pattern(r"[¼-¾⅐-⅞]")
_LATEX_FRACTION = lazy_pattern(r"\\frac\{(-?\d+)\}\{(\d+)\}")
_QUANTITY = lazy_pattern(
    r"""(?P<sign>[-+]?)[ ]?(?P<currency>[$€£¥₹₽]?)[ ]?(?P<late_sign>-?)
    (?:(?:(?P<whole>\d+)[ ])?(?P<over>\d+)[ ]?/[ ]?(?P<under>(?!0)\d+)
    |(?P<digits>\.?\d(?:[\d.,' ]*\d)?)
    (?:(?:e|[ ]?(?:[x×*]|\\times|\\cdot)[ ]?10\^\{?)(?P<power>[-+]?\d{1,3})\}?)?)
    (?P<unit>[ ]?(?:[%$€£¥₹₽]|°[cf]?|[元个岁天人米])|[ ][^\W\d]+(?:/[^\W\d]+)?)?
    (?:[ ](?:per[ ][^\W\d]+|each|in[ ]total))?""",
    re.VERBOSE,
)
_POINT = lazy_pattern(
    r"(?:0|(?!0)(?:\d+|\d{1,3}([,' ])\d{3}(?:\1\d{3})*|\d\d?(?:,\d\d)+,\d{3}))?(?:\.\d+)?"
)
_COMMA = lazy_pattern(r"(?:\d+|\d{1,3}([. ])\d{3}(?:\1\d{3})*)(?:,\d+)?")
_VERSION = lazy_pattern(r"\d\d?\.\d+")
_PADDED_VERSION = lazy_pattern(r"[1-9]\d?\.[1-9]0")

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty"""
_IN_DIGITS = {word: str(number) for number, word in enumerate(_SMALL.split())}
_SCALES = r"hundred|thousand|[mb]illion|trillion|dozen|lakh|crore|half|halves|third|quarter"
_NUMERAL = lazy_pattern(
    rf"""[\d¼-¾⅐-⅞]|\b(?:{"|".join(_IN_DIGITS)}|(?:thir|for|fif|six|seven|eigh|nine)ty|{_SCALES})\b
    (?<!no[ ]one)""",
    re.VERBOSE,
)
# After a number, these change it or hedge it.
_NO_UNIT = lazy_pattern(
    rf"""(?:{_SCALES})s?|\w+(?<!mon)ths?|squared|cubed|factorial|pi|[^\W\dglmhsгм]|bn|mn|am|pm|bce?
    |plus|minus|negative|more|less|fewer|max|min|maybe|perhaps|not|no|wrong|incorrect|ish
    |тыс\w*|млн|млрд|милли[оа]\w+""",
    re.VERBOSE,
)
_UNIT_NAMES = {"dollar": "$", "usd": "$", "euro": "€", "eur": "€", "percent": "%", "degree": "°"}


class Number(NamedTuple):
    value: Fraction | None  # None where the form itself is in doubt: `1,25`, `007`
    otherwise: Fraction | None  # with a decimal comma, or with leading zeros dropped
    digits: str  # as written; empty for a fraction
    unit: str

    @property
    def spelling(self) -> str:
        """One for all the ways to write it."""
        if self.value is None:
            return f"{self.digits} {self.unit}".strip()
        exact = self.value.denominator == 1 or Fraction(self._decimal) != self.value
        return f"{self.value if exact else self._decimal}{'%' if self.unit == '%' else ''}"

    @property
    def _decimal(self) -> str:
        return f"{self.value:.20f}".rstrip("0")


def mentions_number(text: str) -> bool:
    return bool(_NUMERAL.search(text))


def read_number(text: str) -> Number | None:
    """The number that this folded text is, with at most a unit beside it."""
    if len(text) > LONGEST:
        return None
    first, space, rest = text.partition(" ")
    text = _IN_DIGITS.get(first, first) + space + rest
    text = _VULGAR.sub(lambda found: " " + unicodedata.normalize("NFKC", found[0]), text)
    text = _LATEX_FRACTION.sub(r" \1/\2", text).translate(_SAME_SIGNS)
    found = _QUANTITY.fullmatch(" ".join(text.split()))
    if not found or (found["sign"] and found["late_sign"]):
        return None
    unit = (found["unit"] or "").strip()
    if _NO_UNIT.fullmatch(unit) or unit in _IN_DIGITS:
        return None
    unit = found["currency"] or _UNIT_NAMES.get(unit.removesuffix("s"), unit)
    sign = -1 if "-" in (found["sign"], found["late_sign"]) else 1
    if not (digits := found["digits"]):
        if found["over"].startswith("0"):  # a date
            return None
        value = int(found["whole"] or 0) + Fraction(int(found["over"]), int(found["under"]))
        return Number(sign * value, None, "", unit)
    scale = sign * Fraction(10) ** int(found["power"] or 0)
    point = comma = None
    if _POINT.fullmatch(digits):
        point = scale * Fraction(re.sub(r"[,' ]", "", digits))
    if _COMMA.fullmatch(digits):
        comma = scale * Fraction(re.sub(r"[. ]", "", digits).replace(",", "."))
        if "," in digits and not digits.replace(",", "").isdecimal():  # `1.250,50`
            point = comma
    if point is None and comma is None:
        return None
    return Number(point, comma, digits, unit)


def same_number(said: Number, gold: Number, *, maybe_version: bool) -> bool | None:
    """None where it depends on what the writer meant."""
    if gold.value is None and gold.digits.isdecimal():  # an id or a postcode
        return said == gold
    if said.value is None or gold.value is None:
        if said.value == gold.value and said.otherwise == gold.otherwise:
            return _same_unit(said, gold)
        return None if _readings(said) & _readings(gold) else False
    if (said.unit == "%") != (gold.unit == "%") and not (said.unit and gold.unit):
        percent, bare = (said.value, gold.value) if said.unit else (gold.value, said.value)
        if percent == bare * 100:
            return True
        if percent == bare and abs(bare) <= 1:  # 0.5 may be a share or a percentage
            return None
    if said.value != gold.value:
        rounded = _rounds(said, gold) or _rounds(gold, said)
        return None if rounded or _readings(said) & _readings(gold) else False
    # 3.10 is the number 3.1, but not the version.
    dotted = all(_VERSION.fullmatch(each.digits) and not each.unit for each in (said, gold))
    padded = dotted and said.digits != gold.digits and gold.value.denominator > 1
    if padded and (maybe_version or _PADDED_VERSION.fullmatch(gold.digits)):
        return None
    return _same_unit(said, gold)


def _same_unit(said: Number, gold: Number) -> bool | None:
    """`5 m` may be `5 metres`, and is not `5 km`."""
    return said.unit == gold.unit or not (said.unit and gold.unit) or None


def _readings(number: Number) -> set[Fraction]:
    return {each for each in (number.value, number.otherwise) if each is not None}


def _rounds(decimal: Number, fraction: Number) -> bool:
    """Whether one is the other to its last place, as 0.33 is 1/3."""
    places = len(decimal.digits.partition(".")[2])
    if fraction.digits or fraction.value is None or places < 2:
        return False
    return round(fraction.value, places) == decimal.value
