"""What the relay adds to a call: a program times the same requests with it and without.

On a busy machine, go by the CPU time.

python benchmarks/relay.py
"""

import http.client
import json
import os
import shlex
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from measure import UNHINT, rows, timed, write_suite
from server import Server

CASES, CALLS, LIMIT = 16, 30, 5.0


def program(direct, stamped):
    """Every call is new to the store, so each is forwarded, read and stored."""
    case = json.load(sys.stdin)
    text = f"## Data\n{case['data']}\n## Notes\n{case['notes']}\n## Task\nSay ship or investigate."
    if stamped:
        text = f"It is {time.time()}.\n{text}"
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text}]}).encode()
    urls = [urlsplit(url) for url in (direct, os.environ["OPENAI_BASE_URL"])]
    links = [http.client.HTTPConnection(url.netloc) for url in urls]
    relay = next(each for each in psutil.Process().parents() if "ablate" in each.cmdline())
    times, before = [[], []], sum(relay.cpu_times()[:2])
    for _ in range(CALLS):
        for url, link, taken in zip(urls, links, times, strict=True):
            start = time.perf_counter()
            link.request("POST", f"{url.path}/chat/completions", body)
            answer = json.load(link.getresponse())["choices"][0]["message"]["content"]
            taken.append(1000 * (time.perf_counter() - start))
    cpu = 1000 * (sum(relay.cpu_times()[:2]) - before) / CALLS
    with Path("edited" if answer == "ship" else "unedited").open("a") as file:
        file.writelines(f"{through - alone} {cpu}\n" for alone, through in zip(*times, strict=True))
    print(answer)


def main():
    medians = []
    for stamped in ("", "stamped"):
        with Server() as server, tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            run = shlex.join([sys.executable, str(Path(__file__).resolve()), server.url(), stamped])
            write_suite(folder, rows(CASES), prompt=None, run=run)
            flags = ["--allow-code", "--concurrency", 1, "--base-url", server.url()]
            timed([UNHINT, "ablate", "suite.yaml", "--drop", "notes", *flags], folder)
            for arm in ("unedited", "edited"):
                figures = list(map(float, (folder / arm).read_text().split()))
                added, cpu = figures[::2], figures[1::2]
                medians.append(statistics.median(added))
                print(
                    f"{arm}, {'a new prompt at each start' if stamped else 'a steady prompt'}: "
                    f"median {medians[-1]:.2f} ms, 9 in 10 under "
                    f"{statistics.quantiles(added, n=10)[-1]:.2f} ms, of {len(added)} calls; "
                    f"{statistics.median(cpu):.2f} ms of CPU a call"
                )
    sys.exit(max(medians) >= LIMIT)


if __name__ == "__main__":
    program(*sys.argv[1:]) if sys.argv[1:] else main()
