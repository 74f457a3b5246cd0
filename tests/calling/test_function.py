"""`python/FILE.py:FUNCTION`."""

import os
import signal
from pathlib import Path

import pytest
from calling.support import ask, questions, texts, wave

from unhint.calling.caller import Caller
from unhint.errors import InputError

MODEL = "python/model.py:answer"


def answers(source, count=3, **params):
    Path("model.py").write_text(source)
    return ask(None, wave(count, MODEL, **params))


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_it_gets_the_messages_and_its_params_if_it_takes_them(kind):
    replies, _ = answers(f"{kind} answer(messages): return messages[-1]['content']")
    assert texts(replies) == questions(3)
    replies, _ = answers(f"{kind} answer(messages, params): return str(params)", 1, seed=7)
    assert texts(replies) == ["{'seed': 7}"]


def test_async_functions_run_together():
    source = """
import asyncio
meeting = asyncio.Barrier(3)
async def answer(messages):
    await asyncio.wait_for(meeting.wait(), 30)
    return "met"
"""
    assert texts(answers(source)[0]) == ["met"] * 3


def test_replies_are_reused_until_the_file_changes():
    source = "from unhint.core import Reply\ndef answer(messages): return Reply('a', cost=0.5)"
    assert answers(source)[1].calls.cost == 1.5
    assert answers(source)[1].calls.reused == 3
    assert texts(answers(source.replace("'a'", "'b'"))[0]) == ["b"] * 3


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ("1 / 0", "answer raised ZeroDivisionError: division by zero (line 2)"),
        ("return None", "answer returned NoneType, not a string"),
        ("raise OSError('sk-test-openai-key')", "answer raised OSError: [secret] (line 2)"),
    ],
)
def test_an_exception_is_a_failed_call(kind, body, detail):
    replies, caller = answers(f"{kind} answer(messages):\n    {body}")
    assert {(reply.stop, reply.detail) for reply in replies} == {("failed", detail)}
    assert caller.calls.failed == 3


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def other(messages): ...", "no function named answer"),
        ("def answer(): ...", r"must take \(messages\)"),
        ("import not_installed", "ModuleNotFoundError.*line 1"),
        ("def answer(:", "SyntaxError"),
    ],
)
def test_a_file_that_cannot_answer_is_bad_input(source, cause):
    with pytest.raises(InputError, match=cause):
        answers(source)


def test_what_it_prints_stays_out_of_the_result(capsys):
    answers("def answer(messages): print('debugging'); return 'a'", 1)
    assert capsys.readouterr() == ("", "debugging\n")


def test_ctrl_c_keeps_the_reply_under_way_and_asks_for_no_more():
    source = "import signal\ndef answer(messages): signal.raise_signal(signal.SIGINT); return 'a'"
    replies, caller = answers(source)
    assert texts(replies) == ["a", None, None]
    assert "Ctrl-C" in caller.stopped
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_between_waves_stops_the_run_and_a_second_one_is_raised():
    Path("model.py").write_text("def answer(messages): return 'a'")
    with Caller() as caller:
        caller.ask(wave(1, MODEL))
        os.kill(os.getpid(), signal.SIGINT)
        assert texts(caller.ask(wave(2, MODEL))) == ["a", None]
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
