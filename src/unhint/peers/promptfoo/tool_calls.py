"""A reply's tool calls, as promptfoo writes them into its output and checks them there."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from unhint.core import Reply, ToolCall
from unhint.errors import InputError
from unhint.prompt.json_members import decoded

_BLOCKS = ("tool_use", "function_call")


def with_calls(reply: Reply, api: str) -> str:
    """The output, as text, of a reply that calls tools."""
    text, calls = reply.text, reply.tool_calls
    if api == "chat":
        listed = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in calls
        ]
        whole = {"role": "assistant", "content": text, "tool_calls": listed}
        return _compact(whole if text else listed)
    blocks = [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": decoded(c.arguments) or {}}
        if api == "messages"
        else {"type": "function_call", "arguments": c.arguments, "call_id": c.id, "name": c.name}
        for c in calls
    ]
    gap = "\n\n" if api == "messages" else "\n"
    return gap.join(filter(None, [text, *map(_compact, blocks)]))


def split_output(output: str) -> tuple[str | None, tuple[ToolCall, ...]]:
    """The reverse: its text, and its calls."""
    whole = decoded(output)
    message = whole if isinstance(whole, dict) else {"tool_calls": whole}
    listed = message.get("tool_calls")
    if listed and isinstance(listed, list) and all(map(_is_chat_call, listed)):
        return message.get("content"), tuple(map(ToolCall.read, listed))
    prose, calls = [], []
    for line in output.split("\n"):
        block = decoded(line)
        if isinstance(block, dict) and block.get("type") in _BLOCKS and "name" in block:
            calls.append(ToolCall.read(block))
        else:
            prose.append(line)
    return ("\n".join(prose).strip() or None, tuple(calls)) if calls else (output, ())


def names_f1(output: str, expected: Collection[str]) -> float:
    called = {call.name for call in split_output(output)[1]}
    right = len(called.intersection(expected))
    return 2 * right / (len(called) + len(set(expected))) if right else 0.0


def are_valid(output: str, schemas: Mapping[str, Any]) -> bool:
    """Whether it is a list of calls in OpenAI's form, each of which fits its tool's schema."""
    calls = split_output(output)[1] if '"function":' in output else ()
    return bool(calls) and all(
        call.name in schemas and _fits(call.arguments, schemas[call.name]) for call in calls
    )


def _fits(arguments: str, schema: Any) -> bool:
    from jsonschema import Draft7Validator  # type: ignore[import-untyped]
    from referencing import Registry

    if (value := decoded(arguments.strip())) is None:
        return False
    try:
        # With no registry of its own, it would fetch any URL that the schema refers to.
        return bool(Draft7Validator(schema, registry=Registry()).is_valid(value))
    except Exception as error:  # a log's schema may be anything
        raise InputError(f"a tool's schema cannot be checked ({str(error)[:100]})") from None


def _is_chat_call(call: Any) -> bool:
    function = call.get("function") if isinstance(call, dict) else None
    return isinstance(function, dict) and "name" in function


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
