"""A suite whose prompts are, byte for byte, those of one of a run's arms."""

from collections.abc import Callable, Collection, Mapping, Sequence
from copy import deepcopy
from itertools import islice
from os.path import relpath
from pathlib import Path
from typing import Any

from unhint.core import BASELINE, Fields, Message, Request
from unhint.errors import InputError
from unhint.prompt.template.render import PromptTemplate
from unhint.sources.chat import read_messages
from unhint.store.run import Run

Document = dict[str, Any]
Texts = Mapping[str, str]  # the templates `prompt` and `system`
Rows = dict[str, dict[str, Any]]

_CASES_TO_TRY_ON = 5
_LONGEST_CUT = 8  # lines


def repaired_suite(
    run: Run, arm: str, blocks: Collection[str], folder: Path
) -> tuple[Document, Rows]:
    """The user's own template less the blocks or, where that cannot match, ready messages."""
    requests: dict[str, Request] = {}
    for sent in run.requests:
        if sent.arm == arm or (sent.arm == BASELINE and sent.case not in requests):
            requests[sent.case] = sent.request
    document = {
        name: value for name, value in (run.manifest.suite or {}).items() if name != "cases"
    }
    rows = {case: deepcopy(dict(fields)) for case, fields in run.cases.items()}
    document |= _settings(run, rows, blocks)
    document["metrics"] = _moved(document["metrics"], Path(run.manifest.source).parent, folder)
    spare = [name for name in blocks if not _is_needed(document, name)]
    for row in rows.values():
        for name in spare:
            _remove(row, name)
    if not (document.get("prompt") and _repair_template(document, run.cases, rows, requests)):
        _use_messages(document, rows, requests)
    return {name: value for name, value in document.items() if value}, rows


def _settings(run: Run, rows: Rows, blocks: Collection[str]) -> Document:
    """Ids are written out, so that the repaired suite reuses the replies already paid for."""
    manifest, own = run.manifest, run.manifest.suite or {}
    settings: Document = {
        "id": own.get("id") or _unused("id", rows),
        "by": manifest.by,
        "cluster": manifest.cluster,
        "evidence": list(manifest.evidence),
        "params": manifest.params,
        "ladder": {
            name: rungs for name, rungs in (own.get("ladder") or {}).items() if name not in blocks
        },
        "log": None,
    }
    if not own.get("id"):
        for case, row in rows.items():
            row[settings["id"]] = case
    if not own.get("metrics"):
        settings |= manifest.scoring.model_dump(mode="json", exclude_defaults=True)
    return settings


def _moved(metrics: Document, old: Path, new: Path) -> Document:
    """Code that a metric names is found relative to the suite, which now stands elsewhere."""
    moved = deepcopy(metrics)
    for metric in moved.values():
        if metric.get("python"):
            metric["python"] = relpath(old / metric["python"], new)
        if (judge := metric.get("judge")) and judge["model"].startswith("python/"):
            judge["model"] = "python/" + relpath(old / judge["model"].removeprefix("python/"), new)
    return moved


def _repair_template(
    document: Document, original: Mapping[str, Fields], rows: Rows, requests: Mapping[str, Request]
) -> bool:
    """Cuts lines from the templates, and keeps the cut only if every prompt then matches."""
    examples = read_messages(document["examples"]) if document.get("examples") else ()

    def template(texts: Texts) -> PromptTemplate:
        return PromptTemplate(texts["prompt"], texts["system"] or None, examples)

    def matches(texts: Texts) -> bool:
        try:
            render = template(texts).render
            return all(render(rows[case]).messages == requests[case].messages for case in rows)
        except InputError:
            return False

    def surplus(texts: Texts) -> int | None:
        """How many lines too many the prompts have. None where one that they need is gone."""
        try:
            render = template(texts).render
            rendered = [_lines(render(original[case]).messages) for case in wanted]
        except InputError:
            return None
        pairs = list(zip(wanted.values(), rendered, strict=True))
        if all(_is_subsequence(*pair) for pair in pairs):
            return sum(len(has) - len(needs) for needs, has in pairs)
        return None

    before = {key: document.get(key) or "" for key in ("prompt", "system")}
    whole = template(before).render
    edited = (case for case in rows if whole(original[case]).messages != requests[case].messages)
    wanted = {case: _lines(requests[case].messages) for case in islice(edited, _CASES_TO_TRY_ON)}
    after = before if matches(before) else _cut(before, surplus)
    if not matches(after):
        return False
    for name in set(template(before).field_names) - set(template(after).field_names):
        if not _is_needed(document, name):
            for row in rows.values():
                _remove(row, name)
    document |= after
    return True


def _cut(texts: Texts, surplus: Callable[[Texts], int | None]) -> Texts:
    """Longer cuts are tried first, so that an `if` goes together with its body."""
    left = surplus(texts)
    for key in texts:
        lines, start = texts[key].splitlines(keepends=True), 0
        while left and start < len(lines):
            for end in range(min(start + _LONGEST_CUT, len(lines)), start, -1):
                shorter = [*lines[:start], *lines[end:]]
                tried = {**texts, key: "".join(shorter)}
                if (now := surplus(tried)) is not None and now < left:
                    texts, lines, left = tried, shorter, now
                    break
            else:
                start += 1
    return texts


def _lines(messages: Sequence[Message]) -> list[str]:
    return [line for message in messages for line in message.content.split("\n")]


def _is_subsequence(needs: Sequence[str], has: Sequence[str]) -> bool:
    rest = iter(has)
    return all(line in rest for line in needs)


def _use_messages(document: Document, rows: Rows, requests: Mapping[str, Request]) -> None:
    if any(request.choices for request in requests.values()):
        raise InputError(
            "A multiple-choice log cannot be written as a suite. Edit its task's template."
        )
    name = document.get("messages") or _unused("messages", rows)
    for case, row in rows.items():
        _remove(row, name)
        row[name] = [
            {"role": each.role, "content": each.content} for each in requests[case].messages
        ]
    document |= {"messages": name, "prompt": None, "system": None, "examples": None}


def _is_needed(document: Document, field: str) -> bool:
    """Whether the field also serves as an id, a group or a gold answer."""
    return field in repr(
        [document.get(key) for key in ("id", "by", "cluster", "metrics", "messages")]
    )


def _remove(value: Any, name: str) -> None:
    if isinstance(value, list):
        for item in value:
            _remove(item, name)
    elif isinstance(value, dict) and value.pop(name, _remove) is _remove and "." in name:
        head, _, rest = name.partition(".")
        _remove(value.get(head), rest)


def _unused(name: str, rows: Rows) -> str:
    while any(name in row for row in rows.values()):
        name = f"case_{name}"
    return name
