"""The store of replies: its formats, and what it does when it cannot be trusted."""

import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from calling.support import STORE, ask, wave
from loopback import Loopback

from unhint.calling.caller import Caller, CallSettings
from unhint.core import Call, Message, Reply, Request
from unhint.errors import InputError
from unhint.store import replies
from unhint.store.replies import ReplyStore, key_of

FORMAT_1 = Path(__file__).with_name("store-format-1.sqlite")
RECORDED_CALLS = [
    Call(model, "c1", 2, Request((Message("user", "Да?"),), {"temperature": 0.5, "seed": 1}))
    for model in ("openai/m", "anthropic/m")
]


def from_format_1():
    # The stored calls were made to this address. With no calls allowed, nothing is sent to it.
    with Caller(CallSettings("http://127.0.0.1:8000/v1", max_calls=0)) as caller:
        return caller.ask(RECORDED_CALLS)


@pytest.fixture
def format_1():
    STORE.parent.mkdir()
    shutil.copy(FORMAT_1, STORE)


def test_a_store_of_format_1_still_answers(format_1):
    assert from_format_1() == [Reply("Да.", "complete", "stop", "Hm.", 7, 3, 0.25)] * 2


def test_a_later_format_is_reached_by_its_own_steps_alone(format_1, monkeypatch):
    step = ("ALTER TABLE replies ADD COLUMN later TEXT",)
    monkeypatch.setattr(replies, "MIGRATIONS", (*replies.MIGRATIONS, step))
    monkeypatch.setattr(replies, "FORMAT", replies.FORMAT + 1)
    assert from_format_1()[0].text == "Да."
    with closing(sqlite3.connect(STORE)) as database:
        assert database.execute("SELECT later FROM replies").fetchall() == [(None,)] * 2


def test_a_reply_comes_back_whole_and_the_first_one_stands():
    reply = Reply("007\0", "truncated", "length", "", 1, 0, 0.0, {"yes": -0.1, "no": -math.inf})
    with closing(ReplyStore()) as store:
        assert store.add(key_of(1), "local/m", reply)
        assert not store.add(key_of(1), "local/m", Reply("second"))
        assert store.find([key_of(1), key_of(2)]) == {key_of(1): reply}
    assert STORE.with_name(".gitignore").read_text() == "*\n"


def change(statement):
    with closing(sqlite3.connect(STORE, isolation_level=None)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda: STORE.write_bytes(b"not a database" * 100), "is damaged"),
        (lambda: STORE.write_bytes(STORE.read_bytes()[:5000]), "is damaged"),
        (lambda: STORE.write_bytes(STORE.read_bytes()[:4096].ljust(20480, b"x")), "is damaged"),
        (lambda: change("DROP TABLE replies"), "is damaged"),
        (lambda: change("PRAGMA application_id = 7"), "other program's"),
        (lambda: change("PRAGMA user_version = 99"), "format 99.*Upgrade"),
    ],
)
def test_a_damaged_or_newer_store_is_named_and_left_as_it_is(format_1, harm, message):
    harm()
    before = STORE.read_bytes()
    with Loopback() as server, pytest.raises(InputError, match=f"replies.sqlite.*{message}"):
        ask(server, wave(2))
    assert STORE.read_bytes() == before
    assert not server.requests


def test_nothing_is_paid_for_where_nothing_can_be_stored():
    STORE.parent.write_text("a file in the folder's place")
    with Loopback() as server, pytest.raises(InputError, match="Cannot keep replies"):
        ask(server, wave(2))
    assert not server.requests


def test_sending_stops_while_there_is_still_room_for_the_calls_in_flight(monkeypatch):
    usage = shutil.disk_usage(".")
    with Loopback() as server, monkeypatch.context() as patch:
        free = lambda: usage.total * (len(server.requests) < 10)  # noqa: E731
        patch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=free()))
        assert "is full" in ask(server, wave(200), concurrency=4)[1].stopped
        patch.undo()
        assert all(ask(server, wave(200))[0])
    assert len(server.requests) == 200
