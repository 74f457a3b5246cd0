"""How long a call may take."""

import asyncio
import math
import os
import time
from collections.abc import Awaitable

from unhint.calling.providers.failures import Cause, Failure
from unhint.core import Reply
from unhint.errors import InputError

LONGEST = 3600.0  # what Anthropic's SDK allows for a model's longest reply


class TimeLimit:
    """A call given up on is billed all the same, and other calls' times say nothing of its own."""

    def __init__(self) -> None:
        chosen = _chosen_limit()
        self.seconds = chosen or LONGEST
        # Only a user who has said what is too long pays for another attempt.
        self._cause = Cause.OVERLOAD if chosen else Cause.CASE
        self._running: dict[asyncio.Timeout, float] = {}

    async def watch(self, attempt: Awaitable[Reply]) -> Reply:
        timeout = asyncio.timeout(None)
        try:
            async with timeout:
                self._running[timeout] = time.monotonic()
                return await attempt
        except TimeoutError:
            raise Failure(self._cause, f"no reply in {self.seconds:g} s") from None
        finally:
            self._running.pop(timeout, None)

    def enforce(self) -> None:
        """One look at all the calls, now and then, is cheaper than a timer for each."""
        overdue = time.monotonic() - self.seconds
        for timeout, started in self._running.items():
            if started < overdue and timeout.when() is None:
                timeout.reschedule(0)


def _chosen_limit() -> float | None:
    if not (text := os.environ.get("UNHINT_TIMEOUT", "").strip()):
        return None
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise InputError(f"UNHINT_TIMEOUT must be a number of seconds above 0, not {text!r}.")
    return seconds
