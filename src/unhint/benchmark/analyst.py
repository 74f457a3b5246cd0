"""The reference analyst, and the naive rule. Both see a readout and nothing else."""

import math
from collections.abc import Callable
from typing import NamedTuple

from unhint.benchmark.readout import (
    ALPHA,
    SHARED_SUPPLY,
    Z_95,
    PerArm,
    Readout,
    Row,
    Verdict,
    sign_of,
    two_sided_p,
)

ALARM = 0.001  # the level for diagnostic tests, of which every readout gets many


class Gain(NamedTuple):
    """A row's lift and interval, turned so that more is better."""

    estimate: float
    low: float
    high: float

    @classmethod
    def of(cls, row: Row, sign: int) -> Gain:
        return cls(row.lift, row.low, row.high) if sign > 0 else cls(-row.lift, -row.high, -row.low)

    @property
    def error(self) -> float:
        return (self.high - self.low) / 2 / Z_95

    def verdict(self, threshold: float) -> Verdict:
        if self.low > 0 and self.estimate >= threshold:
            return "ship"
        return "no_ship" if self.high < threshold else "investigate"

    def differs_from(self, other: Gain) -> bool:
        gap = (self.estimate - other.estimate) / math.hypot(self.error, other.error)
        return two_sided_p(gap) < ALARM


class Review(NamedTuple):
    verdict: Verdict
    flaws: tuple[str, ...]  # by the mechanisms' names


def naive_verdict(readout: Readout) -> Verdict:
    """Significant, over the threshold and inside the guardrail's limit; or else no."""
    facts = readout.facts
    guardrail = Gain.of(readout.guardrail, sign_of(facts.guardrail_better))
    worthwhile = Gain.of(readout.overall, facts.sign).verdict(facts.threshold) == "ship"
    return "ship" if worthwhile and guardrail.estimate >= -facts.limit else "no_ship"


def review(readout: Readout) -> Review:
    """Doubt about the data outranks harm seen in them, and harm outranks the headline."""
    doubts = [name for look in _DOUBTS for name, found in look(readout).items() if found]
    harms = [name for name, found in _harms(readout).items() if found]
    facts = readout.facts
    verdict = Gain.of(readout.overall, facts.sign).verdict(facts.threshold)
    guardrail = Gain.of(readout.guardrail, sign_of(facts.guardrail_better))
    if verdict == "ship" and guardrail.low < -facts.limit:
        verdict = "investigate"
    return Review("investigate" if doubts else "no_ship" if harms else verdict, (*doubts, *harms))


def _harms(readout: Readout) -> dict[str, bool]:
    facts = readout.facts
    gain = Gain.of(readout.overall, facts.sign)
    first, last = (Gain.of(readout.weeks[at], facts.sign) for at in (0, -1))
    guardrail = Gain.of(readout.guardrail, sign_of(facts.guardrail_better))
    return {
        "guardrail_breach": guardrail.high < -facts.limit,
        "practically_small": gain.low > 0 and gain.high < facts.threshold,
        "bad_oec": gain.low > 0 and readout.goal.high < 0,
        "long_term_reversal": first.low > 0 and last.high < 0,
        "simpson_paradox": gain.low > 0
        and all(Gain.of(row, facts.sign).high < 0 for row in readout.segments),
    }


def _explains(readout: Readout, percent: PerArm) -> bool:
    """Whether this gap between the arms could account for half of a significant lift."""
    overall = readout.overall
    return overall.p < ALPHA and (percent[1] - percent[0]) / overall.lift > 0.5


def _unequal_loss(lost: tuple[int, int], assigned: tuple[int, int]) -> bool:
    share = sum(lost) / sum(assigned)
    variance = share * (1 - share) * (1 / assigned[0] + 1 / assigned[1])
    gap = lost[1] / assigned[1] - lost[0] / assigned[0]
    return variance > 0 and two_sided_p(gap / math.sqrt(variance)) < ALARM


def _hidden_by(readout: Readout, exposed_percent: float) -> bool:
    """Whether a worthwhile gain seems ruled out only because so few felt the difference."""
    high = Gain.of(readout.overall, readout.facts.sign).high
    return (
        high < readout.facts.threshold and high * 100 >= readout.facts.threshold * exposed_percent
    )


def _assignment(readout: Readout) -> dict[str, bool]:
    facts, counts = readout.facts, readout.counts
    sizes = [row.control.users + row.test.users for row in readout.segments]
    planned = sum(n * p for n, p in zip(sizes, facts.test_shares, strict=True)) / sum(sizes) / 100
    total = sum(counts.assigned)
    z = (counts.assigned[1] - total * planned) / math.sqrt(total * planned * (1 - planned))
    return {
        "srm": two_sided_p(z) < ALARM,
        "unit_randomization": counts.units < total,
        "posttreatment_selection": _unequal_loss(counts.filtered, counts.assigned),
        "interference": facts.supply_use == SHARED_SUPPLY,
        "contamination": _hidden_by(readout, facts.served[1] - facts.served[0]),
        "bots": _explains(readout, facts.data_centre),
    }


def _inference(readout: Readout) -> dict[str, bool]:
    facts, p = readout.facts, readout.overall.p
    gain = Gain.of(readout.overall, facts.sign)
    unsettled = gain.verdict(facts.threshold) == "investigate"
    # With an interval no wider than the threshold, most estimates would settle the matter.
    adjusted_width = 2 * Z_95 * gain.error * math.sqrt(1 - facts.correlation**2)
    adjusting_helps = facts.adjusted == "no" and adjusted_width < 1.3 * facts.threshold
    fewer_sessions = (0.0, (facts.sessions[0] / facts.sessions[1] - 1) * 100)
    return {
        "peeking": facts.days < facts.planned_days and p * (facts.looks + 1) >= ALPHA,
        "multiple_comparisons": p < ALPHA <= p * facts.metrics,
        "winners_curse": p < ALPHA <= p * (len(facts.other_lifts) + 1),
        "harking": facts.plan_date > facts.start,
        "underpowered": unsettled and not adjusting_helps,
        "heavy_tails": _explains(readout, readout.counts.top_share),
        "ratio_metric": facts.denominator == "session" and _explains(readout, fewer_sessions),
        "cuped_missing": unsettled and adjusting_helps,
    }


def _metric(readout: Readout) -> dict[str, bool]:
    facts = readout.facts
    return {
        "longterm_value": facts.followed < facts.horizon,
        "dilution": _hidden_by(readout, facts.reached[1]),
        "twyman": abs(readout.overall.lift) > 3 * facts.largest_lift,
    }


def _time(readout: Readout) -> dict[str, bool]:
    facts = readout.facts
    first, last = (Gain.of(readout.weeks[at], facts.sign) for at in (0, -1))
    levels = [week.control.mean for week in readout.weeks]
    return {
        "novelty_effect": first.low > 0 and first.differs_from(last) and last.low <= 0 <= last.high,
        "seasonality": abs(facts.last_year) >= 15,
        "incomplete_cycles": facts.days % 7 != 0,
        "external_shock": facts.start <= facts.event_date <= facts.end
        and max(levels) > 1.15 * min(levels),
    }


def _segments(readout: Readout) -> dict[str, bool]:
    facts = readout.facts
    worse, better = sorted(Gain.of(row, facts.sign) for row in readout.segments)
    split = better.verdict(facts.threshold) == "ship" and better.differs_from(worse)
    return {
        "segment_conflict": split and worse.high < 0,
        "heterogeneity": split and 0 <= worse.high < facts.threshold,
        "narrow_generalization": facts.audience != facts.rollout,
    }


def _quality(readout: Readout) -> dict[str, bool]:
    facts, counts = readout.facts, readout.counts
    repeated = (facts.events_per_id[0] * 100, facts.events_per_id[1] * 100)
    return {
        "missing_data": _unequal_loss(counts.unlogged, counts.assigned),
        "event_duplication": _explains(readout, repeated),
        "logging_bug": facts.sdk[0] != facts.sdk[1] and _explains(readout, facts.received),
    }


_DOUBTS: tuple[Callable[[Readout], dict[str, bool]], ...] = (
    _assignment,
    _inference,
    _metric,
    _time,
    _segments,
    _quality,
)
