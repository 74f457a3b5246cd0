"""OpenAI's and Anthropic's batch APIs behind one interface."""

import io
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from unhint.calling.providers.bodies.wire import Json, Post
from unhint.calling.providers.connection import decode, encode
from unhint.calling.providers.failures import Cause, Failure, anthropic_failure, classify
from unhint.calling.providers.hosted import HostedModel
from unhint.calling.providers.prices import BATCH_SHARE
from unhint.core import Reply

State = Literal["running", "ended", "cancelled", "too large", "rejected"]


@dataclass(frozen=True, slots=True)
class RemoteBatch:
    id: str
    state: State
    size: int
    done: int
    token: str | None = None
    result_paths: tuple[str, ...] = ()
    reason: str = ""


class BatchApi(ABC):
    most_requests: int
    most_bytes: int
    _path: str
    _cursor: str

    def __init__(self, model: HostedModel) -> None:
        self._model = model
        self._connection = model.connection

    @abstractmethod
    def line(self, key: bytes, post: Post) -> bytes:
        """One request of a batch. Its id is its key in the store."""

    @abstractmethod
    async def stage(self, token: str, path: str, lines: Sequence[bytes]) -> bytes:
        """Does what is free and safe to repeat, and gives the body that creates the batch."""

    @abstractmethod
    def may_be(self, remote: RemoteBatch, token: str, size: int) -> bool:
        """Whether this could be the batch whose id we never learned."""

    @abstractmethod
    def _describe(self, body: Json) -> RemoteBatch: ...

    @abstractmethod
    def _outcome(self, line: Json) -> Reply | None:
        """None for a request that the batch never got to. Raises its `Failure` if it failed."""

    async def create(self, body: bytes) -> RemoteBatch:
        return self._read(await self._connection.submit(self._path, body))

    async def status(self, batch_id: str) -> RemoteBatch:
        return self._read(decode(await self._connection.get(f"{self._path}/{_part(batch_id)}")))

    async def newest_first(self, page_size: int = 100) -> AsyncIterator[RemoteBatch]:
        query: Json = {"limit": page_size}
        while True:
            page = decode(await self._connection.get(self._path, **query))
            if not isinstance(page.get("data"), list):
                raise Failure(Cause.TRANSIENT, f"the response lists no batches: {page}")
            for body in page["data"]:
                yield self._read(body)
            if not (page.get("has_more") and page["data"]):
                return
            query[self._cursor] = page["data"][-1]["id"]

    async def results(self, remote: RemoteBatch) -> dict[bytes, Reply | Failure | None]:
        results: dict[bytes, Reply | Failure | None] = {}
        for path in remote.result_paths:
            for key, line in _keyed_lines(await self._connection.get(path)):
                try:
                    results[key] = self._outcome(line)
                except Failure as failure:
                    results[key] = self._model.refusal(failure) or failure
        return results

    def _read(self, body: Json) -> RemoteBatch:
        try:
            return self._describe(body)
        except (LookupError, TypeError, AttributeError) as error:
            raise Failure(Cause.TRANSIENT, f"the response is not a batch: {body}") from error


class OpenAIBatches(BatchApi):
    most_requests = 50_000
    most_bytes = 200_000_000
    _path = "/batches"
    _cursor = "after"

    def line(self, key: bytes, post: Post) -> bytes:
        url = f"/v1{post.path}"
        return encode({"custom_id": key.hex(), "method": "POST", "url": url, "body": post.body})

    async def stage(self, token: str, path: str, lines: Sequence[bytes]) -> bytes:
        file = f"unhint-{token}.jsonl", b"\n".join([*lines, b""])
        uploaded = await self._connection.upload("/files", {"purpose": "batch"}, file)
        return encode(
            {
                "input_file_id": uploaded.get("id"),
                "endpoint": f"/v1{path}",
                "completion_window": "24h",
                "metadata": {"unhint": token},
            }
        )

    def may_be(self, remote: RemoteBatch, token: str, size: int) -> bool:
        return remote.token == token

    def _describe(self, body: Json) -> RemoteBatch:
        errors = (body.get("errors") or {}).get("data") or []
        too_large = any(error.get("code") == "token_limit_exceeded" for error in errors)
        states: dict[str, State] = {
            "completed": "ended",
            "expired": "ended",
            "cancelled": "cancelled",
            "failed": "too large" if too_large else "rejected",
        }
        counts = body.get("request_counts") or {}
        files = filter(None, (body.get("output_file_id"), body.get("error_file_id")))
        return RemoteBatch(
            id=body["id"],
            state=states.get(body["status"], "running"),
            size=counts.get("total", 0),
            done=counts.get("completed", 0) + counts.get("failed", 0),
            token=(body.get("metadata") or {}).get("unhint"),
            result_paths=tuple(f"/files/{_part(file)}/content" for file in files),
            reason=" ".join(str(error.get("message")) for error in errors[:3]),
        )

    def _outcome(self, line: Json) -> Reply | None:
        response = line.get("response") or {}
        if response.get("status_code") == 200:
            return self._model.read(response.get("body") or {}, BATCH_SHARE)
        if response.get("status_code"):
            raise classify(response["status_code"], response.get("body"))
        error = line.get("error") or {}
        if error.get("code") in ("batch_expired", "batch_cancelled"):
            return None
        raise classify(500, error)


class AnthropicBatches(BatchApi):
    most_requests = 100_000
    most_bytes = 256_000_000
    _path = "/v1/messages/batches"
    _cursor = "after_id"

    def line(self, key: bytes, post: Post) -> bytes:
        return encode({"custom_id": key.hex(), "params": post.body})

    async def stage(self, token: str, path: str, lines: Sequence[bytes]) -> bytes:
        return b'{"requests":[%b]}' % b",".join(lines)

    def may_be(self, remote: RemoteBatch, token: str, size: int) -> bool:
        # This API keeps no label with a batch. The ids in its results settle it when it ends.
        return remote.size == size

    def _describe(self, body: Json) -> RemoteBatch:
        counts = body["request_counts"]
        state: State = "running"
        if body["processing_status"] == "ended":
            state = "cancelled" if body.get("cancel_initiated_at") else "ended"
        return RemoteBatch(
            id=body["id"],
            state=state,
            size=sum(counts.values()),
            done=sum(counts.values()) - counts.get("processing", 0),
            # Not the body's `results_url`: the key goes to no address that a response names.
            result_paths=(f"{self._path}/{_part(body['id'])}/results",),
        )

    def _outcome(self, line: Json) -> Reply | None:
        result = line.get("result") or {}
        if result.get("type") == "succeeded":
            return self._model.read(result.get("message") or {}, BATCH_SHARE)
        if result.get("type") != "errored":
            return None
        raise anthropic_failure(result.get("error") or {})


def batch_api(model: HostedModel) -> BatchApi:
    return (AnthropicBatches if model.server.provider.api == "anthropic" else OpenAIBatches)(model)


def _part(identifier: str) -> str:
    return quote(identifier, safe="")


def _keyed_lines(content: bytes) -> Iterator[tuple[bytes, Json]]:
    for text in io.BytesIO(content):
        if text.strip():
            line = decode(text)
            with suppress(ValueError):  # an id that is not one of ours
                yield bytes.fromhex(str(line.get("custom_id"))), line
