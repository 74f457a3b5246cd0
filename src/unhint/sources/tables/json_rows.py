"""JSON and JSON Lines, told apart by what the file holds and not by its name."""

import json
import math
import re
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from unhint.errors import InputError
from unhint.sources.files import format_of, read_text
from unhint.sources.limits import MAX_CELLS, MAX_DEPTH, MAX_ROWS, refuse_over
from unhint.sources.tables.row import Row

CONTENT = re.compile(r"[^\s\ufeff]")


def read_json(path: Path) -> Iterator[Row]:
    values = _values(path, read_text(path))
    first = list(islice(values, 2))
    is_one_line = format_of(path) != ".json" and first and isinstance(first[0][1], dict)
    if len(first) == 1 and not is_one_line:
        yield from _document_rows(path, first[0][1])
    else:
        for line, value in chain(first, values):
            yield _row(path, f"line {line}", value)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Interned, or every row would hold its own copy of each field's name.
    found = {sys.intern(key): value for key, value in pairs}
    if len(found) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} appears twice in one object")
            seen.add(key)
    return found


def _finite(number: str) -> float | None:
    """pandas writes an empty cell as NaN."""
    value = float(number)
    return value if math.isfinite(value) else None


DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_finite, parse_float=_finite)


def _values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with the line it starts on."""
    # Parsed, a file of nothing but brackets would take many times its size in memory.
    refuse_over(text.count("[") + text.count("{") + text.count(","), MAX_CELLS, "values", path)
    refuse_over(text.count("\n{"), MAX_ROWS, "rows", path)
    line, start, end = 1, 0, 0
    is_named_lines = format_of(path) != ".json"
    while content := CONTENT.search(text, end):
        line += text.count("\n", start, content.start())
        is_json_lines = end > 0 or is_named_lines
        start = content.start()
        try:
            value, end = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # An unclosed line is only noticed on the next one.
            runs_on = is_json_lines and error.lineno > line and text.startswith('{"', start)
            cause = f"column {error.colno}: {error.msg.removesuffix(' at')}"
            place = f"{line}: the object is not closed" if runs_on else f"{error.lineno}, {cause}"
            raise InputError(f"{path}, line {place} (not valid JSON)") from None
        except RecursionError:
            raise InputError(
                f"{path}, line {line}: over the limit of {MAX_DEPTH} levels of nesting"
            ) from None
        except ValueError as error:
            raise InputError(f"{path}, in the value at line {line}: {error}") from None
        yield line, value


def _document_rows(path: Path, document: Any) -> Iterator[Row]:
    if isinstance(document, dict):
        lists = [key for key, value in document.items() if _is_list_of_objects(value)]
        if len(lists) > 1:
            raise InputError(
                f"{path}: {' and '.join(map(repr, lists[:5]))} each hold a list of objects; "
                "save the one with the cases as a file of its own"
            )
        if lists:
            document = document[lists[0]]
        elif all(isinstance(value, dict) for value in document.values()):
            yield from (Row(f"key {key!r}", value, key) for key, value in document.items())
            return
    if not isinstance(document, list):
        raise InputError(
            f"{path}: expected a list of objects, objects keyed by id, or one object on each line"
        )
    for number, value in enumerate(document, 1):
        yield _row(path, f"item {number}", value)


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _row(path: Path, place: str, value: Any) -> Row:
    if not isinstance(value, dict):
        raise InputError(f"{path}, {place}: a case must be a JSON object, {{...}}")
    return Row(place, value)
