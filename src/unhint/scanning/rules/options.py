"""Rules that pick one of a case's options."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unhint.results.scan import CueKind
from unhint.scanning.columns import Column
from unhint.scanning.rules import learning
from unhint.scanning.rules.learning import Answers
from unhint.scanning.rules.pairs import comparable
from unhint.scanning.rules.rule import ELABORATE, SIDE_EFFECT, Rule, Rules, Trial, strength
from unhint.scanning.rules.word_choice import named_words, strongest_words
from unhint.scanning.words import (
    Flags,
    Floats,
    Integers,
    excerpt,
    shared_shares,
    whole_texts,
)

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


@dataclass(frozen=True)
class Choices:
    """Every case's options, one after another."""

    blocks: tuple[str, ...]
    column: Column  # with a row for each option
    labels: Sequence[str]
    cases: Integers  # the case of each
    right: Flags
    folds: Integers  # of each case

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.cases, minlength=len(self.folds))

    @cached_property
    def chances(self) -> Floats:
        return np.bincount(self.cases, self.right, len(self.folds)) / np.maximum(self.sizes, 1)

    def rows(self, case: int) -> list[int]:
        return [int(row) for row in np.flatnonzero(self.cases == case)]

    def pick(self, scores: Floats | Flags, searched: float = 1) -> tuple[Trial, Integers]:
        """Takes the option with the highest score, and is silent on a tie."""
        highest = np.full(len(self.folds), -np.inf)
        np.maximum.at(highest, self.cases, scores * 1.0)
        rows = np.flatnonzero(scores == highest[self.cases])
        speaks = np.bincount(self.cases[rows], minlength=len(highest)) == 1
        picks = np.zeros(len(highest), dtype=np.int64)
        picks[self.cases[rows]] = rows
        chance = float(self.chances[speaks].mean()) if speaks.any() else 0.0
        return Trial(speaks, speaks & self.right[picks], chance, searched), picks

    def rule(
        self,
        kind: CueKind,
        ways: dict[str, Floats | Flags],
        describe: Callable[[int], str],
        searched: float = 1,
    ) -> Rule:
        """The best of the ways to pick, each under its wording. `describe` shows an option."""
        tried = {
            wording: self.pick(scores, searched * len(ways)) for wording, scores in ways.items()
        }
        wording = max(tried, key=lambda each: tried[each][0].strength)
        trial, picks = tried[wording]

        def show(case: int) -> str:
            others = [row for row in self.rows(case) if row != picks[case]]
            rival = max(others, key=lambda row: float(ways[wording][row]))
            return f"{describe(picks[case])} against {describe(rival)}"

        return Rule(kind, self.blocks, f"pick {wording}", trial, show)

    def show(self, row: int, around: str = "", note: str = "") -> str:
        shown = excerpt(self.column.texts[row], around) + (f" ({note})" if note else "")
        return (
            shown if self.labels[row] == self.column.texts[row] else f"{self.labels[row]}: {shown}"
        )


def option_rules(choices: Choices, others: Sequence[Column], spellings: Sequence[str]) -> Rules:
    """The simplest first. Options that every case shares are labels, and have only an order."""
    column, cases = choices.column, np.count_nonzero(choices.sizes)
    lengths = column.lengths
    if column.distinct > choices.sizes.max():
        longest, shortest = (
            ("longer", "shorter") if choices.sizes.max() == 2 else ("longest", "shortest")
        )
        yield choices.rule(
            "length",
            {f"the {longest} option": lengths, f"the {shortest} option": -lengths},
            lambda row: choices.show(row, note=f"{lengths[row]:,.0f} characters"),
        )
        yield from _single_words(choices, spellings)
        yield from (_overlap(choices, other) for other in comparable(others))
        answers = Answers(
            ("wrong", "right"),
            choices.right.astype(np.int64),
            choices.folds[choices.cases],
            lengths * 0,
        )
        if column.distinct < len(lengths):
            yield from _duplicates(choices, answers)
        yield _vote(choices, answers, spellings)
    places = np.arange(len(lengths)) - (choices.sizes.cumsum() - choices.sizes)[choices.cases]
    if cases > 1 and len(set(zip(places.tolist(), column.texts, strict=True))) > places.max() + 1:
        ways: dict[str, Floats | Flags] = {
            f"the {name} option": places == at
            for at, name in enumerate(ORDINALS[: places.max() + 1])
        }
        ways["the last option"] = places * 1.0
        yield choices.rule("position", ways, choices.show)


def _single_words(choices: Choices, spellings: Sequence[str]) -> Rules:
    """A word that one option alone has, or that one alone lacks."""
    rows, ids = choices.column.terms
    pairs, members = np.unique(choices.cases[rows] << 32 | ids, return_inverse=True)
    cases, terms = pairs >> 32, pairs & 0xFFFFFFFF
    holders, rights = np.bincount(members), np.bincount(members, choices.right[rows])
    all_rights = (choices.chances * choices.sizes)[cases]
    strengths, usable = [], np.flatnonzero(np.bincount(terms) > 1)
    for speaks, hits in (
        (holders == 1, rights),
        (holders == choices.sizes[cases] - 1, all_rights - rights),
    ):
        spoken = np.bincount(terms, speaks)[usable]
        chance = np.bincount(terms, speaks * choices.chances[cases])[usable] / np.maximum(spoken, 1)
        strengths.append(strength(np.bincount(terms, speaks * hits)[usable], spoken, chance))

    def rule(term: int, searched: int) -> Rule:
        word, has = (
            spellings[term],
            np.bincount(rows[ids == term], minlength=len(choices.right)) > 0,
        )
        ways: dict[str, Floats | Flags] = {
            f"the one option with {excerpt(word)}": has,
            f"the one option without {excerpt(word)}": ~has,
        }
        found = choices.rule("word", ways, lambda row: choices.show(row, word), searched)
        return replace(found, words=(word,))

    yield None
    for at, searched in strongest_words(
        np.maximum(*strengths),
        lambda at: spellings[int(usable[at])],
        lambda at: np.bincount(cases[terms == usable[at]], minlength=len(choices.folds)) > 0,
    ):
        yield rule(int(usable[at]), searched)


def _overlap(choices: Choices, other: Column) -> Rule:
    shares = shared_shares(choices.column.terms, other.terms, len(choices.cases), choices.cases)
    rule = choices.rule(
        "overlap",
        {
            f"the option with the largest share of its words in {other.name}": shares,
            f"the option with the smallest share of its words in {other.name}": -shares,
        },
        lambda row: choices.show(row, note=f"{shares[row]:.0%}"),
    )
    return replace(
        rule,
        blocks=(*choices.blocks, other.name),
        show=lambda case: f"{rule.show(case)}, beside {other.show(case)}",
        must_beat=SIDE_EFFECT,
    )


def _duplicates(choices: Choices, answers: Answers) -> Rules:
    texts = whole_texts(choices.column.texts)
    copies = np.zeros(len(choices.right))
    copies[texts.rows] = np.bincount(texts.ids)[texts.ids]

    def describe(row: int) -> str:
        return choices.show(row, note=f"{copies[row]:,.0f} in the suite")

    ways: dict[str, Floats | Flags] = {
        "the one option whose text no other option in the suite repeats": copies == 1,
        "the one option whose text another option in the suite repeats": copies > 1,
    }
    yield replace(choices.rule("duplicate", ways, describe), must_beat=SIDE_EFFECT)
    if counts := learning.count_terms(texts, answers):
        was_right = learning.recall(counts, answers) == 1
        rule = choices.rule(
            "duplicate", {"the option that is right in other cases": was_right}, describe
        )
        yield replace(rule, trial=replace(rule.trial, is_mutual=True), must_beat=ELABORATE)


def _vote(choices: Choices, answers: Answers, spellings: Sequence[str]) -> Rule | None:
    counts, among = learning.count_terms(choices.column.terms, answers), np.ones_like(choices.right)
    if not counts:
        return None
    scores = learning.vote(counts, among, answers)
    leanings = learning.leanings(counts, among, answers)
    wrong, right = (
        [
            spellings[counts.ids[at]]
            for at in named_words(each, lambda at: spellings[counts.ids[at]])
        ]
        for each in leanings.T
    )
    lists = (
        f"{', '.join(map(excerpt, words))} in {side} ones"
        for side, words in (("right", right), ("wrong", wrong))
        if words
    )

    def word_in(row: int) -> str:
        text = choices.column.texts[row].lower()
        return next((word for word in (right if choices.right[row] else wrong) if word in text), "")

    rule = choices.rule(
        "word",
        {f"an option by its words, such as {'; '.join(lists)}": scores[:, 1] - scores[:, 0]},
        lambda row: choices.show(row, word_in(row)),
    )
    named = np.isin([spellings[term] for term in counts.ids], right)[counts.terms.ids]
    shows = counts.terms.rows[named & choices.right[counts.terms.rows]]
    return replace(
        rule,
        trial=replace(rule.trial, is_mutual=True),
        telling=np.bincount(choices.cases[shows], minlength=len(choices.folds)) > 0,
        words=(*right, *wrong),
        is_vote=True,
        must_beat=ELABORATE,
    )
