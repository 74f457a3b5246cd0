"""The average does not describe the people that the change would reach."""

from dataclasses import replace
from random import Random

from unhint.benchmark.domains import EVERYONE, NARROW_AUDIENCES
from unhint.benchmark.mechanisms.base import Family, Hints, Worlds
from unhint.benchmark.simulation import World

family = Family("Segments")

BY_SEGMENT = (
    "the lift was {readout.segments[0].lift:+}% for {facts.segments[0]} and "
    "{readout.segments[1].lift:+}% for {facts.segments[1]}"
)


def with_second_gain(world: World, second: float) -> World:
    """The first segment takes whatever gain leaves the headline as it is."""
    weight = world.first_segment * (1 + world.level_gap / 2)
    weight /= weight + (1 - world.first_segment) * (1 - world.level_gap / 2)
    return replace(world, segment_gains=((world.gain - (1 - weight) * second) / weight, second))


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        BY_SEGMENT,
        ("not everyone liked it", "one group's gain can be another's loss"),
        "a conflict between segments",
        "conflict",
    ),
)
def segment_conflict(world: World, rng: Random) -> Worlds:
    world = replace(world, first_segment=rng.uniform(0.55, 0.65))
    return with_second_gain(world, -world.threshold * rng.uniform(1.8, 2.6)), world


@family.add(
    "no_ship",
    "ship",
    hints=Hints(
        BY_SEGMENT,
        ("the arms hold different blends of users", "the whole and its parts tell two stories"),
        "Simpson's paradox",
        "simpson",
    ),
)
def simpson_paradox(world: World, rng: Random) -> Worlds:
    # Allocating 60% of one segment and 40% of the other shifts the mix by 20 points. The gap
    # between the segments' levels turns that into the headline gain and each segment's loss.
    loss = world.threshold * rng.uniform(1.5, 2.0)
    gap = world.sign * (world.gain + loss) / 100 / 0.2
    world = replace(world, first_segment=0.5, level_gap=gap, test_shares=(50, 50))
    return replace(world, test_shares=(60, 40)), world


@family.add(
    "investigate",
    "no_ship",
    hints=Hints(
        BY_SEGMENT,
        ("one small group seemed to love it", "an average can bury a minority"),
        "a heterogeneous effect",
        "heterogene",
    ),
)
def heterogeneity(world: World, rng: Random) -> Worlds:
    error = world.threshold / rng.uniform(4.3, 4.7)
    world = replace(
        world, first_segment=rng.uniform(0.08, 0.11), error=error, gain=error * rng.uniform(1, 1.4)
    )
    return with_second_gain(world, -error * rng.uniform(0.2, 0.7)), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "the test ran on {facts.audience}",
        ("enthusiasts are not everybody", "most customers had no part in this"),
        "an unrepresentative sample",
        "unrepresentative",
    ),
)
def narrow_generalization(world: World, rng: Random) -> Worlds:
    audience = rng.choice(NARROW_AUDIENCES)
    world = replace(world, audience=audience, rollout=audience)
    return replace(world, rollout=EVERYONE), world
