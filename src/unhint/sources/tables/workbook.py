"""Excel workbooks. Every cell becomes text, so that a sheet reads as its CSV file does."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

from unhint.errors import InputError
from unhint.sources.files import read_bytes
from unhint.sources.limits import MAX_FILE_BYTES, refuse_over
from unhint.sources.tables.grid import Line, grid_rows
from unhint.sources.tables.row import Row

# Real sheets unpack to about ten times their size.
MAX_EXPANSION = 100
ALWAYS_UNPACKED_BYTES = 10_000_000
PERCENT_FORMAT = re.compile(r"0(\.0+)?%")


def read_workbook(path: Path) -> Iterator[Row]:
    content = read_bytes(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and the like
            sheets = _sheet_rows(path, content)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise InputError(f"{path}: not a readable .xlsx workbook ({error})") from None
    # A cover sheet or a page of notes has a single column.
    tables = {name: rows for name, rows in sheets.items() if len(rows[0].fields) > 1} or sheets
    named = [rows for name, rows in tables.items() if name.strip().casefold() == "cases"]
    if len(tables) > 1 and not named:
        raise InputError(
            f"{path}: the sheets {' and '.join(map(repr, tables))} each hold a table; "
            "name the one to read 'cases'"
        )
    return iter(next(iter(named or tables.values()), []))


def _sheet_rows(path: Path, content: bytes) -> dict[str, list[Row]]:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    limit = min(MAX_FILE_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * len(content)))
    refuse_over(unpacked, limit, "unpacked bytes for a workbook of its size", path)
    workbook = openpyxl.load_workbook(
        io.BytesIO(content), read_only=True, data_only=True, keep_links=False
    )
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    sheets = {
        sheet.title: list(grid_rows(path, _lines(path, sheet), ragged=True))
        for sheet in [each for each in visible if each.title.strip().casefold() == "cases"]
        or visible
    }
    return {name: rows for name, rows in sheets.items() if rows}


def _lines(path: Path, sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # some writers state a wrong size
    characters = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = ["" if cell.value is None else _text(cell) for cell in cells]
        # One stored string may stand in any number of cells.
        characters += sum(map(len, texts))
        refuse_over(characters, MAX_FILE_BYTES, "unpacked bytes", path)
        yield Line(f"row {number}", texts)


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_", "").replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if not isinstance(value, int | float):
        return str(value)
    shown = cell.number_format
    if PERCENT_FORMAT.fullmatch(shown):
        return f"{value * 100:.15g}%"
    # Excel keeps 15 digits, and shows 7 as 007 under the format 000.
    digits = str(value) if isinstance(value, int) else f"{value:.15g}"
    return digits.zfill(len(shown)) if set(shown) == {"0"} else digits
