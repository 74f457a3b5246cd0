"""promptfoo's results, from `promptfoo eval -o FILE.json`."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from unhint.core import TOOLS, Reply, Stop, as_text
from unhint.errors import InputError
from unhint.peers.log import Entry, Log, read_json, reading
from unhint.peers.promptfoo.providers import Provider
from unhint.peers.promptfoo.tool_calls import split_output
from unhint.peers.promptfoo.translation import (
    SCORE,
    SUCCESS,
    Translation,
    recorded_scores,
    uses_its_score,
)
from unhint.scoring.builtin import TARGET
from unhint.sources.files import format_of
from unhint.sources.suite_files.attachments import TOOL_FILES, tools_in
from unhint.sources.suite_files.reach import found_in

Row = Mapping[str, Any]

_STOPS: dict[str | None, Stop] = {"length": "truncated", "content_filter": "refused"}
_CALL_FAILED = 2  # a `failureReason`; `error` is also set by a plain failed assertion
_ROW_NUMBER = re.compile(r"^Row #\d+$")  # the description that a test from a file is given


def read(file: Path, column: int | None = None) -> Log:
    if file.suffix.lower() == ".jsonl":
        raise InputError("promptfoo's JSONL lacks the providers' settings; write -o results.json")
    document = read_json(file)
    summary = document["results"] if isinstance(document["results"], Mapping) else document
    if not all("promptIdx" in row for row in summary["results"]):
        raise InputError(
            f"an older promptfoo wrote it (format {summary.get('version')}), and its rows do not "
            "name their tests. Run the eval again with a current promptfoo"
        )
    columns: defaultdict[int, list[Row]] = defaultdict(list)
    for row in sorted(summary["results"], key=lambda row: row["testIdx"]):
        columns[row["promptIdx"] + 1].append(row)
    log = Log()
    if not columns:
        return log
    column = _chosen(columns, column, log)
    rows = columns[column]
    provider = _provider(document, columns, column, log)
    if tools := provider.config.get("tools"):
        provider = replace(provider, config={**provider.config, "tools": _tools(tools, file, log)})
    log.model = provider.model
    translation = Translation(log)
    for case, row in zip(_ids(rows), rows, strict=True):
        with reading(file, f"test {case}"):
            log.entries.append(_entry(case, row, provider, translation, log))
    log.numeric.add(SCORE)
    for name in (SUCCESS, SCORE) if any(map(uses_its_score, rows)) else (SUCCESS,):
        if (metric := translation.metric(name)) is not None:
            log.metrics[name] = metric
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
    provider = Provider.read(row["provider"])
    return f"{provider.label or provider.model or 'custom'}, {label}"


def _provider(
    document: Row, columns: Mapping[int, Sequence[Row]], column: int, log: Log
) -> Provider:
    """The column's provider as the config has it: a row gives only its label and a short id."""

    def key(provider: Provider) -> tuple[str, ...]:
        return provider.vendor, provider.name, provider.label

    short = Provider.read(columns[column][0]["provider"])
    listed = (document.get("config") or {}).get("providers") or []
    providers = map(Provider.read, listed if isinstance(listed, list) else [listed])
    if not (fitting := [each for each in providers if key(each) == key(short)]):
        log.warn("The log does not show its provider's settings, so they are not replayed.")
        return replace(short, config={"omitDefaults": True})
    # One model may be listed twice with other settings, and the rows do not say which they had.
    pairs = {
        n: (key(Provider.read(r["provider"])), r.get("promptId")) for n, [r, *_] in columns.items()
    }
    earlier = sum(pair == pairs[column] for number, pair in pairs.items() if number < column)
    return fitting[min(earlier, len(fitting) - 1)]


def _tools(given: Any, file: Path, log: Log) -> list[Any]:
    """The log only names a file of tools. It is read under the rules for a suite's files."""
    if isinstance(given, list):
        return [tool for each in given for tool in _tools(each, file, log)]
    if not isinstance(given, str):
        return [given]
    name = given.removeprefix("file://")
    try:
        if format_of(Path(name)) not in TOOL_FILES:
            raise InputError("that is no JSON or YAML file")
        tools = tools_in(found_in((file.parent, Path()), False, name))
    except InputError as error:
        cause = str(error).partition(";")[0]
        raise InputError(
            f"its tools are in {name}, which must lie beside the log: {cause}"
        ) from None
    log.warn(f"The tools are read from {name} as it is now, since the log does not hold them.")
    return tools if isinstance(tools, list) else [tools]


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


def _entry(case: str, row: Row, provider: Provider, translation: Translation, log: Log) -> Entry:
    test = row["testCase"]
    # A prompt is rendered without its variables' final newlines.
    variables = {
        name: value.removesuffix("\n") if isinstance(value, str) else value
        for name, value in row["vars"].items()
        if not name.startswith("__")
    }
    metadata = test.get("metadata") or {}
    provider = replace(provider, config={**provider.config, **(row["prompt"].get("config") or {})})
    request = provider.request(row["prompt"].get("raw"), variables, log)
    reply = _reply(row, has_tools=request.messages[-1].role == TOOLS)
    shadowed = {f"vars.{TARGET}": variables[TARGET]} if TARGET in variables else {}
    fields = {**metadata, **variables, **shadowed, "metadata": metadata}
    fields |= translation.fields(test, variables, provider)
    scores, unjudged = ({}, {}) if reply.stop == "failed" else recorded_scores(row)
    return Entry(case, fields, variables, request, reply, scores, unjudged)


def _reply(row: Row, has_tools: bool) -> Reply:
    response = row.get("response") or {}
    output, reason = response.get("output"), response.get("finishReason")
    if row.get("failureReason") == _CALL_FAILED or response.get("error"):
        return Reply(None, "failed", "The eval's call failed.")
    if not isinstance(output, str | None):  # it parses the reply where a JSON schema was set
        output = json.dumps(output, ensure_ascii=False, separators=(",", ":"))
    stop = "refused" if response.get("isRefusal") else _STOPS.get(reason, "complete")
    text, calls = split_output(output) if output and has_tools else (output, ())
    return Reply(text, stop, reason, tool_calls=calls)
