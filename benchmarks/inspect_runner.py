"""An audit of an Inspect task, against Inspect alone on the same samples.

Inspect alone gets every run that the audit made as one data set, in a single eval. It
writes its usual log, which the audit does not need.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from measure import UNHINT, rows, timed
from server import Server

TASK = """
import json
from pathlib import Path
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match

@task
def review(file="cases.json"):
    cases = json.loads(Path(file).read_text())
    return Task([Sample(text, target=gold) for text, gold in cases], scorer=match())
"""
PROMPT = "## Data\n{data}\n## Notes\n{notes}\n## Task\nSay ship or investigate."


def cases(count):
    for row in rows(count):
        if row["gold"] == "ship":
            row["notes"] = row["notes"].replace("Possibly a novelty effect", "See the wiki")
        yield PROMPT.format(**row), row["gold"]


def runs_of(run, given):
    """The prompt and the gold answer of each trial."""

    def lines(name):
        return map(json.loads, (run / f"{name}.jsonl").read_text().splitlines())

    sent = {(row["arm"], row["case"]): row["request"] for row in lines("requests")}
    for row in lines("replies"):
        text = sent[row["arm"], row["case"]]["messages"][-1]["content"]
        yield text, given[int(row["case"]) - 1][1]


def measure(server, count, milliseconds):
    with tempfile.TemporaryDirectory() as name:
        folder, url = Path(name), server.url(milliseconds)
        (folder / "task.py").write_text(TASK)
        (folder / "cases.json").write_text(json.dumps(given := list(cases(count))))
        home = {"XDG_DATA_HOME": str(folder / ".data")}
        flags = ["--allow-code", "--evidence", "data", "--out", "run", "--concurrency", 32]
        audit = [UNHINT, "audit", "task.py", "-m", "openai/m", "--base-url", url, *flags]
        ours = timed(audit, folder, **home)
        (folder / "same.json").write_text(json.dumps(same := list(runs_of(folder / "run", given))))
        flags = ["--model-base-url", url, "--display", "none", "--max-connections", 32]
        alone = [Path(sys.executable).with_name("inspect"), "eval", "task.py", *flags]
        theirs = timed(
            [*alone, "--model", "openai/m", "-M", "responses_api=false", "-T", "file=same.json"],
            folder,
            **home,
        )
    return len(same), ours, theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--milliseconds", type=int, default=0, help="that each call takes")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with Server() as server:
        rounds = [
            measure(server, options.cases, options.milliseconds) for _ in range(options.rounds)
        ]
    print(f"{rounds[0][0]} samples run, median of {options.rounds} rounds")
    for clock in ("cpu_seconds", "seconds"):
        ours, theirs = (
            statistics.median(getattr(each[side], clock) for each in rounds) for side in (1, 2)
        )
        print(f"{clock}: unhint {ours:.1f}, Inspect alone {theirs:.1f}, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
