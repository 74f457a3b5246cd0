"""A suite file's way from a row to its prompt: a template, or ready chat messages."""

from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from unhint.core import Fields, Message, Span
from unhint.errors import InputError
from unhint.prompt.field_names import covers
from unhint.prompt.recover.messages import prompts_from_messages, with_long_labels
from unhint.prompt.spans import SYSTEM_ROLES, Prompt
from unhint.prompt.template.render import PromptTemplate, render_text
from unhint.sources.chat import read_messages
from unhint.sources.names import loose, required
from unhint.sources.suite_files.keys import SuiteKeys
from unhint.sources.tables.row import Row, for_each_row


def template_fields(template: str | None) -> list[str]:
    return list(PromptTemplate(template).field_names) if template else []


def gold_fields(equals: str | None) -> list[str]:
    return template_fields(equals) if not equals or "{{" in equals or "{%" in equals else [equals]


def case_prompts(
    path: Path, rows: Sequence[Row], keys: SuiteKeys, bookkeeping: Collection[str]
) -> list[Prompt]:
    if keys.messages is None:
        template = PromptTemplate(keys.prompt or "", keys.system, keys.examples)
        rendered = for_each_row(path, rows, lambda fields: _not_empty(template.render(fields)))
        return with_long_labels(rendered)

    field = keys.messages
    golds = [name for metric in keys.metrics.values() for name in gold_fields(metric.gold)]
    ends_with_gold = any(covers(field, name) for name in golds)
    chats = for_each_row(path, rows, lambda fields: _chat(keys, field, fields, ends_with_gold))
    variables = (shown_fields(row.fields, (field, *bookkeeping)) for row in rows)
    return prompts_from_messages(
        zip((chat.messages for chat in chats), variables, strict=True),
        [chat.examples or None for chat in chats],
    )


def shown_fields(fields: Fields, bookkeeping: Iterable[str]) -> Fields:
    """An id or a gold label that happens to occur in the text is no block of it."""
    hidden = {loose(name.partition(".")[0]) for name in bookkeeping}
    return {name: value for name, value in fields.items() if loose(name) not in hidden}


def _chat(keys: SuiteKeys, field: str, fields: Fields, ends_with_gold: bool) -> Prompt:
    turns = list(read_messages(required(fields, field)))
    if ends_with_gold and turns[-1].role == "assistant":
        turns.pop()
    opening = list(takewhile(lambda turn: turn.role in SYSTEM_ROLES, turns))
    turns = turns[len(opening) :]
    if keys.system:
        if opening:
            raise InputError("the case has a system message, and so has the suite (`system`)")
        opening = [Message("system", render_text(keys.system, fields))]
    spans = (Span(at, 0, len(turn.content)) for at, turn in enumerate(keys.examples, len(opening)))
    return _not_empty(Prompt((*opening, *keys.examples, *turns), examples=tuple(spans)))


def _not_empty(prompt: Prompt) -> Prompt:
    if not prompt.messages or not prompt.messages[-1].content.strip():
        raise InputError("the prompt is empty")
    return prompt
