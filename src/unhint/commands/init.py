"""`unhint init`: a working suite file for a data file."""

import filecmp
import io
import json
import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from unhint.authoring.drafting.answers import NO_ANSWER
from unhint.authoring.drafting.header import header_doubts
from unhint.authoring.drafting.material import Material
from unhint.authoring.drafting.reshaping import Cases, reshaped
from unhint.authoring.drafting.roles import Roles, guess_roles
from unhint.authoring.drafting.suite_text import block_name, suite_text
from unhint.errors import InputError
from unhint.loading import SUITE_SUFFIXES, load_suite
from unhint.results.init import InitResult
from unhint.sources.suite_files.reach import out_of_reach
from unhint.sources.tables import is_table, read_rows


def init(cases: str | os.PathLike[str], *, out: str | os.PathLike[str] | None = None) -> InitResult:
    """Writes a suite for `cases` to `out`, a .yaml file or a folder. It never overwrites."""
    source, target = Path(cases), Path(out or "")
    if target.suffix.lower() not in SUITE_SUFFIXES:
        target /= "suite.yaml"
    if source.is_dir():
        raise InputError(
            f"{source}: `init` takes a data file. A folder that holds a suite, a log or case "
            "folders is already a source: try `unhint show` on it."
        )
    shaped, roles, doubts = _guess(source)
    # Later commands cannot tell this suite from a stranger's, and would refuse to read the file.
    copied = out_of_reach(source, target.parent)
    read = target.with_name(source.name.lstrip(".")) if copied else source
    if shaped.changes:
        read = target.with_suffix(".cases.jsonl")
    with ExitStack() as undo:
        text = suite_text(_path_from(target.parent, read), roles)
        _write_new(target, io.BytesIO(text.encode()), undo)
        if shaped.changes:
            _write_new(read, io.BytesIO(_json_lines(shaped)), undo)
        elif copied and not (read.is_file() and filecmp.cmp(source, read, shallow=False)):
            with source.open("rb") as content:
                _write_new(read, content, undo)
        suite = load_suite(target)
        undo.pop_all()
    notes = [f"The suite reads {read}, a copy of {source}: edit the copy."] if copied else []
    if shaped.changes:
        notes = [f"The suite reads {read}, made from {source}: {'; '.join(shaped.changes)}."]
    gold = roles.gold
    hint = block_name(roles.likely_hint) if roles.likely_hint else "BLOCK"
    return InitResult(
        suite=str(target),
        cases=len(suite.cases),
        id=roles.id.name if roles.id else None,
        gold=gold.equals if gold else None,
        labels=gold.labels if gold else (),
        by=suite.by,
        messages=roles.messages.name if roles.messages else None,
        shown=tuple(map(block_name, roles.shown)),
        options=suite.options,
        needs=suite.needs,
        evidence=suite.evidence,
        withheld=roles.withheld,
        guesses=(*_guesses(roles), *_material_guesses(roles.material), *notes),
        next_commands=(
            f"unhint show {shlex.quote(str(target))}",
            f"unhint scan {shlex.quote(str(target))}",
            f"unhint ablate {shlex.quote(str(target))} --drop {shlex.quote(hint)} -m openai/MODEL",
        ),
        warnings=(*doubts, *(gold.questions if gold else ()), *suite.warnings),
    )


def _guess(source: Path) -> tuple[Cases, Roles, tuple[str, ...]]:
    cases = reshaped(read_rows(source), source)
    if not cases.columns:
        raise InputError(f"{source}: every case is empty")
    doubts = header_doubts(source, cases.columns) if is_table(source) and not cases.changes else ()
    roles = guess_roles(cases)
    gold = roles.gold
    if gold and gold.labels and not gold.options and all(map(str.isdigit, gold.labels)):
        doubts += (f"What do the labels {', '.join(gold.labels)} mean? Say so in the prompt.",)
    if not (roles.shown or roles.messages):
        reasons = "; ".join(f"{name}: {why}" for name, why in roles.withheld.items())
        raise InputError(f"{source}: no field is left for the prompt ({reasons})")
    return cases, roles, doubts


def _json_lines(cases: Cases) -> bytes:
    rows = (({} if row.key is None else {"id": row.key}) | row.fields for row in cases.rows)
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return "".join(lines).encode(errors="backslashreplace")


def _path_from(folder: Path, source: Path) -> str:
    """Relative where the two would be moved together."""
    folder, source = folder.resolve(), source.parent.resolve() / source.name
    if folder.is_relative_to(Path.cwd()) and source.is_relative_to(Path.cwd()):
        return Path(os.path.relpath(source, folder)).as_posix()
    return (source.relative_to(folder) if source.is_relative_to(folder) else source).as_posix()


def _write_new(target: Path, content: BinaryIO, undo: ExitStack) -> None:
    if target.exists():
        raise InputError(f"{target} is already there; remove it, or name another place with --out")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            undo.callback(target.unlink)
            shutil.copyfileobj(content, file)
    except OSError as error:
        raise InputError(f"{target}: {error.strerror}") from None


def _guesses(roles: Roles) -> Iterator[str]:
    if roles.id:
        yield f"The id is {roles.id.name}."
    if gold := roles.gold:
        yield f"The gold answer is in {gold.column.name}, {gold.reason}."
        if gold.labels:
            yield f"The labels are {', '.join(gold.labels)}."
        else:
            yield "No labels were found, so a reply must equal the gold answer's text."
        unlabelled = set(gold.column.spellings.values()) - set(gold.scored) if gold.scored else ()
        if empty := sum(set(texts) <= set(unlabelled) for texts in gold.column.texts):
            fate = f"the right reply is {NO_ANSWER}" if gold.if_answered else "they are not scored"
            yield f"No gold answer is given in {empty} of the cases, so {fate}."
    else:
        yield "No gold answer was found, so the metric counts replies that say N/A."
    if roles.by:
        yield f"Results are grouped by {roles.by.name}."
    if roles.cluster:
        yield f"Cases that agree in the field {roles.cluster.name} are not independent."
    if roles.messages:
        yield f"The prompt is the chat in {roles.messages.name}."
    else:
        yield f"The prompt shows {', '.join(map(block_name, roles.shown))}."
        if roles.withheld:
            left = ", ".join(f"{name} ({why})" for name, why in roles.withheld.items())
            yield f"It leaves out {left}."


def _material_guesses(material: Material) -> Iterator[str]:
    options, needs, evidence, rest = (", ".join(map(block_name, each)) for each in material)
    if options:
        yield f"The options are in {options}."
    if needs:
        yield f"Nobody could answer without {needs} (`needs`)."
    if evidence:
        yield f"It is {'also ' if needs else ''}meant to be answered from {evidence} (`evidence`)."
    if not (needs or evidence):
        yield "The file does not show what it is meant to be answered from: set `evidence`."
    elif rest:
        yield f"If the score rests on {rest}, an audit will call that a hint."
