"""promptfoo's results, from `promptfoo eval -o FILE.json`."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from unhint.core import Message, Reply, Request, Stop, as_text
from unhint.errors import InputError
from unhint.scoring.tools.base import TARGET
from unhint.sources.logs.log import AGENT, Entry, Log, read_json, reading, settings_of
from unhint.sources.logs.promptfoo_tests import SUCCESS, Translation, model_of, provider_parts

Row = Mapping[str, Any]

_STOPS: dict[str | None, Stop] = {"length": "truncated", "content_filter": "refused"}
_CALL_FAILED = 2  # a `failureReason`; `error` is also set by a plain failed assertion
_SETTINGS = (
    *("max_tokens", "max_completion_tokens", "temperature", "top_p", "top_k", "seed", "stop"),
    *("stop_sequences", "presence_penalty", "frequency_penalty", "response_format", "thinking"),
    *("reasoning_effort", "verbosity", "service_tier"),
)
_REASONING_MODEL = re.compile(r"(?:^|/|ft:)(?:o[134]|gpt-[56])")
_FIXED_SAMPLING = re.compile(r"claude-(?:mythos|opus-4-[78]\b|[a-z]+-[5-9]\b)")
_DEFAULT_MAX_TOKENS = 1024
_ROW_NUMBER = re.compile(r"^Row #\d+$")  # the description that a test from a file is given


def read_promptfoo(file: Path, column: int | None) -> Log:
    document = read_json(file)
    columns: defaultdict[int, list[Row]] = defaultdict(list)
    for row in sorted(document["results"]["results"], key=lambda row: row["testIdx"]):
        columns[row["promptIdx"] + 1].append(row)
    log = Log()
    if not columns:
        return log
    column = _chosen(columns, column, log)
    rows = columns[column]
    log.model = model_of(rows[0]["provider"]["id"])
    config = _provider_config(document, columns, column, log)
    translation = Translation(log.model)
    for case, row in zip(_ids(rows), rows, strict=True):
        with reading(file, f"test {case}"):
            log.entries.append(_entry(case, row, config, translation, log))
    if (metric := translation.metric()) is not None:
        log.metrics[SUCCESS] = metric
    return log


def _chosen(columns: Mapping[int, Sequence[Row]], column: int | None, log: Log) -> int:
    """Each prompt with each provider is an eval of its own, so they are never pooled."""
    listed = "; ".join(f"{number}: {_title(columns[number][0])}" for number in sorted(columns))
    if column is not None and column not in columns:
        raise InputError(f"there is no column {column}. There are {listed}")
    if column is None and len(columns) > 1:
        log.warn(
            f"The log has {len(columns)} columns ({listed}). This is the first; "
            "for another, write a suite file with `log:` and `column:`."
        )
    return column or min(columns)


def _title(row: Row) -> str:
    label = " ".join((row["prompt"].get("label") or "").split())[:40]
    return f"{row['provider'].get('label') or model_of(row['provider']['id']) or 'custom'}, {label}"


def _provider_config(
    document: Row, columns: Mapping[int, Sequence[Row]], column: int, log: Log
) -> Mapping[str, Any]:
    row = columns[column][0]
    provider = row["provider"]
    listed = (document.get("config") or {}).get("providers") or []
    configs = [
        config
        for name, label, config in map(
            provider_parts, listed if isinstance(listed, list) else [listed]
        )
        if (model_of(name), label) == (log.model, provider.get("label") or "")
    ]
    # One model may be listed twice with other settings, and the rows do not say which they had.
    earlier = sum(
        (rows[0]["provider"], rows[0].get("promptId")) == (provider, row.get("promptId"))
        for number, rows in columns.items()
        if number < column
    )
    if log.model is None or not configs:
        log.warn("The log does not show what its provider sent. Only the prompts are replayed.")
        return {"omitDefaults": True}
    if ":responses:" in provider["id"]:
        log.warn("The eval used OpenAI's Responses API. It is replayed on Chat Completions.")
    return configs[min(earlier, len(configs) - 1)]


def _ids(rows: Sequence[Row]) -> list[str]:
    """An `id` or a description where every test has its own, or else the test's number."""
    keys = [json.dumps([row["vars"], row["testCase"]], sort_keys=True) for row in rows]
    tests = dict(zip(keys, (row["testCase"] for row in rows), strict=True))
    for names in (
        [(test.get("metadata") or {}).get("id") for test in tests.values()],
        [(test.get("vars") or {}).get("id") for test in tests.values()],
        [_ROW_NUMBER.sub("", test.get("description") or "") for test in tests.values()],
        [f"test-{number}" for number in range(1, len(tests) + 1)],
    ):
        ids = dict(zip(tests, map(as_text, names), strict=True))
        if len(set(ids.values()) - {""}) == len(tests):
            break
    return [ids[key] for key in keys]


def _entry(case: str, row: Row, config: Row, translation: Translation, log: Log) -> Entry:
    test = row["testCase"]
    # A prompt is rendered without its variables' final newlines.
    variables = {
        name: value.removesuffix("\n") if isinstance(value, str) else value
        for name, value in row["vars"].items()
        if not name.startswith("__")
    }
    metadata = test.get("metadata") or {}
    reply = _reply(row)
    scored = reply.stop != "failed" and bool(test.get("assert"))
    unjudged = translation.unjudged(row) if scored else None
    shadowed = {f"vars.{TARGET}": variables[TARGET]} if TARGET in variables else {}
    return Entry(
        id=case,
        fields={**metadata, **variables, **shadowed, "metadata": metadata}
        | translation.fields(row, variables),
        variables=variables,
        request=Request(
            _messages(row["prompt"].get("raw"), log),
            _settings({**config, **(row["prompt"].get("config") or {})}, log.model or ""),
        ),
        reply=reply,
        passed={SUCCESS: bool(row["success"])} if scored else {},
        unjudged={} if unjudged is None else {SUCCESS: unjudged},
    )


def _messages(raw: str | None, log: Log) -> tuple[Message, ...]:
    if not raw or raw == "[prompt stripped]":
        raise InputError(
            "the log holds no prompt; run the eval without PROMPTFOO_STRIP_PROMPT_TEXT"
        )
    try:
        is_yaml = raw.lstrip().startswith("- role:")
        turns = yaml.load(raw, yaml.BaseLoader) if is_yaml else json.loads(raw)
    except ValueError, yaml.YAMLError:
        turns = None
    return log.messages(turns) if isinstance(turns, list) else (Message("user", raw),)


def _settings(config: Row, model: str) -> dict[str, Any]:
    """The settings that were given, and those that promptfoo adds unasked."""
    given = {name: config[name] for name in _SETTINGS if name in config}
    passed_on = config.get("passthrough") or {}
    if any(
        source.get(key) for source in (config, passed_on) for key in ("tools", "functions", "mcp")
    ):
        raise InputError(AGENT)
    provider, _, name = model.partition("/")
    defaults: dict[str, Any] = {}
    if provider == "openai" and _REASONING_MODEL.search(name):
        given |= {"max_tokens": None, "temperature": None}
    elif provider == "openai":
        given |= {"max_completion_tokens": None}
        defaults = {"max_tokens": _DEFAULT_MAX_TOKENS, "temperature": 0}
    elif provider == "anthropic":
        thinks = (given.get("thinking") or {}).get("type") in ("enabled", "adaptive")
        # With thinking, the limit is left to be set above its budget.
        defaults = {} if thinks else {"max_tokens": _DEFAULT_MAX_TOKENS, "temperature": 0}
        if thinks or _FIXED_SAMPLING.search(name):
            given |= {"temperature": None, "top_p": None, "top_k": None}
        elif "top_p" in given:
            given |= {"temperature": None}
    return settings_of({**({} if config.get("omitDefaults") else defaults), **given, **passed_on})


def _reply(row: Row) -> Reply:
    response = row.get("response") or {}
    output, reason = response.get("output"), response.get("finishReason")
    if reason == "tool_calls":
        raise InputError(AGENT)
    if row.get("failureReason") == _CALL_FAILED or response.get("error"):
        return Reply(None, "failed", "The eval's call failed.")
    if not isinstance(output, str | None):  # it parses the reply where a JSON schema was set
        output = json.dumps(output, ensure_ascii=False, separators=(",", ":"))
    stop = "refused" if response.get("isRefusal") else _STOPS.get(reason, "complete")
    return Reply(output, stop, reason)
