"""A data file's fields, each with its values over all the rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from unhint.core import as_text
from unhint.scoring.text import label_key
from unhint.sources.groups import usual_spellings
from unhint.sources.limits import MAX_CELLS, MAX_COLUMNS, refuse_over
from unhint.sources.names import leaves, loose
from unhint.sources.tables import Row

SHORT_CHARACTERS = 60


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


def columns_of(rows: Sequence[Row], source: object) -> list[Column]:
    values: dict[tuple[str, ...], list[Any]] = {}
    for position, row in enumerate(rows):
        for path, value in leaves(row.fields):
            if path not in values:
                refuse_over(len(values) + 1, MAX_COLUMNS, "columns", source)
                refuse_over(len(values) * len(rows), MAX_CELLS, "cells", source)
                values[path] = [None] * len(rows)
            values[path][position] = value
    columns = (Column(path, each) for path, each in values.items())
    return [column for column in columns if column.present]
