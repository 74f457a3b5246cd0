"""The options that commands share. Each is the flag of the same name."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

from unhint.errors import InputError

PathName = str | PathLike[str]
Names = str | Sequence[str]


class OutputOptions(TypedDict, total=False):
    html: PathName | None
    markdown: PathName | None
    csv: PathName | None
    details: bool


class AnalysisOptions(OutputOptions, total=False):
    by: str | None
    cluster: str | None
    alpha: float | None
    margin: float | None
    allow_code: bool


class Options(AnalysisOptions, total=False):
    model: Names | None
    base_url: str | None
    evidence: Names | None
    needs: Names | None
    repeats: int | None
    limit: int | None
    seed: int | None
    concurrency: int | None
    max_calls: int | None
    batch: bool
    dry_run: bool
    out: PathName | None
    progress: bool


def names(given: Names | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given or ()))


def checked(options: Mapping[str, Any], allowed: Any = Options) -> dict[str, Any]:
    """The options that were set, once each is known and within its range."""
    if unknown := sorted(options.keys() - allowed.__annotations__.keys()):
        raise InputError(
            f"Unknown option {unknown[0]!r}. The options are {', '.join(allowed.__annotations__)}."
        )
    given = {name: value for name, value in options.items() if value is not None}
    for name, least in (("repeats", 1), ("limit", 1), ("concurrency", 1), ("max_calls", 0)):
        if given.get(name, least) < least:
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} must be at least {least}, not {given[name]}.")
    for name, example in (("alpha", "0.05"), ("margin", "0.1 for 10 points")):
        if not 0 < given.get(name, 0.1) < 1:
            raise InputError(f"--{name} must lie between 0 and 1, such as {example}.")
    return given
