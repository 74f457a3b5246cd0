"""Reading a suite file and its cases. Whatever is wrong with a case is found here."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from unhint.core import Fields, Message
from unhint.errors import InputError
from unhint.prompt.spans import Prompt
from unhint.prompt.template.limits import limited_in_all
from unhint.prompt.template.values import to_json
from unhint.scoring.builtin import Builtin
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import Scoring, ToolScorer
from unhint.sources.case_ids import content_ids, stated_ids
from unhint.sources.cells import open_answers, open_column
from unhint.sources.groups import field_text
from unhint.sources.limits import MAX_RENDERED_BYTES
from unhint.sources.names import has_field, loose, respell, variable
from unhint.sources.packing import request_for
from unhint.sources.suite import DIRECT, PROGRAM, Case, Suite
from unhint.sources.suite_files.attachments import Attachments
from unhint.sources.suite_files.case_prompts import (
    answer_fields,
    case_prompts,
    gold_fields,
    shown_fields,
    template_fields,
)
from unhint.sources.suite_files.keys import SuiteKeys, read_keys
from unhint.sources.suite_files.reach import found_in, named_path
from unhint.sources.suite_files.template_use import opened_fields, single_braces
from unhint.sources.suite_files.yaml_text import Document, KeyPath
from unhint.sources.tables import Row, is_table, read_rows
from unhint.sources.tables.row import for_each_row

SAMPLE_ROWS = 1000


def read_suite_file(
    document: Document,
    builtin_for: Callable[[ToolScorer], Builtin],
    *,
    by: str | None = None,
    cluster: str | None = None,
    trusted: bool = False,
) -> Suite:
    """`by` and `cluster` replace the file's. Only a trusted suite may read any file."""
    path = document.path
    keys = read_keys(document)
    keys = keys.model_copy(update={"by": by or keys.by, "cluster": cluster or keys.cluster})
    names = _names_in_templates(document, keys)
    cases_path = named_path(document, "cases", trusted)
    if not os.path.isfile(cases_path):  # noqa: PTH113 (never raises)
        raise document.error(("cases",), f"no such file: {cases_path}")
    rows = read_rows(cases_path)
    bookkeeping = bookkeeping_fields(keys)
    find = partial(found_in, (cases_path.parent, path.parent), trusted)
    try:
        attachments = Attachments(keys, find)
    except InputError as error:
        raise document.error(("tools",), f"tools: {error}") from None
    names += attachments.fields
    names = sorted({*names, *bookkeeping, *keys.options, *filter(None, [keys.messages])})
    for row in rows:
        respell(row.fields, names)
    _require_header(cases_path, rows, names)
    _refuse_single_braces(document, keys, rows)
    _open_cells(cases_path, rows, keys)

    scoring = Scoring(answer=keys.answer, metrics=keys.metrics)
    ids = stated_ids(cases_path, rows, keys.id)
    scorer = Scorer(scoring, builtin_for)
    with limited_in_all(max(MAX_RENDERED_BYTES, 2 * cases_path.stat().st_size)):
        prompts = case_prompts(cases_path, rows, keys, bookkeeping, attachments)
        for_each_row(cases_path, rows, partial(_check_case, scorer, keys))
    _require_metrics_apply(document, scorer, rows)
    if keys.run and not ids:  # the program is given the row, and makes the prompt itself
        given = (to_json(dict(sorted(shown_fields(r.fields, bookkeeping).items()))) for r in rows)
        ids = content_ids(rows, [Prompt((Message("user", g),)) for g in given], templated=False)
    ids = ids or content_ids(rows, prompts, templated=keys.messages is None)
    labels = tuple(
        word for label, others in keys.answer.labels.items() for word in (label, *others)
    )
    cases = [
        Case(
            id_,
            row.fields,
            prompt,
            request_for(prompt, keys.params, labels, keys.answer.field),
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
        needs=keys.needs,
        accept=keys.accept,
        options=keys.options,
        placebo=keys.placebo,
        ladder=keys.ladder,
        document=document.keys,
        runner=PROGRAM if keys.run else DIRECT,
        recorded_model=PROGRAM if keys.run else None,
    )


def _templates(keys: SuiteKeys) -> dict[KeyPath, str]:
    templates: dict[KeyPath, str | None] = {("prompt",): keys.prompt, ("system",): keys.system}
    for name, metric in keys.metrics.items():
        templates["metrics", name, "f1" if metric.f1 else "equals"] = metric.gold
        if metric.judge:
            templates["metrics", name, "judge", "rubric"] = metric.judge.rubric
    for block, rungs in keys.ladder.items():
        for rung, wordings in enumerate(rungs):
            templates |= {("ladder", block, rung, at): text for at, text in enumerate(wordings)}
    return {where: template for where, template in templates.items() if template}


def _names_in_templates(document: Document, keys: SuiteKeys) -> list[str]:
    """Compiles every template, so that a slip in one is reported against the suite file."""
    names = []
    for where, template in _templates(keys).items():
        try:
            names += template_fields(template)
        except InputError as error:
            raise document.error(where, f"{where[0]}: {error}") from None
    return names


def bookkeeping_fields(keys: SuiteKeys) -> list[str]:
    names = [name for name in (keys.id, keys.by, keys.cluster) if name]
    for metric in keys.metrics.values():
        names += [*metric.where, *answer_fields(metric)]
    return names


def _require_header(path: Path, rows: Sequence[Row], names: Sequence[str]) -> None:
    if names and is_table(path) and not any(has_field(rows[0].fields, name) for name in names):
        found = ", ".join(repr(name[:40]) for name in list(rows[0].fields)[:10])
        raise InputError(
            f"{path}: the header has none of the suite's fields ({', '.join(names)}), but {found}; "
            "if that is a case, add a header line that names the columns"
        )


def _refuse_single_braces(document: Document, keys: SuiteKeys, rows: Sequence[Row]) -> None:
    """`{notes}` would be sent as it stands, and dropping the notes would then change nothing."""
    golds = {loose(name) for each in keys.metrics.values() for name in gold_fields(each.gold)}
    for where, template in _templates(keys).items():
        for written, name in dict.fromkeys(single_braces(template)):
            # In a prompt, "Answer: {answer}" shows the form of the reply.
            shows_form = where[0] != "metrics" and loose(name) in golds
            if not shows_form and any(has_field(row.fields, name) for row in rows[:SAMPLE_ROWS]):
                field = ".".join(map(variable, name.split(".")))
                raise document.error(
                    where,
                    f"{where[0]}: {written} would be sent as it stands. For the field, write "
                    f"{{{{ {field} }}}}; for the braces themselves, {{{{ '{written}' }}}}",
                )


def _open_cells(path: Path, rows: Sequence[Row], keys: SuiteKeys) -> None:
    """A cell is read as a list only where the suite uses it as one. Printed, it stays as it is."""
    opened = {name for template in _templates(keys).values() for name in opened_fields(template)}
    opened |= {name.partition(".")[0] for name in bookkeeping_fields(keys) if "." in name}
    for name in sorted(opened):
        open_column(path, rows, name)
    for metric in keys.metrics.values() if is_table(path) else ():
        if metric.gold and not keys.answer.labels:  # a label may look like a list
            open_answers(path, rows, metric.gold)


def _check_case(scorer: Scorer, keys: SuiteKeys, fields: Fields) -> None:
    scorer.check_case(fields)
    for name in filter(None, (keys.by, keys.cluster)):
        field_text(fields, name)


def _require_metrics_apply(document: Document, scorer: Scorer, rows: Sequence[Row]) -> None:
    if not any(scorer.applies(name, row.fields) for name in scorer.scoring.metrics for row in rows):
        name = next(iter(scorer.scoring.metrics))
        raise document.error(("metrics", name, "where"), "no case matches any metric's `where`")
