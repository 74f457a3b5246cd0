"""Rules that read an answer off one block."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from unhint.results.scan import CueKind
from unhint.scanning.columns import Column
from unhint.scanning.rules import learning
from unhint.scanning.rules.learning import Answers, Split
from unhint.scanning.rules.rule import ELABORATE, Rule, Rules
from unhint.scanning.rules.word_choice import named_words, strongest_words
from unhint.scanning.words import (
    UNSPACED,
    Flags,
    Floats,
    excerpt,
    whole_texts,
)

ANSWERS_NAMED = 4


def block_rules(column: Column, answers: Answers, spellings: Sequence[str]) -> Rules:
    """The simplest first."""
    if not column.present.all():
        yield _presence(column, answers)
    if column.distinct < 2:
        return
    numbers = _numbers(column)
    is_unspaced = len(UNSPACED.findall(opening := "".join(column.texts[:50]))) > len(opening) / 4
    if numbers is not None:
        yield _number(column, numbers, answers)
    elif is_unspaced:
        yield _length(column, column.lengths, "characters", answers)
    else:
        counts = np.array([len(text.split()) for text in column.texts], dtype=np.float64)
        yield _length(column, counts, "words", answers)
    counted = learning.count_terms(column.terms, answers)
    if counted and numbers is None:
        yield from _single_words(column, counted, answers, spellings)
    if column.distinct < column.present.sum():
        yield _duplicate(column, answers)
    if counted:
        yield _vote(column, counted, answers, spellings)
    if numbers is None and not is_unspaced:
        rule = _length(column, column.lengths, "characters", answers)
        yield rule and replace(rule, must_beat=ELABORATE)


def split_rule(
    kind: CueKind,
    blocks: tuple[str, ...],
    split: Split,
    above: str,
    below: str,
    show: Callable[[int], str],
) -> Rule:
    """`above` and `below` are the conditions, in words, on the two sides of the cut-off."""
    if split.above is None:
        wording = f"say {excerpt(split.below or '')} if {below}"
    else:
        wording = f"say {excerpt(split.above)} if {above}"
        wording += "" if split.below is None else f", else {excerpt(split.below)}"
    return Rule(kind, blocks, wording, split.trial, show, split.telling)


def _presence(column: Column, answers: Answers) -> Rule | None:
    name, present = column.name, column.present
    split = learning.split(present.astype(np.float64), np.ones_like(present), answers)
    if not split:
        return None
    if split.above is not None:
        split = split._replace(telling=split.telling & present)
    conditions = f"the case has {name}", f"the case lacks {name}"
    return split_rule("presence", (name,), split, *conditions, column.show)


def _length(column: Column, lengths: Floats, unit: str, answers: Answers) -> Rule | None:
    split = learning.split(lengths, column.present, answers)
    return split and split_rule(
        "length",
        (column.name,),
        split,
        f"{column.name} has over {amount(split.cutoff, unit)}",
        f"{column.name} has at most {amount(split.cutoff, unit)}",
        lambda at: f"{column.show(at)} ({amount(lengths[at], unit)})",
    )


def amount(count: float, unit: str) -> str:
    return f"{count:,.0f} {unit.removesuffix('s') if count == 1 else unit}"


def _numbers(column: Column) -> Floats | None:
    """Where nine values in ten are numbers."""
    numbers, others = [], column.present.sum() / 10
    for text in column.texts:
        try:
            numbers.append(float(text.strip("%$€£ ").replace(",", "" if "." in text else ".")))
        except ValueError:
            numbers.append(math.nan)
            if (others := others - bool(text)) < 0:
                return None
    return np.array(numbers)


def _number(column: Column, numbers: Floats, answers: Answers) -> Rule | None:
    split = learning.split(numbers, np.isfinite(numbers), answers)
    if not split:
        return None
    cutoff = column.texts[int((numbers == split.cutoff).argmax())]
    conditions = f"{column.name} is over {cutoff}", f"{column.name} is at most {cutoff}"
    return split_rule("number", (column.name,), split, *conditions, column.show)


def _single_words(
    column: Column, counts: learning.Counts, answers: Answers, spellings: Sequence[str]
) -> Rules:
    def holders(term: int) -> Flags:
        has = np.zeros_like(column.present)
        has[counts.terms.rows[counts.terms.ids == term]] = True
        return has

    def rule(word: str, has: Flags, split: Split) -> Rule:
        split = split._replace(telling=split.telling & has)
        condition = f"{column.name} has {excerpt(word)}"
        found = split_rule(
            "word", (column.name,), split, condition, "", lambda at: column.show(at, word)
        )
        return replace(found, words=(word,))

    yield None
    strengths = learning.leanings(counts, column.present, answers).max(axis=1)
    for term, searched in strongest_words(strengths, lambda at: spellings[counts.ids[at]], holders):
        has = holders(term)
        split = learning.split(has * 1.0, column.present, answers, searched, only_above=True)
        if split:
            yield rule(spellings[counts.ids[term]], has, split)
            if split.below is not None:  # it speaks for every case
                return


def _duplicate(column: Column, answers: Answers) -> Rule | None:
    counts = learning.count_terms(whole_texts(column.texts), answers)
    return counts and Rule(
        "duplicate",
        (column.name,),
        f"give the answer of the other cases with the same {column.name}",
        answers.trial(learning.recall(counts, answers), column.present, is_mutual=True),
        lambda at: f"{column.show(at)} ({column.texts.count(column.texts[at])} cases have it)",
        must_beat=ELABORATE,
    )


def _vote(
    column: Column, counts: learning.Counts, answers: Answers, spellings: Sequence[str]
) -> Rule:
    guesses = learning.vote(counts, column.present, answers).argmax(axis=1)
    leanings = learning.leanings(counts, column.present, answers)[:, :ANSWERS_NAMED]
    named = {
        int(answer): best
        for answer in np.argsort(-leanings.max(axis=0))
        if (best := named_words(leanings[:, answer], lambda at: spellings[counts.ids[at]]))
    }
    shown = np.full(len(guesses), "", dtype=object)
    for answer, terms in named.items():
        for term in reversed(terms):
            rows = counts.terms.rows[counts.terms.ids == term]
            shown[rows[answers.classes[rows] == answer]] = spellings[counts.ids[term]]
    spelt = {at: [spellings[counts.ids[term]] for term in terms] for at, terms in named.items()}
    lists = (
        f"{', '.join(map(excerpt, words))} for {excerpt(answers.names[answer])}"
        for answer, words in spelt.items()
    )
    return Rule(
        "word",
        (column.name,),
        f"go by the words of {column.name}, such as {'; '.join(lists)}",
        answers.trial(guesses, column.present, is_mutual=True),
        lambda at: column.show(at, shown[at]),
        shown != "",
        tuple(word for words in spelt.values() for word in words),
        is_vote=True,
        must_beat=ELABORATE,
    )
