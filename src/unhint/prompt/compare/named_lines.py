"""Cuts a message into the named pieces that two versions of a prompt are compared by."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from unhint.core import SelectorKind
from unhint.prompt.blocks.find import SYSTEM, question_outline
from unhint.prompt.blocks.loose_text import placed_text, quoted_text
from unhint.prompt.blocks.outline import outline_of
from unhint.prompt.blocks.structure import LINE, Part
from unhint.prompt.field_names import joint_name
from unhint.prompt.recover.messages import prompt_from_messages
from unhint.prompt.spans import SYSTEM_ROLES, Prompt, Range, between, trimmed

EXAMPLES = SelectorKind.EXAMPLES.value
OTHER_TEXT = "other text"

_START = attrgetter("start")


class Piece(NamedTuple):
    name: str
    start: int
    end: int
    marked: bool = False  # by a heading, tag or label; otherwise it is one line
    body: Range | None = None  # where smaller pieces may be found


class Cutter:
    def __init__(self, prompt: Prompt, message: int, other: Prompt) -> None:
        """Both versions are cut the same way, so `other` has a say."""
        role, self.text, _ = prompt.messages[message]
        long_labels = [each.long_labels for each in (prompt, other) if each.long_labels]
        if prompt.templated and not other.templated:
            prompt = prompt_from_messages(prompt.messages)
        elif other.templated and not prompt.templated:
            prompt = replace(prompt, fields=())
        if long_labels:
            prompt = replace(prompt, long_labels=long_labels[0].joined(long_labels[-1]))
        question = question_outline(prompt)
        if prompt.templated and question_outline(other) is None:
            question = None
        unmarked = question if question and question.message == message else None
        self._outline = outline = unmarked or outline_of(prompt, message)
        self.name = SYSTEM if role in SYSTEM_ROLES else OTHER_TEXT
        examples = [Part(EXAMPLES, "tag", *span, span[1], span[1]) for span in outline.examples]
        parts = sorted((part for part in [*examples, *outline.parts()] if part.name), key=_START)
        self._parts = [
            Piece(part.name, *self._real(part[2:4]), marked=True, body=self._real(part[4:]))
            for part in parts
        ]
        loose = placed_text(outline, whole_lines=True) if unmarked else {}
        if outline.closing or not unmarked:
            loose |= quoted_text(outline)
        self._loose = sorted(
            (*self._real(span), name) for name, spans in loose.items() for span in spans
        )
        self._values = [value for value in outline.values if value.start < value.end]

    def _real(self, span: Sequence[int]) -> Range:
        return trimmed(self.text, self._outline.real(span[0]), self._outline.real(span[1]))

    def pieces(self, start: int, end: int, owner: str) -> list[Piece]:
        """The outermost parts in the range, and the lines outside them."""
        parts: list[Piece] = []
        for at in range(bisect_left(self._parts, start, key=_START), len(self._parts)):
            part = self._parts[at]
            if part.start >= end:
                break
            if part.end <= end and (not parts or part.start >= parts[-1].end):
                parts.append(part)
        several = len(set(self._fields(start, end))) > 1
        lines = [
            Piece(self._line_name(*line, owner, several), *line)
            for gap in between([(part.start, part.end) for part in parts], start, end)
            for line in self._lines(*gap)
        ]
        return sorted([*parts, *lines], key=_START)

    def fields(self, piece: Piece) -> dict[str, str]:
        """The text of each field in the piece."""
        first = bisect_left(self._values, piece.start, key=_START)
        last = bisect_left(self._values, piece.end, key=_START)
        return {
            value.name: self.text[value.start : value.end] for value in self._values[first:last]
        }

    def _fields(self, start: int, end: int) -> list[str]:
        return list(self.fields(Piece("", start, end)))

    def _lines(self, start: int, end: int) -> Iterator[Range]:
        """Lines of the outline, so that a value of several lines stays in one piece."""
        outline = self._outline
        for line in LINE.finditer(outline.text, outline.place(start), outline.place(end)):
            first, last = self._real(line.span())
            if start <= first < last <= end:
                yield first, last

    def _line_name(self, start: int, end: int, owner: str, several_fields: bool) -> str:
        fields = self._fields(start, end)
        if fields and (several_fields or owner in (OTHER_TEXT, SYSTEM)):
            return joint_name(fields)
        at = bisect_left(self._loose, (start + 1,)) - 1
        if owner == OTHER_TEXT and at >= 0 and start < self._loose[at][1]:
            return self._loose[at][2]
        return owner
