"""A rendered prompt: its messages, and where each of the case's fields stands in them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from unhint.core import PLAIN_TEXT, TOOLS, Message, Span

SYSTEM_ROLES = ("system", "developer")
USER_ROLES = ("user", PLAIN_TEXT)

Form = Literal[
    "text",  # the field's value, printed
    "json",  # its value as JSON
    "escaped",  # its value inside a JSON string
    "branch",  # template text that an `if` on the field chose, around any values
    "loop",  # all that a loop over the field printed
    "absent",  # what the template prints where the case lacks the field, such as "No notes."
    "block",  # a Jinja block; the name is the block's
]
VALUE_FORMS = ("text", "json", "escaped")

Range = tuple[int, int]
"""A start and an end in a text that is no message, or whose message is understood."""


class FieldSpan(NamedTuple):
    name: str
    message: int
    start: int
    end: int
    form: Form = "text"

    @property
    def span(self) -> Span:
        return Span(self.message, self.start, self.end)


class LongLabels(NamedTuple):
    lines: frozenset[str]  # labels whose text runs to the end of their paragraph
    paragraphs: frozenset[str]  # and those whose text runs over blank lines too
    template_lines: frozenset[str]  # what most cases share, at which both kinds stop

    def joined(self, other: LongLabels) -> LongLabels:
        return LongLabels(*map(frozenset.union, self, other, strict=True))


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: tuple[Message, ...]
    fields: tuple[FieldSpan, ...] = ()  # in reading order; one may lie inside another
    examples: tuple[Span, ...] = ()  # few-shot text, which is left alone
    jinja_blocks: tuple[FieldSpan, ...] = ()
    templated: bool = False  # whether all text outside the fields is known to be the template's
    # The sections, tags and labels that hold case text in some case of the suite. A case that
    # lacks one must not have its namesake in an example or the system prompt dropped instead.
    case_parts: frozenset[str] = frozenset()
    closing: int = 0  # how many characters at the end of the question every case shares
    long_labels: LongLabels | None = None  # in the question
    uneven: bool = (
        False  # the cases' conversations differ in length, so no number is the question's
    )


def question_index(messages: tuple[Message, ...]) -> int:
    """The position of the message that puts the case: the last text from the user."""
    for index in range(len(messages) - 1, -1, -1):
        if messages[index].role in USER_ROLES and messages[index].is_prose:
            return index
    return sum(message.role != TOOLS for message in messages) - 1


def trimmed(text: str, start: int, end: int) -> Range:
    """The range without the white space at its ends."""
    if start < end and (text[start].isspace() or text[end - 1].isspace()):
        inner = text[start:end].lstrip()
        if not inner:
            return start, start
        start = end - len(inner)
        end = start + len(inner.rstrip())
    return start, end


def trimmed_span(prompt: Prompt, span: Span) -> Span:
    return Span(span.message, *trimmed(prompt.messages[span.message].content, span.start, span.end))


def padded(text: str, start: int, end: int) -> Range:
    """The range with the white space around it."""
    while start and text[start - 1].isspace():
        start -= 1
    while end < len(text) and text[end].isspace():
        end += 1
    return start, end


def merged(ranges: Iterable[Range]) -> list[Range]:
    """The ranges in order, with those that touch or overlap made one."""
    result: list[Range] = []
    for start, end in sorted(ranges):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def between(ranges: Iterable[Range], start: int, end: int) -> list[Range]:
    """What is left from `start` to `end` once the ranges are taken out."""
    result = []
    for taken_start, taken_end in merged(ranges):
        if taken_start >= end:
            break
        if taken_start > start:
            result.append((start, taken_start))
        start = max(start, taken_end)
    return [*result, (start, end)] if start < end else result


def line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def line_end(text: str, position: int) -> int:
    found = text.find("\n", position)
    return len(text) if found < 0 else found
