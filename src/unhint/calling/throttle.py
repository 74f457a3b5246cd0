"""How many calls may be in flight to one model, and how fast they may start."""

import asyncio
import math
import time
from dataclasses import dataclass

FIRST_WINDOW = 4  # a wrong key or model name then costs four requests
EPOCH = 1.0
HEADROOM = 1.08  # just over the limit: a rejected request is free, and an idle moment is lost
CLEAR_CHANGE = 1.3
LATE_START_MADE_UP = 0.05


@dataclass(frozen=True, slots=True)
class _Rates:
    sent: float
    accepted: float


class Pace:
    """Finds a server's limit on requests a second from the share of them that it rejects."""

    def __init__(self, now: float) -> None:
        self.rate = math.inf
        self._began = now
        self._sent = self._rejected = 0
        self._wait = 1.0
        self._accepted = 0.0
        self._earlier: _Rates | None = None

    def sent(self, now: float) -> None:
        if (elapsed := now - self._began) >= EPOCH:
            self._adjust(elapsed)
            self._began, self._sent, self._rejected = now, 0, 0
        self._sent += 1

    def rejected(self, retry_after: float | None) -> None:
        self._rejected += 1
        self._wait = 1.0 if retry_after is None else max(retry_after, 0.02)

    def _adjust(self, elapsed: float) -> None:
        if not self._rejected:
            self.rate *= 1.5
            return
        # Rejections come back at once and replies do not, so it is the former that are counted.
        rates = _Rates(self._sent / elapsed, max(self._sent - self._rejected, 0) / elapsed)
        if self._rejections_ignore_rate(rates):
            self.rate = 2 * max(rates.sent, 1 / self._wait)
        else:
            # One poor second may be a stall of our own, so the better of two is believed. And a
            # server that says "in t seconds" has room for one request in that time.
            self.rate = HEADROOM * max(rates.accepted, self._accepted) + 1 / self._wait
        self._accepted = rates.accepted

    def _rejections_ignore_rate(self, now: _Rates) -> bool:
        """Under a limit, what is accepted stays level. Where it follows what is sent, the server
        turns away a share of any load, and slowing down would only starve the run."""
        earlier = self._earlier = self._earlier or now
        change = math.log(now.sent / earlier.sent)
        if abs(change) < math.log(CLEAR_CHANGE):
            return False
        self._earlier = now
        if not now.accepted:
            return False
        return math.log((now.accepted + 1) / (earlier.accepted + 1)) / change > 0.5


class Throttle:
    """`async with` it around each attempt."""

    def __init__(self, ceiling: int) -> None:
        self.in_flight = 0
        self._ceiling = ceiling
        self._window: float = min(FIRST_WINDOW, ceiling)
        self._growth = 4.0
        self._room: asyncio.Future[None] | None = None
        self._pace = Pace(time.monotonic())
        self._turn = asyncio.Lock()
        self._last_start = 0.0

    async def __aenter__(self) -> None:
        async with self._turn:
            while self.in_flight >= int(self._window):
                self._room = asyncio.get_running_loop().create_future()
                await self._room
            due = self._last_start + 1 / self._pace.rate
            if (early := due - time.monotonic()) > 0:
                await asyncio.sleep(early)
            now = time.monotonic()
            self._last_start = max(due, now - LATE_START_MADE_UP)
            self._pace.sent(now)
            self.in_flight += 1

    async def __aexit__(self, *error: object) -> None:
        self.in_flight -= 1
        if self._room and not self._room.done():
            self._room.set_result(None)

    def succeeded(self) -> None:
        self._window = min(self._window + self._growth, self._ceiling)

    def overloaded(self) -> None:
        self._window = max(self._window * 0.7, 1)
        self._growth = 0.5

    def rate_limited(self, retry_after: float | None) -> None:
        self._pace.rejected(retry_after)
