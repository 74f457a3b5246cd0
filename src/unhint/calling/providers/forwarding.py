"""Another program's call, sent on as it is. The reply's text is the whole body of the response."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from unhint.calling.providers.bodies import wire
from unhint.calling.providers.bodies.stream import message_of
from unhint.calling.providers.connection import decode, events_in
from unhint.calling.providers.failures import Cause, Failure
from unhint.calling.providers.hosted import HostedModel
from unhint.core import Reply, Request

RESPONSES = "/responses"


class Passing(NamedTuple):
    method: str
    path: str  # below the provider's base URL
    query: Mapping[str, str]
    headers: Mapping[str, str]  # in lower case, and with no key among them
    content: bytes

    def as_request(self) -> Request:
        return Request((), {"passing": self})


class Forwarding(HostedModel):
    async def wait_for_turn(self, request: Request) -> None:
        """The program decides what is cached."""

    async def answer(self, request: Request, limit: int | None = None) -> Reply:
        passing: Passing = request.params["passing"]
        try:
            content = await self.connection.forward(*passing)
            received = _received(passing.path, content)
        except Failure as failure:
            if refusal := self.refusal(failure):
                return refusal
            raise
        except (LookupError, TypeError, AttributeError) as error:
            raise Failure(Cause.TRANSIENT, f"the response holds no reply: {error!r}") from None
        return replace(self._priced(received), text=content.decode(errors="replace"))


def is_stream(content: bytes) -> bool:
    return content.lstrip().startswith((b"data:", b"event:", b"id:", b":"))


def response_in(content: bytes) -> wire.Json:
    """What the Responses API gave, streamed or not."""
    if not is_stream(content):
        return decode(content)
    for event in events_in(content):
        if event.get("type") == "error":
            return {"error": event}
        if event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            return dict(event["response"])
    raise Failure(Cause.TRANSIENT, "the stream ended before its reply did")


def _received(path: str, content: bytes) -> wire.Received:
    """Its counts and how it ended. Raises Failure for what must not be stored as an answer."""
    if path == wire.MESSAGES:
        is_streamed = is_stream(content)
        return wire.read_anthropic(
            message_of(events_in(content)) if is_streamed else decode(content)
        )
    if path == RESPONSES:
        return wire.read_openai(_as_chat(response_in(content)))
    if path in (wire.CHAT, wire.COMPLETIONS):
        return wire.read_openai(_last_words(content) if is_stream(content) else decode(content))
    body = decode(content)
    if not (body.get("usage") or body.get("error")):  # such as a count of tokens, which is free
        return wire.Received(Reply(None, cost=0.0))
    return wire.read_openai(_as_chat(body))


def _as_chat(body: wire.Json) -> wire.Json:
    if body.get("error"):
        return {"error": body["error"]}
    usage = body.get("usage") or {}
    return {
        "choices": [{"finish_reason": (body.get("incomplete_details") or {}).get("reason")}],
        "usage": {
            "prompt_tokens": usage.get("input_tokens", usage.get("prompt_tokens")),
            "completion_tokens": usage.get("output_tokens", 0) if usage else None,
            "prompt_tokens_details": usage.get("input_tokens_details"),
        },
    }


def _last_words(content: bytes) -> wire.Json:
    """The chunk that ends a streamed chat, with the usage if the program asked for that."""
    body: wire.Json = {"choices": [{}]} if content.rstrip().endswith(b"[DONE]") else {}
    for chunk in events_in(content):
        if chunk.get("error"):
            return {"error": chunk["error"]}
        if ends := [each for each in chunk.get("choices") or () if each.get("finish_reason")]:
            body["choices"] = ends
        body["usage"] = chunk.get("usage") or body.get("usage")
    if "choices" not in body:
        raise Failure(Cause.TRANSIENT, "the stream ended before its reply did")
    return body
