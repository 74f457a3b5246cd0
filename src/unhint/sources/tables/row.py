"""One case as a data file holds it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unhint.core import Fields
from unhint.errors import InputError


@dataclass(frozen=True, slots=True)
class Row[Values: Fields = dict[str, Any]]:
    place: str  # for messages: "line 3", "row 7", "item 12"
    fields: Values
    key: str | None = None  # its key, where the file is a JSON object keyed by id


def for_each_row[Value](
    path: Path, rows: Iterable[Row[Any]], read: Callable[[Fields], Value]
) -> list[Value]:
    """What `read` makes of each row. Its errors are given the file and the row's place."""
    values = []
    for row in rows:
        try:
            values.append(read(row.fields))
        except InputError as error:
            raise InputError(f"{path}, {row.place}: {error}") from None
    return values
