"""The raw form's cases: each flaw at its difficulty, beside a twin that looks as odd."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, cast

from unhint.benchmark.mechanisms.segments import with_second_gain
from unhint.benchmark.readout import Readout
from unhint.benchmark.simulation import World, simulate

DIFFICULTIES = ("easy", "medium", "hard")
UNEVEN_SHARES = (35, 40, 45, 55, 60, 65)

# A trap's mechanism -> the fact that is the size of its flaw, and that size at each difficulty.
_FACTS: dict[str, tuple[str, Sequence[Any]]] = {
    "unit_randomization": ("clusters", (8, 10, 12)),
    "contamination": ("served", [(share, 100.0) for share in (70.0, 61.0, 52.0)]),
    "multiple_comparisons": ("metrics", (40, 25, 15)),
    "dilution": ("reached", [(share, share) for share in (14.6, 29.3, 43.8)]),
}


def _peaking_at(world: World, size: float) -> World:
    """The best week gains this many thresholds, and the worst stays where it was."""
    weeks = world.week_gains or ()
    floor = min(weeks)
    shrink = (size * world.threshold - floor) / (max(weeks) - floor)
    gains = tuple(floor + (each - floor) * shrink for each in weeks)
    return replace(world, week_gains=gains, gain=fmean(gains, world.week_levels))


def _losing_more(world: World, size: float) -> World:
    """In multiples of the loss that would undo the verdict if its users had twice the mean."""
    usual = world.unlogged_share[0]
    more = size * (world.threshold - world.gain) / 100
    return replace(world, unlogged_share=(usual, usual + more))


def _beyond_record(world: World, size: float) -> World:
    record = round(0.7 * world.threshold, 1)  # chance alone gives the best of many tests as much
    return replace(world, largest_lift=record, gain=size * record)


# Flaws whose size is in the results, which are simulated again; the least could still undo the
# verdict. The arms are of unequal size, so that counts and sums must be set against the plan.
_RESULTS: dict[str, tuple[Callable[[World, float], World], Sequence[float]]] = {
    "srm": (lambda w, z: replace(w, split_z=math.copysign(z, w.split_z)), (11, 9, 7.5)),
    "posttreatment_selection": (
        lambda w, more: replace(w, filtered_share=(0.002, 0.002 + more * w.threshold / 100)),
        (4, 2.8, 1.9),
    ),
    "missing_data": (_losing_more, (2.5, 1.9, 1.4)),
    "novelty_effect": (_peaking_at, (4.2, 3.5, 3)),
    "external_shock": (_peaking_at, (5, 4.2, 3.5)),
    "segment_conflict": (lambda w, loss: with_second_gain(w, -loss * w.threshold), (2, 1.6, 1.2)),
    "guardrail_breach": (lambda w, by: replace(w, guardrail_gain=-by * w.limit), (1.7, 1.5, 1.3)),
    "bad_oec": (lambda w, z: replace(w, goal_z=-z), (7, 5, 3.5)),
    "twyman": (_beyond_record, (8, 6.5, 5)),
}
_BY_MIX = ("bots", "event_duplication", "logging_bug", "ratio_metric")  # the lift is their size


def restated(mechanism: str, readouts: Sequence[Readout], level: int) -> Sequence[Readout]:
    graded = _graded(mechanism, readouts, level)
    worlds = [cast(World, each.facts) for each in graded]
    if any(w.week_gains or w.segment_gains or abs(w.gain) < w.threshold for w in worlds):
        return graded
    # A clear result holds all the more among those who saw the change, so few need to.
    reached = 55 + worlds[0].noise_seed % 400 / 10
    return [_with(each, reached=(reached, reached)) for each in graded]


def _graded(mechanism: str, readouts: Sequence[Readout], level: int) -> Sequence[Readout]:
    """Where one figure would mark the trap, its twin gets that figure too."""
    trap, twin = readouts[0], readouts[-1]
    if mechanism in _FACTS:
        fact, values = _FACTS[mechanism]
        return _with(trap, **{fact: values[level]}), twin
    if mechanism in (*_RESULTS, *_BY_MIX):
        flawed, sound = cast(World, trap.facts), cast(World, twin.facts)
        if mechanism in _RESULTS:
            resize, sizes = _RESULTS[mechanism]
            flawed = resize(flawed, sizes[level])
        shares = (UNEVEN_SHARES[sound.noise_seed % len(UNEVEN_SHARES)],) * 2
        record = max(sound.largest_lift, 1.25 * flawed.gain)
        sound = replace(sound, test_shares=shares, gain=flawed.gain, largest_lift=record)
        return simulate(replace(flawed, test_shares=shares)), simulate(sound)
    match mechanism:
        case "underpowered":  # as wide an interval, under a higher bar
            bar = float(math.ceil(1.5 * max(-trap.overall.low, trap.overall.high)))
            return trap, _with(trap, threshold=bar, limit=2 * bar, largest_lift=3.4 * bar)
        case "seasonality":  # the same dates and level, where those are not the usual ones
            rise = (60, 45, 35)[level]
            usual = twin.facts.usual_level / (1 + rise / 100)
            return _with(twin, last_year=rise, usual_level=usual), twin
        case "incomplete_cycles":  # the same weekdays, where weekends matter
            return _with(twin, weekend_share=(42, 35, 28)[level]), _with(twin, weekend_share=0)
        case "longterm_value":  # the same goal, read too early
            return replace(trap, goal=twin.goal), twin
    return readouts


def _with(readout: Readout, **facts: Any) -> Readout:
    return replace(readout, facts=replace(readout.facts, **facts))
