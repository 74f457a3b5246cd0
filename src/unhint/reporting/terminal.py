"""A result on standard output."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text as RichText

from unhint.reporting.content import ROOM, describe, has_first_screen
from unhint.reporting.document import (
    Bullets,
    Document,
    Paragraph,
    Part,
    Table,
    Text,
    Tone,
    Verbatim,
    diff_tone,
)
from unhint.reporting.wording import visible
from unhint.results.base import Result

SCREEN_LINES = 30
STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "muted": "dim",
    "bad": "red",
    "warn": "yellow",
    "good": "green",
}


def print_result(result: Result, files: Sequence[Path] = ()) -> None:
    """`files` are the reports that were written. The fullest layout that fits is printed."""
    console = Console(highlight=False)
    for room in range(ROOM, -1, -1):
        lines = _lines(console, describe(result, room), files)
        height = sum(ceil(RichText.from_ansi(line).cell_len / console.width) or 1 for line in lines)
        if height <= SCREEN_LINES or result.details or not has_first_screen(result):
            break
    # An output that is not UTF-8, such as a Windows pipe, must not lose a paid run's result.
    printed = "".join(f"{line}\n" for line in lines)
    console.file.write(printed.encode(console.encoding, "replace").decode(console.encoding))
    console.file.flush()


def _lines(console: Console, document: Document, files: Sequence[Path]) -> list[str]:
    with console.capture() as capture:
        for position, section in enumerate(document):
            if position:
                console.print()
            if section.title:
                style = f"bold underline {STYLES[section.tone]}"
                console.print(RichText(visible(section.title), style=style))
            for before, part in zip((None, *section.parts), section.parts, strict=False):
                if before and (isinstance(before, Table) or isinstance(part, Table)):
                    console.print()
                _print(console, part)
        for path in files:
            _print(console, Verbatim(f"Report: {path}"))
    return [line.rstrip(" ") for line in capture.get().removesuffix("\n").split("\n")]


def _print(console: Console, part: Part) -> None:
    match part:
        case Paragraph():
            line = RichText.assemble(*map(_styled, part.pieces))
            console.print(Padding.indent(line, 2) if part.indented else line)
        case Bullets():
            grid = RichTable.grid(padding=(0, 1))
            grid.add_column()
            grid.add_column(overflow="fold")
            for item in part.items:
                grid.add_row("-", _styled(Text(item)))
            console.print(grid)
        case Verbatim():
            # Left for the terminal to wrap, so that a command or a path can be copied whole.
            lines = (
                _styled(Text(line, diff_tone(line) if part.is_diff else "plain"))
                for line in visible(part.text).split("\n")
            )
            indent = RichText("  " * part.indented)
            console.print(indent + RichText("\n").join(lines), soft_wrap=True)
        case Table():
            console.print(_table(part))


def _styled(piece: Text) -> RichText:
    return RichText(visible(piece.text), style=STYLES[piece.tone])


def _table(part: Table) -> RenderableType:
    table = RichTable(
        box=box.SIMPLE_HEAD,
        show_header=any(column.title for column in part.columns),
        expand=part.columns[-1].clipped,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        header_style="dim",
        border_style="dim",
    )
    for column in part.columns:
        table.add_column(
            _styled(Text(column.title)),
            justify="right" if column.numeric else "left",
            no_wrap=column.numeric or column.clipped,
            overflow="ellipsis" if column.clipped else "fold",
            ratio=column.clipped or None,
        )
    for row in part.rows:
        *first, last = map(_styled, row)
        table.add_row(*first, RichText.assemble(("│ " * part.columns[-1].clipped, "dim"), last))
    return table
