"""The one Jinja environment. Whatever a template prints is escaped, and its controls spelt out."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from unhint.reporting import document
from unhint.reporting.wording import visible


def _shown(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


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
