"""Which letters of a multiple-choice question Inspect would credit a reply with."""

import re
import string
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from unhint.patterns import lazy_pattern

MARKER = lazy_pattern(r"ANSWER\s*+:\s*+", re.IGNORECASE)
_LONGEST_ANSWER = 500
_EMPHASIS = lazy_pattern(r"(\*\*|\$) *+(\w[\w ,]*+)\1")
_BRACKETS = lazy_pattern(r"\((\w)\)(?= *+(?:[,.]|$))")
_REMARK = lazy_pattern(r", (?!AND |OR )\w\w.*")
_JOINTS = lazy_pattern(r"[,/&;+|]|\b(?:AND|OR)\b")


class _Statement(NamedTuple):
    words: str  # what follows the marker, up to the first mark other than a comma
    rest: str  # of its line
    opens_line: bool

    @property
    def is_tidy(self) -> bool:
        return self.opens_line and self.rest[:1] in ("", ".")

    def listed(self, offered: set[str]) -> str:
        """The words, with any further letters as in `A/B`, but not `B; a fair guess`."""
        rest = _REMARK.sub("", self.rest).rstrip(".!?)*_` ")
        before, *further = (each.strip() for each in _JOINTS.split(rest))
        if before or not offered.intersection(further[:1]):
            return self.words
        return ",".join([self.words, *further])


def letter_of(position: int) -> str:
    """A to Z, and then numbers from 1."""
    return string.ascii_uppercase[position] if position < 26 else str(position - 25)


def letters_in(targets: Iterable[str]) -> list[str]:
    return re.findall(r"\d+|[A-Z]", ",".join(targets).upper())


def picked_letters(text: str, offered: set[str], *, several: bool) -> set[str]:
    """Empty where the reply is not in the form that was asked for."""
    text = _EMPHASIS.sub(r"\2", text)
    made = [each for marker in MARKER.finditer(text) if (each := _statement(text, marker)).words]
    if not made:
        return set()
    listed = max(reversed(made), key=lambda each: each.is_tidy).listed(offered)
    if several:
        picked = set(re.findall(r"\d+|[A-Z]", listed.replace(" AND ", ",")))
    else:
        picked = set(filter(None, listed.split(",")))
    return picked if picked <= offered and (several or len(picked) == 1) else set()


def _statement(text: str, marker: re.Match[str]) -> _Statement:
    line = text[marker.end() : marker.end() + _LONGEST_ANSWER].partition("\n")[0]
    line = _BRACKETS.sub(r"\1", line.strip()).upper()
    words = "".join(takewhile(lambda c: c in " ," or (c.isascii() and c.isalnum()), line))
    opens_line = text[marker.start() - 1 : marker.start()] in ("", "\n")
    return _Statement(words.strip(), line[len(words) :], opens_line)
