"""Chat messages as cases and few-shot examples spell them."""

import re
from collections.abc import Mapping
from typing import Any

from unhint.core import PLAIN_TEXT, Message, as_text
from unhint.errors import InputError
from unhint.sources.cells import structure_in

ROLES = {
    "system": "system",
    "developer": "developer",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "gpt": "assistant",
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
    return tuple(
        message for number, turn in enumerate(value, 1) for message in _messages(turn, number)
    )


def _messages(turn: Any, number: int) -> list[Message]:
    turn = turn if isinstance(turn, Mapping) else {}
    keys = {key.casefold(): value for key, value in turn.items() if value is not None}
    if keys.keys() == {"user", "assistant"}:
        return [Message(role, _text(keys[role], number)) for role in ("user", "assistant")]
    role = as_text(keys.get("role", keys.get("from"))).casefold()
    content = keys.get("content", keys.get("value"))
    if role in ("tool", "function") or keys.get("tool_calls"):
        raise InputError(f"message {number} is a tool call or its result, which is not supported")
    if not role or content is None:
        raise InputError(f"message {number} needs `role` and `content`, or `user` and `assistant`")
    if role not in ROLES:
        raise InputError(f"message {number} has the role {role!r}, not system, user or assistant")
    return [Message(ROLES[role], _text(content, number))]


def _text(content: Any, number: int) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, Mapping) else part for part in parts]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"message {number} has content that is not text")
    return "\n".join(map(str, texts))
