"""The primary metric does not answer the question that was asked."""

from dataclasses import replace
from random import Random

from unhint.benchmark.mechanisms.base import Family, Hints, Worlds, flat
from unhint.benchmark.simulation import World

family = Family("Metric")


@family.add(
    "no_ship",
    "ship",
    hints=Hints(
        "the goal moved by {readout.goal.lift:+}%",
        ("the primary metric is only a means to an end", "finance follows another number"),
        "a proxy that improved at the goal's expense",
        "proxy",
    ),
)
def bad_oec(world: World, rng: Random) -> Worlds:
    return replace(world, goal_z=-rng.uniform(5, 8)), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "the {facts.horizon}-day goal has been followed for {facts.followed} days",
        ("some bills arrive late", "most of the goal's story is still to come"),
        "immature long-term value",
        "immature",
        raw_fact="the tables date from before day {facts.horizon}",
    ),
)
def longterm_value(world: World, rng: Random) -> Worlds:
    world = replace(world, horizon=180, followed=180)
    return replace(world, followed=world.days, goal_z=-rng.uniform(0.5, 1.2)), world


@family.add(
    "investigate",
    "no_ship",
    hints=Hints(
        "{facts.reached[1]}% of users reached the changed screen",
        ("most people never came near the change", "a drop of ink is lost in a bucket"),
        "dilution by untriggered users",
        "dilut",
    ),
)
def dilution(world: World, rng: Random) -> Worlds:
    world = flat(world, rng)
    reached = round(rng.uniform(3, 9), 1)
    return replace(world, reached=(reached, reached)), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "the lift is {readout.overall.lift:+}% and the record was {facts.largest_lift}%",
        ("nobody here has seen a result like it", "small changes seldom move mountains"),
        "an implausible lift (Twyman's law)",
        "implausible",
    ),
)
def twyman(world: World, rng: Random) -> Worlds:
    return replace(world, gain=world.largest_lift * rng.uniform(6, 7.5)), world
