"""A result as headings, tables and sentences. Every renderer starts from this."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Tone = Literal["plain", "strong", "muted", "bad", "warn", "good"]


class Text(NamedTuple):
    """Plain text. No renderer reads markup in it."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Paragraph:
    pieces: tuple[Text, ...]
    indented: bool = False


@dataclass(frozen=True)
class Bullets:
    items: tuple[str, ...]


@dataclass(frozen=True)
class Verbatim:
    """Text whose lines and spaces matter, such as a prompt or a command."""

    text: str
    is_diff: bool = False
    indented: bool = False


class Column(NamedTuple):
    title: str
    numeric: bool = False
    clipped: bool = False  # to what is left of a terminal's line


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    rows: tuple[tuple[Text, ...], ...]


Part = Paragraph | Bullets | Verbatim | Table


@dataclass(frozen=True)
class Section:
    title: str
    parts: tuple[Part, ...]
    tone: Tone = "strong"  # of the title


Document = Sequence[Section]


def _text(piece: str | Text) -> Text:
    return Text(piece) if isinstance(piece, str) else piece


def paragraph(*pieces: str | Text, indented: bool = False) -> Paragraph:
    return Paragraph(tuple(map(_text, pieces)), indented)


def note(text: str, *, indented: bool = False) -> Paragraph:
    return paragraph(Text(text, "muted"), indented=indented)


def table(
    titles: Sequence[str], rows: Iterable[Sequence[str | Text]], numeric: Collection[str] = ()
) -> Table:
    """A table without the columns in which every cell is empty."""
    cells = [tuple(map(_text, row)) for row in rows]
    kept = [at for at in range(len(titles)) if any(row[at].text for row in cells)]
    return Table(
        tuple(Column(titles[at], titles[at] in numeric) for at in kept),
        tuple(tuple(row[at] for at in kept) for row in cells),
    )


def section(title: str, *parts: Part | None) -> list[Section]:
    """The section, or nothing where it would be empty."""
    kept = tuple(part for part in parts if part is not None and not _is_empty(part))
    return [Section(title, kept)] if kept else []


def _is_empty(part: Part) -> bool:
    match part:
        case Paragraph():
            return not any(piece.text for piece in part.pieces)
        case Bullets():
            return not part.items
        case Verbatim():
            return not part.text
        case Table():
            return not part.rows


def diff_tone(line: str) -> Tone:
    if line.startswith(("@@", "--- ", "+++ ")):
        return "muted"
    if line.startswith("-"):
        return "bad"
    return "good" if line.startswith("+") else "plain"
