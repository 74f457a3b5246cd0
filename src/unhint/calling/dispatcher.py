"""Runs concurrent calls on an event loop in a thread of its own, so a notebook's is no obstacle."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Collection, Coroutine, Sequence
from contextlib import suppress
from typing import Any

from unhint.calling.batching import Batcher
from unhint.calling.lane import Lane
from unhint.calling.ledger import Ledger
from unhint.calling.providers.base import Concurrent
from unhint.calling.providers.hosted import HostedModel
from unhint.calling.wave import Unanswered

TICK = 0.1
GRACE_AFTER_CTRL_C = 5.0  # for the calls in flight, which are paid for already, to land
LONG_SILENCE = 120.0

type Job = Coroutine[Any, Any, None]


class Dispatcher:
    def __init__(self, ledger: Ledger, concurrency: int | None) -> None:
        self._ledger = ledger
        self._concurrency = concurrency
        self._lanes: dict[Concurrent, Lane] = {}
        self._abandoned = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="unhint", daemon=True)
        self._thread.start()

    def send(
        self, shares: Sequence[tuple[Concurrent, Unanswered]], answered: Collection[str]
    ) -> None:
        """Returns when every call has landed in the ledger, or the run has stopped."""
        for model, share in shares:
            self.lane(share.model, model).health.proven |= share.model in answered
        self.run([self._send_share(self._lanes[model], share) for model, share in shares])

    def lane(self, name: str, model: Concurrent) -> Lane:
        if model not in self._lanes:
            self._lanes[model] = Lane(name, model, self._ledger, self._concurrency)
        return self._lanes[model]

    def run(self, jobs: Sequence[Job], can_reuse: bool = False) -> None:
        """`can_reuse`: the jobs may still finish on stored replies once no more are paid for."""
        sending = asyncio.run_coroutine_threadsafe(self._supervise(jobs, can_reuse), self._loop)
        try:
            # Short waits, since on some systems a signal cannot break into a long one.
            while not sending.done():
                with suppress(TimeoutError):
                    sending.exception(TICK)
        except KeyboardInterrupt:
            self._abandoned = True
            with suppress(TimeoutError):
                sending.exception(GRACE_AFTER_CTRL_C)
            raise
        sending.result()

    def wait_for(self, job: Job) -> None:
        asyncio.run_coroutine_threadsafe(job, self._loop).result()

    async def until(self, is_so: Callable[[], bool]) -> None:
        while not is_so():
            await asyncio.sleep(TICK)

    def close(self) -> None:
        with suppress(TimeoutError):  # a user's function may be blocking the loop
            asyncio.run_coroutine_threadsafe(self._close(), self._loop).result(GRACE_AFTER_CTRL_C)
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _close(self) -> None:
        for lane in self._lanes.values():
            await lane.model.close()
        await self._loop.shutdown_asyncgens()

    async def _supervise(self, jobs: Sequence[Job], can_reuse: bool) -> None:
        tasks = [asyncio.create_task(self._guarded(job)) for job in jobs]
        ledger, halted_at = self._ledger, None
        made, say_at = ledger.made, time.monotonic() + LONG_SILENCE
        while (await asyncio.wait(tasks, timeout=TICK))[1]:
            for lane in self._lanes.values():
                lane.time_limit.enforce()
            now = time.monotonic()
            in_flight = sum(lane.throttle.in_flight for lane in self._lanes.values())
            if ledger.halted and halted_at is None:
                halted_at = say_at = now
            elif ledger.made > made:
                made, say_at = ledger.made, now + LONG_SILENCE
            if in_flight and now >= say_at:
                say_at = math.inf
                ledger.progress.say(
                    f"Waiting for the calls in flight ({in_flight}). Ctrl-C abandons them."
                )
            if halted_at is None or (can_reuse and not (ledger.interrupted or ledger.error)):
                continue
            impatient = ledger.interrupted and now - halted_at > GRACE_AFTER_CTRL_C
            if not in_flight or self._abandoned or impatient:
                for task in tasks:
                    if not (can_reuse and task.cancelling()):  # which has programs to end
                        task.cancel()

    async def _guarded(self, job: Job) -> None:
        try:
            await job
        except Exception as error:
            self._ledger.fail(error)

    async def _send_share(self, lane: Lane, share: Unanswered) -> None:
        if isinstance(lane.model, HostedModel):
            # Also without --batch: a call that waits in an earlier batch is paid for already.
            await Batcher(lane.model, share, self._ledger, lane.health).run()
        await lane.send(share)
