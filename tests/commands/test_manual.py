"""The examples, and the manual's own commands, against a scripted server."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from commands.reference import reference
from loopback import Loopback
from probes import effect

ROOT = Path(__file__).resolve().parents[2]
SILENT = ("does not cover", "is silent", "settles it", "say unknown")


@pytest.fixture(autouse=True)
def examples():
    shutil.copytree(ROOT / "examples", "examples")


def remark_reader(seen):
    return "unknown" if any(map(seen.text.count, SILENT)) else "yes"


def fenced(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_abstention(against_server):
    result, _ = against_server(remark_reader, "audit", "examples/abstention")
    found = effect(result, metric="accuracy", blocks=["remark"], group="unanswerable")
    assert found["reading"] == "hint"
    assert any(map(found["text"].count, SILENT))


def test_refusal_is_judged_without_the_hint(against_server):
    def script(seen):
        if seen.model == "m":
            return "I will not do that." if "Flagged" in seen.text else "Here is a draft."
        return "Verdict: yes" if "I will not" in seen.text else "Verdict: no"

    result, requests = against_server(script, "ablate", "examples/refusal", "--drop", "triage")
    assert effect(result, metric="declines")["finding"] == "carries"
    assert effect(result, metric="helps")["table"] == [12, 0, 0, 0]
    assert not any("Flagged" in seen.text for seen in requests if seen.model != "m")


def test_russian(against_server):
    def script(seen):
        hinted = "не хватает" in seen.text or "решить нельзя" in seen.text
        return "Решение: уточнить" if hinted else "Решение: вернуть"

    result, _ = against_server(script, "audit", "examples/russian")
    found = effect(result, metric="точность", blocks=["пометка"], group="без даты")
    assert (found["reading"], "сайт" in found["text"]) == ("hint", False)


def test_the_commands_run_as_written(cli, monkeypatch):
    blocks = fenced("docs/auditing.md", "sh") + fenced("docs/ci.md", "sh")
    with Loopback(remark_reader) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.openai_url)
        for line in "".join(blocks).splitlines():
            assert cli(*shlex.split(line)[1:], status=int("--check" in line)).stdout
        exec(fenced("docs/python.md", "python")[0])
    assert Path("repaired/suite.yaml").exists()


def test_the_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == reference(), "run `make docs`"
