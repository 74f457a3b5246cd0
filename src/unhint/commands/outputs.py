"""The report files that a command was asked for."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from unhint.analysis.counting.scores import ScoredRun
from unhint.errors import InputError, UnhintError
from unhint.results.base import Result
from unhint.sources.suite import Suite
from unhint.store.run import Run
from unhint.store.run_folder import files_of, is_run
from unhint.store.writable import require_writable


def check_outputs(options: Mapping[str, Any], inputs: Iterable[Path]) -> None:
    """Fails before anything is paid for where a file could not be written, or would destroy one."""
    taken = {
        os.path.realpath(file): "is an input"
        for path in inputs
        for file in (files_of(path) if is_run(path) else [path])
    }
    if options.get("out"):
        out = Path(os.path.realpath(options["out"]))
        taken |= dict.fromkeys(map(str, (out, *out.parents, *files_of(out))), "is taken by --out")
    for kind, path in _wanted(options).items():
        require_writable(path)
        if clash := taken.get(real := os.path.realpath(path)):
            raise InputError(f"{path}: {clash}. Choose another name for --{kind}.")
        taken[real] = f"is taken by --{kind}"


def inputs_of(suite: Suite) -> list[Path]:
    cases = (suite.document or {}).get("cases")
    return [suite.path, *([suite.path.parent / cases] if isinstance(cases, str) else [])]


def unwritten(options: Mapping[str, Any], cause: str) -> tuple[str, ...]:
    """A warning that names the files asked for, from a command that has no findings for them."""
    paths = ", ".join(
        str(options[kind]) for kind in (*_wanted(options), "out") if options.get(kind)
    )
    return (f"Not written, since {cause} has no findings: {paths}.",) if paths else ()


def write_outputs(
    result: Result, run: Run | None, options: Mapping[str, Any], earlier: ScoredRun | None = None
) -> None:
    """`earlier` holds the scores that the result was made from, which spares reading them again."""
    if not (wanted := _wanted(options)):
        return
    scored = None
    if run:
        scored = earlier.under(run) if earlier else ScoredRun(run)
    for kind, path in wanted.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _write(kind, result, scored, path)
        except OSError as error:
            raise UnhintError(f"{path}: could not be written: {error.strerror}") from None


def _wanted(options: Mapping[str, Any]) -> dict[str, Path]:
    return {kind: Path(options[kind]) for kind in ("html", "markdown", "csv") if options.get(kind)}


def _write(kind: str, result: Result, scored: ScoredRun | None, path: Path) -> None:
    if kind == "html":
        from unhint.reporting.html import write_html

        write_html(result, scored, path)
    elif kind == "markdown":
        from unhint.reporting.markdown import summary

        path.write_text(summary(result), encoding="utf-8")
    elif scored:
        from unhint.reporting.case_table import write_csv

        write_csv(scored, path)
