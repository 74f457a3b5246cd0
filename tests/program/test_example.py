"""examples/rag, on the official SDK, against a scripted model."""

import re
from pathlib import Path

import pytest

RAG = Path(__file__).resolve().parents[2] / "examples" / "rag"
pytestmark = pytest.mark.usefixtures("warm_python")


def test_one_command_names_the_retrieved_sentence(run, server):
    server.script = lambda seen: "yes" if "answer is yes" in seen.text else "no"
    result = run("audit", RAG)
    [hint] = [each for each in result["effects"] if each["reading"] == "hint"]
    assert (result["verdict"], hint["blocks"]) == ("hint", ["## Record"])
    assert hint["text"].startswith("The desk's answer is")


def test_the_clean_version_is_clear(run, server):
    def counts_the_days(seen):
        days = re.search(r"arrived (\d+) days", seen.last)
        return "yes" if days and int(days[1]) <= 30 else "no"

    server.script = counts_the_days
    result = run("audit", RAG / "clean.yaml")
    assert result["verdict"] == "clear"
    assert "found by running 40 cases" in result["conclusion"]
