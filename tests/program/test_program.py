"""The commands on a suite with `run`, and the processes that they start."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

DROP = ("--drop", "## Notes")
HANGS = """
import subprocess
child = subprocess.Popen(["sleep", "600"])
open("pids", "a").write(f"{os.getpid()} {child.pid} ")
time.sleep(600)
"""
HANGS_APART = HANGS.replace('"600"]', '"600"], start_new_session=True')


def wait_until(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def pids():
    return Path("desk/pids").read_text().split() if Path("desk/pids").exists() else []


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def start(*arguments):
    command = [sys.executable, "-m", "unhint", *arguments, "--allow-code"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


@pytest.mark.parametrize(
    "command", [["show"], ["audit"], ["audit", "--dry-run"], ["ablate", *DROP]]
)
def test_nothing_runs_without_allow_code(program, cli, command):
    suite = program(run="touch ran")
    assert "--allow-code" in cli(*command, suite, status=2).stderr
    assert not Path("desk/ran").exists()


@pytest.mark.parametrize(
    ("code", "keys", "said"),
    [
        ("print('yes')", {}, "no call to a model through the relay"),
        ("import nowhere", {}, "No module named 'nowhere'"),
        ("call('/files', {})", {}, "POST /files"),
        ("call('/chat/completions', b'{')", {}, "not JSON"),
        ("while True: print('y' * 9999)", {}, "printed over 4 MB"),
        ("", {"prompt": "{{question}}"}, "give either"),
        ("", {"params": {"seed": 1}}, "`params` has no effect with `run`"),
    ],
)
def test_a_broken_set_up_is_an_error_that_says_why(program, run, server, code, keys, said):
    assert said in " ".join(run("ablate", program(code, **keys), *DROP, status=2).split())
    assert not server.requests


def test_a_crash_or_a_timeout_is_failed_and_leaves_no_process(program, run):
    code = f"""print(chat(prompt))
if case["id"] == 1: sys.exit("Broke.")
if case["id"] == 2: exec({HANGS_APART!r})"""
    result = run("ablate", program(code, cases=4, timeout=3), *DROP)
    assert result["effects"][0]["pairs"] == 2
    assert "4 of the runs failed" in " ".join(result["warnings"])
    replies = Path(result["run"], "replies.jsonl").read_text()
    assert (replies.count("exited with 1. Broke."), replies.count("`timeout` of 3 s")) == (2, 2)
    assert len(pids()) == 4
    wait_until(lambda: not any(map(is_alive, pids())))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(program, server, how):
    code = HANGS if how == signal.SIGKILL else HANGS_APART
    with start("ablate", program(code, cases=2), *DROP) as command:
        wait_until(lambda: len(pids()) == 4)
        assert all(map(is_alive, pids()))
        command.send_signal(how)
    assert command.returncode == (3 if how == signal.SIGINT else -how)
    wait_until(lambda: not any(map(is_alive, pids())))


def test_show_and_a_dry_run_spend_nothing(program, run, server):
    suite = program()
    shown = run("show", suite, *DROP, "--case", 3)
    assert "-The clerk wrote no on parcel 3." in shown["diff"]
    assert {"## Facts", "## Notes", "question"} <= {block["name"] for block in shown["blocks"]}
    assert "8 of 8 cases have no whole run stored" in shown["warnings"][0]
    assert run("ablate", suite, *DROP, "--dry-run")["plan"]["likely"]["calls"] == 16
    assert run("audit", suite, "--dry-run")["plan"]["likely"]["calls"] >= 16
    assert not server.requests

    folder = run("ablate", suite, *DROP)["run"]
    plan = run("ablate", suite, *DROP, "--dry-run")["plan"]["likely"]
    assert (plan["calls"], plan["reused"]) == (0, 16)
    assert run("show", suite)["warnings"] == []
    assert run("show", folder, *DROP)["proven"] == 8
    assert "cannot be sent again" in run("ablate", folder, *DROP, "-m", "openai/m", status=2)
    assert len(server.requests) == 16


def test_show_says_what_it_cannot_see_and_pays_only_when_asked(program, run, server):
    suite = program("call('/embeddings', {'model': 'e', 'input': 'a'})\nprint(chat(prompt))")
    route, paths = server.route, []

    def with_embeddings(method, path, *rest):
        paths.append(path)
        return route(method, "/v1/completions", *rest[:2], b'{"model": "e", "prompt": "a"}')

    server.route = with_embeddings
    assert run("show", suite)["messages"] == []
    assert "no prompt to plan by" in " ".join(run("audit", suite, "--dry-run")["warnings"])
    assert not paths
    assert "## Notes" in run("show", suite, "--max-calls", 1)["messages"][0]["content"]
    assert paths == ["/v1/embeddings"]


def test_two_versions_of_a_program_are_compared(program, run):
    first = run("ablate", program(id=None), *DROP)["run"]
    code = "print(chat(prompt.replace(f'## Notes\\n{note}\\n\\n', '')))"
    second = run("ablate", program(code, id=None), "--drop", "## Facts")["run"]
    result = run("compare", first, second)
    assert [each["name"] for each in result["differences"]] == ["## Notes"]
    assert (result["effects"][0]["with"], result["effects"][0]["without"]) == (1, 0.5)


def test_an_audit_resumes_after_kill_9_and_pays_again_only_for_calls_in_flight(
    program, run, server
):
    suite, answer = program(cases=24), server.script

    def script(seen):
        if len(server.requests) >= 32 and command.poll() is None:
            os.kill(command.pid, signal.SIGKILL)
        return answer(seen)

    server.script = script
    with start("audit", suite, "--concurrency", "2") as command:
        assert command.wait() == -signal.SIGKILL
    result = run("audit", suite)
    assert [each["blocks"] for each in result["effects"] if each["reading"] == "hint"] == [
        ["## Notes"]
    ]
    assert result["calls"]["reused"] >= 30
    assert len(server.requests) <= result["calls"]["made"] + result["calls"]["reused"] + 2
    assert json.loads(Path(result["run"], "result.json").read_text())["complete"]
