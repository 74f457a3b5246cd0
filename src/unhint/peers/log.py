"""What every tool's log is read into."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, SupportsFloat

from unhint.core import Fields, Message, Reply, Request, Span
from unhint.errors import InputError
from unhint.scoring.builtin import Builtin, builtin_among
from unhint.scoring.spec import MetricSpec, ToolScorer
from unhint.sources.chat import read_messages, require_sendable
from unhint.sources.files import read_bytes
from unhint.sources.suite_files.credentials import credential_in

AGENT = "agent runs, which run tools or make several model calls for one answer, cannot be replayed"
CUT_OFF = "the log is cut off or damaged"
# An eval's own instructions to its grader, as a judge's rubric.
OWN_INSTRUCTIONS = (
    "These instructions give the reply a passing grade. Follow them to decide that, but "
    "give your verdict as yes or no, in place of the format that they ask for.\n\n"
)
OWN_SCORING = (
    "These instructions score the reply. Follow them, but give your score as a number on the "
    "scale that you were given, in place of the format that they ask for.\n\n"
)
THE_REPLY = "(the reply that is quoted after this rubric)"

_GRADES = {"c": 1, "yes": 1, "true": 1, "p": 0.5, "i": 0, "n": 0, "no": 0, "false": 0}
# Only these can be named by a log, so it can never choose `python/` code as a model.
_PROVIDERS = {name: name for name in ("openai", "anthropic", "ollama", "vllm")} | {"hf": "local"}
# Where a call goes, who makes it, and how it is carried are never taken from a log.
_NOT_SETTINGS = frozenset(
    {"model", "messages", "prompt", "system", "tools", "tool_choice", "cache_control"}
    | {"api_key", "api_base", "base_url", "headers", "extra_headers", "extra_query"}
    | {"stream", "stream_options", "timeout", "betas"}
)


@dataclass(frozen=True, slots=True)
class Entry:
    """One logged reply. Epochs and repeats are several entries with one id."""

    id: str
    fields: Fields
    variables: Fields  # those that may stand in the prompt
    request: Request
    reply: Reply
    scores: Mapping[str, float]  # the tool's own numbers
    # Where a judge had a say: the score if it gave full marks, which can be redone without a call.
    unjudged: Mapping[str, float] = field(default_factory=dict)
    examples: tuple[Span, ...] | None = None  # the few-shot text, where the log tells


@dataclass(frozen=True, slots=True)
class Unscorable:
    """A recorded score that cannot be redone here, or only with the eval's own code."""

    cause: str
    with_code: MetricSpec | None = None
    spare: bool = False  # another metric may stand in for it


@dataclass(slots=True)
class Log:
    model: str | None = None
    entries: list[Entry] = field(default_factory=list)
    metrics: dict[str, MetricSpec | Unscorable] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)
    lost: dict[str, None] = field(default_factory=dict)  # settings that cannot be replayed
    numeric: set[str] = field(default_factory=set)  # the scores that are more than pass or fail
    unusable: dict[str, str] = field(default_factory=dict)  # the scores that are left out, and why

    def warn(self, warning: str) -> None:
        self.warnings[warning] = None

    def scores(self, recorded: Iterable[tuple[str, Any]]) -> dict[str, float]:
        """Those that are numbers. Notes what kind each one is."""
        read = {name: as_number(score) for name, score in recorded if score is not None}
        self.numeric.update(name for name, number in read.items() if number not in (0, 1))
        self.unusable |= {name: "is not a number" for name in read if read[name] is None}
        return {name: number for name, number in read.items() if number is not None}

    def messages(self, turns: Any) -> tuple[Message, ...]:
        """Chat turns as the APIs spell them."""
        messages = require_sendable(read_messages(turns))
        for turn in turns if isinstance(turns, list) else ():
            if turn.get("name") and turn.get("role") not in (None, "tool"):
                self.warn("The log's messages have names, which are not replayed.")
            parts = turn["content"] if isinstance(turn.get("content"), list) else ()
            if any("text" in one and "text" in other for one, other in pairwise(parts)):
                self.warn("A message of several text parts is replayed as one, a part to a line.")
        return messages


def builtin_metric(
    known: Mapping[str, type[Builtin]], scorer: ToolScorer, with_code: MetricSpec | None
) -> MetricSpec | Unscorable:
    try:
        builtin_among(known, scorer)
    except InputError as error:
        return Unscorable(str(error), with_code)
    return MetricSpec(builtin=scorer)


def as_number(score: Any) -> float | None:
    """A tool's score, which may be a grade such as C for correct or P for partly so."""
    if isinstance(score, str):
        with suppress(ValueError):
            score = _GRADES[score.lower()] if score.lower() in _GRADES else float(score)
    return float(score) if isinstance(score, SupportsFloat) else None


def model_name(name: str) -> str | None:
    """A tool's PROVIDER/NAME as `-m` spells it."""
    provider, _, rest = name.partition("/")
    return f"{_PROVIDERS[provider]}/{rest}" if rest and provider in _PROVIDERS else None


def settings_of(body: Mapping[str, Any]) -> dict[str, Any]:
    opened = {**body, **(body.get("extra_body") or {}), "extra_body": None}
    return {
        k: value
        for k, value in opened.items()
        if value is not None and k not in _NOT_SETTINGS and not credential_in({k: value})
    }


def tool_settings(body: Mapping[str, Any]) -> dict[str, Any]:
    names = ("tool_choice", "parallel_tool_calls")
    return {name: body[name] for name in names if body.get(name) is not None}


def from_responses_api(body: Mapping[str, Any], log: Log) -> dict[str, Any]:
    """The settings of a call to OpenAI's Responses API, as Chat Completions names them."""
    log.warn("The eval used OpenAI's Responses API. It is replayed on Chat Completions.")
    reasoning, text = dict(body.get("reasoning") or {}), body.get("text") or {}
    form = dict(text.get("format") or {})
    kind = form.pop("type", None)
    if body.get("previous_response_id"):
        log.lost["previous_response_id"] = None
    if reasoning.get("mode") == "pro":
        log.lost["reasoning.mode"] = None
    return {
        "max_completion_tokens": body.get("max_output_tokens"),
        "reasoning_effort": reasoning.get("effort"),
        "verbosity": text.get("verbosity"),
        "response_format": kind and {"type": kind, **({kind: form} if form else {})},
        **{name: body.get(name) for name in ("temperature", "top_p")},
    }


def parse_json(source: bytes) -> Any:
    try:
        # lm-eval writes a missing value as NaN, which a run's files could not hold.
        return json.loads(source, parse_constant=lambda _: None)
    except ValueError as error:
        raise InputError(f"{CUT_OFF} ({error})") from None


def read_json(file: Path) -> Any:
    with reading(file):
        return parse_json(read_bytes(file))


@contextmanager
def reading(file: Path, place: str | None = None) -> Iterator[None]:
    """Names the file and the place in any error, also where a part of the log has another shape."""
    where = f"{file}, {place}" if place else str(file)
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(file.parent if file.parent.name else file)):
            raise
        raise InputError(f"{where}: {error}") from None
    except KeyError as error:
        raise InputError(f"{where}: the log lacks {error}") from None
    except (TypeError, ValueError, AttributeError, IndexError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{where}: the log is not laid out as expected ({cause})") from None
