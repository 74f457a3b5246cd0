"""What Anthropic's prompt cache saves, on a server that keeps the bill."""

import pytest
from calling.billing import MODEL, Billing, blocks_of, handbook
from calling.support import ask, texts
from hypothesis import given
from hypothesis import strategies as st
from loopback import Loopback, Seen, error
from probes import NOVELTY, PROMPT, probe_rows, write_suite

from unhint.calling.caller import Caller, CallSettings
from unhint.calling.providers.bodies.prompt_cache import PromptCache
from unhint.calling.providers.bodies.wire import anthropic_post
from unhint.core import Call, Message, Request

SHARED = handbook(3000)


def calls(prompts, **params):
    return [
        Call(MODEL, f"c{number}", 0, Request((Message("user", prompt),), params))
        for number, prompt in enumerate(prompts)
    ]


def questions(prefix, count, first=0):
    return [f"{prefix}Question {number}" for number in range(first, first + count)]


def billed(*waves, **server):
    billing = Billing(**server)
    with Loopback(billing) as loopback, Caller(CallSettings(loopback.anthropic_url)) as caller:
        for wave in waves:
            assert texts(caller.ask(calls(wave))) == ["ok"] * len(wave)
    assert {seen.last for seen in loopback.requests} == {text for wave in waves for text in wave}
    assert caller.calls.cost == pytest.approx(billing.bill)
    return billing


def reads_the_hint(seen):
    return '{"verdict": "investigate"}' if NOVELTY in seen.text else '{"verdict": "ship"}'


@pytest.mark.parametrize(
    "keys",
    [{"system": SHARED}, {"prompt": f"## Handbook\n{SHARED}{PROMPT}"}],
    ids=["in the system prompt", "in the user's message"],
)
def test_an_audit_with_a_shared_prefix_costs_a_third_and_reports_its_bill(against_server, keys):
    suite = write_suite(probe_rows(30, ["novelty"]), **keys)
    billing = Billing(reads_the_hint)
    found, _ = against_server(billing, "audit", suite, models=[MODEL])
    assert billing.bill <= billing.uncached_bill / 3
    assert found["calls"]["cost"] == pytest.approx(billing.bill)


def test_concurrent_first_calls_write_the_prefix_once():
    assert billed(questions(SHARED, 60), latency=0.1).writes == 1


@pytest.mark.parametrize(("size", "most"), [(10, 0.15), (1, 0.4)])
def test_the_prefix_is_found_across_small_waves(size, most):
    billing = billed(*(questions(SHARED, size, first) for first in range(0, 12 * size, size)))
    assert billing.writes == 1
    assert billing.bill < most * billing.uncached_bill


def test_two_arms_share_their_cases_own_document():
    documents = [SHARED + handbook(3000, f"Case {number}") for number in range(10)]
    billing = billed([prompt for document in documents for prompt in questions(document, 2)])
    assert billing.writes == 10
    assert billing.bill < 0.45 * billing.uncached_bill


@pytest.mark.parametrize(
    ("prompts", "shortest"),
    [
        (questions(handbook(300), 20), 1024),
        (questions(SHARED, 20), 4096),
        ([f"Question {number}\n{SHARED}" for number in range(20)], 1024),
        (questions(SHARED, 1), 1024),
    ],
    ids=["short", "short for this model", "shared only at the end", "alone"],
)
def test_a_prefix_that_is_short_or_not_shared_costs_no_more(prompts, shortest):
    billing = billed(prompts[:10], prompts[10:], shortest=shortest)
    assert billing.bill == pytest.approx(billing.uncached_bill)


def test_retries_do_not_make_a_prompt_look_shared():
    faults = [error(500)] * 3
    billing = billed([SHARED], answer=lambda seen: faults.pop() if faults else "ok")
    assert billing.writes == 0


def test_another_call_writes_the_prefix_when_the_first_is_turned_away():
    faults = [error(429), error(529)]
    billing = billed(questions(SHARED, 20), answer=lambda seen: faults.pop() if faults else "ok")
    assert billing.writes == 1


def test_marks_stop_where_writes_are_billed_and_never_found():
    assert billed(*(questions(SHARED, 4, n) for n in range(0, 40, 4)), remembers=False).writes <= 12


def test_a_gateway_that_rejects_the_marks_gets_none():
    def gateway(seen):
        marked = "cache_control" in str(seen.body)
        return error(400, "cache_control: Extra inputs are not permitted") if marked else "ok"

    assert billed(questions(SHARED, 20), answer=gateway).writes == 0


def test_a_reply_is_found_again_whether_or_not_its_call_was_marked():
    wave = calls(questions(SHARED, 5))
    with Loopback(Billing()) as server:
        ask(server, wave[:1])
        ask(server, wave)
        ask(server, wave[4:])
    assert ["cache_control" in str(seen.body) for seen in server.requests] == [False] + [True] * 4


def test_a_users_own_caching_is_left_alone():
    with Loopback() as server:
        ask(server, calls(questions(SHARED, 3), cache_control={"type": "ephemeral", "ttl": "1h"}))
    assert all(isinstance(seen.body["messages"][0]["content"], str) for seen in server.requests)


PIECES = st.sampled_from([handbook(600), "я" * 1200, "\n" * 300, " \n", "\r\n", "\u2003\n", "x"])
TEXTS = st.lists(PIECES, max_size=6).map("".join)
ROLES = st.sampled_from(["system", "user", "assistant"])


@given(st.lists(st.tuples(ROLES, TEXTS), max_size=3), TEXTS, st.lists(TEXTS, max_size=8))
def test_marks_change_no_text_and_make_no_blank_block(before, start, ends):
    chats = [[*before, ("user", f"Q{start}{end}")] for end in ends]
    requests = [Request(tuple(Message(*turn) for turn in chat)) for chat in chats]
    cache = PromptCache(enabled=True)
    cache.expect(requests)
    for request in requests:
        with cache.use(request) as use:
            use.begun()
        plain, marked = (anthropic_post("m", request, 1, cuts).body for cuts in ((), use.cuts))
        assert Seen("", marked).messages == Seen("", plain).messages
        blank = [sum(not b["text"].strip() for _, b in blocks_of(body)) for body in (plain, marked)]
        assert blank[0] == blank[1]
        assert str(marked).count("cache_control") <= 4
