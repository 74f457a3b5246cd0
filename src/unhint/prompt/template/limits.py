"""Limits on the work that one rendering may do, since a suite file may be someone else's."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from unhint.patterns import lazy_pattern

MAX_CHARACTERS = 50_000_000  # in a prompt, or in any value made on the way
MAX_STEPS = 1_000_000  # loop turns, calls and filters
MAX_WIDTH = 10_000  # of padding, an indent or a format
MAX_NUMBER_BITS = 10_000
MAX_SECONDS = 5  # of processor time; catches what is slow without being large
_MAX_CHARACTERS_MADE = 5 * MAX_CHARACTERS
_SPAN_BYTES = 50
_STEPS_BETWEEN_CLOCK_READINGS = 32

_TAKES_WIDTH = frozenset(
    {"center", "ljust", "rjust", "zfill", "expandtabs", "indent", "batch", "slice", "round"}
    | {"tojson", "to_bytes"}
)
_REPEATS_ARGUMENT = frozenset({"indent", "expandtabs", "tojson", "wordwrap", "translate"})
_PLACEHOLDER = lazy_pattern(r"%(?:\([^()]*\))?([-+ #\d.*]*)|\{[^{}:]*(:(?:[^{}]|\{[^{}]*\})*)?\}")
_CONTAINERS = (list, tuple, Mapping)


class LimitError(Exception):
    """The template asked for more than a limit allows."""


class Budget:
    """What one rendering has used so far."""

    __slots__ = ("characters", "deadline", "steps")

    def __init__(self) -> None:
        self.steps = 0
        self.characters = 0
        self.deadline = 0.0

    def step(self) -> None:
        self.steps += 1
        if self.steps % _STEPS_BETWEEN_CLOCK_READINGS:
            return
        if self.steps > MAX_STEPS:
            raise LimitError(f"it takes more than {MAX_STEPS:,} loop steps and calls")
        now = time.thread_time()
        self.deadline = self.deadline or now + MAX_SECONDS
        if now > self.deadline:
            raise LimitError(f"it takes more than {MAX_SECONDS} seconds for one case")


budget: ContextVar[Budget] = ContextVar("budget")
_total: ContextVar[list[int] | None] = ContextVar("total", default=None)  # bytes used, and allowed


@contextmanager
def limited_in_all(most: int) -> Iterator[None]:
    """Limits the bytes that all the renderings inside it make together."""
    with _total.set([0, most]):
        yield


def counted_in_all(text: str, spans: int) -> str:
    if total := _total.get():
        total[0] += _SPAN_BYTES * spans + sys.getsizeof(text)
        if total[0] > total[1]:
            raise LimitError(f"it makes more than {total[1]:,} bytes for all the cases together")
    return text


def check_size(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise LimitError(f"it makes more than {MAX_CHARACTERS:,} characters")


def counted(items: Iterable[Any]) -> Iterator[Any]:
    step = budget.get().step
    for item in items:
        step()
        yield item


def charged(value: Any) -> Any:
    """The value, once its making has been counted."""
    spent = budget.get()
    spent.step()
    size = _size(value)
    check_size(size)
    spent.characters += size
    if spent.characters > _MAX_CHARACTERS_MADE:
        raise LimitError(f"it handles more than {_MAX_CHARACTERS_MADE:,} characters")
    return value


def joined(pieces: Iterable[str]) -> str:
    pieces = list(pieces)
    check_size(sum(map(len, pieces)))
    text: str = charged("".join(pieces))
    return text


def check_operator(operator: str, left: Any, right: Any) -> None:
    """Refuses a result that would be too large, before it is made."""
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length() + right.bit_length()
        if operator == "**" and abs(left) > 1:
            bits = left.bit_length() * right
        if bits > MAX_NUMBER_BITS:
            raise LimitError(f"it makes a number of more than {MAX_NUMBER_BITS:,} bits")
    elif operator == "*":
        times, repeated = (left, right) if isinstance(left, int) else (right, left)
        if isinstance(times, int) and isinstance(repeated, str | bytes | list | tuple):
            check_size(times * _size(repeated))
    elif operator == "%" and isinstance(left, str | bytes):
        check_call("format", left, right if isinstance(right, tuple) else [right])


def check_call(name: str, subject: Any, arguments: Sequence[Any]) -> None:
    """Likewise for a filter or a method, which go by the same names."""
    if name in _TAKES_WIDTH:
        _check_widths(arguments)
    if name in _REPEATS_ARGUMENT and arguments:
        repeats = _size(subject)
        if isinstance(subject, str) and name in ("indent", "expandtabs"):
            repeats = len(subject.splitlines()) + subject.count("\t")
        widths = [item for item in arguments if isinstance(item, int) and name != "wordwrap"]
        check_size(repeats * max(widths + [_size(item) for item in arguments]))
    elif name == "replace" and len(arguments) > 1:
        text = subject if isinstance(subject, bytes) else str(subject)
        old: Any = arguments[0] if isinstance(subject, bytes) else str(arguments[0])
        check_size(text.count(old) * _size(arguments[1]))
    elif name == "join" and arguments:
        check_size(len(subject) * (len(arguments[0]) if hasattr(arguments[0], "__len__") else 1))
    elif name in ("format", "format_map"):
        _check_format(str(subject), arguments)


def _check_format(pattern: str, arguments: Sequence[Any]) -> None:
    specs = [percent + braces for percent, braces in _PLACEHOLDER.findall(pattern)]
    widths = [int(digits[:20]) for spec in specs for digits in re.findall(r"[1-9]\d*", spec)]
    if any("*" in spec or "{" in spec for spec in specs):  # the width is one of the arguments
        given = [
            value
            for item in arguments
            for value in (item.values() if isinstance(item, Mapping) else [item])
        ]
        widths += [int(d[:20]) for value in given for d in re.findall(r"\d+", str(value))[:1]]
    _check_widths(widths)
    check_size(sum(widths) + len(specs) * max(map(_size, arguments), default=0))


def _check_widths(arguments: Iterable[Any]) -> None:
    if any(isinstance(item, int) and abs(item) > MAX_WIDTH for item in arguments):
        raise LimitError(f"it asks for a width of more than {MAX_WIDTH:,}")


def _size(value: Any, known: dict[int, int] | None = None) -> int:
    """About how many characters the value prints as. A list may hold another many times over."""
    if isinstance(value, str | bytes):
        return len(value)
    if not isinstance(value, _CONTAINERS):
        return 1
    known = {} if known is None else known
    if id(value) not in known:
        items = [*value, *value.values()] if isinstance(value, Mapping) else value
        known[id(value)] = sum(8 + _size(item, known) for item in items)
    return known[id(value)]
