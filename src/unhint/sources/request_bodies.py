"""A request's JSON as messages, and their edits written back into it.

Chat Completions, Responses, Anthropic's Messages and Inspect spell the same things in ways that
never clash, so one reader takes them all.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

from unhint.core import (
    TOOLS,
    Continued,
    Image,
    Message,
    Part,
    ToolArguments,
    ToolDescription,
    ToolResult,
    Unread,
)
from unhint.errors import InputError
from unhint.prompt.edit.operations import Edit, edited_message
from unhint.prompt.images import image_message

Json = dict[str, Any]
Place = tuple[str | int, ...]

_TEXTS = ("text", "input_text", "output_text")
_IMAGES = ("image", "image_url", "input_image")
_REASONING = ("thinking", "redacted_thinking", "reasoning")
_RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output")
_CALLS = ("tool_use", "function_call", "custom_tool_call")
_SCHEMA_DATA = ("default", "const", "enum", "examples")
_SCHEMA_NAMES = ("properties", "patternProperties", "$defs", "definitions")


class _Piece(NamedTuple):
    message: Message
    places: tuple[Place, ...]  # of the strings that its text joins, or of its image or arguments


@dataclass(frozen=True, slots=True)
class Body:
    messages: tuple[Message, ...]
    _json: Mapping[str, Any]
    _places: tuple[tuple[Place, ...], ...]

    def edited(self, edits: Iterable[Edit]) -> Json:
        """A copy that differs in the edited text alone, less what that leaves empty."""
        body = deepcopy(dict(self._json))
        changes: defaultdict[int, list[Edit]] = defaultdict(list)
        for edit in sorted(edits):
            changes[edit.message].append(edit)
        gone = [
            place
            for at, own in changes.items()
            for place in _write(body, self.messages[at], self._places[at], own)
        ]
        # From the end, so that no removal moves a place that is still to come.
        for place in sorted(gone, reverse=True):
            _remove(body, place)
        return body


def read_body(body: Mapping[str, Any], tools_called: Mapping[str, str] | None = None) -> Body:
    """`tools_called` names, by its id, the tool of a call that the request does not repeat."""
    reader = _Reader(dict(tools_called or {}))
    try:
        pieces = list(reader.request(body))
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{reader.place} is not laid out as any API has it ({error!r})") from None
    return Body(tuple(each.message for each in pieces), body, tuple(each.places for each in pieces))


@dataclass(slots=True)
class _Reader:
    tools_called: dict[str, str]
    place: str = "the system prompt"

    def request(self, body: Mapping[str, Any]) -> Iterator[_Piece]:
        for key in ("system", "instructions"):
            if body.get(key):
                yield from self._content("system", body[key], (key,))
        key = "messages" if "messages" in body else "input"
        turns = body.get(key) or ()
        if isinstance(turns, str):
            yield from self._content("user", turns, (key,))
        for at, turn in enumerate(() if isinstance(turns, str) else turns):
            self.place = f"message {at + 1}"
            yield from self._turn(turn, (key, at))
        for at, tool in enumerate(body.get("tools") or ()):
            self.place = f"tool {at + 1}"
            yield from _tool(tool, ("tools", at))

    def _turn(self, turn: Json, place: Place) -> Iterator[_Piece]:
        if turn.get("role") in ("tool", "function"):
            yield from self._result(turn, place)
        elif "role" not in turn:
            yield from self._item("assistant", turn, place)
        else:
            calls = turn.get("tool_calls") or ()
            if turn.get("content") or (turn.get("content") == "" and not calls):
                yield from self._content(turn["role"], turn["content"], (*place, "content"))
            for at, call in enumerate(calls):
                yield self._call(call, (*place, "tool_calls", at))
            if turn.get("function_call"):
                yield _unread("assistant", "function_call")

    def _content(self, role: str, content: Any, place: Place) -> list[_Piece]:
        if isinstance(content, str):
            return [_text(role, content, place)]
        if not isinstance(content, list):
            raise TypeError(f"its content is {type(content).__name__}")
        pieces: list[_Piece] = []
        for at, item in enumerate(content):
            for piece in self._item(role, item, (*place, at)):
                last = pieces[-1] if pieces else None
                if piece.message.part or not last or last.message.role != role:
                    pieces.append(piece)
                elif isinstance(last.message.part, Continued | None):
                    text = f"{last.message.content}\n{piece.message.content}"
                    joined = last.message._replace(content=text)
                    pieces[-1] = _Piece(joined, last.places + piece.places)
                else:
                    pieces.append(_with_part(piece, Continued()))
        return pieces

    def _item(self, role: str, item: Any, place: Place) -> Iterator[_Piece]:
        kind = "text" if isinstance(item, str) else item.get("type", "text")
        if isinstance(item, str):
            yield _text(role, item, place)
        elif kind in _TEXTS:
            yield _text(role, item["text"], (*place, "text"))
        elif kind in _IMAGES and (image := _image_in(item)):
            yield _Piece(image_message(role, *image), (place,))
        elif kind in _RESULTS:
            yield from self._result(item, place)
        elif kind in _CALLS and "tool_type" not in item:  # Inspect's mark of a server's own tool
            yield self._call(item, place)
        elif kind not in _REASONING:
            yield _unread(role, str(kind))

    def _call(self, call: Json, place: Place) -> _Piece:
        call_id = str(call.get("call_id") or call.get("id") or "")
        for key in ("function", "custom"):
            if isinstance(call.get(key), dict):
                call, place = call[key], (*place, key)
        name = self.tools_called[call_id] = str(call.get("name") or call["function"])
        key = "input" if "input" in call else "arguments"
        given = call.get(key, {})
        text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        return _Piece(Message("assistant", text, ToolArguments(call_id, name)), ((*place, key),))

    def _result(self, result: Json, place: Place) -> Iterator[_Piece]:
        ids = (result.get(key) for key in ("tool_call_id", "tool_use_id", "call_id"))
        call_id = str(next(filter(None, ids), ""))
        name = result.get("function") or self.tools_called.get(call_id) or result.get("name")
        failed = bool(result.get("error") or result.get("is_error"))
        part = ToolResult(call_id, str(name or "tool"), failed)
        key = "output" if "output" in result else "content"
        if result.get("error"):  # which Inspect sends in place of the content
            pieces = [_text("tool", result["error"]["message"], (*place, "error", "message"))]
        else:
            pieces = self._content("tool", result.get(key) or [], (*place, key))
        if not pieces or pieces[0].message.part:  # the call is answered even so
            pieces.insert(0, _Piece(Message("tool", ""), ()))
        for piece in pieces:
            is_text = isinstance(piece.message.part, Continued | None)
            yield _with_part(piece, part) if is_text else piece


def _text(role: str, text: object, place: Place) -> _Piece:
    if not isinstance(text, str):
        raise TypeError(f"its text is {type(text).__name__}")
    return _Piece(Message(role, text), (place,))


def _unread(role: str, kind: str) -> _Piece:
    return _Piece(Message(role, "", Unread(kind)), ())


def _with_part(piece: _Piece, part: Part) -> _Piece:
    return piece._replace(message=piece.message._replace(part=part))


def _image_in(item: Json) -> tuple[str, str | None] | None:
    """Its URL and detail. None for an image that the provider holds under an id."""
    source = item.get("source") or item.get("image_url") or item.get("image") or item
    source = {"url": source} if isinstance(source, str) else source
    detail = source.get("detail") or item.get("detail")
    url = source.get("url")
    if "data" in source:
        url = f"data:{source['media_type']};base64,{source['data']}"
    return (str(url), None if detail == "auto" else detail) if url else None


def _tool(tool: Json, place: Place) -> Iterator[_Piece]:
    """A function is kept as Chat Completions defines one, and a provider's own tool as it is."""
    kind = tool.get("type") or "function"
    if isinstance(tool.get(kind), dict):
        function, place = tool[kind], (*place, kind)
    else:
        function = tool
    name = str(function.get("name") or tool["type"])
    key = "input_schema" if "input_schema" in function else "parameters"
    described = list(_described(function.get(key), ()))
    definition = tool
    if kind == "function" or key == "input_schema":
        definition = {"parameters": deepcopy(function.get(key)), "strict": function.get("strict")}
        definition = {k: value for k, value in definition.items() if value is not None}
        for path in described:
            _at(definition["parameters"], path)["description"] = ""
    text = _text(TOOLS, function.get("description") or "", (*place, "description"))
    yield _with_part(text, ToolDescription(name, json.dumps(definition, default=str)))
    for path in described:
        own = (key, *path, "description")
        text = _text(TOOLS, _at(function, own), (*place, *own))
        yield _with_part(text, ToolDescription(name, path=("parameters", *path)))


def _described(schema: Any, path: Place) -> Iterator[Place]:
    """Where in a JSON schema a description stands."""
    if isinstance(schema, list):
        for at, item in enumerate(schema):
            yield from _described(item, (*path, at))
    for key, value in schema.items() if isinstance(schema, dict) else ():
        if key == "description" and isinstance(value, str):
            yield path
        elif key in _SCHEMA_NAMES and isinstance(value, dict):
            for name, member in value.items():
                yield from _described(member, (*path, key, name))
        elif key not in _SCHEMA_DATA:
            yield from _described(value, (*path, key))


def _at(body: Any, place: Place) -> Any:
    return reduce(getitem, place, body)


def _write(
    body: Json, old: Message, places: tuple[Place, ...], edits: list[Edit]
) -> Iterator[Place]:
    """Writes one message's edits in place, and yields what must then be removed."""
    new = edited_message(old, edits)
    if isinstance(old.part, Image):
        if new and isinstance(new.part, Image):
            _show(_at(body, places[0]), new.part)
        else:
            yield places[0]
        return
    start = 0
    for place in places:
        holder, key = _at(body, place[:-1]), place[-1]
        if new and isinstance(new.part, ToolArguments):
            holder[key] = new.content if isinstance(holder[key], str) else json.loads(new.content)
            return
        length = len(holder[key])
        text = holder[key] = _piece_edited(holder[key], start, edits)
        start += length + 1
        if not text.strip() and length and (key == "text" or not isinstance(old.part, ToolResult)):
            yield place[:-1] if key == "text" else place


def _piece_edited(text: str, offset: int, edits: list[Edit]) -> str:
    """One of the strings that a message joins. New text goes in the one where its edit starts."""
    for edit in reversed(edits):
        start, end = edit.start - offset, edit.end - offset
        text = text[: max(0, start)] + edit.text * (0 <= start <= len(text)) + text[max(0, end) :]
    return text


def _show(item: Json, image: Image) -> None:
    if "source" in item:
        item["source"] = image.source
    elif isinstance(item.get("image_url"), dict):
        item["image_url"]["url"] = image.url
    else:
        item[next(key for key in ("image_url", "image", "url") if key in item)] = image.url


def _remove(body: Json, place: Place) -> None:
    """The APIs refuse an empty part or turn, but a call must keep its answer."""
    holder, key = _at(body, place[:-1]), place[-1]
    if isinstance(key, int):
        del holder[key]
        if not holder:
            _remove(body, place[:-1])
    elif key not in ("content", "output"):
        del holder[key]
    elif holder.get("tool_calls") or holder.get("role", "tool") in ("tool", "function"):
        holder[key] = ""
    else:
        _remove(body, place[:-1])
