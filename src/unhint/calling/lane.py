"""Sends one model's calls concurrently, in the order given, and retries those that fail."""

import asyncio
import time
from collections import deque

from unhint.calling.ledger import Ledger
from unhint.calling.providers.base import Concurrent
from unhint.calling.providers.failures import Cause, Failure
from unhint.calling.retry import FAILURES_THAT_MEAN_AN_OUTAGE, RETRIED, Health, wait_after
from unhint.calling.throttle import Throttle
from unhint.calling.time_limit import TimeLimit
from unhint.calling.wave import Unanswered
from unhint.core import Reply, Request

WAITING_TO_RETRY = 64  # calls that may sit out a wait before they hold up new ones


class Lane:
    def __init__(
        self, name: str, model: Concurrent, ledger: Ledger, concurrency: int | None
    ) -> None:
        self.model = model
        self._name = name
        self._ledger = ledger
        self._ceiling = concurrency or model.default_concurrency
        self.health = Health(name, ledger)
        self.throttle = Throttle(self._ceiling)
        self.time_limit = TimeLimit()
        self._answering = asyncio.Event()
        self._put_off: set[int] = set()  # calls that another command was making

    async def send(self, share: Unanswered) -> None:
        queue = deque(range(len(share)))
        self._put_off.clear()
        workers = min(len(share), self._ceiling + WAITING_TO_RETRY)
        async with asyncio.TaskGroup() as group:
            # Until the server has answered, only a few calls spend their attempts on it.
            first = min(workers, FAILURES_THAT_MEAN_AN_OUTAGE)
            scouts = [group.create_task(self._work(share, queue)) for _ in range(first)]
            answering = group.create_task(self._answering.wait())
            await asyncio.wait([answering, *scouts], return_when=asyncio.FIRST_COMPLETED)
            answering.cancel()
            for _ in range(workers - first):
                group.create_task(self._work(share, queue))
        self.health.conclude()

    async def _work(self, share: Unanswered, queue: deque[int]) -> None:
        ledger = self._ledger
        while queue:
            index = queue.popleft()
            key = share.keys[index]
            if key in ledger.wave:
                continue
            if not self.may_send():
                return
            try:
                if index in self._put_off or ledger.store.claims.take(key):
                    await self.call(key, share[index].request)
                else:
                    self._put_off.add(index)
                    queue.append(index)
            except Exception as error:  # the other calls in flight must still land
                ledger.fail(error)

    def may_send(self) -> bool:
        if self.health.is_down:
            self._ledger.stop(f"{self._name} is failing every call. {self.health.last_failure}")
        return not self._ledger.halted

    async def call(self, key: bytes, request: Request) -> None:
        ledger, claims = self._ledger, self._ledger.store.claims
        patience = time.monotonic() + self.time_limit.seconds  # then its command is suspended
        while not claims.take(key) and time.monotonic() < patience:
            await asyncio.sleep(0.05)
        try:
            # Another command on this store may have made the call since the wave began.
            if not ledger.recall([key]) and (reply := await self._with_retries(request)):
                ledger.land(key, self._name, reply)
        finally:
            claims.release(key)

    async def _with_retries(self, request: Request) -> Reply | None:
        """None where the run stopped first."""
        health = self.health
        at_first = at_last = health.successes
        attempt = 1
        while True:
            try:
                return await self._attempt(request)
            except Failure as failure:
                # Waiting for a turn, while other calls get theirs, uses up no attempt.
                if failure.cause is Cause.RATE_LIMIT and health.successes > at_last:
                    attempt = max(attempt - 1, 1)
                at_last = health.successes
                if not health.may_retry(failure, attempt):
                    if self._ledger.halted:
                        return None
                    if health.successes == at_first or failure.cause not in RETRIED:
                        health.gave_up(failure)
                    return Reply(None, "failed", str(failure))
                wait = wait_after(attempt, failure.retry_after)
            await asyncio.sleep(wait)
            attempt += 1

    async def _attempt(self, request: Request) -> Reply | None:
        async with self.throttle:
            await self.model.wait_for_turn(request)
            if self._ledger.halted:
                return None
            self._ledger.store.require_room(self.throttle.in_flight)
            try:
                reply = await self.time_limit.watch(self.model.answer(request))
            except Failure as failure:
                if failure.cause is Cause.RATE_LIMIT:
                    self.throttle.rate_limited(failure.retry_after)
                elif failure.cause is Cause.OVERLOAD:
                    self.throttle.overloaded()
                raise
            self.throttle.succeeded()
        self.health.succeeded()
        self._answering.set()
        return reply
