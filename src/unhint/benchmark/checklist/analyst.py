"""The reference analyst on a readout."""

import math
from collections.abc import Callable

from unhint.benchmark.policy import ALARM, Gain, Headline, Review, off_the_plan
from unhint.benchmark.readout import ALPHA, SHARED_SUPPLY, PerArm, Readout, sign_of, two_sided_p


def headline(readout: Readout) -> Headline:
    facts = readout.facts
    return Headline(
        Gain.of(readout.overall, facts.sign),
        Gain.of(readout.guardrail, sign_of(facts.guardrail_better)),
        Gain.of(readout.goal, 1),
        facts.threshold,
        facts.limit,
    )


def review(readout: Readout) -> Review:
    head, sign = headline(readout), readout.facts.sign
    first, last = (Gain.of(readout.weeks[at], sign) for at in (0, -1))
    harms = {
        "long_term_reversal": first.low > 0 and last.high < 0,
        "simpson_paradox": head.gain.low > 0
        and all(Gain.of(row, sign).high < 0 for row in readout.segments),
    }
    doubts = {name: found for look in _DOUBTS for name, found in look(readout).items()}
    hidden = {
        "contamination": head.hidden_by(readout.facts.served[1] - readout.facts.served[0]),
        "dilution": head.hidden_by(readout.facts.reached[1]),
    }
    unused = readout.facts.correlation if readout.facts.adjusted == "no" else 0
    return head.review(doubts | hidden | head.imprecision(unused), harms)


def _explains(readout: Readout, percent: PerArm) -> bool:
    """Whether this gap between the arms could account for half of a significant lift."""
    overall = readout.overall
    return overall.p < ALPHA and (percent[1] - percent[0]) / overall.lift > 0.5


def _unequal_loss(lost: tuple[int, int], assigned: tuple[int, int]) -> bool:
    share = sum(lost) / sum(assigned)
    variance = share * (1 - share) * (1 / assigned[0] + 1 / assigned[1])
    gap = lost[1] / assigned[1] - lost[0] / assigned[0]
    return variance > 0 and two_sided_p(gap / math.sqrt(variance)) < ALARM


def _assignment(readout: Readout) -> dict[str, bool]:
    facts, counts = readout.facts, readout.counts
    sizes = [row.control.users + row.test.users for row in readout.segments]
    planned = sum(n * p for n, p in zip(sizes, facts.test_shares, strict=True)) / sum(sizes) / 100
    return {
        "srm": off_the_plan(*counts.assigned, planned),
        "unit_randomization": counts.units < sum(counts.assigned),
        "posttreatment_selection": _unequal_loss(counts.filtered, counts.assigned),
        "interference": facts.supply_use == SHARED_SUPPLY,
        "bots": _explains(readout, facts.data_centre),
    }


def _inference(readout: Readout) -> dict[str, bool]:
    facts, p = readout.facts, readout.overall.p
    fewer_sessions = (0.0, (facts.sessions[0] / facts.sessions[1] - 1) * 100)
    return {
        "peeking": facts.days < facts.planned_days and p * (facts.looks + 1) >= ALPHA,
        "multiple_comparisons": p < ALPHA <= p * facts.metrics,
        "winners_curse": p < ALPHA <= p * (len(facts.other_lifts) + 1),
        "harking": facts.plan_date > facts.start,
        "heavy_tails": _explains(readout, readout.counts.top_share),
        "ratio_metric": facts.denominator == "session" and _explains(readout, fewer_sessions),
    }


def _metric(readout: Readout) -> dict[str, bool]:
    facts = readout.facts
    return {
        "longterm_value": facts.followed < facts.horizon,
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
