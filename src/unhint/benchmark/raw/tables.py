"""A simulated test and its traces as plain tables. Every breakdown adds up to the results."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from random import Random
from statistics import NormalDist

from unhint.benchmark.raw.records import (
    ANALYSED,
    ARMS,
    ASSIGNED,
    DAYS,
    FUNNEL,
    LOGGED,
    PERCENTILES,
    REACHED,
    RESULTS,
    SEGMENTS,
    SOURCES,
    TOP,
    VERSIONS,
    Loss,
    Measure,
    Slice,
    Statement,
    Surge,
    Trace,
    Whales,
)
from unhint.benchmark.readout import TOP_USERS, Readout, Row, compare
from unhint.benchmark.simulation import World, noise, scaled, shown

Lines = list[str]  # the header and the rows, with commas between their cells
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
QUANTILES = {f"p{percent}": NormalDist().inv_cdf(percent / 100) for percent in (50, 90, 99)}


def top_means(readout: Readout) -> list[float]:
    samples = (readout.overall.control, readout.overall.test)
    return [
        share / 100 * each.users * each.mean / TOP_USERS
        for share, each in zip(readout.counts.top_share, samples, strict=True)
    ]


def day_levels(days: int, traces: Sequence[Trace]) -> list[float]:
    levels = [1.0] * days
    for surge in traces:
        if isinstance(surge, Surge):
            for day in surge.days:
                levels[day] *= surge.factor
    return levels


def funnel(readout: Readout, traces: Sequence[Trace]) -> dict[str, list[int]]:
    """Those analysed are given, so a further loss means that more were there before it."""
    counts = readout.counts
    kept = {each.step: 1 - each.share for each in traces if isinstance(each, Loss)}
    queried, collected = kept.get(ANALYSED, 1), kept.get(LOGGED, 1)
    analysed = [readout.overall.control.users, readout.overall.test.users]
    return {
        ASSIGNED: [round(n / queried / collected) for n in counts.assigned],
        LOGGED: [round((counts.assigned[at] - counts.unlogged[at]) / queried) for at in (0, 1)],
        ANALYSED: analysed,
        REACHED: [round(analysed[at] * readout.facts.reached[at] / 100) for at in (0, 1)],
    }


class Tables:
    def __init__(self, world: World, readout: Readout, traces: Sequence[Trace]) -> None:
        self.world, self.readout, self.traces = world, readout, traces
        self.arms = (readout.overall.control, readout.overall.test)
        self.error = world.error * world.unexplained / 100
        self.rng = Random(world.noise_seed + 1)

    def write(self, versions: Sequence[str], sources: Sequence[str]) -> dict[str, Lines]:
        steps = funnel(self.readout, self.traces)
        return {
            RESULTS: self._results(),
            SEGMENTS: self._segments(),
            VERSIONS: self._breakdown(VERSIONS, versions),
            SOURCES: self._breakdown(SOURCES, sources),
            FUNNEL: [_header(FUNNEL, ""), *(f"{step},{c},{t}" for step, (c, t) in steps.items())],
            PERCENTILES: self._percentiles(),
            DAYS: self._days(),  # last, since twins may differ in how many they draw
        }

    def _left[Kind](self, kind: type[Kind]) -> list[Kind]:
        return [each for each in self.traces if isinstance(each, kind)]

    def _results(self) -> Lines:
        world, readout = self.world, self.readout
        rows = {
            world.primary: readout.overall,
            world.guardrail: readout.guardrail,
            world.goal: readout.goal,
        }
        for measure in self._left(Measure):
            mean = self.rng.uniform(30, 90)
            means = (mean, mean * (1 + noise(self.rng) * self.error / 2))
            control, test = (
                shown(arm.users, each, each * world.variation / 2)
                for arm, each in zip(self.arms, means, strict=True)
            )
            rows[measure.name] = compare(measure.name, control, test)
        header = f"{_header(RESULTS, 'users', 'mean')},lift %,low,high,p"
        return [header, *(_result(name, row) for name, row in rows.items())]

    def _segments(self) -> Lines:
        control, test = self.world.sessions
        lines = [_header(SEGMENTS, "users", "sessions", "sum")]
        for name, c, t, *_ in self.readout.segments:
            habit = self.rng.uniform(0.8, 1.2) * self.world.days
            lines.append(
                f"{name},{c.users},{c.users * control * habit:.0f},{c.users * c.mean:.0f},"
                f"{t.users},{t.users * test * habit:.0f},{t.users * t.mean:.0f}"
            )
        return lines

    def _breakdown(self, table: str, labels: Sequence[str]) -> Lines:
        rng = self.rng
        slices = [each for each in self._left(Slice) if each.table == table]
        free = [1 - sum(each.shares[at] for each in slices) for at in (0, 1)]
        labels = [label for label in labels if all(each.label != label for each in slices)]
        sizes = [0.3 + 3 * rng.random() for _ in labels]
        parts = [size / sum(sizes) for size in sizes]
        # Ordinary rows differ too, so that no level stands out by itself.
        levels = scaled([0.75 + 0.6 * rng.random() for _ in labels], parts, 1)
        slices += [
            Slice(table, label, (free[0] * part, free[1] * part), level)
            for label, part, level in zip(labels, parts, levels, strict=True)
        ]
        users = [self._users(at, slices) for at in (0, 1)]
        control = scaled([each.factor for each in slices], users[0], self.arms[0].mean)
        test = [
            mean * (1 + 0.7 * noise(rng) * self.error * math.sqrt(1 / each.shares[0] - 1))
            for mean, each in zip(control, slices, strict=True)
        ]
        # The rows that the change can move carry whatever lift the mix of rows leaves over.
        totals = [mean * n for mean, n in zip(test, users[1], strict=True)]
        fixed = sum(total for total, each in zip(totals, slices, strict=True) if each.inert)
        lift = (self.arms[1].mean * self.arms[1].users - fixed) / (sum(totals) - fixed)
        rows = []
        for each, n, m, c, t in zip(slices, *users, control, test, strict=True):
            t *= 1 if each.inert else lift
            rows.append(f"{each.label},{n},{n * c:.0f},{m},{m * t:.0f}")
        return [_header(table, "users", "sum"), *sorted(rows)]

    def _users(self, arm: int, slices: Sequence[Slice]) -> list[int]:
        whole = self.arms[arm].users
        expected = [whole * each.shares[arm] for each in slices[:-1]]
        users = [max(1, round(n + noise(self.rng) * math.sqrt(n) / 2)) for n in expected]
        return [*users, whole - sum(users)]

    def _percentiles(self) -> Lines:
        """Of a log-normal metric, and before the cap."""
        sigma = math.sqrt(math.log(1 + (self.world.variation * self.world.unexplained) ** 2))
        control, test = (
            arm.mean * (1 - share)
            for arm, share in zip(self.arms, self.world.whale_share, strict=True)
        )
        lines = [_header(PERCENTILES, "")]
        for name, z in QUANTILES.items():
            ratio, wobble = math.exp(sigma * z - sigma**2 / 2), noise(self.rng) * self.error / 2
            lines.append(f"{name},{control * ratio:.2f},{test * ratio * (1 + wobble):.2f}")
        tops = top_means(self.readout)
        for whales in self._left(Whales):
            for at, arm in enumerate(self.arms):
                tops[at] += whales.shares[at] * arm.users * arm.mean / TOP_USERS
        return [*lines, f"{TOP},{tops[0]:.0f},{tops[1] * (1 + abs(noise(self.rng)) / 50):.0f}"]

    def _days(self) -> Lines:
        means, levels = self._weeks_by_day(), day_levels(self.world.days, self.traces)
        week = 5 if any(each.kind == "staffed" for each in self._left(Statement)) else 7
        days = [day for day in range(self.world.days) if day % 7 < week]
        control, test = (
            _averaging([own[day] * levels[day] for day in days], arm.mean * arm.users)
            for own, arm in zip(means, self.arms, strict=True)
        )
        labels = _labels(self.world.start, self.world.days)
        rows = zip(days, control, test, strict=True)
        return [_header(DAYS, "sum"), *(f"{labels[day]},{c:.0f},{t:.0f}" for day, c, t in rows)]

    def _weeks_by_day(self) -> list[list[float]]:
        """Each arm's days, which average to each of the simulation's weeks."""
        weeks, draw = self.readout.weeks, self.rng.random
        weekend, spread = 1.05 + 0.15 * draw(), 3 * self.error
        means: list[list[float]] = [[], []]
        for at, week in enumerate(weeks):
            # A trend runs on within the weeks. A week that stands alone is no trend.
            change = weeks[min(at + 1, len(weeks) - 1)].lift - weeks[max(at - 1, 0)].lift
            slope = 0 if self.world.week_levels else change / 100 / 14
            control = [(weekend if day > 4 else 1) + 0.04 * draw() for day in range(7)]
            test = [control[day] * (1 + slope * day + spread * draw()) for day in range(7)]
            means[0] += _averaging(control, week.control.mean)
            means[1] += _averaging(test, week.test.mean)
        return means


def _averaging(shape: list[float], mean: float) -> list[float]:
    factor = mean * len(shape) / sum(shape)
    return [value * factor for value in shape]


@cache
def _header(table: str, *columns: str) -> str:
    return ",".join([table, *(f"{arm} {column}".strip() for arm in ARMS for column in columns)])


@cache
def _labels(monday: date, days: int) -> list[str]:
    return [f"{monday + timedelta(day)} {WEEKDAYS[day % 7]}" for day in range(days)]


def _result(name: str, row: Row) -> str:
    samples = ",".join(f"{each.users},{each.mean:.2f}" for each in (row.control, row.test))
    return f"{name},{samples},{row.lift:+z.2f},{row.low:z.2f},{row.high:z.2f},{row.p:.3f}"
