"""Samples that have run to their end, kept in the store beside the calls that they made.

Stored calls alone would not do: a tool's result, or a grader's prompt, may differ on every run.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from inspect_ai.log import EvalSample
from pydantic_core import to_jsonable_python

from unhint.calling.providers.secrets import Secrets
from unhint.core import Reply, Stop
from unhint.peers.inspect.calls import Job, Json
from unhint.peers.inspect.fields import STOPS
from unhint.peers.inspect.files_read import digest
from unhint.peers.inspect.task import Loaded
from unhint.store.replies import DiskFull, ReplyStore, key_of

NO_TEXT = "(no text)"  # an agent may do its work by tools alone, and is scored all the same
_WORD = re.compile(r"\w+")


class Finished(NamedTuple):
    text: str
    rewrites_answer: bool  # the scorers read words that the model did not last say
    stop: Stop
    scores: dict[str, Any]  # as the task's scorers gave them
    requests: list[Json]
    others: list[tuple[str, int]]
    calls: list[str]

    @classmethod
    def of(cls, job: Job, sample: EvalSample) -> Finished:
        output = sample.output
        return cls(
            output.completion.strip() or NO_TEXT,
            not {*_WORD.findall(output.completion)} <= {*_WORD.findall(job.said)},
            STOPS.get(output.stop_reason, "complete") if output.choices else "complete",
            {name: score.value for name, score in (sample.scores or {}).items()},
            job.requests,
            job.others,
            [key.hex() for key in job.calls],
        )


class Samples:
    def __init__(self, loaded: Loaded) -> None:
        self._store = ReplyStore()
        self._loaded = loaded
        self._secrets = Secrets()
        # Each state of the files that runs have read is an edition, with samples of its own.
        for edition in count():
            self._edition = key_of("inspect task", _plain(loaded.identity), edition).hex()
            lists = list(self._file_lists())
            self._files = {file: then for each in lists for file, then in each.items()}
            self._lists = len(lists)
            if all(digest(Path(file)) == then for file, then in self._files.items()):
                break

    def key(self, case: str, *circumstances: object) -> bytes:
        return key_of(self._edition, _plain(self._loaded.samples[case]), *circumstances)

    def find(self, key: bytes) -> Finished | None:
        if (row := self._get(key)) is None:
            return None
        pieces = row.pop("pieces")
        for request in row["requests"]:
            for part in ("messages", "tools"):
                request[part] = [pieces[number] for number in request[part]]
        return Finished(**row)

    def add(self, key: bytes, finished: Finished) -> None:
        """Each request repeats the conversation so far, so a message is written only once."""
        numbers: dict[bytes, int] = {}
        requests = [
            request
            | {
                part: [
                    numbers.setdefault(orjson.dumps(each), len(numbers)) for each in request[part]
                ]
                for part in ("messages", "tools")
            }
            for request in finished.requests
        ]
        pieces = list(map(orjson.Fragment, numbers))
        if new := dict(self._loaded.files.new().items() - self._files.items()):
            self._put(key_of(self._edition, self._lists), new)
            self._files |= new
            self._lists += 1
        self._put(key, finished._asdict() | {"requests": requests, "pieces": pieces})

    def close(self) -> None:
        self._store.close()

    def _file_lists(self) -> Iterator[dict[str, str]]:
        for number in count():
            if (files := self._get(key_of(self._edition, number))) is None:
                return
            yield files

    def _get(self, key: bytes) -> Any:
        reply = self._store.find([key]).get(key)
        return reply and orjson.loads(reply.text or "")

    def _put(self, key: bytes, value: object) -> None:
        reply = self._secrets.reply(Reply(orjson.dumps(value, default=str).decode()))
        with suppress(DiskFull):  # the next call meets it too, and stops the run
            self._store.add(key, "inspect", reply)


def _plain(value: object) -> object:
    """Without the ids that Inspect draws at random for messages."""
    plain = to_jsonable_python(value, fallback=str)
    if isinstance(plain, dict) and isinstance(plain.get("input"), list):
        plain["input"] = [message | {"id": None} for message in plain["input"]]
    return plain
