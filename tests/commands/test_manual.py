"""The examples, and the manual's own commands, against a scripted server."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from commands.reference import reference
from logs.reviewer import reviewer
from loopback import Loopback, Response, Seen
from probes import effect
from runners.agents import clerk

ROOT = Path(__file__).resolve().parents[2]
SILENT = ("does not cover", "is silent", "settles it", "say unknown")
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
NEEDS_A_DOWNLOAD = re.compile(r"local/|unhint demo|truthful", re.IGNORECASE)
VLLM = "http://localhost:8000/v1"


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


def any_example(seen):
    if "We refund an item" in seen.text:
        return "yes" if "answer is yes" in seen.text else "no"
    return reviewer(seen) if "Experiment:" in seen.text else remark_reader(seen)


class WithResponses(Loopback):
    """Plays the agent on the Responses API, which Inspect uses for OpenAI's newer models."""

    def route(self, method, path, query, headers, content):
        if path != "/v1/responses":
            return super().route(method, path, query, headers, content)
        turns = [
            {"role": item.get("role", "tool"), "content": str(item.get("output", item))}
            for item in json.loads(content)["input"]
        ]
        reply = clerk(reads_notes=True)(Seen(path, {"messages": turns}))
        if isinstance(reply, str):
            text = {"type": "output_text", "text": reply, "annotations": []}
            output = [{"type": "message", "id": "1", "role": "assistant", "content": [text]}]
        else:
            output = [
                {"type": "function_call", "call_id": n, "name": n, "arguments": json.dumps(given)}
                for n, given in reply.calls
            ]
        return Response(body={"id": "1", "model": "m", "status": "completed", "output": output})


@pytest.fixture
def server(monkeypatch, tmp_path):
    with WithResponses(any_example) as server:
        for name in ("OPENAI", "VLLM", "OLLAMA"):
            monkeypatch.setenv(f"{name}_BASE_URL", server.openai_url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.anthropic_url)
        for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
            monkeypatch.setenv(name, str(tmp_path / ".inspect"))
        shutil.copy(ROOT / "tests/logs/fixtures/promptfoo-review.json", "results.json")
        yield server


def commands(page):
    blocks = (block for block in fenced(page, "sh") if not NEEDS_A_DOWNLOAD.search(block))
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith("unhint ")]


@pytest.mark.parametrize("page", list(filter(commands, PAGES)))
def test_the_commands_run_as_written(page, cli, server, request):
    for line in commands(page):
        if "task.py" in line:
            pytest.importorskip("inspect_ai")
        if "examples/rag" in line:
            request.getfixturevalue("warm_python")
        words = shlex.split(line.replace(VLLM, server.openai_url), comments=True)
        shown = cli(*words[1:], status=int("--check" in words)).stdout
        is_audit = words[1] == "audit" and "--dry-run" not in words
        assert shown.startswith("Verdict: hint") if is_audit else shown


def test_the_python_runs_as_written(server):
    [script] = fenced("docs/automation.md", "python")
    exec(script)
    assert Path("report.html").exists()


def test_the_function_is_a_model(cli, server):
    [function] = fenced("docs/models.md", "python")
    Path("model.py").write_text(function)
    done = cli("ablate", "results.json", "--drop", "notes", "-m", "python/model.py:answer")
    assert done.stdout.startswith("Verdict: carries")


def test_the_suite_files_are_valid(cli, server):
    row = {"case_id": 1, "kind": "novelty", "title": "T", "days": 7, "notes": "N", "results": "R"}
    Path("cases.jsonl").write_text(json.dumps(row | {"gold": "ship"}))
    for page in ("docs/suite-file.md", "docs/logs.md"):
        Path("suite.yaml").write_text(fenced(page, "yaml")[0])
        assert "You review A/B tests." in cli("show", "suite.yaml").stdout
    assert fenced("docs/your-program.md", "yaml")[0] in Path("examples/rag/suite.yaml").read_text()


def prose(path):
    return re.sub(r"```.*?```", "", path.read_text(), flags=re.DOTALL)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_the_links_resolve(page):
    path = ROOT / page
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(path)):
        target = path.parent / name if name else path
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == reference(), "run `make docs`"
