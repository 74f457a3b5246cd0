"""A run written by an earlier release opens, whole. The fixture's replies are scripted."""

import json
import shutil
from pathlib import Path

import pytest

from unhint.store.run_folder import read_run

FIGURES = ("metric", "group", "blocks", "table", "answers", "finding", "reading", "text")


@pytest.fixture
def run():
    return Path(shutil.copytree(Path(__file__).parent / "run-format-1", "run"))


def test_format_1_opens_whole(cli, run):
    stored = json.loads((run / "result.json").read_text())
    again = json.loads(cli("report", run, "--json", "--html", "report.html").stdout)
    for then, now in zip(stored["effects"], again["effects"], strict=True):
        assert [now[key] for key in FIGURES] == [then[key] for key in FIGURES]
    opened = read_run(run)
    parts = {"replies": opened.trials, "requests": opened.requests, "proof": opened.proof}
    for name, part in parts.items():
        assert len(list(part)) == len((run / f"{name}.jsonl").read_text().splitlines()) > 0
    assert "notes" in cli("export", run, "--out", "repaired").stdout


def test_a_newer_run_is_neither_read_nor_overwritten(cli, run):
    manifest = run / "manifest.json"
    manifest.write_text(newer := manifest.read_text().replace('"format": 1', '"format": 2'))
    assert "newer unhint" in cli("report", run, status=2).stderr
    assert "newer unhint" in cli("demo", "-m", "openai/m", "--out", run, status=2).stderr
    assert manifest.read_text() == newer


def test_a_damaged_run_names_the_line(cli, run):
    replies = run / "replies.jsonl"
    replies.write_bytes(replies.read_bytes()[:-30])
    lines = len(replies.read_bytes().splitlines())
    assert f"replies.jsonl, line {lines}: damaged" in cli("report", run, status=2).stderr
