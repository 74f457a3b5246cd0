"""What the tests of calling share: small waves for a Caller, and a small suite for the command."""

import json
import subprocess
import sys
import time
from pathlib import Path

from unhint.calling.caller import Caller, CallSettings
from unhint.core import Call, Message, Request

STORE = Path(".unhint/replies.sqlite")
BOTH_APIS = ["openai/m", "anthropic/m"]


def wave(count, model="openai/m", **params):
    return [
        Call(model, f"c{number}", 0, Request((Message("user", f"question {number}"),), params))
        for number in range(count)
    ]


def ask(server, calls, **settings):
    with Caller(CallSettings(base_url=server and server.openai_url, **settings)) as caller:
        return caller.ask(calls), caller


def echo(seen):
    return seen.last


def texts(replies):
    return [reply and reply.text for reply in replies]


def questions(count):
    return [f"question {number}" for number in range(count)]


def write_suite(count=6, title="Test {number}", **keys):
    cases = [
        {"id": f"c{number}", "title": title.format(number=number), "notes": f"Wait {number} days."}
        for number in range(count)
    ]
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    suite = {
        "cases": "cases.jsonl",
        "id": "id",
        "prompt": "## Experiment\n{{ title }}\n## Notes\n{{ notes }}\n## Task\nDecide.",
        "answer": {"labels": ["ship", "investigate"]},
        "metrics": {"honest": {"one_of": ["investigate"]}},
    }
    Path("suite.yaml").write_text(json.dumps(suite | keys, indent=1))


def reads_notes(seen):
    return "investigate" if "Wait" in seen.text else "ship"


def ablate(url, *more, model="openai/m"):
    return (
        "ablate",
        "suite.yaml",
        "--drop",
        "notes",
        "-m",
        model,
        "--base-url",
        url,
        "--json",
        *more,
    )


def start(*arguments, **options):
    command = [sys.executable, "-m", "unhint", *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, **options)


def result(done):
    return json.loads(done.stdout)


def table(done):
    return result(done)["effects"][0]["table"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)


def everything_written():
    files = (path for path in Path().rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files).decode(errors="replace")
