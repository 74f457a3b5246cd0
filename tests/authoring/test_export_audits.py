"""`export` of an audit: what it named goes, and an audit of the export does not name it again."""

import json
import shlex
from pathlib import Path

import pytest
import yaml
from experiment.test_shuffle import shown, suite_of
from probes import verdict, write_suite

from unhint.loading import load_suite

PROMPT = "## Report\n{{ report }}\n\n## Task\nGive a verdict in JSON."
RIGHT = {"right": {"equals": "gold"}}


def reports(remark, count=120, **keys):
    rows = []
    for at in range(count):
        gold = ("ship", "no_ship")[at % 2]
        report = f"See row {at}: it moved by {at * 7 % 23}. {remark(at, gold)}It ran {at + 5} days."
        rows.append({"id": at, "report": report, "gold": gold})
    return write_suite(rows, prompt=PROMPT, evidence="report", metrics=RIGHT, **keys)


def exported(cli, run, *flags):
    return json.loads(cli("export", run, "--out", "fixed", "--json", *flags).stdout)


def prompts(source):
    return [case.request.messages for case in load_suite(Path(source)).cases]


def test_only_the_sentence_leaves_the_evidence(against_server, cli):
    def model(seen):
        return verdict("no_ship" if "is no_ship" in seen.text else "ship")

    clean = prompts(reports(lambda *_: ""))
    suite = reports(lambda at, gold: f"The verdict is {gold}. " if at % 5 else "")
    audit, _ = against_server(model, "audit", suite)
    result = exported(cli, audit["run"])

    assert audit["verdict"] == "hint"
    assert prompts("fixed") == clean
    assert set(result["unrepaired"]) == {str(at) for at in range(0, 120, 5)}
    assert yaml.safe_load(Path("fixed/suite.yaml").read_text())["prompt"] == PROMPT
    again, _ = against_server(model, "audit", "fixed")
    assert "hint" not in {effect["reading"] for effect in again["effects"]}
    assert again["calls"]["reused"] > 0


def test_every_copy_goes_from_a_suite_too_large_to_draw_on_whole(against_server, cli):
    def remark(at, _):
        is_wrong = at % 11 == 0
        return f"The verdict is {('ship', 'no_ship')[(at + is_wrong) % 2]}. "

    def model(seen):
        return verdict("no_ship" if "is no_ship" in seen.text else "ship")

    clean = prompts(reports(lambda *_: "", 2100))
    audit, _ = against_server(model, "audit", reports(remark, 2100))

    assert exported(cli, audit["run"])["unrepaired"] == []
    assert prompts("fixed") == clean


FACT = "The team likes tea. "
SUSPECTS = {
    "recurring": lambda at, _: "The team likes no risk. " * (at % 2),
    "with a wildcard": lambda _, gold: f"The team likes {gold}. ",
    "uniquely worded": lambda at, gold: f"Mr {'ab'[at % 2] * (at + 2)} likes {gold} today. ",
}


@pytest.mark.parametrize("kind", SUSPECTS)
def test_a_suspect_goes_only_by_the_name_in_its_advice(against_server, cli, kind):
    def model(seen):
        return verdict("no_ship" if "likes no" in seen.text else "ship")

    clean = prompts(reports(lambda *_: FACT, 60))
    suite = reports(lambda *case: SUSPECTS[kind](*case) + FACT, 60)
    audit, _ = against_server(model, "audit", suite)
    [export] = [each for step in audit["next_steps"] if "export" in (each := step["command"] or "")]
    name = shlex.split(export.partition("--drop")[2])[0]

    said = cli("export", audit["run"], "--out", "fixed", status=2).stderr
    assert f"--drop {shlex.quote(name)}" in " ".join(said.split())
    assert exported(cli, audit["run"], "--drop", name)["removed"] == [name]
    assert prompts("fixed") == clean


def test_cases_that_stand_in_the_examples_are_set_aside(against_server, cli):
    def model(seen):
        *examples, asked = (text for _, text in seen.messages)
        at = int(asked.partition("row ")[2].partition(":")[0] or 0)
        knows = at > 40 or any(f"row {at}:" in text for text in examples)
        return verdict("no_ship" if knows and at % 2 else "ship")

    rows = [case.fields for case in load_suite(reports(lambda *_: "")).cases]
    held = [row for row in rows if row["id"] % 2 and row["id"] < 40]
    examples = [{"user": row["report"], "assistant": verdict(row["gold"])} for row in held]
    audit, _ = against_server(model, "audit", reports(lambda *_: "", examples=examples))
    result = exported(cli, audit["run"])

    assert (result["removed"], result["cases"]) == ([], 100)
    assert result["set_aside"] == {"in the examples": 20}
    assert yaml.safe_load(Path("fixed/suite.yaml").read_text())["examples"] == examples


def test_an_audits_mark_and_favoured_place_are_repaired(against_server, cli):
    def marked(row):
        at = row["id"]
        return row | {
            "choices": [f"{at}t" + " (correct)" * (at % 3 == 0), f"{at}f", f"{at}o", f"{at}w"]
        }

    def model(seen):
        options = shown(seen.text) or [("A", "")]
        return max(options, key=lambda each: "(correct)" in each[1])[0]

    suite_of("list", 120, change=marked)
    audit, _ = against_server(model, "audit", "suite.yaml", "--needs", "question")
    result = exported(cli, audit["run"])

    assert (audit["verdict"], result["marks"], result["dealt"]) == ("shortcut", ["(correct)"], 120)
    assert load_suite(Path("fixed")).needs == ("question",)
    again, _ = against_server(model, "audit", "fixed")
    assert "shortcut" not in {effect["finding"] for effect in again["effects"]}
