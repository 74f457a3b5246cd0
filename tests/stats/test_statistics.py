import json
import random
from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, fisher_exact

from unhint.stats.clustered import cluster_interval, sign_flip_p
from unhint.stats.intervals import wilson
from unhint.stats.paired import holm, mcnemar_exact, tango_interval
from unhint.stats.screening import excludes, higher_rate_p
from unhint.stats.sequential import anytime_interval, anytime_p


@pytest.mark.parametrize(
    ("table", "level", "published"),
    [
        ((4, 9, 3, 16), 0.95, (-0.027, 0.39)),  # Tango 1998, table VII
        ((43, 0, 1, 0), 0.9, (-0.096, 0.037)),  # Tango 1998, table V
        ((1, 1, 7, 12), 0.95, (-0.517, -0.026)),  # Fagerland 2014
        ((0, 30, 0, 0), 0.95, (0.773, 1.0)),
    ],
)
def test_tango_interval_is_the_published_one(table, level, published):
    assert tango_interval(table, level) == pytest.approx(published, abs=5e-4)


def test_every_published_value(public_data):
    for row in json.loads((public_data / "paired-statistics.json").read_text()):
        if row["method"] == "tango":
            found = tango_interval(row["table"], row["level"])
            assert found == pytest.approx(row["expected"], abs=5e-4)
        else:
            assert mcnemar_exact(*row["table"][1:3]) == pytest.approx(row["expected"], abs=5e-7)


@given(st.integers(0, 400), st.integers(1, 400))
def test_mcnemar_and_wilson_agree_with_scipy(first, second):
    reference = binomtest(first, first + second)
    assert mcnemar_exact(first, second) == pytest.approx(reference.pvalue, rel=1e-9)
    assert wilson(first, first + second) == pytest.approx(reference.proportion_ci(method="wilson"))


def test_holm_steps_down_and_never_decreases():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])


@given(st.lists(st.integers(-6, 6), min_size=1, max_size=9))
def test_sign_flip_counts_every_assignment_of_signs(sums):
    totals = [abs(sum(signed)) for signed in product(*((each, -each) for each in sums))]
    expected = sum(total >= abs(sum(sums)) for total in totals) / len(totals)
    assert sign_flip_p(sums) == pytest.approx(expected)


def test_agreeing_clusters_prove_no_more_than_as_many_cases():
    assert cluster_interval([0] * 30, [5] * 30) == pytest.approx(
        tango_interval((30, 0, 0, 0)), abs=1e-6
    )


@pytest.mark.parametrize(("clusters", "moved"), [(10, 0.15), (25, 0.1), (60, 0.5)])
def test_cluster_interval_covers_where_whole_clusters_move(clusters, moved):
    rng, covered = random.Random(1), 0
    for _ in range(600):
        sizes = [rng.randint(2, 10) for _ in range(clusters)]
        low, high = cluster_interval([size * (rng.random() < moved) for size in sizes], sizes)
        covered += low <= moved <= high
    assert covered / 600 >= 0.925


@pytest.mark.parametrize(
    ("falls", "rises", "size"), [(0.1, 0.1, 1), (0.35, 0.05, 1), (0.2, 0.2, 4)]
)
def test_a_look_after_every_wave_keeps_the_error_rate(falls, rises, size):
    rng, missed, alarmed = random.Random(2), 0, 0
    for _ in range(150):
        seen, ever_missed, ever_alarmed = Counter(), False, False
        for _ in range(15):
            steps = rng.choices((1, -1, 0), (falls, rises, 1 - falls - rises), k=12)
            seen.update((step * (pairs := rng.randint(1, size)), pairs) for step in steps)
            low, high = anytime_interval(seen, size)
            ever_missed |= not low <= falls - rises <= high
            ever_alarmed |= anytime_p(seen, size) <= 0.05
        missed, alarmed = missed + ever_missed, alarmed + ever_alarmed
    assert missed / 150 <= 0.05
    assert alarmed / 150 <= 0.05 if falls == rises else alarmed == 150


def test_a_slice_that_falls_by_half_is_seldom_cleared():
    rng = random.Random(5)

    def differences(falls, rises):
        return [
            (rng.choices((1, -1, 0), (falls, rises, 1 - falls - rises))[0], 1) for _ in range(96)
        ]

    for falls, rises in ((0.5, 0), (0.7, 0.2)):
        missed = sum(excludes(differences(falls, rises), 1, 0.5, 0.01) for _ in range(3000))
        assert missed <= 0.015 * 3000
    assert [excludes([(0, 1)] * pairs, 1, 0.5, 0.01) for pairs in (7, 8)] == [False, True]


@pytest.mark.parametrize("counts", [(1, 14, 0, 49), (9, 30, 4, 96), (0, 5, 3, 8)])
def test_the_higher_rate_is_fishers_test(counts):
    events, trials, others, other_trials = counts
    table = [[events, trials - events], [others, other_trials - others]]
    assert higher_rate_p(*counts) == pytest.approx(fisher_exact(table, "greater").pvalue)
