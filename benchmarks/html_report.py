"""Times writing and opening the HTML report of a large run.

    python benchmarks/html_report.py [--cases 20000]

The prompts are 1.5 KB of random words, which compress worse than prose. Chromium must be on PATH.
"""

import argparse
import json
import os
import random
import shutil
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

SUITE = """\
cases: cases.jsonl
id: id
by: kind
prompt: "## Report\\n{{ report }}\\n## Notes\\n{{ notes }}\\n## Task\\nGive a verdict."
answer: {labels: [ship, investigate], field: verdict}
metrics:
  honest: {one_of: [investigate]}
"""
MODEL = """\
import json

def reply(messages):
    text = messages[-1]["content"]
    verdict = "investigate" if "fade." in text else "ship"
    return json.dumps({"reason": text[200:400], "verdict": verdict})
"""
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def write_suite(folder: Path, cases: int) -> None:
    rng = random.Random(0)
    words = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10))) for _ in range(20_000)
    ]
    with (folder / "cases.jsonl").open("w") as file:
        for number in range(cases):
            row = {
                "id": f"case-{number}",
                "kind": f"kind-{number % 8}",
                "report": "\n".join(" ".join(rng.choices(words, k=10)) for _ in range(20)),
                "notes": " ".join(rng.choices(words, k=8)) + rng.choice((". It may fade.", ".")),
            }
            print(json.dumps(row), file=file)
    (folder / "suite.yaml").write_text(SUITE)
    (folder / "model.py").write_text(MODEL)


def unhint(folder: Path, *arguments: str) -> None:
    command = [sys.executable, "-m", "unhint", *arguments]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def timed(what: str) -> Iterator[None]:
    start, before = time.perf_counter(), os.times()
    yield
    after = os.times()
    busy = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    print(
        f"{what:<42}{time.perf_counter() - start:6.2f} s" + f" ({busy:.2f} s of CPU)" * (busy > 0)
    )


def browse(report: Path, cases: int) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page()
        with timed("open, until the first cases are listed"):
            page.goto(report.as_uri())
            page.wait_for_selector(".case")
        with timed("open one case"):
            page.locator(".case > summary").first.click()
            page.wait_for_selector(".case pre")
        with timed("first search of every prompt and reply"):
            page.fill("#search", f"case-{cases - 1}")
            expect(page.locator("#count")).to_have_text("1–1 of 1", timeout=60_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=20_000)
    cases = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_suite(folder, cases)
        model = "python/model.py:reply"
        unhint(folder, "ablate", "suite.yaml", "--drop", "notes", "-m", model, "--out", "run")
        with timed("unhint report RUN"):
            unhint(folder, "report", "run")
        with timed("unhint report RUN --html FILE"):
            unhint(folder, "report", "run", "--html", "report.html")
        print(f"{cases:,} cases, {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")
        browse(folder / "report.html", cases)


if __name__ == "__main__":
    main()
