"""The answer that a reply states, where there are no labels to look for."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from unhint.core import as_text
from unhint.patterns import lazy_pattern
from unhint.scoring.reading import cues
from unhint.scoring.reading.json_objects import json_objects, values_under
from unhint.scoring.reading.labels import WINDOW
from unhint.scoring.reading.latex import boxes
from unhint.scoring.reading.statements import MOST_STATEMENTS, LeadIn, statement_pattern
from unhint.scoring.text import fold

_STATEMENT = statement_pattern(cues.ANSWER_WORDS)
_BEFORE_VALUE = lazy_pattern(r"(?:[*_\s]|(?:\$\$|\\\[|```\w*+)(?=\s*\n))*+")
# Anywhere but on the last line, it is a Markdown heading.
_HASHES = lazy_pattern(r"(?<!#)#### *+([^\n#]++)\Z")
# A full stop after `St` or `J` ends no sentence.
_EXPLANATION = lazy_pattern(r"(?:(?<=[\d)$%*])|(?<=[a-zа-я]{3}))\. |。|,? (?:because|since) ")


class _Stated(NamedTuple):
    start: int
    end: int
    value: str
    outright: bool


def final_answer(text: str) -> str | None:
    """The whole text where it states no answer. None where its statements leave doubt."""
    if question := cues.NEXT_QUESTION.search(text):
        # The model may have gone on to invent a further question, and to answer that.
        own = _statements(text[: question.start()])
        if own and (fold(own[-1].value) != fold((_statements(text) or own)[-1].value)):
            return None
    if not (statements := _statements(text)):
        return text
    last = statements[-1]
    if cues.REVISION.search(text, last.end):
        return None
    # The last outright statement stands. A qualified one counts only where the others agree.
    values = set()
    for each in reversed(statements):
        values.add(fold(without_explanation(each.value)))
        if each.outright:
            break
    return last.value if len(values) == 1 else None


def without_explanation(answer: str) -> str:
    """`7` from `7. I hope that helps.`, but not from `7. Or maybe 8.`"""
    head, *rest = _EXPLANATION.split(answer, maxsplit=1)
    doubted = rest and (cues.REVISION.search(rest[0]) or cues.SECOND_GUESS.match(rest[0]))
    return answer if doubted or "\n" in answer else head


def _statements(text: str) -> list[_Stated]:
    objects = json_objects(text)
    found = [
        _Stated(each.start, each.end, as_text(values[-1]), True)
        for each in objects
        if (values := values_under(each.fields, cues.ANSWER_WORDS))
    ]
    found += (
        stated
        for stated in (*_boxed(text), *_keyed(text))
        if not any(each.start <= stated.start < each.end for each in objects)
    )
    if hashes := _HASHES.search(text):
        found.append(_Stated(*hashes.span(), hashes[1], True))
    # In `The answer is \boxed{7}`, the box comes last and stands.
    return sorted(each for each in found if each.value)


def _boxed(text: str) -> Iterator[_Stated]:
    for box in list(boxes(text))[-MOST_STATEMENTS:]:
        lead_in = LeadIn.at(text, box.start, None)
        if not cues.NEGATION.search(lead_in.clause[-len("is not $") :]):
            # Two boxes in a sentence are two answers, or two halves of one.
            yield _Stated(*box, outright=not (r"\boxed" in lead_in.sentence or lead_in.disowns))


def _keyed(text: str) -> Iterator[_Stated]:
    for statement in islice(reversed(list(_STATEMENT.finditer(text))), MOST_STATEMENTS):
        lead_in = LeadIn.at(text, statement.start(), statement["verb"])
        following = text[statement.end() : statement.end() + WINDOW].partition("</")[0]
        line = _BEFORE_VALUE.sub("", following, count=1).partition("\n")[0]
        # A key with nothing after it on its line is a heading, or only the end of a sentence.
        in_passing = lead_in.verb == "" and not lead_in.outright
        if not (lead_in.disowns or in_passing or r"\boxed" in line):
            end = statement.end() + following.find(line) + len(line)
            value = line.replace("**", "").strip("` \r")
            yield _Stated(statement.start(), end, value, lead_in.outright)
