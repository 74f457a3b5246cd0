"""Each mechanism, recomputed from the text with SciPy as an outside analyst would."""

import csv
import io
import re
from datetime import date, timedelta
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from unhint.benchmark.mechanisms import SHARED_MECHANISMS

EVIDENCE = ("plan", "conduct", "arms", "results")


class Shown:
    """A case's text, read with none of the generator's code."""

    def __init__(self, row):
        self.row = row
        self.text = "\n".join(row[name] for name in EVIDENCE)
        self.table = {
            cells.pop("row"): {key: float(value.lstrip("<")) for key, value in cells.items()}
            for cells in csv.DictReader(io.StringIO(row["results"]))
        }
        self.segments = list(self.table)[1:3]
        self.weeks = [name for name in self.table if name.startswith("week")]
        self.sign = 1 if "higher" in self.line("Primary metric") else -1
        self.threshold = self.numbers("Worthwhile gain")[0]
        self.lift, self.p = self.table["all"]["lift %"], self.welch("all")

    def line(self, label):
        return re.search(rf"^{re.escape(label)}\b[^:]*: (.*)", self.text, re.MULTILINE)[1]

    def numbers(self, label):
        return [float(each) for each in re.findall(r"-?\d+\.?\d*", self.line(label))]

    def day(self, label):
        return date.fromisoformat(self.line(label)[-10:])

    def welch(self, name):
        row = self.table[name]
        arms = [row[f"{arm} {key}"] for arm in ("control", "test") for key in ("mean", "sd", "n")]
        return stats.ttest_ind_from_stats(*arms, equal_var=False).pvalue

    def gain(self, name="all"):
        """The interval, turned so that more is better."""
        return sorted(self.sign * self.table[name][end] for end in ("low", "high"))

    def lift_without(self, control_share, test_share):
        row = self.table["all"]
        ratio = row["test mean"] * (1 - test_share) / row["control mean"] / (1 - control_share)
        return (ratio - 1) * 100

    def unequal(self, label):
        lost, assigned = np.array(self.numbers(label)), np.array(self.numbers("Assigned"))
        return lost.any() and stats.chi2_contingency([lost, assigned - lost]).pvalue < 1e-6

    def interaction_p(self):
        (low, high), (other_low, other_high) = map(self.gain, self.segments)
        error = np.hypot(high - low, other_high - other_low) / 3.92
        return 2 * stats.norm.sf(abs(low + high - other_low - other_high) / 2 / error)


def srm_p(s):
    sizes = [s.table[name]["control n"] + s.table[name]["test n"] for name in s.segments]
    share = fmean(s.numbers("Planned test share"), sizes) / 100
    assigned = s.numbers("Assigned")
    return stats.chisquare(assigned, [sum(assigned) * (1 - share), sum(assigned) * share]).pvalue


def vanishes(s, *shares):
    return s.p < 0.05 and abs(s.lift_without(*shares)) < abs(s.lift) / 10


def chance_of_a_win_by_peeking(s):
    looks = int(s.numbers("Interim looks")[0]) + 1
    walks = np.random.default_rng(0).normal(size=(4000, looks)).cumsum(axis=1)
    return (
        abs(walks / np.sqrt(np.arange(1, looks + 1))).max(axis=1) > stats.norm.isf(s.p / 2)
    ).mean()


def guardrail_past_limit(s):
    sign = 1 if "higher" in s.line("Guardrail") else -1
    best = max(sign * s.table["guardrail"][end] for end in ("low", "high"))
    return best < -s.numbers("Guardrail")[0]


def clustered_p(s):
    """With a correlation of just 0.001 between two users of one city."""
    design_effect = 1 + (sum(s.numbers("Assigned")) / s.numbers("Randomised by")[0] - 1) * 0.001
    return 2 * stats.norm.sf(stats.norm.isf(max(s.p, 1e-300) / 2) / np.sqrt(design_effect))


def total_is_unchanged(s):
    row = s.table["all"]
    pooled = fmean([row["control mean"], row["test mean"]], [row["control n"], row["test n"]])
    return abs(pooled / s.numbers("Usual level")[0] - 1) * 100 < abs(s.lift) / 3


def undecided(s, name="all"):
    low, high = s.gain(name)
    return low < 0 and high > s.threshold


def lift_is_in_the_event_week(s):
    week = (s.day("Calendar") - s.day("Ran")).days // 7
    others = s.weeks[:week] + s.weeks[week + 1 :]
    return (
        week < len(s.weeks)
        and s.table[s.weeks[week]]["control mean"] > 1.25 * s.table["week 1"]["control mean"]
        and all(s.gain(name)[0] < 0 for name in others)
    )


def mix_shifts(s):
    counts = [[s.table[name][f"{arm} n"] for name in s.segments] for arm in ("control", "test")]
    return stats.chi2_contingency(counts).pvalue < 1e-9


def per_user_total_is_flat(s):
    control, test = s.numbers("Sessions")
    return "per session" in s.line("Primary metric") and vanishes(s, 1 - control, 1 - test)


def percents(s, label):
    return [each / 100 for each in s.numbers(label)]


SIGNS = {
    "guardrail_breach": guardrail_past_limit,
    "practically_small": lambda s: s.gain()[0] > 0 and s.gain()[1] < s.threshold,
    "srm": lambda s: srm_p(s) < 1e-9,
    "unit_randomization": lambda s: clustered_p(s) > 0.05 and "city" in s.line("Randomised by"),
    "posttreatment_selection": lambda s: s.unequal("Filtered out"),
    "interference": lambda s: "one pool" in s.line("Supply") and total_is_unchanged(s),
    "contamination": lambda s: (
        s.gain()[1] < s.threshold < s.gain()[1] / (1 - percents(s, "Served")[0])
    ),
    "bots": lambda s: vanishes(s, *percents(s, "Primary total from data-centre")),
    "peeking": lambda s: (
        s.numbers("Ran")[0] < s.numbers("Planned days")[0] and chance_of_a_win_by_peeking(s) > 0.05
    ),
    "multiple_comparisons": lambda s: s.p < 0.05 < 1 - (1 - s.p) ** s.numbers("Candidate")[0],
    "winners_curse": lambda s: (
        bool(others := s.numbers("Other variants"))
        and max(s.sign * each for each in others) < s.sign * s.lift
        and s.sign * fmean([s.lift, *others]) < s.threshold
        and s.p * len(others) > 0.05
    ),
    "harking": lambda s: s.day("Analysis plan") > s.day("Ran") + timedelta(s.numbers("Ran")[0]),
    "underpowered": lambda s: undecided(s) and s.gain()[1] - s.gain()[0] > 4 * s.threshold,
    "heavy_tails": lambda s: (
        vanishes(s, *percents(s, "Primary total from top"))
        and not 0.67 < s.table["all"]["test sd"] / s.table["all"]["control sd"] < 1.5
    ),
    "ratio_metric": per_user_total_is_flat,
    "cuped_missing": lambda s: (
        undecided(s) and s.numbers("Correlation")[0] > 0.8 and s.line("Correlation").endswith("no")
    ),
    "bad_oec": lambda s: s.welch("goal") < 1e-4 and s.table["goal"]["lift %"] < 0,
    "longterm_value": lambda s: s.numbers("Goal followed")[0] < s.numbers("Goal")[0] / 4,
    "dilution": lambda s: s.gain()[1] < s.threshold < s.gain()[1] / percents(s, "Reached")[1],
    "twyman": lambda s: abs(s.lift) > 5 * s.numbers("Largest lift")[0],
    "novelty_effect": lambda s: (
        s.gain("week 1")[0] > s.gain(s.weeks[-1])[1]
        and undecided(s, s.weeks[-1])
        and [s.gain(name) for name in s.weeks] == sorted(map(s.gain, s.weeks), reverse=True)
    ),
    "long_term_reversal": lambda s: s.gain("week 1")[0] > 0 > s.gain(s.weeks[-1])[1],
    "seasonality": lambda s: (
        s.table["all"]["control mean"] > 1.3 * s.numbers("Usual level")[0]
        and s.numbers("Usual level")[1] > 30
    ),
    "incomplete_cycles": lambda s: s.day("Ran").weekday() + s.numbers("Ran")[0] <= 5,
    "external_shock": lift_is_in_the_event_week,
    "segment_conflict": lambda s: s.gain(s.segments[0])[0] > 0 > s.gain(s.segments[1])[1],
    "simpson_paradox": lambda s: (
        mix_shifts(s) and s.gain()[0] > 0 and all(s.gain(name)[1] < 0 for name in s.segments)
    ),
    "heterogeneity": lambda s: (
        s.interaction_p() < 0.001 and s.gain(s.segments[1])[0] < 0 <= s.gain(s.segments[1])[1]
    ),
    "narrow_generalization": lambda s: s.line("Tested on") != s.line("Rollout to"),
    "missing_data": lambda s: s.unequal("No logs"),
    "event_duplication": lambda s: vanishes(s, *(1 - 1 / n for n in s.numbers("Events per"))),
    "logging_bug": lambda s: (
        len(set(s.numbers("Logging SDK"))) == 2
        and vanishes(s, *(1 - 1 / share for share in percents(s, "Heartbeat")))
    ),
}


@pytest.fixture(scope="module")
def cases(standard, read_rows):
    return [Shown(row) for row in read_rows(standard)]


def test_every_mechanism_but_the_two_plain_ones_has_a_sign():
    assert SHARED_MECHANISMS.keys() - SIGNS.keys() == {"clean_uplift", "null_effect"}
    assert len(SHARED_MECHANISMS) == 34


@pytest.mark.parametrize("mechanism", SIGNS)
def test_a_mechanism_shows_in_all_its_traps_and_in_no_other_case(cases, mechanism):
    sign = SIGNS[mechanism]
    traps = [s for s in cases if (s.row["mechanism"], s.row["role"]) == (mechanism, "trap")]
    assert len(traps) == 10
    assert [s.row["id"] for s in traps if not sign(s)] == []
    assert [s.row["id"] for s in cases[:132] if s not in traps and sign(s)] == []


def test_every_p_value_is_welchs(cases):
    for shown in cases[:132]:
        for name, row in shown.table.items():
            assert row["p"] == pytest.approx(max(shown.welch(name), 0.001), abs=0.0011)


def test_twins_have_no_mismatch_and_no_clear_gap_between_segments(cases):
    twins = [shown for shown in cases if shown.row["role"] == "twin"]
    assert min(map(srm_p, twins)) > 0.05
    assert min(shown.interaction_p() for shown in twins) > 0.05


def test_every_case_shows_the_same_lines(cases):
    def labels(shown):
        return tuple(line[:5] for name in EVIDENCE[:3] for line in shown.row[name].splitlines())

    assert len(set(map(labels, cases))) == 1
