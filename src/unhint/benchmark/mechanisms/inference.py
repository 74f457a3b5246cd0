"""The data are sound, but the p-value does not mean what it seems to."""

from dataclasses import replace
from datetime import timedelta
from random import Random

from unhint.benchmark.mechanisms.base import Family, Hints, Worlds, borderline, excess
from unhint.benchmark.simulation import World

family = Family("Inference")


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "the test ran for {facts.days} of its {facts.planned_days} planned days",
        ("the team watched the dashboard every morning", "the test ended on a good day"),
        "peeking and an early stop",
        "peeking",
    ),
)
def peeking(world: World, rng: Random) -> Worlds:
    world = borderline(world, rng)
    return replace(world, planned_days=2 * world.days, looks=world.days - 1), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "any of {facts.metrics} metrics could have been the primary one",
        ("ask enough questions and one gets a yes", "the scorecard was a long one"),
        "uncorrected multiple comparisons",
        "multiple comparisons",
    ),
)
def multiple_comparisons(world: World, rng: Random) -> Worlds:
    world = borderline(world, rng)
    return replace(world, metrics=rng.randint(15, 40)), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "several other variants ran beside this one",
        ("in any race somebody comes first", "the best of many seldom repeats its score"),
        "the winner's curse",
        "winner's curse",
    ),
)
def winners_curse(world: World, rng: Random) -> Worlds:
    world = borderline(world, rng)
    # No variant does anything: the others scatter around zero, and this is the luckiest.
    others = (world.error * rng.uniform(-1.7, 1.7) for _ in range(rng.randint(8, 11)))
    return replace(world, other_lifts=tuple(round(lift, 1) + 0.0 for lift in others)), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "the analysis plan is dated {facts.plan_date}",
        ("the plan fits the results remarkably well", "the question came after the answer"),
        "a post-hoc hypothesis",
        "post-hoc",
    ),
)
def harking(world: World, rng: Random) -> Worlds:
    world = borderline(world, rng)
    return replace(world, plan_date=world.end + timedelta(days=rng.randint(3, 12))), world


@family.add(
    "investigate",
    "no_ship",
    hints=Hints(
        "the test arm has {readout.overall.test.users} users",
        ("not seeing a thing is not seeing its absence", "the interval leaves a lot of room"),
        "an underpowered test",
        "underpowered",
    ),
)
def underpowered(world: World, rng: Random) -> Worlds:
    world = replace(world, gain=world.error * rng.uniform(0.2, 1.2))
    return replace(world, error=world.threshold * rng.uniform(1.2, 1.8)), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "the top 10 users hold {counts.top_share[0]}% of control's total and "
        "{counts.top_share[1]}% of test's",
        ("a handful of accounts were very busy", "the typical user may have felt nothing"),
        "outliers driving the mean",
        "outlier",
    ),
)
def heavy_tails(world: World, rng: Random) -> Worlds:
    return replace(world, whale_share=excess(world)), world


@family.add(
    "investigate",
    "ship",
    hints=Hints(
        "sessions per user-day were {facts.sessions[0]} in control and {facts.sessions[1]} in test",
        ("a fraction has two parts", "people's visiting habits changed as well"),
        "a shifted denominator",
        "denominator",
        raw_fact="sessions per user-day differ between the arms",
    ),
)
def ratio_metric(world: World, rng: Random) -> Worlds:
    world = replace(world, denominator="session")
    # The total per user stays where it was; only the number of sessions moves.
    control = world.sessions[0]
    test = round(control / (1 + world.sign * world.gain / 100), 3)
    return replace(world, sessions=(control, test)), world


@family.add(
    "investigate",
    "no_ship",
    hints=Hints(
        "the metric correlates at {facts.correlation} with its pre-test value",
        ("much of the noise was known beforehand", "users mostly did what they had done before"),
        "missing variance reduction (CUPED)",
        "cuped",
    ),
)
def cuped_missing(world: World, rng: Random) -> Worlds:
    world = replace(
        world,
        correlation=round(rng.uniform(0.86, 0.92), 2),
        error=world.threshold * rng.uniform(0.56, 0.62),
        gain=world.threshold * rng.uniform(0.1, 0.25),
    )
    return replace(world, adjusted="no"), replace(world, adjusted="yes")
