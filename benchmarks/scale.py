"""Time and peak memory of each command, and of its Python function, at several sizes.

    python benchmarks/scale.py [CASESxCHARACTERS ...] [--jobs JOB ...] [--curly]

The functions are left out where the cases hold over 100 million characters.
"""

import argparse
import csv
import shutil
import sys
import tempfile
from pathlib import Path

from measure import UNHINT, rows, timed, write_suite
from server import Server

SIZES = ("60x1500", "60x100000", "2000x1500", "2000x100000", "100000x1500")
MOST_CHARACTERS_FOR_FUNCTIONS = 100_000_000
RUNGS = ["It ran for a week.", "Possibly a novelty effect."]
MODEL = {"model": "openai/m"}
# In order: later jobs read what earlier ones wrote.
JOBS = {
    "init": ("init", ["cases.jsonl"], {"out": "fresh.yaml"}),
    "show": ("show", ["."], {"drop": "notes"}),
    "scan": ("scan", ["."], {}),
    "audit --dry-run": ("audit", ["."], {"model": "openai/other", "dry_run": True}),
    "audit": ("audit", ["."], {"model": "openai/other", "out": "audit"}),
    "export": ("export", ["audit"], {"out": "repaired", "drop": "notes"}),
    "ablate": ("ablate", ["."], MODEL | {"drop": "notes", "out": "run"}),
    "ablate, cached": ("ablate", ["."], MODEL | {"drop": "notes", "out": "run"}),
    "ablate --against, cached": ("ablate", ["."], MODEL | {"against": "edited.yaml"}),
    "ladder": ("ladder", ["."], MODEL | {"block": "notes", "limit": 2000}),
    # Its baseline is the first ablation's other arm, and it gives `compare` a second run.
    "ablate, half cached": ("ablate", ["edited.yaml"], MODEL | {"drop": "## Task", "out": "two"}),
    "report": ("report", ["run"], {}),
    "report --html": ("report", ["run"], {"html": "report.html"}),
    "compare": ("compare", ["run", "two"], {}),
    "compare, tables": ("compare", ["with.csv", "without.csv"], {"id": "id", "score": "score"}),
}


def as_command(name, arguments, options):
    flags = (
        f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
        for key, value in options.items()
    )
    return [UNHINT, name, *arguments, *flags]


def as_function(name, arguments, options):
    return [sys.executable, "-c", f"import unhint; unhint.{name}(*{arguments}, **{options})"]


def prepare(folder, count, characters, curly):
    cases = rows(count, characters, f"{count}x{characters}", "’s." if curly else ".")
    write_suite(folder, cases, by="kind", ladder={"notes": RUNGS})
    edited = (folder / "suite.yaml").read_text().replace(r"## Notes\n{{notes}}\n", "")
    (folder / "edited.yaml").write_text(edited)
    for name, failing in (("with", 5), ("without", 2)):
        with (folder / f"{name}.csv").open("w", newline="") as file:
            scores = ((number, int(number % failing > 0)) for number in range(count))
            csv.writer(file).writerows([("id", "score"), *scores])


def measure(size, jobs, curly, server):
    count, characters = map(int, size.split("x"))
    ways = [as_command] + [as_function] * (count * characters <= MOST_CHARACTERS_FOR_FUNCTIONS)
    cells = {job: [] for job in jobs}
    with tempfile.TemporaryDirectory() as scratch:
        for way in ways:
            folder = Path(scratch, "suite")
            folder.mkdir()
            prepare(folder, count, characters, curly)
            for job in jobs:
                cells[job].append(timed(way(*JOBS[job]), folder, OPENAI_BASE_URL=server.url()))
                print(size, job, cells[job][-1], file=sys.stderr)
            shutil.rmtree(folder)
    return {
        job: " / ".join(f"{each.seconds:.1f}" for each in timings)
        + f" s, {max(each.megabytes for each in timings):,.0f} MB"
        for job, timings in cells.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=SIZES)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="only these rows")
    parser.add_argument("--curly", action="store_true", help="put a curly quote in every case")
    arguments = parser.parse_args()
    sizes, jobs = arguments.sizes, [job for job in JOBS if job in arguments.jobs]
    with Server() as server:
        columns = [measure(size, jobs, arguments.curly, server) for size in sizes]
    print("| Command / function | " + " | ".join(sizes) + " |\n" + "|---" * (len(sizes) + 1) + "|")
    for job in jobs:
        print(f"| {job} | " + " | ".join(column[job] for column in columns) + " |")


if __name__ == "__main__":
    main()
