"""Chat messages and tools as cases, few-shot examples and logs spell them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from unhint.core import PLAIN_TEXT, Image, Message, ToolArguments, ToolResult, Unread, as_text
from unhint.errors import InputError
from unhint.sources.cells import structure_in
from unhint.sources.request_bodies import read_body

ROLES = {
    "system": "system",
    "developer": "developer",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "gpt": "assistant",
    "tool": "tool",
    PLAIN_TEXT: PLAIN_TEXT,
}
JSON_LIST_OF_OBJECTS = re.compile(r"""\s*\[\s*\{\s*(?:"|'(?:role|content|from|value)')""")


def read_messages(value: Any) -> tuple[Message, ...]:
    """From a list of turns, that list as JSON in a table's cell, or the user's text alone."""
    if isinstance(value, str) and JSON_LIST_OF_OBJECTS.match(value):
        value = structure_in(value)
        if value is None:
            raise InputError("the messages are not valid JSON")
    if isinstance(value, str) and value.strip():
        return (Message("user", value),)
    if not isinstance(value, list) or not value:
        raise InputError("expected a list of messages, each with a role and content")
    turns = [each for number, turn in enumerate(value, 1) for each in _turns(turn, number)]
    return tuple(_with_call_ids(read_body({"messages": turns}).messages))


def read_tools(value: Any) -> tuple[Message, ...]:
    """From a list in any API's form, or that list as JSON."""
    if isinstance(value, str) and value.strip():
        value = structure_in(value) or value
    if value and not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        raise InputError("expected a list of tools, each with a name, description and parameters")
    for number, tool in enumerate(value or (), 1):
        if not (tool.get("name") or tool.get("type")):
            raise InputError(f"tool {number} has no name")
    return read_body({"tools": value}).messages


def is_url(image: str) -> bool:
    return image[:8].lower().startswith(("http://", "https://", "data:"))


def require_sendable(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """Refuses what could not be sent whole, or what both APIs would reject."""
    unanswered: dict[str, str] = {}
    answered = None
    for role, _, part in messages:
        if part is None and not unanswered:
            continue
        if isinstance(part, Unread):
            raise InputError(f"a message holds {part.kind} content, which cannot be replayed")
        if isinstance(part, Image) and not is_url(part.url):
            raise InputError(f"the image {part.url[:80]!r} is only named, and is no URL")
        if isinstance(part, ToolArguments):
            unanswered[part.call_id] = part.name
        elif isinstance(part, ToolResult):
            if unanswered.pop(part.call_id, None) is None and part != answered:
                raise InputError(f"the tool result {part.call_id!r} answers no earlier call")
            answered = part
        elif unanswered and role == "user":
            break
    if unanswered:
        raise InputError(f"the call to {next(iter(unanswered.values()))} has no result after it")
    return messages


def _turns(turn: Any, number: int) -> list[dict[str, Any]]:
    turn = turn if isinstance(turn, Mapping) else {}
    keys = {key.casefold(): value for key, value in turn.items() if value is not None}
    if keys.keys() == {"user", "assistant"}:
        return [{"role": role, "content": keys[role]} for role in ("user", "assistant")]
    role = as_text(keys.get("role", keys.get("from"))).casefold()
    content = keys.get("content", keys.get("value"))
    if not role and "type" in keys:  # a call or a result, as the Responses API lists them
        return [keys]
    if not role or (content is None and not keys.get("tool_calls")):
        raise InputError(f"message {number} needs `role` and `content`, or `user` and `assistant`")
    if role not in ROLES:
        raise InputError(
            f"message {number} has the role {role!r}, not system, user, assistant or tool"
        )
    if not isinstance(content, str | list | None):
        raise InputError(f"message {number} has content that is neither text nor a list of parts")
    return [keys | {"role": ROLES[role], "content": content or ""}]


def _with_call_ids(messages: Iterable[Message]) -> Iterator[Message]:
    """A conversation written by hand may have no ids. Its results then answer calls in order."""
    waiting: list[ToolArguments] = []
    for at, message in enumerate(messages, 1):
        part = message.part
        if isinstance(part, ToolArguments) and not part.call_id:
            waiting.append(part := replace(part, call_id=f"call_{at}"))
        elif isinstance(part, ToolResult) and not part.call_id and waiting:
            call = next((each for each in waiting if each.name == part.name), waiting[0])
            waiting.remove(call)
            part = replace(part, call_id=call.call_id, name=call.name)
        yield message._replace(part=part)
