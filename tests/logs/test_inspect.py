"""Inspect's settings, graders and packaged scorers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from logs.helpers import edited, passes, replayed
from logs.reviewer import reviewer

from unhint.core import Reply
from unhint.errors import InputError
from unhint.peers.reading import read_log
from unhint.peers.registry import builtin_for
from unhint.scoring.judge import rubric_for
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import Scoring

PACKAGE = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, scorer

@scorer(metrics=[accuracy()])
def wordy():
    async def score(state, target):
        return Score(value=min(len(state.output.completion.split()) // 2 / 2, 1))
    return score

@task
def asking():
    return Task(dataset=[Sample(f"Q: {n}\\nNotes: n{n}") for n in range(2)], scorer=wordy())
"""


def with_body(log, **body):
    def change(document):
        document["eval"]["model"] = "anthropic/m"
        for event in (event for sample in document["samples"] for event in sample["events"]):
            if event.get("call"):
                event["call"]["request"] |= body

    return read_log(edited(log("inspect-custom.json"), change), check_scores=False)


def graded_with(log, **options):
    from inspect_ai.log import read_eval_log, write_eval_log

    source = read_eval_log(path := log("inspect-graded.eval"))
    source.eval.scorers[0].options = options
    write_eval_log(source, path)
    return read_log(path)


def test_no_field_is_replayed_that_needs_a_beta_header(log):
    pytest.importorskip("inspect_ai")
    form = {"type": "json_schema", "schema": {}}
    suite = with_body(
        log,
        thinking={"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}},
        output_config={"effort": "low"},
        extra_body={"output_format": form, "fallbacks": [{"model": "n"}], "context_management": {}},
    )
    body = replayed(suite)[0].body
    assert body["thinking"] == {"type": "adaptive"}
    assert body["output_config"] == {"effort": "low", "format": form}
    assert not body.keys() & {"output_format", "fallbacks", "context_management"}
    assert "fallback models" in suite.warnings[0]


@pytest.mark.parametrize(
    ("options", "parts"),
    [
        ({"instructions": "Be {{ harsh }} {#."}, ["criterion:\ninvestigate", "Be {{ harsh }} {#."]),
        (
            {"template": "{question} {{a}} {kind}/{criterion}/{instructions}", "instructions": "X"},
            ["(not shown) {a} novelty/investigate/X"],
        ),
        ({"grade_pattern": "(C|I)$"}, ["criterion:\ninvestigate"]),
    ],
)
def test_a_graders_own_wording_reaches_the_judge(log, options, parts):
    pytest.importorskip("inspect_ai")
    suite = graded_with(log, **options, model="openai/strict")
    judge = suite.scoring.metrics["model_graded_qa"].judge
    assert judge.model == "openai/strict"
    assert all(part in rubric_for(judge, suite.cases[0].fields) for part in parts)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"template": "a.txt"}, "is in a.txt")],
)
def test_what_keeps_a_grader_from_being_replayed_is_named(log, options, cause):
    pytest.importorskip("inspect_ai")
    with pytest.raises(InputError, match=cause):
        graded_with(log, **options)


def test_a_scorer_from_an_installed_package_loads_and_its_partial_credit_is_named(monkeypatch):
    pytest.importorskip("inspect_ai")
    from inspect_ai._util.entrypoints import clear_entry_points_state

    site = Path("site-packages").resolve()
    for name, text in {
        "some_evals/__init__.py": PACKAGE,
        "some_evals-1.dist-info/METADATA": "Name: some_evals\nVersion: 1\n",
        "some_evals-1.dist-info/entry_points.txt": "[inspect_ai]\nsome_evals = some_evals\n",
    }.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    # The mock model's count of tokens would download a tokenizer.
    script = """import sys; sys.path.append(sys.argv[1])
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage
said = ModelOutput.from_content("m", "one two three four")
said.usage = ModelUsage()
eval("some_evals/asking", "mockllm/m", model_args={"custom_outputs": [said] * 2}, display="none")
"""
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("data").resolve()))
    subprocess.run([sys.executable, "-c", script, site], check=True)
    with pytest.raises(InputError, match="where some_evals is installed"):
        read_log(Path("logs"), allow_code=True)
    monkeypatch.syspath_prepend(site)
    clear_entry_points_state()
    suite = read_log(Path("logs"), allow_code=True)
    assert (passes(suite, Reply("a b c d")), passes(suite, Reply("a"))) == (True, False)
    with pytest.raises(InputError, match=r"0\.5 is no pass or fail.*ranges"):
        passes(suite, Reply("a b"))


@pytest.mark.parametrize("name", ["inspect-review.eval", "inspect-choices.eval"])
def test_a_run_is_reported_and_compared_without_inspect(log, against_server, cli, name):
    then, _ = against_server(reviewer, "ablate", log(name), "--drop", "notes", "--out", "run")
    Path("inspect_ai.py").write_text("raise ImportError")  # `python -m` looks here first
    assert json.loads(cli("report", "run", "--json").stdout)["effects"] == then["effects"]
    assert json.loads(cli("compare", "run", "run", "--json").stdout)["effects"][0]["with"] == 1


def test_a_log_that_cannot_be_replayed_names_the_command_that_runs_its_task(log):
    def second_call(document):
        events = document["samples"][0]["events"]
        at = next(at for at, event in enumerate(events) if event["event"] == "model")
        events.insert(at, events[at])

    command = r"unhint audit \S*tasks\.py@custom -m openai/m --allow-code"
    with pytest.raises(InputError, match=command):
        read_log(edited(log("inspect-custom.json"), second_call))
    with pytest.raises(InputError, match=command):
        read_log(log("inspect-custom.json"))


def scorer_for(name, **options):
    pytest.importorskip("inspect_ai")
    rule = {"builtin": {"name": f"inspect/{name}", "options": options}}
    return Scorer(Scoring(metrics={"m": rule}), builtin_for)


def test_a_stored_grade_does_not_outlive_its_rule_or_its_target():
    reply, ship = Reply("ship it"), {"target": "ship"}
    stored = scorer_for("match", location="begin").tools_grades(reply, ship)

    def score(fields, **options):
        scorer = scorer_for("match", **options)
        return scorer.score("m", fields, reply, scorer.answer(reply, fields, stored), stored)

    assert score(ship, location="begin")
    assert not score(ship, location="end")
    assert not score({"target": "wait"}, location="begin")


def test_a_logs_pattern_has_a_time_limit(monkeypatch):
    monkeypatch.setattr("unhint.scoring.text.PATTERN_SECONDS", 0.01)
    scorer = scorer_for("pattern", pattern="(a|aa)+$")
    with pytest.raises(InputError, match="took over"):
        scorer.tools_grades(Reply("a" * 60 + "b"), {"target": "a"})
