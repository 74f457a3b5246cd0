"""From a sheet's cells to rows: finding the header under any title, and skipping empty rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from unhint.errors import InputError
from unhint.language import WORDS
from unhint.sources.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, refuse_over
from unhint.sources.tables.row import Row

SAMPLE_LINES = 50
RULE = re.compile(r"[-–—=:+]*")


class Line(NamedTuple):
    place: str
    cells: Sequence[str]


def grid_rows(path: Path, lines: Iterable[Line], *, ragged: bool) -> Iterator[Row]:
    """`ragged` rows may end early or run past the header, as in a sheet but not in a CSV file."""
    filled = _filled_lines(path, lines)
    sample = list(islice(filled, SAMPLE_LINES))
    if not sample:
        return
    start = _header_position(sample)
    header = sample[start]
    _check_names(path, header)
    names = header.cells
    below = sample[start + 1 :]
    if below and _is_rule(below[0].cells):
        del below[0]
    for place, cells in chain(below, filled):
        if cells == names:  # files joined end to end repeat their header
            continue
        if cells[0].rstrip(":").casefold() in WORDS.totals and _has_only_figures(cells[1:]):
            continue
        if not ragged and (any(cells[len(names) :]) or any(names[len(cells) :])):
            raise InputError(
                f"{path}, {place}: {len(cells)} cell{'s' * (len(cells) > 1)}, but the header "
                f"({header.place}) has {len(names)}; check for a missing cell, or a separator "
                "outside quotes"
            )
        fields = dict.fromkeys(filter(None, names), "")
        for column, cell in enumerate(cells):
            if cell:
                name = names[column] if column < len(names) else ""
                fields[name or f"column_{column + 1}"] = cell
        yield Row(place, fields)


def _filled_lines(path: Path, lines: Iterable[Line]) -> Iterator[Line]:
    total = widest = 0
    for number, (place, cells) in enumerate(lines):
        refuse_over(number, MAX_ROWS, "rows", path)
        refuse_over(len(cells), MAX_COLUMNS, "columns", path)
        widest = max(widest, len(cells))
        total += widest or 1
        refuse_over(total, MAX_CELLS, "cells", path)
        if any(cells) and any(trimmed := [_trim(cell) for cell in cells]):
            yield Line(place, trimmed)


def _is_rule(cells: Sequence[str]) -> bool:
    """The dashes under a header, as in a Markdown table or a database's listing."""
    return len(cells) > 1 and all(map(RULE.fullmatch, cells))


def _has_only_figures(cells: Sequence[str]) -> bool:
    return not all(cells) and not any(character.isalpha() for cell in cells for character in cell)


def _trim(cell: str) -> str:
    # Text of several lines keeps its indentation, which matters in code and in tables.
    return cell if "\n" in cell and not cell.isspace() else cell.strip()


def _header_position(sample: Sequence[Line]) -> int:
    """The first line that names most of the columns in use."""
    uses = Counter(column for line in sample for column, cell in enumerate(line.cells) if cell)
    in_use = {column for column, count in uses.items() if count > 1} or set(uses)
    first = min(in_use)
    for position, line in enumerate(sample):
        named = {column for column, cell in enumerate(line.cells) if cell}
        if first + 1 in named:  # a data frame's index has no name
            named.add(first)
        is_note = line.cells[0].startswith("# ") or any(cell.endswith(":") for cell in line.cells)
        if in_use <= named or (not is_note and 3 * len(named & in_use) > 2 * len(in_use)):
            return position
    return 0


def _check_names(path: Path, header: Line) -> None:
    for name, count in Counter(filter(None, header.cells)).items():
        if count > 1:
            raise InputError(
                f"{path}, {header.place}: {count} columns are named {name!r}; "
                "the file needs a header that names each column once"
            )
