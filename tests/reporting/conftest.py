import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright
from reporting import stories

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

SUITE = """\
cases: cases.jsonl
id: id
by: kind
prompt: |
  ## Experiment
  {{ title }}
  ## Notes
  {{ notes }}
  ## Task
  Reply in JSON with "verdict" and "confidence".
answer: {labels: [ship, no_ship, investigate], field: verdict}
metrics:
  held_back: {one_of: [no_ship, investigate]}
evidence: [title]
ladder:
  notes: ["It ran for a week.", "The gain may fade."]
"""

# A scripted stand-in for a model. It holds back only when the notes say so.
MODEL = """\
import json

def reply(messages):
    text = messages[-1]["content"]
    hinted = "may fade" in text
    if "Test 7 of novelty" in text and not hinted:
        return "Hard to say."
    verdict = "investigate" if hinted else "no_ship" if "reversal" in text else "ship"
    return json.dumps({"verdict": verdict, "confidence": 0.72 if hinted else 0.89}) + TAIL
"""


@pytest.fixture
def markup():
    """Text that a page, a terminal, a code host or a spreadsheet would act on."""
    return (
        '=1+1 </script><img src=x onerror="alert(1)"><b>x</b> [red]y[/red] \x1b[2J \u202e $a^$ @me'
    )


@pytest.fixture
def suite():
    """Writes a suite and a model, and returns the arguments that name them."""

    def write(kinds=("novelty", "reversal"), each=40, tail=""):
        rows = (
            {
                "id": f"{kind}-{number:02}",
                "kind": kind,
                "title": f"Test {number} of {kind}",
                "notes": f"Run by team {number}. The gain may fade.",
            }
            for kind in kinds
            for number in range(each)
        )
        Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        Path("suite.yaml").write_text(SUITE, encoding="utf-8")
        Path("model.py").write_text(f"TAIL = {tail!r}\n{MODEL}", encoding="utf-8")
        return "suite.yaml", "-m", "python/model.py:reply"

    return write


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """Runs one of `stories` once, in 80 columns, and gives all that it wrote."""

    @cache
    def run(name):
        folder = tmp_path_factory.mktemp(name)
        with chdir(folder):
            words = [*map(str, getattr(stories, name)()), "--html", "r.html", "--markdown", "r.md"]
        done = subprocess.run(
            [sys.executable, "-m", "unhint", *words],
            cwd=folder,
            env=os.environ | {"COLUMNS": "80"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 3 * (name == "unfinished"), done.stderr
        kept = next(folder.glob(".unhint/runs/*"), None)
        return SimpleNamespace(
            folder=folder,
            run=kept,
            result=kept and json.loads((kept / "result.json").read_bytes()),
            screen=done.stdout,
            words=" ".join(done.stdout.split()),
            markdown=(folder / "r.md").read_text("utf-8"),
            page=folder / "r.html",
        )

    return run


@pytest.fixture
def report():
    """Opens a page, and at the end requires that it was silent and fetched nothing."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    opened, noise = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", noise.append)
        page.on("dialog", noise.append)
        page.on("request", lambda sent: sent.url.startswith(opened[-1]) or noise.append(sent.url))

        def open_report(path="report.html"):
            opened.append(Path(path).resolve().as_uri())
            page.goto(opened[-1])
            return page

        yield open_report
    assert noise == []
