"""Makes the logs in fixtures/ by running the real tools against a scripted loopback server.

promptfoo posts telemetry even when opted out, so run this in a network namespace that has only
a loopback device, with `inspect`, `promptfoo` and `lm_eval` on PATH:

    unshare -n sh -c 'ip link set lo up && PYTHONPATH=tests python tests/logs/make_fixtures.py'

Name some of inspect, promptfoo, lm_eval and lm_eval_choices to make only those. The last needs
lm-eval with torch, and the 135M model already downloaded.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from logs.reviewer import cases, odd_cases, parts_reviewer, picture, reviewer
from loopback import Loopback, Response

HERE = Path(__file__).parent
FIXTURES = HERE / "fixtures"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MACHINE_KEYS = ("pretty_env_info", "git_hash", "upper_git_hash")
WITH_PARTS = ("calls", "uses", "image", "conversation")


class Server(Loopback):
    """Also answers OpenAI's Responses API, which Inspect uses for the newer models."""

    def route(self, method, path, query, headers, content):
        if path != "/v1/responses":
            return super().route(method, path, query, headers, content)
        question = json.loads(content)["input"]
        last = question if isinstance(question, str) else question[-1]["content"][0]["text"]
        text = {"type": "output_text", "text": reviewer(SimpleNamespace(last=last, model="m"))}
        message = {"id": "1", "type": "message", "role": "assistant", "content": [text]}
        return Response(body={"id": "1", "model": "m", "status": "completed", "output": [message]})


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def run(server, work, name, *command):
    """Runs a tool, and keeps the request bodies that it sent beside its log."""
    before = len(server.requests)
    environment = {
        **os.environ,
        "OPENAI_API_KEY": "unused",
        "OPENAI_BASE_URL": server.openai_url,
        "ANTHROPIC_API_KEY": "unused",
        "ANTHROPIC_BASE_URL": server.anthropic_url,
        "HF_HUB_OFFLINE": "1",
        "HF_DATASETS_CACHE": str(work / "cache"),
        "PROMPTFOO_CONFIG_DIR": str(work / "cache"),
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
        "PROMPTFOO_FAILED_TEST_EXIT_CODE": "0",
    }
    subprocess.run(command, cwd=work, env=environment, check=True)
    if name:
        bodies = [seen.body for seen in server.requests[before:]]
        write_lines(FIXTURES / "sent" / f"{name}.jsonl", sorted(bodies, key=json.dumps))


def inspect(server, work):
    chat = ("--model", "openai/m", "-M", "responses_api=false")
    for task, file, flags in [
        ("review", "review.eval", chat),
        ("review", "responses.eval", ("--model", "openai/m", "-M", "responses_api=true")),
        ("review", "anthropic.eval", ("--model", "anthropic/m", "-M", "streaming=false")),
        ("scorers", "scorers.eval", chat),
        ("choices", "choices.eval", chat),
        ("shuffled", "shuffled.eval", chat),
        ("graded", "graded.eval", chat),
        ("custom", "custom.json", chat),
        ("calls", "calls.eval", chat),
        ("credit", "credit.eval", chat),
    ]:
        name, form = file.split(".")
        limit = ("--limit", "8") if name in ("responses", "anthropic") else ()
        options = ("--log-dir", name, "--log-format", form, "--display", "none", *limit)
        sent = f"inspect-{name}" if name in ("review", "anthropic", "choices", "calls") else None
        server.script = parts_reviewer if name in WITH_PARTS else reviewer
        run(server, work, sent, "inspect", "eval", f"tasks.py@{task}", *flags, *options)
        [log] = (work / name).glob(f"*.{form}")
        shutil.copy(log, FIXTURES / f"inspect-{file}")


def promptfoo(server, work):
    def tests(rows):
        # A YAML block leaves a final newline in a variable, which promptfoo strips.
        rows = [{**row, "notes": row["notes"] + "\n"} if "notes" in row else row for row in rows]
        keys = ("title", "result", "notes", "question", "verdict")
        return [
            {
                "vars": {key: row[key] for key in keys if key in row},
                "metadata": {"kind": row.get("kind", "odd")},
            }
            for row in rows
        ]

    for name, span in {"": (24,), "one-": (1,), "two-": (2, 4), "four-": (4,)}.items():
        (work / f"{name}tests.json").write_text(json.dumps(tests(cases()[slice(*span)])))
    (work / "odd-tests.json").write_text(json.dumps(tests(odd_cases())))
    charts, talks = tests(cases()), tests(cases())
    for number, (row, chart, talk) in enumerate(zip(cases(), charts, talks, strict=True)):
        (work / f"{number}.png").write_bytes(picture(row))
        chart["vars"]["chart"] = f"file://{number}.png"
        said = [row["notes"], "Go on.", *["It was last week.", "I see."] * (number % 2)]
        roles = ["user", "assistant"] * 2
        talk["vars"]["history"] = [
            {"role": r, "content": c} for r, c in zip(roles, said, strict=False)
        ]
        del chart["vars"]["notes"], talk["vars"]["notes"]
    (work / "chart-tests.json").write_text(json.dumps(charts))
    (work / "talk-tests.json").write_text(json.dumps(talks))
    for name in sorted(config.stem for config in work.glob("*.yaml")):
        about_scores = name in ("scorers", "graded", "custom", "weighted", "numbers")
        sent = None if about_scores else f"promptfoo-{name}"
        server.script = parts_reviewer if name in WITH_PARTS else reviewer
        options = ("-c", f"{name}.yaml", "-o", "out.json", "--no-cache", "--no-table")
        run(server, work, sent, "promptfoo", "eval", *options)
        log = json.dumps(json.loads((work / "out.json").read_text()), separators=(",", ":"))
        (FIXTURES / f"promptfoo-{name}.json").write_text(log.replace(str(work), ".") + "\n")


def lm_eval(server, work):
    def endpoint(kind, path):
        arguments = f"model=m,base_url={server.openai_url}/{path},tokenizer_backend=None"
        return ("--model", kind, "--model_args", arguments)

    chat = (*endpoint("local-chat-completions", "chat/completions"), "--apply_chat_template")
    plain = endpoint("local-completions", "completions")
    run_lm_eval(server, work, "review", "review", *chat)
    run_lm_eval(server, work, "plain", "review", *plain, "--limit", "8")
    run_lm_eval(server, work, "scorers", "scorers", *chat)
    run_lm_eval(server, work, "custom", "custom", *chat, "--limit", "4")
    run_lm_eval(server, work, "credit", "credit", *chat, "--limit", "4")


def lm_eval_choices(server, work):
    model = ("--model", "hf", "--model_args", f"pretrained={SMALL_MODEL},dtype=float32")
    run_lm_eval(server, work, "choices", "choices", *model, "--device", "cpu", "--limit", "4")


def run_lm_eval(server, work, name, task, *flags):
    options = ("--tasks", task, "--include_path", ".", "--log_samples", "--output_path", name)
    sent = f"lm-eval-{name}" if name in ("review", "plain", "scorers") else None
    run(server, work, sent, "lm_eval", *flags, *options)
    folder = FIXTURES / f"lm-eval-{name}"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(work / name, folder)
    [results] = folder.glob("*/results_*.json")
    kept = {k: v for k, v in json.loads(results.read_text()).items() if k not in MACHINE_KEYS}
    results.write_text(json.dumps(kept, indent=1).replace(f"{work}/", "") + "\n")


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(__doc__)
    makers = {each.__name__: each for each in (inspect, promptfoo, lm_eval, lm_eval_choices)}
    (FIXTURES / "sent").mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or makers:
        with tempfile.TemporaryDirectory() as folder, Server(reviewer) as server:
            work = Path(folder)
            evals = HERE / "evals" / name.removesuffix("_choices")
            shutil.copytree(evals, work, dirs_exist_ok=True)
            write_lines(work / "cases.jsonl", cases())
            write_lines(work / "odd.jsonl", odd_cases())
            makers[name](server, work)


if __name__ == "__main__":
    main()
