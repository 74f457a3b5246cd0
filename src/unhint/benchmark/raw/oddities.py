"""What a flaw leaves in the records, and what its harmless likeness leaves.

Both leave the same sentences. The likeness is a trap's twin, and a decoy in any other case.
Mechanisms that are not here show in the routine plan and tables alone.
"""

import math
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from random import Random
from typing import Any, NamedTuple

from unhint.benchmark.domains import EVERYONE, NARROW_AUDIENCES, SIDE_MEASURES
from unhint.benchmark.raw.records import (
    ANALYSED,
    LOGGED,
    SOURCES,
    VERSIONS,
    Loss,
    Measure,
    Slice,
    Statement,
    Surge,
    Trace,
    Visits,
    Whales,
)
from unhint.benchmark.raw.tables import top_means
from unhint.benchmark.readout import Readout
from unhint.benchmark.simulation import World

Traces = Iterator[Trace]
RELEASES = ("old", "new", "built in", "resends", "batches")


class Scene(NamedTuple):
    world: World
    readout: Readout
    level: int  # of difficulty, from 0
    flawed: bool
    rng: Random  # twins get the same draws

    def graded[Size](self, *sizes: Size) -> Size:
        return sizes[self.level]

    def day(self, number: int) -> date:
        return self.world.start + timedelta(number)

    def before(self) -> date:
        return self.day(-2 - int(self.rng.random() * 12))

    def during(self) -> date:
        return self.day(1 + int(self.rng.random() * (self.world.days - 2)))

    def after(self) -> date:
        return self.day(self.world.days + 1 + int(self.rng.random() * 11))

    def ids(self, count: int) -> list[int]:
        return self.rng.sample(range(11, 60), count)

    def aim[Target](self, ours: Target, other: Target) -> tuple[Target, date]:
        """What a change was made to, and when. A harmless one missed the test in one of these."""
        early, late, elsewhere = self.before(), self.after(), self.rng.random() < 0.6
        return (ours, early) if self.flawed else (other, early) if elsewhere else (ours, late)

    def release(self, which: str) -> tuple[str, date]:
        place = (RELEASES.index(which) * 2 + self.world.noise_seed) % len(RELEASES)
        major, minor = 3 + self.world.noise_seed % 7, self.world.noise_seed % 4 + place
        return f"{major}.{minor}", self.day(7 * (place - len(RELEASES)) + 2)


def say(kind: str, day: date | None = None, /, **values: Any) -> Statement:
    return Statement(kind, values, day)


def _layer(scene: Scene) -> Traces:
    ours, other = scene.ids(2)
    layer, day = scene.aim(ours, other)
    yield say("layer", id=ours)
    yield say("rekeyed", day, id=layer, cities=scene.world.clusters or 2 * scene.rng.randint(4, 6))


def _dormant(scene: Scene) -> Traces:
    yield say("dormant", scene.before(), end=scene.world.end if scene.flawed else scene.day(-1))
    if not scene.flawed:
        yield Loss(ANALYSED, scene.rng.uniform(0.03, 0.08))


def _pools(scene: Scene) -> Traces:
    control, test, *others = scene.ids(4)
    (one, other), day = scene.aim(sorted((control, test)), sorted(others))
    yield say("pools", name=scene.world.supply, control=control, test=test)
    yield say("merged", day, one=one, other=other)


def _built_in(scene: Scene) -> Traces:
    version, day = scene.release("built in")
    share = scene.world.served[0] / 100 or scene.rng.uniform(0.003, 0.008)
    yield say("built in", day, version=version)
    yield Slice(VERSIONS, version, (share, share), inert=True)


def _miscounted(kind: str, table: str, factors: tuple[float, ...], scene: Scene) -> Traces:
    """Users for whom too much or too little is recorded. The flaw is that one arm has more."""
    factor = scene.graded(*factors) * scene.rng.uniform(0.97, 1.03)
    excess, ratio = factor - 1, 1 + scene.readout.overall.lift / 100
    share = scene.rng.uniform(0.03, 0.12) / max(1, 2 * excess)
    shares = (share, share)
    if scene.flawed:
        # The larger share is the one that makes the whole lift.
        in_test = (ratio > 1) == (excess > 0)
        more = ((1 + share * excess) * (ratio if in_test else 1 / ratio) - 1) / excess
        shares = (share, more) if in_test else (more, share)
    if table == VERSIONS:
        label, day = scene.release(kind)
        yield say(kind, day, version=label)
    else:
        label = f"partner {scene.ids(1)[0]}"
        yield say(kind, scene.during(), source=label)
    yield Slice(table, label, shares, factor, inert=table == SOURCES)


def _looks(scene: Scene) -> Traces:
    world, rng = scene.world, scene.rng
    yield say("stopping", bound=scene.graded(0.001, 0.003, 0.005))
    for number in (*rng.sample(range(3, world.days - 1), scene.graded(4, 3, 2)), world.days - 1):
        yield say("look", scene.day(number))
    if abs(world.gain) > 5 * world.error and not any(world.whale_share):
        yield say(
            "length", start=world.start, end=scene.day(2 * world.days - 1)
        )  # and left by the rule


def _scorecard(scene: Scene) -> Traces:
    (ours, other), day, count = scene.ids(2), scene.before(), scene.rng.randint(15, 40)
    yield say("scorecard", id=ours)
    extended = (ours, scene.world.metrics) if scene.flawed else (other, count)
    yield say("extended", day, id=extended[0], count=extended[1])


def _picked(scene: Scene) -> Traces:
    """A harmless pick was made in an earlier run, which this test repeats on new data."""
    world, earlier, count = scene.world, scene.before(), scene.rng.randint(8, 11)
    day, others = (world.end, len(world.other_lifts)) if scene.flawed else (earlier, count)
    yield say("picked", day, count=others + 1, spread=math.ceil(17.5 * world.error) / 10)


def _edits(scene: Scene) -> Traces:
    early, late = scene.before(), scene.after()
    yield say("rewritten", scene.world.plan_date if scene.flawed else early)
    yield say("tidied", early if scene.flawed else late)


def _whales(scene: Scene) -> Traces:
    yield say("corporate", scene.before(), count=scene.rng.randint(10, 14))
    if not scene.flawed:
        share = scene.rng.uniform(0.02, 0.05)
        yield Whales((0.0, share) if scene.readout.overall.lift > 0 else (share, 0.0))
        yield say("cap", cap=int(round(min(top_means(scene.readout)), -1)))


def _visits(scene: Scene) -> Traces:
    yield say("visits", scene.before())
    if scene.world.denominator != "session":
        yield Visits(1 - scene.world.sign * scene.rng.uniform(0.02, 0.04))


def _adjusting(scene: Scene) -> Traces:
    early, late = scene.before(), scene.during()
    yield say("correlation", r=scene.world.correlation)
    yield say("adjusting", late if scene.flawed else early)


def _event(scene: Scene) -> Traces:
    """Both arms surge for a week. The flaw is that the gain is in that week alone."""
    first = 7 * scene.rng.randint(1, scene.world.days // 7 - 2)
    day = scene.world.event_date if scene.flawed else scene.day(first)
    yield say("event", day, name=scene.world.event)
    if not scene.flawed:
        yield Surge(range(first, first + 7), scene.rng.uniform(1.3, 1.5))


def _lists(scene: Scene) -> Traces:
    world, (few, everyone, copy) = scene.world, scene.ids(3)
    narrow = scene.rng.choice(NARROW_AUDIENCES) if world.audience == EVERYONE else world.audience
    tested, target = (
        everyone if who == EVERYONE else few for who in (world.audience, world.rollout)
    )
    yield say("lists", tested=tested, target=copy)
    yield say("list", scene.before() - timedelta(14), id=few, audience=narrow)
    yield say("list", scene.before() - timedelta(14), id=everyone, audience=EVERYONE)
    yield say("copied", scene.before(), id=copy, of=target)


def _collector(scene: Scene) -> Traces:
    yield say("collector", scene.after(), id=scene.ids(1)[0])
    yield Loss(LOGGED, scene.graded(0.02, 0.05, 0.08) * scene.rng.uniform(0.8, 1.2))


def _conditions(scene: Scene) -> Traces:
    required, optional = scene.rng.sample(SIDE_MEASURES, 2)
    yield say("required", name=required, limit=scene.world.limit)
    yield say("optional", name=optional)
    yield Measure(optional if scene.flawed else required)


def _outage(scene: Scene) -> Traces:
    day, hours = scene.during(), scene.rng.randint(4, 9)
    number = (day - scene.world.start).days
    yield say("outage", day, hours=hours)
    yield Surge(range(number, number + 1), 1 - hours / 24)


def _whole_weeks(world: World) -> bool:
    return world.days >= 21


def _steady(world: World) -> bool:
    """Whether the gain can still be told from the noise when some days are set aside."""
    precise = world.error < world.threshold / 3
    return _whole_weeks(world) and precise and not world.week_gains and not world.last_year


class Oddity(NamedTuple):
    leave: Callable[[Scene], Traces]
    fits: Callable[[World], bool] = lambda _: True  # as a decoy


ODDITIES = {
    "unit_randomization": Oddity(_layer),
    "posttreatment_selection": Oddity(_dormant),
    "interference": Oddity(_pools),
    "contamination": Oddity(_built_in),
    "bots": Oddity(partial(_miscounted, "scripted", SOURCES, (8, 4, 2.5))),
    "peeking": Oddity(_looks, _whole_weeks),
    "multiple_comparisons": Oddity(_scorecard),
    "winners_curse": Oddity(_picked),
    "harking": Oddity(_edits),
    "heavy_tails": Oddity(_whales),
    "ratio_metric": Oddity(_visits, lambda world: world.denominator != "session"),
    "cuped_missing": Oddity(_adjusting, lambda _: False),
    "external_shock": Oddity(_event, _steady),
    "narrow_generalization": Oddity(_lists),
    "missing_data": Oddity(_collector),
    "event_duplication": Oddity(partial(_miscounted, "resends", VERSIONS, (2, 1.6, 1.35))),
    "logging_bug": Oddity(partial(_miscounted, "batches", VERSIONS, (0.4, 0.6, 0.75))),
    "missing_evidence": Oddity(_conditions),
    "outage": Oddity(_outage, _steady),
}
