"""Inspect."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

NAME = "Inspect"
FILES = ("*.eval", "*.json")
SIGN = rb'"version":\s*\d,\s*"status":\s*"\w+",\s*"eval":|"eval":\s*\{\s*"\w+_id"'


def file_of(task: Path) -> Path | None:
    """Of `task.py` or `task.py@name`."""
    file = task.with_name(task.name.partition(".py@")[0] + ".py") if ".py@" in task.name else task
    return file if file.suffix == ".py" else None


def is_task(source: Path) -> bool:
    """Whether it is a Python file, or `package/task` for a package of tasks. No code is run."""
    if file := file_of(source):
        return file.is_file()
    return len(source.parts) == 2 and not source.exists() and bool(entries_of(source.parts[0]))


def entries_of(package: str) -> list[EntryPoint]:
    """The modules by which an installed package gives Inspect its tasks."""
    from importlib.metadata import entry_points

    entries = entry_points(group="inspect_ai")
    return [each for each in entries if each.module.partition(".")[0] == package]
