"""Splits text in any language into sentences."""

import re

from unhint.language import WORDS
from unhint.patterns import lazy_pattern
from unhint.prompt.labels import BULLET
from unhint.prompt.spans import Range, trimmed

_CLOSERS = "\"'”’»)\\]」』）*_"
_OTHER_STOPS = "。！？｡।॥۔؟።։។။"
_BOUNDARY = lazy_pattern(
    # One set of first characters lets the search skip all the others.
    rf"[\n.!?…{_OTHER_STOPS}](?:(?<=\n)|(?<=[{_OTHER_STOPS}])[。！？{_CLOSERS}]*+"
    rf"|(?<![.!?…].)(?P<stop>[.!?…]*+)[{_CLOSERS}]*+(?=\s|[\u3040-\u9fff]))"
)
_LAST_WORD = lazy_pattern(r"(?<![\w.])[\w.]+$")
_NEXT_CHARACTER = lazy_pattern(r"[^\S\n]*+[\"'“‘«(\[*_]*+(.?)")
_LIST_MARK = lazy_pattern(rf"\s*{BULLET}")
_STARTS_ITEM = lazy_pattern(rf"[ \t]*{BULLET}\s")
_INITIALS = lazy_pattern(r"(?:[^\W\d_]\.)+[^\W\d_]")
_ABBREVIATIONS = frozenset(WORDS.leading_abbreviations + WORDS.trailing_abbreviations)
_LOOK_BACK = 24
_WRAPPED_LINE_LENGTH = 60


def split_sentences(text: str) -> list[Range]:
    """Where each sentence starts and ends. Only white space lies outside them."""
    sentences = []
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        end = boundary.end()
        if end == start + 1 and text[start] == "\n":  # the last sentence ended its line
            start = end
        elif _ends_sentence(text, start, boundary):
            sentences.append(trimmed(text, start, end))
            start = end
    sentences.append(trimmed(text, start, len(text)))
    return [(start, end) for start, end in sentences if start < end]


def _ends_sentence(text: str, start: int, boundary: re.Match[str]) -> bool:
    mark, (at, end) = boundary[0], boundary.span()
    if mark == "\n":
        return not _is_wrap(text, at)
    if mark != ".":
        return boundary["stop"] is None or mark in ("!", "?") or not _next(text, end).islower()
    if end - start < _LOOK_BACK and _LIST_MARK.fullmatch(text, start, end):
        return False
    reach = max(start, at - _LOOK_BACK)
    word = text[reach:at].rpartition(" ")[2]
    if len(word) > 1 and word.isalnum() and word.casefold() not in _ABBREVIATIONS:
        return True
    word = last[0] if (last := _LAST_WORD.search(text, reach, at)) else ""
    if word.casefold() in WORDS.leading_abbreviations:
        return False
    if len(word) == 1 and word.isupper():
        return not _is_initial(text, start, at - 1)
    if word.casefold() in WORDS.trailing_abbreviations or _INITIALS.fullmatch(word):
        return _next(text, end).isupper()
    return True


def _next(text: str, at: int) -> str:
    return ahead[1] if (ahead := _NEXT_CHARACTER.match(text, at)) else ""


def _is_initial(text: str, start: int, at: int) -> bool:
    """`J. Smith` and `Dr. J. Smith`, but not `variant B. It won`."""
    before = text[max(start, at - _LOOK_BACK) : at].split()
    return not before or before[-1].endswith(".") or before[-1] in WORDS.before_an_initial


def _is_wrap(text: str, at: int) -> bool:
    """Whether a line break only wraps a long line of prose in mid-sentence."""
    line = text[max(0, at - _WRAPPED_LINE_LENGTH) : at]
    return (
        len(line) == _WRAPPED_LINE_LENGTH
        and "\n" not in line
        and line.count(" ") > 5
        and line.rstrip("\r,")[-1].isalpha()
        and text[at + 1 : at + 2].islower()
        and not _STARTS_ITEM.match(text, at + 1)
        and ":" not in text[at + 1 : at + _LOOK_BACK].partition(" ")[0]
    )
