"""Logs that the real tools wrote, through the real command."""

import json
import shutil
from pathlib import Path

import pytest
from logs.helpers import originals, replayed
from logs.reviewer import HINT, reviewer
from loopback import Loopback, Seen

from unhint.calling.caller import Caller, CallSettings
from unhint.core import Call
from unhint.errors import InputError
from unhint.peers.reading import read_log

HERE = Path(__file__).parent
EVIDENCE = ("--evidence", "result")


def canonical(bodies):
    return {json.dumps(body, sort_keys=True) for body in bodies}


def run(cli, command, source, *flags, status=0):
    with Loopback(reviewer) as server:
        options = ("-m", "openai/m", "--base-url", server.openai_url, "--json")
        done = cli(command, source, *flags, *options, status=status)
    return json.loads(done.stdout) if done.stdout else done.stderr, server.requests


@pytest.mark.parametrize("name", ["inspect-review.eval", "promptfoo-review.json", "lm-eval-review"])
def test_one_command_audits_a_log_and_replays_its_requests(cli, log, name):
    result, requests = run(cli, "audit", log(name), *EVIDENCE, "--by", "kind", "--all-cases")
    assert canonical(originals(name)) <= canonical(seen.body for seen in requests)
    [hint] = [e for e in result["effects"] if e["reading"] == "hint" and e["group"] is None]
    assert (hint["blocks"], hint["text"], hint["table"]) == (["notes"], HINT, [6, 18, 0, 0])
    assert hint["answers"] == {"with": {"investigate": 18, "ship": 6}, "without": {"ship": 24}}
    assert {effect["group"] for effect in result["effects"]} == {None, "novelty", "clean"}

    shutil.rmtree(name) if Path(name).is_dir() else Path(name).unlink()
    assert json.loads(cli("report", result["run"], "--json").stdout)["effects"] == result["effects"]


@pytest.mark.parametrize("name", ["inspect-choices.eval", "lm-eval-plain", "lm-eval-scorers"])
def test_other_kinds_of_request_are_replayed_exactly(log, name):
    sent = [seen.body for seen in replayed(read_log(log(name)))]
    assert canonical(sent) == canonical(originals(name))


@pytest.mark.parametrize("name", ["inspect-anthropic.eval", "promptfoo-anthropic.json"])
def test_anthropic_requests_keep_their_text_and_settings(log, name):
    def essence(body):
        settings = {k: v for k, v in body.items() if k not in ("cache_control", "stream", "tools")}
        return settings | {"system": None, "messages": Seen("", body).messages}

    sent = [seen.body for seen in replayed(read_log(log(name)))]
    assert canonical(map(essence, sent)) == canonical(map(essence, originals(name)))


def test_the_responses_api_is_replayed_as_chat(log):
    suite = read_log(log("inspect-responses.eval"))
    assert suite.cases[0].request.params == {"max_completion_tokens": 64, "temperature": 0.2}
    assert "Responses API" in suite.warnings[0]


@pytest.mark.parametrize("name", ["lm-eval-review", "lm-eval-plain"])
def test_few_shot_examples_keep_their_notes(cli, log, name):
    result, requests = run(cli, "ablate", log(name), "--drop", "Notes:")
    assert {seen.text.count("Notes:") for seen in requests} == {2, 3}
    assert all("Notes: Asked for by design." in seen.text for seen in requests)
    assert result["effects"][0]["drop"] == 0.75


def test_choices_that_the_solver_shuffled_are_scored_by_the_letters_shown(cli, log):
    source = log("inspect-shuffled.eval")
    for case in read_log(source).cases:
        right = "ship" if case.id == "case-03" else "investigate"
        assert f"{case.fields['target']}) {right}" in case.request.messages[-1].content
    result, _ = run(cli, "ablate", source, "--drop", "Notes:")
    assert result["effects"][0]["table"] == [1, 3, 0, 0]


@pytest.mark.parametrize(
    ("name", "judge"), [("inspect-graded.eval", "m"), ("promptfoo-graded.json", "judge")]
)
def test_a_graded_eval_is_judged_without_its_prompt(cli, log, name, judge):
    result, requests = run(cli, "ablate", log(name), "--drop", "notes")
    judged = [seen for seen in requests if "<reply>" in seen.last]
    assert result["effects"][0]["table"] == [0, 3, 0, 1]
    assert {seen.model for seen in judged} == {judge}
    assert not any("Experiment" in seen.text for seen in judged)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("inspect-custom.json", "inspect/tasks.py"),
        ("promptfoo-custom.json", "promptfoo/checks.py"),
        ("lm-eval-custom", None),
    ],
)
def test_an_evals_own_scorer_needs_the_flag(cli, log, name, code):
    if "promptfoo" in name and not shutil.which("node"):
        pytest.skip("its JavaScript assertion needs node")
    source = log(name)
    if code:
        marked = (HERE / "evals" / code).read_text() + "open('ran', 'w').close()\n"
        Path(Path(code).name).write_text(marked)
    with pytest.raises(InputError, match=r"--allow-code(?s:.*)log: "):
        read_log(source)
    assert len(read_log(source, check_scores=False).cases) == 4
    assert not Path("ran").exists()
    result, _ = run(cli, "ablate", source, "--drop", "notes", "--allow-code")
    assert result["effects"][0]["table"] == [0, 3, 0, 1]


def test_a_suite_file_supplies_the_scorer_and_must_give_the_recorded_scores(cli, log):
    head = f"log: {log('lm-eval-custom')}\nparams: {{seed: 1}}\nmetrics:\n"
    Path("suite.yaml").write_text(head + "  cautious: {equals: target}\n")
    message, requests = run(cli, "ablate", "suite.yaml", "--drop", "notes", status=2)
    assert "1 of 4 replies" in message
    assert not requests
    Path("suite.yaml").write_text(head + "  cautious: {one_of: [investigate]}\n")
    result, requests = run(cli, "ablate", "suite.yaml", "--drop", "notes")
    assert result["effects"][0]["table"] == [0, 3, 0, 1]
    assert requests[0].body.keys() == {"model", "messages", "seed"}


@pytest.mark.local_model
def test_multiple_choice_is_replayed_on_a_local_model(log):
    suite = read_log(log("lm-eval-choices"))
    with Caller(CallSettings()) as caller:
        replies = caller.ask([Call(suite.recorded_model, c.id, 0, c.request) for c in suite.cases])
    for case, reply in zip(suite.cases, replies, strict=True):
        recorded = case.recorded[0].reply.log_probabilities
        assert reply.log_probabilities == pytest.approx(recorded, abs=0.25)
