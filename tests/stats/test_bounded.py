"""Numeric scores. `python tests/stats/test_bounded.py 2000` prints the simulation at that size."""

import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from unhint.stats.bounded import bounded_interval, bounded_p
from unhint.stats.sequential import anytime_interval, anytime_p

# How to draw differences, and their true mean.
SHAPES = {
    "a rare loss cancels small gains": (lambda r, n: np.where(r.random(n) < 0.05, -0.95, 0.05), 0),
    "a common loss cancels gains": (lambda r, n: np.where(r.random(n) < 0.25, -0.9, 0.3), 0),
    "skewed both sides": (lambda r, n: r.beta(4, 0.4, n) - r.beta(40, 4, n), 0),
    "a rare fall": (lambda r, n: 0.9 * (r.random(n) < 0.12), 0.108),
    "a judge near its ceiling": (
        lambda r, n: (r.binomial(4, 0.95, n) - r.binomial(4, 0.7, n)) / 4,
        0.25,
    ),
}


def alone(differences):
    return Counter((float(each), 1) for each in differences)


def drawn(rng, shape, clusters, largest):
    """A cluster's cases all move alike, which is the hardest kind."""
    sizes = rng.integers(1, largest + 1, clusters)
    return Counter(zip(map(float, shape(rng, clusters) * sizes), map(int, sizes), strict=True))


def error_rates(name, clusters, largest, runs, seed, waves=None):
    """How often the interval misses and the test rejects, at once or after any of the waves."""
    (shape, truth), rng = SHAPES[name], np.random.default_rng(seed)
    test, interval = (anytime_p, anytime_interval) if waves else (bounded_p, bounded_interval)
    errors = np.zeros(2)
    for _ in range(runs):
        seen, looks = Counter(), []
        for _ in range(waves or 1):
            seen += drawn(rng, shape, clusters, largest)
            low, high = interval(seen, largest)
            looks.append((not low <= truth <= high, test(seen, largest) <= 0.05))
        errors += np.any(looks, axis=0)
    return errors / runs


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize(("clusters", "largest", "waves"), [(15, 1, 0), (25, 5, 0), (8, 3, 4)])
def test_skewed_scores_keep_the_error_rate(name, clusters, largest, waves):
    missed, rejected = error_rates(name, clusters, largest, 40, 1, waves)
    assert missed <= 0.1
    assert SHAPES[name][1] or rejected <= 0.1


def test_small_gains_that_fool_a_t_test_prove_nothing():
    gains = np.linspace(0.04, 0.06, 20)  # a third of the samples of the first shape are like this
    assert stats.ttest_1samp(gains, 0).pvalue < 1e-6
    assert bounded_p(alone(gains), 1) > 0.5


@given(st.integers(0, 200), st.integers(1, 200), st.integers(0, 50))
def test_passes_and_fails_give_mcnemars_p(falls, rises, stays):
    exact = stats.binomtest(falls, falls + rises).pvalue
    found = bounded_p(alone([1] * falls + [-1] * rises + [0] * stays), 1)
    assert 0.99 * exact <= found <= 1.1 * exact


@pytest.mark.parametrize("passed", [0, 3, 17, 20])
def test_one_arms_passes_give_the_clopper_pearson_interval(passed):
    found = bounded_interval(alone([1] * passed + [0] * (20 - passed)), 1, lowest=0)
    assert found == pytest.approx(stats.binomtest(passed, 20).proportion_ci(), abs=0.002)


def test_the_formula_agrees_with_drawing_the_weights():
    rng = np.random.default_rng(2)
    seen = drawn(rng, SHAPES["a judge near its ceiling"][0], 12, 3)
    totals, sizes = np.array([*seen.elements(), (-3, 3)]).T
    weights = rng.exponential(size=(100_000, len(totals)))
    low = np.quantile(weights @ totals / (weights @ sizes), 0.025)
    assert bounded_interval(seen, 3)[0] == pytest.approx(low, abs=0.01)


def test_many_cases_give_the_t_interval():
    differences = SHAPES["skewed both sides"][0](np.random.default_rng(3), 5000)
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    assert bounded_interval(alone(differences), 1) == pytest.approx(expected, abs=4e-4)


if __name__ == "__main__":
    for design in [(10, 1, 0), (30, 1, 0), (200, 1, 0), (12, 8, 0), (60, 8, 0), (10, 3, 8)]:
        for name in SHAPES:
            missed, rejected = error_rates(name, *design[:2], int(sys.argv[1]), 7, design[2])
            print(design, f"{name}: missed {missed:.1%}, rejected {rejected:.1%}", flush=True)
