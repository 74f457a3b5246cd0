"""A message with each value shrunk to one placeholder, which leaves its own structure to see.

The cases of a suite mostly share one outline, so what is worked out from it is cached.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter

from unhint.core import Span, ToolResult
from unhint.prompt.blocks.block import Region, as_spaced
from unhint.prompt.blocks.examples import inline_examples
from unhint.prompt.blocks.long_labels import lengthened
from unhint.prompt.blocks.structure import BLANK, FIELD, Part, has_field, parse
from unhint.prompt.json_members import find_strings
from unhint.prompt.spans import (
    SYSTEM_ROLES,
    VALUE_FORMS,
    FieldSpan,
    LongLabels,
    Prompt,
    Range,
    question_index,
    trimmed,
)

_END = attrgetter("end")


@dataclass(slots=True)
class Outline:
    message: int
    text: str
    offset: int  # where it starts in the message
    values: list[FieldSpan]  # one for each placeholder, without outer white space
    places: list[int]  # where each placeholder stands in `text`
    closing: int = 0
    examples: tuple[Range, ...] = ()
    long_labels: LongLabels | None = None
    _parts: tuple[Part, ...] | None = None

    def real(self, place: int) -> int:
        """The position in the message of a position in the outline."""
        before = bisect_left(self.places, place) - 1
        if before < 0:
            return self.offset + place
        return self.values[before].end + place - self.places[before] - 1

    def place(self, position: int) -> int:
        """The reverse of `real`, for a position that is inside no value."""
        before = bisect_right(self.values, position, key=_END) - 1
        if before < 0:
            return position - self.offset
        return self.places[before] + 1 + position - self.values[before].end

    def span(self, start: int, end: int) -> Span:
        return Span(self.message, self.real(start), self.real(end))

    def region(self, part: Part) -> Region:
        start, end, body_start, body_end = map(self.real, part[2:])
        return Region(self.message, start, end, body_start, body_end)

    def values_in(self, start: int, end: int) -> list[FieldSpan]:
        return self.values[bisect_left(self.places, start) : bisect_left(self.places, end)]

    def parts(self) -> tuple[Part, ...]:
        """The sections, tags, labelled lines and fences that are no part of an example."""
        if self._parts is None:
            parts = parse(self.text, self.closing)
            if self.long_labels:
                parts = lengthened(self.text, parts, self.long_labels)
            if self.examples:
                parts = tuple(filter(None, map(self._outside_examples, parts)))
            self._parts = parts
        return self._parts

    def _outside_examples(self, part: Part) -> Part | None:
        for start, end in self.examples:
            if start <= part.start < end:
                return None
            if part.start < start < part.end:
                stop = trimmed(self.text, part.start, start)[1]
                if part.kind != "section":
                    return None
                part = part._replace(end=stop, body_start=min(part.body_start, stop), body_end=stop)
        return part


def masked(text: str, message: int, spans: Iterable[FieldSpan]) -> Outline:
    pieces, values, places = [], [], []
    position = length = 0
    for span in spans:
        if span.message != message or span.start < position:
            continue
        start, end = trimmed(text, span.start, span.end)
        if start == end:
            # Before the text of a line, a placeholder would hide a heading or a label.
            if text[start - 1 : start] in ("", "\n") and text[start : start + 1].strip():
                continue
        elif span.form not in VALUE_FORMS and span.form != "absent":
            continue
        pieces += [text[position:start], FIELD if start < end else BLANK]
        length += start - position
        places.append(length)
        length += 1
        same = start == span.start and end == span.end
        values.append(span if same else span._replace(start=start, end=end))
        position = end
    pieces.append(text[position:])
    return Outline(message, "".join(pieces), 0, values, places)


@lru_cache(maxsize=16)  # each block of a prompt asks in turn
def outline_of(prompt: Prompt, message: int) -> Outline:
    outline = masked(prompt.messages[message].content, message, prompt.fields)
    if (prompt.closing or prompt.long_labels) and message == question_index(prompt.messages):
        outline.closing, outline.long_labels = prompt.closing, prompt.long_labels
    for span in prompt.examples:
        if span.message == message:
            outline.examples += ((outline.place(span.start), outline.place(span.end)),)
    if prompt.templated and not outline.examples:
        outline.examples = _template_examples(prompt, outline)
    return outline


def live_outlines(prompt: Prompt) -> list[Outline]:
    """The outline of each turn and tool result that is not an example as a whole."""
    turns = example_turns(prompt)
    return [
        outline_of(prompt, at)
        for at, message in enumerate(prompt.messages)
        if at not in turns and (message.is_prose or isinstance(message.part, ToolResult))
    ]


def example_turns(prompt: Prompt) -> set[int]:
    return {
        message
        for message, start, end in prompt.examples
        if start == 0 and end == len(prompt.messages[message].content)
    }


def example_spans(prompt: Prompt) -> list[Span]:
    """All the few-shot text: whole turns, and examples written into a message."""
    if not prompt.templated:
        return list(prompt.examples)
    outlines = live_outlines(prompt)
    outlines += [
        value_outline(prompt, value)
        for outline in outlines
        for value in outline.values
        if fills_message(prompt, value)
    ]
    inline = (outline.span(*found) for outline in outlines for found in outline.examples)
    return sorted({*prompt.examples, *inline})


def enclosures(prompt: Prompt, sentences: Sequence[Region]) -> list[Region]:
    """What may hold these sentences of one message: values, parts and JSON strings."""
    if not sentences:
        return []
    reach = sentences[0].span._replace(end=sentences[-1].end)
    message, text = reach.message, prompt.messages[reach.message].content
    outline = outline_of(prompt, message)
    values = [value for value in outline.values if value.span.overlaps(reach)]
    found = [Region.of(value.span) for value in values if value.form != "escaped"]
    for each in (outline, *(value_outline(prompt, v) for v in values if v.form == "text")):
        found += map(each.region, each.parts())
    strings = [
        Region(message, *((opening, end + 1) if key else (start, end)), start, end, "escaped")
        for key, opening, start, end in find_strings(text, 0, len(text))
    ]
    strings += [
        Region(*value.span, value.start + 1, value.end - 1, "escaped")
        for value in values
        if value.form == "json" and text.startswith('"', value.start)
    ]
    for string in strings:
        start, end = trimmed(as_spaced(prompt, string), string.body_start, string.body_end)
        found.append(string._replace(body_start=start, body_end=end))
    return sorted(found, key=lambda region: region.end - region.start)


def value_outline(prompt: Prompt, value: FieldSpan | Span) -> Outline:
    """The structure inside one value."""
    text = prompt.messages[value.message].content[value.start : value.end]
    outline = Outline(value.message, text, value.start, [], [])
    if fills_message(prompt, value):
        outline.long_labels = prompt.long_labels
        if examples := inline_examples(text):
            outline.examples = (examples,)
    return outline


def fills_message(prompt: Prompt, value: FieldSpan | Span) -> bool:
    """Whether the value is the whole question, as under `prompt: "{{ prompt }}"`."""
    role, text, _ = message = prompt.messages[value.message]
    is_turn = role not in SYSTEM_ROLES and message.is_prose
    return is_turn and trimmed(text, 0, len(text)) == (value.start, value.end)


def _template_examples(prompt: Prompt, outline: Outline) -> tuple[Range, ...]:
    """Repeated markers are examples if they hold no field but those of a loop before the case."""
    found = inline_examples(outline.text)
    if found is None:
        return ()
    start, end = found
    if not has_field(outline.text, end, len(outline.text)):
        # No case follows, so the last one is an example too.
        names = {part.name for part in parse(outline.text) if start <= part.start < end}
        last = max(part.end for part in parse(outline.text) if part.name in names)
        return () if has_field(outline.text, start, end) else ((start, last),)
    loops = [
        span
        for span in prompt.fields
        if span.form == "loop" and span.message == outline.message and span.end <= outline.real(end)
    ]
    values = outline.values_in(start, end)
    looped = all(any(loop.span.holds(value.span) for loop in loops) for value in values)
    return (found,) if looped else ()
