"""Tells a call that hangs from one that is slow."""

import asyncio
import math
import os
import time
from collections.abc import Awaitable

from unhint.core import Reply
from unhint.errors import InputError
from unhint.models.failures import Cause, Failure

LONGEST = 600.0
SHORTEST = 30.0
TIMES_THE_SLOWEST = 20
REPLIES_TO_JUDGE_BY = 10


class Deadlines:
    """A call given up on may be billed all the same, so the limit is far above any seen so far.

    It is applied as the calls run, since the first ones start before any reply is known.
    """

    def __init__(self) -> None:
        self._fixed = _fixed_limit()
        self._replies = 0
        self._slowest = 0.0
        self._running: dict[asyncio.Timeout, tuple[float, int]] = {}

    async def watch(self, attempt: Awaitable[Reply], number: int) -> Reply:
        started = time.monotonic()
        timeout = asyncio.timeout(None)
        try:
            async with timeout:
                self._running[timeout] = started, number
                reply = await attempt
        except TimeoutError:
            waited = time.monotonic() - started
            raise Failure(Cause.OVERLOAD, f"no reply in {waited:.0f} s") from None
        finally:
            self._running.pop(timeout, None)
        self._replies += 1
        self._slowest = max(self._slowest, time.monotonic() - started)
        return reply

    def enforce(self) -> None:
        now = time.monotonic()
        for timeout, (started, number) in self._running.items():
            if now - started > self._limit(number) and timeout.when() is None:
                timeout.reschedule(0)

    def _limit(self, attempt: int) -> float:
        if self._fixed:
            return self._fixed
        if self._replies < REPLIES_TO_JUDGE_BY:
            return LONGEST
        return min(max(SHORTEST, TIMES_THE_SLOWEST * self._slowest) * attempt**2, LONGEST)


def _fixed_limit() -> float | None:
    if not (text := os.environ.get("UNHINT_TIMEOUT", "").strip()):
        return None
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise InputError(f"UNHINT_TIMEOUT must be a number of seconds above 0, not {text!r}.")
    return seconds
