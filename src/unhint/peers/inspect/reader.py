"""Inspect's logs, `.eval` and `.json`, through its own reader."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from string import Formatter
from typing import TYPE_CHECKING, Any

from unhint.core import TOOLS, Reply, Request, ToolCall
from unhint.errors import InputError
from unhint.peers.inspect.extra import require_inspect
from unhint.peers.inspect.fields import STOPS, fields_of, variables_of
from unhint.peers.inspect.scorers import BUILTINS
from unhint.peers.log import (
    AGENT,
    CUT_OFF,
    OWN_INSTRUCTIONS,
    OWN_SCORING,
    THE_REPLY,
    Entry,
    Log,
    Unscorable,
    builtin_metric,
    from_responses_api,
    model_name,
    reading,
    settings_of,
)
from unhint.prompt.spans import question_index
from unhint.scoring.builtin import TARGET, targets_of
from unhint.scoring.spec import JudgeSpec, MetricSpec, ToolScorer
from unhint.sources.chat import read_tools
from unhint.sources.limits import MAX_FILE_BYTES, refuse_over

if TYPE_CHECKING:
    from inspect_ai.event import ModelEvent
    from inspect_ai.log import EvalLog, EvalSample
    from inspect_ai.model import ChatMessage

_CONFIG_SETTINGS = {
    "stop_seqs": "stop",
    **{name: name for name in ("max_tokens", "temperature", "top_p", "seed", "reasoning_effort")},
    **{name: name for name in ("frequency_penalty", "presence_penalty")},
}
_TARGETS = "{{ target if target is string else target | join('\n') }}"
_RUBRICS = {
    "model_graded_qa": f"The reply meets this criterion:\n{_TARGETS}",
    "model_graded_fact": (
        f"Whatever its wording, the reply states the facts in this reference answer:\n{_TARGETS}"
    ),
}
# They need a beta header, and matter only to a conversation that goes on.
_FOR_LATER_TURNS = ("context_management", "diagnostics")


def read(file: Path) -> Log:
    source = _open(file)
    if source.status != "success":
        raise InputError(
            f"the log is cut off: its run has the status {source.status!r}. "
            "Finish it with `inspect eval-retry`"
        )
    if not source.samples:
        raise InputError("the log holds no samples, and so no prompts; log them with --log-samples")
    log = Log(model_name(source.eval.model))
    # Inspect may keep the body that it sent for some calls only, or for none.
    bodies = {
        event.config.model_dump_json(): event.call.request
        for sample in source.samples
        for event in _model_events(sample, scoring=False)
        if event.call
    }
    shuffled = _is_set(source, "shuffle")
    for sample in sorted(source.samples, key=lambda sample: sample.epoch):
        with reading(file, f"sample {sample.id}"):
            try:
                if entry := _entry(sample, bodies, log):
                    log.entries.append(_as_shown(entry, sample) if shuffled else entry)
            except InputError as error:
                raise InputError(f"{str(error).rstrip('.')}. {_run_instead(source)}") from None
    offers_tools = any(entry.request.messages[-1].role == TOOLS for entry in log.entries)
    # Nothing then shows that a call would have ended the sample.
    if offers_tools and not any(entry.reply.tool_calls for entry in log.entries):
        raise InputError(f"{AGENT}. {_run_instead(source)}")
    _add_metrics(source, log)
    for name, metric in log.metrics.items():
        if isinstance(metric, Unscorable):
            log.metrics[name] = replace(metric, cause=f"{metric.cause} ({_run_instead(source)})")
    return log


def _run_instead(source: EvalLog) -> str:
    spec = source.eval
    task = spec.task_registry_name or spec.task
    if spec.task_file and "/" not in task:
        task = f"{spec.task_file}@{task}"
    command = ["unhint", "audit", task, "-m", model_name(spec.model) or "MODEL", "--allow-code"]
    needs = " (name it in a suite file, to give it its `args`)" if spec.task_args_passed else ""
    return f"Inspect can run the task itself{needs}: {shlex.join(command)}"


def _open(file: Path) -> EvalLog:
    require_inspect("reading Inspect's logs")
    from inspect_ai.log import read_eval_log

    refuse_over(file.stat().st_size, MAX_FILE_BYTES, "bytes", file)
    try:
        return read_eval_log(file.resolve(), resolve_attachments=True)
    except Exception as error:  # its zip, JSON and schema readers each raise their own
        raise InputError(f"{CUT_OFF} ({str(error).partition(chr(10))[0]})") from None


def _is_set(source: EvalLog, option: str) -> bool:
    """Whether a solver was given this option."""
    return any(step.params.get(option) for step in source.plan.steps)


def _model_events(sample: EvalSample, *, scoring: bool) -> Iterator[ModelEvent]:
    """The solvers' calls, or the scorers'."""
    in_scorers = False
    for event in sample.events:
        if event.event in ("span_begin", "step"):
            in_scorers |= getattr(event, "type", None) in ("scorer", "scorers")
        elif event.event == "model" and in_scorers == scoring:
            yield event


def _entry(sample: EvalSample, bodies: Mapping[str, Mapping[str, Any]], log: Log) -> Entry | None:
    events = list(_model_events(sample, scoring=False))
    if not events and (sample.error or sample.limit):
        log.warn("Samples that ended before their model call are left out.")
        return None
    if not events:
        raise InputError("the log records no model call, and so not the prompt that was sent")
    ran_tools = any(event.event == "tool" for event in sample.events)
    if ran_tools or sum(not event.error for event in events) > 1:
        raise InputError(AGENT)
    event = next((event for event in events if not event.error), events[-1])
    body = bodies.get(event.config.model_dump_json(), {})
    sent = body.get("messages") or body.get("input") or ()
    system = "developer" if any(turn.get("role") == "developer" for turn in sent) else "system"
    messages = log.messages([_turn(message, system) for message in event.input])
    tools = read_tools([tool.model_dump(exclude_none=True) for tool in event.tools])
    choice = {"tool_choice": _choice(event)} if tools else {}
    fields = fields_of(sample)
    return Entry(
        id=str(sample.id),
        fields=fields,
        variables=variables_of(fields, messages),
        request=Request((*messages, *tools), _settings(event, body, log) | choice),
        reply=_reply(event),
        scores=log.scores(_scores(sample)),
    )


def _as_shown(entry: Entry, sample: EvalSample) -> Entry:
    """The solver shuffled the choices, but the log letters them and the target as they were."""
    from inspect_ai._util.answer import answer_character

    if not sample.choices:
        return entry
    text = entry.request.messages[question_index(entry.request.messages)].content
    left = {answer_character(at): choice for at, choice in enumerate(sample.choices)}
    choices, moved = [], {}
    for new in list(left):
        # The longest, since one choice may begin with another.
        fitting = [old for old, choice in left.items() if f"{new}) {choice}" in text]
        if not fitting:
            raise InputError("its choices were shuffled, and are not found in its prompt")
        old = max(fitting, key=lambda old: len(left[old]))
        choices.append(left.pop(old))
        moved[old] = new
    letters = re.findall(r"\d+|[A-Z]", ",".join(targets_of(entry.fields)).upper())
    right = [moved[letter] for letter in letters]
    return replace(
        entry,
        fields={**entry.fields, "choices": choices, TARGET: right[0] if len(right) == 1 else right},
        variables={**entry.variables, "choices": choices},
    )


def _turn(message: ChatMessage, system: str) -> dict[str, Any]:
    turn = message.model_dump(exclude_none=True)
    return turn | {"role": system if message.role == "system" else message.role}


def _choice(event: ModelEvent) -> Any:
    """A sample's own, where the logged body may be another sample's."""
    if isinstance(choice := event.tool_choice, str):
        return "required" if choice == "any" else choice
    return {"type": "function", "function": {"name": choice.name}}


def _settings(event: ModelEvent, body: Mapping[str, Any], log: Log) -> dict[str, Any]:
    if "messages" in body:
        return _without_betas(settings_of(body), log)
    if "input" in body:
        return settings_of(from_responses_api(body, log))
    if not event.error:
        cause = (
            "The eval's provider has an API of its own"
            if body
            else "The eval was run without --log-model-api, or answered from its cache"
        )
        log.warn(f"{cause}, so only the requests' text and common settings are replayed.")
    config = event.config.model_dump(exclude_none=True)
    return {sent: config[name] for name, sent in _CONFIG_SETTINGS.items() if name in config}


def _without_betas(settings: dict[str, Any], log: Log) -> dict[str, Any]:
    """No header is replayed, and Anthropic rejects a beta's fields without theirs."""
    if isinstance(thinking := settings.get("thinking"), Mapping):
        # It governs thinking that is sent back, and none is.
        settings["thinking"] = {k: v for k, v in thinking.items() if k != "block_binding"}
    if form := settings.pop("output_format", None):
        settings["output_config"] = {**settings.get("output_config", {}), "format": form}
    if settings.pop("fallbacks", None):
        log.warn("The eval's fallback models are not replayed: a refusal stays a refusal.")
    return {name: value for name, value in settings.items() if name not in _FOR_LATER_TURNS}


def _reply(event: ModelEvent) -> Reply:
    if event.error or not event.output.choices:
        return Reply(None, "failed", "The eval's call failed.")
    reason = event.output.stop_reason
    calls = tuple(
        ToolCall(call.function, json.dumps(call.arguments, ensure_ascii=False), call.id)
        for call in event.output.message.tool_calls or ()
    )
    return Reply(event.output.completion, STOPS.get(reason, "complete"), reason, tool_calls=calls)


def _scores(sample: EvalSample) -> Iterator[tuple[str, Any]]:
    for name, score in (sample.scores or {}).items():
        values = score.value if isinstance(score.value, Mapping) else {None: score.value}
        for key, value in values.items():
            if value == value and value is not None:  # NaN marks a sample that was not scored
                yield (f"{name}.{key}" if key else name), value


def _add_metrics(source: EvalLog, log: Log) -> None:
    names = {name: None for sample in source.samples or () for name, _ in _scores(sample)}
    # Scorers of one name are told apart by a number: match, match1, match2.
    scorers = {}
    for scorer in source.eval.scorers or ():
        base = scorer.name.rpartition("/")[2]
        numbered = (f"{base}{number or ''}" for number in range(len(source.eval.scorers or ())))
        key = getattr(scorer, "score_name", None) or next(n for n in numbered if n not in scorers)
        scorers[key] = scorer
    for name in names:
        head, _, part = (name, "", "") if name in scorers else name.partition(".")
        if head in scorers:
            options = scorers[head].options or {}
            scorer_name = scorers[head].name.removeprefix("inspect_ai/")
            if scorer_name == "f1" or (scorer_name in _RUBRICS and options.get("partial_credit")):
                log.numeric.add(name)
            log.metrics[name] = (
                _judged(source, scorer_name, options, scored=name in log.numeric)
                if scorer_name in _RUBRICS
                else _metric(source, scorers[head].name, options, part or None)
            )
        else:
            log.metrics[name] = Unscorable("the log does not say which scorer gave it")


def _metric(
    source: EvalLog, scorer: str, options: dict[str, Any], key: str | None
) -> MetricSpec | Unscorable:
    name = scorer.removeprefix("inspect_ai/")
    own = {"file": source.eval.task_file, "options": options, "key": key}
    package, qualified, _ = (source.eval.task_registry_name or "").partition("/")
    if qualified:  # the log names the task's package, but not the scorer's
        own["package"] = package
    with_code = MetricSpec(own_scorer=ToolScorer(name=f"inspect/{scorer}", options=own))
    if name == "choice":
        options = {"multiple_correct": _is_set(source, "multiple_correct")}
    return builtin_metric(BUILTINS, ToolScorer(name=f"inspect/{name}", options=options), with_code)


def _judged(
    source: EvalLog, name: str, options: Mapping[str, Any], *, scored: bool
) -> MetricSpec | Unscorable:
    calls = [
        event for sample in source.samples or () for event in _model_events(sample, scoring=True)
    ]
    named = options.get("model")  # each of several scorers may have its own
    graders = [named] if isinstance(named, str) else sorted({event.model for event in calls})
    if len(graders) != 1 or (model := model_name(graders[0])) is None:
        return Unscorable(f"its grader is {' and '.join(graders) or 'not recorded'}")
    rubric, template = _RUBRICS[name], options.get("template")
    instructions = _literal(options.get("instructions") or "")
    if template and "{" not in template:
        return Unscorable(f"the template of {name} is in {template}, which the log does not hold")
    lead_in = OWN_SCORING if scored else OWN_INSTRUCTIONS
    if template:
        rubric = lead_in + _as_rubric(template, instructions)
    elif instructions:
        rubric = f"{lead_in}To be assessed: {rubric}\n\n{instructions}"
    if options.get("partial_credit"):
        rubric += "\n\nGive 1 for a correct reply, 0.5 for a partly correct one, and otherwise 0."
    return MetricSpec(judge=JudgeSpec(model=model, rubric=rubric))


def _as_rubric(template: str, instructions: str) -> str:
    """A grader's template, which is a Python format string, as a template on the case."""
    known = {
        None: "",
        "grader_nonce": "",
        "question": "(not shown)",
        "answer": THE_REPLY,
        "criterion": _TARGETS,
        "instructions": instructions,
    }
    return "".join(
        _literal(text) + known.get(name, f"{{{{ metadata[{name!r}] }}}}")
        for text, name, _, _ in Formatter().parse(template)
    )


def _literal(text: str) -> str:
    """So that a template prints it as it is."""
    return text.replace("{", "{{ '{' }}")
