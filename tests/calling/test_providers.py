"""The ways in which providers differ: finish reasons, errors, usage and limits."""

import threading

import pytest
from calling.support import (
    ablate,
    ask,
    questions,
    reads_notes,
    result,
    texts,
    wave,
    write_suite,
)
from loopback import Loopback, Response, error, events_of, streamed

from unhint.calling.providers.failures import Cause, classify
from unhint.calling.providers.registry import open_model
from unhint.core import Message, Request
from unhint.errors import InputError, ModelError


def once(response, model="openai/m", **settings):
    with Loopback(lambda seen: response) as server:
        (reply,), _ = ask(server, wave(1, model), **settings)
        assert ask(server, wave(1, model), **settings)[0] == [reply]
    assert len(server.requests) == 1
    return reply


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    "response",
    [
        Response(None, stop="content_filter: PROHIBITED_CONTENT"),
        Response("sh", stop="SAFETY"),
        Response("sh", stop="sensitive"),
        error(400, "The response was filtered.", code="content_filter"),
        error(400, "Invalid prompt: your prompt was flagged.", code="invalid_prompt"),
        error(400, "Content Exists Risk"),
    ],
)
def test_a_content_filters_verdict_is_a_refusal_and_is_kept(response, batch):
    reply = once(response, "openai/gpt-4o-mini", batch=batch)
    assert reply.stop == "refused"
    assert reply.cost is not None


def test_a_ban_on_the_account_is_no_refusal_of_the_prompt():
    assert classify(403, "Your account was flagged under our usage policy.").cause != Cause.REFUSED


WHOLE = events_of(
    {"content": [{"type": "text", "text": "sh"}], "stop_reason": "x", "usage": {"output_tokens": 1}}
)


@pytest.mark.parametrize(
    ("model", "broken"),
    [
        ("openai/m", Response("sh", stop="insufficient_system_resource")),
        ("anthropic/m", Response("sh", stop="insufficient_system_resource")),
        ("openai/m", Response("sh", stop="network_error")),
        ("openai/m", Response(body={"choices": [{"text": "sh", "error": {"code": 502}}]})),
        ("anthropic/m", streamed(WHOLE[:-2])),
        ("anthropic/m", streamed([*WHOLE[:4], {"type": "error", "error": {"type": "api_error"}}])),
        ("anthropic/m", streamed([{"type": "content_block_delta"}])),
    ],
)
def test_a_reply_that_was_broken_off_is_retried_and_never_stored(model, broken):
    responses = ["ship", broken]
    with Loopback(lambda seen: responses.pop()) as server:
        assert [texts(ask(server, wave(1, model))[0]) for _ in range(2)] == [["ship"]] * 2


def geminis(quota, delay):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    return [{"error": {"code": 429, "message": "You exceeded your quota.", "details": details}}]


def cerebras(unit, period):
    return {"message": f"{unit}s per {period} limit exceeded.", "code": f"{unit}_quota_exceeded"}


@pytest.mark.parametrize(
    ("body", "cause", "wait"),
    [
        (cerebras("request", "minute"), Cause.RATE_LIMIT, None),
        (cerebras("token", "minute"), Cause.RATE_LIMIT, None),
        (cerebras("token", "day"), Cause.QUOTA, None),
        (geminis("GenerateRequestsPerMinutePerProject", "37.5s"), Cause.RATE_LIMIT, 37.5),
        (geminis("GenerateRequestsPerDayPerProject", "9s"), Cause.QUOTA, 9),
        ("Limit on tokens per day. Please try again in 1m2.5s. Need more?", Cause.RATE_LIMIT, 62.5),
        ("Please try again in 250ms.", Cause.RATE_LIMIT, 0.25),
        ("Please retry after 6 seconds.", Cause.RATE_LIMIT, 6),
    ],
)
def test_a_rate_limit_is_told_from_a_spent_quota(body, cause, wait):
    failure = classify(429, body)
    assert (failure.cause, failure.retry_after) == (cause, wait)


def test_a_delay_in_the_body_is_kept():
    limits = [cerebras("request", "minute"), geminis("PerMinute", "0.3s")]
    with Loopback(lambda _: Response(status=429, body=limits.pop()) if limits else "ok") as server:
        assert texts(ask(server, wave(1))[0]) == ["ok"]
    assert server.requests[1].time - server.requests[0].time >= 0.3


SONNET = "claude-sonnet-4-6"  # $3 and $15 a million; a write costs 1.25 or 2 times, a read 0.1
THINKING = {"completion_tokens_details": {"reasoning_tokens": 90}}


@pytest.mark.parametrize(
    ("model", "usage", "microdollars"),
    [
        ("openai/gpt-4o", {"total_tokens": 1100, **THINKING}, 2500 + 1000),
        ("openai/gpt-4o", {"total_tokens": 1100, "completion_tokens": 100, **THINKING}, 3500),
        ("openai/gpt-4o", {"prompt_cache_hit_tokens": 1000}, 1250 + 100),
        ("openai/gpt-5.6", {"prompt_tokens_details": {"cache_write_tokens": 1000}}, None),
    ],
)
def test_every_billed_token_is_priced(model, usage, microdollars):
    counts = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1010}
    cost = once(Response("ok", usage=counts | usage), model).cost
    if microdollars is None:
        assert cost > once(Response("ok", usage=counts), model).cost
    else:
        assert cost == pytest.approx(microdollars / 1e6)


def test_an_hours_caching_has_its_own_price():
    usage = {"input_tokens": 0, "output_tokens": 1, "cache_creation_input_tokens": 1000}
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": 400, "ephemeral_5m_input_tokens": 600}
    reply = once(Response("ok", usage=usage), f"anthropic/{SONNET}")
    assert reply.cost == pytest.approx((400 * 6 + 600 * 3.75 + 15) / 1e6)


def test_a_thinking_model_has_room_to_answer():
    def thinker(seen):
        return "ship" if seen.body["max_tokens"] > 20_000 else Response(None, stop="truncated")

    with Loopback(thinker) as server:
        assert texts(ask(server, wave(1, "anthropic/m"))[0]) == ["ship"]


def test_a_model_with_a_lower_limit_gets_one_unless_the_user_chose_it():
    def older(seen):
        limit = seen.body["max_tokens"]
        return error(400, f"max_tokens: {limit} > 8192, the most") if limit > 8192 else seen.last

    with Loopback(older) as server:
        assert texts(ask(server, wave(20, "anthropic/m"))[0]) == questions(20)
        assert len(server.requests) <= 24
        with pytest.raises(ModelError, match="9000 > 8192"):
            ask(server, wave(1, "anthropic/m", max_tokens=9000))


def test_a_prompt_that_nearly_fills_the_context_lowers_only_its_own_limit():
    def crowded(seen):
        if seen.last == "question 0" and seen.body["max_tokens"] > 4096:
            return error(400, "input length and `max_tokens` exceed context limit")
        return str(seen.body["max_tokens"])

    with Loopback(crowded) as server:
        assert texts(ask(server, wave(2, "anthropic/m"), concurrency=1)[0]) == ["4096", "32000"]


def test_a_few_slow_calls_are_paid_for_once(cli):
    write_suite(60)

    def uneven(seen):
        slow = any(f"Wait {days} days" in seen.text for days in (20, 30, 40, 50))
        return Response(reads_notes(seen), delay=0.05 * (30 if slow else 1))

    with Loopback(uneven) as server:
        assert result(cli(*ablate(server.openai_url)))["calls"]["made"] == 120
    assert len(server.requests) == 120


def test_a_slow_call_still_lands_after_the_quota_has_run_out(monkeypatch):
    monkeypatch.setattr("unhint.calling.dispatcher.GRACE_AFTER_CTRL_C", 0.2)
    arrived = threading.Event()

    def script(seen):
        if seen.last == "question 0":
            arrived.set()
            return Response("late", delay=0.8)
        arrived.wait(60)
        return error(429, code="insufficient_quota")

    with Loopback(script) as server:
        assert texts(ask(server, wave(2))[0]) == ["late", None]


@pytest.mark.parametrize("model", ["openai/azure/m", "anthropic/bedrock/m", "anthropic/vertex/m"])
def test_a_clouds_model_is_not_asked_of_the_vendor(model):
    with pytest.raises(InputError, match=r"is served by .*--base-url"):
        open_model(model).start([])


def test_azure_gets_the_deployments_name_and_a_gateway_the_whole_name():
    azure = open_model("openai/azure/m", "https://mine.cognitiveservices.azure.com/")
    body = azure.post(Request((Message("user", "Hi"),), {"max_tokens": 9})).body
    assert (body["model"], body["max_completion_tokens"]) == ("m", 9)
    assert azure.server.url == "https://mine.cognitiveservices.azure.com/openai/v1"
    with Loopback() as gateway:
        ask(gateway, wave(1, "openai/azure/m"))
    assert gateway.requests[0].model == "azure/m"
