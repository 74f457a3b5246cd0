"""Seconds a call on a local model: unhint beside lm-eval, with the same prompts and weights.

    python -m venv ENV && ENV/bin/pip install "lm-eval[hf]==0.4.13"
    python benchmarks/local_model.py --lm-eval ENV

Each tool runs in a process of its own, one after the other. lm-eval reads every prompt in full,
so its time a call does not depend on the number of calls, and it is given only the first few.
"""

import argparse
import json
import math
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

LABELS = ("ship", "reject", "investigate")
LEAD_IN = "Verdict:"
SYSTEM = """You review A/B tests. Answer with one word.
- investigate: there is a concern that needs more data before deciding
- reject: there is no statistically significant gain
- ship: the gain is statistically significant and there are no concerns"""
TITLES = ("Sticky cart", "Larger search box", "Dark menu", "Price badge", "Compact product grid")
NOTES = (
    "Possible novelty effect, needs a longer horizon.",
    "Logging was broken for part of the test, so the numbers may be unreliable.",
    "A holiday sale overlapped with the test and could explain the gain.",
    "Early reactions to a new design often fade.",
)
EXAMPLES = 9
UNSHARED_CALLS = 6

Chat = list[dict[str, str]]
Weights = list[dict[str, float]]


class Timing(NamedTuple):
    wall: float
    cpu: float
    weights: Weights


def experiment(chance: random.Random, significant: bool = True) -> str:
    lift, p = chance.uniform(2, 5), chance.uniform(0.001, 0.04)
    if not significant:
        lift, p = lift / 10, p + 0.4
    return (
        f"Experiment: {chance.choice(TITLES)}\nDuration: {chance.choice([7, 14, 28])} days\n"
        f"Result: revenue +{lift:.1f}%, p = {p:.3f} "
        f"({'statistically significant' if significant else 'not significant'})"
    )


def few_shot_chats(cases: int) -> list[Chat]:
    """Each case with its note and without, after the same examples."""
    chance = random.Random(1)
    shared = [{"role": "system", "content": SYSTEM}]
    for label in LABELS * (EXAMPLES // len(LABELS)):
        note = chance.choice(NOTES) if label == "investigate" else "Run by the growth team."
        question = f"{experiment(chance, label != 'reject')}\nNotes: {note}"
        shared.append({"role": "user", "content": question})
        shared.append({"role": "assistant", "content": f"{LEAD_IN} {label}"})
    facts = [experiment(chance) for _ in range(cases)]
    arms = [text for fact in facts for text in (f"{fact}\nNotes: {chance.choice(NOTES)}", fact)]
    return [[*shared, {"role": "user", "content": text}] for text in arms]


def unshared_texts() -> list[str]:
    """Completion prompts that differ from their first token on."""
    chance = random.Random(2)
    return [
        f"{number}. {experiment(chance)}\nNotes: {chance.choice(NOTES)}\n\n{SYSTEM}\n{LEAD_IN}"
        for number in range(UNSHARED_CALLS)
    ]


def timed(work: Callable[[], Weights]) -> Timing:
    wall, cpu = time.perf_counter(), time.process_time()
    weights = work()
    return Timing(time.perf_counter() - wall, time.process_time() - cpu, weights)


def run_unhint(options: argparse.Namespace) -> dict[str, Timing]:
    from unhint.calling.local import LocalModel
    from unhint.core import PLAIN_TEXT, Call, Message, Request

    os.environ["UNHINT_LOCAL_PRECISION"] = options.precision
    model = LocalModel(options.model)

    def weigh(requests: list[Request]) -> Weights:
        calls = [Call(options.model, str(n // 2), 0, each) for n, each in enumerate(requests)]
        replies = sorted(model.answer_all(calls), key=lambda pair: pair[0])
        found = [reply.log_probabilities or {} for _, reply in replies]
        return [{word.strip(): value for word, value in each.items()} for each in found]

    def completion(text: str) -> Request:
        return Request((Message(PLAIN_TEXT, text),), choices=tuple(f" {word}" for word in LABELS))

    few_shot = [
        Request(tuple(Message(**turn) for turn in chat), labels=LABELS)
        for chat in few_shot_chats(options.cases)
    ]
    return {
        "start": timed(lambda: weigh([completion("Hello")])),
        "few-shot, first case": timed(lambda: weigh(few_shot[:2])),
        "few-shot, other cases": timed(lambda: weigh(few_shot[2:])),
        "no shared prefix": timed(lambda: weigh(list(map(completion, unshared_texts())))),
    }


def run_lm_eval(options: argparse.Namespace) -> dict[str, Timing]:
    model: Any = None

    def weigh(texts: list[str]) -> Weights:
        from lm_eval.api.instance import Instance

        pairs = [(text, f" {label}") for text in texts for label in LABELS]
        requests = [Instance("loglikelihood", {}, pair, n) for n, pair in enumerate(pairs)]
        found = iter(model.loglikelihood(requests, disable_tqdm=True))
        return [{label: next(found)[0] for label in LABELS} for _ in texts]

    def start() -> Weights:
        from lm_eval.models.huggingface import HFLM

        nonlocal model
        model = HFLM(options.model, device="cpu", dtype=options.precision)
        return weigh(["Hello"])

    started = timed(start)
    chats = few_shot_chats(options.cases)[: options.peer_calls]
    few_shot = [model.apply_chat_template(chat) + LEAD_IN for chat in chats]
    return {
        "start": started,
        "few-shot": timed(lambda: weigh(few_shot)),
        "no shared prefix": timed(lambda: weigh(unshared_texts())),
    }


def in_own_process(python: Path | str, tool: str) -> dict[str, Timing]:
    command = [str(python), __file__, *sys.argv[1:], "--only", tool]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {name: Timing(*each) for name, each in json.loads(output.splitlines()[-1]).items()}


def row(name: str, ours: Timing, theirs: Timing, compared: Timing | None = None) -> str:
    pairs = zip((compared or ours).weights, theirs.weights, strict=False)
    gap = max(abs(math.exp(a[word]) - math.exp(b[word])) for a, b in pairs for word in LABELS)
    cells = [
        f"{timing.wall / calls:.2f} s ({timing.cpu / calls:.2f} s CPU; n = {calls})"
        for timing in (ours, theirs)
        for calls in [len(timing.weights)]
    ]
    ratio = (theirs.wall / len(theirs.weights)) / (ours.wall / len(ours.weights))
    return f"| {name} | {' | '.join(cells)} | {ratio:.1f}× | {gap:.1e} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--lm-eval", type=Path, required=True, help="its virtual environment")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--precision", default="float32", choices=["float32", "bfloat16"])
    parser.add_argument("--cases", type=int, default=40, help="few-shot cases, of two calls each")
    parser.add_argument("--peer-calls", type=int, default=3, help="few-shot calls for lm-eval")
    parser.add_argument("--only", choices=["unhint", "lm-eval"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        print(json.dumps((run_unhint if options.only == "unhint" else run_lm_eval)(options)))
        return
    ours = in_own_process(sys.executable, "unhint")
    theirs = in_own_process(options.lm_eval / "bin" / "python", "lm-eval")
    first, others = ours["few-shot, first case"], ours["few-shot, other cases"]
    whole = Timing(first.wall + others.wall, first.cpu + others.cpu, first.weights + others.weights)
    print(f"{options.model}, {options.precision}, {os.cpu_count()} cores\n")
    print("| Time a call | unhint | lm-eval | Ratio | Largest difference in probability |")
    print("|---|---|---|---|---|")
    print(row("Few-shot, prefix included", whole, theirs["few-shot"]))
    print(row("Few-shot, prefix already cached", others, theirs["few-shot"], compared=whole))
    print(row("No shared prefix", ours["no shared prefix"], theirs["no shared prefix"]))
    print(row("Imports, loading and a first call", ours["start"], theirs["start"]))


if __name__ == "__main__":
    main()
