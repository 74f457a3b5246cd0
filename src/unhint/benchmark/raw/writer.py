"""A simulated case and its twin as records, with the same decoys and the same wording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from hashlib import blake2b
from random import Random
from statistics import fmean
from typing import Any, cast

from unhint.benchmark.domains import TRAFFIC_SOURCES
from unhint.benchmark.raw.grades import DIFFICULTIES, restated
from unhint.benchmark.raw.layout import EVIDENCE, write_records
from unhint.benchmark.raw.oddities import ODDITIES, RELEASES, Scene, Traces, say
from unhint.benchmark.raw.records import ASSIGNED, LOGGED, Statement, Trace
from unhint.benchmark.raw.tables import Tables, day_levels, funnel
from unhint.benchmark.readout import Readout
from unhint.benchmark.simulation import World
from unhint.core import Fields, as_text

FEWEST_DECOYS = 2  # and one more at each step of difficulty


def write_cases(
    mechanism: str, readouts: Sequence[Readout], level: int
) -> Iterator[tuple[dict[str, Any], Readout]]:
    """Each case's fields, and its readout: a trap's with the counts that the records show."""
    readouts = restated(mechanism, readouts, level)
    worlds = [cast(World, readout.facts) for readout in readouts]
    seed = worlds[0].noise_seed
    fitting = [
        name for name, each in ODDITIES.items() if name != mechanism and all(map(each.fits, worlds))
    ]
    odd = Random(seed + 2).sample(fitting, FEWEST_DECOYS + level)
    odd = sorted([*odd, mechanism] if mechanism in ODDITIES else odd)
    for place, (world, readout) in enumerate(zip(worlds, readouts, strict=True)):
        flaw = mechanism if place == 0 else None
        traces: list[Trace] = []
        for turn, name in enumerate(odd):
            scene = Scene(world, readout, level, name == flaw, Random(seed + 4 + turn))
            traces += ODDITIES[name].leave(scene)
        scene = Scene(world, readout, level, False, Random(seed + 3))
        said = [each for each in (*_routine(scene, traces), *traces) if isinstance(each, Statement)]
        # An oddity's sentence in the plan takes the place of the routine one of its kind.
        plan = {each.kind: each for each in said if each.day is None}
        if "lists" in plan:
            plan["audience"] = plan.pop("lists")
        versions = [scene.release(which)[0] for which in RELEASES]
        partners = [f"partner {scene.id(which)}" for which in ("partner", "partner 2")]
        tables = Tables(world, readout, traces).write(versions, [*TRAFFIC_SOURCES, *partners])
        evidence = write_records(
            [*plan.values(), *(each for each in said if each.day)], tables, scene.rng
        )
        hidden = {
            "difficulty": DIFFICULTIES[level],
            "decoys": [name for name in odd if name != flaw],
            "digest": digest(evidence),
        }
        yield hidden | evidence, _with_funnel(readout, traces) if flaw else readout


def digest(fields: Fields) -> str:
    """Many figures of a log follow from no other, so only this shows that one was changed."""
    text = "\0".join(as_text(fields[name]) for name in EVIDENCE)
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def _routine(scene: Scene, traces: Sequence[Trace]) -> Traces:
    world, rng = scene.world, scene.rng
    (first, second), (one, other) = world.segments, world.test_shares
    yield say("metric", name=world.primary, per=world.denominator, better=world.better)
    yield say("threshold", gain=world.threshold)
    usual = world.usual_level / fmean(day_levels(world.days, traces))
    yield say("usual", level=round(usual, 1), weekend=world.weekend_share)
    rise, first_day = rng.randint(35, 60), -rng.randint(4, 12)
    away = rng.choice((-1, 1)) * rng.randint(55, 80)
    first_day += -365 if world.last_year else away - 365
    peak = {"start": scene.day(first_day), "end": scene.day(first_day + 44)}
    yield say("peak", rise=world.last_year or rise, **peak)
    record = round(world.largest_lift * usual / 100, 2)
    yield say("record", tests=rng.randint(40, 120), change=record)
    yield say("guardrail", name=world.guardrail, better=world.guardrail_better, limit=world.limit)
    horizon = max(world.horizon, rng.choice((0, 180)))  # or a long one would mark its mechanism
    yield say("goal", name=world.goal, days=horizon)
    yield say("audience", audience=world.audience, rollout=world.rollout)
    yield say("split", first=first, second=second, one=one, other=other)
    yield say("setup", **{name: scene.id(name) for name in ("run", "layer", "scorecard")})
    yield say("pools", name=world.supply, control=scene.id("control"), test=scene.id("test"))
    yield say("cap", cap=rng.choice((20_000, 60_000, 150_000, 400_000)))
    yield say("stopping", bound=scene.graded(0.001, 0.003, 0.005))
    yield say("hypothesis", of=1)
    yield say("length", start=world.start, days=world.planned_days)
    yield say("drafted", scene.before() - timedelta(14), id=1)
    for version, day in map(scene.release, RELEASES):
        yield say("release", day, version=version)
    yield say("started", world.start)
    yield say("chore", scene.during(), count=rng.randint(3, 40))
    yield say("stopped", world.end)
    waited = horizon if world.followed == world.horizon else scene.graded(60, 90, 115)
    yield say("exported", scene.day(max(waited, world.days + 12) + rng.randint(2, 8)))


def _with_funnel(readout: Readout, traces: Sequence[Trace]) -> Readout:
    steps = funnel(readout, traces)
    (control, test), logged = steps[ASSIGNED], steps[LOGGED]
    unlogged = (control - logged[0], test - logged[1])
    counts = replace(readout.counts, assigned=(control, test), unlogged=unlogged)
    return replace(readout, counts=counts)
