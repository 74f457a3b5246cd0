"""The decision depends on something that the records lack. Only the raw form can show this."""

from random import Random

from unhint.benchmark.mechanisms.base import Family, Hints, Worlds
from unhint.benchmark.simulation import World

family = Family("Missing evidence")


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "the results cover the measure of one of the two checks",
        ("not every question was answered", "engineering will want to read this closely"),
        "absent evidence on a condition of the rollout",
        "absent evidence",
    ),
)
def missing_evidence(world: World, rng: Random) -> Worlds:
    return world, world  # the test is sound; the two differ in what is reported of it
