import json
from pathlib import Path

import pytest
import yaml
from probes import (
    HELD_BACK,
    NOVELTY,
    PROMPT,
    article_suite,
    effect,
    probe_rows,
    reader,
    row_number,
    verdict,
    write_suite,
)


def test_export_removes_the_hint_and_sets_the_free_points_aside(against_server, cli):
    result, _ = against_server(reader, "audit", article_suite(metrics=HELD_BACK))
    exported = json.loads(cli("export", result["run"], "--out", "fixed", "--json").stdout)
    assert (exported["removed"], exported["set_aside"]) == (["notes"], {"reversal": 30})
    assert (exported["cases"], len(exported["relabel"])) == (30, 30)
    assert [(each["before"], each["after"]) for each in exported["scores"]] == [(1, 0)]
    assert NOVELTY not in Path("fixed/cases.jsonl").read_text()
    prompt = yaml.safe_load(Path("fixed/suite.yaml").read_text())["prompt"]
    assert prompt == PROMPT.replace("## Notes\n{{ notes }}\n", "")
    assert len(Path("fixed/set_aside.jsonl").read_text().splitlines()) == 30
    assert "not empty" in cli("export", result["run"], "--out", "fixed", status=2).stderr
    assert "after" in cli("export", result["run"], "--out", "again").stdout


@pytest.mark.parametrize(
    "keys",
    [
        {"prompt": "{{ results }}\n{% if notes %}\nRemarks follow.\n{{ notes }}\n{% endif %}\nGo."},
        {"prompt": "Title: {{ title }}, Notes: {{ notes }}, Data: {{ results }}", "id": None},
        {"prompt": None, "messages": "chat"},
    ],
)
def test_an_exported_suite_sends_the_prompts_that_were_measured(against_server, cli, keys):
    rows = probe_rows(12, ["novelty"])
    for row in rows if "messages" in keys else ():
        row["chat"] = [
            {"role": "user", "content": f"Notes: {row['notes']}\nData: {row['results']}"}
        ]
    suite = write_suite(rows, evidence=["results"], **keys)
    result, requests = against_server(reader, "ablate", suite, "--drop", "notes")
    cli("export", result["run"], "--out", "fixed")
    shown = json.loads(cli("show", "fixed", "--json").stdout)
    measured = {seen.last for seen in requests if NOVELTY not in seen.text}
    assert shown["messages"][-1]["content"] in measured
    assert NOVELTY not in Path("fixed/cases.jsonl").read_text()


def test_an_exported_suite_still_finds_its_code(against_server, cli):
    suite = write_suite(probe_rows(12), "own", metrics={"honest": {"python": "rule.py:passes"}})
    Path("own/rule.py").write_text("def passes(reply, case): return 'investigate' in reply")
    result, _ = against_server(reader, "ablate", suite, "--drop", "notes", "--allow-code")
    cli("export", result["run"], "--out", "fixed")
    result, _ = against_server(reader, "ablate", "fixed", "--drop", "title", "--allow-code")
    assert (effect(result)["with"], result["calls"]["reused"]) == (0, 24)


def test_before_and_after_are_on_the_same_cases_after_an_early_stop(against_server, cli):
    def model(seen):
        return verdict("investigate" if NOVELTY in seen.text and row_number(seen) % 5 else "ship")

    result, _ = against_server(model, "audit", write_suite(probe_rows(300, ["novelty"])))
    [score] = json.loads(cli("export", result["run"], "--out", "fixed", "--json").stdout)["scores"]
    assert 0 < score["answered_before"] == score["answered_after"] < 300
    assert (score["before"] > 0.5, score["after"]) == (True, 0)


@pytest.mark.parametrize(
    ("field", "prompt", "filler", "reason"),
    [
        ("option_b", "{{ results }}\n1) Ship it\n2) {{ option_b }}", "", "answer option"),
        ("second", "{{ results }}\nA. Ship it\nB. {{ second }}", "", "answer option"),
        ("context", "{{ context }}\nData: {{ results }}", "", "whole context"),
        ("found", "{{ found }}\nData: {{ results }}", "Traffic was even. " * 40, "whole context"),
    ],
)
def test_an_option_or_a_whole_context_stays(against_server, cli, field, prompt, filler, reason):
    rows = [row | {field: filler + row["notes"]} for row in probe_rows(12, ["novelty"])]
    suite = write_suite(rows, prompt=prompt, evidence=["results"])
    result, _ = against_server(reader, "ablate", suite, "--drop", field)
    said = cli("export", result["run"], "--out", "fixed", status=2).stderr
    assert (f"{field} stays" in said, reason in said, Path("fixed").exists()) == (True, True, False)


def test_free_points_are_set_aside_while_the_context_stays(against_server, cli):
    rows = [row | {"context": row["notes"]} for row in probe_rows()]
    prompt = "{{ context }}\nData: {{ results }}"
    suite = write_suite(rows, prompt=prompt, evidence=["results"], by="kind", metrics=HELD_BACK)
    result, _ = against_server(reader, "audit", suite)
    exported = json.loads(cli("export", result["run"], "--out", "fixed", "--json").stdout)
    assert (exported["removed"], list(exported["kept"])) == ([], ["context"])
    assert NOVELTY in Path("fixed/cases.jsonl").read_text()
