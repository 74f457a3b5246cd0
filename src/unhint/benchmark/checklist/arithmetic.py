"""Whether a readout's users, segments and weeks add up."""

import math
from collections.abc import Iterator
from statistics import fmean

from unhint.benchmark.arithmetic import HUNDREDTH, TENTH, THOUSANDTH, Figure, disagreements
from unhint.benchmark.readout import Readout, compare, pool


def arithmetic_faults(readout: Readout) -> Iterator[str]:
    samples = [(row.name, each) for row in readout.rows for each in (row.control, row.test)]
    for name, sample in samples:
        if not (sample.users > 1 and 0 < sample.mean < 1e12 and 0 < sample.sd < 1e12):
            yield f"the row {name} has an impossible size, mean or deviation"
            return
    yield from disagreements(_figures(readout))


def _figures(readout: Readout) -> Iterator[Figure]:
    facts, counts = readout.facts, readout.counts
    for row in readout.rows:
        again = compare(row.name, row.control, row.test)
        yield f"the lift of {row.name}", row.lift, again.lift, HUNDREDTH
        yield f"the low end of {row.name}", row.low, again.low, HUNDREDTH
        yield f"the high end of {row.name}", row.high, again.high, HUNDREDTH
        yield f"the p-value of {row.name}", row.p, again.p, THOUSANDTH
    yield "the number of weeks", len(readout.weeks), math.ceil(facts.days / 7), 0
    if facts.unit == "user":
        yield "the number of users randomised", counts.units, sum(counts.assigned), 0
    for at, arm in enumerate(("control", "test")):
        whole = getattr(readout.overall, arm)
        pooled = pool([getattr(row, arm) for row in readout.segments])
        weekly = fmean(getattr(row, arm).mean for row in readout.weeks)
        left = counts.assigned[at] - counts.unlogged[at] - counts.filtered[at]
        yield f"{arm} n, against those assigned and lost,", whole.users, left, 0
        yield f"{arm} n, against the segments,", whole.users, pooled.users, 0
        yield f"{arm} mean, against the segments,", whole.mean, round(pooled.mean, 3), HUNDREDTH
        yield f"{arm} sd, against the segments,", whole.sd, round(pooled.sd, 2), TENTH
        yield f"{arm} mean, against the weeks,", whole.mean, round(weekly, 3), HUNDREDTH
        for row in (*readout.weeks, readout.guardrail, readout.goal):
            yield f"{arm} n of {row.name}", getattr(row, arm).users, whole.users, 0
