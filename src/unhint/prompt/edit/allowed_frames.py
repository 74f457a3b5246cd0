"""How much of the text beside a block the proof lets an edit remove.

This is an upper bound, worked out apart from the edits: white space, punctuation, and a label,
heading, tag or fence that belongs to the block. No word of prose is ever in it.
"""

import re
from functools import lru_cache

from unhint.patterns import lazy_pattern
from unhint.prompt.labels import BANNER, BANNER_END, BULLET, LABEL_WORDS, is_label

_REACH = 200
_MARKS = r"""[\s,;|·，、；\-–—/"'`*()\[\]“”‘’«»「」（）]"""
_OPENER = lazy_pattern(
    rf"""(?:{_MARKS}++ | <[^\W\d][^<>\n]*> | "[^"\n]+"\s*:
        | ^\s*(?:(?:{BULLET}|\#{{1,6}}+)[ \t]++)++{_MARKS}*
        | (?:^|(?<={_MARKS})|(?<=[.!?]))(?P<label>{LABEL_WORDS})(?:\*\*|__)?[ ]?[:：=])$""",
    re.VERBOSE,
)
_JOINER = lazy_pattern(r"[-/(]")
_OPENING_LINE = lazy_pattern(rf"\s*(?:#{{1,6}}[ \t].*|(?:```|~~~).*|{BANNER}\s*)")
_ROW_START = lazy_pattern(rf"[ \t]*\|[ \t]*(?P<label>{LABEL_WORDS})[ \t]*\|{_MARKS}*")
_CLOSERS = lazy_pattern(rf"(?:{BANNER_END}|{_MARKS}|[.~]|</[^<>\s]+>)*+")


def opening_margin(text: str, *, headings: bool = True) -> int:
    """How many characters at the end of `text` may be the frame of a block that follows."""
    end = len(text)
    while True:
        start = text.rfind("\n", 0, end) + 1
        line = text[max(start, end - _REACH) : end]
        framing = _line_margin(line, end < len(text), headings)
        if framing < end - start or start == 0:
            return len(text) - end + framing
        end = start - 1


def closing_margin(text: str) -> int:
    """How many characters at the start of `text` may be the frame of a block before it."""
    closers = _CLOSERS.match(text)
    return closers.end() if closers else 0


@lru_cache(maxsize=1024)
def _line_margin(line: str, whole: bool, headings: bool) -> int:
    if whole and _OPENING_LINE.fullmatch(line):
        return len(line) if headings or not line.lstrip().startswith("#") else 0
    if not whole and (row := _ROW_START.fullmatch(line)) and is_label(row["label"]):
        return len(line)
    end = len(line)
    while token := _last_opener(line[:end]):
        end = token.start()
    return len(line) - end


def _last_opener(line: str) -> re.Match[str] | None:
    token = _OPENER.search(line)
    while token and token["label"] and not is_label(token["label"]):
        # `Answer the question:` does not end in the label `question:`, but `A - Notes:` may.
        later = _JOINER.search(line, token.start())
        token = _OPENER.search(line, later.end()) if later else None
    return token
