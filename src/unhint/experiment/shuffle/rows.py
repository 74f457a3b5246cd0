"""A case's row, as it would be had its options been written in another order."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from unhint.core import Fields, as_text, lookup
from unhint.experiment.shuffle.moves import Move
from unhint.prompt.json_members import escape
from unhint.prompt.spans import VALUE_FORMS, trimmed_span
from unhint.scoring.text import label_key
from unhint.sources.suite import Case, Suite

BRACKETS = "()[]. "  # as in the gold answer `(B)`


def with_value(holder: Any, name: str, value: Any) -> Any:
    """A copy with another value under a plain or dotted name, as `lookup` reads it."""
    if isinstance(holder, list):
        return list(with_value({str(at): v for at, v in enumerate(holder)}, name, value).values())
    if name in holder:
        return {**holder, name: value}
    head, _, rest = name.partition(".")
    return {**holder, head: with_value(holder[head], rest, value)}


def with_options_moved(suite: Suite, case: Case, move: Move) -> Fields:
    """Options that are only part of some text stay as they are."""
    printed = {
        trimmed_span(case.prompt, each.span): each.name
        for each in case.prompt.fields
        if each.form in VALUE_FORMS
    }
    columns = [printed.get(option.span, "") for option in move.options]
    if len(suite.options) > 1:
        columns = list(suite.options[: len(columns)])
    row: Fields = case.fields
    with suppress(KeyError):
        if len(set(columns)) == len(columns):
            for name, source in zip(columns, move.order, strict=True):
                row = with_value(row, name, lookup(case.fields, columns[source]))
            return row
    return {name: _options_moved(value, move) for name, value in case.fields.items()}


def gold_moved(value: Any, move: Move, namings: Sequence[Sequence[str]]) -> Iterator[Any]:
    """What a gold answer may have become: one guess for each way in which it may name places."""
    count = len(move.order)
    for names in (
        [option.label for option in move.options],
        *namings,
        [str(at) for at in range(count + 1)],
        [str(at + 1) for at in range(count)],
        ascii_uppercase,
        ascii_lowercase,
    ):
        if len(names) >= count:
            new = {label_key(names[old]): names[place] for place, old in enumerate(move.order)}
            yield _renamed(value, new)
    if isinstance(value, list | dict) and len(value) == count:  # a flag for each option
        yield _values_moved(value, move.order)


def _options_moved(value: Any, move: Move) -> Any:
    if not isinstance(value, list | dict):
        return value
    items = list(value.values()) if isinstance(value, dict) else value
    if isinstance(value, dict) and _are_options(list(value), move):
        return dict(_values_moved(list(value.items()), move.order))
    if _are_options(items, move):
        return _values_moved(value, move.order)
    if all(isinstance(item, Mapping) for item in items) and items:
        members = {key: [item.get(key) for item in items] for key in items[0]}
        if any(_are_options(each, move) for each in members.values()):
            labels = [label_key(option.label) for option in move.options]
            kept = [
                key
                for key, each in members.items()
                if [label_key(as_text(v)) for v in each] == labels and not _are_options(each, move)
            ]
            moved = zip(items, _values_moved(items, move.order), strict=True)
            return _refilled(value, [new | {key: old[key] for key in kept} for old, new in moved])
    return _refilled(value, [_options_moved(item, move) for item in items])


def _are_options(items: Sequence[Any], move: Move) -> bool:
    return len(items) == len(move.options) and all(
        option.text in (text, escape(text), escape(text, ascii_only=True))
        for text, option in zip(map(as_text, items), move.options, strict=True)
    )


def _values_moved(value: Any, order: Sequence[int]) -> Any:
    items = list(value.values()) if isinstance(value, dict) else value
    return _refilled(value, [items[source] for source in order])


def _refilled(value: Any, items: list[Any]) -> Any:
    return dict(zip(value, items, strict=True)) if isinstance(value, dict) else items


def _renamed(value: Any, new: Mapping[str, str]) -> Any:
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return _refilled(value, [_renamed(item, new) for item in items])
    old = as_text(value).strip(BRACKETS)
    if not old or (name := new.get(label_key(old))) is None:
        return value
    if isinstance(value, str):
        return value.replace(old, name)
    return type(value)(int(name)) if name.isdigit() else name
