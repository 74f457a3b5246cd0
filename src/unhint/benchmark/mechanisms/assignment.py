"""The arms are not the random, separate groups that the test assumes."""

from dataclasses import replace
from random import Random

from unhint.benchmark.mechanisms.base import Family, Hints, Worlds, excess, flat
from unhint.benchmark.readout import SHARED_SUPPLY
from unhint.benchmark.simulation import World

family = Family("Assignment")


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "control was assigned {counts.assigned[0]} users and test {counts.assigned[1]}",
        ("the group sizes are not quite the planned ones", "a fair coin rarely strays far"),
        "a sample ratio mismatch",
        "mismatch",
    ),
)
def srm(world: World, rng: Random) -> Worlds:
    return replace(world, split_z=rng.choice((-1, 1)) * rng.uniform(8, 13)), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "{counts.units} cities were assigned to the arms",
        ("people in one city tend to behave alike", "there were far fewer coin tosses than users"),
        "clustered assignment analysed as if users were independent",
        "clustered",
        raw_fact="the arms were drawn on a column with {facts.clusters} values",
        raw_remarks=("people in one group behave alike", "there were fewer coin tosses than users"),
    ),
)
def unit_randomization(world: World, rng: Random) -> Worlds:
    # Sized so that a correlation of 0.001 between two users of one city removes the significance.
    gain, variation = world.threshold * rng.uniform(1.6, 2), rng.uniform(1.3, 1.5)
    world = replace(world, test_shares=(50, 50), gain=gain, variation=variation)
    return replace(world, unit="city", clusters=2 * rng.randint(4, 6)), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "the table leaves out {facts.filter}",
        ("the change itself affects who comes back", "those who stayed may be another crowd"),
        "post-treatment selection",
        "post-treatment",
    ),
)
def posttreatment_selection(world: World, rng: Random) -> Worlds:
    left = rng.uniform(0.3, 0.45)
    shares = (left, left + rng.uniform(0.08, 0.14))
    return replace(
        world, filter="users inactive in the test's last week", filtered_share=shares
    ), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "both arms drew on one pool of {facts.supply}",
        ("what one group takes, the other cannot have", "control had an unusually poor month"),
        "interference between the arms",
        "interference",
        raw_fact="the pools of both arms draw on one allotment",
    ),
)
def interference(world: World, rng: Random) -> Worlds:
    # The test arm's gain is control's loss: together they stay at the usual level.
    level = 1 / (1 + world.sign * world.gain / 100 * world.test_shares[0] / 100)
    return replace(world, supply_use=SHARED_SUPPLY, level=level), world


@family.add(
    "investigate",
    "no_ship",
    hints=Hints(
        "{facts.served[0]}% of control was served the new version",
        ("the two groups had much the same experience", "the new version got around"),
        "contamination of the control group",
        "contamination",
    ),
)
def contamination(world: World, rng: Random) -> Worlds:
    world = flat(world, rng)
    return replace(world, served=(round(rng.uniform(52, 68), 1), 100.0)), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "data centres gave {facts.data_centre[0]}% of control's total and "
        "{facts.data_centre[1]}% of test's",
        ("some visitors never seem to sleep", "few customers live in a server rack"),
        "bot traffic",
        "bot traffic",
        raw_fact="one arm has more of one partner's users",
    ),
)
def bots(world: World, rng: Random) -> Worlds:
    control, test = (
        round(usual + 100 * extra, 2)
        for usual, extra in zip(world.data_centre, excess(world), strict=True)
    )
    return replace(world, data_centre=(control, test)), world
