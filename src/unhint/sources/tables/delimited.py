"""CSV and TSV, whichever separator they were saved with. Every cell stays text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path

from unhint.errors import InputError
from unhint.sources.files import format_of, read_text
from unhint.sources.limits import MAX_FIELD_CHARACTERS, refuse_over
from unhint.sources.tables.grid import SAMPLE_LINES, Line, grid_rows
from unhint.sources.tables.row import Row

SEPARATORS = "\t,;|"
# Not str.splitlines, which also breaks at U+2028 and form feeds.
LINE = re.compile(r"[^\n]*\n|[^\n]+")
# A cell that starts with a quote, and does not end with its partner on the same line.
OPEN_QUOTE = re.compile(r'(?:^|\t) *+"(?!(?:[^"\n]|"")*+"(?:\t|$))', re.MULTILINE)
EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*?\n', re.IGNORECASE)


def read_delimited(path: Path) -> Iterator[Row]:
    text = read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_CHARACTERS))
    if _quotes_are_text(path, text):
        return grid_rows(path, _lines(path, text, "\t", quoted=False), ragged=False)
    if declared := EXCEL_SEPARATOR_LINE.match(text):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:
        separator = max(SEPARATORS, key=lambda each: _fit(path, text, each))
    return grid_rows(path, _lines(path, text, separator), ragged=False)


def _quotes_are_text(path: Path, text: str) -> bool:
    """Many TSV files are written with no quoting, and a quote that opens a cell may never close.

    Then every line is a whole row, which is not so where quoted cells run over several lines.
    """
    if format_of(path) == ".csv" or "\t" not in text or not OPEN_QUOTE.search(text):
        return False
    tabs = (line[0].count("\t") for line in LINE.finditer(text) if line[0].strip())
    below_title = dropwhile(lambda count: not count, tabs)
    first = next(below_title, 0)
    others = (_fit(path, text, separator) for separator in SEPARATORS[1:])
    return all(count == first for count in below_title) and (
        format_of(path) == ".tsv" or not any(count > 1 for count, *_ in others)
    )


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
    return count, width, separator == ("\t" if format_of(path) == ".tsv" else ",")


def _lines(path: Path, text: str, separator: str, *, quoted: bool = True) -> Iterator[Line]:
    def physical_lines() -> Iterator[str]:
        for line in LINE.finditer(text):
            length = line.end() - line.start()
            refuse_over(length, MAX_FIELD_CHARACTERS, "characters", f"{path}, line {number}")
            yield line[0]

    reader = csv.reader(
        physical_lines(),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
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
