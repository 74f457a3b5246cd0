"""What goes out, and how what comes back is read."""

from dataclasses import replace

import pytest
from calling.support import BOTH_APIS, ask, wave
from loopback import Loopback, Response, error

from unhint.calling.providers.registry import open_model
from unhint.core import PLAIN_TEXT, Call, Message, Request
from unhint.errors import InputError

CHAT = (Message("system", "Be brief."), Message("user", "Привет"))


def sent(model, messages=CHAT, **params):
    request = Request(messages, params, labels=("yes", "no"), answer_field="verdict")
    with Loopback() as server:
        assert ask(server, [Call(model, "c", 0, request)])[0][0].text == "ok"
    return server.requests[0]


def test_openai_gets_only_what_the_user_set():
    params = {"max_tokens": 9, "stop": ["\n"], "seed": 1, "stream": False}
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Привет"}]
    assert sent("openai/org/m", **params).body == {"model": "org/m", "messages": turns, **params}


def test_anthropic_gets_the_system_prompt_apart_and_the_limit_that_it_requires():
    assert sent("anthropic/m", stop="\n").body == {
        "model": "m",
        "system": "Be brief.",
        "messages": [{"role": "user", "content": "Привет"}],
        "max_tokens": 32_000,
        "stream": True,
        "stop_sequences": ["\n"],
    }
    assert sent("anthropic/m", thinking={"budget_tokens": 50_000}).body["max_tokens"] > 50_000


@pytest.mark.parametrize(
    ("model", "written", "needed"),
    [
        ("openai/m", "max_tokens", "max_completion_tokens"),
        ("ollama/m", "max_completion_tokens", "max_tokens"),
        ("anthropic/m", "max_completion_tokens", "max_tokens"),
        ("vllm/m", "max_completion_tokens", "max_completion_tokens"),
    ],
)
def test_the_limit_on_a_reply_has_the_name_that_the_provider_reads(model, written, needed):
    body = open_model(model).post(Request(CHAT, {written: 9})).body
    assert {name: body[name] for name in body if name.startswith("max_")} == {needed: 9}


def test_a_gateway_to_a_reasoning_model_gets_the_name_that_it_asks_for():
    def reasoning_model(seen):
        if "max_tokens" in seen.body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        return str(seen.body["max_completion_tokens"])

    with Loopback(reasoning_model) as server:
        replies, _ = ask(server, wave(20, max_tokens=9))
    assert {reply.text for reply in replies} == {"9"}
    assert len(server.requests) <= 24


@pytest.mark.parametrize("model", BOTH_APIS)
def test_later_calls_carry_the_same_headers_as_the_first(model):
    with Loopback() as server:
        ask(server, wave(11, model), concurrency=1)
    first, last = server.requests[0].headers, server.requests[-1].headers
    assert last == first | {"content-length": str(int(first["content-length"]) + 1)}


def test_extra_body_is_opened_out():
    assert sent("vllm/m", extra_body={"top_k": 5}).body["top_k"] == 5


def test_bare_text_goes_to_the_completions_endpoint():
    seen = sent("openai/m", (Message(PLAIN_TEXT, "Q: 1+1\nA:"),), max_tokens=2)
    assert seen.path == "/v1/completions"
    assert seen.body == {"model": "m", "prompt": "Q: 1+1\nA:", "max_tokens": 2}
    with pytest.raises(InputError, match="bare text"):
        sent("anthropic/m", (Message(PLAIN_TEXT, "Q:"),))


def test_multiple_choice_is_refused_before_any_call():
    calls = wave(2)
    calls[1] = replace(calls[1], request=replace(calls[1].request, choices=(" A", " B")))
    with Loopback() as server, pytest.raises(InputError, match="local/NAME"):
        ask(server, calls)
    assert not server.requests


def received(model, response):
    with Loopback(lambda seen: response) as server:
        (reply,), _ = ask(server, wave(1, model))
        assert ask(server, wave(1, model))[0] == [reply]
    assert len(server.requests) == 1, "a reply is never asked for again because of what it said"
    return reply


@pytest.mark.parametrize("model", BOTH_APIS)
@pytest.mark.parametrize(
    ("response", "text", "stop", "reasoning"),
    [
        (Response("<think>I lean", stop="truncated"), "<think>I lean", "truncated", None),
        (Response(None), None, "complete", None),
        (Response(None, stop="refused"), None, "refused", None),
        (Response("ship", reasoning="no_ship?"), "ship", "complete", "no_ship?"),
        (Response("cut \ud83d"), "cut ?", "complete", None),
    ],
)
def test_replies_are_read_alike_from_both_apis(model, response, text, stop, reasoning):
    reply = received(model, response)
    assert (reply.text, reply.stop, reply.reasoning) == (text, stop, reasoning)


@pytest.mark.parametrize(
    "reason", ["pause_turn", "model_context_window_exceeded", "schema_enforcement_failed"]
)
def test_a_turn_that_anthropic_did_not_finish_is_no_answer(reason):
    reply = received("anthropic/m", Response("ship", stop=reason))
    assert (reply.stop, reply.detail) == ("truncated", reason)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"content": None, "refusal": "I can't."}, (None, "refused", None)),
        ({"content": "ship", "reasoning_content": "hm"}, ("ship", "complete", "hm")),
        ({"content": [{"type": "text", "text": "ship"}]}, ("ship", "complete", None)),
    ],
)
def test_the_variants_of_compatible_servers(message, expected):
    reply = received("openai/m", Response(body={"choices": [{"message": message}]}))
    assert (reply.text, reply.stop, reply.reasoning) == expected
    assert reply.prompt_tokens is None


def test_anthropics_cached_tokens_are_part_of_the_prompt_and_cheaper():
    usage = {"input_tokens": 10, "cache_read_input_tokens": 990, "output_tokens": 0}
    body = {"content": [], "stop_reason": "end_turn", "usage": usage}
    reply = received("anthropic/claude-haiku-4-5", Response(body=body))
    assert reply.prompt_tokens == 1000
    assert reply.cost == pytest.approx((10 * 1 + 990 * 0.1) / 1e6)
