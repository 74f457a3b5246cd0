"""lm-eval's samples, from `--log_samples`, with the results file that lies beside them."""

import ast
import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from unhint.core import PLAIN_TEXT, Message, Reply, Request, Span
from unhint.errors import InputError
from unhint.peers.lm_eval import results_beside
from unhint.peers.lm_eval.setup import Setup
from unhint.peers.log import Entry, Log, parse_json, read_json, reading
from unhint.prompt.spans import question_index
from unhint.prompt.template.render import render_text
from unhint.scoring.builtin import TARGET
from unhint.sources.files import read_bytes

Row = Mapping[str, Any]


def read(file: Path) -> Log:
    """One samples file, or those of every task that a results file reports."""
    one_task = file.suffix.lower() == ".jsonl"
    results_file = results_beside(file) if one_task else file
    results = read_json(results_file) if results_file.is_file() else {}
    stamp = file.stem.rpartition("_")[2]
    files = {_task_of(file): file} if one_task else _samples_of(file, results, stamp)
    log = Log()
    if not results:
        log.warn(
            "No results_*.json lies beside the samples, so the model, the filters and the "
            "metric's options are unknown. Their defaults are assumed."
        )
    for task, samples in files.items():
        setup = Setup(results, task)
        log.model = setup.model
        _read_task(samples, setup, f"{task}/" if len(files) > 1 else "", log)
    return log


def _task_of(samples: Path) -> str:
    return samples.stem.removeprefix("samples_").rpartition("_")[0] or samples.stem


def _samples_of(file: Path, results: Row, stamp: str) -> dict[str, Path]:
    files = {task: file.parent / f"samples_{task}_{stamp}.jsonl" for task in results["configs"]}
    for samples in files.values():
        if samples.parent != file.parent or not samples.is_file():
            raise InputError(
                f"it holds no prompts, and {samples.name} is not beside it; "
                "run lm-eval with --log_samples"
            )
    return files


def _read_task(file: Path, setup: Setup, prefix: str, log: Log) -> None:
    documents: defaultdict[int, list[Row]] = defaultdict(list)  # a row for each filter
    for number, line in enumerate(read_bytes(file).splitlines(), 1):
        if line.strip():
            with reading(file, f"line {number}"):
                row = parse_json(line)
                documents[row["doc_id"]].append(row)
    filters = {row.get("filter", "none") for rows in documents.values() for row in rows}
    expected = setup.documents * max(len(setup.config.get("filter_list") or ()), len(filters))
    if (found := sum(map(len, documents.values()))) < expected:
        raise InputError(f"{file}: the log is cut off: it has {found} of the run's {expected} rows")
    sources: dict[str, tuple[str, str]] = {}
    for doc_id, rows in documents.items():
        with reading(file, f"doc {doc_id}"):
            scores = {}
            for row in rows:
                kept = row.get("filter", "none")
                for metric in row.get("metrics") or setup.metric_names:
                    name = metric if len(filters) == 1 else f"{metric},{kept}"
                    sources[name] = metric, kept
                    scores[name] = row.get(metric)
            numbers = log.scores(scores.items())
            log.entries.append(_entry(f"{prefix}{doc_id}", rows[0], numbers, setup, log))
    for name, (metric, _) in sources.items():
        if name in log.numeric and setup.lower_is_better(metric):
            log.unusable.setdefault(name, "is better where it is lower")
        spec = setup.metric(*sources[name], choices=bool(log.entries[-1].request.choices))
        if log.metrics.setdefault(name, spec) != spec:
            raise InputError(f"its tasks score {name!r} in different ways; name one samples file")


def _entry(case: str, row: Row, scores: Mapping[str, float], setup: Setup, log: Log) -> Entry:
    doc = row["doc"]
    if not row.get("arguments"):
        raise InputError("the log holds no prompt (`arguments`)")
    calls = list(row["arguments"].values())
    if any("arg_2" in call for call in calls):
        raise InputError("the prompt has images or audio, which lm-eval does not write to its log")
    messages = _messages(calls[0]["arg_0"], log)
    if isinstance(calls[0].get("arg_1"), Mapping):
        request = Request(messages, setup.settings(calls[0]["arg_1"]))
        if not isinstance(text := row["resps"][0][0], str | None):
            raise InputError("the reply in `resps` is not text")
        reply = Reply(text)
        target = _target(row["target"], setup.listed_choices, doc, setup)
    else:
        if len(calls) < 2 or any(call["arg_0"] != calls[0]["arg_0"] for call in calls):
            raise InputError(
                "only generation, and multiple choice among continuations of one prompt, are "
                "supported; perplexity, mutual information and choices among prompts are not"
            )
        choices = tuple(call["arg_1"] for call in calls)
        request = Request(messages, choices=choices)
        weights = (float(responses[0][0]) for responses in row["resps"])
        reply = Reply(None, log_probabilities=dict(zip(choices, weights, strict=True)))
        texts = [choice.removeprefix(setup.delimiter) for choice in choices]
        target = _target(row["target"], texts, doc, setup)
    shadowed = {f"doc.{TARGET}": doc[TARGET]} if TARGET in doc else {}
    fields = {"task": setup.task, **doc, **shadowed, TARGET: target}
    return Entry(case, fields, doc, request, reply, scores, examples=_shots(messages, doc, setup))


def _messages(prompt: Any, log: Log) -> tuple[Message, ...]:
    if isinstance(prompt, str):
        return (Message(PLAIN_TEXT, prompt),)
    # A chat is logged as a list that holds its JSON.
    return log.messages(json.loads(prompt[0]) if isinstance(prompt[0], str) else prompt)


def _target(logged: Any, choices: list[str], doc: Row, setup: Setup) -> str | list[str]:
    """Every target is logged as text, even a list or a choice's position."""
    source = doc.get(str(setup.config.get("doc_to_target")), logged)
    target = source if isinstance(source, list | int) and not isinstance(source, bool) else logged
    if isinstance(target, str) and target.startswith("[") and source is logged:
        with suppress(ValueError, SyntaxError):
            target = ast.literal_eval(target)
    is_text = isinstance(source, str) and source is not logged
    golds = [
        choices[int(gold)] if choices and str(gold).isdigit() and not is_text else str(gold)
        for gold in (target if isinstance(target, list) else [target])
    ]
    return golds if isinstance(target, list) else golds[0]


def _shots(messages: tuple[Message, ...], doc: Row, setup: Setup) -> tuple[Span, ...] | None:
    """What lies between the task's description and the case's own text. None: not known."""
    template = setup.config.get("doc_to_text")
    turns = list(enumerate(messages[: question_index(messages)]))
    if setup.config.get("num_fewshot") and any(turn.role == "assistant" for _, turn in turns):
        return tuple(Span(at, 0, len(t.content)) for at, t in turns if t.role != "system")
    if not isinstance(template, str) or any(role == "assistant" for role, _, _ in messages):
        return None
    try:
        own = str(doc[template]) if template in doc else render_text(template, doc)
        description = render_text(setup.config.get("description") or "", doc)
    except InputError:
        return None
    text = messages[-1].content
    start = text.find(description) + len(description) if description in text else 0
    end = text.rfind(own)
    return (Span(len(messages) - 1, start, end),) if start < end else None
