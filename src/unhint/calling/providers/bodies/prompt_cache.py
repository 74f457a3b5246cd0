"""Decides which prefixes of a prompt Anthropic is asked to cache.

Writing a prefix costs 1.25 times its price and reading it a tenth, so one reader repays the
write. A prefix is written only when a reader is in sight, and its readers wait for the writer.
"""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from unhint.calling.providers.bodies.wire import (
    MOST_MARKS,
    SYSTEM_ROLES,
    Cut,
    Received,
    body_params,
)
from unhint.core import TOOLS, Message, Request

if TYPE_CHECKING:
    from asyncio import Event

SHORTEST = 2000  # bytes: about 512 tokens, below which no model caches. A vain mark is free.
LIFETIME = 280.0  # five minutes from its last use, less a margin
LOOK_AHEAD = 256  # calls: a reader further off might come too late
SIGHTINGS_THAT_PROMISE_MORE = 2
MOST_REMEMBERED = 200_000
MISSES_THAT_MEAN_NO_CACHE = 8

# Only a line with text on it starts a block: the API rejects a blank one.
_READ_FIRST = {TOOLS: 0, **dict.fromkeys(SYSTEM_ROLES, 1)}
_LINE_START = re.compile(r"\n(?=[ \t]*+\S)")


class _Prefix(NamedTuple):
    digest: int
    size: int
    cut: Cut


@dataclass(slots=True)
class _Entry:
    cuts: tuple[Cut, ...]  # a reader must divide the prefix into blocks as its writer did
    used: float
    writing: Event | None


@dataclass(slots=True)
class Use:
    """One attempt's part in the cache."""

    cuts: tuple[Cut, ...] = ()
    writes: dict[int, _Entry] = field(default_factory=dict)

    def begun(self) -> None:
        """What a call writes can be read once its response has begun."""
        for entry in self.writes.values():
            if entry.writing:
                entry.writing.set()
                entry.writing = None


class PromptCache:
    """What one model's cache holds, as far as this command's calls tell."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._entries: dict[int, _Entry] = {}
        self._unseen: Iterator[Request] = iter(())
        self._coming: Counter[int] = Counter()  # prefixes of the calls in sight
        self._sent: Counter[int] = Counter()
        self._forget_at = time.monotonic() + LIFETIME
        self._misses = 0

    def expect(self, requests: Iterable[Request]) -> None:
        """Takes the next wave, in the order in which it will be sent."""
        self._unseen, self._coming = iter(requests), Counter()
        if self.enabled:
            self._look_ahead(LOOK_AHEAD)

    async def wait_for_writer(self, request: Request) -> None:
        prefixes = self._prefixes(request) if self._entries else ()
        while prefixes and (entry := self._longest_cached(prefixes)[1]) and entry.writing:
            await entry.writing.wait()

    @contextmanager
    def use(self, request: Request) -> Iterator[Use]:
        use = self._planned(request) if self.enabled else Use()
        self._entries |= use.writes
        try:
            yield use
        finally:
            # A call that was turned away wrote nothing, so one of those waiting takes over.
            for digest, entry in use.writes.items():
                if entry.writing:
                    self._entries.pop(digest, None)
            use.begun()

    def billed(self, use: Use, received: Received) -> None:
        """Stops marking for a gateway that charges for writes and never finds them again."""
        if received.cache_read:
            self._misses = 0
        elif received.cache_written and use.cuts and not use.writes:
            self._misses += 1
            self.enabled &= self._misses < MISSES_THAT_MEAN_NO_CACHE

    def _planned(self, request: Request) -> Use:
        self._look_ahead(1)
        if not (prefixes := self._prefixes(request)):
            return Use()
        from asyncio import Event  # a run with nothing to send never loads it

        now = time.monotonic()
        self._forget(now)
        digests = [prefix.digest for prefix in prefixes]
        first_attempt = digests[-1] in self._coming
        if first_attempt:
            self._arrived(digests)
        cached, entry = self._longest_cached(prefixes)
        use = Use()
        if entry:
            use.cuts, entry.used = entry.cuts, now
        size = prefixes[cached - 1].size if cached else 0
        # One mark is kept for the prefix that is read.
        for prefix in self._worth_writing(prefixes[cached:], size)[1 - MOST_MARKS :]:
            use.cuts += (prefix.cut,)
            use.writes[prefix.digest] = _Entry(use.cuts, now, Event())
        if first_attempt:
            self._sent.update(digests)
        return use

    def _worth_writing(self, prefixes: tuple[_Prefix, ...], cached_size: int) -> list[_Prefix]:
        """The places where later prompts part from this one, if enough is saved by then."""
        readers = [
            self._coming[digest] + (self._sent[digest] >= SIGHTINGS_THAT_PROMISE_MORE)
            for digest, _, _ in prefixes
        ]
        chosen = []
        for prefix, here, further in zip(prefixes, readers, [*readers[1:], 0], strict=False):
            if here > further and here * (prefix.size - cached_size) >= SHORTEST:
                chosen.append(prefix)
                cached_size = prefix.size
        return chosen

    def _longest_cached(self, prefixes: tuple[_Prefix, ...]) -> tuple[int, _Entry | None]:
        """Its entry, after the number of these prefixes that it covers."""
        for count in range(len(prefixes), 0, -1):
            entry = self._entries.get(prefixes[count - 1].digest)
            if entry and time.monotonic() - entry.used < LIFETIME:
                return count, entry
        return 0, None

    def _look_ahead(self, calls: int) -> None:
        for request in islice(self._unseen, calls):
            self._coming.update(prefix.digest for prefix in self._prefixes(request))

    def _arrived(self, digests: list[int]) -> None:
        for digest in digests:
            if left := self._coming.pop(digest, 1) - 1:
                self._coming[digest] = left

    def _forget(self, now: float) -> None:
        if now > self._forget_at or len(self._sent) > MOST_REMEMBERED:
            self._forget_at = now + LIFETIME
            self._sent.clear()
            self._entries = {k: e for k, e in self._entries.items() if now - e.used < LIFETIME}

    def _prefixes(self, request: Request) -> tuple[_Prefix, ...]:
        # A character takes at most four bytes.
        if not self.enabled or 4 * sum(len(text) for _, text, _ in request.messages) < SHORTEST:
            return ()
        settings: Mapping[str, object] = body_params(request.params)
        # Other settings may mean another cache, and a user who asks for caching is left to it.
        return () if "cache_control" in settings else _prefixes(request.messages, repr(settings))


@lru_cache(maxsize=4)
def _prefixes(messages: tuple[Message, ...], settings: str) -> tuple[_Prefix, ...]:
    """Where this prompt may be cut, in the order that the API reads it."""
    found, digest, size = [], hash(settings), 0
    numbered = sorted(enumerate(messages), key=lambda each: _READ_FIRST.get(each[1].role, 2))
    if numbered and numbered[-1][1].role == "assistant":
        numbered.pop()  # the reply goes on from it
    for number, message in numbered:
        role, text, _ = message
        if not message.is_prose:  # part of the prefix, but no place for a mark
            digest, size = hash((digest, message)), size + len(text.encode())
            continue
        start, text_begins = 0, len(text) - len(text.lstrip())
        while text_begins < len(text) > start:
            # Cuts a fiftieth of the prefix apart lose little, and a huge prompt has few.
            line = _LINE_START.search(text, max(start, text_begins) + max(200, size // 50))
            end = line.end() if line else len(text)
            piece = text[start:end]
            digest, size = hash((digest, number, role, piece)), size + len(piece.encode())
            if size >= SHORTEST:
                found.append(_Prefix(digest, size, Cut(number, end)))
            start = end
    return tuple(found)
