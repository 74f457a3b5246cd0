"""Messages with parts, as each API spells its turns and tools."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any

from unhint.core import TOOLS, Image, Message, ToolArguments, ToolDescription, ToolResult
from unhint.errors import InputError

Json = dict[str, Any]

_CHOICES = {"auto": "auto", "none": "none", "required": "any"}  # OpenAI's word: Anthropic's


def chat_turns(messages: Sequence[Message]) -> list[Json]:
    turns: list[Json] = []
    shown: list[Json] = []  # a tool's message cannot hold an image, so a user's follows
    for group in _grouped(messages):
        first, *rest = own = [messages[at] for at in group]
        if first.role != "tool" and shown:
            turns.append({"role": "user", "content": shown})
            shown = []
        if isinstance(first.part, ToolResult):
            text = "\n".join(each.content for each in own if isinstance(each.part, ToolResult))
            turns.append({"role": "tool", "tool_call_id": first.part.call_id, "content": text})
            shown += [_chat_image(each.part) for each in rest if isinstance(each.part, Image)]
        else:
            turns.append(_chat_turn(own))
    return [*turns, {"role": "user", "content": shown}] if shown else turns


def chat_tools(messages: Sequence[Message]) -> list[Json]:
    return [
        tool if "type" in tool else {"type": "function", "function": tool}
        for tool in _tools(messages)
    ]


def anthropic_turns(
    messages: Sequence[Message], text_blocks: Callable[[int], list[Json]]
) -> list[Json]:
    """Every turn as a list of blocks, the system's too. `text_blocks` cuts up a message's text."""
    turns: list[Json] = []
    for group in _grouped(messages):
        role, _, part = messages[group[0]]
        # The API rejects a blank text block.
        said = [at for at in group if messages[at].content.strip() or _is_call(messages[at])]
        blocks = [
            block for at in said for block in _anthropic_blocks(messages[at]) or text_blocks(at)
        ]
        if not isinstance(part, ToolResult):
            turns.append({"role": role, "content": blocks or text_blocks(group[0])})
            continue
        result = {"type": "tool_result", "tool_use_id": part.call_id, "content": shortest(blocks)}
        if not (group[0] and messages[group[0] - 1].role == "tool"):  # one turn answers them all
            turns.append({"role": "user", "content": []})
        turns[-1]["content"].append(result | ({"is_error": True} if part.is_error else {}))
    return turns


def anthropic_tools(messages: Sequence[Message]) -> list[Json]:
    tools = _tools(messages)
    for tool in tools:
        if "type" not in tool:
            tool["input_schema"] = tool.pop("parameters", {"type": "object", "properties": {}})
    return tools


def shortest(blocks: list[Json]) -> object:
    """Plain text needs no blocks."""
    if len(blocks) == 1 and blocks[0].keys() == {"type", "text"}:
        return blocks[0]["text"]
    return blocks or ""


def with_chat_choice(params: Json) -> Json:
    """`tool_choice` may be in either API's words, so that one suite serves both."""
    choice = params.get("tool_choice")
    if not isinstance(choice, Mapping) or "function" in choice:
        return params
    if choice.get("disable_parallel_tool_use"):
        params["parallel_tool_calls"] = False
    if "name" in choice:
        return params | {"tool_choice": {"type": "function", "function": {"name": choice["name"]}}}
    words = {theirs: ours for ours, theirs in _CHOICES.items()}
    return params | {"tool_choice": words.get(choice.get("type", ""), choice)}


def with_anthropic_choice(params: Json) -> Json:
    choice: Any = params.pop("tool_choice", None)
    if isinstance(choice, str):
        choice = {"type": _CHOICES.get(choice, choice)}
    elif isinstance(choice, Mapping) and choice.get("type") == "function":
        choice = {"type": "tool", "name": choice.get("function", choice).get("name")}
    if params.pop("parallel_tool_calls", None) is False and choice != {"type": "none"}:
        choice = {"type": "auto", **(choice or {}), "disable_parallel_tool_use": True}
    return params | {"tool_choice": choice} if choice else params


def _grouped(messages: Sequence[Message]) -> Iterator[list[int]]:
    """The positions of the messages that make up each turn."""
    group: list[int] = []
    for at, (role, _, part) in enumerate(messages):
        if role == TOOLS:
            break
        first = messages[group[0]] if group else None
        is_new_result = first and isinstance(part, ToolResult) and part != first.part
        if first and (part is None or role != first.role or is_new_result):
            yield group
            group = []
        group.append(at)
    if group:
        yield group


def _is_call(message: Message) -> bool:
    return isinstance(message.part, ToolArguments)


def _chat_turn(messages: Sequence[Message]) -> Json:
    content, calls = [], []
    for _, text, part in messages:
        if isinstance(part, ToolArguments):
            function = {"name": part.name, "arguments": text}
            calls.append({"id": part.call_id, "type": "function", "function": function})
        elif isinstance(part, Image):
            content.append(_chat_image(part))
        else:
            content.append({"type": "text", "text": text})
    turn = {"role": messages[0].role, "content": shortest(content) if content else None}
    return turn | {"tool_calls": calls} if calls else turn


def _chat_image(image: Image) -> Json:
    detail = {"detail": image.detail} if image.detail else {}
    return {"type": "image_url", "image_url": {"url": image.url, **detail}}


def _anthropic_blocks(message: Message) -> list[Json]:
    """None for text."""
    _, text, part = message
    if isinstance(part, Image):
        return [{"type": "image", "source": part.source}]
    if not isinstance(part, ToolArguments):
        return []
    try:
        arguments = json.loads(text or "{}")
    except ValueError:
        raise InputError(f"The arguments of an earlier call to {part.name} are not JSON.") from None
    return [{"type": "tool_use", "id": part.call_id, "name": part.name, "input": arguments}]


def _tools(messages: Sequence[Message]) -> list[Json]:
    """Each with its descriptions in place. A provider's own tool has a `type`, and no function."""
    tools: list[Json] = []
    for _, text, part in messages:
        if not isinstance(part, ToolDescription):
            continue
        if not part.path:
            tool = json.loads(part.definition)
            tools.append(tool if "type" in tool else {"name": part.name, "description": "", **tool})
        described: Any = reduce(getitem, part.path, tools[-1])  # type: ignore[arg-type]
        if text:
            described["description"] = text
        else:
            described.pop("description", None)
    return tools
