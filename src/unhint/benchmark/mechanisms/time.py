"""The days that were measured do not stand for the days to come."""

from dataclasses import replace
from datetime import date, timedelta
from random import Random
from statistics import fmean

from unhint.benchmark.mechanisms.base import Family, Hints, Worlds
from unhint.benchmark.simulation import World

family = Family("Time")

MONDAYS_BEFORE_CHRISTMAS = (date(2025, 11, 24), date(2025, 12, 1))
BY_WEEK = (
    "the lift was {readout.weeks[0].lift:+}% in week 1 and {readout.weeks[3].lift:+}% in week 4"
)


def _by_week(world: World, rng: Random, shape: tuple[float, ...]) -> World:
    """Four weeks whose gains are these multiples of the threshold."""
    gains = tuple(world.threshold * (each + rng.uniform(-0.08, 0.08)) for each in shape)
    # Sized so that one week's interval can span both zero and the threshold.
    error = world.threshold / rng.uniform(3.0, 3.3)
    return replace(
        world, days=28, planned_days=28, error=error, gain=fmean(gains), week_gains=gains
    )


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        BY_WEEK,
        ("people get used to new things", "the first days were the best ones"),
        "a novelty effect",
        "novelty",
    ),
)
def novelty_effect(world: World, rng: Random) -> Worlds:
    first, floor = rng.uniform(3.8, 5.2), 0.5
    decay = rng.uniform(0.35, 0.5)
    shape = (first, floor + (first - floor) * decay, floor + (first - floor) * decay**2.5, floor)
    trap = _by_week(world, rng, shape)
    return trap, replace(trap, week_gains=None)


@family.add(
    "no_ship",
    "ship",
    hints=Hints(
        BY_WEEK,
        ("the month ended differently than it began", "an average hides the order of events"),
        "a reversal of the effect",
        "reversal",
    ),
)
def long_term_reversal(world: World, rng: Random) -> Worlds:
    shape = (rng.uniform(6.5, 7.5), rng.uniform(3, 4), -1.3, -rng.uniform(2, 2.6))
    trap = _by_week(world, rng, shape)
    return trap, replace(trap, week_gains=None)


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "the test ran from {facts.start} to {facts.end}",
        ("December is not like other months", "everyone was busier than usual"),
        "seasonality",
        "seasonal",
        raw_remarks=("some months are not like others", "everyone was busier than usual"),
    ),
)
def seasonality(world: World, rng: Random) -> Worlds:
    peak = rng.randint(40, 70)
    later = rng.choice(MONDAYS_BEFORE_CHRISTMAS) - world.start
    trap = replace(
        world,
        start=world.start + later,
        plan_date=world.plan_date + later,
        event_date=world.event_date + later,
        last_year=peak,
        level=1 + (peak + rng.uniform(-4, 4)) / 100,
    )
    return trap, world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "the test ran for {facts.days} days from a Monday",
        ("Saturdays bring a different crowd", "it was all over before the weekend"),
        "an incomplete weekly cycle",
        "incomplete",
        raw_fact="the table by date has five days of each week",
        raw_remarks=("Saturdays bring a different crowd", "users do not keep office hours"),
    ),
)
def incomplete_cycles(world: World, rng: Random) -> Worlds:
    days = rng.randint(3, 5)
    return replace(world, days=days, planned_days=days), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "there was a {facts.event} in the week of {facts.event_date}",
        ("one week was unlike the rest", "a lot was going on outside the product"),
        "an external shock",
        "shock",
    ),
)
def external_shock(world: World, rng: Random) -> Worlds:
    week, spike, surge = rng.randint(1, 2), rng.uniform(5, 6.5), rng.uniform(1.3, 1.5)
    shaped = _by_week(world, rng, tuple(spike if n == week else 0.5 for n in range(4)))
    levels = tuple(surge if n == week else 1.0 for n in range(4))
    twin = replace(shaped, gain=fmean(shaped.week_gains or (), levels), week_gains=None)
    trap = replace(
        shaped,
        gain=twin.gain,
        week_levels=levels,
        level=fmean(levels),
        event_date=world.start + timedelta(weeks=week),
    )
    return trap, twin
