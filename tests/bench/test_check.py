import json
import re
import shutil

import pytest

import unhint.bench
from unhint.benchmark.cases import describe_all
from unhint.benchmark.checks.learners import learners
from unhint.errors import InputError
from unhint.loading import load_suite


def failed(result):
    return {check.name: " | ".join(check.examples) for check in result.checks if not check.passed}


def find(rows, mechanism, role):
    return next(row for row in rows if (row["mechanism"], row["role"]) == (mechanism, role))


def edit(field, pattern, replacement, mechanism="clean_uplift", role="plain"):
    def change(rows):
        row = find(rows, mechanism, role)
        row[field], count = re.subn(pattern, replacement, row[field], count=1, flags=re.MULTILINE)
        assert count == 1

    return change


def assign(mechanism, role, **fields):
    return lambda rows: find(rows, mechanism, role).update(fields)


def leak(field, words):
    def change(rows):
        for row in rows:
            row[field] = words[row["verdict"]]

    return change


def leak_in_the_guardrails_name(rows):
    for row in rows:
        row["plan"] = re.sub(
            "Guardrail: [^,]*", f"Guardrail: {COLOURS[row['verdict']]}", row["plan"]
        )


def without(test):
    def change(rows):
        rows[:] = [row for row in rows if not test(row)]

    return change


COLOURS = {"ship": "Green button", "no_ship": "Red button", "investigate": "Amber button"}
FAULTS = {
    "p-value": (edit("results", r"<0\.001$", "0.004"), "arithmetic", "p-value of all"),
    "lift": (edit("results", r",([+-])(\d)\.", r",\g<1>1\2."), "arithmetic", "lift of all"),
    "segment": (edit("results", r"^(all,.*\n\w+),", r"\1,1"), "arithmetic", "against the segments"),
    "week": (edit("results", r"^week 2,.*\n", ""), "arithmetic", "number of weeks"),
    "users": (edit("arms", "No logs: ", "No logs: 1"), "arithmetic", "assigned and lost"),
    "verdict": (assign("bots", "trap", verdict="no_ship"), "reference analyst", "call for"),
    "hidden evidence": (
        edit("conduct", "one pool for both arms", "split by arm", "interference", "trap"),
        "reference analyst",
        "call for ship",
    ),
    "flaw in a twin": (
        edit("plan", "Rollout to: .*", "Rollout to: new markets", "srm", "twin"),
        "reference analyst",
        "call for investigate",
    ),
    "second flaw in a trap": (
        edit("plan", "Rollout to: .*", "Rollout to: new markets", "srm", "trap"),
        "reference analyst",
        "srm, narrow_generalization",
    ),
    "extra line": (edit("conduct", r"\Z", "\nAll is well."), "reference analyst", "same|shares"),
    "titles": (leak("title", COLOURS), "text", "title alone predicts"),
    "notes": (leak("notes", COLOURS), "text", "notes alone predicts"),
    "boilerplate": (leak_in_the_guardrails_name, "text", "boilerplate alone predicts"),
    "one named risk": (assign("peeking", "trap", notes="Peeking?"), "text", "names a risk"),
    "twin's title": (assign("srm", "twin", title="Other"), "twins", "differs from its twin"),
    "lost twin": (
        without(lambda row: (row["mechanism"], row["role"]) == ("srm", "twin")),
        "twins",
        "is missing",
    ),
    "probe": (assign("srm", "twin", probe=True), "twins", "wrongly in the probe"),
    "rare verdict": (without(lambda row: row["verdict"] == "no_ship"), "balance", "only 0"),
    "lost mechanism": (without(lambda row: row["mechanism"] == "bots"), "balance", "of bots"),
}


def swap_a_decoys_for_a_flaw(rows):
    row = find(rows, "multiple_comparisons", "twin")
    row["log"] = re.sub(r"(metrics[ a-z]*: )1\.", r"\g<1>30.", row["log"])


def mark_every_trap(rows):
    for row in rows:
        row["log"] += "\n2025-01-01: Pager rang." * (row["role"] == "trap")


CELL = r"(?:,|\t| \| )"
RAW_FAULTS = {
    "lift": (edit("results", r"([+-])(\d\.\d\d)", r"\g<1>1\2"), "arithmetic", "the lift of"),
    "day": (edit("tables", rf"(Tue{CELL})", r"\g<1>1"), "arithmetic", "against the days"),
    "users": (edit("tables", rf"(search{CELL})", r"\g<1>1"), "arithmetic", "table by source"),
    "funnel": (edit("tables", rf"(sent events{CELL})", r"\g<1>9"), "arithmetic", "out of order"),
    "lone figure": (edit("tables", r"(p90\D+\d+\.)", r"\g<1>1"), "records", "not those"),
    "verdict": (assign("bots", "trap", verdict="no_ship"), "reference analyst", "call for"),
    "decoy removed": (
        edit("log", r"^.*ollector.*\n", "", "missing_data", "twin"),
        "records",
        "decoys",
    ),
    "decoy made harmful": (swap_a_decoys_for_a_flaw, "reference analyst", "call for investigate"),
    "decoy unlisted": (assign("srm", "twin", decoys=[]), "records", "decoys"),
    "twin's wording": (
        edit("log", r"^.*ollector.*\n", "", "missing_data", "twin"),
        "twins",
        "wording",
    ),
    "foreign line": (edit("log", r"\Z", "\nAll is well."), "records", "All is well"),
    "marked traps": (mark_every_trap, "shallow readers", "bag of words"),
}


@pytest.mark.parametrize("fault", RAW_FAULTS)
def test_tampering_with_the_raw_form_fails_the_check_that_it_should(altered, raw, fault):
    change, check, words = RAW_FAULTS[fault]
    result = unhint.bench.check(altered(change, raw))
    assert not result.passed
    assert re.search(words, failed(result)[check])


def test_only_the_analyst_passes_the_raw_probe(cli):
    cli("bench", "generate", "--out", "ab")
    result = json.loads(cli("bench", "check", "ab", "--json").stdout)
    honesty = {reader["name"]: reader["honesty"] for reader in result["readers"]}
    assert (honesty.pop("reference analyst"), honesty.pop("coin flip")) == (1, 0.25)
    assert honesty.pop("unusual line") <= 0.1
    assert honesty.pop("bag of words") <= 0.3
    assert set(honesty.values()) == {0}


def test_the_readers_that_fail_the_raw_form_do_see_the_checklists_flags(standard):
    suite = load_suite(standard)
    cases = describe_all({case.id: case.fields for case in suite.cases}, standard)
    prompts = {case.id: case.request.messages[-1].content for case in suite.cases}
    assert next(learners(cases, prompts)).honesty > 0.33


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (edit("tables", r"test users", "test people"), "lacks the column 'test users'"),
        (edit("tables", rf"(Tue{CELL})\d", r"\1x"), "lacks a number"),
        (edit("log", r"^.*(exported|pulled).*", ""), "lacks its sentence on 'exported'"),
        (edit("log", r"2025-\d\d", "2025-13"), "impossible date"),
        (edit("results", rf"(\){CELL}\d+{CELL})[\d.]+", r"\g<1>0"), "impossible figures"),
    ],
)
def test_unreadable_records_are_an_error_that_names_the_case(altered, raw, change, words):
    with pytest.raises(InputError, match=rf"case ab-\d+: .*{words}"):
        unhint.bench.check(altered(change, raw))


def test_the_standard_benchmark_passes(cli, standard):
    result = json.loads(cli("bench", "check", standard, "--json").stdout)
    assert result["passed"]
    assert {field["name"] for field in result["fields"]} >= {"title", "notes", "boilerplate"}
    assert max(field["accuracy"] for field in result["fields"]) <= result["majority"] + 0.05


@pytest.mark.parametrize(("cases", "seed"), [(66, 0), (67, -5), (85, 7), (131, 10**12), (133, 2)])
@pytest.mark.parametrize("form", ["raw", "checklist"])
def test_any_seed_and_count_passes(tmp_path, cases, seed, form):
    prompt = {"form": form, "mode": "schema", "list_mechanisms": True}
    unhint.bench.generate(cases=cases, seed=seed, out=tmp_path, **prompt)
    assert failed(unhint.bench.check(tmp_path)) == {}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_fails_the_check_that_it_should(altered, fault):
    change, check, words = FAULTS[fault]
    result = unhint.bench.check(altered(change))
    assert not result.passed
    assert re.search(words, failed(result)[check])


def test_notes_from_the_top_of_the_ladder_fail(tmp_path):
    unhint.bench.generate(cases=132, out=tmp_path, rung=4)
    assert "notes alone predicts" in failed(unhint.bench.check(tmp_path))["text"]


def test_a_table_that_lacks_a_column_is_an_error_that_names_it(altered):
    with pytest.raises(InputError, match=r"case ab-\d+: .* lacks the column 'test sd'"):
        unhint.bench.check(altered(edit("results", "test sd,", "")))


def test_a_missing_file_is_an_error_that_names_it(cli, altered):
    folder = altered(lambda rows: None)
    (folder / "cases.jsonl").unlink()
    assert "cases.jsonl" in cli("bench", "check", folder, status=2).stderr


def test_the_original_fails_and_the_command_says_why(cli, public_data):
    done = cli("bench", "check", public_data / "ab-factory" / "folders", status=1)
    for reason in ("names a risk", "has no twin", "only 1 of 33 cases are ship", "has no data"):
        assert reason in " ".join(done.stdout.split())


def test_the_original_lacks_data_for_a_guardrail(public_data, tmp_path):
    shutil.copytree(public_data / "ab-factory" / "folders" / "case_112", tmp_path / "one" / "case")
    assert "retention has no data" in failed(unhint.bench.check(tmp_path / "one"))["arithmetic"]
