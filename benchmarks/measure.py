"""Cases to time on, and the timing of a whole process."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

UNHINT = str(Path(sys.executable).with_name("unhint"))
TEMPLATE = "## Data\n{{data}}\n## Notes\n{{notes}}\n## Task\nSay ship or investigate."


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def timed(command, folder, **environment):
    variables = os.environ | {"OPENAI_API_KEY": "unused"} | environment
    # An installed package has its bytecode cached.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=variables, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()[-3000:]}")
    return Timing(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def rows(count, characters=1500, seed=0, stop="."):
    rng = random.Random(seed)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(5000)]
    for number in range(count):
        lines = (" ".join(rng.choices(words, k=10)) + "." for _ in range(characters // 71 - 1))
        yield {
            "id": number,
            "kind": f"group {number % 4}",
            "data": "\n".join(lines).removesuffix(".") + stop,
            "notes": f"Run by team {rng.randrange(50)}. Possibly a novelty effect.",
            "gold": "investigate" if number % 5 else "ship",
        }


def write_suite(folder, cases, **keys):
    with (folder / "cases.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in cases)
    suite = {
        "cases": "cases.jsonl",
        "id": "id",
        "prompt": TEMPLATE,
        "answer": {"labels": ["ship", "investigate"]},
        "metrics": {"accuracy": {"equals": "gold"}},
        "evidence": ["data"],
    }
    (folder / "suite.yaml").write_text(json.dumps(suite | keys))
