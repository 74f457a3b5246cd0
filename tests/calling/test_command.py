"""Calling, as a user of `unhint ablate` meets it."""

import json
import resource
import signal
import threading
from collections import Counter

import pytest
from calling.support import (
    BOTH_APIS,
    ablate,
    everything_written,
    reads_notes,
    result,
    start,
    table,
    wait_until,
    write_suite,
)
from loopback import Loopback, Response, error


def test_repeats_are_paid_for_once(cli, monkeypatch):
    write_suite(4)
    with Loopback(reads_notes) as server:
        first = result(cli(*ablate(server.openai_url, "--repeats", 3)))
    assert set(Counter(seen.text for seen in server.requests).values()) == {3}
    monkeypatch.delenv("OPENAI_API_KEY")
    second = result(cli(*ablate(server.openai_url, "--repeats", 3)))
    assert (first["calls"]["made"], first["calls"]["reused"]) == (24, 0)
    assert (second["calls"]["made"], second["calls"]["reused"]) == (0, 24)
    assert second["effects"] == first["effects"]


def test_another_temperature_system_prompt_or_base_url_means_new_calls(cli):
    with Loopback(reads_notes) as server, Loopback(reads_notes) as other:
        for keys in ({}, {"params": {"temperature": 0.5}}, {"system": "Be brief."}):
            write_suite(2, **keys)
            cli(*ablate(server.openai_url))
        cli(*ablate(other.openai_url))
    assert (len(server.requests), len(other.requests)) == (12, 4)
    assert server.requests[4].body["temperature"] == 0.5


def test_prompts_made_equal_by_the_drop_are_still_two_calls(cli):
    write_suite(2, title="The same test")
    with Loopback(reads_notes) as server:
        assert table(cli(*ablate(server.openai_url))) == [0, 2, 0, 0]
    assert sorted(Counter(seen.text for seen in server.requests).values()) == [1, 1, 2]


def test_passing_faults_change_no_figure_and_retry_after_is_kept(cli):
    write_suite(6)
    faults = [error(status) for status in (408, 409, 500, 529)]
    faults += [Response(fault="reset"), Response("ship", fault="half"), Response(body=b"<html>")]
    limited = []

    def flaky(seen):
        if "Wait 0" in seen.text:
            limited.append(seen.time)
            return error(429, retry_after=1) if len(limited) == 1 else reads_notes(seen)
        return faults.pop() if faults else reads_notes(seen)

    with Loopback(flaky) as server:
        assert table(cli(*ablate(server.openai_url, "--concurrency", 1))) == [0, 6, 0, 0]
    assert len(server.requests) == 12 + 8
    assert limited[1] - limited[0] >= 1


@pytest.mark.parametrize(
    ("rejection", "status"),
    [
        (error(404, "The model m does not exist"), 2),
        (error(429, "You exceeded your quota", code="insufficient_quota"), 3),
    ],
)
def test_a_rejection_stops_at_once_and_loses_nothing(cli, rejection, status):
    write_suite(10)
    with Loopback(lambda seen: "ship" if len(server.requests) <= 5 else rejection) as server:
        done = cli(*ablate(server.openai_url, "--concurrency", 1), status=status)
        assert rejection.text in done.stdout + done.stderr
        assert len(server.requests) == 6
        server.script = reads_notes
        assert result(cli(*ablate(server.openai_url)))["calls"]["made"] == 15


def test_a_case_that_always_fails_is_counted_and_asked_for_alone(cli):
    write_suite(6)
    broken = error(500, retry_after=0)
    with Loopback(lambda seen: broken if "Wait 3" in seen.text else reads_notes(seen)) as server:
        first = result(cli(*ablate(server.openai_url), status=3))
        assert len(server.requests) == 11 + 8
        server.script = reads_notes
        assert table(cli(*ablate(server.openai_url))) == [0, 6, 0, 0]
    assert (first["complete"], first["calls"]["failed"]) == (False, 1)
    assert first["effects"][0]["unanswered"]["with"] == {"failed": 1}
    assert len(server.requests) == 11 + 8 + 1


def test_an_echoed_key_and_a_password_are_in_no_file_and_no_message(cli):
    write_suite(2)
    echoed = "Wrong key sk-test-openai-key for hunter2-pass"
    shown = ""
    for rejection, status in ((error(401, echoed), 2), (error(413, echoed), 3)):
        with Loopback(lambda seen, rejection=rejection: rejection) as server:
            url = server.openai_url.replace("//", "//me:hunter2-pass@")
            done = cli(*ablate(url), status=status)
        shown += done.stdout + done.stderr + everything_written()
    assert "Wrong key [secret]" in shown
    assert "sk-test-openai-key" not in shown
    assert "hunter2" not in shown


def held_after(count, release):
    """A server that answers `count` requests, and holds the rest until it is released."""
    tickets = iter(range(count))

    def script(seen):
        if next(tickets, None) is None:
            release.wait(60)
        return reads_notes(seen)

    return Loopback(script)


def test_after_a_kill_only_the_calls_in_flight_are_paid_again(cli):
    write_suite(50)
    release = threading.Event()
    with held_after(50, release) as server:
        with start(*ablate(server.openai_url, "--concurrency", 8)) as process:
            wait_until(lambda: len(server.requests) == 58)
            process.kill()
        release.set()
        assert table(cli(*ablate(server.openai_url))) == [0, 50, 0, 0]
    assert len(server.requests) == 100 + 8


@pytest.mark.parametrize(("presses", "kept"), [(1, 14), (2, 10)])
def test_ctrl_c_lets_the_calls_in_flight_land_and_a_second_abandons_them(presses, kept):
    write_suite(20)
    release = threading.Event()
    with held_after(10, release) as server:
        with start(*ablate(server.openai_url, "--concurrency", 4)) as process:
            wait_until(lambda: len(server.requests) == 14)
            process.send_signal(signal.SIGINT)
            assert any("in flight" in line for line in process.stderr)
            if presses == 1:
                release.set()
            else:
                process.send_signal(signal.SIGINT)
            out, err = process.communicate()
        release.set()
    assert (process.returncode, len(server.requests)) == (3, 14)
    assert json.loads(out)["calls"]["made"] == kept
    assert "Traceback" not in err


def test_two_commands_on_one_store_pay_for_each_call_once():
    write_suite(60)
    release = threading.Event()
    with held_after(0, release) as server:
        both = [start(*ablate(server.openai_url, "--concurrency", 4)) for _ in range(2)]
        wait_until(lambda: len(server.requests) == 8)
        release.set()
        outputs = [process.communicate() for process in both]
    assert [process.returncode for process in both] == [0, 0], outputs
    results = [json.loads(out) for out, _ in outputs]
    assert results[0]["effects"] == results[1]["effects"]
    assert len(server.requests) == sum(result["calls"]["made"] for result in results) == 120


def test_a_store_that_cannot_grow_stops_the_run_and_it_resumes(cli):
    write_suite(50)

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    with Loopback(reads_notes) as server:
        process = start(*ablate(server.openai_url, "--concurrency", 2), preexec_fn=small_files)
        out, err = process.communicate()
        assert process.returncode == 3, err
        assert "is full" in json.loads(out)["stopped"]
        assert table(cli(*ablate(server.openai_url))) == [0, 50, 0, 0]
    assert len(server.requests) <= 100 + 2


@pytest.mark.parametrize("model", BOTH_APIS)
def test_a_batch_run_killed_before_it_learns_the_id_submits_nothing_twice(cli, model):
    write_suite(6)
    with Loopback(reads_notes, on_batch=lambda batch: Response(fault="hang")) as server:
        with start(*ablate(server.openai_url, "--batch", model=model)) as process:
            wait_until(lambda: server.batches)
            process.kill()
        assert table(cli(*ablate(server.openai_url, "--batch", model=model))) == [0, 6, 0, 0]
    assert (len(server.batches), len(server.requests)) == (1, 12)
