"""The reference analyst on the records. Each finding sets one place against another."""

import math
from datetime import date, timedelta
from statistics import fmean

from unhint.benchmark.policy import Gain, Headline, Review, off_the_plan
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
    Records,
)
from unhint.benchmark.readout import ALPHA, TOP_USERS, Z_95, PerArm, sign_of

CLEAR = 3  # standard errors, for a difference between parts of the data
UNEQUAL_LOSS = 0.01
YEAR = timedelta(365)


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
        self.days = (self.end - self.start).days + 1

    def gain(self, means: PerArm) -> float:
        return self.sign * (means[1] / means[0] - 1) * 100

    def explains(self, spurious_lift: float) -> bool:
        """Whether this is over half of a significant lift."""
        return self.overall.p < ALPHA and spurious_lift / self.overall.lift > 0.5

    def lost_unequally(self, before: str, after: str) -> bool:
        had, kept = self.records.arms(FUNNEL, before), self.records.arms(FUNNEL, after)
        return abs(kept[0] / had[0] - kept[1] / had[1]) > UNEQUAL_LOSS

    def version_with(self, kind: str) -> str | None:
        """The release that was built while this change was on the main branch."""
        for change in self.records.where(kind):
            for undone in self.records.where("reverted", id=change["id"]):
                for release in self.records.where("release"):
                    if change["day"] < release["day"] < undone["day"]:
                        return str(release["version"])
        return None

    def scripted(self) -> str:
        partners = self.records.where("network", of=self.records["scripted"]["id"])
        return f"partner {partners[0]['id']:.0f}"

    def counts(self, link: str, kind: str) -> list[float]:
        """Of what the test's own layer or scorecard leads to."""
        links = self.records.where(link, id=self.records["setup"][link])
        return [each["count"] for to in links for each in self.records.where(kind, id=to["of"])]

    def mix_explains(self, table: str, suspect: str | None) -> bool:
        """Whether one arm has more of this row, and the lift goes with it."""
        records = self.records
        if suspect is None:
            return False
        rest = [row for row in records.tables[table] if row != suspect]
        users = [records.arms(table, row, "users") for row in rest]
        means = [records.means(table, row) for row in rest]
        control, test = (fmean([m[at] for m in means], [n[at] for n in users]) for at in (0, 1))
        planned = self.overall.test.users / (self.overall.control.users + self.overall.test.users)
        uneven = off_the_plan(*records.arms(table, suspect, "users"), planned)
        return uneven and self.explains(self.overall.lift - (test / control - 1) * 100)

    def assignment(self) -> dict[str, bool]:
        records, split = self.records, self.records["split"]
        sizes = [sum(records.arms(SEGMENTS, split[at], "users")) for at in ("first", "second")]
        planned = fmean([split["one"], split["other"]], sizes) / 100
        control, test = (records.where("depot", id=records["pools"][arm]) for arm in ARMS)
        snapshots = [
            each["day"]
            for query in records.where("dormant")
            for each in records.where("snapshot", id=query["of"])
        ]
        exposed = 100.0
        if version := self.version_with("built in"):
            users = records.arms(VERSIONS, version, "users")
            exposed -= 100 * users[0] / self.overall.control.users
        return {
            "srm": off_the_plan(*records.arms(FUNNEL, ASSIGNED), planned),
            "unit_randomization": any(
                count < self.overall.test.users for count in self.counts("layer", "column")
            ),
            "posttreatment_selection": self.lost_unequally(LOGGED, ANALYSED)
            or any(day >= self.start for day in snapshots),
            "interference": any(one["of"] == other["of"] for one in control for other in test),
            "contamination": self.head.hidden_by(exposed),
        }

    def inference(self) -> dict[str, bool]:
        records, overall = self.records, self.overall
        planned = records["length"]["days"]
        by_rule = 2 * self.days == planned and overall.p < records["stopping"]["bound"]
        metrics = max(self.counts("scorecard", "group"), default=1)
        runs = records.where("arms", id=records["setup"]["run"])
        designs = max((run["count"] - 1 for run in runs), default=1)
        revisions = records.where("revised", id=records["hypothesis"]["of"])
        unused = records["correlation"]["r"] if self.since_start("adjusting") else 0
        tops = [min(top, records["cap"]["cap"]) for top in records.arms(PERCENTILES, TOP)]
        from_top = TOP_USERS * (tops[1] / overall.test.users - tops[0] / overall.control.users)
        visits, users = (records.column(SEGMENTS, each) for each in ("sessions", "users"))
        sessions = fmean(c / n * m / t - 1 for (c, t), (n, m) in zip(visits, users, strict=True))
        return self.head.imprecision(unused) | {
            "peeking": self.days < planned and not by_rule,
            "multiple_comparisons": overall.p < ALPHA <= overall.p * metrics,
            "winners_curse": overall.p < ALPHA <= overall.p * designs,
            "harking": any(each["day"] >= self.start for each in revisions),
            "heavy_tails": self.explains(100 * from_top / overall.control.mean),
            "ratio_metric": records["metric"]["per"] == "session" and self.explains(100 * sessions),
        }

    def since_start(self, kind: str) -> bool:
        return kind in self.records and self.records[kind]["day"] >= self.start

    def coverage(self) -> dict[str, bool]:
        records = self.records
        reached = 100 * records.arms(FUNNEL, REACHED)[1] / self.overall.test.users
        unmet = any(
            check["name"] not in records.tables[RESULTS]
            or records.result(check["name"]).high > check["limit"]
            for rule in records.where("blocking")
            for check in records.where("check", id=rule["id"])
        )
        change = abs(self.overall.test.mean - self.overall.control.mean)
        return {
            "longterm_value": (records["exported"]["day"] - self.start).days
            < records["goal"]["days"],
            "dilution": self.head.hidden_by(reached),
            "twyman": change > 4 * records["record"]["change"],
            "narrow_generalization": len(self.audiences()) > 1,
            "missing_evidence": unmet and self.head.verdict == "ship",
        }

    def audiences(self) -> set[str | None]:
        """Those tested, and those whom a rollout would reach."""
        records = self.records
        if "lists" not in records:
            return {records["audience"]["audience"], records["audience"]["rollout"]}
        holds = {each["id"]: each["audience"] for each in records.where("list")}
        holds[records["copied"]["id"]] = holds.get(records["copied"]["of"])
        return {holds.get(records["lists"][which]) for which in ("tested", "target")}

    def time(self) -> dict[str, bool]:
        records, threshold = self.records, self.head.threshold
        days = records.column(DAYS, "mean")
        length = len(days) * 7 // self.days  # of a week, as measured
        weeks = [
            self.gain((sum(c for c, _ in week), sum(t for _, t in week)))
            for week in (days[at : at + length] for at in range(0, len(days), length))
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
            "seasonality": records["peak"]["start"] + YEAR <= self.end
            and self.start <= records["peak"]["end"] + YEAR,
            "incomplete_cycles": length < 7 and records["usual"]["weekend"] > 0,
            "external_shock": one_week,
        }

    def segments(self) -> dict[str, bool]:
        """A segment's error is the whole test's, widened for its fewer users."""
        whole, gains = self.overall.control.users + self.overall.test.users, []
        for row in self.records.tables[SEGMENTS]:
            gain = self.gain(self.records.means(SEGMENTS, row))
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
            "bots": "scripted" in self.records and self.mix_explains(SOURCES, self.scripted()),
            "event_duplication": self.mix_explains(VERSIONS, self.version_with("resends")),
            "logging_bug": self.mix_explains(VERSIONS, self.version_with("batches")),
        }
