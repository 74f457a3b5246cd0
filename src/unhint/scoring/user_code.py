"""The user's own functions. Nothing here is reached without --allow-code."""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from unhint.errors import InputError


def run_file(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    # As when it is run as a script, it can import the modules beside it.
    if (folder := str(file.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        return runpy.run_path(str(file))
    except (Exception, SystemExit) as error:
        raise InputError(f"{file}: {type(error).__name__}: {error}") from error


def load_function(reference: str) -> Callable[..., Any]:
    """The function behind FILE.py:FUNCTION."""
    file, _, name = reference.rpartition(":")
    function: Callable[..., Any] | None = run_file(Path(file)).get(name)
    if not callable(function):
        raise InputError(f"{file} has no function {name!r}")
    return function
