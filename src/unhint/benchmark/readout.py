"""What a case shows, and the one test that every row of its table is computed with."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple, get_args

Verdict = Literal["ship", "no_ship", "investigate"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
Better = Literal["higher", "lower"]
PerArm = tuple[float, float]  # control, test

ALPHA = 0.05
Z_95 = 1.959964
TOP_USERS = 10
SMALLEST_P = 0.001  # anything less is shown as "<0.001"
SHARED_SUPPLY = "one pool for both arms"


@dataclass(frozen=True, kw_only=True)
class Facts:
    """The plan and the conduct of a test. Shares and lifts are in percent, as shown."""

    primary: str
    denominator: str
    better: Better
    threshold: float
    guardrail: str
    guardrail_better: Better
    limit: float
    goal: str
    horizon: int
    metrics: int
    plan_date: date
    planned_days: int
    unit: str
    segments: tuple[str, str]
    test_shares: tuple[int, int]  # planned, in each segment
    audience: str
    rollout: str
    start: date
    days: int
    looks: int
    followed: int
    other_lifts: tuple[float, ...]
    filter: str
    supply: str
    supply_use: str
    event: str
    event_date: date
    correlation: float
    adjusted: Literal["yes", "no"]
    usual_level: float
    weekend_share: int
    last_year: int
    largest_lift: float
    reached: PerArm
    served: PerArm
    sessions: PerArm
    data_centre: PerArm
    events_per_id: PerArm
    sdk: tuple[str, str]
    received: PerArm

    @property
    def end(self) -> date:
        return self.start + timedelta(days=self.days - 1)

    @property
    def sign(self) -> int:
        """Turns a lift in the primary metric into a gain, and back."""
        return sign_of(self.better)


@dataclass(frozen=True, kw_only=True)
class Counts:
    units: int
    assigned: tuple[int, int]
    unlogged: tuple[int, int]
    filtered: tuple[int, int]
    top_share: PerArm


class Sample(NamedTuple):
    users: int
    mean: float
    sd: float


class Row(NamedTuple):
    name: str
    control: Sample
    test: Sample
    lift: float
    low: float
    high: float
    p: float  # 0 stands for anything under SMALLEST_P


@dataclass(frozen=True, kw_only=True)
class Readout:
    facts: Facts
    counts: Counts
    overall: Row
    segments: tuple[Row, ...]
    weeks: tuple[Row, ...]
    guardrail: Row
    goal: Row

    @property
    def rows(self) -> tuple[Row, ...]:
        return (self.overall, *self.segments, *self.weeks, self.guardrail, self.goal)


def sign_of(better: Better) -> int:
    return 1 if better == "higher" else -1


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def compare(name: str, control: Sample, test: Sample) -> Row:
    """A z-test with unequal variances; the difference is in percent of the control mean."""
    error = math.sqrt(control.sd**2 / control.users + test.sd**2 / test.users) / control.mean * 100
    lift = (test.mean / control.mean - 1) * 100
    p = two_sided_p(lift / error)
    low, high = round(lift - Z_95 * error, 2), round(lift + Z_95 * error, 2)
    return Row(name, control, test, round(lift, 2), low, high, round(p, 3) * (p >= SMALLEST_P))


def pool(parts: list[Sample]) -> Sample:
    """The sample that these disjoint ones make up together."""
    users = sum(part.users for part in parts)
    mean = sum(part.users * part.mean for part in parts) / users
    squares = sum((n - 1) * sd**2 + n * (part_mean - mean) ** 2 for n, part_mean, sd in parts)
    return Sample(users, mean, math.sqrt(squares / (users - 1)))
