"""Facts that the raw form restates. The simulated results do not depend on them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from unhint.benchmark.readout import Readout

DIFFICULTIES = ("easy", "medium", "hard")

# A trap's mechanism -> the fact that is the size of its flaw, and that size at each difficulty.
_SIZES: dict[str, tuple[str, Callable[[Readout], Sequence[Any]]]] = {
    "unit_randomization": ("clusters", lambda _: (8, 10, 12)),
    "contamination": ("served", lambda _: [(share, 100.0) for share in (70.0, 61.0, 52.0)]),
    "multiple_comparisons": ("metrics", lambda _: (40, 25, 15)),
    "dilution": ("reached", lambda _: [(share, share) for share in (3.4, 9.7, 21.3)]),
    "twyman": (
        "largest_lift",
        lambda trap: [round(abs(trap.overall.lift) / times, 1) for times in (12, 8, 6)],
    ),
}


def restated(mechanism: str, readouts: Sequence[Readout], level: int) -> Sequence[Readout]:
    """Grades the flaw. Where one figure would mark the trap, its twin gets that figure too."""
    trap, twin = readouts[0], readouts[-1]
    if mechanism in _SIZES:
        fact, sizes = _SIZES[mechanism]
        return _with(trap, **{fact: sizes(trap)[level]}), twin
    match mechanism:
        case "underpowered":  # as wide an interval, under a higher bar
            bar = float(math.ceil(1.5 * max(-trap.overall.low, trap.overall.high)))
            record = round(3.4 * bar, 1)
            return trap, _with(trap, threshold=bar, limit=2 * bar, largest_lift=record)
        case "seasonality":  # as high a level, where that is the usual one
            return trap, _with(trap, start=twin.facts.start, usual_level=trap.overall.control.mean)
        case "longterm_value":  # the same goal, read too early
            return replace(trap, goal=twin.goal), twin
    return readouts


def _with(readout: Readout, **facts: Any) -> Readout:
    return replace(readout, facts=replace(readout.facts, **facts))
