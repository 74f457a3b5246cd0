"""Which files a suite may name without --allow-code. What it reads may be sent to a model."""

import os
from collections.abc import Sequence
from pathlib import Path

from unhint.errors import InputError
from unhint.sources.files import format_of
from unhint.sources.suite_files.yaml_text import Document


def named_path(document: Document, key: str, trusted: bool) -> Path:
    """The file that the suite names under `key`."""
    folder = document.path.parent
    try:
        return _reachable(str(document.keys[key]).strip(), folder, folder, trusted)
    except InputError as error:
        raise document.error((key,), str(error)) from None


def found_in(folders: Sequence[Path], trusted: bool, name: str) -> Path:
    """The file in the first folder that has it. The last folder is the suite's."""
    holders = (each for each in folders if os.path.isfile(each / name))  # noqa: PTH113
    path = _reachable(name, next(holders, folders[0]), folders[-1], trusted)
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        raise InputError(f"no such file: {str(path)[:200]}")
    return path


def _reachable(name: str, beside: Path, suite_folder: Path, trusted: bool) -> Path:
    if "\0" in name:
        raise InputError(f"no such file: {name!r}")
    path = beside / os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111
    if not trusted and (cause := out_of_reach(path, suite_folder)):
        raise InputError(
            f"{name} {cause}; copy it next to the suite, run unhint in a folder that holds both, "
            "or pass --allow-code if you trust the suite"
        )
    return path


def out_of_reach(path: Path, suite_folder: Path) -> str | None:
    """Why a suite in that folder may not read the file."""
    real = path.resolve()
    folders = (suite_folder.resolve(), Path.cwd())
    inside = [real.relative_to(folder) for folder in folders if real.is_relative_to(folder)]
    if not inside:
        return f"leads to {real}, outside the working folder and the suite's own"
    # Keys and tokens live in hidden folders.
    hidden = all(any(part.startswith(".") for part in each.parts) for each in inside)
    if hidden or format_of(real) != format_of(path):
        return f"leads to {real}, which is hidden or another kind of file"
    return None
