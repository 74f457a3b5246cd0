"""The JSON objects in a reply, as models really write them."""

import json
import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import orjson

from unhint.patterns import lazy_pattern

_OPENING = lazy_pattern(r"""\{\s*+(?:["']|\w++\s*+:)""")
# A closing quote is optional so that no text is scanned twice.
_STRING = r""""(?:[^"\\]++|\\.)*+"?|(?<!\w)'(?:[^'\\]++|\\.|'(?=\w))*+'?"""
_STRUCTURE = lazy_pattern(rf"{_STRING}|[{{}}]", re.DOTALL)
_LOOSE = lazy_pattern(rf"{_STRING}|//[^\n]*+|,(?=\s*+[}}\]])|(?<![\w.])[^\W\d]\w*+", re.DOTALL)
_CONSTANTS = {"true": "true", "false": "false", "null": "null", "none": "null"}


class JsonObject(NamedTuple):
    start: int
    end: int
    fields: dict[str, Any]


def json_objects(text: str) -> list[JsonObject]:
    """Every outermost object, in order."""
    if "{" not in text:
        return []
    start, end = text.index("{"), text.rfind("}") + 1
    try:
        return [JsonObject(start, end, orjson.loads(text[start:end]))]
    except orjson.JSONDecodeError:
        parsed = ((start, end, _parse(text[start:end])) for start, end in _braced(text))
        return [JsonObject(start, end, fields) for start, end, fields in parsed if fields]


def values_under(fields: Mapping[str, Any], keys: Collection[str]) -> list[Any]:
    """The values of any of these lower-case keys, at the shallowest depth that has one."""
    level: deque[Mapping[str, Any]] = deque([fields])
    while level:
        entries = [entry for mapping in level for entry in mapping.items()]
        if found := [value for key, value in entries if key.casefold() in keys]:
            return found
        level = deque(value for _, value in entries if isinstance(value, dict))
    return []


def _braced(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while opening := _OPENING.search(text, position):
        depth = 0
        for token in _STRUCTURE.finditer(text, opening.start()):
            depth += (token[0] == "{") - (token[0] == "}")
            if depth == 0:
                position = token.end()
                yield opening.start(), position
                break
        else:
            return


def _parse(source: str) -> dict[str, Any] | None:
    try:
        fields: dict[str, Any] = json.loads(_LOOSE.sub(_as_json, source), strict=False)
    except ValueError, RecursionError:
        return None
    return fields


def _as_json(token: re.Match[str]) -> str:
    """Mends single quotes, bare words, Python's constants, comments and trailing commas."""
    text = token[0]
    if text[0] == '"':
        return text
    if text[0] == "'":
        return json.dumps(text[1:-1].replace("\\'", "'").replace("\\n", "\n"))
    if text[0] in ",/":
        return ""
    return _CONSTANTS.get(text.lower()) or json.dumps(text)
