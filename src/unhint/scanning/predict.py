"""How well one field alone predicts the gold answer, on cases that the predictor has not seen."""

import math
import random
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import chdtrc
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from unhint.core import as_text
from unhint.scanning.words import words

FOLDS = 5
MAX_CLASSES = 50  # rarer answers are never predicted
MAX_TERMS = 2000
# Where many terms are surely telling, so is the field's whole wording: weaker terms are let in.
STRICT_RATE, LOOSE_RATE, MANY_TERMS = 0.05, 0.5, 10
RARE = -1

Integers = NDArray[np.int64]


def field_accuracy(
    values: Sequence[object],
    golds: Sequence[str],
    clusters: Sequence[Hashable] | None = None,
    seed: int = 0,
) -> float:
    """Cross-validated accuracy from text, numbers or categories, with clusters kept together."""
    return sum(field_hits(values, golds, clusters, seed)) / len(golds)


def field_hits(
    values: Sequence[object],
    golds: Sequence[str],
    clusters: Sequence[Hashable] | None = None,
    seed: int = 0,
) -> list[bool]:
    """For each case, whether a predictor trained on the other folds gives its gold answer."""
    ranks = {gold: rank for rank, (gold, _) in enumerate(Counter(golds).most_common(MAX_CLASSES))}
    classes = np.array([ranks.get(gold, RARE) for gold in golds])
    folds = _folds(range(len(golds)) if clusters is None else clusters, golds, seed)
    texts = [as_text(value) for value in values]
    numbers = _numbers(texts)
    features = _terms(texts) if numbers is None else numbers
    guess = _guess_from_terms if numbers is None else _guess_from_number

    # Where a field says nothing the guess is the majority answer, which has rank 0.
    guesses = np.zeros_like(classes)
    for fold in set(folds):
        train, test = (folds != fold) & (classes != RARE), folds == fold
        if len(set(classes[train])) > 1:
            guesses[test] = guess(features[train], classes[train], features[test])
    return [bool(hit) for hit in guesses == classes]


def _folds(clusters: Sequence[Hashable], golds: Sequence[str], seed: int) -> Integers:
    """Deals whole clusters in turn, answer by answer, so that the folds have a like mix."""
    members = defaultdict(list)
    for position, cluster in enumerate(clusters):
        members[cluster].append(position)
    order = list(members.values())
    random.Random(seed).shuffle(order)
    order.sort(key=lambda positions: golds[positions[0]])
    folds = np.zeros(len(golds), dtype=np.int64)
    for turn, positions in enumerate(order):
        folds[positions] = turn % FOLDS
    return folds


def _numbers(texts: Sequence[str]) -> NDArray[np.float64] | None:
    """Ranks, which are all that a tree needs, where nine values in ten are numbers."""
    numbers = np.array([_number(text) for text in texts])
    known = np.isfinite(numbers)
    if known.sum() <= 0.9 * sum(map(bool, texts)):
        return None
    _, ranks = np.unique(np.where(known, numbers, np.inf), return_inverse=True)
    return ranks.astype(np.float64).reshape(-1, 1)


def _number(text: str) -> float:
    try:
        return float(text.strip("%$€£ ").replace(",", "" if "." in text else "."))
    except ValueError:
        return math.nan


def _guess_from_number(train: Any, classes: Integers, test: Any) -> Any:
    tree = DecisionTreeClassifier(
        min_samples_leaf=3,
        max_leaf_nodes=max(32, 2 * len(set(classes))),
        min_impurity_decrease=2 / len(classes),
        random_state=0,
    )
    return tree.fit(train, classes).predict(test)


def _terms(texts: Sequence[str]) -> Any:
    """A matrix of which words and pairs of words each text has, for those that several have."""
    numbers: defaultdict[object, int] = defaultdict(count(1).__next__)
    rows = []
    for text in texts:
        # The whole value serves a category, and the length a note that is merely there or long.
        terms = [(text,), len(text).bit_length(), *words(text)]
        ids = np.array(list(map(numbers.__getitem__, terms)), dtype=np.int64)
        rows.append(np.unique(np.concatenate([ids, ids[2:-1] << 32 | ids[3:]])))
    _, columns, counts = np.unique(np.concatenate(rows), return_inverse=True, return_counts=True)
    starts = np.cumsum([0, *map(len, rows)])
    matrix: Any = csr_matrix((np.ones(len(columns), dtype=np.float32), columns, starts))
    return matrix[:, np.flatnonzero(counts > 1)].sorted_indices()


def _guess_from_terms(train: Any, classes: Integers, test: Any) -> Any:
    telling = _telling_terms(train, classes)
    if not telling.size:
        return 0
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        model = LinearSVC(max_iter=200, random_state=0).fit(train[:, telling], classes)
    return model.predict(test[:, telling])


def _telling_terms(train: Any, classes: Integers) -> NDArray[np.intp]:
    """Terms that go with the answer beyond chance, so that long text cannot drown one word."""
    is_class = (classes[:, None] == np.unique(classes)).astype(np.float64)
    observed = train.T @ is_class
    present = observed.sum(axis=1)
    usable = np.flatnonzero((present > 1) & (present < len(classes)))
    expected = np.outer(present[usable], is_class.mean(axis=0))
    chi_square = ((observed[usable] - expected) ** 2 / expected).sum(axis=1)
    chi_square /= 1 - present[usable] / len(classes)
    order = np.argsort(-chi_square, kind="stable")[:MAX_TERMS]
    best: NDArray[np.int64] = usable[order]
    p = chdtrc(is_class.shape[1] - 1, chi_square[order])
    rates = p * usable.size / (1 + np.arange(p.size))  # of false discoveries, down to each term
    if (sure := np.flatnonzero(rates <= STRICT_RATE)).size:
        kept = sure if sure[-1] < MANY_TERMS else np.flatnonzero(rates <= LOOSE_RATE)
        return best[: kept[-1] + 1]
    # A small suite cannot single out a term among thousands, so its best few are tried anyway.
    return best[: min(3, int((p < 0.01).sum()))]
