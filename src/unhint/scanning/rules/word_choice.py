"""Which of many telling words to name."""

from collections.abc import Callable, Iterator

import numpy as np

from unhint.scanning.rules import learning
from unhint.scanning.rules.rule import is_hopeless
from unhint.scanning.words import (
    Flags,
    Floats,
    is_mark,
)

WORDS_NAMED = 3
MARK_FIRST = 1.1  # "(correct)" is named before the "correct" within it


def strongest_words(
    strengths: Floats, spell: Callable[[int], str], holders: Callable[[int], Flags]
) -> Iterator[tuple[int, int]]:
    """The best few terms that speak for different cases, each with the size of its search.

    Of equals it takes a mark or the longest. Marks are few, and are a search of their own.
    """
    searched = len(strengths)
    best = [
        int(at) for at in np.argsort(-strengths)[:50] if not is_hopeless(strengths[at], searched)
    ]
    best.sort(
        key=lambda at: (
            -round(float(strengths[at]) * (MARK_FIRST if is_mark(spell(at)) else 1), 6),
            -len(spell(at)),
            spell(at),
        )
    )
    taken: list[Flags] = []
    for at in best:
        has = holders(at)
        if len(taken) < WORDS_NAMED and all((has & old).sum() < has.sum() / 2 for old in taken):
            taken.append(has)
            marks = (is_mark(spell(term)) for term in range(searched))
            yield at, sum(marks) if is_mark(spell(at)) else searched


def named_words(strengths: Floats, spell: Callable[[int], str]) -> list[int]:
    """The few terms that stand for a vote of many: words, if it has any, and not signs."""
    best = np.flatnonzero(strengths >= max(learning.TELLING, strengths.max() / 4))
    ranked = sorted(
        map(int, best), key=lambda at: (-round(float(strengths[at]), 6), -len(spell(at)))
    )
    return ([at for at in ranked if spell(at)[0].isalpha()] or ranked)[:WORDS_NAMED]
