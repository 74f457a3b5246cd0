"""Tells a label such as `Notes:` from an instruction that merely ends in a colon."""

from functools import lru_cache

from unhint.language import WORDS, any_of
from unhint.patterns import lazy_pattern

BULLET = r"(?:[-*+•>]|\d{1,3}[.)]|\(?[A-Za-z]\)|[A-Z]\.)"
LABEL_WORDS = r"[^\W\d_][\w \-/()'’&#]{0,48}?"
"""What may be a label's words. `is_label` decides."""
LABEL = (
    rf"(?:\*\*|__)?(?P<words>{LABEL_WORDS})(?:\*\*|__)?[ ]?"
    r"(?:：(?:\*\*|__)?|:(?:\*\*|__)?(?!\S))"
)
TAG = r"</?[^\W\d][\w.:-]{0,63}+(?:[ \t][^<>\n]{0,500}+)?>"
PAIRS = [
    *((mark, mark) for mark in ('"""', "'''", "```", "**", '"', "'", "`", "*")),
    *("()", "[]", "“”", "‘’", "«»", "「」", "（）"),
]

BANNER = (
    r"(?:(?:={2,}+|-{3,}+)[ ]?+[^\W\d_][\w ]{0,40}+(?:={2,}+|-{3,}+)|\[[A-Z][A-Z_ ]{2,40}+\]"
    r"|BEGIN[ ][A-Z_ ]{1,40}+)"
)
"""A line such as `=== Notes ===` or `[NOTES]`, which does a heading's work."""
BANNER_END = (
    r"(?:(?:={2,}+|-{3,}+)[ ]?+(?i:end)\b[\w ]{0,40}+(?:={2,}+|-{3,}+)"
    r"|\[(?:/|END\b)[A-Z_ ]{0,40}+\]|END[ ][A-Z_ ]{1,40}+)"
)

_MAX_WORDS = 5
_MAX_UNSPACED_LENGTH = 12
UNSPACED = lazy_pattern(r"[\u3040-\u30ff\u4e00-\u9fff]")
_UNSPACED_PROSE = lazy_pattern(any_of(WORDS.unspaced_prose))
_COMMAND = lazy_pattern(any_of(WORDS.commands + WORDS.command_forms))
_AFTER_A_COMMAND = lazy_pattern(any_of(WORDS.after_a_command))


@lru_cache(maxsize=4096)
def is_label(text: str) -> bool:
    """Whether these words, standing before a colon, only name what follows."""
    words = text.casefold().split()
    if not 0 < len(words) <= _MAX_WORDS or text.count("(") != text.count(")"):
        return False
    if UNSPACED.search(text):
        return len(text) <= _MAX_UNSPACED_LENGTH and not _UNSPACED_PROSE.search(text)
    first, second = words[0], "".join(words[1:2])
    if _COMMAND.fullmatch(first) or any(word in WORDS.prose_words for word in words):
        return False
    return not (first in WORDS.nouns_or_commands and _AFTER_A_COMMAND.fullmatch(second))
