"""The `calls` rule: whether a reply calls the right tools with the right arguments."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from unhint.core import Fields, Reply, ToolCall, as_text, lookup
from unhint.errors import InputError
from unhint.scoring.reading.answers import UNPARSEABLE, Answer
from unhint.scoring.spec import CallsSpec
from unhint.scoring.text import fold

NO_CALL = "no call"


class _Expected(NamedTuple):
    name: str
    arguments: Mapping[str, Any]

    def __str__(self) -> str:
        given = ", ".join(f"{key}={_shown(value)}" for key, value in sorted(self.arguments.items()))
        return f"{self.name}({given})" if given else self.name


def right_calls(spec: CallsSpec, fields: Fields) -> str:
    return _written(_expected(spec, fields))


def calls_made(spec: CallsSpec, fields: Fields, reply: Reply) -> Answer:
    """The right calls are spelt as `right_calls` has them. Words alone are an answer too."""
    if reply.stop != "complete":
        return Answer(reply.stop)
    if not reply.said.strip():
        return UNPARSEABLE
    expected = _expected(spec, fields)
    if _pair_up(expected, reply.tool_calls):
        return Answer("answered", _written(expected))
    made = [
        _Expected(call.name, _arguments(call) or {} if spec.arguments else {})
        for call in reply.tool_calls
    ]
    # Wrong calls must never be spelt as the right ones, as broken arguments would be.
    text = _written(made)
    return Answer("answered", text + " (malformed)" * (fold(text) == fold(_written(expected))))


def _written(calls: Sequence[_Expected]) -> str:
    return " + ".join(sorted(map(str, calls))) or NO_CALL


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)


def _expected(spec: CallsSpec, fields: Fields) -> list[_Expected]:
    tools = _value(spec.tool, fields)
    names = [name for name in map(as_text, tools if isinstance(tools, list) else [tools]) if name]
    given = _value(spec.arguments, fields) if spec.arguments and names else None
    arguments = given if isinstance(given, list) else [given or {}] * len(names)
    if len(arguments) != len(names) or not all(isinstance(each, dict) for each in arguments):
        raise InputError(f"the field {spec.arguments!r} must hold a JSON object for each tool")
    return list(map(_Expected, names, arguments, strict=True))


def _value(name: str, fields: Fields) -> Any:
    """A table's cell holds an object or a list as JSON."""
    try:
        value = lookup(fields, name)
        is_json = isinstance(value, str) and value.lstrip()[:1] in ("{", "[")
        return json.loads(value) if is_json else value
    except KeyError:
        raise InputError(
            f"`calls` needs the field {name!r}, which this case lacks; "
            f"it has {', '.join(map(str, fields))}"
        ) from None
    except ValueError, RecursionError:
        raise InputError(f"the field {name!r} is not valid JSON") from None


def _arguments(call: ToolCall) -> dict[str, Any] | None:
    try:
        arguments = json.loads(call.arguments or "{}")
    except ValueError, RecursionError:
        return None
    return arguments if isinstance(arguments, dict) else None


def _pair_up(expected: Sequence[_Expected], made: Sequence[ToolCall]) -> bool:
    """Whether each expected call has one of its own, in any order, and none is left over."""
    owners: dict[int, _Expected] = {}

    def place(wanted: _Expected, tried: set[int]) -> bool:
        for at, call in enumerate(made):
            is_named = fold(call.name) == fold(wanted.name)
            if is_named and at not in tried and _agrees(wanted.arguments, _arguments(call)):
                tried.add(at)
                if at not in owners or place(owners[at], tried):
                    owners[at] = wanted
                    return True
        return False

    return len(expected) == len(made) and all(place(wanted, set()) for wanted in expected)


def _agrees(wanted: Any, given: Any) -> bool:
    """Keys that the case does not name are the model's to choose."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(_agrees(v, given.get(k)) for k, v in wanted.items())
    if isinstance(wanted, list):
        same_length = isinstance(given, list) and len(given) == len(wanted)
        return same_length and all(map(_agrees, wanted, given, strict=True))
    return as_text(wanted).casefold() == as_text(given).casefold()
