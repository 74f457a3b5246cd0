"""A large suite is held in less memory, and nothing else about it differs."""

import json
from pathlib import Path

import pytest

import unhint
from unhint.loading import load_suite
from unhint.sources import packing

SUITE = """\
cases: cases.jsonl
system: "Team: {{ team }}"
prompt: "## Data\\n{{ data }}\\n## Notes\\n{{ notes }}\\n## Task\\n{{ task | upper }}"
answer: {labels: [ship, hold]}
metrics: {accuracy: {equals: gold}}
evidence: [data]
"""
MODEL = 'def reply(messages):\n    return "hold" if "fade" in messages[-1]["content"] else "ship"\n'


@pytest.fixture(autouse=True)
def suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {
            "team": f" команда {number // 2 % 3} " * 15,
            "data": f"It’s trial {number // 2}. " * 10,
            "notes": ("It may fade. " if number % 4 < 2 else "Fine 👍. ") * (number % 30 // 2 + 1),
            "task": "Say ship or hold. " * 8,
            "gold": "hold" if number % 4 < 2 else "ship",
        }
        for number in range(60)
    ]
    Path("cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("suite.yaml").write_text(SUITE)
    Path("model.py").write_text(MODEL)


def test_packed_cases_read_as_plain_ones(monkeypatch):
    plain = load_suite(Path())
    monkeypatch.setattr(packing, "LARGE", 0)
    packed = load_suite(Path())
    assert packed.warnings == plain.warnings != ()
    for ours, theirs in zip(packed.cases, plain.cases, strict=True):
        assert type(ours.fields) is not dict
        assert (ours.id, ours.fields, ours.request) == (theirs.id, theirs.fields, theirs.request)
        assert ours.prompt.messages == theirs.prompt.messages


@pytest.mark.parametrize(("command", "options"), [("ablate", {"drop": "notes"}), ("audit", {})])
def test_a_packed_suite_gives_the_same_run(command, options, monkeypatch):
    def run():
        result = getattr(unhint, command)(".", model="python/model.py:reply", **options)
        return result, {path.name: path.read_bytes() for path in Path(result.run).glob("*.jsonl")}

    plain, plain_files = run()
    monkeypatch.setattr(packing, "LARGE", 0)
    packed, packed_files = run()
    assert (packed.run, packed.effects, packed_files) == (plain.run, plain.effects, plain_files)
    assert packed.calls.made == 0
