"""Splits text in any language into sentences."""

import re

from unhint.language import WORDS
from unhint.patterns import lazy_pattern
from unhint.prompt.labels import BULLET
from unhint.prompt.spans import Range, trimmed

_CLOSERS = "\"'”’»)\\]」』）*_"
_BOUNDARY = lazy_pattern(
    rf"\n|[。！？｡।॥۔؟።։។။][。！？{_CLOSERS}]*+|(?<![.!?…])(?P<stop>[.!?…]++)[{_CLOSERS}]*+(?=\s|[\u3040-\u9fff])"
)
_LAST_WORD = lazy_pattern(r"(?<![\w.])[\w.]+$")
_NEXT_CHARACTER = lazy_pattern(r"[^\S\n]*+[\"'“‘«(\[*_]*+(.?)")
_LIST_MARK = lazy_pattern(rf"\s*{BULLET}")
_STARTS_ITEM = lazy_pattern(rf"[ \t]*{BULLET}\s")
_INITIALS = lazy_pattern(r"(?:[^\W\d_]\.)+[^\W\d_]")
_LOOK_BACK = 24
_WRAPPED_LINE_LENGTH = 60


def split_sentences(text: str) -> list[Range]:
    """Where each sentence starts and ends. Only white space lies outside them."""
    sentences = []
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        if _ends_sentence(text, start, boundary):
            sentences.append(trimmed(text, start, boundary.end()))
            start = boundary.end()
    sentences.append(trimmed(text, start, len(text)))
    return [(start, end) for start, end in sentences if start < end]


def _ends_sentence(text: str, start: int, boundary: re.Match[str]) -> bool:
    if boundary[0] == "\n":
        return not _is_wrap(text, boundary.start())
    if not boundary["stop"]:
        return True
    ahead = _NEXT_CHARACTER.match(text, boundary.end())
    following = ahead[1] if ahead else ""
    if boundary[0] != ".":
        return boundary[0] in ("!", "?") or not following.islower()
    if boundary.end() - start < _LOOK_BACK and _LIST_MARK.fullmatch(text, start, boundary.end()):
        return False
    last = _LAST_WORD.search(text, max(start, boundary.start() - _LOOK_BACK), boundary.start())
    word = last[0] if last else ""
    if word.casefold() in WORDS.leading_abbreviations:
        return False
    if len(word) == 1 and word.isupper():
        return not _is_initial(text, start, boundary.start() - 1)
    if word.casefold() in WORDS.trailing_abbreviations or _INITIALS.fullmatch(word):
        return following.isupper()
    return True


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
