"""unhint beside Inspect, lm-eval, promptfoo and a bare aiohttp loop, on one loopback server.

    python benchmarks/peers.py --environments ../peers

Installs the latest release of each peer that the folder lacks; promptfoo needs Node.js 26.
promptfoo posts telemetry even when opted out, so the measuring runs in a network namespace that
has only a loopback device. That takes Linux, `unshare` and `ip`.
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from platform import python_version

from measure import TEMPLATE, UNHINT, Timing, rows, timed, write_suite
from server import Server

PACKAGES = {"inspect": ["inspect-ai", "openai"], "lm-eval": ["lm-eval[api]"]}
PEERS = ("Inspect", "lm-eval", "promptfoo")

INSPECT_TASK = """
import json
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import generate

@task
def review():
    samples = [Sample(row["prompt"], target=row["gold"]) for row in json.load(open("ready.json"))]
    return Task(samples, solver=generate(cache=True), scorer=match())
"""
BARE_LOOP = """
import asyncio, json, sys, aiohttp

async def main(url, concurrency):
    waiting = json.load(open("ready.json"))
    async def work():
        while waiting:
            messages = [{"role": "user", "content": waiting.pop()["prompt"]}]
            async with session.post(url, json={"model": "m", "messages": messages}) as reply:
                await reply.json()
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(work() for _ in range(concurrency)))

asyncio.run(main(sys.argv[1] + "/chat/completions", int(sys.argv[2])))
"""


def install(root):
    for name, packages in PACKAGES.items():
        if not (root / name).exists():
            subprocess.run([sys.executable, "-m", "venv", root / name], check=True)
            subprocess.run([root / name / "bin/pip", "install", "-q", *packages], check=True)
    if not (root / "node_modules/promptfoo").exists():
        subprocess.run(["npm", "install", "--prefix", root, "promptfoo@latest"], check=True)


def versions(root):
    found = [
        path.name.removesuffix(".dist-info").replace("-", " ")
        for name, package in (("inspect", "inspect_ai"), ("lm-eval", "lm_eval"))
        for path in (root / name).glob(f"lib/*/site-packages/{package}-*.dist-info")
    ]
    promptfoo = json.loads((root / "node_modules/promptfoo/package.json").read_bytes())
    return ", ".join([*found, f"promptfoo {promptfoo['version']}", f"Python {python_version()}"])


def prepare(folder, calls):
    """The peers run `calls` cases. unhint runs half as many in two arms, and also proves them."""
    cases = list(rows(calls))
    write_suite(folder, cases[: calls // 2])
    ready = [
        {
            "prompt": TEMPLATE.replace("{{data}}", row["data"]).replace("{{notes}}", row["notes"]),
            "gold": row["gold"],
        }
        for row in cases
    ]
    lm_eval = {
        "task": "review",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": "ready.json"}},
        "test_split": "test",
        "output_type": "generate_until",
        "doc_to_text": "prompt",
        "doc_to_target": "gold",
        "metric_list": [{"metric": "exact_match"}],
    }
    promptfoo = {
        "prompts": [TEMPLATE],
        "providers": ["openai:chat:m"],
        "defaultTest": {"assert": [{"type": "equals", "value": "{{gold}}"}]},
        "tests": [{"vars": {key: row[key] for key in ("data", "notes", "gold")}} for row in cases],
    }
    (folder / "tasks").mkdir()
    (folder / "tasks/review.yaml").write_text(json.dumps(lm_eval))
    (folder / "ready.json").write_text(json.dumps(ready))
    (folder / "promptfoo.json").write_text(json.dumps(promptfoo))
    (folder / "task.py").write_text(INSPECT_TASK)


def commands(root, url, concurrency):
    served = f"model=m,base_url={url}/chat/completions,num_concurrent={concurrency}"
    arguments = {
        "unhint": f"ablate suite.yaml --drop notes -m openai/m --concurrency {concurrency}",
        "Inspect": "eval task.py --model openai/m -M responses_api=false --display none "
        f"--max-connections {concurrency}",
        "lm-eval": f"--model local-chat-completions --model_args {served},tokenizer_backend=None "
        "--tasks review --include_path tasks --apply_chat_template --use_cache cache/lm-eval",
        "promptfoo": f"eval -c promptfoo.json -j {concurrency} --no-table --no-progress-bar",
    }
    programs = {
        "unhint": UNHINT,
        "Inspect": root / "inspect/bin/inspect",
        "lm-eval": root / "lm-eval/bin/lm_eval",
        "promptfoo": root / "node_modules/.bin/promptfoo",
    }
    tools = {name: [programs[name], *arguments[name].split()] for name in programs}
    return tools | {"aiohttp": [sys.executable, "-c", BARE_LOOP, url, concurrency]}


def run(server, command, folder, url, calls):
    before = server.answered()
    timing = timed(
        command,
        folder,
        OPENAI_BASE_URL=url,
        HF_HUB_OFFLINE="1",
        HF_DATASETS_CACHE=str(folder / "cache"),
        INSPECT_CACHE_DIR=str(folder / "cache"),
        PROMPTFOO_CONFIG_DIR=str(folder / "cache"),
        PROMPTFOO_DISABLE_TELEMETRY="1",
        PROMPTFOO_DISABLE_UPDATE="1",
        PROMPTFOO_FAILED_TEST_EXIT_CODE="0",
    )
    if (made := server.answered() - before) != calls:
        sys.exit(f"{command[0]} made {made} calls, not {calls}")
    return timing


def median(timings):
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def measure(root, server, calls, milliseconds, concurrency, rounds, and_cached=False):
    url = server.url(milliseconds)
    fresh, cached = {}, {}
    for name, command in commands(root, url, concurrency).items():
        first, second = [], []
        # The peers' runs are long enough to average out a busy moment by themselves.
        for _ in range(1 if name in PEERS else rounds):
            with tempfile.TemporaryDirectory() as scratch:
                prepare(Path(scratch), calls)
                first.append(run(server, command, Path(scratch), url, calls))
                if and_cached and name != "aiohttp":
                    second.append(run(server, command, Path(scratch), url, 0))
        fresh[name] = median(first)
        cached |= {name: median(second)} if second else {}
    return fresh, cached


def show(label, timings, figure="seconds", unit="s"):
    values = {name: getattr(timing, figure) for name, timing in timings.items()}
    ratio = min(values[name] for name in PEERS) / values["unhint"]
    names = ("unhint", *PEERS, "aiohttp")
    cells = [f"{values[name]:.3g} {unit}" if name in values else "" for name in names]
    print(f"| {label} | {' | '.join(cells)} | {ratio:.1f}× |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environments", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5, help="short runs to take a median of")
    arguments = parser.parse_args()
    root, rounds = arguments.environments.resolve(), arguments.rounds
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        install(root)
        isolated = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        os.execvp("unshare", [*isolated, sys.executable, *sys.argv])

    print(f"{versions(root)}\n")
    print("| | unhint | Inspect | lm-eval | promptfoo | Bare aiohttp | Best peer ÷ unhint |")
    print("|---" * 7 + "|")
    programs = {name: each[0] for name, each in commands(root, "", 1).items() if name != "aiohttp"}
    helps = {
        name: median([timed([program, "--help"], root) for _ in range(3)])
        for name, program in programs.items()
    }
    show("`--help`", helps)
    with Server() as server:
        show("60 calls", measure(root, server, 60, 0, 64, rounds)[0])
        fresh, cached = measure(root, server, 2000, 0, 64, rounds, and_cached=True)
        show("2,000 calls", fresh)
        show("2,000 calls, all cached", cached)
        show("Peak memory, 2,000 calls", fresh, "megabytes", "MB")
        slow, _ = measure(root, server, 2000, 200, 256, rounds)
        show("2,000 calls, 200 ms latency, concurrency 256", slow)


if __name__ == "__main__":
    main()
