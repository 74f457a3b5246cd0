"""What a flaw leaves in the records, and what its harmless likeness leaves.

Both leave the same sentences. The likeness is a trap's twin, and a decoy in any other case.
Mechanisms that are not here show in the routine plan and tables alone.
"""

from collections.abc import Callable, Iterable, Iterator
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
    Whales,
)
from unhint.benchmark.raw.tables import top_means
from unhint.benchmark.readout import ALPHA, Readout
from unhint.benchmark.simulation import World

Traces = Iterator[Trace]
RELEASES = ("old", "new", "built in", "resends", "batches")
# Everything that the records know by a number. Those with a 2 belong to some other test.
NUMBERED = (
    *("run", "run 2", "layer", "layer 2", "scorecard", "scorecard 2"),
    *("control", "test", "control 2", "test 2", "partner", "partner 2", *RELEASES),
)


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
        return self.rng.sample(range(100, 999), count)

    def id(self, name: str) -> int:
        seed = self.world.noise_seed
        return 11 + (seed + (1 + seed // 83 % 82) * NUMBERED.index(name)) % 83

    def ours_first[Value](self, harmful: Value, harmless: Value) -> tuple[Value, Value]:
        """What this test gets, and what another gets."""
        return (harmful, harmless) if self.flawed else (harmless, harmful)

    def release(self, which: str) -> tuple[str, date]:
        seed = self.world.noise_seed
        place = (RELEASES.index(which) * 2 + seed) % len(RELEASES)
        return f"{3 + seed % 7}.{seed % 4 + place}", self.day(7 * (place - len(RELEASES)) + 2)


def say(kind: str, day: date | None = None, /, **values: Any) -> Statement:
    return Statement(kind, values, day)


def _chain(scene: Scene, link: str, kind: str, counts: tuple[int, int]) -> Traces:
    """This test's layer or scorecard, and another's, each lead to something that has a count."""
    for owner, target, count in zip((link, f"{link} 2"), scene.ids(2), counts, strict=True):
        yield say(kind, scene.before() - timedelta(21), id=target, count=count)
        yield say(link, scene.before(), id=scene.id(owner), of=target)


def _layer(scene: Scene) -> Traces:
    few, many = 2 * scene.rng.randint(4, 6), scene.rng.randrange(20_000_000, 60_000_000)
    return _chain(scene, "layer", "column", scene.ours_first(scene.world.clusters or few, many))


def _scorecard(scene: Scene) -> Traces:
    return _chain(scene, "scorecard", "group", scene.ours_first(scene.graded(40, 25, 15), 1))


def _dormant(scene: Scene) -> Traces:
    late, early = scene.ids(2)
    yield say("snapshot", scene.day(-1), id=early)
    yield say("snapshot", scene.world.end, id=late)
    yield say("dormant", scene.after(), of=late if scene.flawed else early)
    yield Loss(ANALYSED, scene.rng.uniform(0.03, 0.08))


def _pools(scene: Scene) -> Traces:
    shared, *apart = scene.ids(3)
    ours, others = scene.ours_first([shared, shared], apart)
    for pool, depot in zip(("control", "test", "control 2", "test 2"), ours + others, strict=True):
        yield say("depot", scene.before() - timedelta(14), id=scene.id(pool), of=depot)


def _change(scene: Scene, kind: str) -> Traces:
    """A change that is on the main branch for just one of the releases."""
    day = scene.release(kind)[1]
    yield say(kind, day - timedelta(scene.rng.randint(1, 3)), id=scene.id(kind))
    yield say("reverted", day + timedelta(scene.rng.randint(1, 3)), id=scene.id(kind))


def _built_in(scene: Scene) -> Traces:
    yield from _change(scene, "built in")
    share = scene.world.served[0] / 100 or scene.rng.uniform(0.003, 0.008)
    yield Slice(VERSIONS, scene.release("built in")[0], (share, share), inert=True)


def _miscounted(kind: str, table: str, factor: float, scene: Scene) -> Traces:
    """Users for whom too much or too little is recorded. The flaw is that one arm has more.

    The more of them there are, the less uneven the arms need be.
    """
    world, excess = scene.world, factor - 1
    # Behind a false gain there is none, and behind a false loss a worthwhile gain.
    true_lift = world.sign * 1.2 * world.threshold * (world.gain < 0)
    ratio = (100 + scene.readout.overall.lift) / (100 + true_lift)
    # A narrow result has few of them, since even equal shares could tip it.
    clear = abs(world.gain) > 1.5 * world.threshold
    share = (scene.graded(0.07, 0.15, 0.24) if clear else 0.04) * scene.rng.uniform(0.85, 1.15)
    share /= factor if table == SOURCES else 1
    shares = (share, share)
    if scene.flawed:
        in_test = (ratio > 1) == (excess > 0)
        more = ((1 + share * excess) * (ratio if in_test else 1 / ratio) - 1) / excess
        shares = (share, more) if in_test else (more, share)
    if table == VERSIONS:
        label = scene.release(kind)[0]
        yield from _change(scene, kind)
    else:
        label, networks = f"partner {scene.id('partner')}", scene.ids(2)
        for partner, network in zip(("partner", "partner 2"), networks, strict=True):
            yield say("network", scene.before(), id=scene.id(partner), of=network)
        yield say(kind, scene.after(), id=networks[0])
    yield Slice(table, label, shares, factor, inert=table == SOURCES)


def _looks(scene: Scene) -> Traces:
    world, rng = scene.world, scene.rng
    for number in (*rng.sample(range(3, world.days - 1), scene.graded(4, 3, 2)), world.days - 1):
        yield say("look", scene.day(number))
    if abs(world.gain) > 5 * world.error and not any(world.whale_share):
        yield say("length", start=world.start, days=2 * world.days)  # and left by the rule


def _picked(scene: Scene) -> Traces:
    """A harmless pick was made in an earlier run."""
    ours, other = scene.ours_first(scene.graded(17, 13, 10), 2)
    yield say("leader", scene.before() - timedelta(40))
    yield say("arms", scene.before() - timedelta(28), id=scene.id("run 2"), count=other)
    yield say("arms", scene.day(-1), id=scene.id("run"), count=ours)


def _edits(scene: Scene) -> Traces:
    early, late = scene.before(), scene.after()
    yield say("revised", early, id=2)
    yield say("revised", scene.world.plan_date if scene.flawed else late, id=3)
    yield say("hypothesis", of=3 if scene.flawed else 2)


def _whales(scene: Scene) -> Traces:
    yield say("corporate", scene.before(), count=scene.rng.randint(10, 14))
    if scene.flawed:
        yield say("cap", cap=int(round(scene.graded(9, 4, 2) * max(top_means(scene.readout)), -3)))
    else:
        share = scene.rng.uniform(0.02, 0.05)
        # What the cap hides must only bear out the verdict: a gain, where there is one already.
        facts, overall = scene.readout.facts, scene.readout.overall
        is_gain = overall.p < ALPHA and facts.sign * overall.lift >= facts.threshold
        yield Whales((0.0, share) if is_gain == (facts.sign > 0) else (share, 0.0))
        yield say("cap", cap=int(round(min(top_means(scene.readout)), -1)))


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
    kinds, limit = {"blocking": required, "advisory": optional}, scene.world.limit
    for (kind, name), number in zip(kinds.items(), scene.ids(2), strict=True):
        yield say("check", scene.before() - timedelta(21), id=number, name=name, limit=limit)
        yield say(kind, scene.before(), id=number)
    yield Measure(optional if scene.flawed else required)


def _outage(scene: Scene) -> Traces:
    day, hours = scene.during(), scene.rng.randint(4, 9)
    number = (day - scene.world.start).days
    yield say("outage", day, hours=hours)
    yield Surge(range(number, number + 1), 1 - hours / 24)


def _steady(world: World) -> bool:
    """Whether the gain can still be told from the noise when some days are set aside."""
    precise = world.error < world.threshold / 3
    return precise and not world.week_gains and not world.last_year


class Oddity(NamedTuple):
    leave: Callable[[Scene], Iterable[Trace]]
    fits: Callable[[World], bool] = lambda _: True  # as a decoy


ODDITIES = {
    "unit_randomization": Oddity(_layer),
    "posttreatment_selection": Oddity(_dormant),
    "interference": Oddity(_pools),
    "contamination": Oddity(_built_in),
    "bots": Oddity(partial(_miscounted, "scripted", SOURCES, 2.5)),
    "peeking": Oddity(_looks),
    "multiple_comparisons": Oddity(_scorecard),
    "winners_curse": Oddity(_picked),
    "harking": Oddity(_edits),
    "heavy_tails": Oddity(_whales),
    "cuped_missing": Oddity(_adjusting, lambda _: False),
    "external_shock": Oddity(_event, _steady),
    "incomplete_cycles": Oddity(lambda scene: [say("staffed", scene.before())], lambda _: False),
    "narrow_generalization": Oddity(_lists),
    "missing_data": Oddity(_collector),
    "event_duplication": Oddity(partial(_miscounted, "resends", VERSIONS, 1.8)),
    "logging_bug": Oddity(partial(_miscounted, "batches", VERSIONS, 0.55)),
    "missing_evidence": Oddity(_conditions),
    "outage": Oddity(_outage, _steady),
}
