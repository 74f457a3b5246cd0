"""The tools, each a package with a `NAME`, its logs' `FILES`, and the `SIGN` in a log's start.

Its modules load only when needed: `reader.read`, `scorers.BUILTINS` and `own_scorer.load`.
"""

import re
from importlib import import_module
from pathlib import Path
from types import ModuleType

from unhint.errors import InputError
from unhint.peers import inspect, lm_eval, promptfoo
from unhint.scoring.builtin import Builtin, OwnScorer, builtin_among
from unhint.scoring.spec import ToolScorer

TOOLS = {"inspect": inspect, "promptfoo": promptfoo, "lm-eval": lm_eval}

_HEAD_BYTES = 1 << 14  # only a log's start is looked at, so that a cut-off one is still known


def part_of(tool: ModuleType, name: str) -> ModuleType:
    return import_module(f"{tool.__name__}.{name}")


def builtin_for(scorer: ToolScorer) -> Builtin:
    tool = TOOLS.get(scorer.name.partition("/")[0])
    return builtin_among(part_of(tool, "scorers").BUILTINS if tool else {}, scorer)


def own_scorer(scorer: ToolScorer, folder: Path) -> OwnScorer:
    """Loads the eval's own code, so it is for after --allow-code has been checked."""
    tool, _, name = scorer.name.partition("/")
    try:
        loaded: OwnScorer = part_of(TOOLS[tool], "own_scorer").load(name, folder, **scorer.options)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{scorer.name} cannot be loaded: {error!r}") from error
    return loaded


def is_log(path: Path) -> bool:
    return bool(_logs_in(path) if path.is_dir() else _tool_of(path))


def find_log(path: Path) -> tuple[Path, ModuleType]:
    """The log itself, or the only one in a folder."""
    files = _logs_in(path) if path.is_dir() else [path]
    if len(files) > 1:
        listed = "".join(f"\n  {file}" for file in files[-10:])
        raise InputError(f"{path} holds {len(files)} logs. Name one of them:{listed}")
    if not files or (tool := _tool_of(files[0])) is None:
        cause = "not a log of Inspect, promptfoo or lm-eval" if path.exists() else "no such file"
        raise InputError(f"{path}: {cause}")
    return files[0], tool


def _tool_of(file: Path) -> ModuleType | None:
    suffix = file.suffix.lower()
    if suffix not in (".eval", ".json", ".jsonl") or not file.is_file():
        return None
    if suffix == ".eval":
        return inspect
    try:
        with file.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    return next((tool for tool in TOOLS.values() if re.search(tool.SIGN, head, re.S)), None)


def _logs_in(folder: Path) -> list[Path]:
    patterns = {pattern for tool in TOOLS.values() for pattern in tool.FILES}
    files = {file for pattern in patterns for file in folder.glob(pattern) if _tool_of(file)}
    return sorted(
        f for f in files if f.suffix != ".jsonl" or lm_eval.results_beside(f) not in files
    )
