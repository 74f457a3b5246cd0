"""Runs `unhint ablate` through kills, a shared store, a full disk and a faulty server.

    python benchmarks/faults.py

Each must end with the figures of an undisturbed run. The exit status is 1 if one does not.
"""

import argparse
import contextlib
import json
import os
import random
import shutil
import sys
import tempfile
import time
import zlib
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from calling.support import ablate, reads_notes, start, wait_until, write_suite
from loopback import Loopback, Response, error

CASES = 1000
CONCURRENCY = 8
KILLS = 50
BROKEN = (
    Response(fault="reset"),
    Response("ship", fault="half"),
    Response(body=b'{"choices": [{"mess'),
    Response(body=b"<html>Bad gateway</html>"),
)


def model(seen):
    """Wrong on a fixed fifth of the prompts, so that a misplaced reply would change the figures."""
    wrong = zlib.crc32(seen.text.encode()) % 5 == 0
    return Response("ship" if wrong else reads_notes(seen), delay=0.005)


def launch(server):
    return start(*ablate(server.openai_url, "--concurrency", CONCURRENCY))


def finish(process, status=0):
    out, err = process.communicate()
    if process.returncode != status or "Traceback" in err:
        sys.exit(f"Exit status {process.returncode}, not {status}:\n{err}")
    return json.loads(out) if out else None


def undisturbed(server):
    return finish(launch(server))


def kills(server):
    chance = random.Random(0)
    for _ in range(KILLS):
        # Some kills land during start-up, and the rest among the calls.
        goal = len(server.requests) + chance.choice([0, *range(1, 50, 10)])
        at_start = goal == len(server.requests)
        with launch(server) as process:
            wait_until(lambda: len(server.requests) >= goal)  # noqa: B023
            time.sleep(chance.uniform(0, 1.0 if at_start else 0.005))
            if process.poll() is not None:
                sys.exit("The command ended before it could be killed.")
            process.kill()
    return undisturbed(server)


def two_commands(server):
    first, second = map(finish, [launch(server), launch(server)])
    return first if first["effects"] == second["effects"] else {"effects": "differ"}


def errors(server):
    return _with_faults(server, [error(429, retry_after=1), error(500)], [0.10, 0.05])


def broken_responses(server):
    os.environ["UNHINT_TIMEOUT"] = "30"  # or each hang would be waited out for an hour
    return _with_faults(server, [*BROKEN, Response(fault="hang")], [0.02] * len(BROKEN) + [0.002])


def _with_faults(server, faults, shares):
    chance = random.Random(0)

    def script(seen):
        (fault,) = chance.choices([*faults, None], [*shares, 1 - sum(shares)])
        seen.billed = fault is None
        return fault or model(seen)

    server.script = script
    return undisturbed(server)


def full_disk(server):
    process = launch(server)
    wait_until(lambda: len(server.requests) >= 100)
    with Path("ballast").open("wb") as ballast:
        ballast.write(bytes(shutil.disk_usage(".").free - 1_000_000))
    out, err = process.communicate()
    if process.returncode == 0 or "Traceback" in err:
        sys.exit(f"The full disk was not reported:\n{out}{err}")
    Path("ballast").unlink()
    return undisturbed(server)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small-disk", help="a folder on a file system of 20-100 MB, to be filled")
    small_disk = parser.parse_args().small_disk
    if small_disk and shutil.disk_usage(small_disk).total > 128 * 2**20:
        parser.error("--small-disk is on a file system too large to be filled safely")
    scenarios = {
        "none": undisturbed,
        f"{KILLS} kills": kills,
        "two commands at once": two_commands,
        "10% 429 and 5% 500": errors,
        "resets, half bodies, HTML and hangs": broken_responses,
        **({"a disk that fills up": full_disk} if small_disk else {}),
    }
    print(f"{2 * CASES:,} calls at concurrency {CONCURRENCY}\n")
    print("| Fault | Same figures | Calls paid twice |\n|---|---|---|")
    expected, all_same = None, True
    for name, scenario in scenarios.items():
        place = tempfile.TemporaryDirectory(dir=small_disk if scenario is full_disk else None)
        with place as folder, contextlib.chdir(folder), Loopback(model) as server:
            write_suite(CASES)
            effects = scenario(server)["effects"]
        expected = expected or effects
        all_same &= effects == expected
        twice = sum(getattr(seen, "billed", True) for seen in server.requests) - 2 * CASES
        print(f"| {name} | {'yes' if effects == expected else 'NO'} | {twice} |", flush=True)
    sys.exit(not all_same)


if __name__ == "__main__":
    main()
