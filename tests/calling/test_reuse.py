"""What is paid for, and what is not paid for again."""

import asyncio
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from calling.support import BOTH_APIS, ask, echo, questions, texts, wave
from loopback import Loopback, Response

from unhint.calling.caller import Caller, CallSettings
from unhint.core import Message
from unhint.errors import InputError


@pytest.mark.parametrize("model", BOTH_APIS)
def test_replies_come_back_in_the_order_asked_and_are_reused(model):
    def first_is_slowest(seen):
        return Response(seen.last, delay=0.1 * (seen.last == "question 0"))

    with Loopback(first_is_slowest) as server:
        first, paid = ask(server, wave(20, model))
        second, free = ask(server, wave(20, model))
    assert texts(first) == questions(20)
    assert second == first
    assert (paid.calls.made, paid.calls.reused, len(server.requests)) == (20, 0, 20)
    assert (free.calls.made, free.calls.reused, free.calls.cost) == (0, 20, 0)


def test_whatever_could_change_the_reply_is_a_new_call():
    (call,) = wave(1)
    request = call.request
    others = [
        replace(call, case="other"),
        replace(call, repeat=1),
        replace(call, model="openai/other"),
        replace(call, request=replace(request, params={"temperature": 1})),
        replace(
            call, request=replace(request, messages=(Message("system", "x"), *request.messages))
        ),
    ]
    with Loopback() as server, Loopback() as elsewhere:
        ask(server, [call])
        assert ask(server, others)[1].calls.made == len(others)
        assert ask(elsewhere, [call])[1].calls.made == 1


def test_labels_the_order_of_params_and_a_new_key_cost_no_call(monkeypatch):
    (call,) = wave(1, temperature=0, top_p=1)
    (same,) = wave(1, top_p=1, temperature=0)
    same = replace(same, request=replace(same.request, labels=("yes",), answer_field="verdict"))
    with Loopback() as server:
        ask(server, [call])
        monkeypatch.setenv("OPENAI_API_KEY", "sk-rotated-key")
        assert ask(server, [same])[1].calls.reused == 1


def test_each_reply_is_counted_once_a_command():
    with Loopback(echo) as server:
        ask(server, wave(2))
        with Caller(CallSettings(server.openai_url)) as caller:
            assert texts(caller.ask(wave(3) * 2)) == questions(3) * 2
            caller.ask(wave(3))
    assert (caller.calls.made, caller.calls.reused, len(server.requests)) == (1, 2, 3)


def test_max_calls_takes_the_first_and_then_only_reuses():
    with Loopback(echo) as server:
        with Caller(CallSettings(server.openai_url, max_calls=4)) as caller:
            caller.ask(wave(4))
            assert caller.stopped is None
            assert texts(caller.ask(wave(6))) == [*questions(4), None, None]
            assert "--max-calls 4" in caller.stopped
        assert texts(ask(server, wave(8), max_calls=2)[0]) == [*questions(6), None, None]
    assert len(server.requests) == 6


def test_concurrency_is_a_ceiling_that_is_reached():
    with Loopback(lambda seen: Response("ok", delay=0.1)) as server:
        ask(server, wave(40), concurrency=10)
    assert server.most_in_flight == 10


def test_it_works_inside_a_running_event_loop():
    async def cell(server):
        return ask(server, wave(3))[0]

    with Loopback(echo) as server:
        assert texts(asyncio.run(cell(server))) == questions(3)


def test_spend_is_priced_from_the_tokens_reported():
    with Loopback(lambda seen: Response("ok", prompt_tokens=1000)) as server:
        replies, caller = ask(server, wave(2, "openai/gpt-4o-mini"))
        assert ask(server, wave(1, "openai/unlisted"))[1].calls.cost is None
    assert replies[0].cost == pytest.approx((1000 * 0.15 + 1 * 0.6) / 1e6)
    assert caller.calls.cost == pytest.approx(2 * replies[0].cost)
    assert (caller.calls.prompt_tokens, caller.calls.reply_tokens) == (2000, 2)


def test_an_estimate_needs_no_key_and_writes_nothing(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    calls = wave(10, "openai/gpt-4o-mini", max_tokens=100)
    with Caller() as caller, Caller(CallSettings(batch=True)) as batched:
        estimate = caller.estimate(calls * 2)
        assert batched.estimate(calls).cost == pytest.approx(estimate.cost / 2)
    assert (estimate.calls, estimate.reply_tokens) == (10, 1000)
    assert estimate.cost == pytest.approx((estimate.prompt_tokens * 0.15 + 1000 * 0.6) / 1e6)
    assert not list(Path().iterdir())


def test_an_estimate_leaves_out_what_is_stored():
    with Loopback() as server:
        ask(server, wave(3))
        with Caller(CallSettings(server.openai_url)) as caller:
            estimate = caller.estimate(wave(5))
    assert (estimate.calls, estimate.reused) == (2, 3)


def test_a_cached_run_imports_nothing_heavy():
    program = """
import sys
from unhint.core import *
from unhint.calling.caller import Caller, CallSettings
call = Call("openai/gpt-4o-mini", "c0", 0, Request((Message("user", "question 0"),)))
with Caller(CallSettings(sys.argv[1], progress=True)) as caller:
    assert caller.ask([call])[0].cost
print(*{"openai", "aiohttp", "asyncio", "genai_prices", "rich"} & sys.modules.keys(), end="")
"""
    with Loopback() as server:
        ask(server, wave(1, "openai/gpt-4o-mini"))
    assert subprocess.check_output([sys.executable, "-c", program, server.openai_url]) == b""


@pytest.mark.parametrize("model", ["gpt-4o", "openai/", "azure/gpt-4o"])
def test_a_model_without_a_known_provider_is_refused(model):
    with pytest.raises(InputError, match="openai/NAME, anthropic/NAME"):
        ask(None, wave(1, model))


def test_a_log_gets_a_few_plain_lines_of_progress(monkeypatch, capsys):
    monkeypatch.setattr("unhint.calling.progress.FIRST_LINE_AFTER", 0.05)
    with Loopback(lambda seen: Response("ok", delay=0.02)) as server:
        ask(server, wave(40, "openai/gpt-4o-mini"), concurrency=2, progress=True)
    out, err = capsys.readouterr()
    assert out == ""
    assert 1 <= len(err.splitlines()) < 12
    assert all(part in err for part in ("/40 calls", " left", " spent"))
