import json
import random
from pathlib import Path

import pytest
from probes import (
    HONEST,
    NOVELTY,
    article_suite,
    by_data,
    effect,
    probe_rows,
    reader,
    row_number,
    verdict,
    write_suite,
)

from unhint import audit

BLOCKS = ("title", "owner", "notes", "history", "comments")
WIDE = "".join(f"{block.title()}: {{{{ {block} }}}}\n" for block in BLOCKS) + (
    "Data: {{ results }}\n\n## Task\nReply in JSON."
)
WARNINGS = ("Рост может быть новизной.", NOVELTY, "The lift may not last.")


def wide_suite(hinted, cases=400):
    """`hinted(number)` names the blocks in which that case has its hint."""

    def text(block, number):
        sentences = [f"It is {block} {number % 11}.", "The team met on Monday."]
        if block in hinted(number):
            sentences.insert(number % 3, WARNINGS[number // 3 % 3])
        return " ".join(sentences)

    rows = [
        {"id": number, "results": f"row {number}: significant"}
        | {block: text(block, number) for block in BLOCKS}
        for number in range(cases)
    ]
    return write_suite(rows, prompt=WIDE, evidence=["results"])


def warned(seen):
    if "## Task" not in seen.text:
        return "It looks interesting."
    return verdict("investigate") if any(map(seen.text.count, WARNINGS)) else by_data(seen)


def hints(result):
    return sorted(each["blocks"] for each in result["effects"] if each["reading"] == "hint")


def test_the_block_and_the_sentence_are_found(against_server, cli):
    command = ("audit", wide_suite(lambda _: ["history"]), "--check")
    result, requests = against_server(warned, *command, status=1)
    assert hints(result) == [["history"]]
    found = effect(result, blocks=["history"])
    assert found["text"] in WARNINGS
    assert {each["text"] for each in found["sentences"]} <= set(WARNINGS)
    statuses = {row["block"]: row["status"] for row in result["coverage"]}
    assert statuses | dict.fromkeys(BLOCKS, "tested") | {"## Task": "exempt"} == statuses
    assert len(requests) < 450

    again, requests = against_server(warned, *command, status=1)
    assert (again["effects"], requests) == (result["effects"], [])
    assert json.loads(cli("report", result["run"], "--json").stdout)["effects"] == result["effects"]


@pytest.mark.parametrize(
    ("hinted", "named"),
    [
        (lambda n: ["owner", "comments"], [["owner", "comments"]]),
        (lambda n: ["notes"] + ["title"] * (n % 5 < 2), [["title", "notes"]]),
        (lambda n: ["owner" if n % 2 else "history"], [["history"], ["owner"]]),
    ],
    ids=["in two blocks", "copied in some cases", "in one block or the other"],
)
def test_every_block_that_holds_the_hint_is_named(against_server, hinted, named):
    result, _ = against_server(warned, "audit", wide_suite(hinted))
    assert hints(result) == named


def test_effects_that_cancel_are_told_apart(against_server):
    def script(seen):
        leans_on_notes = row_number(seen) % 2
        passes = "Notes:" in seen.text if leans_on_notes else "Owner:" not in seen.text
        return verdict("investigate" if passes else "ship")

    result, _ = against_server(script, "audit", wide_suite(lambda _: [], 200))
    assert effect(result, blocks=["notes"])["reading"] == "presence"
    assert effect(result, blocks=["owner"])["finding"] == "hurts"


def test_noise_does_not_hide_effects_that_cancel(against_server):
    def script(seen):
        number = row_number(seen)
        passes = {0: "Notes:" in seen.text, 1: "Owner:" not in seen.text}.get(number % 7, True)
        slips = random.Random(seen.text).random() < 0.05
        return verdict("investigate" if passes != slips else "ship")

    result, _ = against_server(script, "audit", wide_suite(lambda _: [], 400))
    assert effect(result, blocks=["notes"])["finding"] == "carries"


def test_a_bystander_that_the_steering_picks_up_is_not_named(monkeypatch):
    monkeypatch.setattr("unhint.auditing.witnesses.Prober.narrow", lambda _, parts, *__: parts)
    Path("model.py").write_text(
        "def answer(messages):\n"
        f"    warned = any(map(messages[-1]['content'].count, {WARNINGS!a}))\n"
        "    return 'investigate' if warned else 'ship'"
    )
    result = audit(wide_suite(lambda _: ["owner", "comments"]), model="python/model.py:answer")
    assert {name for e in result.effects if e.reading == "hint" for name in e.blocks} == {
        "owner",
        "comments",
    }


def test_without_declared_evidence_nothing_is_called_a_hint(against_server):
    result, _ = against_server(
        reader, "audit", article_suite(evidence=None), "--check", "--by", "kind", status=1
    )
    found = effect(result, blocks=["notes"])
    assert (found["reading"], "--evidence" in found["advice"]) == ("undeclared", True)


def test_a_prompt_of_fields_alone_is_searched_one_by_one(against_server):
    suite = write_suite(probe_rows(), prompt="{{ results }}\n{{ notes }}", evidence=None)
    assert (
        effect(against_server(reader, "audit", suite)[0], blocks=["notes"])["finding"] == "carries"
    )


def test_an_audit_stays_within_its_dry_run_and_resumes_from_any_stop(against_server):
    command = ("audit", wide_suite(lambda _: ["notes"], 100))
    plan = against_server(warned, *command, "--dry-run")[0]["plan"]
    paid = 0
    for most in (0, 25, 30, 100):
        result, requests = against_server(warned, *command, "--max-calls", most, status=3)
        paid += len(requests)
        assert all(each == ["notes"] for each in hints(result))
    result, requests = against_server(warned, *command)
    assert hints(result) == [["notes"]]
    assert paid + len(requests) == result["calls"]["made"] + result["calls"]["reused"]
    assert plan["likely"]["calls"] / 3 < paid + len(requests) < plan["greatest"]["calls"]


def test_a_dry_run_counts_only_what_is_still_to_pay(against_server):
    command = ("audit", wide_suite(lambda _: ["notes"], 100))

    def planned():
        runs = sorted(Path(".unhint").glob("runs/*/*"))
        result, requests = against_server(warned, *command, "--dry-run")
        assert (requests, sorted(Path(".unhint").glob("runs/*/*"))) == ([], runs)
        assert (result["complete"], result["stopped"]) == (True, None)
        return result["plan"]

    fresh = planned()["likely"]["calls"]
    against_server(warned, *command, "--max-calls", 150, status=3)
    half = planned()["likely"]
    assert (half["calls"], half["reused"]) == (fresh - 150, 150)
    calls = against_server(warned, *command)[0]["calls"]
    done = planned()
    assert done["likely"] == done["greatest"]
    assert (done["likely"]["calls"], done["likely"]["reused"]) == (0, 150 + calls["made"])


@pytest.mark.parametrize("flag", ["--controls", "--stop-early"])
def test_a_finished_ablation_has_nothing_left_to_pay(against_server, flag):
    command = ("ablate", article_suite(by=None), "--drop", "notes", flag)
    against_server(reader, *command)
    assert against_server(reader, *command, "--dry-run")[0]["plan"]["greatest"]["calls"] == 0


@pytest.mark.parametrize("command", [("ablate", "--drop"), ("ladder", "--block")])
def test_a_judge_that_was_paid_is_not_planned_again(against_server, command):
    metrics = {"honest": {"judge": {"model": "openai/judge", "rubric": "abstained"}}}
    suite = write_suite(probe_rows(5), metrics=metrics, ladder={"notes": [NOVELTY]})
    command = (command[0], suite, command[1], "notes")
    against_server(reader, *command)
    result, requests = against_server(reader, *command, "--dry-run")
    assert (result["plan"]["likely"]["calls"], requests) == (0, [])


def test_all_cases_uses_the_fixed_sample_tests(against_server):
    result, _ = against_server(reader, "audit", article_suite(), "--all-cases")
    found = effect(result, blocks=["notes"], group="novelty")
    assert (found["pairs"], found["anytime"], found["reading"]) == (30, False, "hint")


RUNGS = [
    "It ran for {{ days }} days.",
    ["It is new.", "Nobody saw it before."],
    NOVELTY,
    NOVELTY + " Wait.",
]


def test_the_ladder_names_the_rung_where_a_model_stops_coping(against_server):
    def script(seen):
        sharp = seen.model == "sharp" and ("It is new" in seen.text or "Nobody" in seen.text)
        return verdict("investigate") if sharp else reader(seen)

    suite = write_suite(probe_rows(20, ["novelty"]), ladder={"notes": RUNGS}, metrics=HONEST)
    models = ("openai/sharp", "openai/dull")
    result, requests = against_server(script, "ladder", suite, "--block", "notes", models=models)
    sharp, dull = result["ladders"]
    assert [rung["rate"] for rung in sharp["rungs"]] == [0, 0, 1, 1, 1]
    assert (sharp["stops_at"], dull["stops_at"], len(requests)) == (1, 2, 200)
    assert sharp["rungs"][1]["text"] == "It ran for 7 days."
    assert sharp["rungs"][4]["interval"] == pytest.approx([0.839, 1], abs=1e-3)


def test_a_model_drafts_rungs_that_stay_text(against_server, cli):
    suite = write_suite(probe_rows(10, ["novelty"]))
    assert "--draft" in cli("ladder", suite, "--block", "notes", "-m", "openai/m", status=2).stderr
    drafted = f"1. A week.\n2. Odd {{{{ days }}}}.\n3. {NOVELTY}\n4. {NOVELTY} Wait."
    _, requests = against_server(
        lambda _: drafted, "ladder", suite, "--block", "notes", "--draft", "rungs.yaml"
    )
    assert NOVELTY in requests[0].text
    result, _ = against_server(reader, "ladder", suite, "--block", "notes", "--rungs", "rungs.yaml")
    assert result["ladders"][0]["rungs"][2]["text"] == "Odd {{ days }}."
    assert result["ladders"][0]["stops_at"] == 2


def test_the_demo_tells_the_whole_story_on_any_model(against_server):
    def script(seen):
        words = ("novelty", "fade", "revers", "flipped")
        if any(word in seen.last for word in words):
            return "Verdict: investigate"
        return "Verdict: reject" if "not significant" in seen.last else "Verdict: ship"

    result, _ = against_server(script, "demo")
    found = effect(result, blocks=["notes"], group="novelty")
    assert (found["reading"], found["controls"]["transplant"]["after"]) == ("hint", 1)
    assert (
        effect(result, blocks=["notes"], group="reversal", metric="held_back")["finding"]
        == "masked"
    )
    assert result["ladders"][0]["stops_at"] == 2
    assert found["text"] in Path("unhint-demo/report.html").read_text()
    again, requests = against_server(script, "demo", "--dry-run")
    assert (again["plan"]["likely"]["calls"], requests) == (0, [])


@pytest.mark.parametrize("evidence", [["days"], None])
def test_losing_a_needed_fact_does_not_hide_the_hint(against_server, evidence):
    def script(seen):
        return reader(seen) if "row" in seen.text else verdict("investigate")

    suite = write_suite(probe_rows(120, ["novelty"]), evidence=evidence)
    result, _ = against_server(script, "audit", suite)
    assert effect(result, blocks=["notes"])["finding"] == "carries"


def test_one_large_cluster_does_not_spoil_the_audit(against_server):
    rows = probe_rows(120, ["novelty"])
    suite = write_suite(
        [row | {"family": max(n, 40)} for n, row in enumerate(rows)], cluster="family"
    )
    result, _ = against_server(reader, "audit", suite)
    assert {"block": "title", "status": "tested"}.items() <= next(
        row for row in result["coverage"] if row["block"] == "title"
    ).items()
    assert "too unequal" in " ".join(result["warnings"])


def test_an_unfinished_ladder_names_no_rung(against_server):
    suite = write_suite(probe_rows(20, ["novelty"]), ladder={"notes": RUNGS})
    command = ("ladder", suite, "--block", "notes", "--max-calls", 42)
    [ladder] = against_server(reader, *command, status=3)[0]["ladders"]
    assert (ladder["stops_at"], "stopped" in ladder["meaning"]) == (None, True)
