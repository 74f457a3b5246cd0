"""Reading the rows of a data file."""

from collections.abc import Callable, Iterator
from pathlib import Path

from unhint.errors import InputError
from unhint.sources.files import format_of
from unhint.sources.limits import MAX_ROWS, check_value, refuse_over
from unhint.sources.tables.delimited import read_delimited
from unhint.sources.tables.json_rows import read_json
from unhint.sources.tables.parquet import read_parquet
from unhint.sources.tables.row import Row
from unhint.sources.tables.workbook import read_workbook

__all__ = ["READERS", "Row", "is_table", "read_rows"]

READERS: dict[str, Callable[[Path], Iterator[Row]]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".xlsx": read_workbook,
    ".parquet": read_parquet,
    ".json": read_json,
    ".jsonl": read_json,
    ".ndjson": read_json,
}


def is_table(path: Path) -> bool:
    """Whether the file has a header, and text in every cell."""
    return READERS.get(format_of(path)) in (read_delimited, read_workbook)


def read_rows(path: Path) -> list[Row]:
    reader = READERS.get(format_of(path))
    if reader is None:
        raise InputError(f"{path}: cases are read from {', '.join(READERS)} files, or those as .gz")
    rows: list[Row] = []
    for row in reader(path):
        check_value(row.fields, f"{path}, {row.place}")
        rows.append(row)
        refuse_over(len(rows), MAX_ROWS, "rows", path)
    if not rows:
        raise InputError(f"{path}: the file has no cases")
    return rows
