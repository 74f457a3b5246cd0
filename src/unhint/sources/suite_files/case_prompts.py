"""A suite file's way from a row to its prompt: a template, or ready chat messages."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from unhint.core import Fields, Message, Span
from unhint.errors import InputError
from unhint.prompt.field_names import covers
from unhint.prompt.recover.messages import prompts_from_messages, with_long_labels
from unhint.prompt.spans import SYSTEM_ROLES, Prompt, question_index
from unhint.prompt.template.render import PromptTemplate, render_text
from unhint.scoring.spec import MetricSpec
from unhint.sources import packing
from unhint.sources.chat import read_messages, require_sendable
from unhint.sources.names import loose, required
from unhint.sources.suite_files.attachments import Attachments
from unhint.sources.suite_files.keys import SuiteKeys
from unhint.sources.tables.row import Row, for_each_row


def template_fields(template: str | None) -> list[str]:
    return list(PromptTemplate(template).field_names) if template else []


def gold_fields(equals: str | None) -> list[str]:
    return template_fields(equals) if not equals or "{{" in equals or "{%" in equals else [equals]


def answer_fields(metric: MetricSpec) -> list[str]:
    if metric.calls:
        return [name for name in (metric.calls.tool, metric.calls.arguments) if name]
    return gold_fields(metric.gold)


def case_prompts(
    path: Path,
    rows: list[Row[Any]],
    keys: SuiteKeys,
    bookkeeping: Collection[str],
    attachments: Attachments,
) -> list[Prompt]:
    """The rows of a large suite are replaced by packed ones, so that their text can go."""

    def completed(prompt: Prompt, fields: Fields) -> Prompt:
        messages = prompt.messages
        if not messages or not messages[question_index(messages)].content.strip():
            raise InputError("the prompt is empty")
        whole = require_sendable(attachments.added(messages, fields))
        return prompt if whole == messages else replace(prompt, messages=whole)

    if keys.run:
        return [Prompt(())] * len(rows)
    if keys.messages is None:
        template = PromptTemplate(keys.prompt or "", keys.system, keys.examples)
        is_large, places = packing.is_large(rows), count()

        def rendered(fields: Fields) -> Prompt:
            prompt = completed(template.render(fields), fields)
            if is_large:
                row = rows[at := next(places)]
                fields, prompt = packing.packed(fields, prompt)
                rows[at] = Row(row.place, fields, row.key)
            return prompt

        return with_long_labels(for_each_row(path, rows, rendered))

    field = keys.messages
    golds = [name for metric in keys.metrics.values() for name in answer_fields(metric)]
    ends_with_gold = any(covers(field, name) for name in golds)
    chats = for_each_row(
        path, rows, lambda fields: completed(_chat(keys, field, fields, ends_with_gold), fields)
    )
    variables = (
        shown_fields(row.fields, (field, *bookkeeping, *attachments.fields)) for row in rows
    )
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
    while ends_with_gold and turns and turns[-1].role == "assistant":
        if turns.pop().part is None:  # the turn's calls follow its text
            break
    opening = list(takewhile(lambda turn: turn.role in SYSTEM_ROLES, turns))
    turns = turns[len(opening) :]
    if keys.system:
        if opening:
            raise InputError("the case has a system message, and so has the suite (`system`)")
        opening = [Message("system", render_text(keys.system, fields))]
    spans = (Span(at, 0, len(turn.content)) for at, turn in enumerate(keys.examples, len(opening)))
    return Prompt((*opening, *keys.examples, *turns), examples=tuple(spans))
