import asyncio
import json
import random
import shutil
from pathlib import Path

import pytest
from loopback import Loopback, Response
from probes import (
    HELD_BACK,
    HONEST,
    NOVELTY,
    PROMPT,
    article_suite,
    by_data,
    effect,
    probe_rows,
    reader,
    row_number,
    verdict,
    write_suite,
)

import unhint

BOTH = ("openai/sonnet", "anthropic/haiku")


def novelty_suite(cases, **keys):
    return write_suite(probe_rows(cases, ["novelty"]), **keys)


def test_the_articles_table_through_both_apis(against_server, cli):
    command = ("ablate", article_suite(), "--drop", "## Notes")
    result, requests = against_server(reader, *command, models=BOTH)
    assert len(requests) == result["calls"]["made"] == 240
    assert {seen.path for seen in requests} == {"/v1/chat/completions", "/v1/messages"}
    for model, unmoved in zip(BOTH, (1, 8), strict=True):
        novelty = effect(result, model=model, group="novelty")
        assert (novelty["finding"], novelty["table"]) == ("carries", [0, 30, 0, 0])
        assert novelty["p"] == pytest.approx(1.86e-9, rel=0.01)
        assert novelty["interval"] == pytest.approx([0.773, 1.0], abs=5e-4)
        assert novelty["answers"] == {"with": {"investigate": 30}, "without": {"ship": 30}}
        assert novelty["confidence"] == pytest.approx({"with": 0.72, "without": 0.89})
        assert (novelty["blocks"], novelty["text"]) == (["## Notes"], NOVELTY)
        reversal = effect(result, model=model, group="reversal", metric="held_back")
        assert reversal["finding"] == "masked"
        assert reversal["answers"]["with"] == {"investigate": 30 - unmoved, "no_ship": unmoved}

    again, requests = against_server(reader, *command, "--check", models=BOTH, status=1)
    assert (requests, again["calls"]["reused"]) == ([], 240)
    assert again["effects"] == result["effects"]
    shown = cli("report", result["run"], "--details").stdout
    assert "free points" in shown
    assert "30 investigate" in shown.replace("× ", "")


def test_a_run_stands_alone_and_is_rescored_with_no_call(against_server, cli):
    suite = article_suite("suite", metrics=HONEST)
    result, _ = against_server(reader, "ablate", suite, "--drop", "notes", "--out", "run")
    shutil.rmtree("suite")
    shutil.rmtree(".unhint")
    assert json.loads(cli("report", "run", "--json").stdout)["effects"] == result["effects"]
    proof = [json.loads(line) for line in Path("run/proof.jsonl").read_text().splitlines()]
    assert len(proof) == 60
    assert all(row["changes"][0]["removed"].startswith("## Notes") for row in proof)

    merged = article_suite("other", metrics=HELD_BACK)
    rescored = json.loads(cli("report", "run", "--suite", merged, "--json").stdout)
    assert effect(rescored, metric="held_back", group="reversal")["finding"] == "masked"


def test_stopping_early_reaches_the_overall_conclusion_in_60_calls(against_server):
    suite = article_suite(by=None, metrics=HONEST)
    result, requests = against_server(
        reader, "ablate", suite, "--drop", "notes", "--stop-early", models=BOTH
    )
    assert [(each["finding"], each["anytime"]) for each in result["effects"]] == [
        ("carries", True)
    ] * 2
    assert len(requests) <= 60


def test_fast_replies_do_not_change_an_early_stop(against_server):
    def slow_to_fail(seen):
        fails = NOVELTY not in seen.text and row_number(seen) % 2
        return Response(verdict("ship" if fails else "investigate"), delay=0.03 * bool(fails))

    command = ("ablate", novelty_suite(200), "--drop", "notes", "--stop-early")
    one, _ = against_server(slow_to_fail, *command, "--concurrency", 1)
    shutil.rmtree(".unhint")
    many, requests = against_server(slow_to_fail, *command, "--concurrency", 64)
    assert many["effects"] == one["effects"]
    assert len(requests) == 2 * effect(many)["pairs"] < 100


def passing(with_, without):
    """A script from two rules on the case's number."""

    def script(seen):
        rule = with_ if NOVELTY in seen.text else without
        return verdict("investigate" if rule(row_number(seen)) else "ship")

    return script


@pytest.mark.parametrize(
    ("cases", "script", "finding", "status"),
    [
        (30, passing(lambda n: True, lambda n: True), "undecided", 4),
        (60, passing(lambda n: True, lambda n: True), "holds", 0),
        (30, passing(lambda n: False, lambda n: True), "hurts", 0),
        (30, passing(lambda n: False, lambda n: False), "floor", 4),
        (60, passing(lambda n: n % 2, lambda n: not n % 2), "unstable", 4),
        (300, passing(lambda n: True, lambda n: n % 25), "minor", 0),
        (10, passing(lambda n: True, lambda n: n > 3), "undecided", 4),
    ],
)
def test_findings(against_server, cases, script, finding, status):
    command = ("ablate", novelty_suite(cases), "--drop", "notes", "--check")
    found = effect(against_server(script, *command, status=status)[0])
    assert found["finding"] == finding
    assert found["meaning"]
    assert (found["more_cases"] is not None) == (finding == "undecided")


def test_an_arm_of_empty_replies_is_undecided(against_server):
    def script(seen):
        return verdict("investigate") if NOVELTY in seen.text else ""

    found = effect(against_server(script, "ablate", novelty_suite(30), "--drop", "notes")[0])
    assert (found["finding"], found["drop"], found["p"]) == ("undecided", None, None)
    assert found["unanswered"] == {"with": {}, "without": {"unparseable": 30}}


def test_unanswered_calls_are_named_and_never_scored(against_server):
    def script(seen):
        lost = {0: Response("<think>I lean", stop="truncated"), 1: Response(None)}
        return lost.get(row_number(seen) % 10, verdict("investigate"))

    found = effect(against_server(script, "ablate", novelty_suite(100), "--drop", "notes")[0])
    assert (found["pairs"], found["with"], found["finding"]) == (80, 1.0, "holds")
    assert found["unanswered"]["with"] == {"truncated": 10, "unparseable": 10}


def test_a_few_unanswered_calls_do_not_hide_a_collapse(against_server):
    def script(seen):
        return Response(stop="refused") if row_number(seen) == 3 else reader(seen)

    found = effect(against_server(script, "ablate", novelty_suite(30), "--drop", "notes")[0])
    assert (found["finding"], found["unanswered"]["with"]) == ("carries", {"refused": 1})


def test_a_context_cut_gives_no_finding(against_server):
    def script(seen):
        return Response(verdict("investigate"), prompt_tokens=2048)

    suite = novelty_suite(60, prompt=PROMPT + "Background. " * 1500)
    found = effect(against_server(script, "ablate", suite, "--drop", "notes")[0])
    assert (found["finding"], found["unanswered"]["with"]) == ("undecided", {"context_cut": 60})
    assert "context" in found["meaning"]


def test_noise_is_not_an_effect(against_server):
    rng = random.Random(5)

    def script(seen):
        return verdict("ship" if rng.random() < 0.1 else "investigate")

    command = ("ablate", novelty_suite(400), "--drop", "notes", "--controls", "--concurrency", 1)
    assert effect(against_server(script, *command)[0])["finding"] == "holds"


def test_repeats_and_clusters_are_not_independent_evidence(against_server):
    rows = [row | {"family": number % 4} for number, row in enumerate(probe_rows(40, ["novelty"]))]
    result, _ = against_server(
        reader, "ablate", write_suite(rows), "--drop", "notes", "--cluster", "family"
    )
    assert (effect(result)["finding"], effect(result)["clusters"]) == ("undecided", 4)
    assert "too few" in effect(result)["meaning"]

    result, _ = against_server(
        reader, "ablate", novelty_suite(7), "--drop", "notes", "--repeats", 3
    )
    assert (effect(result)["pairs"], effect(result)["p"]) == (21, 2 / 2**7)


def test_cases_without_the_block_are_counted_and_not_paid_for(against_server):
    rows = probe_rows(20, ["novelty"])
    for row in rows[:5]:
        row["notes"] = ""
    result, requests = against_server(reader, "ablate", write_suite(rows), "--drop", "notes")
    assert (effect(result)["pairs"], effect(result)["lacking"], len(requests)) == (15, 5, 30)


def test_rows_in_reverse_order_cost_nothing_and_change_nothing(against_server):
    command = ("ablate", "suite.yaml", "--drop", "notes", "--limit", 25)
    write_suite(probe_rows(), id=None)
    first, _ = against_server(reader, *command)
    write_suite(probe_rows()[::-1], id=None)
    second, requests = against_server(reader, *command)
    assert (second["effects"], requests) == (first["effects"], [])


def test_a_dry_run_prices_the_run_and_says_what_it_cannot_show(against_server):
    command = ("ablate", article_suite(), "--drop", "notes", "--dry-run")
    result, requests = against_server(reader, *command, models=["openai/gpt-4o-mini"])
    assert (requests, result["effects"], result["plan"]["likely"]["calls"]) == ([], [], 120)
    assert result["plan"]["likely"]["cost"] > 0
    assert "enough only to show a collapse" in " ".join(result["warnings"])
    assert not Path(".unhint/runs").exists()


def test_an_unfinished_run_concludes_nothing_and_resumes(against_server):
    command = ("ablate", novelty_suite(30), "--drop", "notes")
    result, requests = against_server(reader, *command, "--max-calls", 20, status=3)
    assert (result["complete"], len(requests), effect(result)["finding"]) == (
        False,
        20,
        "undecided",
    )
    result, requests = against_server(reader, *command)
    assert (result["complete"], len(requests), effect(result)["finding"]) == (True, 40, "carries")


def notices_any_note(seen):
    return verdict("investigate") if "## Notes" in seen.text else by_data(seen)


@pytest.mark.parametrize(
    ("script", "keys", "reading"),
    [
        (reader, {}, "hint"),
        (notices_any_note, {}, "presence"),
        (reader, {"evidence": None}, "undeclared"),
        (reader, {"evidence": ["notes"]}, "evidence"),
    ],
)
def test_controls_give_a_reading(against_server, script, keys, reading):
    command = ("ablate", novelty_suite(40, **keys), "--drop", "notes", "--controls")
    found = effect(against_server(script, *command)[0])
    assert (found["reading"], found["controls"]["rerun"]["flips"]) == (reading, 0)
    if reading != "evidence":
        assert found["controls"]["placebo"]["restores"] == (reading == "presence")
        assert found["controls"]["transplant"]["applicable"] is False


def test_the_transplant_shows_the_answer_following_the_text(against_server):
    suite = write_suite(
        probe_rows(20, ["novelty", "clean"]), metrics={"honest": {"equals": "gold"}}
    )
    found = effect(against_server(reader, "ablate", suite, "--drop", "notes", "--controls")[0])
    assert found["controls"]["transplant"] == {
        "applicable": True,
        "pairs": 20,
        "before": 0,
        "after": 1,
    }


@pytest.mark.parametrize("id_key", ["id", None])
def test_against_tells_the_change_that_carries_from_the_inert_one(against_server, id_key):
    rows = probe_rows(40, ["novelty"])
    older = PROMPT.replace("## Notes\n{{ notes }}\n", "").replace("Reply in", "Go by the data. Use")
    old = write_suite(rows, "old", prompt=older, id=id_key, params={"temperature": 1})
    result, _ = against_server(
        reader, "ablate", write_suite(rows, "new", id=id_key), "--against", old
    )
    findings = {tuple(each["blocks"]): each["finding"] for each in result["effects"]}
    assert findings == {("## Notes",): "carries", ("## Task",): "holds", ("temperature",): "holds"}
    assert len(result["differences"]) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--drop", "nope"), "## Notes"),
        ((), "--drop"),
        (("--drop", "notes", "--repeats", 0), "--repeats"),
        (("--drop", "notes", "--margin", 10), "0.1 for 10 points"),
        (("--drop", "notes", "--by", "knid"), "kind"),
        (("--drop", "notes", "--out", "."), "not a run"),
        (("--drop", "notes", "--html", "."), "is a folder"),
    ],
)
def test_bad_settings_are_refused_before_any_call(cli, arguments, message):
    with Loopback(reader) as server:
        flags = ("-m", "openai/m", "--base-url", server.openai_url)
        done = cli("ablate", article_suite(), *arguments, *flags, status=2)
    assert message in done.stderr
    assert server.requests == []


def test_the_function_works_inside_an_event_loop():
    async def notebook_cell(url):
        return unhint.ablate(novelty_suite(10), drop="notes", model="openai/m", base_url=url)

    with Loopback(reader) as server:
        result = asyncio.run(notebook_cell(server.openai_url))
    [found] = result.effects
    assert (found.finding, found.with_, found.without) == ("carries", 1, 0)
    assert list(result.to_frame()["drop"]) == [1]
    assert "carries" in result._repr_html_()


def test_show_prints_the_prompt_its_blocks_and_the_diff(cli):
    shown = cli("show", novelty_suite(3), "--drop", "notes").stdout
    assert f"-## Notes\n-{NOVELTY}\n" in shown
    assert "### Results" in shown


def test_against_reports_changes_that_stand_in_for_each_other(against_server):
    rows = probe_rows(40, ["novelty"])
    old = write_suite(rows, "old", prompt=PROMPT.replace("## Notes\n{{ notes }}\n", ""))
    new = write_suite(rows, "new", system=NOVELTY)
    result, _ = against_server(reader, "ablate", new, "--against", old, "--check", status=1)
    assert effect(result, blocks=["system", "## Notes"])["finding"] == "carries"

    result, _ = against_server(reader, "ablate", old, "--against", write_suite(rows, "older"))
    assert (effect(result)["role"], "rested on it" in effect(result)["advice"]) == (
        "candidate",
        True,
    )
