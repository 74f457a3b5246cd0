"""The two APIs' request and response bodies, as pure functions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from unhint.core import PLAIN_TEXT, Reply, Request, Stop
from unhint.errors import InputError
from unhint.models.failures import Cause, Failure, classify

Json = dict[str, Any]

CHAT, COMPLETIONS, MESSAGES = "/chat/completions", "/completions", "/v1/messages"
ANTHROPIC_MAX_TOKENS = 4096  # the API requires a limit

# The first four would change what is asked. Some gateways read the rest from the body, and
# would then send the call and its key elsewhere.
_RESERVED = frozenset(
    {"model", "messages", "prompt", "system"}
    | {"api_key", "api_base", "base_url", "headers", "extra_headers", "extra_query"}
)
_STOPS: dict[str | None, Stop] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "model_length": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "schema_enforcement_failed": "truncated",
    "content_filter": "refused",
    "refusal": "refused",
}


class Post(NamedTuple):
    path: str
    body: Json


@dataclass(frozen=True, slots=True)
class Received:
    """A reply, with the part of its prompt that the provider's cache priced differently."""

    reply: Reply
    cache_read: int = 0
    cache_written: int = 0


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
    messages = [{"role": role, "content": content} for role, content in request.messages]
    return Post(CHAT, {"model": name, "messages": messages, **params})


def anthropic_post(name: str, request: Request) -> Post:
    params = _with_limit_named("max_tokens", body_params(request.params))
    if "max_tokens" not in params:
        # Thinking counts toward the limit, which must exceed its budget.
        thinking = params.get("thinking")
        budget = thinking.get("budget_tokens") if isinstance(thinking, Mapping) else None
        params["max_tokens"] = ANTHROPIC_MAX_TOKENS + (budget if isinstance(budget, int) else 0)
    if stop := params.pop("stop", None):
        params.setdefault("stop_sequences", [stop] if isinstance(stop, str) else stop)
    system, turns = [], []
    for role, content in request.messages:
        if role not in ("system", "developer"):
            turns.append({"role": role, "content": content})
        elif content.strip():  # the API rejects a blank text block
            system.append(content)
    if len(system) == 1:
        params["system"] = system[0]
    elif system:
        params["system"] = [{"type": "text", "text": text} for text in system]
    return Post(MESSAGES, {"model": name, "messages": turns, **params})


def read_openai(body: Json) -> Received:
    if body.get("error") and not body.get("choices"):
        # Some gateways send an error with status 200, and the real status as its code.
        code = body["error"].get("code") if isinstance(body["error"], dict) else None
        raise classify(code if isinstance(code, int) and 400 <= code < 600 else 500, body)
    choice = body["choices"][0]
    reason = _text(choice.get("finish_reason"))
    if reason in ("error", "abort"):
        raise Failure(Cause.TRANSIENT, f"the server broke off its reply ({reason})")
    if "text" in choice and "message" not in choice:
        message = {"content": choice["text"]}
    else:
        message = choice.get("message") or {}
    refusal = _text(message.get("refusal"))
    usage = body.get("usage") or {}
    reply = Reply(
        text=_text(message.get("content")),
        stop="refused" if refusal else _STOPS.get(reason, "complete"),
        detail=refusal or reason,
        reasoning=_text(message.get("reasoning") or message.get("reasoning_content")),
        prompt_tokens=_count(usage.get("prompt_tokens")),
        reply_tokens=_count(usage.get("completion_tokens")),
    )
    cached = _count((usage.get("prompt_tokens_details") or {}).get("cached_tokens"))
    return Received(reply, cache_read=cached or 0)


def read_anthropic(body: Json) -> Received:
    if body.get("type") == "error":
        raise classify(500, body)
    reason = _text(body.get("stop_reason"))
    usage = body.get("usage") or {}
    fresh = _count(usage.get("input_tokens"))
    read = _count(usage.get("cache_read_input_tokens")) or 0
    written = _count(usage.get("cache_creation_input_tokens")) or 0
    reply = Reply(
        text=_text(body["content"]),
        stop=_STOPS.get(reason, "complete"),
        detail=_text((body.get("stop_details") or {}).get("explanation")) or reason,
        reasoning=_text(body["content"], "thinking"),
        # Unlike OpenAI's, this API's count leaves out what the cache held.
        prompt_tokens=None if fresh is None else fresh + read + written,
        reply_tokens=_count(usage.get("output_tokens")),
    )
    return Received(reply, read, written)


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
