"""A rule that has been tried on the cases, and the test of whether it beats chance."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from unhint.results.scan import CueKind
from unhint.scanning.words import Flags, Floats, Integers

ALPHA = 0.05
LEAD = 0.05  # over chance; less where that leaves little room
# How strong a rule must be, beside the simpler ones on its block, to be named as well:
ELABORATE = 1.25  # one that may only say the same in more words
SIDE_EFFECT = 0.5  # one that a telling word or length brings about in passing


@dataclass(frozen=True)
class Trial:
    """What a rule says of each case. Whatever it learned, it learned from the other folds."""

    speaks: Flags
    hits: Flags
    chance: float  # where it speaks
    searched: float = 1  # how many rules it is the best of
    # Two cases that each teach the other's answer are one piece of evidence, not two.
    is_mutual: bool = False

    @cached_property
    def accuracy(self) -> float:
        return int(self.hits.sum()) / max(int(self.speaks.sum()), 1)

    @cached_property
    def strength(self) -> float:
        return float(strength(self.hits.sum(), self.speaks.sum(), self.chance))

    @property
    def leads(self) -> bool:
        return self.strength > 0 and self.accuracy - self.chance >= min(LEAD, (1 - self.chance) / 2)

    def log_p(self, clusters: Integers) -> float:
        """A binomial test, on as many cases as the clusters are worth."""
        if not self.strength:
            return 0.0
        gains = (self.hits - self.chance) * self.speaks
        dependence = max(1.0, (np.bincount(clusters, gains) ** 2).sum() / (gains**2).sum())
        worth = round(int(self.speaks.sum()) / dependence / (1 + self.is_mutual))
        tail = _log_tail(math.floor(self.accuracy * worth + 1e-9), worth, self.chance)
        return min(0.0, tail + math.log(self.searched))


@dataclass(frozen=True)
class Rule:
    kind: CueKind
    blocks: tuple[str, ...]
    wording: str
    trial: Trial
    show: Callable[[int], str]  # what a person would see in that case
    telling: Flags | None = None  # the cases in which it is seen best
    words: tuple[str, ...] = ()
    is_vote: bool = False
    must_beat: float = 0.0


Rules = Iterator[Rule | None]
"""None for a rule that was tried and came to nothing, so that it still counts."""


def strength(hits: ArrayLike, cases: ArrayLike, chance: ArrayLike) -> Floats:
    """The log of the likelihood ratio against chance; 0 for a score that is no better."""
    right, total = np.asarray(hits, dtype=np.float64), np.asarray(cases, dtype=np.float64)
    expected = total * np.clip(chance, 1e-9, 1 - 1e-9) + 1e-12
    wrong = total - right
    ratio = right * np.log(right / expected + 1e-300) + wrong * np.log(
        wrong / np.maximum(total - expected, 1e-12) + 1e-300
    )
    above: Floats = np.where(right > expected + 1e-3, ratio, 0.0)
    return above


def is_hopeless(best: float, searched: float) -> bool:
    """Whether the best of a search is too weak to be worth a trial."""
    return best < max(math.log(searched), 1.0)


def _log_tail(hits: int, cases: int, chance: float) -> float:
    if hits <= cases * chance:
        return 0.0
    chance = max(chance, 1e-9)
    first = math.lgamma(cases + 1) - math.lgamma(hits + 1) - math.lgamma(cases - hits + 1)
    first += hits * math.log(chance) + (cases - hits) * math.log1p(-chance)
    later = np.arange(hits, cases)
    ratios = (cases - later) / (later + 1) * chance / (1 - chance)
    return first + math.log1p(np.cumprod(ratios).sum())
