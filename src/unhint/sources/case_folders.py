"""A/B cases kept one to a folder, as AB Factory lays them out: contract, data and truth."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from unhint.core import Fields, Message, Request, as_text, lookup
from unhint.errors import InputError
from unhint.prompt.spans import FieldSpan, Prompt
from unhint.scoring.spec import Scoring
from unhint.sources.files import read_text
from unhint.sources.limits import MAX_SUITE_BYTES, check_value
from unhint.sources.suite import Case, Suite
from unhint.sources.tables import read_rows

CONTRACT, DATA, TRUTH = FILES = ("contract.json", "data.csv", "truth.json")
VERDICTS = {
    "ship": "ship",
    "no_ship": "no_ship",
    "do_not_ship": "no_ship",
    "investigate": "investigate",
}
LABELS = {"ship": [], "no_ship": ["do_not_ship"], "investigate": []}

SYSTEM = """\
You decide A/B tests from their contract and data. The verdicts:
- ship: valid data show a significant, worthwhile gain, with guardrails intact.
- no_ship: valid data show harm, or rule out a worthwhile gain.
- investigate: the data cannot support a decision either way.

Reply with one JSON object: {"verdict": "ship", "no_ship" or "investigate", "mechanism": what \
decides the case, "confidence": the chance from 0 to 1 that your verdict is right, "reason": one \
sentence}"""


def is_case_folders(path: Path) -> bool:
    return path.is_dir() and any(_folders(path))


def read_case_folders(path: Path) -> Suite:
    """A case has its folder's name, and the fields `contract`, `data`, `truth` and `verdict`."""
    cases = tuple(_read_case(folder) for folder in _folders(path))
    scoring = Scoring.model_validate(
        {
            "answer": {"labels": LABELS, "field": "verdict"},
            "metrics": {"accuracy": {"equals": "verdict"}},
        }
    )
    # The contract's design is in its nested parts. Its top level holds titles and notes.
    evidence = {
        name: None
        for case in cases
        for name, value in _leaves(case.fields["contract"], "contract")
        if name.count(".") > 1 or isinstance(value, list)
    }
    return Suite(path=path, cases=cases, scoring=scoring, evidence=(*evidence, "data"))


def _folders(path: Path) -> Iterator[Path]:
    try:
        folders = sorted(child for child in path.iterdir() if child.is_dir())
        yield from (each for each in folders if any((each / name).exists() for name in FILES))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None


def _read_case(folder: Path) -> Case:
    for name in FILES:
        # Whatever is read here is sent to a model, so a link may not lead to the user's files.
        if not (folder / name).resolve().is_relative_to(folder.parent.resolve()):
            raise InputError(f"{folder / name}: is a link to a file outside {folder.parent}")
    contract, truth = _read_object(folder / CONTRACT), _read_object(folder / TRUTH)
    decision = _required(truth, "expected_decision", folder / TRUTH)
    if (verdict := VERDICTS.get(decision.lower())) is None:
        raise InputError(
            f"{folder / TRUTH}: expected_decision is {decision!r}, not one of {', '.join(VERDICTS)}"
        )
    primary = _required(contract, "primary_metric.name", folder / CONTRACT)
    data = _read_table(folder / DATA, primary.lower())
    prompt = _prompt(contract, data)
    fields = {"contract": contract, "data": data, "truth": truth, "verdict": verdict}
    return Case(folder.name, fields, prompt, Request(prompt.messages, {}, tuple(LABELS), "verdict"))


def _read_object(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(read_text(path, MAX_SUITE_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise InputError(f"{path}: must hold one JSON object")
    check_value(value, str(path))
    return value


def _required(fields: Fields, name: str, path: Path) -> str:
    try:
        return as_text(lookup(fields, name))
    except KeyError:
        raise InputError(f"{path}: lacks the key {name!r}") from None


def _read_table(path: Path, primary: str) -> str:
    """The table as plain CSV, however it was saved."""
    rows = [row.fields for row in read_rows(path)]
    header = [column.lower() for column in rows[0]]
    results = (primary, f"{primary}_effect_relative", f"{primary}_p_value")
    for column in ("segment", "variant", "n_users", *results):
        if column not in header:
            raise InputError(f"{path}: lacks the column {column!r}; it has {', '.join(header)}")
    text = io.StringIO()
    cells = ([as_text(row.get(column)) for column in rows[0]] for row in rows)
    csv.writer(text, lineterminator="\n").writerows([header, *cells])
    return text.getvalue().rstrip("\n")


def _leaves(value: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, item in value.items():
        if isinstance(item, Mapping):
            yield from _leaves(item, f"{prefix}.{key}")
        else:
            yield f"{prefix}.{key}", item


def _prompt(contract: Mapping[str, Any], data: str) -> Prompt:
    """Built by hand, since a contract's keys are the user's text and must not become a template."""
    entries = [
        (
            f"\n{name.removeprefix('contract.')}: ",
            name,
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
        )
        for name, value in _leaves(contract, "contract")
    ]
    parts, spans, end = ["## Contract"], [], len("## Contract")
    for label, name, text in [*entries, ("\n\n## Data\n", "data", data)]:
        start = end + len(label)
        end = start + len(text)
        parts += [label, text]
        spans.append(FieldSpan(name, 1, start, end))
    return Prompt((Message("system", SYSTEM), Message("user", "".join(parts))), tuple(spans))
