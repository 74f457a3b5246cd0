"""A figure measured in CSS pixels, and its way into a page with a strict content policy."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from itertools import count
from typing import ParamSpec
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from unhint.reporting.wording import visible

Arguments = ParamSpec("Arguments")

# Narrow enough to be read on a phone. A wide page sets charts side by side.
WIDTH = 440
FONT_SIZE = 13
LETTER_WIDTH = 7

# Charts are drawn in stand-in colours, which become classes, so that the page's style sheet
# decides each one for light, dark and print.
_NAMES = ("ink", "muted", "rule", "paper", "wash", "bad", "warn", "good", "accent", "plain")
_FILLS = ("fill0", "fill1", "fill2", "fill3", "fill4", "fill5")
COLOUR = {name: f"#0100{position:02x}" for position, name in enumerate((*_NAMES, *_FILLS))}
FILLS = tuple(COLOUR[name] for name in _FILLS)
_CLASS = {colour: name for name, colour in COLOUR.items()}

_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": FONT_SIZE,
    "text.color": COLOUR["ink"],
    "axes.edgecolor": COLOUR["rule"],
    "axes.labelcolor": COLOUR["muted"],
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.spines.bottom": False,
    "grid.color": COLOUR["rule"],
    "xtick.labelcolor": COLOUR["muted"],
    "ytick.labelcolor": COLOUR["muted"],
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 7,
    "ytick.major.pad": 7,
    "legend.frameon": False,
}
_KEPT_STYLES = ("fill", "stroke", "opacity", "text-anchor", "font-weight")
_serial = count()


def label(text: str, width: int = 48) -> str:
    """Long names tend to differ at one end. A table beside the chart has them whole."""
    line, half = " ".join(visible(text).split()), (width - 1) // 2
    line = f"{line[:half]}…{line[len(line) - half :]}" if len(line) > width else line
    # The two characters that XML forbids and `visible` lets through.
    return line.replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def canvas(
    description: str, height: float, *, left: float = 16, top: float = 4, bottom: float = 48
) -> Axes:
    """Axes of this height with these margins. Fixed margins cost no measuring of text."""
    whole, right = height + top + bottom, 16
    figure = Figure(figsize=(WIDTH / 72, whole / 72))
    figure.set_label(description)
    return figure.add_axes(
        (left / WIDTH, bottom / whole, (WIDTH - left - right) / WIDTH, height / whole)
    )


def chart[**Arguments](draw: Callable[Arguments, Axes]) -> Callable[Arguments, Markup]:
    @wraps(draw)
    def inline(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Markup:
        # Two charts on one page must not share the ids of their markers and clip paths.
        salt = {"svg.hashsalt": str(next(_serial))}
        with matplotlib.style.context(["default", _STYLE, salt]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser has fonts
            figure = draw(*arguments, **keywords).figure
            assert isinstance(figure, Figure)
            drawn = io.StringIO()
            figure.savefig(drawn, format="svg", transparent=True)
        return _inline(drawn.getvalue(), str(figure.get_label()))

    return inline


def _inline(svg: str, description: str) -> Markup:
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = _local(element.tag)
        element[:] = [child for child in element if _local(child.tag) not in ("style", "metadata")]
        element.attrib = {_local(name): value for name, value in element.attrib.items()}
        if element.tag == "g":
            element.attrib.pop("id", None)
        _lift_style(element)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _lift_style(element: ElementTree.Element) -> None:
    """The content policy forbids `style` attributes."""
    classes = []
    for declaration in element.attrib.pop("style", "").split(";"):
        name, _, value = (piece.strip() for piece in declaration.partition(":"))
        if value in _CLASS:
            classes.append(f"{name}-{_CLASS[value]}")
        elif name.startswith(_KEPT_STYLES):
            element.set(name, value)
    if classes:
        element.set("class", " ".join(classes))
