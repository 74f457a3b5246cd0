"""How near `unhint ablate` gets to a server's limit on requests a second, with default settings.

python benchmarks/rate_limit.py
"""

import argparse
import contextlib
import json
import sys
import tempfile
import threading
import time
from collections import deque
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from calling.support import ablate, reads_notes, start, write_suite
from loopback import Loopback, Response, error


class Bucket:
    """Refills steadily, and holds `seconds` worth of requests."""

    def __init__(self, limit, seconds=1.0):
        self.limit, self.size = limit, max(limit * seconds, 1)
        self.tokens, self.at = self.size, time.monotonic()

    def admits(self, now):
        self.tokens = min(self.size, self.tokens + (now - self.at) * self.limit)
        self.at = now
        admitted = self.tokens >= 1
        self.tokens -= admitted
        return admitted


class FixedWindow:
    def __init__(self, limit):
        self.limit, self.second, self.count = limit, None, 0

    def admits(self, now):
        self.count = self.count + 1 if int(now) == self.second else 1
        self.second = int(now)
        return self.count <= self.limit


class SlidingWindow:
    def __init__(self, limit):
        self.times = deque([-1.0] * limit, maxlen=limit)

    def admits(self, now):
        if admitted := now - self.times[0] >= 1:
            self.times.append(now)
        return admitted


LIMITERS = {
    "token bucket": Bucket,
    "token bucket, 0.1 s burst": lambda limit: Bucket(limit, 0.1),
    "fixed window": FixedWindow,
    "sliding window": SlidingWindow,
}


def measure(limiter, limit, seconds, latency):
    accepted, lock = [], threading.Lock()

    def script(seen):
        with lock:
            now = time.monotonic()
            if not limiter.admits(now):
                return error(429, "Rate limit reached", retry_after=1)
            accepted.append(now)
        return Response(reads_notes(seen), delay=latency)

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_suite(limit * seconds // 2)
        with Loopback(script) as server:
            out, _ = start(*ablate(server.openai_url)).communicate()
    # A limiter starts full, and its first second's worth would flatter the rate.
    rate = (len(accepted) - limit) / (accepted[-1] - accepted[0])
    rejected = 1 - len(accepted) / len(server.requests)
    return rate / limit, rejected, json.loads(out)["calls"]["failed"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--limits", type=int, nargs="+", default=[20, 100])
    parser.add_argument("--seconds", type=int, default=30, help="the work's length at the limit")
    parser.add_argument("--latency", type=float, default=0.1)
    options = parser.parse_args()
    print("| Limiter | Limit a second | Share of it reached | Requests rejected | Failed calls |")
    print("|---|---|---|---|---|")
    for name, limiter in LIMITERS.items():
        for limit in options.limits:
            share, rejected, failed = measure(
                limiter(limit), limit, options.seconds, options.latency
            )
            print(f"| {name} | {limit} | {share:.0%} | {rejected:.0%} | {failed} |", flush=True)


if __name__ == "__main__":
    main()
