"""The two APIs' request and response bodies, as pure functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from unhint.calling.providers.bodies.turns import (
    anthropic_tools,
    anthropic_turns,
    chat_tools,
    chat_turns,
    shortest,
    with_anthropic_choice,
    with_chat_choice,
)
from unhint.calling.providers.failures import Cause, Failure, anthropic_failure, classify
from unhint.core import PLAIN_TEXT, Reply, Request, Stop, ToolCall
from unhint.errors import InputError
from unhint.store.replies import once

Json = dict[str, Any]

CHAT, COMPLETIONS, MESSAGES = "/chat/completions", "/completions", "/v1/messages"
# The API requires a limit, and a model's thinking counts toward it.
ROOMY_LIMIT, SAFE_LIMIT = 32_000, 4096
SYSTEM_ROLES = ("system", "developer")
MOST_MARKS = 4

# The first four would change what is asked. Some gateways read the rest from the body, and
# would then send the call and its key elsewhere.
_RESERVED = frozenset(
    {"model", "messages", "prompt", "system"}
    | {"api_key", "api_base", "base_url", "headers", "extra_headers", "extra_query"}
)
_CUT_OFF = (
    *("length", "max_tokens", "max_output_tokens", "model_length", "pause_turn"),
    *("model_context_window_exceeded", "schema_enforcement_failed"),
)
_FILTERED = (
    *("content_filter", "content_filtered", "refusal", "guardrail_intervened", "sensitive"),
    *("safety", "recitation", "prohibited_content", "blocklist", "spii"),
)
_BROKEN_OFF = ("error", "abort", "cancelled", "network_error", "insufficient_system_resource")


class Cut(NamedTuple):
    """Where a prefix of a prompt ends."""

    message: int
    offset: int


class Post(NamedTuple):
    path: str
    body: Json


@dataclass(frozen=True, slots=True)
class Received:
    """A reply, with the part of its prompt that the provider's cache priced differently."""

    reply: Reply
    cache_read: int = 0
    cache_written: int = 0
    cache_written_for_an_hour: int = 0  # part of `cache_written`


def is_plain_text(request: Request) -> bool:
    return bool(request.messages) and request.messages[0].role == PLAIN_TEXT


def body_params(params: Mapping[str, Any]) -> Json:
    """The settings as they go in the body, with the SDKs' `extra_body` opened out."""
    flat = dict(params)
    if isinstance(flat.get("extra_body"), Mapping):
        flat.update(flat.pop("extra_body"))
    if reserved := _RESERVED.intersection(flat) or (flat.get("stream") and {"stream"}):
        raise InputError(
            f"params cannot set {', '.join(sorted(reserved))}. They hold a model's settings, "
            "such as temperature; the prompt, the model and the server are chosen elsewhere."
        )
    return flat


def openai_post(name: str, request: Request, limit_name: str | None) -> Post:
    """`limit_name` is what this server calls the limit on a reply; None sends it as written."""
    params = body_params(request.params)
    if is_plain_text(request):
        params = _with_limit_named("max_tokens", params)
        return Post(COMPLETIONS, {"model": name, "prompt": request.messages[0].content, **params})
    if limit_name:
        params = _with_limit_named(limit_name, params)
    if tools := chat_tools(request.messages):
        params = with_chat_choice(params) | {"tools": tools}
    return Post(CHAT, {"model": name, "messages": chat_turns(request.messages), **params})


def anthropic_post(name: str, request: Request, limit: int, cuts: Sequence[Cut] = ()) -> Post:
    """`limit` holds where the request sets none. `cuts` end the prefixes that are to be cached."""
    params = _with_limit_named("max_tokens", body_params(request.params))
    if params.get("max_tokens") is None:
        thinking = params.get("thinking")
        budget = thinking.get("budget_tokens") if isinstance(thinking, Mapping) else None
        params["max_tokens"] = max(limit, SAFE_LIMIT + (budget if isinstance(budget, int) else 0))
    if stop := params.pop("stop", None):
        params.setdefault("stop_sequences", [stop] if isinstance(stop, str) else stop)
    messages, system, turns = request.messages, [], []
    for turn in anthropic_turns(messages, lambda at: _blocks(messages[at].content, at, cuts)):
        if turn["role"] not in SYSTEM_ROLES:
            turns.append(turn | {"content": shortest(turn["content"])})
        elif turn["content"][0].get("text", "").strip():  # the API rejects a blank text block
            system += turn["content"]
    if system:
        params["system"] = shortest(system)
    if tools := anthropic_tools(messages):
        params = with_anthropic_choice(params) | {"tools": tools}
    return Post(MESSAGES, {"model": name, "messages": turns, **params})


def _blocks(text: str, message: int, cuts: Sequence[Cut]) -> list[Json]:
    blocks, start = [], 0
    for cut in cuts:
        if cut.message == message:
            mark = {"cache_control": {"type": "ephemeral"}} if cut in cuts[-MOST_MARKS:] else {}
            blocks.append({"type": "text", "text": text[start : cut.offset], **mark})
            start = cut.offset
    if start < len(text) or not blocks:
        blocks.append({"type": "text", "text": text[start:]})
    return blocks


def read_openai(body: Json) -> Received:
    if body.get("error") and not body.get("choices"):
        raise _gateways_error(body)
    choice = body["choices"][0]
    if choice.get("error"):
        raise _gateways_error(choice)
    reason = _text(choice.get("finish_reason"))
    stop = _stop(reason)
    if "text" in choice and "message" not in choice:
        message = {"content": choice["text"]}
    else:
        message = choice.get("message") or {}
    refusal = _text(message.get("refusal"))
    usage = body.get("usage") or {}
    prompt, written = _count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens"))
    if prompt is not None and (total := _count(usage.get("total_tokens"))):
        # xAI and Gemini bill thinking that only the total holds.
        written = max(written or 0, total - prompt)
    reply = Reply(
        text=once(_text(message.get("content"))),
        stop="refused" if refusal else stop,
        detail=once(refusal or reason),
        reasoning=_text(message.get("reasoning") or message.get("reasoning_content")),
        prompt_tokens=prompt,
        reply_tokens=written,
        tool_calls=tuple(map(ToolCall.read, message.get("tool_calls") or ())),
    )
    counts = usage | {k: v for k, v in (usage.get("prompt_tokens_details") or {}).items() if v}
    return Received(
        reply,
        _count(counts.get("cached_tokens") or counts.get("prompt_cache_hit_tokens")) or 0,
        _count(counts.get("cache_write_tokens") or counts.get("cache_creation_input_tokens")) or 0,
    )


def read_anthropic(body: Json) -> Received:
    if body.get("type") == "error":
        raise anthropic_failure(body)
    reason = _text(body.get("stop_reason"))
    usage = body.get("usage") or {}
    blocks = body["content"] if isinstance(body["content"], list) else ()
    fresh = _count(usage.get("input_tokens"))
    read = _count(usage.get("cache_read_input_tokens")) or 0
    written = _count(usage.get("cache_creation_input_tokens")) or 0
    reply = Reply(
        text=once(_text(body["content"])),
        stop=_stop(reason),
        detail=_text((body.get("stop_details") or {}).get("explanation")) or once(reason),
        reasoning=_text(body["content"], "thinking"),
        # Unlike OpenAI's, this API's count leaves out what the cache held.
        prompt_tokens=None if fresh is None else fresh + read + written,
        reply_tokens=_count(usage.get("output_tokens")),
        tool_calls=tuple(ToolCall.read(each) for each in blocks if each.get("type") == "tool_use"),
    )
    for_an_hour = _count((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"))
    return Received(reply, read, written, for_an_hour or 0)


def _gateways_error(body: Json) -> Failure:
    """Some send an error with status 200, and the real status as its code."""
    code = body["error"].get("code") if isinstance(body["error"], dict) else None
    return classify(code if isinstance(code, int) and 400 <= code < 600 else 500, body)


def _stop(reason: str | None) -> Stop:
    word = (reason or "").partition(":")[0].lower()  # Gemini adds the filter's name
    if word in _BROKEN_OFF:
        raise Failure(Cause.TRANSIENT, f"the server broke off its reply ({reason})")
    return "truncated" if word in _CUT_OFF else "refused" if word in _FILTERED else "complete"


def _with_limit_named(name: str, params: Json) -> Json:
    other = "max_tokens" if name == "max_completion_tokens" else "max_completion_tokens"
    if other in params:
        params.setdefault(name, params.pop(other))
    return params


def _text(content: object, kind: str = "text") -> str | None:
    """Content is a string, null, or a list of typed parts."""
    if isinstance(content, list):
        parts = [part[kind] for part in content if part.get("type") == kind]
        return "".join(parts) if parts else None
    return content if isinstance(content, str) else None


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**32 else None
