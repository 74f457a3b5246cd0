"""Finds the members of JSON that a prompt holds, and moves text in and out of JSON strings."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from unhint.patterns import lazy_pattern
from unhint.prompt.field_names import member_name

_DECODER = json.JSONDecoder()
_BETWEEN_TOKENS = lazy_pattern(r"[\s,:]*")
_OPENS_OBJECT = lazy_pattern(r'\{\s*"')
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_ITEM = lazy_pattern(_STRING)
_STRINGS = lazy_pattern(
    rf"[{{,]\s*+({_STRING})\s*+:\s*+({_STRING})|\[\s*+{_STRING}(?:\s*+,\s*+{_STRING})*+\s*+\]"
)
_CHARACTER = lazy_pattern(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\?.")
_MAX_DEPTH = 20
_MAX_OBJECTS = 20


def decoded(text: str) -> Any:
    """The object or list that the text is; None where it is anything else."""
    if text[:1] not in ("{", "["):
        return None
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def find_members(text: str, start: int, parent: str, wanted: str) -> Iterator[tuple[int, int, int]]:
    """Where each member of that name starts, its value starts, and it ends.

    Valid JSON stands at `start`. A list stands for all its items.
    """
    pending = [(start, parent)]
    while pending:
        position, name = pending.pop()
        is_list = text[position] == "["
        position = _next_token(text, position + 1)
        while text[position] not in "]}":
            key_start, member = position, name
            if not is_list:
                key, position = _DECODER.raw_decode(text, position)
                position, member = _next_token(text, position), member_name(name, key)
            value, end = _DECODER.raw_decode(text, position)
            if member == wanted:
                if value not in (None, [], {}):
                    yield key_start, position, end
            elif isinstance(value, dict | list) and (is_list or wanted.startswith(member + ".")):
                pending.append((position, member))
            position = _next_token(text, end)


def find_objects(text: str) -> Iterator[tuple[int, int, Any]]:
    """The first JSON objects that stand in the text, each with its range."""
    position = 0
    for _ in range(_MAX_OBJECTS):
        opening = _OPENS_OBJECT.search(text, position)
        if opening is None:
            return
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except ValueError, RecursionError:
            position = opening.end()
        else:
            yield opening.start(), position, value


def find_strings(text: str, start: int, end: int) -> Iterator[tuple[str | None, int, int, int]]:
    """Each string that is a member or an item: its key, where that starts, and its own text."""
    for found in _STRINGS.finditer(text, start, end):
        if found[1]:
            yield found[1][1:-1] + ":", found.start(1), found.start(2) + 1, found.end() - 1
        else:
            for item in _ITEM.finditer(text, *found.span()):
                yield None, item.start(), item.start() + 1, item.end() - 1


def positions(text: str, start: int, end: int) -> Sequence[int]:
    """Where each character of a JSON string's text is spelt, and where the last one ends."""
    if text.find("\\", start, end) < 0:
        return range(start, end + 1)
    return [*(found.start() for found in _CHARACTER.finditer(text, start, end)), end]


def member_names(value: Any, parent: str, depth: int = 0) -> Iterator[tuple[str, bool]]:
    """Each member that holds something, and whether it has no members of its own."""
    if isinstance(value, dict):
        for key, member in value.items():
            if member or member == 0:
                name = member_name(parent, key)
                is_leaf = not isinstance(member, dict) or depth == _MAX_DEPTH
                yield name, is_leaf
                if not is_leaf:
                    yield from member_names(member, name, depth + 1)


def escape(text: str, ascii_only: bool = False) -> str:
    return json.dumps(text, ensure_ascii=ascii_only)[1:-1]


def unescape(text: str) -> str:
    unescaped: str = json.loads(f'"{text}"')
    return unescaped


def _next_token(text: str, position: int) -> int:
    gap = _BETWEEN_TOKENS.match(text, position)
    return gap.end() if gap else position
