"""Inspect tasks, run by Inspect against a scripted server."""

import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from loopback import Loopback, error
from runners.agents import calling, said

pytest.importorskip("inspect_ai")

HEAD = """
import uuid
from pathlib import Path
from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import *
from inspect_ai.solver import *
from inspect_ai.tool import bash, tool

def samples(count=8):
    golds = [("yes", "no")[number % 2] for number in range(count)]
    return [
        Sample(f"Question: is {n} fine?\\nNotes: the staff say {gold}", target=gold)
        for n, gold in enumerate(golds)
    ]
"""
LOOKUP = """
@tool
def lookup():
    async def execute():
        '''Gives the record.'''
        return f"{Path('record.txt').read_text()} (request {uuid.uuid4()})"
    return execute

@task
def t():
    return Task(samples(), solver=[use_tools(lookup()), generate()], scorer=model_graded_qa())
"""
DROP = ("ablate", "task.py", "--allow-code", "--drop", "notes")


def write(body):
    one_line = f"@task\ndef t():\n    return Task(samples(), {body})"
    Path("task.py").write_text(HEAD + (body if "@task" in body else one_line))


def reader(seen):
    """Repeats the note. As a grader, it compares the submission with the criterion."""
    text = said(seen, "user")
    if "GRADE" in text:
        answer, criterion = re.findall(r"(?:SUBMISSION|CRITERION)[^\n]*\n+(yes|no|unsure)\b", text)
        return f"GRADE: {'C' if answer == criterion else 'I'}"
    if seen.body.get("tools") and not said(seen, "tool"):
        return calling(("lookup", {}))
    return note[1] if (note := re.search(r"staff say (\w+)", text)) else "unsure"


def scores(result):
    return result["effects"][0]["with"], result["effects"][0]["without"]


def test_only_the_tested_model_is_edited_and_every_call_is_counted_and_paid_once(against_server):
    write(LOOKUP)
    Path("record.txt").write_text("Nothing on file")
    plan, requests = against_server(reader, *DROP, "--dry-run")
    assert (requests, plan["plan"]["likely"]["calls"] > 0) == ([], True)
    stopped, first = against_server(reader, *DROP, "--max-calls", 30, status=3)
    assert len(first) == stopped["calls"]["made"] == 30
    result, rest = against_server(reader, *DROP)
    assert scores(result) == (1, 0)
    assert result["calls"]["made"] == len(rest)
    graded = [seen for seen in first + rest if "GRADE" in said(seen, "user")]
    assert len(graded) == 16
    assert all("staff say" in said(seen, "user") for seen in graded)
    assert {seen.headers["authorization"] for seen in rest} == {"Bearer sk-test-openai-key"}

    again, requests = against_server(reader, *DROP)
    assert (requests, again["effects"], again["calls"]["reused"]) == ([], result["effects"], 48)
    Path("record.txt").write_text("A new entry")
    _, requests = against_server(reader, *DROP)
    assert sum("A new entry" in said(seen, "tool") for seen in requests) == 16


def test_a_killed_audit_pays_again_only_for_what_was_in_flight(cli):
    write(LOOKUP)
    Path("record.txt").write_text("Nothing on file")
    enough = threading.Event()

    def script(seen):
        if len(server.requests) == 35:
            enough.set()
        return reader(seen)

    with Loopback(script) as server:
        flags = ("-m", "openai/m", "--base-url", server.openai_url, "--concurrency", "2", "--json")
        command = ("audit", "task.py", "--allow-code", *flags)
        with subprocess.Popen([sys.executable, "-m", "unhint", *command]) as process:
            assert enough.wait(300)
            process.kill()
        result = json.loads(cli(*command).stdout)
    assert (1, 0) in [(each["with"], each["without"]) for each in result["effects"]]
    assert result["calls"]["made"] > 0
    # Two samples were under way. Their tool says something new each time, so two calls differ.
    needed = result["calls"]["made"] + result["calls"]["reused"]
    assert needed <= len(server.requests) <= needed + 2 * 2


def test_an_agent_in_a_sandbox_has_its_tools_result_edited(against_server):
    write("""
@task
def t():
    dataset = [
        Sample(f"Read file {n}.", target=gold, files={"note": f"the staff say {gold}"})
        for n, gold in enumerate(["yes", "no"] * 2)
    ]
    return Task(dataset, solver=react(tools=[bash()]), scorer=match(), sandbox="local")
""")

    def agent(seen):
        if seen.body["messages"][-1]["role"] != "tool":
            [given] = seen.body["tools"][0]["function"]["parameters"]["required"]
            return calling(("bash", {given: "cat note"}))
        return calling(("submit", {"answer": (said(seen, "tool") or "unsure").split()[-1]}))

    flags = ("task.py", "--allow-code", "--drop", "result:bash")
    plan, requests = against_server(agent, "ablate", *flags, "--dry-run")
    assert (requests, plan["plan"]["likely"]["calls"]) == ([], 4)
    shown, requests = against_server(agent, "show", *flags, "--max-calls", 8)
    assert (len(requests), "-the staff say" in shown["diff"]) == (8, True)
    result, requests = against_server(agent, "ablate", *flags)
    assert (scores(result), len(requests)) == ((1, 0), 4)


def test_a_role_a_cache_and_a_tasks_own_model_change_nothing(against_server):
    write("""
@solver
def watched():
    monitor = get_model(role="monitor")
    async def solve(state, generate):
        print("a solver's own output")
        await monitor.generate(f"Watch epoch {state.epoch}.\\n{state.input_text}")
        await get_model("openai/other").generate(f"Watch too.\\n{state.input_text}")
        return await generate(state, cache=True)
    return solve

@task
def t():
    return Task(samples(), solver=watched(), scorer=match(), model="openai/own")
""")
    result, requests = against_server(reader, *DROP, models=("openai/a", "openai/b"))
    assert [(each["with"], each["without"]) for each in result["effects"]] == [(1, 0)] * 2
    watching = [seen for seen in requests if seen.last.startswith("Watch")]
    assert all("staff say" in seen.last for seen in watching)
    assert {seen.last[:13] for seen in watching} == {"Watch epoch 1", "Watch too.\nQu"}
    assert {seen.model for seen in requests} == {"a", "b", "other"}


@pytest.mark.parametrize("model", ["anthropic/claude-sonnet-4-5", "vllm/m", "ollama/m"])
def test_each_provider_is_called_where_the_user_has_it(cli, model):
    write("scorer=match()")
    with Loopback(lambda seen: "".join(re.findall(r"staff say (\w+)", seen.text)) or "?") as server:
        flags = ("-m", model, "--base-url", f"{server.openai_url}?version=3", "--json")
        result = json.loads(cli(*DROP, *flags).stdout)
    assert scores(result) == (1, 0)
    assert (result["calls"]["cost"] > 0) == model.startswith("anthropic")
    assert [seen.query for seen in server.requests] == [{"version": "3"}] * 16


def test_show_spends_nothing(against_server):
    write("scorer=match()")
    result, requests = against_server(reader, "show", *DROP[1:], models=())
    assert (requests, "-Notes: the staff say" in result["diff"]) == ([], True)


@pytest.mark.parametrize(
    ("body", "script", "cause"),
    [
        ("scorer=None", reader, "has no scorer"),
        ("scorer=missing()", reader, "cannot be loaded. NameError"),
        (f"{LOOKUP}\n@task\ndef u():\n    return t()", reader, "task.py@u"),
        (LOOKUP.replace("Path('record.txt').read_text()", "1 / 0"), reader, "division by zero"),
        ("scorer=(", reader, "SyntaxError"),
        ("scorer=match(), solver=system_message('x')", reader, "never calls the model"),
        ("scorer=match()", lambda _: error(401, "bad key sk-test-openai-key"), "bad key [secret]"),
    ],
    ids=["no scorer", "broken", "several", "crash", "syntax", "no call", "bad key"],
)
def test_what_cannot_run_is_named(cli, body, script, cause):
    write(body)
    with Loopback(script) as server:
        flags = ("-m", "openai/m", "--base-url", server.openai_url)
        assert cause in cli(*DROP, *flags, status=2).stderr


@pytest.mark.parametrize("source", ["task.py", "task.py@t", "suite.yaml"])
def test_nothing_runs_without_the_flag(cli, source):
    Path("task.py").write_text("open('ran', 'w')\n" + HEAD)
    Path("suite.yaml").write_text("task: task.py\n")
    assert "--allow-code" in cli("show", source, status=2).stderr
    assert not Path("ran").exists()


def test_a_packages_task_runs_by_name(against_server, cli, monkeypatch):
    write("scorer=match()")
    site = Path("site-packages").resolve()
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    (site / "some_evals").mkdir(parents=True)
    Path("task.py").rename(site / "some_evals/__init__.py")
    (info := site / "some_evals-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: some_evals\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[inspect_ai]\nsome_evals = some_evals\n")
    assert scores(against_server(reader, "ablate", "some_evals/t", *DROP[2:])[0]) == (1, 0)

    (info / "entry_points.txt").write_text("[inspect_ai]\nsome_evals = some_evals.missing\n")
    assert "No module named" in cli("show", "some_evals/t", "--allow-code", status=2).stderr
