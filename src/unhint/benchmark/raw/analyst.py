"""The reference analyst on the records. Each finding sets one place against another."""

import math
from datetime import date
from statistics import fmean

from unhint.benchmark.policy import Gain, Headline, Review, off_the_plan
from unhint.benchmark.raw.records import (
    ANALYSED,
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
    Records,
)
from unhint.benchmark.readout import ALPHA, TOP_USERS, Z_95, PerArm, sign_of

CLEAR = 3  # standard errors, for a difference between parts of the data
UNEQUAL_LOSS = 0.02


def headline(records: Records) -> Headline:
    guardrail = records["guardrail"]
    return Headline(
        Gain.of(records.overall, sign_of(records["metric"]["better"])),
        Gain.of(records.result(guardrail["name"]), sign_of(guardrail["better"])),
        Gain.of(records.result(records["goal"]["name"]), 1),
        records["threshold"]["gain"],
        guardrail["limit"],
    )


def review(records: Records) -> Review:
    case = _Case(records)
    found = case.assignment() | case.inference() | case.coverage() | case.time() | case.segments()
    harms = {name: found.pop(name) for name in ("long_term_reversal", "simpson_paradox")}
    return case.head.review(found | case.recording(), harms)


class _Case:
    def __init__(self, records: Records) -> None:
        self.records, self.head, self.overall = records, headline(records), records.overall
        self.sign = sign_of(records["metric"]["better"])
        self.start: date = records["started"]["day"]
        self.end: date = records["stopped"]["day"]
        self.days = len(records.tables[DAYS])

    def gain(self, means: PerArm) -> float:
        return self.sign * (means[1] / means[0] - 1) * 100

    def explains(self, spurious_lift: float) -> bool:
        """Whether this is over half of a significant lift."""
        return self.overall.p < ALPHA and spurious_lift / self.overall.lift > 0.5

    def lost_unequally(self, before: str, after: str) -> bool:
        had, kept = self.records.arms(FUNNEL, before), self.records.arms(FUNNEL, after)
        return abs(kept[0] / had[0] - kept[1] / had[1]) > UNEQUAL_LOSS

    def mix_explains(self, table: str, kind: str, field: str) -> bool:
        """Whether one arm has more of the row that the log names, and the lift goes with it."""
        records = self.records
        if kind not in records:
            return False
        rest = [row for row in records.tables[table] if row != records[kind][field]]
        users = [records.arms(table, row, "users") for row in rest]
        means = [records.arms(table, row, "mean") for row in rest]
        control, test = (fmean([m[at] for m in means], [n[at] for n in users]) for at in (0, 1))
        planned = self.overall.test.users / (self.overall.control.users + self.overall.test.users)
        uneven = off_the_plan(*records.arms(table, records[kind][field], "users"), planned)
        return uneven and self.explains(self.overall.lift - (test / control - 1) * 100)

    def assignment(self) -> dict[str, bool]:
        records, split = self.records, self.records["split"]
        sizes = [sum(records.arms(SEGMENTS, split[at], "users")) for at in ("first", "second")]
        planned = fmean([split["one"], split["other"]], sizes) / 100
        rekeyed = "rekeyed" in records and records["rekeyed"]
        merged = "merged" in records and records["merged"]
        exposed = 100.0
        if "built in" in records:
            users = records.arms(VERSIONS, records["built in"]["version"], "users")
            exposed -= 100 * users[0] / self.overall.control.users
        return {
            "srm": off_the_plan(*records.arms(FUNNEL, ASSIGNED), planned),
            "unit_randomization": bool(
                rekeyed and rekeyed["id"] == records["layer"]["id"] and rekeyed["day"] <= self.end
            ),
            "posttreatment_selection": self.lost_unequally(LOGGED, ANALYSED)
            or ("dormant" in records and records["dormant"]["end"] >= self.start),
            "interference": bool(
                merged
                and {merged["one"], merged["other"]}
                == {records["pools"]["control"], records["pools"]["test"]}
                and merged["day"] <= self.end
            ),
            "contamination": self.head.hidden_by(exposed),
        }

    def inference(self) -> dict[str, bool]:
        records, overall = self.records, self.overall
        planned = (records["length"]["end"] - self.start).days + 1
        by_rule = (
            "stopping" in records
            and 2 * self.days == planned
            and overall.p < records["stopping"]["bound"]
        )
        metrics = 1
        if "extended" in records and records["extended"]["id"] == records["scorecard"]["id"]:
            metrics = records["extended"]["count"]
        designs = records["picked"]["count"] if self.since_start("picked") else 1
        unused = records["correlation"]["r"] if self.since_start("adjusting") else 0
        tops = [min(top, records["cap"]["cap"]) for top in records.arms(PERCENTILES, TOP)]
        from_top = TOP_USERS * (tops[1] / overall.test.users - tops[0] / overall.control.users)
        sessions = fmean(c / t - 1 for c, t in records.column(SEGMENTS, "sessions per user-day"))
        return self.head.imprecision(unused) | {
            "peeking": self.days < planned and not by_rule,
            "multiple_comparisons": overall.p < ALPHA <= overall.p * metrics,
            "winners_curse": overall.p < ALPHA <= overall.p * designs,
            "harking": self.since_start("rewritten"),
            "heavy_tails": self.explains(100 * from_top / overall.control.mean),
            "ratio_metric": records["metric"]["per"] == "session" and self.explains(100 * sessions),
        }

    def since_start(self, kind: str) -> bool:
        return kind in self.records and self.records[kind]["day"] >= self.start

    def coverage(self) -> dict[str, bool]:
        records = self.records
        reached = 100 * records.arms(FUNNEL, REACHED)[1] / self.overall.test.users
        unmet = False
        if "required" in records:
            name, limit = records["required"]["name"], records["required"]["limit"]
            unmet = name not in records.tables[RESULTS] or records.result(name).high > limit
        return {
            "longterm_value": (records["exported"]["day"] - self.start).days
            < records["goal"]["days"],
            "dilution": self.head.hidden_by(reached),
            "twyman": abs(self.overall.lift) > 3 * records["record"]["lift"],
            "narrow_generalization": len(self.audiences()) > 1,
            "missing_evidence": unmet and self.head.verdict == "ship",
        }

    def audiences(self) -> set[str | None]:
        """Those tested, and those whom a rollout would reach."""
        records = self.records
        if "lists" not in records:
            return {records["audience"]["audience"], records["audience"]["rollout"]}
        lists = records.statements.get("list", [])
        holds = {each.values["id"]: each.values["audience"] for each in lists}
        holds[records["copied"]["id"]] = holds.get(records["copied"]["of"])
        return {holds.get(records["lists"][which]) for which in ("tested", "target")}

    def time(self) -> dict[str, bool]:
        records, threshold = self.records, self.head.threshold
        days = records.column(DAYS, "mean")
        weeks = [
            self.gain((sum(c for c, _ in week), sum(t for _, t in week)))
            for week in (days[at : at + 7] for at in range(0, len(days), 7))
        ]
        beyond_noise = CLEAR * self.head.gain.error * math.sqrt(len(weeks))
        fades = weeks[0] - weeks[-1] > beyond_noise and weeks[-1] < threshold
        one_week = False
        if self.since_start("event") and records["event"]["day"] <= self.end:
            others = list(weeks)
            during = others.pop((records["event"]["day"] - self.start).days // 7)
            one_week = during - fmean(others) > beyond_noise and fmean(others) < threshold
        return {
            "novelty_effect": fades and weeks[-1] > -threshold,
            "long_term_reversal": fades and weeks[-1] <= -threshold,
            "seasonality": records["peak"]["start"] <= self.end
            and self.start <= records["peak"]["end"],
            "incomplete_cycles": self.days % 7 != 0,
            "external_shock": one_week,
        }

    def segments(self) -> dict[str, bool]:
        """A segment's error is the whole test's, widened for its fewer users."""
        whole, gains = self.overall.control.users + self.overall.test.users, []
        for row in self.records.tables[SEGMENTS]:
            gain = self.gain(self.records.arms(SEGMENTS, row, "mean"))
            users = sum(self.records.arms(SEGMENTS, row, "users"))
            half = Z_95 * self.head.gain.error * math.sqrt(whole / users)
            gains.append(Gain(gain, gain - half, gain + half))
        worse, better = min(gains), max(gains)
        apart = better.estimate - worse.estimate > CLEAR * math.hypot(better.error, worse.error)
        split = apart and better.verdict(self.head.threshold) == "ship"
        harmed = worse.high < 0 and worse.estimate < -self.head.threshold / 2
        return {
            "segment_conflict": split and harmed,
            "heterogeneity": split and not harmed and worse.high < self.head.threshold,
            "simpson_paradox": self.head.gain.low > 0 and better.high < 0,
        }

    def recording(self) -> dict[str, bool]:
        return {
            "missing_data": self.lost_unequally(ASSIGNED, LOGGED),
            "bots": self.mix_explains(SOURCES, "scripted", "source"),
            "event_duplication": self.mix_explains(VERSIONS, "resends", "version"),
            "logging_bug": self.mix_explains(VERSIONS, "batches", "version"),
        }
