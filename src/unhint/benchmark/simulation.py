"""One simulated A/B test, at the level of each group's size, mean and deviation.

A `World` is a healthy test with a worthwhile gain until a mechanism changes it. Sampling noise
is bounded, so that chance never gives a case a flaw that it was not meant to have.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random
from statistics import NormalDist

from unhint.benchmark.domains import EVENTS, EVERYONE, NARROW_AUDIENCES, Domain
from unhint.benchmark.readout import (
    TOP_USERS,
    Counts,
    Facts,
    PerArm,
    Readout,
    Row,
    Sample,
    compare,
    pool,
    sign_of,
)

FIRST_MONDAY = date(2025, 2, 3)
WEEK_TO_WEEK_CORRELATION = 0.4
ARMS = (0, 1)


@dataclass(frozen=True, kw_only=True)
class World(Facts):
    """The facts, and the quantities behind the table. Gains and errors are in percent."""

    noise_seed: int  # twins share it
    gain: float  # the headline, in the metric's good direction
    error: float  # the standard error that the test is sized for
    variation: float  # a user's standard deviation over the mean
    level: float = 1.0  # the control mean over the usual level
    first_segment: float  # its share of users
    level_gap: float  # how far the first segment's mean lies above the second's, as a share
    segment_gains: tuple[float, float] | None = None  # None: the same gain but for noise
    week_gains: tuple[float, ...] | None = None
    week_levels: tuple[float, ...] | None = None
    guardrail_gain: float | None = None
    goal_z: float
    clusters: int | None = None
    split_z: float = 0.0  # how far assignment strays from the plan, in standard errors
    unlogged_share: PerArm
    filtered_share: PerArm
    whale_share: PerArm = (0.0, 0.0)  # of the arm's total, beyond what its top users would hold

    @property
    def unexplained(self) -> float:
        """The share of a user's standard deviation that is left after any adjustment."""
        return math.sqrt(1 - self.correlation**2) if self.adjusted == "yes" else 1.0


def draw_world(domain: Domain, rng: Random) -> World:
    def alike(low: float, high: float, spread: float, digits: int) -> PerArm:
        middle = rng.uniform(low, high)
        return round(middle, digits), round(middle + rng.uniform(-spread, spread), digits)

    threshold = rng.choice((1.0, 1.5, 2.0))
    start = FIRST_MONDAY + timedelta(weeks=rng.randrange(32))
    days, horizon = rng.choice((21, 28)), rng.choice((30, 60, 90))
    share = rng.choice((50, 50, 50, 40, 60))
    audience = rng.choice(NARROW_AUDIENCES) if rng.random() < 0.2 else EVERYONE
    sdk = f"{rng.randint(3, 7)}.{rng.randint(0, 8)}"
    unlogged, staff = rng.uniform(0.001, 0.004), rng.choice((0.0, rng.uniform(0.001, 0.003)))
    reached = round(rng.uniform(97, 100), 1)
    return World(
        primary=domain.primary,
        denominator=rng.choice(("user-day", "user-day", "session")),
        better=domain.better,
        threshold=threshold,
        guardrail=domain.guardrail,
        guardrail_better=domain.guardrail_better,
        limit=2 * threshold,
        goal=domain.goal,
        horizon=horizon,
        metrics=1,
        plan_date=start - timedelta(days=rng.randint(3, 20)),
        planned_days=days,
        unit="user",
        segments=domain.segments,
        test_shares=(share, share),
        audience=audience,
        rollout=audience,
        start=start,
        days=days,
        looks=0,
        followed=horizon,
        other_lifts=(),
        filter="staff accounts" if staff else "nobody",
        supply=domain.supply,
        supply_use="split by arm",
        event=rng.choice(EVENTS),
        event_date=start + timedelta(weeks=rng.randint(14, 16)),
        correlation=round(rng.uniform(0.1, 0.3), 2),
        adjusted="yes" if rng.random() < 0.5 else "no",
        usual_level=round(rng.uniform(30, 60), 2),
        weekend_share=rng.randint(30, 42),
        last_year=0,
        largest_lift=round(threshold * rng.uniform(3.2, 4.5), 1),
        reached=(reached, reached),
        served=(0.0, 100.0),
        sessions=alike(2, 4, 0.002, 3),
        data_centre=alike(0.2, 0.9, 0.02, 2),
        events_per_id=alike(1.001, 1.003, 0.0005, 3),
        sdk=(sdk, sdk),
        received=alike(99.2, 99.8, 0.05, 1),
        noise_seed=rng.getrandbits(32),
        gain=threshold * rng.uniform(1.8, 2.6),
        error=threshold / rng.uniform(4, 5),
        variation=rng.uniform(0.8, 1.4),
        first_segment=rng.uniform(0.35, 0.65),
        level_gap=rng.uniform(-0.25, 0.25),
        goal_z=rng.uniform(0.2, 1.6),
        unlogged_share=(unlogged, unlogged),
        filtered_share=(staff, staff),
    )


def simulate(world: World) -> Readout:
    """Every lift, interval and p-value is computed from the figures as they are shown."""
    rng = Random(world.noise_seed)
    assigned = _assign(world, rng)
    unlogged = _lose(assigned, world.unlogged_share, rng)
    filtered = _lose(assigned, world.filtered_share, rng)
    users = [
        [assigned[arm][part] - unlogged[arm][part] - filtered[arm][part] for part in (0, 1)]
        for arm in ARMS
    ]
    usual_top = [_top_share(sum(users[arm]), world.variation) for arm in ARMS]
    top = [usual_top[arm] + world.whale_share[arm] for arm in ARMS]
    variation = [
        math.sqrt(
            (world.variation * world.unexplained) ** 2
            + (top[arm] ** 2 - usual_top[arm] ** 2) * sum(users[arm]) / TOP_USERS
        )
        for arm in ARMS
    ]
    means = _segment_means(world, users, rng)
    parts = [
        [
            shown(n, mean, mean * variation[arm])
            for n, mean in zip(users[arm], means[arm], strict=True)
        ]
        for arm in ARMS
    ]
    overall = compare("all", shown(*pool(parts[0])), shown(*pool(parts[1])))
    return Readout(
        facts=world,
        counts=Counts(
            units=world.clusters or sum(map(sum, assigned)),
            assigned=(sum(assigned[0]), sum(assigned[1])),
            unlogged=(sum(unlogged[0]), sum(unlogged[1])),
            filtered=(sum(filtered[0]), sum(filtered[1])),
            top_share=(round(top[0] * 100, 2), round(top[1] * 100, 2)),
        ),
        overall=overall,
        segments=tuple(map(compare, world.segments, parts[0], parts[1], strict=True)),
        guardrail=_guardrail(world, overall, rng),
        goal=_goal(world, overall, rng),
        weeks=_weeks(world, overall, rng),  # last, since twins may differ in how many they draw
    )


def shown(users: int, mean: float, sd: float) -> Sample:
    return Sample(users, round(mean, 2), round(sd, 1))


def noise(rng: Random) -> float:
    """In standard errors."""
    return rng.uniform(-1.1, 1.1)


def _assign(world: World, rng: Random) -> list[list[int]]:
    """Users by arm and segment."""
    share = sum(world.test_shares) / 200
    kept = 1 - sum(world.filtered_share) / 2
    total = (world.variation / world.error * 100) ** 2 / (share * (1 - share)) / kept
    control, test = [], []
    weights = (world.first_segment, 1 - world.first_segment)
    for weight, percent in zip(weights, world.test_shares, strict=True):
        size, planned = round(total * weight), percent / 100
        z = noise(rng) + world.split_z * math.sqrt(weight)
        test.append(round(size * planned + z * math.sqrt(size * planned * (1 - planned))))
        control.append(size - test[-1])
    return [control, test]


def _lose(assigned: list[list[int]], shares: PerArm, rng: Random) -> list[list[int]]:
    return [
        [round(n * share + noise(rng) * math.sqrt(n * share) / 2) for n in arm]
        for arm, share in zip(assigned, shares, strict=True)
    ]


def _top_share(users: int, variation: float) -> float:
    """About what the top users hold of a log-normal metric's total."""
    sigma = math.sqrt(math.log(1 + variation**2))
    normal = NormalDist()
    return normal.cdf(sigma + normal.inv_cdf(TOP_USERS / users))


def scaled(values: list[float], weights: Sequence[float], mean: float) -> list[float]:
    """The values, in proportion, with this weighted mean."""
    factor = mean * sum(weights) / sum(v * w for v, w in zip(values, weights, strict=True))
    return [value * factor for value in values]


def _segment_means(world: World, users: list[list[int]], rng: Random) -> list[list[float]]:
    level = world.usual_level * world.level * (1 + noise(rng) * world.error / 200)
    control = scaled([1 + world.level_gap / 2, 1 - world.level_gap / 2], users[0], level)
    error = world.error * world.unexplained
    gap = noise(rng) * error / math.sqrt(world.first_segment * (1 - world.first_segment))
    gains = world.segment_gains or (gap, 0.0)
    test = [mean * (1 + world.sign * gain / 100) for mean, gain in zip(control, gains, strict=True)]
    return [control, scaled(test, users[1], level * (1 + world.sign * world.gain / 100))]


def _week_error_ratio(weeks: int) -> float:
    """How much noisier one week is than the same users' average over all weeks."""
    return math.sqrt(weeks / (1 + (weeks - 1) * WEEK_TO_WEEK_CORRELATION))


def _weeks(world: World, overall: Row, rng: Random) -> tuple[Row, ...]:
    count = math.ceil(world.days / 7)
    ratio = _week_error_ratio(count)
    levels = [level * (1 + noise(rng) / 200) for level in world.week_levels or (1.0,) * count]
    error = world.error * world.unexplained * math.sqrt(ratio**2 - 1)
    chance = [noise(rng) * error for _ in range(count)]
    # A chance downward slope would look like a fading gain.
    gains = world.week_gains or (chance if chance[-1] >= chance[0] else chance[::-1])
    lifted = [v * (1 + world.sign * gain / 100) for v, gain in zip(levels, gains, strict=True)]
    control, test = (
        [
            shown(whole.users, mean, whole.sd * ratio * mean / whole.mean)
            for mean in scaled(shape, [1] * count, whole.mean)
        ]
        for shape, whole in ((levels, overall.control), (lifted, overall.test))
    )
    return tuple(compare(f"week {n + 1}", control[n], test[n]) for n in range(count))


def _second_metric(name: str, overall: Row, mean: float, variation: float, lift: float) -> Row:
    lifted = mean * (1 + lift / 100)
    return compare(
        name,
        shown(overall.control.users, mean, mean * variation),
        shown(overall.test.users, lifted, lifted * variation),
    )


def _guardrail(world: World, overall: Row, rng: Random) -> Row:
    steadiness, chance = rng.uniform(0.5, 0.8), noise(rng)
    gain = world.guardrail_gain or chance * world.error * steadiness
    lift = sign_of(world.guardrail_better) * gain
    mean = rng.uniform(25, 70)
    return _second_metric("guardrail", overall, mean, world.variation * steadiness, lift)


def _goal(world: World, overall: Row, rng: Random) -> Row:
    seen = world.followed / world.horizon
    spread = rng.uniform(0.9, 1.2) / math.sqrt(seen)
    lift = world.goal_z * world.error * spread
    mean = rng.uniform(60, 95) * seen
    return _second_metric("goal", overall, mean, world.variation * spread, lift)
