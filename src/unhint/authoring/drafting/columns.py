"""A data file's fields, each with its values over all the rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from unhint.authoring.drafting.vocabulary import OPTIONS, has_any
from unhint.core import as_text
from unhint.errors import InputError
from unhint.scoring.text import label_key
from unhint.sources.cells import structure_in
from unhint.sources.chat import read_messages
from unhint.sources.groups import usual_spellings
from unhint.sources.limits import MAX_CELLS, MAX_COLUMNS, check_value, refuse_over
from unhint.sources.names import loose
from unhint.sources.tables import Row

SHORT_CHARACTERS = 60
TERSE_WORDS = 2.5
FIGURE = re.compile(r"[-+]?[\d.,]+%?")
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")
MAX_FIELDS_ALIKE = 50  # more keys than this, few of them in any one row, are data


def name_words(name: str) -> tuple[str, ...]:
    return tuple(loose(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).split("_"))


@dataclass(frozen=True, eq=False)
class Column:
    path: tuple[str, ...]
    values: list[Any]  # one for each row; None where the row has none

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Of its own name, without those of the objects around it."""
        return name_words(self.path[-1].rpartition(".")[2])

    @cached_property
    def present(self) -> list[Any]:
        return [value for value in self.values if value not in (None, "", [], {})]

    @property
    def is_complete(self) -> bool:
        return len(self.present) == len(self.values)

    @cached_property
    def items(self) -> list[Any]:
        """Its values, with each list opened up."""
        return [
            item
            for value in self.present
            for item in (value if isinstance(value, list) else [value])
        ]

    @cached_property
    def has_lists(self) -> bool:
        return any(isinstance(value, list) for value in self.present)

    @cached_property
    def is_lists(self) -> bool:
        return all(isinstance(value, list) and value for value in self.values)

    @cached_property
    def texts(self) -> list[list[str]]:
        """What each row holds: no text, one, or a list's."""
        values = (structure_in(value) or value for value in self.values)
        rows = (value if isinstance(value, list) else [value] for value in values)
        return [[*filter(None, map(as_text, row))] for row in rows]

    @cached_property
    def is_nested(self) -> bool:
        return any(isinstance(item, dict | list) for item in self.items)

    @cached_property
    def is_short(self) -> bool:
        """Whether it holds labels, names or numbers, as opposed to running text."""
        if self.is_nested or not self.items:
            return False
        texts = [as_text(item) for item in self.items]
        mean = sum(map(len, texts)) / len(texts)
        return mean <= SHORT_CHARACTERS and not any("\n" in text for text in texts)

    @cached_property
    def is_terse(self) -> bool:
        """Whether it holds codes, tags or numbers: not even short sentences."""
        texts = [as_text(item) for item in self.items] if not self.is_nested else []
        # Scripts with no spaces have words of about two characters.
        words = sum(len(text.split()) + len(UNSPACED.findall(text)) / 2 for text in texts)
        sentences = sum(text.endswith(tuple(".?!。？")) for text in texts)
        return words < TERSE_WORDS * len(texts) and 2 * sentences < len(texts)

    @cached_property
    def is_figures(self) -> bool:
        texts = [*map(as_text, self.items)] if self.is_short else []
        return all(map(FIGURE.fullmatch, texts)) and not all(map(is_flag, texts))

    @cached_property
    def is_chat(self) -> bool:
        if not self.is_complete or isinstance(self.values[0], str):
            return False
        try:
            read_messages(self.values[0])
        except InputError:
            return False
        return True

    @cached_property
    def keys(self) -> list[str]:
        """Each row's value, as labels are compared. For short columns."""
        return [label_key(as_text(value)) for value in self.values]

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each distinct item of a short column, with the commonest way that it is written."""
        return usual_spellings(Counter(filter(None, map(as_text, self.items))), label_key)

    def is_category(self, most: int) -> bool:
        """Whether a few values repeat."""
        return self.is_short and len(self.spellings) <= min(most, len(self.items) * 2 / 3)


def is_flag(value: Any) -> bool:
    return as_text(value).lower() in ("0", "1", "false", "true")


def is_set(flag: Any) -> bool:
    return as_text(flag).lower() in ("1", "true")


def columns_of(rows: Sequence[Row], source: object) -> list[Column]:
    columns: list[Column] = []
    for column in _members((), [row.fields for row in rows], source):
        columns.append(column)
        refuse_over(len(columns), MAX_COLUMNS, "columns", source)
        refuse_over(len(columns) * len(rows), MAX_CELLS, "cells", source)
    return [column for column in columns if column.present]


def _members(path: tuple[str, ...], objects: Sequence[Any], source: object) -> Iterator[Column]:
    for key in dict.fromkeys(key for each in objects if isinstance(each, dict) for key in each):
        values = [each.get(key) if isinstance(each, dict) else None for each in objects]
        values = values if path else _opened(key, values, source)
        records = [value for value in values if isinstance(value, dict) and value]
        if records and not _are_maps(key, records):
            yield from _members((*path, key), values, source)
            values = [None if isinstance(value, dict) else value for value in values]
        if any(value is not None for value in values):
            yield Column((*path, key), values)


def _opened(name: str, cells: list[Any], source: object) -> list[Any]:
    """Lists and objects that are held as text. `[3, 1, 2]` may be a question, or its answer."""
    values = []
    for cell in cells:
        values.append(structure_in(cell))
        if cell not in (None, "") and values[-1] is None:
            return cells
    check_value(values, str(source))
    items = Column((name,), values).items
    is_figures = all(isinstance(item, int | float) for item in items)
    is_offered = has_any(name_words(name), OPTIONS)
    return cells if is_figures and not (is_offered or all(map(is_flag, items))) else values


def _are_maps(name: str, objects: Sequence[dict[str, Any]]) -> bool:
    """Whether the keys are each case's own data, and not the names of fields."""
    keys = {key for each in objects for key in each}
    if len(keys) > max(MAX_FIELDS_ALIKE, 3 * max(map(len, objects))):
        return True
    is_named = has_any(name_words(name), (*OPTIONS, "target", "scores"))
    is_data = len(keys) > max(map(len, objects))
    return (is_named or is_data) and all(
        len(each) > 1 and all(map(is_flag, each.values())) and any(map(is_set, each.values()))
        for each in objects
    )
