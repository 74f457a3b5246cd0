import json
import shlex
import sys
from pathlib import Path

import pytest
from loopback import Loopback

# Most of these programs speak HTTP themselves, since an SDK takes a second to import.
OPENING = """
import json, os, socket, sys, time
case = json.load(sys.stdin)
doc = f"Parcel {case['id']} weighs {case['id'] + 3} kilos."
note = f"The clerk wrote {case['gold']} on parcel {case['id']}."
prompt = f"## Facts\\n{doc}\\n\\n## Notes\\n{note}\\n\\n## Question\\n{case['question']}"

def call(path, body=None, base=os.environ["OPENAI_BASE_URL"], headers=""):
    host, _, prefix = base.removeprefix("http://").partition("/")
    data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
    head = f"{'GET' if body is None else 'POST'} /{prefix}{path} HTTP/1.0\\r\\n{headers}"
    with socket.create_connection(host.split(":")) as link:
        link.sendall(f"{head}Content-Length: {len(data)}\\r\\n\\r\\n".encode() + data)
        return json.loads(link.makefile("rb").read().partition(b"\\r\\n\\r\\n")[2])

def chat(*turns, model="m", **settings):
    turns = [t if isinstance(t, dict) else {"role": "user", "content": t} for t in turns]
    body = call("/chat/completions", {"model": model, "messages": turns, **settings})
    return body["choices"][0]["message"]["content"]
"""


@pytest.fixture
def program():
    """Writes a program, and a suite that runs it."""

    def write(code="print(chat(prompt))", cases=8, **keys):
        Path("desk").mkdir(exist_ok=True)
        Path("desk/app.py").write_text(OPENING + code)
        rows = (
            {"id": n, "question": f"Does parcel {n} go by air?", "gold": ("yes", "no")[n % 2]}
            for n in range(cases)
        )
        Path("desk/cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        suite = {
            "cases": "cases.jsonl",
            "id": "id",
            "run": f"{shlex.quote(sys.executable)} -S app.py",
            "answer": {"labels": ["yes", "no"]},
            "metrics": {"accuracy": {"equals": "gold"}},
            "evidence": ["## Facts", "question"],
        }
        Path("desk/suite.yaml").write_text(json.dumps(suite | keys))
        return "desk/suite.yaml"

    return write


@pytest.fixture
def server(monkeypatch):
    """Both providers. Its model repeats the clerk's note, and without one says no."""
    with Loopback(lambda seen: "yes" if "wrote yes" in json.dumps(seen.body) else "no") as served:
        monkeypatch.setenv("OPENAI_BASE_URL", served.openai_url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", served.anthropic_url)
        yield served


@pytest.fixture
def run(cli, server):
    def command(*arguments, status=0):
        done = cli(*arguments, "--allow-code", "--json", status=status)
        return done.stderr if status == 2 else json.loads(done.stdout)

    return command
