"""`--batch`: submits a wave to a provider's batch API, exactly once, and collects it."""

import asyncio
import time
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from unhint.calling.ledger import Ledger
from unhint.calling.providers.failures import Cause, Failure
from unhint.calling.providers.hosted import HostedModel
from unhint.calling.retry import RETRIED, Health, wait_after
from unhint.calling.wave import Unanswered
from unhint.core import Reply
from unhint.errors import ModelError
from unhint.store.replies import OpenBatch, key_of

if TYPE_CHECKING:
    from unhint.calling.providers.batch_apis import BatchApi, RemoteBatch


FIRST_POLL, SLOWEST_POLL = 0.2, 60.0
SUBMISSIONS = 3  # of one call that keeps failing or expiring
ENVELOPE_BYTES = 1024
# A batch whose submission was cut off may take this long to show in the provider's list.
SETTLE, SETTLE_A_REQUEST = 10.0, 0.002


class _Part(NamedTuple):
    path: str
    lines: dict[bytes, bytes]


class _Halted(Exception):
    """The ledger already says why."""


class Batcher:
    def __init__(
        self, model: HostedModel, share: Unanswered, ledger: Ledger, health: Health
    ) -> None:
        self._model = model
        self._share = share
        self._ledger = ledger
        self._store = ledger.store
        self._health = health
        self._endpoint = key_of(model.endpoint)
        self._tries: Counter[bytes] = Counter()
        self._queue_limit: int | None = None  # set once the account's queue has overflowed
        self._announced: dict[str, int] = {}

    @cached_property
    def _api(self) -> BatchApi:
        from unhint.calling.providers.batch_apis import batch_api

        return batch_api(self._model)

    async def run(self) -> None:
        if not (self._model.batch or self._store.open_batches(self._endpoint)):
            return
        pause = FIRST_POLL
        try:
            while not self._ledger.halted and (batches := await self._outstanding()):
                if not any([await self._collect(batch) for batch in batches]):
                    await asyncio.sleep(pause)
                    pause = min(pause * 1.5, SLOWEST_POLL)
        except _Halted:
            pass

    async def _outstanding(self) -> list[OpenBatch]:
        """The batches that hold this wave's missing replies, submitting those it must."""
        # Commands that share the store take turns, or both would submit the same calls.
        while not self._store.claims.take(self._endpoint):
            await asyncio.sleep(FIRST_POLL)
        try:
            # Read before the replies: another command stores those and then forgets the batch.
            recorded = self._store.open_batches(self._endpoint)
            self._ledger.recall(list(self._missing()))
            missing = self._missing()
            batches = []
            for batch in recorded:
                if not missing.isdisjoint(batch.keys) and (found := await self._identified(batch)):
                    batches.append(found)
            if self._model.batch:
                for part in self._parts(missing.difference(*(batch.keys for batch in batches))):
                    if self._queue_limit and batches:
                        break
                    batches.append(await self._submit(part))
            return batches
        finally:
            self._store.claims.release(self._endpoint)

    def _missing(self) -> set[bytes]:
        return set(self._share.keys) - self._ledger.wave.keys()

    def _parts(self, keys: set[bytes]) -> Iterator[_Part]:
        """Splits at the provider's limits. One batch goes to one path."""
        most = min(self._api.most_requests, self._queue_limit or self._api.most_requests)
        parts: dict[str, _Part] = {}
        sizes: Counter[str] = Counter()
        for index, key in enumerate(self._share.keys):
            if key not in keys:
                continue
            post = self._model.post(self._share[index].request)
            path, line = post.path, self._api.line(key, post)
            too_big = sizes[path] + len(line) > self._api.most_bytes - ENVELOPE_BYTES
            if path in parts and (too_big or len(parts[path].lines) == most):
                yield parts.pop(path)
                sizes[path] = 0
            parts.setdefault(path, _Part(path, {})).lines[key] = line
            sizes[path] += len(line) + 1
        yield from parts.values()

    async def _submit(self, part: _Part) -> OpenBatch:
        token = uuid.uuid4().hex
        lines = list(part.lines.values())
        body = await self._retried(partial(self._api.stage, token, part.path, lines))
        attempt = 0
        while not self._ledger.halted:
            attempt += 1
            newest = await self._retried(self._newest)
            batch = OpenBatch(token, self._endpoint, b"".join(part.lines), time.time(), newest)
            self._store.save_batch(batch)
            try:
                batch = replace(batch, id=(await self._api.create(body)).id)
            except Failure as failure:
                # After a dropped connection or a server's error, the batch may exist regardless.
                if failure.cause not in (Cause.TRANSIENT, Cause.OVERLOAD):
                    self._store.forget_batch(batch)
                elif found := await self._identified(batch):
                    return found
                await self._wait_or_halt(failure, attempt)
            else:
                self._store.save_batch(batch)
                return batch
        raise _Halted

    async def _newest(self) -> str | None:
        async for remote in self._api.newest_first(page_size=1):
            return remote.id
        return None

    async def _identified(self, batch: OpenBatch) -> OpenBatch | None:
        """The batch with the provider's id for it, or None where it never arrived."""
        settled = batch.submitted + SETTLE + SETTLE_A_REQUEST * len(batch.keys)
        while batch.id is None:
            last_look = time.time() >= settled
            if found := await self._retried(partial(self._search, batch)):
                batch = replace(batch, id=found)
                self._store.save_batch(batch)
            elif last_look:
                self._store.forget_batch(batch)
                return None
            else:
                await asyncio.sleep(1)
        return batch

    async def _search(self, batch: OpenBatch) -> str | None:
        oldest, size = None, len(batch.keys)
        async for remote in self._api.newest_first():
            if remote.id == batch.newer_than:
                break
            if self._api.may_be(remote, batch.token, size):
                oldest = remote.id
        return oldest

    async def _collect(self, batch: OpenBatch) -> bool:
        """Lands the batch's replies if it has ended, and says whether it had."""
        assert batch.id is not None
        remote = await self._retried(partial(self._api.status, batch.id), batch)
        if remote.state == "running":
            self._announce(remote, len(batch.keys))
            return False
        results = await self._retried(partial(self._api.results, remote), batch)
        keys = batch.keys
        if remote.token is None and remote.result_paths and keys.isdisjoint(results):
            # It was someone else's batch of the same size. Ours, if it arrived, is a later one.
            self._store.save_batch(replace(batch, id=None, newer_than=remote.id))
            return True
        self._store.require_room(1)
        stored = self._store.find(list(keys))
        unanswered = {}
        for key in keys - stored.keys():
            if isinstance(result := results.get(key), Reply):
                self._health.succeeded()
                self._ledger.land(key, self._share.model, result)
            else:
                unanswered[key] = result
        if len(self._store.find(list(keys))) + len(unanswered) < len(keys):
            raise _Halted  # the disk filled up; the batch is collected again next time
        self._store.forget_batch(batch)
        self._settle(remote, unanswered)
        return True

    def _settle(self, remote: RemoteBatch, unanswered: dict[bytes, Failure | None]) -> None:
        """Decides on the calls that a finished batch left without a reply."""
        name = self._share.model
        if remote.state == "too large" and len(unanswered) > 1:
            self._queue_limit = len(unanswered) // 2
        elif remote.state in ("too large", "rejected"):
            message = f"{name}: the provider rejected batch {remote.id}. {remote.reason}"
            raise ModelError(self._ledger.secrets.message(message))
        elif remote.state == "cancelled" and unanswered:
            self._ledger.stop(f"{name}: batch {remote.id} was cancelled.")
        else:
            for key in self._missing() & unanswered.keys():
                failure = unanswered[key] or Failure(Cause.TRANSIENT, "its batches expired")
                self._tries[key] += 1
                again = self._health.may_retry(failure, 1) and self._tries[key] < SUBMISSIONS
                if not again and not self._ledger.halted:
                    self._health.gave_up(failure)
                    self._ledger.land(key, name, Reply(None, "failed", str(failure)))

    def _announce(self, remote: RemoteBatch, size: int) -> None:
        if self._announced.get(remote.id) != remote.done:
            hint = "" if self._announced else " Ctrl-C is safe: the same command picks it up."
            self._announced[remote.id] = remote.done
            line = f"{self._share.model}: batch {remote.id}, {remote.done:,} of {size:,} done."
            self._ledger.progress.say(self._ledger.secrets.message(line + hint))

    async def _retried[Value](
        self, request: Callable[[], Awaitable[Value]], about: OpenBatch | None = None
    ) -> Value:
        """For requests that are safe to repeat."""
        attempt = 0
        while True:
            attempt += 1
            try:
                value = await request()
            except Failure as failure:
                if about and failure.status == 404:
                    self._missed(about)
                    raise _Halted from None
                await self._wait_or_halt(failure, attempt)
            else:
                self._health.reached = True
                return value

    def _missed(self, batch: OpenBatch) -> None:
        """It may be too old, or under another account's key. Only the user knows which."""
        if batch.missed:
            self._store.forget_batch(batch)
            advice = "It is now forgotten, so the next run pays for its calls again."
        else:
            self._store.save_batch(replace(batch, missed=True))
            advice = "If it was submitted with another key, run again with that one."
        self._ledger.stop(f"{self._share.model} does not know batch {batch.id}. {advice}")

    async def _wait_or_halt(self, failure: Failure, attempt: int) -> None:
        if failure.cause not in (*RETRIED, Cause.QUOTA):
            failure = Failure(Cause.SETTINGS, f"the batch API answered {failure}")
        if not self._health.may_retry(failure, attempt):
            self._ledger.stop(f"{self._share.model}: the batch API keeps failing. {failure}")
            raise _Halted
        await asyncio.sleep(wait_after(attempt, failure.retry_after))
