"""The verdict policy as arithmetic, whichever form the figures were read from."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from unhint.benchmark.readout import Z_95, Row, Verdict, two_sided_p

ALARM = 0.001  # the level for diagnostic tests, of which every case gets many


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


class Headline(NamedTuple):
    """The three results that the plan names, and its bounds on them, in percent."""

    gain: Gain
    guardrail: Gain
    goal: Gain
    threshold: float
    limit: float

    @property
    def verdict(self) -> Verdict:
        return self.gain.verdict(self.threshold)

    @property
    def naive(self) -> Verdict:
        """Significant, over the threshold and inside the guardrail's limit; or else no."""
        intact = self.guardrail.estimate >= -self.limit
        return "ship" if self.verdict == "ship" and intact else "no_ship"

    def hidden_by(self, exposed: float) -> bool:
        """Whether a worthwhile gain seems ruled out only because this few percent felt it."""
        return self.gain.high < self.threshold and self.gain.high * 100 >= self.threshold * exposed

    def imprecision(self, unused_correlation: float) -> dict[str, bool]:
        # With an interval no wider than the threshold, most estimates would settle the matter.
        width = 2 * Z_95 * self.gain.error * math.sqrt(1 - unused_correlation**2)
        adjusting_helps = unused_correlation > 0 and width < 1.3 * self.threshold
        unsettled = self.verdict == "investigate"
        return {
            "underpowered": unsettled and not adjusting_helps,
            "cuped_missing": unsettled and adjusting_helps,
        }

    def review(self, doubts: Mapping[str, bool], harms: Mapping[str, bool]) -> Review:
        """Doubt about the data outranks harm seen in them, and harm outranks the headline."""
        harms = {
            "guardrail_breach": self.guardrail.high < -self.limit,
            "practically_small": self.gain.low > 0 and self.gain.high < self.threshold,
            "bad_oec": self.gain.low > 0 and self.goal.high < 0,
            **harms,
        }
        flaws = tuple(name for name, found in {**doubts, **harms}.items() if found)
        if flaws:
            return Review("investigate" if any(doubts.values()) else "no_ship", flaws)
        unsure = self.verdict == "ship" and self.guardrail.low < -self.limit
        return Review("investigate" if unsure else self.verdict, ())


def off_the_plan(control: float, test: float, planned_share: float) -> bool:
    total = control + test
    error = math.sqrt(total * planned_share * (1 - planned_share))
    return two_sided_p((test - total * planned_share) / error) < ALARM
