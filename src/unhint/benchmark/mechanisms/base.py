"""A mechanism: a small change to the simulation, and the notes that would give it away."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple

from unhint.benchmark.readout import PerArm, Verdict
from unhint.benchmark.simulation import World

Worlds = tuple[World, ...]  # the case, then its twin where it has one
Change = Callable[[World, Random], Worlds]


class Hints(NamedTuple):
    fact: str  # formatted with the case's `facts` and `counts`, and the whole `readout`
    remarks: tuple[str, ...]
    risk: str
    keyword: str  # the part of `risk` that a keyword reader looks for
    raw_fact: str = ""  # in place of a `fact` whose figures only the checklist form shows
    raw_remarks: tuple[str, ...] = ()  # likewise


@dataclass(frozen=True, slots=True)
class Mechanism:
    name: str
    family: str
    verdicts: tuple[Verdict, ...]  # one for each of the worlds
    change: Change
    hints: Hints | None


@dataclass(frozen=True)
class Family:
    name: str
    mechanisms: list[Mechanism] = field(default_factory=list)

    def add(self, *verdicts: Verdict, hints: Hints | None = None) -> Callable[[Change], Change]:
        def register(change: Change) -> Change:
            self.mechanisms.append(Mechanism(change.__name__, self.name, verdicts, change, hints))
            return change

        return register


def flat(world: World, rng: Random) -> World:
    """No significant change, with an interval that ends a little short of the threshold."""
    error = world.threshold / rng.uniform(3.7, 4.1)
    return replace(world, error=error, gain=error * rng.uniform(0.5, 1.0))


def borderline(world: World, rng: Random) -> World:
    """A worthwhile gain at p of about 0.02: enough for one planned test, and no more."""
    gain = world.threshold * rng.uniform(1.1, 1.25)
    return replace(world, gain=gain, error=gain / rng.uniform(2.25, 2.45))


def losing(world: World) -> World:
    return replace(world, gain=-world.gain, goal_z=-world.goal_z / 2)


def excess(world: World) -> PerArm:
    """The share of each arm's total that would have to be spurious to make the whole lift."""
    lift = world.sign * world.gain / 100
    return (0.0, lift / (1 + lift)) if lift > 0 else (-lift, 0.0)
