"""The pace against simulated limits, on a simulated clock."""

import random

import pytest

from unhint.calling.throttle import Pace

FASTEST = 1000


def accepted_in_a_minute(admits):
    now, accepted, rejected, pace = 0.0, 0, 0, Pace(0.0)
    while now < 60:
        pace.sent(now)
        if admits(now):
            accepted += 1
        else:
            rejected += now > 5
            pace.rejected(retry_after=1)
        now += 1 / min(pace.rate, FASTEST)
    return accepted, rejected


def bucket(rate):
    state = {"tokens": rate(0), "at": 0.0}

    def admits(now):
        state["tokens"] = min(rate(now), state["tokens"] + (now - state["at"]) * rate(now))
        state["at"] = now
        if admitted := state["tokens"] >= 1:
            state["tokens"] -= 1
        return admitted

    return admits


@pytest.mark.parametrize("limit", [5, 50, 400])
def test_it_settles_just_above_a_limit(limit):
    accepted, rejected = accepted_in_a_minute(bucket(lambda now: limit))
    assert accepted > 0.95 * 60 * limit
    assert rejected < 0.4 * accepted


def test_it_speeds_up_when_the_limit_is_raised():
    accepted, _ = accepted_in_a_minute(bucket(lambda now: 10 if now < 20 else 100))
    assert accepted > 0.85 * (20 * 10 + 40 * 100)


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5])
def test_rejections_that_slowing_down_would_not_cure_do_not_starve_the_run(share):
    chance = random.Random(0)
    accepted, _ = accepted_in_a_minute(lambda now: chance.random() > share)
    assert accepted > 0.5 * 60 * FASTEST * (1 - share)
