"""The retry policy, against the real SDKs."""

import socket
import threading
import time
from collections import Counter
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from calling.support import BOTH_APIS, ask, echo, questions, texts, wave
from loopback import Loopback, Response, error

from unhint.calling.caller import Caller, CallSettings
from unhint.calling.providers.connection import retry_after
from unhint.errors import ModelError

PASSING_FAULTS = [
    *(error(status) for status in (408, 409, 429, 500, 502, 503, 529)),
    Response(fault="reset"),
    Response("ship", fault="half"),
    Response(body=b'{"choices": [{"mess'),
    Response(body=b"<html>Bad gateway</html>", headers={"Content-Type": "text/html"}),
    Response(body=b"<html>Bad gateway</html>", status=502),
    Response(body=b"not gzip", headers={"Content-Encoding": "gzip"}),
    Response(body=b""),
    Response(body=b"[]"),
    Response(body={"choices": []}),
    Response(body={"type": "error", "error": {"code": 502, "message": "upstream"}}),
]


def number(seen):
    return int(seen.last.split()[1])


@pytest.mark.parametrize("model", BOTH_APIS)
@pytest.mark.parametrize("first", [0, 10], ids=["from the start", "after some replies"])
def test_passing_faults_are_retried(model, first):
    left = dict(enumerate(PASSING_FAULTS, first))
    count = first + len(left)
    with Loopback(lambda seen: left.pop(number(seen), seen.last)) as server:
        replies, caller = ask(server, wave(count, model))
    assert texts(replies) == questions(count)
    assert (caller.calls.made, caller.calls.failed) == (count, 0)
    assert len(server.requests) == count + len(PASSING_FAULTS)


def test_a_call_that_outlasts_the_default_limit_is_not_bought_again(monkeypatch):
    monkeypatch.setattr("unhint.calling.time_limit.LONGEST", 0.5)
    with Loopback(lambda seen: Response(fault="hang")) as server:
        (reply,), _ = ask(server, wave(1))
    assert (reply.stop, len(server.requests)) == ("failed", 1)


def test_the_timeout_can_be_set(monkeypatch):
    monkeypatch.setenv("UNHINT_TIMEOUT", "0.01")
    with Loopback(lambda seen: Response(fault="hang")) as server:
        (reply,), _ = ask(server, wave(1))
    assert reply.stop == "failed"
    assert "no reply in" in reply.detail


def test_retry_after_is_read_in_every_form():
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert retry_after({"retry-after": "1.5"}) == 1.5
    assert 50 < retry_after({"retry-after": formatdate(time.time() + 60, usegmt=True)}) <= 60
    assert [retry_after({"retry-after": odd}) for odd in ("soon", "nan", "-1")] == [None] * 3


@pytest.mark.parametrize("status", [429, 500])
def test_a_call_gets_eight_attempts_and_is_asked_again_only_by_the_next_command(status):
    with Loopback(lambda seen: error(status, "broken")) as server:
        with Caller(CallSettings(server.openai_url)) as caller:
            (reply,) = caller.ask(wave(1))
            assert caller.ask(wave(1)) == [reply]
        assert len(server.requests) == 8
        server.script = echo
        assert texts(ask(server, wave(1))[0]) == questions(1)
    assert (reply.text, reply.stop, caller.calls.failed) == (None, "failed", 1)
    assert caller.first_failure == f"openai/m: HTTP {status}: broken"


@pytest.mark.parametrize(
    "rejection",
    [
        error(400, "This model's maximum context length is 8192. Lower max_tokens."),
        error(400, "prompt is too long: 250000 tokens > 200000 maximum"),
        error(400, "The contents are not filtered.", code="content_filter_error"),
        error(400, "Words that nobody has seen before."),
        error(413, "Too big."),
        error(429, "Request too large for m on tokens per min"),
    ],
)
def test_a_rejection_of_one_case_fails_that_case_alone(rejection):
    with Loopback(lambda seen: rejection if number(seen) == 0 else seen.last) as server:
        replies, caller = ask(server, wave(10, max_tokens=5), concurrency=1)
    assert texts(replies) == [None, *questions(10)[1:]]
    assert (replies[0].stop, caller.stopped, len(server.requests)) == ("failed", None, 10)


def test_cases_that_are_rejected_again_on_a_rerun_do_not_blame_the_settings():
    with Loopback(lambda seen: error(400, "Odd.") if number(seen) >= 4 else "ok") as server:
        failed = [ask(server, wave(14), concurrency=1)[1].calls.failed for _ in range(2)]
    assert failed == [10, 10]


@pytest.mark.parametrize("model", BOTH_APIS)
@pytest.mark.parametrize(
    ("rejection", "most_requests"),
    [
        (error(401, "Wrong key"), 4),
        (error(403, "Not in your region"), 4),
        (error(404, "No model called m"), 4),
        (error(400, "`temperature` is deprecated for this model"), 4),
        (error(400, "Words that nobody has seen before"), 10),
    ],
)
def test_wrong_settings_cost_few_requests(model, rejection, most_requests):
    with Loopback(lambda seen: rejection) as server, pytest.raises(ModelError) as raised:
        ask(server, wave(500, model, temperature=0), concurrency=64)
    assert rejection.text in str(raised.value)
    assert len(server.requests) <= most_requests


@pytest.mark.parametrize(
    "refusal",
    [
        error(429, "You exceeded your quota", code="insufficient_quota"),
        error(400, "Your credit balance is too low"),
        error(429, "Daily limit", retry_after=86400),
        Response(
            status=429, body={"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}
        ),
    ],
)
def test_running_out_of_quota_stops_the_run_and_keeps_what_was_in_flight(refusal):
    def script(seen):
        return Response(seen.last, delay=0.1) if number(seen) < 3 else refusal

    with Loopback(script) as server:
        replies, caller = ask(server, wave(50))
        assert texts(replies) == questions(3) + [None] * 47
        assert f"HTTP {refusal.status}" in caller.stopped
        assert len(server.requests) == 4


def test_a_server_that_is_not_there_is_reported_soon():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        with Caller(CallSettings(url)) as caller, pytest.raises(ModelError, match="cannot reach"):
            caller.ask(wave(2000))


def test_an_outage_stops_the_run_without_trying_every_call():
    with Loopback(lambda seen: error(500, "down for repairs")) as server:
        replies, caller = ask(server, wave(2000))
    assert "down for repairs" in caller.stopped
    assert replies[-1] is None
    assert len(Counter(seen.last for seen in server.requests)) < 60


@pytest.mark.parametrize("model", BOTH_APIS)
def test_a_status_line_in_latin_1_fails_the_call_and_not_the_command(model):
    class Gateway(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(502, "Passerelle défaillante")

    with HTTPServer(("127.0.0.1", 0), Gateway) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            with Caller(CallSettings(f"http://127.0.0.1:{server.server_port}/v1")) as caller:
                [reply] = caller.ask(wave(1, model))
        finally:
            server.shutdown()
    assert reply.stop == "failed"
