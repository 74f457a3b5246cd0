"""Reading a suite file and its cases. Whatever is wrong with a case is found here."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from unhint.core import Fields, Request
from unhint.errors import InputError
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import Scoring
from unhint.sources.case_ids import content_ids, stated_ids
from unhint.sources.case_prompts import case_prompts, gold_fields, template_fields
from unhint.sources.groups import field_text
from unhint.sources.names import respell
from unhint.sources.suite import Case, Suite
from unhint.sources.suite_keys import SuiteKeys, read_keys
from unhint.sources.suite_yaml import Document, KeyPath, read_document
from unhint.sources.tables import Row, read_rows
from unhint.sources.tables.row import for_each_row


def read_suite_file(
    path: Path, *, by: str | None = None, cluster: str | None = None, trusted: bool = False
) -> Suite:
    """`by` and `cluster` replace the file's. Only a trusted suite may read hidden files."""
    document = read_document(path)
    if "log" in document.keys:
        from unhint.sources.logs.suite_file import read_log_suite

        return read_log_suite(document, trusted)
    keys = read_keys(document)
    keys = keys.model_copy(update={"by": by or keys.by, "cluster": cluster or keys.cluster})
    names = _names_in_templates(document, keys)
    cases_path = _cases_path(document, keys.cases, trusted)
    rows = read_rows(cases_path)
    bookkeeping = _bookkeeping_fields(keys)
    names = sorted({*names, *bookkeeping, *filter(None, [keys.messages])})
    for row in rows:
        respell(row.fields, names)

    scoring = Scoring(answer=keys.answer, metrics=keys.metrics)
    ids = stated_ids(cases_path, rows, keys.id)
    prompts = case_prompts(cases_path, rows, keys, bookkeeping)
    scorer = Scorer(scoring)
    for_each_row(cases_path, rows, partial(_check_case, scorer, keys))
    _require_metrics_apply(document, scorer, rows)
    ids = ids or content_ids(rows, prompts, templated=keys.messages is None)
    labels = tuple(
        word for label, others in keys.answer.labels.items() for word in (label, *others)
    )
    cases = [
        Case(
            id_,
            row.fields,
            prompt,
            Request(prompt.messages, keys.params, labels, keys.answer.field),
        )
        for id_, row, prompt in zip(ids, rows, prompts, strict=True)
    ]
    return Suite(
        path=path,
        cases=tuple(sorted(cases, key=lambda case: case.id)),
        scoring=scoring,
        by=keys.by,
        cluster=keys.cluster,
        evidence=keys.evidence,
        placebo=keys.placebo,
        ladder=keys.ladder,
        document=document.keys,
    )


def _names_in_templates(document: Document, keys: SuiteKeys) -> list[str]:
    """Compiles every template, so that a slip in one is reported against the suite file."""
    templates: dict[KeyPath, str | None] = {("prompt",): keys.prompt, ("system",): keys.system}
    for name, metric in keys.metrics.items():
        templates["metrics", name, "equals"] = metric.equals
        if metric.judge:
            templates["metrics", name, "judge", "rubric"] = metric.judge.rubric
    for block, rungs in keys.ladder.items():
        for rung, wordings in enumerate(rungs):
            templates |= {("ladder", block, rung, at): text for at, text in enumerate(wordings)}
    names = []
    for where, template in templates.items():
        try:
            names += template_fields(template)
        except InputError as error:
            raise document.error(where, f"{where[0]}: {error}") from None
    return names


def _bookkeeping_fields(keys: SuiteKeys) -> list[str]:
    names = [name for name in (keys.id, keys.by, keys.cluster) if name]
    for metric in keys.metrics.values():
        names += [*metric.where, *gold_fields(metric.equals)]
    return names


def _cases_path(document: Document, cases: str, trusted: bool) -> Path:
    written = os.path.expanduser(cases.strip().replace("\\", "/"))  # noqa: PTH111 (never raises)
    path = document.path.parent / written
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        raise document.error(("cases",), f"no such file: {path}")
    # Keys and tokens live in hidden folders, and whatever is read here may be sent to a model.
    real = path.resolve()
    shared = {*document.path.resolve().parents, Path.cwd(), *Path.cwd().parents}
    hidden = any(part.name.startswith(".") for part in {real, *real.parents} - shared)
    if not trusted and (hidden or real.suffix.lower() != path.suffix.lower()):
        raise document.error(
            ("cases",),
            f"{cases} leads to {real}, which is hidden or another kind of file; copy it next to "
            "the suite, or pass --allow-code if you trust the suite",
        )
    return path


def _check_case(scorer: Scorer, keys: SuiteKeys, fields: Fields) -> None:
    scorer.check_case(fields)
    for name in filter(None, (keys.by, keys.cluster)):
        field_text(fields, name)


def _require_metrics_apply(document: Document, scorer: Scorer, rows: Sequence[Row]) -> None:
    if not any(scorer.applies(name, row.fields) for name in scorer.scoring.metrics for row in rows):
        name = next(iter(scorer.scoring.metrics))
        raise document.error(("metrics", name, "where"), "no case matches any metric's `where`")
