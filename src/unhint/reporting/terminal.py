"""A result on standard output."""

from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text as RichText

from unhint.reporting.content import describe
from unhint.reporting.document import (
    Bullets,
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

STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "muted": "dim",
    "bad": "red",
    "warn": "yellow",
    "good": "green",
}


def print_result(result: Result, files: Iterable[Path] = ()) -> None:
    """`files` are the reports that were written, named last so that they stay on the screen."""
    console = Console(highlight=False)
    # An output that is not UTF-8, such as a Windows pipe, must not lose a paid run's result.
    with console.capture() as capture:
        for position, section in enumerate(describe(result)):
            if position:
                console.print()
            if section.title:
                console.print(RichText(visible(section.title), style="bold underline"))
            for before, part in zip((None, *section.parts), section.parts, strict=False):
                if before and (isinstance(before, Table) or isinstance(part, Table)):
                    console.print()
                _print(console, part)
        for path in files:
            _print(console, Verbatim(f"Report: {path}"))
    printed = "\n".join(line.rstrip(" ") for line in capture.get().split("\n"))
    console.file.write(printed.encode(console.encoding, "replace").decode(console.encoding))
    console.file.flush()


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
            console.print(RichText("\n").join(lines), soft_wrap=True)
        case Table():
            console.print(_table(part))


def _styled(piece: Text) -> RichText:
    return RichText(visible(piece.text), style=STYLES[piece.tone])


def _table(part: Table) -> RenderableType:
    table = RichTable(
        box=box.SIMPLE_HEAD,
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
            no_wrap=column.numeric,
            overflow="fold",
        )
    for row in part.rows:
        table.add_row(*map(_styled, row))
    return table
