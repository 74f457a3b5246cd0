"""How a task is named: `task.py`, `task.py@name`, `package/task`, or `task` in a suite file."""

from dataclasses import replace
from pathlib import Path

from pydantic import Field

from unhint.errors import InputError
from unhint.peers.inspect import file_of
from unhint.peers.inspect.extra import require_inspect
from unhint.peers.suite_keys import ToolKeys
from unhint.scoring.spec import Settings
from unhint.sources.suite import Suite
from unhint.sources.suite_files.keys import OneOrMore, read_keys_as
from unhint.sources.suite_files.yaml_text import Document


class TaskKeys(ToolKeys):
    task: str
    args: Settings = Field(default_factory=dict)
    scores: OneOrMore = ()  # none: every scorer
    values: dict[str, float] = Field(default_factory=dict)  # of scores that are words


def read_task(source: Path, allow_code: bool, keys: TaskKeys | None = None) -> Suite:
    if not allow_code:
        raise InputError(f"{source}: an Inspect task runs code. If you trust it, add --allow-code.")
    require_inspect(f"{source}: running an Inspect task")
    from unhint.peers.inspect.task import load

    keys = keys or TaskKeys(task=str(source))
    return load(source, keys.args, keys.scores, keys.ranges, keys.values)


def read_task_suite(document: Document, allow_code: bool) -> Suite:
    for key in ("metrics", "params"):
        if key in document.keys:
            raise document.error((key,), f"`task` supplies its own; remove `{key}`")
    keys = read_keys_as(TaskKeys, document)
    named = Path(keys.task)
    source = document.path.parent / named if file_of(named) else named
    suite = read_task(source, allow_code, keys)
    if "answer" in document.keys:
        suite = replace(suite, scoring=suite.scoring.model_copy(update={"answer": keys.answer}))
    return keys.applied_to(suite, document)
