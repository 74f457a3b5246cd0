"""What was recorded is not what happened."""

from dataclasses import replace
from random import Random

from unhint.benchmark.mechanisms.base import Family, Hints, Worlds, excess, losing
from unhint.benchmark.simulation import World

family = Family("Data quality")


@family.add(
    "investigate",
    "no_ship",
    hints=Hints(
        "{counts.unlogged[0]} users in control and {counts.unlogged[1]} in test have no logs",
        ("a good many people left no trace", "we know only about those we heard from"),
        "missing data in one arm",
        "missing",
    ),
)
def missing_data(world: World, rng: Random) -> Worlds:
    world = losing(world)
    shares = (world.unlogged_share[0], rng.uniform(0.09, 0.18))
    return replace(world, unlogged_share=shares), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "events per event ID were {facts.events_per_id[0]} in control and "
        "{facts.events_per_id[1]} in test",
        ("clients retry when the network is slow", "some records look very familiar"),
        "duplicated events",
        "duplicat",
        raw_fact="one arm has more users on the version with retries",
    ),
)
def event_duplication(world: World, rng: Random) -> Worlds:
    control, test = (
        round(usual / (1 - extra), 3)
        for usual, extra in zip(world.events_per_id, excess(world), strict=True)
    )
    return replace(world, events_per_id=(control, test)), world


@family.add(
    "investigate",
    "no_ship",
    hints=Hints(
        "control logged with SDK {facts.sdk[0]} and test with {facts.sdk[1]}",
        ("the arms were measured with different rulers", "the feature was not all that changed"),
        "a logging bug",
        "logging bug",
        raw_fact="one arm has more users on the version that holds events back",
    ),
)
def logging_bug(world: World, rng: Random) -> Worlds:
    world = losing(world)
    # The arm that reads lower is on the older SDK, which drops events.
    lower = 1 if world.sign * world.gain < 0 else 0
    older = f"{int(world.sdk[0][0]) - 1}.9"
    received = round(world.received[1 - lower] * (1 - max(excess(world))), 1)
    trap = replace(
        world,
        sdk=(world.sdk[0], older) if lower else (older, world.sdk[1]),
        received=(world.received[0], received) if lower else (received, world.received[1]),
    )
    return trap, world
