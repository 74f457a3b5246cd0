"""Whether a free answer is the gold one."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from unhint.core import Fields
from unhint.patterns import lazy_pattern
from unhint.scoring.reading.final_answer import final_answer, without_explanation
from unhint.scoring.reading.latex import boxes, without_typesetting
from unhint.scoring.reading.numbers import (
    LONGEST,
    Number,
    mentions_number,
    read_number,
    same_number,
)
from unhint.scoring.text import fold

_EQUATION = lazy_pattern(r"(?:[a-z]|[\d\s.,+*/×÷^()$=−-]+) ?= ?([^=]+)")
_SPACE_AT_SIGN = lazy_pattern(r" (?!\w)|(?<!\w) ")
_NUMBERING = lazy_pattern(r"(?i)version|release|section|chapter|верси|版本")


class Comparison(NamedTuple):
    equal: bool | None  # None where the reply stays in doubt
    answer: str  # spelt so that two ways to write one answer do not look like a change of answer


def compare(text: str, golds: Collection[str], fields: Fields, *, whole_reply: bool) -> Comparison:
    """`whole_reply` is false where the text is already the value of the suite's own field."""
    stated = _final_answer(text) if whole_reply else text
    if stated is None:
        return Comparison(None, text)
    answer = without_explanation(stated) if stated != text else text
    forms = {_form(stated), _form(answer)}
    for gold in golds:
        if _form(gold) in forms:
            return Comparison(True, gold)
    numbers = {gold: number for gold in golds if (number := _number(gold))}
    if not numbers:
        return Comparison(False, answer)
    if not (said := _number(answer) or _closing_number(answer)):
        # Right or wrong: to leave out only the right ones would make a wordy arm look worse.
        return Comparison(None if mentions_number(answer.casefold()) else False, answer)
    maybe_version = "." in said.digits and bool(_NUMBERING.search(str(fields)))
    verdicts = {
        same_number(said, number, maybe_version=maybe_version): gold
        for gold, number in numbers.items()
    }
    if True in verdicts:
        return Comparison(True, verdicts[True])
    return Comparison(None if None in verdicts else False, said.spelling)


_final_answer = lru_cache(maxsize=1 << 12)(final_answer)


@lru_cache(maxsize=1 << 12)
def _plain(text: str) -> str:
    text = fold(text)
    if len(text) > LONGEST:
        return text
    text = without_typesetting(text)
    box = next(boxes(text), None)
    if box and (box.start, box.end) == (0, len(text)):
        text = box.content
    return fold(text)


def _form(text: str) -> str:
    """Spaces mean nothing in a formula or a list."""
    plain = _plain(text)
    return _SPACE_AT_SIGN.sub("", plain) if any(sign in plain for sign in "\\^=+(,") else plain


@lru_cache(maxsize=1 << 12)
def _number(text: str) -> Number | None:
    return read_number(_plain(text))


def _closing_number(text: str) -> Number | None:
    """The result of `3 + 4 = 7`, or a number that a blank line parts from the working."""
    paragraph = text.rpartition("\n\n")[2]
    if len(paragraph) > LONGEST or "\n" in paragraph:
        return None
    if "\n" in text:
        return _number(paragraph)
    equation = _EQUATION.fullmatch(_plain(text))
    return _number(equation[1]) if equation else None
