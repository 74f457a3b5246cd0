"""A run's folder, which stands alone: it needs neither the suite nor the store of replies."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

import orjson
from pydantic import ValidationError

from unhint.core import (
    NOTHING,
    Fields,
    Grade,
    Image,
    Message,
    Part,
    Reply,
    Request,
    Sent,
    ToolCall,
    Trial,
    TrialKey,
)
from unhint.errors import InputError, UnhintError
from unhint.results.base import Result
from unhint.store.migrations import current_grade, current_manifest
from unhint.store.replies import once
from unhint.store.run import FORMAT, Manifest, Run
from unhint.store.writable import require_writable

MANIFEST = "manifest.json"
_PARTS = {kind.__name__: kind for kind in get_args(Part.__value__)}
_FILES = (
    "cases.jsonl",
    "requests.jsonl",
    "images.jsonl",  # each once, and after the requests that name them
    "replies.jsonl",
    "proof.jsonl",
    "specimen.json",
    "result.json",
    MANIFEST,
)


def is_run(path: Path) -> bool:
    return (path / MANIFEST).is_file() and (path / "replies.jsonl").is_file()


def check_writable(folder: Path) -> None:
    """Fails now, before anything is paid for, where `write_run` would fail or destroy a file."""
    if is_run(folder):
        _read_manifest(folder)
    elif taken := [name for name in _FILES if (folder / name).exists()]:
        raise InputError(
            f"{folder}: holds {taken[0]} but is not a run. Choose another folder for --out."
        )
    require_writable(_draft(folder, MANIFEST), folder)


def files_of(folder: Path) -> list[Path]:
    return [folder / name for name in _FILES]


def _draft(folder: Path, name: str) -> Path:
    """Two commands may be writing the same run at once."""
    return folder / f".{name}.{os.getpid()}.part"


def case_lines(run: Run) -> Iterator[bytes]:
    return _lines({"id": case, "fields": fields} for case, fields in run.cases.items())


def write_run(run: Run, result: Result, folder: Path) -> None:
    images: dict[str, Image] = {}
    contents: tuple[Iterable[bytes], ...] = (
        case_lines(run),
        _lines(_sent_row(sent, images) for sent in run.requests),
        _lines({"name": name, "image": image} for name, image in _once_filled(images)),
        _lines(
            {
                **key._asdict(),
                "reply": trial.reply,
                "grades": trial.grades,
                "prompt_length": trial.prompt_length,
                **({"moved": trial.moved} if trial.moved else {}),
            }
            for key, trial in run.trials.items()
        ),
        _lines(run.proof),
        _lines([run.specimen]),
        [result.model_dump_json(indent=2).encode()],
        [run.manifest.model_dump_json(indent=2).encode()],
    )
    drafts = [_draft(folder, name) for name in _FILES]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # An earlier run in this folder is replaced only once the new one is whole on disk.
        for draft, lines in zip(drafts, contents, strict=True):
            with draft.open("wb", buffering=1 << 20) as file:
                file.writelines(lines)
        for draft, name in zip(drafts, _FILES, strict=True):
            draft.replace(folder / name)
    except OSError as error:
        for draft in drafts:
            draft.unlink(missing_ok=True)
        raise UnhintError(
            f"{folder}: the run could not be written: {error.strerror}. "
            "Its replies are stored, so the same command will not pay for them again."
        ) from None


def read_run(folder: Path, held: Mapping[str, Fields] | None = None) -> Run:
    """`held` are another run's cases: text that is the same in both is kept in memory once."""
    if not is_run(folder):
        raise InputError(
            f"{folder}: not a run. Give the folder that a command printed after 'Run'."
        )
    return Run(
        manifest=_read_manifest(folder),
        cases=dict(_Lines(folder / "cases.jsonl", partial(_case, held or {}))),
        trials=dict(_Lines(folder / "replies.jsonl", _trial)),
        requests=_Lines(folder / "requests.jsonl", partial(_sent, cache(partial(_images, folder)))),
        proof=_Lines(folder / "proof.jsonl", dict),
        specimen=next(iter(_Lines(folder / "specimen.json", lambda row: row)), None),
    )


def _lines(rows: Iterable[Any]) -> Iterator[bytes]:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    return (orjson.dumps(row, default=_plain, option=options) for row in rows)


def _sent_row(sent: Sent, images: dict[str, Image]) -> dict[str, Any]:
    images |= {name: part for _, name, part in sent.request.messages if isinstance(part, Image)}
    return sent._asdict()


def _once_filled(images: dict[str, Image]) -> Iterator[tuple[str, Image]]:
    yield from images.items()


def _plain(value: Any) -> Any:
    if isinstance(value, Message):
        role, content, part = value
        if part is None:
            return {"role": role, "content": content}
        keys = {} if isinstance(part, Image) else asdict(part)
        return {"role": role, "content": content, "part": {"type": type(part).__name__, **keys}}
    return dict(value) if hasattr(value, "keys") else str(value)


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        document = orjson.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise InputError(
                f"{path}: written in format {document['format']} by a newer unhint, "
                f"and this one reads up to format {FORMAT}. Upgrade unhint."
            )
        return Manifest.model_validate(current_manifest(document))
    except (OSError, ValueError, KeyError, TypeError, ValidationError) as error:
        raise InputError(f"{path}: damaged: {error}") from None


def _case(held: Mapping[str, Fields], row: Any) -> tuple[str, Fields]:
    fields = row["fields"]
    for name, value in held.get(row["id"], {}).items():
        if isinstance(value, str) and fields.get(name) == value:
            fields[name] = value
    return row["id"], fields


def _trial(row: Any) -> tuple[TrialKey, Trial]:
    grades = {metric: Grade(**current_grade(grade)) for metric, grade in row["grades"].items()}
    key = TrialKey(once(row["model"]), once(row["arm"]), row["case"], row["repeat"])
    reply = row["reply"] | {name: once(row["reply"][name]) for name in ("stop", "detail")}
    reply["tool_calls"] = tuple(ToolCall(**call) for call in reply.get("tool_calls", ()))
    moved = row.get("moved", NOTHING)
    return key, Trial(Reply(**reply), grades or NOTHING, row["prompt_length"], moved)


def _images(folder: Path) -> dict[str, Image]:
    return dict(_Lines(folder / "images.jsonl", lambda row: (row["name"], Image(**row["image"]))))


def _message(turn: Any, images: Callable[[], dict[str, Image]]) -> Message:
    role, text = once(turn["role"]), turn["content"]
    if "part" not in turn:
        return Message(role, text)
    keys = {k: tuple(v) if isinstance(v, list) else v for k, v in turn["part"].items()}
    kind = _PARTS[keys.pop("type")]
    return Message(role, text, images()[text] if kind is Image else kind(**keys))


def _sent(images: Callable[[], dict[str, Image]], row: Any) -> Sent:
    request = row["request"]
    turns = tuple(_message(turn, images) for turn in request["messages"])
    lists = {name: once(tuple(request[name])) for name in ("labels", "choices")}
    return Sent(row["arm"], row["case"], Request(**request | lists | {"messages": turns}))


@dataclass(frozen=True)
class _Lines[Item]:
    """A JSON Lines file of the run, read afresh each time it is walked."""

    path: Path
    build: Callable[[Any], Item]

    def __iter__(self) -> Iterator[Item]:
        number = 0
        try:
            with self.path.open("rb") as file:
                for line in file:
                    number += 1
                    yield self.build(orjson.loads(line))
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{self.path}, line {number}: damaged: {error}") from None
