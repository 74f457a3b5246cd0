"""Edits of a prompt, carried back into the row that it was printed from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from unhint.core import Fields, Span
from unhint.prompt.blocks.fields import field_leaves, field_regions
from unhint.prompt.edit.operations import Edit
from unhint.prompt.field_names import ROW, covers, mixed_fields
from unhint.prompt.json_members import escape, unescape
from unhint.prompt.spans import VALUE_FORMS, Prompt, trimmed_span
from unhint.sources.suite import Case


def edited_row(case: Case, edits: Sequence[Edit], chat: str | None) -> Fields:
    """A value that goes as a whole is left for `without`. `chat` is the field of ready messages."""
    prompt, row = case.prompt, dict(case.fields)
    for name, value in row.items() if edits else ():
        if name == chat:
            places = [Span(at, 0, len(turn.content)) for at, turn in enumerate(prompt.messages)]
        else:
            places = [
                s.span for s in prompt.fields if s.form in VALUE_FORMS and _prints(s.name, name)
            ]
        if any(place.overlaps(Span(*edit[:3])) for place in places for edit in edits):
            row[name] = with_texts(value, _Printed(prompt, places, edits, name != chat).edited)
    return row


def emptied_fields(prompt: Prompt, edits: Sequence[Edit]) -> list[str]:
    return [
        name
        for name in (field_leaves(prompt) if edits else ())
        if (regions := field_regions(prompt, name))
        and not any(text_after(prompt, region.body, edits).strip() for region in regions)
    ]


def without(value: Any, names: Iterable[str]) -> Any:
    """A copy that lacks these plain or dotted names."""
    for name in names:
        head, _, rest = name.partition(".")
        if isinstance(value, list):
            value = [without(item, [name]) for item in value]
        elif isinstance(value, dict) and name in value:
            value = {key: each for key, each in value.items() if key != name}
        elif isinstance(value, dict) and head in value:
            value = {**value, head: without(value[head], [rest])}
    return value


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Keys are texts too. A list's item that is left empty goes; any other value is kept."""
    if isinstance(value, str):
        return change(value) or value
    if isinstance(value, dict):
        return {with_texts(key, change): with_texts(each, change) for key, each in value.items()}
    if isinstance(value, list):
        kept = (each for each in value if not (each and isinstance(each, str)) or change(each))
        return [with_texts(each, change) for each in kept]
    return value


def text_after(prompt: Prompt, span: Span, edits: Iterable[Edit]) -> str:
    """What the edits make of one stretch of the prompt."""
    text, pieces, position = prompt.messages[span.message].content, [], span.start
    for edit in sorted(edit for edit in edits if span.overlaps(Span(*edit[:3]))):
        pieces += [text[position : max(position, edit.start)], edit.text]
        position = edit.end
    return "".join(pieces) + text[position : span.end]


def _prints(printed: str, field: str) -> bool:
    return printed == ROW or any(covers(field, each) for each in (printed, *mixed_fields(printed)))


class _Printed:
    """The places where one field's texts stand."""

    def __init__(
        self, prompt: Prompt, places: Sequence[Span], edits: Sequence[Edit], may_share: bool
    ) -> None:
        self._prompt, self._places, self._edits = prompt, places, edits
        self._whole = {trimmed_span(prompt, place) for place in places}
        self._may_share = may_share  # a place may hold several of them, joined or as JSON

    def edited(self, text: str) -> str:
        for form in dict.fromkeys((text, text.strip())) if text.strip() else ():
            for spelling in dict.fromkeys((form, escape(form), escape(form, ascii_only=True))):
                found = list(self._occurrences(spelling))
                whole = [each for each in found if trimmed_span(self._prompt, each) in self._whole]
                # A lone word may stand in a removed sentence by chance.
                shared = found if self._may_share and not form.isalnum() else []
                results = {text_after(self._prompt, each, self._edits) for each in whole or shared}
                if len(results) == 1:
                    with suppress(ValueError):  # the edit ran through an escape
                        new = results.pop() if spelling == form else unescape(results.pop())
                        return text.replace(form, new) if new.strip() else ""
        return text

    def _occurrences(self, text: str) -> Iterator[Span]:
        for message, start, end in self._places:
            content, position = self._prompt.messages[message].content, start
            while (at := content.find(text, position, end)) >= 0:
                position = at + len(text)
                yield Span(message, at, position)
