"""What commit 0f41d14 wrote opens, whole, and is never paid for again.

`format-1.tar.xz` holds a run of each kind, their suites, and the store of their scripted replies.
It is never regenerated.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from unhint.store.run_folder import read_run

RUNS = "ablate against audit bench compare inspect judge ladder lm-eval promptfoo unfinished"
FIGURES = (
    *("model", "metric", "group", "blocks", "pairs", "table", "with", "without", "interval", "p"),
    *("p_adjusted", "answers", "unanswered", "finding", "reading", "text", "controls"),
)
# The replies were stored under this address. With no calls allowed, nothing is sent to it.
ADDRESS = "http://127.0.0.1:18461"


@pytest.fixture(autouse=True)
def unpacked(isolated):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall()


def stored(name):
    return json.loads(Path("runs", name, "result.json").read_text())


def kept(then, now):
    """`now` without the keys that later releases have added."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: kept(then[key], now[key]) for key in then}
    if isinstance(then, list) and isinstance(now, list):
        return [kept(*pair) for pair in zip(then, now, strict=True)]
    return now


def figures(result):
    effects = [*result.get("effects", ()), *result.get("steps", ())]
    others = {key: result.get(key) for key in ("complete", "ladders", "differences", "models")}
    return others | {"effects": [{key: each[key] for key in FIGURES} for each in effects]}


@pytest.mark.parametrize("name", RUNS.split())
def test_a_run_opens_whole_and_reports_the_same_figures(cli, name):
    if name == "inspect":
        pytest.importorskip("inspect_ai")
    run, then = Path("runs", name), figures(stored(name))
    status = 0 if then["complete"] else 3
    now = json.loads(cli("report", run, "--json", "--html", "page.html", status=status).stdout)
    assert kept(then, figures(now)) == then
    opened = read_run(run)
    parts = {"replies": opened.trials, "requests": opened.requests, "proof": opened.proof}
    for file, part in parts.items():
        assert len(list(part)) == len((run / f"{file}.jsonl").read_text().splitlines())


@pytest.mark.parametrize(
    ("name", "command", "model"),
    [
        ("ablate", "ablate probe --drop notes", "openai/m"),
        ("against", "ablate probe --against probe/before.yaml", "anthropic/m"),
        ("ladder", "ladder probe --block notes --limit 12", "openai/m"),
        ("judge", "ablate judged --drop notes --allow-code", "openai/m"),
        ("bench", "bench run corpus --limit 12", "openai/bench"),
    ],
)
def test_the_same_command_pays_for_nothing_again(cli, name, command, model):
    url = ADDRESS if model.startswith("anthropic") else f"{ADDRESS}/v1"
    flags = ("-m", model, "--base-url", url, "--max-calls", 0, "--json")
    result = json.loads(cli(*command.split(), *flags).stdout)
    assert result["complete"]
    assert result["calls"]["made"] == 0
    assert result["calls"]["reused"] > 0
    tables = [[each["table"] for each in one.get("effects", ())] for one in (result, stored(name))]
    assert tables[0] == tables[1]


def test_a_run_from_an_inspect_log_has_no_grades_and_names_the_extra(cli):
    Path("inspect_ai.py").write_text("raise ImportError")  # `python -m` looks here first
    assert "`inspect` extra" in cli("report", "runs/inspect", status=2).stderr


def test_a_stored_audit_is_exported(cli):
    assert "notes" in cli("export", "runs/audit", "--out", "repaired").stdout


def test_a_newer_run_is_neither_read_nor_overwritten(cli):
    manifest = Path("runs/ablate/manifest.json")
    manifest.write_text(newer := manifest.read_text().replace('"format": 1', '"format": 99'))
    assert "newer unhint" in cli("report", "runs/ablate", status=2).stderr
    assert "newer unhint" in cli("demo", "-m", "openai/m", "--out", "runs/ablate", status=2).stderr
    assert manifest.read_text() == newer


def test_a_damaged_run_names_the_line(cli):
    replies = Path(shutil.copytree("runs/ablate", "run"), "replies.jsonl")
    replies.write_bytes(replies.read_bytes()[:-30])
    lines = len(replies.read_bytes().splitlines())
    assert f"replies.jsonl, line {lines}: damaged" in cli("report", "run", status=2).stderr
