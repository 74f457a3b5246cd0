"""Which tool wrote a log. Only its start is looked at, so a cut-off log is still known."""

import re
from pathlib import Path
from typing import Literal

from unhint.errors import InputError

Tool = Literal["Inspect", "promptfoo", "lm-eval"]

_HEAD_BYTES = 1 << 14
_SIGNS: dict[Tool, re.Pattern[bytes]] = {
    "Inspect": re.compile(
        rb'"version":\s*\d,\s*"status":\s*"\w+",\s*"eval":|"eval":\s*\{\s*"\w+_id"'
    ),
    "promptfoo": re.compile(
        rb'"evalId":|"promptIdx":|"results":\s*\{\s*"version":\s*\d|"version":\s*[12],.*"gradingResult":',
        re.S,
    ),
    "lm-eval": re.compile(
        rb'"gen_args_0":|"filtered_resps":|\{\s*"doc_id":\s*\d+,\s*"doc":\s*\{|\{\s*"results":.*"alias":',
        re.S,
    ),
}


def tool_of(file: Path) -> Tool | None:
    suffix = file.suffix.lower()
    if suffix not in (".eval", ".json", ".jsonl") or not file.is_file():
        return None
    if suffix == ".eval":
        return "Inspect"
    try:
        with file.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    return next((tool for tool, sign in _SIGNS.items() if sign.search(head)), None)


def is_log(path: Path) -> bool:
    return bool(_logs_in(path) if path.is_dir() else tool_of(path))


def find_log(path: Path) -> tuple[Path, Tool]:
    """The log itself, or the only one in a folder."""
    files = _logs_in(path) if path.is_dir() else [path]
    if len(files) > 1:
        listed = "".join(f"\n  {file}" for file in files[-10:])
        raise InputError(f"{path} holds {len(files)} logs. Name one of them:{listed}")
    if not files or (tool := tool_of(files[0])) is None:
        cause = "not a log of Inspect, promptfoo or lm-eval" if path.exists() else "no such file"
        raise InputError(f"{path}: {cause}")
    return files[0], tool


def results_beside(samples: Path) -> Path:
    """lm-eval ends the names of a run's files with the same time stamp."""
    return samples.with_name(f"results_{samples.stem.rpartition('_')[2]}.json")


def _logs_in(folder: Path) -> list[Path]:
    # lm-eval writes into a folder named after the model.
    patterns = ("*.eval", "*.json", "samples_*.jsonl", "*/results_*.json", "*/samples_*.jsonl")
    files = {file for pattern in patterns for file in folder.glob(pattern) if tool_of(file)}
    return sorted(
        file for file in files if file.suffix != ".jsonl" or results_beside(file) not in files
    )
