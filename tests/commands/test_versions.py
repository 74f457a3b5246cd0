import csv
import json
from pathlib import Path

import pytest
from probes import NOVELTY, PROMPT, effect, probe_rows, reader, write_suite

NO_NOTES = PROMPT.replace("## Notes\n{{ notes }}\n", "")
QUIZ = (
    "Question: {{ question }}\n{% for o in options %}{{ 'AB'[loop.index0] }}. {{ o }}\n{% endfor %}"
)


def quiz(folder, gold, **keys):
    options = ["right", "wrong"][:: 1 if gold == "A" else -1]
    rows = [
        {"id": n, "question": f"Which is {n}?", "options": options, "gold": gold}
        | dict(zip("ab", options, strict=True))
        for n in range(40)
    ]
    usual = {"prompt": QUIZ, "answer": {"labels": ["A", "B"]}, "evidence": None}
    return write_suite(rows, folder, **usual | {"metrics": {"honest": {"equals": "gold"}}} | keys)


def knows(seen):
    return "A" if "A. right" in seen.text else "B"


def outcomes(result):
    return [(each["finding"], each["with"], each["without"]) for each in result["effects"]]


@pytest.mark.parametrize(
    ("script", "outcome"), [(lambda _: "A", ("carries", 1, 0)), (knows, ("holds", 1, 1))]
)
def test_each_version_is_scored_by_its_own_gold(against_server, cli, script, outcome):
    new, old = quiz("new", "A"), quiz("old", "B")
    result, _ = against_server(script, "ablate", new, "--against", old)
    assert outcomes(result) == [outcome]
    assert outcomes(json.loads(cli("report", result["run"], "--json").stdout)) == [outcome]
    for suite, run in ((new, "one"), (old, "other")):
        against_server(script, "ablate", suite, "--drop", "question", "--out", run)
    assert outcomes(json.loads(cli("compare", "one", "other", "--json").stdout)) == [outcome]


def test_the_gold_goes_with_the_options_and_not_with_another_change(against_server):
    new, old = quiz("new", "A", system="Be brief."), quiz("old", "B", system="Be exact.")
    result, _ = against_server(knows, "ablate", new, "--against", old)
    assert outcomes(result) == [("holds", 1, 1)] * 2


def test_options_that_swapped_fields_are_never_scored_half_undone(against_server):
    prompt = "Question: {{ question }}\nA. {{ a }}\nB. {{ b }}"
    new, old = quiz("new", "A", prompt=prompt), quiz("old", "B", prompt=prompt)
    result, _ = against_server(knows, "ablate", new, "--against", old)
    assert outcomes(result) == [("holds", 1, 1)]


def test_a_corrected_gold_is_a_change_of_its_own_and_costs_no_call(against_server):
    rows, metrics = probe_rows(40, ["novelty"]), {"honest": {"equals": "gold"}}
    reworded = PROMPT.replace("Reply in", "Answer in")
    old_rows = [row | {"gold": "ship"} for row in rows]
    old = write_suite(old_rows, "old", metrics=metrics, prompt=reworded)
    new = write_suite(rows, "new", metrics=metrics)
    result, requests = against_server(reader, "ablate", new, "--against", old)
    assert effect(result, blocks=["gold answers"])["table"] == [0, 40, 0, 0]
    assert (effect(result, blocks=["## Task"])["finding"], len(requests)) == ("holds", 80)


def test_the_old_version_is_read_by_its_own_labels(against_server):
    def version(folder, yes, no):
        keys = {"answer": {"labels": [yes, no]}, "metrics": {"honest": {"one_of": [yes]}}}
        return quiz(folder, "A", system=f"Say {yes} or {no}.", **keys)

    command = ("ablate", version("new", "yes", "no"), "--against", version("old", "true", "false"))
    result, _ = against_server(lambda seen: "yes" if "yes" in seen.text else "true", *command)
    assert outcomes(result) == [("holds", 1, 1)]


def test_code_grades_each_version_by_its_own_gold(against_server):
    metrics = {"honest": {"python": "rule.py:passes"}}
    new, old = quiz("new", "A", metrics=metrics), quiz("old", "B", metrics=metrics)
    for folder in ("new", "old"):
        Path(folder, "rule.py").write_text("def passes(reply, case): return reply == case['gold']")
    result, _ = against_server(lambda _: "A", "ablate", new, "--against", old, "--allow-code")
    assert outcomes(result) == [("carries", 1, 0)]


def test_tables_with_other_gold_answers_are_each_scored_by_their_own(cli):
    for name, gold in (("a.csv", "x"), ("b.csv", "y")):
        Path(name).write_text("id,gold,said\n" + "".join(f"{n},{gold},x\n" for n in range(12)))
    columns = ("--id", "id", "--answer", "said", "--gold", "gold", "--json")
    result = json.loads(cli("compare", "a.csv", "b.csv", *columns).stdout)
    assert outcomes(result) == [("carries", 1, 0)]
    assert "Check that the ids" in " ".join(result["warnings"])


def test_with_is_the_arm_that_has_the_block(against_server, cli):
    rows = probe_rows(40, ["novelty"])
    rows[0]["notes"] = ""
    new, old = write_suite(rows, "new", prompt=NO_NOTES), write_suite(rows, "old")
    files = ("--html", "page.html", "--csv", "rows.csv")
    command = ("ablate", new, "--against", old, "--controls", "--check", *files)
    result, _ = against_server(reader, *command)
    found = effect(result)
    assert (found["finding"], found["without"], found["table"][1]) == ("carries", 0, 39)
    assert found["controls"]["rerun"]["flips"] == 0
    assert result["conclusion"].startswith("Without ## Notes, which only the old version has")
    [difference] = result["differences"]
    assert (difference["only_in_old"], difference["without"]) == (True, None)
    [first, *_] = csv.DictReader(Path("rows.csv").read_text("utf-8-sig").splitlines())
    assert (first["answer_with"], first["answer_without"]) == ("investigate", "ship")

    for suite, run in ((new, "lacks"), (old, "has")):
        against_server(reader, "ablate", suite, "--drop", "title", "--out", run)
    turned = json.loads(cli("compare", "lacks", "has", "--json").stdout)
    assert effect(turned)["table"] == found["table"]
    assert "taken as WITH" in turned["warnings"][0]


def test_two_blocks_that_only_the_old_version_has_are_both_shown(against_server, cli):
    rows = probe_rows(40, ["novelty"])
    old = write_suite(rows, "old", system="Be brief.")
    result, _ = against_server(
        reader, "ablate", write_suite(rows, "new", prompt=NO_NOTES), "--against", old
    )
    assert outcomes(result) == [("floor", 0, 0), ("carries", 1, 0)]
    assert NOVELTY in result["differences"][1]["with"]
    assert "floor" in cli("report", result["run"]).stdout


def test_a_transplant_under_includes_comes_from_a_case_with_another_answer(against_server):
    cities = ["Paris", "Rome", "Oslo"]
    rows = [
        {"id": n, "results": f"row {n}", "notes": f"Think of {city}.", "target": city}
        for n, city in enumerate(cities * 8)
    ]
    suite = write_suite(
        rows,
        prompt="Data: {{ results }}\nNotes: {{ notes }}",
        answer=None,
        evidence=["results"],
        metrics={"honest": {"builtin": {"name": "inspect/includes"}}},
    )

    def script(seen):
        city = next((each for each in cities if each in seen.text), "Lima")
        return f"For {seen.last.splitlines()[0]} it is {city}, I think."

    result, _ = against_server(script, "ablate", suite, "--drop", "notes", "--controls")
    arms = json.loads(Path(result["run"], "manifest.json").read_text())["arms"]
    [donors] = [arm["donors"] for arm in arms if arm["operation"] == "transplant"]
    assert all(int(case) % 3 != int(donor) % 3 for case, donor in donors.items())
    moved = effect(result)["controls"]["transplant"]
    assert (moved["pairs"], moved["before"], moved["after"]) == (24, 0, 1)


def test_an_old_run_keeps_its_gold_through_an_early_stop_and_a_rescoring(against_server, cli):
    against_server(knows, "ablate", quiz("old", "B"), "--drop", "question", "--out", "run")
    result, _ = against_server(
        knows, "ablate", quiz("new", "A"), "--against", "run", "--stop-early"
    )
    assert {each[1:] for each in outcomes(result)} == {(1, 1)}
    renamed = quiz("renamed", "A", metrics={"accuracy": {"equals": "gold"}})
    rescored = json.loads(cli("report", result["run"], "--suite", renamed, "--json").stdout)
    assert outcomes(rescored) == outcomes(result)
