"""The one Jinja environment. Whatever a template prints is escaped, and its controls spelt out."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from unhint.reporting import document
from unhint.reporting.wording import visible

WIDEST_NAME = 32


def _shown(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _prose_columns(table: document.Table) -> set[int]:
    """The columns after the first that need a line of their own on a phone."""
    return {
        position
        for row in table.rows
        for position, cell in enumerate(row)
        if position and len(cell.text) > WIDEST_NAME
    }


TEMPLATES = Environment(
    loader=PackageLoader("unhint.reporting.page"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["kind"] = lambda part: type(part).__name__
TEMPLATES.filters["diff_tone"] = document.diff_tone
TEMPLATES.filters["prose_columns"] = _prose_columns
