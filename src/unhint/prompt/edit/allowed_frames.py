"""How much of the text beside a block the proof lets an edit remove.

This is an upper bound, worked out apart from the edits: white space, punctuation, and a label,
heading, tag or fence that belongs to the block. No word of prose is ever in it.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.block import Region, as_spaced
from unhint.prompt.labels import BANNER, BANNER_END, BULLET, LABEL_WORDS, is_label
from unhint.prompt.spans import Prompt, Range, line_end, line_start, padded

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


def sentence_margins(
    prompt: Prompt, window: Range, regions: Sequence[Region], holders: Sequence[Region]
) -> Range:
    """Narrows a block's margins to a sentence's, whose neighbours keep their marks and labels."""
    (start, end), first, last = window, regions[0], regions[-1]
    text = as_spaced(prompt, first)
    own = first.span._replace(end=last.end)
    around = [each for each in holders if each.body.overlaps(own)]
    emptied = [each for each in around if start <= each.body_start and each.body_end <= end]
    is_value = any(each.span == each.body or each.coding == "escaped" for each in emptied)
    if is_value or not all(region.is_sentence for region in regions):
        return window
    left, right = min(r.start for r in (first, *emptied)), max(r.end for r in (last, *emptied))
    words_before = bool(text[line_start(text, left) : start].strip())
    words_after = bool(text[end : line_end(text, right)].strip())
    if words_before or words_after:
        if emptied:
            return window
        if "\n" not in text[left:right]:
            words_before = words_after = True
    # Another line is a frame as a whole or not at all.
    if not words_before:
        left = line_end(text, start) if text[line_start(text, start) : start].strip() else start
    if not words_after:
        right = line_start(text, end) if text[end : line_end(text, end)].strip() else end
    # What still holds other text keeps its heading, label or tag.
    for holder in around:
        if holder not in emptied and holder.body.holds(own):
            left, right = max(left, holder.body_start), min(right, holder.body_end)
    left, right = padded(text, min(left, first.start), max(right, last.end))
    return max(start, left), min(end, right)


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
