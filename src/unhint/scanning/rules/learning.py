"""Guessing each case's answer by what the cases of other folds teach."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unhint.scanning.rules.rule import Trial, is_hopeless, strength
from unhint.scanning.words import Flags, Floats, Integers, Terms

FOLDS = 5
MAX_ANSWERS = 50  # rarer ones are never guessed
MAX_CUTOFFS = 128
DISTINCT_CUTOFFS = 16  # neighbours give nearly the same rule, so they count as no more than this
MAX_COUNTS = 100_000  # terms times answers
# The strength that a word needs for a vote. Luck gives about one in fifty the first.
TELLING, FAINT = 3.0, 0.5
MANY_TERMS = 5
SILENT = -1


@dataclass(frozen=True, slots=True)
class Answers:
    names: tuple[str, ...]  # the commonest first
    classes: Integers  # for each case, its answer's place in `names`, or one past the end
    folds: Integers
    floor: Floats  # for each case, the score of a random option

    @classmethod
    def of(
        cls, golds: Sequence[str], clusters: Integers, seed: int, floor: Floats | None = None
    ) -> Answers:
        names = tuple(gold for gold, _ in Counter(golds).most_common(MAX_ANSWERS))
        places = {name: at for at, name in enumerate(names)}
        classes = np.array([places.get(gold, len(names)) for gold in golds], dtype=np.int64)
        # Whole clusters are dealt in turn, answer by answer, so that the folds have a like mix.
        _, firsts, members = np.unique(clusters, return_index=True, return_inverse=True)
        order = np.array(random.Random(seed).sample(range(len(firsts)), len(firsts)))
        order = order[np.argsort(classes[firsts[order]], kind="stable")]
        folds = np.argsort(order)[members] % FOLDS
        return cls(names, classes, folds, np.zeros(len(golds)) if floor is None else floor)

    def rates(self, among: Flags) -> Floats:
        counts = np.bincount(self.classes[among], minlength=len(self.names) + 1)
        return counts[:-1] / max(int(among.sum()), 1)

    def taught(self, terms: Terms, size: int) -> Integers:
        """By fold, term and answer, the cases outside that fold. The last fold leaves none out."""
        width = len(self.names) + 1
        cells = (self.folds[terms.rows] * size + terms.ids) * width + self.classes[terms.rows]
        counts = np.bincount(cells, minlength=(FOLDS + 1) * size * width).reshape(-1, size, width)
        taught: Integers = counts.sum(axis=0) - counts
        return taught

    def trial(
        self, guesses: Integers, among: Flags, searched: float = 1, *, is_mutual: bool = False
    ) -> Trial:
        """Chance is the best of: the same guesses at random, the commonest answer, any option."""
        speaks = among & (guesses != SILENT)
        chances = [0.0]
        if speaks.any():
            rates = self.rates(among)
            chances += [rates[guesses[speaks]].mean(), self.floor[speaks].mean()]
            if (guesses[speaks] != rates.argmax()).any():
                chances.append((self.classes[speaks] == rates.argmax()).mean())
        hits = speaks & (guesses == self.classes)
        return Trial(speaks, hits, float(max(chances)), searched, is_mutual)


class Split(NamedTuple):
    cutoff: float
    below: str | None  # the answer at or below the cut-off; None where the rule is silent
    above: str | None
    trial: Trial
    telling: Flags  # the cases that the rule gets right as it is worded


def split(
    values: Floats, among: Flags, answers: Answers, searched: float = 1, *, only_above: bool = False
) -> Split | None:
    """The best cut-off, with an answer for one side of it or for both.

    With `only_above`, the side below never speaks alone.
    """
    rows = np.flatnonzero(among)
    ordered = np.sort(values[rows])
    cutoffs = ordered[:-1][ordered[:-1] < ordered[1:]]
    if not cutoffs.size:
        return None
    cutoffs = cutoffs[:: -(-len(cutoffs) // MAX_CUTOFFS)]
    bins = np.searchsorted(cutoffs, values)
    upto = answers.taught(Terms(rows, bins[rows]), len(cutoffs) + 1).cumsum(axis=1)
    sides = np.stack([upto[:, :-1], upto[:, -1:] - upto[:, :-1]])  # side, fold, cut-off, answer
    labels, hits, sizes = sides[..., :-1].argmax(-1), sides[..., :-1].max(-1), sides.sum(-1)
    rates = answers.rates(among)
    commonest = sides[..., rates.argmax()] / np.maximum(sizes, 1) * (labels != rates.argmax())
    one = strength(hits, sizes, np.maximum(rates[labels], commonest))
    both = strength(hits.sum(0), sizes.sum(0), rates.max()) * (labels[0] != labels[1])
    ways = np.stack([both, one[1], one[0]])
    way = int(ways[: 2 if only_above else 3, -1].max(axis=1).argmax())
    searched *= 3 * min(len(cutoffs), DISTINCT_CUTOFFS) * len(answers.names)
    if is_hopeless(ways[way, -1].max(), searched):
        return None
    chosen = ways[way].argmax(axis=1)
    said = labels[:, np.arange(FOLDS + 1), chosen]
    if way:
        said[way - 1] = SILENT
    guesses = said[(bins > chosen[answers.folds]).astype(int), answers.folds]
    below, above = (None if label == SILENT else answers.names[label] for label in said[:, -1])
    worded = said[(bins > chosen[-1]).astype(int), -1] == answers.classes
    trial = answers.trial(guesses, among, searched)
    return Split(float(cutoffs[chosen[-1]]), below, above, trial, worded)


class Counts(NamedTuple):
    terms: Terms  # those that several cases have, numbered anew
    ids: Integers  # their old numbers
    taught: Integers


def count_terms(terms: Terms, answers: Answers) -> Counts | None:
    holders = np.bincount(terms.ids)
    ids = np.flatnonzero(holders > 1)
    if not ids.size:
        return None
    ids = ids[np.argsort(-holders[ids], kind="stable")[: MAX_COUNTS // (len(answers.names) + 1)]]
    numbers = np.full(len(holders), -1)
    numbers[ids] = np.arange(len(ids))
    renumbered = numbers[terms.ids]
    kept = Terms(terms.rows, renumbered).where(renumbered >= 0)
    return Counts(kept, ids, answers.taught(kept, len(ids)))


def recall(counts: Counts, answers: Answers) -> Integers:
    """Where each case has one term, the usual answer of the other cases that have it."""
    rows, ids = counts.terms
    seen = counts.taught[answers.folds[rows], ids, :-1]
    guesses = np.full(len(answers.classes), SILENT)
    guesses[rows] = np.where(seen.any(axis=1), seen.argmax(axis=1), SILENT)
    return guesses


def leanings(counts: Counts, among: Flags, answers: Answers) -> Floats:
    """By term and answer, how strongly the one goes with the other in all the cases."""
    seen = counts.taught[-1]
    return strength(seen[:, :-1], seen.sum(axis=1, keepdims=True), answers.rates(among))


def vote(counts: Counts, among: Flags, answers: Answers) -> Floats:
    """By case and answer, how likely the case's terms make it.

    Only telling terms vote, so that long text cannot drown one. But where many tell, so does the
    whole wording, and the faint ones are let in.
    """
    sure = leanings(counts, among, answers).max(axis=1) > TELLING + np.log(len(counts.ids)) / 2
    return _naive_bayes(counts, among, answers, FAINT if sure.sum() >= MANY_TERMS else TELLING)


def _naive_bayes(counts: Counts, among: Flags, answers: Answers, bar: float) -> Floats:
    rows = np.flatnonzero(among)
    sizes = answers.taught(Terms(rows, np.zeros_like(rows)), 1)[:FOLDS]
    cases = np.maximum(sizes.sum(-1, keepdims=True), 1)
    # A term of two cases teaches one from the other, and most terms have no more.
    usual = counts.taught[-1].sum(-1) > 2
    seen, sizes = counts.taught[:FOLDS, usual], sizes[..., :-1]
    holders, seen = seen.sum(-1, keepdims=True), seen[..., :-1]
    tells = strength(seen, holders, sizes / cases).max(-1, keepdims=True, initial=0) >= bar
    shares = (seen + 0.5 * (holders + 0.5) / (cases + 1) * len(answers.names)) / (
        sizes + 0.5 * len(answers.names)
    )
    absent = np.log1p(-shares) * tells
    weights = np.log(shares) * tells - absent
    scores: Floats = (np.log(sizes + 1e-9)[:, 0] + absent.sum(axis=1))[answers.folds]
    voters = usual.copy()
    voters[usual] = tells.any(axis=(0, 2))
    rows, ids = counts.terms.where(voters[counts.terms.ids])
    cast = weights[answers.folds[rows], (usual.cumsum() - 1)[ids]]
    for answer in range(len(answers.names)):
        scores[:, answer] += np.bincount(rows, cast[:, answer], len(scores))
    return scores
