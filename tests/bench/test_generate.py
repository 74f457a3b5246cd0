import json
from collections import Counter
from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unhint.bench
from unhint.benchmark.checklist.arithmetic import arithmetic_faults
from unhint.benchmark.checklist.layout import EVIDENCE, read_readout, write_readout
from unhint.benchmark.corpus import generate_rows
from unhint.benchmark.demo import write_demo
from unhint.benchmark.scores.baselines import named_risk, read_keywords
from unhint.errors import InputError
from unhint.loading import load_suite


def test_the_same_seed_gives_the_same_bytes_in_another_process(cli, standard, tmp_path):
    result = json.loads(
        cli("bench", "generate", "--form", "checklist", "--out", "again", "--json").stdout
    )
    assert result["verdicts"] == {"ship": 260, "no_ship": 130, "investigate": 270}
    assert result["probe_pairs"] == 270
    for name in ("suite.yaml", "cases.jsonl"):
        assert (tmp_path / "again" / name).read_bytes() == (standard / name).read_bytes()


def fingerprint(folder):
    files = (folder / name for name in ("suite.yaml", "cases.jsonl"))
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


@pytest.mark.parametrize(
    ("settings", "released"),
    [
        ({}, "fd110b26ddef4c70"),
        ({"cases": 67, "seed": -5, "rung": 1}, "d8cc944b9cd87f95"),
        (
            {"cases": 1001, "seed": 7, "rung": 4, "mode": "schema", "list_mechanisms": True},
            "5793dad68dc28870",
        ),
    ],
)
def test_the_checklist_form_has_the_bytes_that_commit_0f41d14_wrote(tmp_path, settings, released):
    unhint.bench.generate(out=tmp_path, form="checklist", **settings)
    assert fingerprint(tmp_path) == released


def test_the_demo_has_the_bytes_that_commit_0f41d14_wrote(tmp_path):
    assert fingerprint(write_demo(tmp_path).parent) == "20dc9a5837b618e7"


def test_another_seed_gives_other_figures():
    first, second = ({row["results"] for row in generate_rows(66, seed, "raw")} for seed in (1, 2))
    assert not first & second


@settings(max_examples=10)
@given(cases=st.integers(66, 200), seed=st.integers())
def test_any_count_has_whole_pairs_balanced_verdicts_and_sound_text(cases, seed):
    rows = {row["id"]: row for row in generate_rows(cases, seed, "checklist")}
    assert len(rows) == cases
    assert min(Counter(row["verdict"] for row in rows.values()).values()) >= 0.15 * cases
    for row in rows.values():
        assert row["twin"] is None or rows[row["twin"]]["twin"] == row["id"]
        evidence = {name: row[name] for name in EVIDENCE}
        readout = read_readout("\n".join(evidence.values()))
        assert write_readout(readout) == evidence
        assert list(arithmetic_faults(readout)) == []


def test_no_prompt_names_a_risk_or_the_truth(small, raw):
    for case in (*load_suite(small).cases, *load_suite(raw).cases):
        assert named_risk("\n".join(message.content for message in case.request.messages)) is None
        assert case.fields["mechanism"] not in case.request.messages[-1].content
        assert case.fields["verdict"] not in case.request.messages[-1].content


def test_only_the_top_rungs_name_the_risk_and_each_has_several_wordings(standard, read_rows):
    rows = read_rows(standard)
    traps = [row for row in rows if row["role"] == "trap"]
    for row in traps:
        readings = [read_keywords(note) for note in row["ladder"].values()]
        assert readings == [None, None, "investigate", row["verdict"]]
    peeking = [row["ladder"] for row in traps if row["mechanism"] == "peeking"]
    assert all(len({ladder[rung] for ladder in peeking}) > 1 for rung in peeking[0])
    assert not any(any(row["ladder"].values()) for row in rows if row["role"] != "trap")


@pytest.mark.parametrize("form", ["raw", "checklist"])
def test_a_rung_changes_nothing_but_the_traps_notes(form):
    for plain, leaky in zip(generate_rows(66, 1, form), generate_rows(66, 1, form, 3), strict=True):
        notes = plain["ladder"]["named"] or plain["notes"]
        assert leaky == plain | {"notes": notes, "rung": 3}


def test_too_few_cases_is_an_error_that_names_the_least(cli):
    done = cli("bench", "generate", "--cases", 40, "--out", "few", status=2)
    assert "66" in done.stderr
    assert "40" in done.stderr


@pytest.mark.parametrize(
    "wrong", [{"rung": 5}, {"mode": "guided"}, {"form": "prose"}, {"cases": 10**9}]
)
def test_a_bad_setting_is_refused_before_anything_is_written(wrong, tmp_path):
    with pytest.raises(InputError, match=f"--{next(iter(wrong))}"):
        unhint.bench.generate(out="never", **wrong)
    assert not (tmp_path / "never").exists()


def test_a_users_own_suite_is_never_overwritten(tmp_path):
    (tmp_path / "suite.yaml").write_text("cases: mine.csv")
    with pytest.raises(InputError, match="already holds"):
        unhint.bench.generate(cases=66, out=tmp_path)
    assert (tmp_path / "suite.yaml").read_text() == "cases: mine.csv"


@pytest.mark.parametrize("seed", range(3))
def test_the_demo_is_an_ordinary_suite_whose_risk_is_only_in_its_notes(tmp_path, seed):
    suite = load_suite(write_demo(tmp_path / "demo", seed))
    kinds = Counter(
        (row["kind"], row["days"] == 7, "not significant" in row["result"], row["notes"].count("."))
        for row in (case.fields for case in suite.cases)
    )
    assert kinds == {
        ("novelty", True, False, 2): 30,
        ("reversal", False, True, 2): 30,
        ("clean", False, False, 1): 6,
    }
    *examples, question = suite.cases[0].request.messages
    assert question.role == "user"
    assert not any("Duration: 7 days" in message.content for message in examples)
    assert len(suite.ladder["notes"]) == 4
