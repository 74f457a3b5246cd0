"""Time and peak memory of each command, and of its Python function, at several sizes.

python benchmarks/scale.py [CASESxCHARACTERS ...]
"""

import shutil
import sys
import tempfile
from pathlib import Path

from measure import UNHINT, rows, timed, write_suite
from server import Server

SIZES = ("60x1500", "60x100000", "2000x1500", "2000x100000", "100000x1500")
RUNGS = ["It ran for a week.", "Possibly a novelty effect."]
# In order: later jobs read what earlier ones wrote.
JOBS = {
    "init": ("init", ["cases.jsonl"], {"out": "fresh.yaml"}),
    "show": ("show", ["."], {"drop": "notes"}),
    "scan": ("scan", ["."], {}),
    "ablate": ("ablate", ["."], {"drop": "notes", "model": "openai/m", "out": "run"}),
    "ablate, cached": ("ablate", ["."], {"drop": "notes", "model": "openai/m", "out": "run"}),
    "audit": ("audit", ["."], {"model": "openai/other", "out": "audit"}),
    "ladder": ("ladder", ["."], {"block": "notes", "model": "openai/m", "limit": 2000}),
    # Its baseline is the first ablation's other arm, and it gives `compare` a second run.
    "ablate, half cached": (
        "ablate",
        ["edited.yaml"],
        {"drop": "## Task", "model": "openai/m", "out": "two"},
    ),
    "report": ("report", ["run"], {}),
    "compare": ("compare", ["run", "two"], {}),
    "export": ("export", ["run"], {"out": "repaired"}),
}


def as_command(name, arguments, options):
    return [UNHINT, name, *arguments, *(f"--{key}={value}" for key, value in options.items())]


def as_function(name, arguments, options):
    return [sys.executable, "-c", f"import unhint; unhint.{name}(*{arguments}, **{options})"]


def measure(size, server):
    cells = {job: [] for job in JOBS}
    with tempfile.TemporaryDirectory() as scratch:
        for way in (as_command, as_function):
            folder = Path(scratch, "suite")
            folder.mkdir()
            cases = rows(*map(int, size.split("x")), seed=size)
            write_suite(folder, cases, by="kind", ladder={"notes": RUNGS})
            edited = (folder / "suite.yaml").read_text().replace(r"## Notes\n{{notes}}\n", "")
            (folder / "edited.yaml").write_text(edited)
            for job, call in JOBS.items():
                cells[job].append(timed(way(*call), folder, OPENAI_BASE_URL=server.url()))
                print(size, job, cells[job][-1], file=sys.stderr)
            shutil.rmtree(folder)
    return {
        job: f"{command.seconds:.1f} / {function.seconds:.1f} s, "
        f"{max(command.megabytes, function.megabytes):,.0f} MB"
        for job, (command, function) in cells.items()
    }


def main():
    sizes = sys.argv[1:] or SIZES
    with Server() as server:
        columns = [measure(size, server) for size in sizes]
    print("| Command / function | " + " | ".join(sizes) + " |\n" + "|---" * (len(sizes) + 1) + "|")
    for job in JOBS:
        print(f"| {job} | " + " | ".join(column[job] for column in columns) + " |")


if __name__ == "__main__":
    main()
