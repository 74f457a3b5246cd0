"""What the raw form promises of its records, read with none of the generator's code."""

import math
import re
from collections import Counter, defaultdict
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unhint.benchmark.analyst import answer, assess
from unhint.benchmark.corpus import generate_rows
from unhint.benchmark.forms import evidence_of
from unhint.errors import InputError

SHARED = ("id", "mechanism", "role", "pair", "twin", "probe", "verdict", "title", "notes")


@pytest.fixture(scope="module")
def rows():
    return list(generate_rows(660, 2, "raw"))


def sentences(row):
    text = re.sub(r"\d+(\.\d+)?", "#", f"{row['plan']}\n{row['log']}")
    return Counter(re.split(r"\n|(?<=\.) ", text))


def cells(row, label):
    line = re.search(rf"^(?:\| )?{re.escape(label)}(.*)", row["tables"], re.MULTILINE)[1]
    return list(map(float, re.findall(r"[\d.]+", line)))


def of(rows, mechanism, role):
    return [row for row in rows if (row["mechanism"], row["role"]) == (mechanism, role)]


@settings(max_examples=5, deadline=None)
@given(cases=st.integers(66, 140), seed=st.integers())
def test_the_forms_share_their_cases_and_the_analyst_gets_every_one(cases, seed):
    raw, checklist = (list(generate_rows(cases, seed, form)) for form in ("raw", "checklist"))
    for one, other in zip(raw[:cases], checklist, strict=True):
        assert [one[name] for name in SHARED] == [other[name] for name in SHARED]
    assert [row["mechanism"] for row in raw[cases:]] == ["missing_evidence"] * (cases // 33 * 2)
    assert [assess(evidence_of(row))[1].verdict for row in raw] == [row["verdict"] for row in raw]


def test_a_trap_and_its_twin_have_the_same_sentences_numbers_aside(rows):
    by_id = {row["id"]: row for row in rows}
    for row in rows:
        if row["twin"]:
            assert sentences(row) == sentences(by_id[row["twin"]])


def test_no_recurring_sentence_goes_with_one_verdict(rows):
    verdicts = defaultdict(Counter)
    for row in rows:
        for sentence in sentences(row):
            verdicts[sentence][row["verdict"]] += 1
    recurring = [each for each in verdicts.values() if each.total() >= 10]
    assert len(recurring) > 100
    assert max(max(each.values()) / each.total() for each in recurring) < 0.7


def test_harder_cases_have_more_decoys_and_every_mechanism_has_each_difficulty(rows):
    traps = [row for row in rows if row["role"] == "trap"]
    assert {(row["difficulty"], len(row["decoys"])) for row in traps} == {
        ("easy", 2),
        ("medium", 3),
        ("hard", 4),
    }
    assert len({(row["mechanism"], row["difficulty"]) for row in traps}) == 3 * 33


@pytest.mark.parametrize("role", ["trap", "twin"])
def test_the_release_built_during_a_change_is_uneven_only_in_the_trap(rows, role):
    gaps = defaultdict(list)
    for row in of(rows, "event_duplication", role):
        after = re.split(r"retried|retry", row["log"])[1]
        control_users, _, test_users, _ = cells(row, re.search(r"[Aa]pp (\d+\.\d+)", after)[1])
        control, test = cells(row, "analysed")
        gap = abs(math.log(control_users / control / (test_users / test)))
        assert (gap > 0.05) == (role == "trap")
        gaps[row["difficulty"]].append(gap)
    assert role == "twin" or fmean(gaps["easy"]) > 1.5 * fmean(gaps["hard"])


def test_lost_events_hide_a_gain_and_so_could_have_changed_the_verdict(rows):
    for row in of(rows, "logging_bug", "trap"):
        versions = [cells(row, each) for each in re.findall(r"[Aa]pp (\d+\.\d+)", row["log"])]
        lifts = [100 * (total / m / (base / n) - 1) for n, base, m, total in versions]
        lift = fmean(lifts, [each[0] for each in versions])
        sign = 1 if re.search(r"(higher|lower) is better", row["plan"])[1] == "higher" else -1
        assert sign * lift > float(re.search(r"gain (?:of|is) ([\d.]+)%", row["plan"])[1])


@pytest.mark.parametrize("role", ["trap", "twin"])
def test_only_the_trap_lacks_the_measure_that_a_rollout_requires(rows, role):
    for row in of(rows, "missing_evidence", role):
        check = re.search(r"Check (\d+) (must|set to blocking)", row["log"])[1]
        required = re.search(rf"{check}(?: defined:|, that a test raises) (.*?\))", row["log"])[1]
        assert (required in row["results"]) == (role == "twin")


@pytest.mark.parametrize("mechanism", ["twyman", "incomplete_cycles", "seasonality"])
def test_only_the_plan_tells_these_traps_from_their_twins(rows, mechanism):
    for trap, twin in zip(of(rows, mechanism, "trap"), of(rows, mechanism, "twin"), strict=True):
        assert (trap["results"], trap["tables"]) == (twin["results"], twin["tables"])
        assert assess(evidence_of(trap | {"plan": twin["plan"]}))[1].verdict == "ship"


def test_a_cap_hides_no_gain_where_the_verdict_is_that_there_is_none(rows):
    flat = [row for row in rows if row["mechanism"] in ("null_effect", "practically_small")]
    capped = [row for row in flat if "heavy_tails" in row["decoys"] and row["verdict"] == "no_ship"]
    assert capped
    for row in capped:
        control, test = cells(row, "mean of top 10")
        assert (test > control) == (
            re.search("(higher|lower) is better", row["plan"])[1] == "lower"
        )


def test_there_are_several_layouts(rows):
    assert len({(row["plan"][0] == "-", row["log"][0], row["results"][6]) for row in rows}) == 18


@settings(max_examples=150, deadline=None)
@given(data=st.data())
def test_damaged_records_get_a_verdict_or_a_clear_error(rows, data):
    text = evidence_of(rows[data.draw(st.integers(0, 65))])
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 80))
    text = text[:start] + data.draw(st.text("0-.,|\n\t x", max_size=3)) + text[end:]
    try:
        expected = assess(text)[1].verdict
    except InputError:
        expected = "investigate"
    assert f'"verdict": "{expected}"' in answer([{"role": "user", "content": text}])
