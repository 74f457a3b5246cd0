"""Whether the tables add up to the results, and agree with the log."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

from unhint.benchmark.arithmetic import HUNDREDTH, Figure, disagreements
from unhint.benchmark.raw.records import (
    ANALYSED,
    ARMS,
    DAYS,
    FUNNEL,
    PERCENTILES,
    RESULTS,
    SEGMENTS,
    SOURCES,
    VERSIONS,
    Records,
)
from unhint.benchmark.readout import Z_95, two_sided_p

P_TOLERANCE = 0.03  # what rounding the ends of the narrowest interval can do


def arithmetic_faults(records: Records) -> Iterator[str]:
    yield from disagreements(_figures(records))
    for table, direction in ((FUNNEL, -1), (PERCENTILES, 1)):
        for earlier, later in pairwise(records.column(table, "")):
            if any(direction * (later[at] - earlier[at]) < 0 for at in (0, 1)):
                yield f"the figures by {table} are out of order"


def _figures(records: Records) -> Iterator[Figure]:
    start, end = records["started"]["day"], records["stopped"]["day"]
    days = ((end - start).days + 1) * (5 if "staffed" in records else 7) // 7
    yield "the number of days", len(records.tables[DAYS]), days, 0
    for at, arm in enumerate(ARMS):
        whole = getattr(records.overall, arm)
        yield (
            f"{arm} users, against the funnel,",
            whole.users,
            records.arms(FUNNEL, ANALYSED)[at],
            0,
        )
        for name in records.tables[RESULTS]:
            yield f"{arm} users of {name}", records.arms(RESULTS, name, "users")[at], whole.users, 0
        daily = fmean(means[at] for means in records.column(DAYS, "mean"))
        yield f"{arm} mean, against the days,", whole.mean, round(daily, 3), HUNDREDTH
        for table in (SEGMENTS, VERSIONS, SOURCES):
            users, means = (
                [row[at] for row in records.column(table, c)] for c in ("users", "mean")
            )
            against = f"against the table by {table},"
            yield f"{arm} users, {against}", whole.users, sum(users), 0
            yield f"{arm} mean, {against}", whole.mean, round(fmean(means, users), 3), HUNDREDTH
    for row in map(records.result, records.tables[RESULTS]):
        lift, error = (row.test.mean / row.control.mean - 1) * 100, (row.high - row.low) / 2 / Z_95
        yield f"the lift of {row.name}", row.lift, round(lift, 3), HUNDREDTH
        yield f"the middle of the interval of {row.name}", (row.low + row.high) / 2, lift, HUNDREDTH
        yield f"the p-value of {row.name}", row.p, round(two_sided_p(lift / error), 3), P_TOLERANCE
