"""The user's own functions. Nothing here is reached without --allow-code."""

import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

from unhint.errors import InputError


def load_function(reference: str) -> Callable[..., Any]:
    """The function behind FILE.py:FUNCTION."""
    file, _, name = reference.rpartition(":")
    if not Path(file).is_file():
        raise InputError(f"{file}: no such file.")
    try:
        function: Callable[..., Any] | None = runpy.run_path(file).get(name)
    except Exception as error:
        raise InputError(f"{file}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise InputError(f"{file} has no function {name!r}.")
    return function
