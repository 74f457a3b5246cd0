"""`--batch`, on both APIs."""

import os
import signal

import pytest
from aiohttp import ClientTimeout
from calling.support import BOTH_APIS, ask, echo, questions, texts, wave
from loopback import Batch, Loopback, Response, Seen, error

from unhint.calling.providers.batch_apis import AnthropicBatches, OpenAIBatches
from unhint.errors import InputError, ModelError


def sizes(server):
    return [len(batch.requests) for batch in server.batches]


def first_batch(response=None, **changes):
    def on_batch(batch):
        if batch.id == "batch_0":
            vars(batch).update(changes)
            return response
        return None

    return on_batch


def leave_waiting(server, calls):
    """Submits a batch, and is interrupted while it runs."""

    def on_batch(batch):
        batch.status = "in_progress"
        os.kill(os.getpid(), signal.SIGINT)

    server.on_batch = on_batch
    assert not any(ask(server, calls, batch=True)[0])
    server.on_batch = lambda batch: None


@pytest.mark.parametrize("model", ["openai/gpt-4o-mini", "anthropic/claude-haiku-4-5"])
def test_a_batch_gives_the_same_replies_at_half_the_price(model):
    with Loopback(echo) as server, Loopback(echo) as direct:
        replies, batched = ask(server, wave(10, model), batch=True)
        assert ask(server, wave(10, model))[1].calls.reused == 10
        full_price = ask(direct, wave(10, model))[1].calls.cost
    assert texts(replies) == questions(10)
    assert sizes(server) == [10]
    assert "stream" not in server.requests[0].body
    streamed = {"stream": True}
    assert server.requests[0].body | streamed in [seen.body | streamed for seen in direct.requests]
    assert batched.calls.cost == pytest.approx(full_price / 2)


@pytest.mark.parametrize("model", BOTH_APIS)
@pytest.mark.parametrize(("limit", "value"), [("most_requests", 4), ("most_bytes", 1800)])
def test_it_is_split_at_the_limits(model, limit, value, monkeypatch):
    for api in (OpenAIBatches, AnthropicBatches):
        monkeypatch.setattr(api, limit, value)
    with Loopback(echo) as server:
        assert texts(ask(server, wave(10, model), batch=True)[0]) == questions(10)
    assert sum(sizes(server)) == 10
    assert max(sizes(server)) in (4, 5)


@pytest.mark.parametrize("model", BOTH_APIS)
def test_an_expired_batch_is_finished_by_a_batch_of_what_is_left(model):
    with Loopback(echo, first_batch(status="expired", answers=6)) as server:
        replies, caller = ask(server, wave(10, model), batch=True)
    assert texts(replies) == questions(10)
    assert (sizes(server), caller.calls.made) == ([10, 4], 10)


@pytest.mark.parametrize("model", BOTH_APIS)
def test_a_batch_that_was_cancelled_is_not_submitted_again_unasked(model):
    with Loopback(echo, first_batch(status="cancelled", answers=6)) as server:
        replies, caller = ask(server, wave(10, model), batch=True)
    assert texts(replies) == questions(6) + [None] * 4
    assert "cancelled" in caller.stopped
    assert sizes(server) == [10]


@pytest.mark.parametrize("model", BOTH_APIS)
def test_errors_inside_a_batch_follow_the_retry_policy(model):
    errors = {"question 0": error(400, "prompt is too long"), "question 1": error(500)}
    with Loopback(lambda seen: errors.get(seen.last, seen.last)) as server:
        replies, _ = ask(server, wave(4, model), batch=True)
        assert [reply.stop for reply in replies] == ["failed", "failed", "complete", "complete"]
        assert sizes(server) == [4, 1, 1]
        server.script = lambda seen: error(400, "temperature is not supported")
        with pytest.raises(ModelError, match="temperature"):
            ask(server, wave(4, model, temperature=0), batch=True)


@pytest.mark.parametrize("model", BOTH_APIS)
@pytest.mark.parametrize("lost", [Response(fault="reset"), Response(status=502, body=b"<html>")])
def test_a_batch_whose_receipt_was_lost_is_found_and_not_submitted_again(model, lost):
    with Loopback(echo, first_batch(lost)) as server:
        assert texts(ask(server, wave(5, model), batch=True)[0]) == questions(5)
    assert sizes(server) == [5]


@pytest.mark.parametrize("model", BOTH_APIS)
def test_a_batch_that_never_arrived_is_submitted_again(model):
    arrivals = []

    def lose_the_first(batch):
        arrivals.append(batch)
        if len(arrivals) == 1:
            server.batches.clear()
            return Response(fault="reset")
        return None

    with Loopback(echo, lose_the_first) as server:
        assert texts(ask(server, wave(5, model), batch=True)[0]) == questions(5)
    assert len(server.requests) == 5


@pytest.mark.parametrize("model", BOTH_APIS)
def test_other_batches_of_the_same_size_are_not_mistaken_for_ours(model):
    def crowd(batch):
        body = {"model": "m", "messages": [{"role": "user", "content": "theirs"}]}
        theirs = [(f"id{n}", Seen(batch.requests[0][1].path, body)) for n in range(5)]
        server.batches[:] = [Batch("early", theirs), batch, *(Batch(n, theirs) for n in "abc")]
        return Response(fault="reset")

    with Loopback(echo, crowd) as server:
        replies, caller = ask(server, wave(5, model), batch=True)
    assert texts(replies) == questions(5)
    assert (len(server.batches), caller.calls.made) == (5, 5)


@pytest.mark.parametrize("model", BOTH_APIS)
def test_a_waiting_batch_is_collected_even_without_the_flag(model):
    with Loopback(echo) as server:
        leave_waiting(server, wave(5, model))
        server.batches[0].status = "completed"
        assert texts(ask(server, wave(7, model))[0]) == questions(7)
    assert (sizes(server), len(server.requests)) == ([5], 7)


def test_a_batch_that_the_provider_denies_is_given_up_only_after_a_warning():
    with Loopback(echo) as server:
        server.on_batch = lambda batch: server.batches.clear()
        assert "another key" in ask(server, wave(8), batch=True)[1].stopped
        server.on_batch = lambda batch: None
        assert "forgotten" in ask(server, wave(8), batch=True)[1].stopped
        assert not server.batches
        assert texts(ask(server, wave(8), batch=True)[0]) == questions(8)


def test_batches_shrink_to_fit_an_accounts_queue():
    def small_queue(batch):
        if len(batch.requests) > 3:
            batch.status, batch.errors = "failed", [{"code": "token_limit_exceeded"}]

    with Loopback(echo, small_queue) as server:
        assert texts(ask(server, wave(12), batch=True)[0]) == questions(12)
    assert sizes(server) == [12, 6, 3, 3, 3, 3]


def test_a_batch_that_fails_validation_gives_the_providers_message():
    rejected = first_batch(status="failed", errors=[{"code": "x", "message": "No such model."}])
    with Loopback(echo, rejected) as server, pytest.raises(ModelError, match="No such model"):
        ask(server, wave(3), batch=True)


def test_a_server_with_no_batch_api_is_refused():
    with Loopback() as server, pytest.raises(InputError, match="no batch API"):
        ask(server, wave(3, "vllm/m"), batch=True)


@pytest.mark.parametrize("model", BOTH_APIS)
def test_a_later_submission_that_hangs_is_given_up_on_and_found(model, monkeypatch):
    monkeypatch.setattr(
        "unhint.calling.providers.connection.BATCH_TIMEOUT", ClientTimeout(sock_read=1)
    )
    # The second batch is for the calls that the first left expired.
    expire = first_batch(status="expired", answers=1)

    def on_batch(batch):
        return Response(fault="hang") if batch.id == "batch_1" else expire(batch)

    with Loopback(echo, on_batch) as server:
        assert texts(ask(server, wave(3, model), batch=True)[0]) == questions(3)
    assert sizes(server) == [3, 2]
