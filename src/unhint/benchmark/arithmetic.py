"""Whether figures follow from one another, to within their rounding."""

from collections.abc import Iterable, Iterator

# One unit in the last place shown, and a little for floating point.
HUNDREDTH, TENTH, THOUSANDTH = 0.0101, 0.101, 0.00101

# What a figure is, its value as shown and as recomputed, and how far they may differ.
Figure = tuple[str, float, float, float]


def disagreements(figures: Iterable[Figure]) -> Iterator[str]:
    for what, shown, computed, tolerance in figures:
        if not abs(shown - computed) <= tolerance:
            yield f"{what} is shown as {shown:.10g}, but the other figures give {computed:.10g}"
