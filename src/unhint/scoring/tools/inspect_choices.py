"""The letters of Inspect's multiple choice, read from a reply as its solver reads them."""

import re
import string
from collections.abc import Iterable

from unhint.patterns import lazy_pattern

SEPARATOR = r"[ \t]*+(?>[/&;+|]|,(?:[ \t]*+(?:or|and)\b)?|(?:or|and)\b)[ \t]*+"
_END = r"[ \t]*+[.!?,)`]?[*_]*+[.!?,)`]?[ \t]*+(?:\r?\n|$)"
AFTER_LETTER = rf"(?={SEPARATOR}|{_END})"  # tells a listed letter from the word "a" or "I"

_LETTERS = r"[a-z\d](?:[a-z\d ,]*[a-z\d,])?"
_WRAPPERS = (
    (lazy_pattern(rf"\$\s*({_LETTERS})\s*\$", re.IGNORECASE), r"\1"),
    (lazy_pattern(rf"\*\*\s*({_LETTERS})\s*\*\*", re.IGNORECASE), r"\1"),
    (lazy_pattern(r"((?:^|[:,])\s*)\(([a-z\d])\)(?=\s*(?:[,.\n]|\Z))", re.IGNORECASE), r"\1\2"),
)
_ON_ITS_LINE = lazy_pattern(
    r"^ANSWER\s*:(?:\s*+|[^\S ]*+)([a-z\d ,]++)\s*(?:$|\.)", re.IGNORECASE | re.MULTILINE
)
_ANYWHERE = lazy_pattern(r"ANSWER\s*:\s*([a-z\d ,]+)(?:\W|$)", re.IGNORECASE)
_LIST_START = lazy_pattern(r"[ \t]*+[/&;+|]")
_LISTED = lazy_pattern(rf"{SEPARATOR}([a-z]|\d+){AFTER_LETTER}", re.IGNORECASE)
_LIST_END = lazy_pattern(rf"{_END}|{SEPARATOR}(?!(?:[a-z]|\d+)\b)", re.IGNORECASE)


def letter_of(position: int) -> str:
    """A to Z, and then numbers from 1."""
    return string.ascii_uppercase[position] if position < 26 else str(position - 25)


def letters_in(targets: Iterable[str]) -> list[str]:
    return re.findall(r"\d+|[A-Z]", ",".join(targets).upper())


def picked_letters(text: str, offered: set[str], *, several: bool) -> set[str]:
    """Empty where the reply is not in the form that was asked for."""
    for wrapper, bare in _WRAPPERS:
        text = wrapper.sub(bare, text)
    if lines := _ON_ITS_LINE.findall(text):
        listed = lines[-1].strip().upper()
    elif found := list(_ANYWHERE.finditer(text)):
        first = found[-1][1].strip().upper()
        listed = _with_rest_of_list(first, text[found[-1].end(1) :], offered)
        if listed != first and not several:
            return set()
    else:
        return set()
    if several:
        listed = listed.replace(" AND ", ",").replace(" ", "")
    letters = [letter for letter in listed.split(",") if letter]
    if not several:
        return set(letters) & offered if len(letters) == 1 else set()
    return next((each for each in (set(letters), set(listed)) if each <= offered), set())


def _with_rest_of_list(first: str, tail: str, offered: set[str]) -> str:
    """`A` and `/B` make `A,B`. Empty where the list cannot be read to its end."""
    rest, position = [], 0
    is_list = _LIST_START.match(tail)
    while is_list and (item := _LISTED.match(tail, position)):
        rest.append(item[1].upper())
        position = item.end()
    if not rest or rest[0] not in offered:
        return first
    is_whole = _LIST_END.match(tail, position) and offered.issuperset(rest)
    if not is_whole or f"{first}{tail[:position]}".upper().replace(" ", "") == "N/A":
        return ""
    return ",".join(dict.fromkeys([first, *rest]))
