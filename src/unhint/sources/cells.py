"""Lists and objects that a table holds as text: in JSON, or as Python or NumPy prints them."""

import ast
import json
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from unhint.errors import InputError
from unhint.patterns import lazy_pattern
from unhint.sources.limits import check_value
from unhint.sources.tables.row import Row

_TOKEN = lazy_pattern(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|(array\(|,\s*dtype=[^()]{1,20}\)|\))|[\w.+-]++|\S"""
)


def structure_in(cell: Any) -> list[Any] | dict[str, Any] | None:
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{")):
        return None
    for read in (json.loads, _python_value):
        try:
            value: list[Any] | dict[str, Any] = read(cell)
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            continue
        return value if isinstance(value, list | dict) else None
    return None


def open_column(path: Path, rows: Sequence[Row], name: str) -> None:
    """Reads the field's cells as lists or objects, where that is what most of them are."""
    cells = list(_cells(rows, name))
    if 2 * sum(value is not None for *_, value in cells) < len(cells):
        return
    for row, owner, key, value in cells:
        if value is None:
            raise InputError(
                f"{path}, {row.place}: {name!r} is not a list or an object, as it is in the other "
                'rows; write it as in ["a", "b"]'
            )
        check_value(value, f"{path}, {row.place}")
        owner[key] = value


def open_answers(path: Path, rows: Sequence[Row], name: str) -> None:
    """Reads lists of texts as several right answers. `[3, 1, 2]` is one answer."""
    cells = [cell for cell in _cells(rows, name) if cell[-1] is not None]
    values = [value for *_, value in cells]
    if all(isinstance(each, list) and all(isinstance(i, str) for i in each) for each in values):
        for row, owner, key, value in cells:
            check_value(value, f"{path}, {row.place}")
            owner[key] = value


def _cells(rows: Sequence[Row], name: str) -> Iterator[tuple[Row, dict[str, Any], str, Any]]:
    """Each text under the dotted name: its row, the object and key that hold it, its structure."""
    for row in rows:
        owner: Any = row.fields
        key = name
        while isinstance(owner, dict) and key not in owner and "." in key:
            head, _, key = key.partition(".")
            owner = owner.get(head)
        if isinstance(owner, dict) and isinstance(cell := owner.get(key), str) and cell.strip():
            yield row, owner, key, structure_in(cell)


def _python_value(cell: str) -> Any:
    # NumPy leaves out the commas, and Python would join `['a' 'b']` into one text.
    tokens: list[str] = []
    for token in _TOKEN.finditer(cell):
        if token[0] in ("(", "..."):
            raise ValueError("not plain data")
        if not token[1]:
            if tokens and tokens[-1] not in "[{,:" and token[0] not in "]},:":
                tokens.append(",")
            tokens.append(token[0])
    with warnings.catch_warnings(action="ignore"):  # about escapes such as \d
        return json.loads(json.dumps(ast.literal_eval("".join(tokens))))
