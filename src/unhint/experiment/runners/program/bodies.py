"""What the relay reads in the JSON that passes through it."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import orjson

from unhint.calling.providers.bodies.wire import CHAT, COMPLETIONS, MESSAGES, Json
from unhint.calling.providers.connection import decode, events_in
from unhint.calling.providers.forwarding import RESPONSES, is_stream, response_in
from unhint.core import PLAIN_TEXT, Message, Request, Unread
from unhint.errors import InputError
from unhint.prompt.edit.operations import Edit, apply
from unhint.sources.request_bodies import read_body
from unhint.sources.suite_files.credentials import credential_in

WITH_PROMPTS = (CHAT, COMPLETIONS, RESPONSES, MESSAGES)
# They tag a call and leave its reply alone, and often hold an id that is new at every start.
_TAGS = frozenset({"user", "metadata", "safety_identifier", "prompt_cache_key"})
_NO_SETTINGS = _TAGS | {"system", "instructions", "messages", "input", "tools", "prompt"}
_NO_SETTINGS |= {"previous_response_id", "stream", "stream_options"}
_WRITTEN = ("content", "text", "arguments", "input", "partial_json")


def parsed(content: bytes) -> Json:
    try:
        body = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        raise InputError(f"the program sent a request that is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise InputError("the program sent a request that is not a JSON object")
    return body


def identity(body: Json) -> object:
    """All that the reply depends on."""
    return [(name, body[name]) for name in sorted(body.keys() - _TAGS)]


def read(
    path: str, body: Json, called: Mapping[str, str]
) -> tuple[Request, Callable[[Sequence[Edit]], Json]]:
    """The request, and what writes its edits into a copy of the body."""
    settings = {
        name: value
        for name, value in body.items()
        if name not in _NO_SETTINGS and not credential_in({name: value})
    }
    if path == COMPLETIONS:
        return _completion(body, settings)
    if body.get("background"):
        raise InputError("the program sets `background`, and the relay cannot store such a call")
    opened = read_body(body, called)
    # The provider holds this text, so it can be neither edited nor cleared.
    held = [Message("system", "", Unread(key)) for key in ("prompt", "conversation") if key in body]
    return Request((*opened.messages, *held), settings), opened.edited


def tools_called(content: bytes) -> dict[str, str]:
    """By id: a later request may give a call's result and not repeat the call."""
    output = response_in(content).get("output") or ()
    return {item["call_id"]: item["name"] for item in output if {"call_id", "name"} <= item.keys()}


def said_in(path: str, content: bytes) -> str:
    """All that the model wrote in a response, its calls' arguments included."""
    if path == RESPONSES:
        return "".join(_written(response_in(content).get("output")))
    return "".join(_written(list(events_in(content)) if is_stream(content) else decode(content)))


def _written(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, list):
        yield from (text for each in value for text in _written(each, key))
    elif isinstance(value, dict) and key != "input":
        yield from (text for name, each in value.items() for text in _written(each, name))
    elif value and key in _WRITTEN:
        yield str(value)


def _completion(body: Json, settings: Json) -> tuple[Request, Callable[[Sequence[Edit]], Json]]:
    given = body.get("prompt")
    texts = given if isinstance(given, list) else [given]
    if len(texts) != 1 or not isinstance(texts[0], str):
        raise InputError("the program sent a completion whose `prompt` is not one text")
    request = Request((Message(PLAIN_TEXT, texts[0]),), settings)
    return request, lambda edits: body | {"prompt": apply(request, edits).messages[0].content}
