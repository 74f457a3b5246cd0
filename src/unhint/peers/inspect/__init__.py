"""Inspect."""

from pathlib import Path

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
    if len(source.parts) != 2 or source.exists():
        return False
    from importlib.metadata import entry_points

    packages = (each.module.partition(".")[0] for each in entry_points(group="inspect_ai"))
    return source.parts[0] in packages
