"""Tells a label such as `Notes:` from an instruction that merely ends in a colon."""

from functools import lru_cache

from unhint.patterns import lazy_pattern

BULLET = r"(?:[-*+•>]|\d{1,3}[.)]|\(?[A-Za-z]\)|[A-Z]\.)"
LABEL_WORDS = r"[^\W\d_][\w \-/()'’&#]{0,48}?"
"""What may be a label's words. `is_label` decides."""
LABEL = (
    rf"(?:\*\*|__)?(?P<words>{LABEL_WORDS})(?:\*\*|__)?[ ]?"
    r"(?:：(?:\*\*|__)?|:(?:\*\*|__)?(?!\S))"
)
TAG = r"</?[^\W\d][\w.:-]{0,63}+(?:[ \t][^<>\n]{0,500}+)?>"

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
_UNSPACED = lazy_pattern(r"[\u3040-\u30ff\u4e00-\u9fff]")
_UNSPACED_PROSE = lazy_pattern(r"请|請|以下|下面|下列|如下|ください|次の")
_RUSSIAN_COMMAND = lazy_pattern(r"\w{2,}(?:ите|йте|ьте|уй)$")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COMMANDS = word_set(
    "analyse analyze assess assume calculate choose classify compare consider decide describe "
    "determine do don't evaluate explain extract find give identify ignore pick provide read "
    "remember reply respond rewrite say select solve summarise summarize tell think translate "
    "write выбери напиши объясни ответь определи оцени переведи прочитай прочти реши учти"
)
# Each is a noun in `Answer options:` and a command in `Answer the question:`.
_NOUNS_OR_COMMANDS = word_set(
    "answer check complete correct grade judge label list look note output rate return review "
    "score state use"
)
_AFTER_A_COMMAND = word_set("a all an as at each in it my only that the these this using with yes")
_PROSE_WORDS = word_set(
    "are below following follows here is must please should you вот ниже пожалуйста"
)


@lru_cache(maxsize=4096)
def is_label(text: str) -> bool:
    """Whether these words, standing before a colon, only name what follows."""
    words = text.casefold().split()
    if not 0 < len(words) <= _MAX_WORDS or text.count("(") != text.count(")"):
        return False
    if _UNSPACED.search(text):
        return len(text) <= _MAX_UNSPACED_LENGTH and not _UNSPACED_PROSE.search(text)
    first, second = words[0], "".join(words[1:2])
    if first in _COMMANDS or _RUSSIAN_COMMAND.match(first) or _PROSE_WORDS.intersection(words):
        return False
    return not (
        first in _NOUNS_OR_COMMANDS and (second in _AFTER_A_COMMAND or second.endswith("ly"))
    )
