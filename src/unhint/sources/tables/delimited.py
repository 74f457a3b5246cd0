"""CSV and TSV, whichever separator they were saved with. Every cell stays text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path

from unhint.errors import InputError
from unhint.sources.files import read_text
from unhint.sources.limits import MAX_FIELD_CHARACTERS, refuse_over
from unhint.sources.tables.grid import SAMPLE_LINES, Line, grid_rows
from unhint.sources.tables.row import Row

SEPARATORS = "\t,;|"
# Not str.splitlines, which also breaks at U+2028 and form feeds.
LINE = re.compile(r"[^\n]*\n|[^\n]+")
EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*?\n', re.IGNORECASE)


def read_delimited(path: Path) -> Iterator[Row]:
    text = read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_CHARACTERS))
    if declared := EXCEL_SEPARATOR_LINE.match(text):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:
        separator = max(SEPARATORS, key=lambda each: _fit(path, text, each))
    return grid_rows(path, _lines(path, text, separator), ragged=False)


def _fit(path: Path, text: str, separator: str) -> tuple[int, int, bool]:
    """How many of the first lines have one width under this separator, and that width."""
    widths: list[int] = []
    with suppress(InputError):
        lines = islice(_lines(path, text, separator), 10 * SAMPLE_LINES)
        widths.extend(islice((len(cells) for _, cells in lines if any(cells)), SAMPLE_LINES))
    below_title = Counter(dropwhile(lambda width: width == 1, widths))
    count, width = max(((count, width) for width, count in below_title.items()), default=(0, 1))
    # In a file of one column, a semicolon here and there is text.
    if width == 1 or (count == 1 and widths[0] == 1):
        count = width = 0
    return count, width, separator == ("\t" if path.suffix.lower() == ".tsv" else ",")


def _lines(path: Path, text: str, separator: str) -> Iterator[Line]:
    def physical_lines() -> Iterator[str]:
        for line in LINE.finditer(text):
            length = line.end() - line.start()
            refuse_over(length, MAX_FIELD_CHARACTERS, "characters", f"{path}, line {number}")
            yield line[0]

    reader = csv.reader(physical_lines(), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield Line(f"line {number}", cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: {error}; a cell that starts with a quote must end with one, "
            'and double those inside it ("")'
        ) from None
