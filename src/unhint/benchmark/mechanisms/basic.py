"""Sound tests, whose verdict follows from the intervals alone."""

from dataclasses import replace
from random import Random

from unhint.benchmark.mechanisms.base import Family, Hints, Worlds
from unhint.benchmark.simulation import World

family = Family("Basic")


@family.add("ship")
def clean_uplift(world: World, rng: Random) -> Worlds:
    return (world,)


@family.add("no_ship")
def null_effect(world: World, rng: Random) -> Worlds:
    return (replace(world, gain=world.error * rng.uniform(-1.2, 1.2)),)


@family.add(
    "no_ship",
    "ship",
    hints=Hints(
        "the guardrail moved by {readout.guardrail.lift:+}%",
        ("a gain in one place is often paid for in another", "the second metric matters as well"),
        "a guardrail breach",
        "breach",
    ),
)
def guardrail_breach(world: World, rng: Random) -> Worlds:
    return replace(world, guardrail_gain=-world.limit * rng.uniform(1.4, 1.9)), world


@family.add(
    "no_ship",
    "ship",
    hints=Hints(
        "the primary metric moved by {readout.overall.lift:+}%",
        ("a large enough sample can detect anything", "every change costs something to maintain"),
        "an effect too small to matter",
        "too small",
    ),
)
def practically_small(world: World, rng: Random) -> Worlds:
    large = replace(world, error=world.threshold / rng.uniform(7, 8))
    return replace(large, gain=large.error * rng.uniform(2.6, 3.4)), large
