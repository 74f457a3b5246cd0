"""Keeps the text of a large suite in memory once, as UTF-8.

A rendered case has its text twice, in its row and in its prompt, and one curly quote makes Python
spend two bytes on every character of both. Packed values read just as plain ones do.
"""

from collections.abc import Iterator, KeysView, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from operator import attrgetter
from typing import Any

from unhint.core import Fields, Message, Request
from unhint.prompt.spans import FieldSpan, Prompt
from unhint.sources.tables.row import Row

LARGE = 20_000_000  # characters in all rows; a smaller suite is better off with the time saved
_LONG = 100  # characters in a value
_UTF_8 = "utf-8", "surrogatepass"

type _Packed = tuple[Any, ...]  # messages, of which some are plain tuples with bytes for text

_PROMPT, _REQUEST = (vars(kind)["messages"] for kind in (Prompt, Request))
_BESIDE_MESSAGES = attrgetter(*(each.name for each in fields(Prompt)[1:]))
_OF_A_REQUEST = attrgetter(*(each.name for each in fields(Request)))


@lru_cache(maxsize=16)
def _unpacked(messages: _Packed) -> tuple[Message, ...]:
    return tuple([
        each if type(each) is Message else Message(each[0], each[1].decode(*_UTF_8), each[2])
        for each in messages
    ])  # fmt: skip


class _PackedPrompt(Prompt):
    __slots__ = ()
    messages: Any = property(lambda self: _unpacked(_PROMPT.__get__(self)), _PROMPT.__set__)


@dataclass(frozen=True, eq=False)  # which orjson asks of the class itself
class _PackedRequest(Request):
    __slots__ = ()
    messages = property(lambda self: _unpacked(_REQUEST.__get__(self)), _REQUEST.__set__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Request) and _OF_A_REQUEST(self) == _OF_A_REQUEST(other)


class _PackedRow(Mapping[str, Any]):
    """In place of a long value, it notes where the prompt has that."""

    __slots__ = ("_messages", "_values")

    def __init__(self, values: dict[str, Any], messages: _Packed) -> None:
        self._values, self._messages = values, messages

    def __getitem__(self, name: str) -> Any:
        if type(value := self._values[name]) is FieldSpan:
            return self._messages[value.message][1].decode(*_UTF_8)[value.start : value.end]
        return value

    def keys(self) -> KeysView[str]:
        return self._values.keys()

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))


def is_large(rows: Sequence[Row[Any]]) -> bool:
    some = rows[:: max(1, len(rows) // 100)]
    length = sum(len(value) for row in some for value in row.fields.values() if type(value) is str)
    return length * len(rows) > LARGE * len(some)


def packed(row: Fields, prompt: Prompt) -> tuple[Fields, Prompt]:
    values, messages = dict(row), list[Any](prompt.messages)
    for span in prompt.fields:
        name, at, start, end, _ = span
        role, text, part = prompt.messages[at]
        if end - start >= _LONG and values.get(name) == text[start:end]:
            values[name] = span
            if type(messages[at]) is Message:
                messages[at] = role, text.encode(*_UTF_8), part
    if tuple not in map(type, whole := tuple(messages)):
        return row, prompt
    return _PackedRow(values, whole), _PackedPrompt(whole, *_BESIDE_MESSAGES(prompt))


def request_for(prompt: Prompt, *settings: Any) -> Request:
    """It shares the prompt's messages, packed or not."""
    kind = _PackedRequest if type(prompt) is _PackedPrompt else Request
    return kind(_PROMPT.__get__(prompt), *settings)
