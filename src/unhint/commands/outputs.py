"""The report files that a command was asked for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from unhint.auditing.scores import ScoredRun
from unhint.errors import InputError, UnhintError
from unhint.results.base import Result
from unhint.store.run import Run


def check_outputs(options: Mapping[str, Any]) -> None:
    """Fails before anything is paid for where a file could not be written afterwards."""
    for path in _wanted(options).values():
        if path.is_dir():
            raise InputError(f"{path}: is a folder. Give the name of a file.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{path}: its folder cannot be made: {error.strerror}") from None


def write_outputs(
    result: Result, run: Run | None, options: Mapping[str, Any], earlier: ScoredRun | None = None
) -> None:
    """`earlier` holds the scores that the result was made from, which spares reading them again."""
    check_outputs(options)
    if not (wanted := _wanted(options)):
        return
    scored = None
    if run:
        scored = earlier.under(run) if earlier else ScoredRun(run)
    for kind, path in wanted.items():
        try:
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
