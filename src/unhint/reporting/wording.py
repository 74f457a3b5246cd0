"""How figures and other people's text are written, the same in every report."""

import re
from collections.abc import Iterable, Mapping

from unhint.results.effects import OTHERS
from unhint.results.figures import UNKNOWN

# Control codes drive a terminal, direction marks reorder the figures beside them, and a lone
# surrogate cannot be encoded.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def visible(text: str) -> str:
    """The text with its control characters spelt out, as `\\x1b`."""
    if text.replace("\n", "").isprintable():  # quicker than the search
        return text
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def shorten(text: str, width: int = 60) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def quoted(text: str, width: int = 240) -> str:
    return f"“{shorten(text, width)}”"


def decimal(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.2f}"


def p_value(p: float | None) -> str:
    return UNKNOWN if p is None else f"{p:.2g}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "under $0.01" if 0 < cost < 0.01 else f"${cost:,.2f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listed(names: Iterable[str], most: int = 6) -> str:
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(distinct[:most])
    return shown + (f" and {len(distinct) - most:,} more" if len(distinct) > most else "")


def tally(counts: Mapping[str, int], most: int = 4, separator: str = ", ") -> str:
    """`29 × ship, 1 × no_ship`. Free text makes many answers, so the rare ones are summed."""
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    shown = [(answer, count) for answer, count in ranked if answer != OTHERS]
    if len(ranked) > most:
        shown = [(answer, count) for answer, count in shown[: most - 2] if count > 1]
    pieces = [f"{count:,} × {shorten(answer, 24)}" for answer, count in shown]
    if rest := sum(counts.values()) - sum(count for _, count in shown):
        pieces.append(f"{rest:,} {'others' if shown else 'various'}")
    return separator.join(pieces)
