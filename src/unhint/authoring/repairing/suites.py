"""The suite under repair: its keys, its rows and the prompts that they give, all in memory."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from os.path import relpath
from pathlib import Path
from typing import Any

from unhint.core import Fields
from unhint.errors import InputError
from unhint.experiment.versions.recordings import suite_of_run
from unhint.loading import load_suite
from unhint.prompt.blocks.names import resolve_name
from unhint.sources.options import check_options
from unhint.sources.suite import Case, Suite
from unhint.sources.suite_files.attachments import Attachments
from unhint.sources.suite_files.case_prompts import case_prompts
from unhint.sources.suite_files.keys import SuiteKeys
from unhint.sources.suite_files.reading import bookkeeping_fields
from unhint.sources.tables.row import Row
from unhint.store.run import Run

type Document = dict[str, Any]
type Rows = Mapping[str, Fields]

NAME_BLOCKS = ("evidence", "needs", "accept")


def suite_behind(folder: Path, run: Run) -> Suite:
    """The run's cases, with their blocks named as they were when it ran."""
    source, document = Path(run.manifest.source), run.manifest.suite or {}
    stored = replace(suite_of_run(folder, run), path=source, document=document)
    if audit := run.manifest.audit:
        stored = replace(stored, accept=audit.accepted)
    with suppress(InputError):
        if document.get("prompt") or document.get("messages"):
            again = rendered(stored, dict(document), run.cases)
        else:  # a log knows its variables and examples, which its messages only suggest
            again = load_suite(source)
        cases = [again.by_id.get(case.id) for case in stored.cases]
        if all(
            new and new.request == old.request for new, old in zip(cases, stored.cases, strict=True)
        ):
            prompts = (replace(old, prompt=again.by_id[old.id].prompt) for old in stored.cases)
            return replace(stored, cases=tuple(prompts))
    return stored


def standing_alone(suite: Suite) -> Suite:
    """With its flags as keys, and its ids written out so that stored replies are reused."""
    own = suite.document or {}
    name = own.get("id") or unused("id", (case.fields for case in suite.cases))
    document = {**own, "id": name, "by": suite.by, "cluster": suite.cluster}
    document |= {"evidence": list(suite.evidence), "needs": list(suite.needs)}
    document |= {"accept": list(suite.accept)}
    document |= {"params": dict(suite.cases[0].request.params), "log": None, "cases": None}
    if not own.get("metrics"):
        document |= suite.scoring.model_dump(mode="json", exclude_defaults=True)
    if own.get("id"):
        return replace(suite, document=document)
    cases = (replace(case, fields={**case.fields, name: case.id}) for case in suite.cases)
    return replace(suite, document=document, cases=tuple(cases))


def rendered(suite: Suite, document: Document, rows: Rows) -> Suite:
    """Raises InputError where a row no longer fits the template."""
    keys = SuiteKeys.model_validate(_given(document) | {"cases": ""})
    listed = [Row(f"case {case.id}", dict(rows[case.id])) for case in suite.cases]
    prompts = case_prompts(
        suite.path, listed, keys, bookkeeping_fields(keys), Attachments(keys, _no_file)
    )
    cases = (
        Case(case.id, row.fields, prompt, case.request.saying(prompt.messages))
        for case, row, prompt in zip(suite.cases, listed, prompts, strict=True)
    )
    return replace(suite, cases=tuple(cases), document=document)


def _no_file(name: str) -> Path:
    """The new suite stands elsewhere, so its images and tools are written into its cases."""
    raise InputError(f"{name} would be left behind")


def without_lost_names(suite: Suite) -> tuple[Suite, list[str]]:
    """A key that names what the prompts no longer have would stop every command."""
    document, prompts = dict(suite.document or {}), [case.prompt for case in suite.cases]

    def is_found(name: str) -> bool:
        with suppress(InputError):
            return bool(resolve_name(prompts, name))
        return False

    lost: list[str] = []
    for key in filter(document.get, NAME_BLOCKS):
        names = [document[key]] if isinstance(document[key], str) else document[key]
        document[key] = list(filter(is_found, names))
        lost += [f"{key}: {name}" for name in names if name not in document[key]]
    ladders = (document.get("ladder") or {}).items()
    document["ladder"] = {name: rungs for name, rungs in ladders if is_found(name)}
    try:
        check_options(suite)
    except InputError:
        lost.append(f"options: {', '.join(suite.options)}")
        suite, document["options"] = replace(suite, options=()), None
    declared = {key: tuple(document.get(key) or ()) for key in ("evidence", "needs")}
    return replace(
        suite, document=document, evidence=declared["evidence"], needs=declared["needs"]
    ), lost


def keys_for(suite: Suite, folder: Path) -> Document:
    """Code that a metric names is found relative to the suite, which now stands elsewhere."""
    document, old = deepcopy(_given(suite.document or {})), suite.path.parent
    for metric in document["metrics"].values():
        if metric.get("python"):
            metric["python"] = relpath(old / metric["python"], folder)
        if (judge := metric.get("judge")) and judge["model"].startswith("python/"):
            file = old / judge["model"].removeprefix("python/")
            judge["model"] = f"python/{relpath(file, folder)}"
    return document


def is_bookkeeping(document: Mapping[str, Any], field: str) -> bool:
    """Whether the field also serves as an id, a group or a gold answer."""
    return field in repr([document.get(key) for key in ("id", "by", "cluster", "metrics")])


def unused(name: str, rows: Iterable[Fields]) -> str:
    taken = {key for row in rows for key in row}
    while name in taken:
        name = f"case_{name}"
    return name


def _given(document: Mapping[str, Any]) -> Document:
    return {key: value for key, value in document.items() if value}
