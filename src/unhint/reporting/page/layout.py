"""What the report's template is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from unhint.reporting.content.first_screen import Card
from unhint.reporting.document import Document, Part, Section, Text
from unhint.reporting.page.specimen import Specimen


class Figure(NamedTuple):
    caption: str
    svg: Markup


@dataclass(frozen=True)
class Panel:
    sections: Document = ()
    title: str = ""
    figures: Sequence[Figure] = ()
    more: Document = ()  # each behind a click
    beside: Document = ()  # next to the figures
    folded: bool = False


@dataclass(frozen=True)
class Chapter:
    name: str  # one word, for the contents
    title: str
    panels: Sequence[Panel]
    lead: str = ""


@dataclass(frozen=True)
class Page:
    title: Text
    lead: Sequence[Part]
    chapters: Sequence[Chapter]
    cards: Sequence[Card] = ()
    boxes: Document = ()  # after the cards: what was not tested, and what to do
    specimen: Specimen | None = None
    limits: tuple[str, ...] = ()


def chapter(name: str, title: str, *panels: Panel, lead: str = "") -> list[Chapter]:
    """The chapter, or nothing where it would be empty."""
    kept = [panel for panel in panels if panel.sections or panel.figures]
    return [Chapter(name, title, kept, lead)] if kept else []


def untitled(document: Document) -> Document:
    """For sections whose title the panel or the chapter already gives."""
    return [Section("", section.parts) for section in document]
