"""How much each block alone gives away."""

import math
import random
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean

import numpy as np

from unhint.core import as_text
from unhint.results.figures import percent
from unhint.results.scan import FieldScan
from unhint.scanning.columns import Column
from unhint.scanning.cues import Tested, example_of, worth_naming
from unhint.scanning.naming import names_own
from unhint.scanning.rules.blocks import block_rules
from unhint.scanning.rules.learning import Answers
from unhint.scanning.rules.rule import Rule, Trial
from unhint.scanning.sample import Sample
from unhint.scanning.words import Vocabulary


def scan_blocks(
    sample: Sample, tested: Sequence[Tested], groups: Sequence[str], seed: int
) -> tuple[FieldScan, ...]:
    fields = (_scan_block(column, sample, tested, groups, seed) for column in sample.columns)
    return tuple(sorted(fields, key=lambda field: (not field.suspect, -field.accuracy, field.name)))


def field_accuracy(
    values: Sequence[object], golds: Sequence[str], clusters: Sequence[Hashable] | None = None
) -> float:
    """The cross-validated accuracy of the best rule on these values, with clusters kept whole."""
    numbers: dict[Hashable, int] = {}
    links = [numbers.setdefault(each, len(numbers)) for each in clusters or range(len(golds))]
    answers, vocabulary = Answers.of(golds, np.array(links), 0), Vocabulary()
    column = Column.of("", list(map(as_text, values)), vocabulary)
    return _accuracy(filter(None, block_rules(column, answers, vocabulary.spellings())), answers)


def _accuracy(rules: Iterable[Rule], answers: Answers) -> float:
    """That of the best, with the commonest answer where it is silent."""
    commonest = answers.classes == 0
    scores = (np.where(rule.trial.speaks, rule.trial.hits, commonest).mean() for rule in rules)
    return float(max([commonest.mean(), *scores]))


def _scan_block(
    column: Column, sample: Sample, tested: Sequence[Tested], groups: Sequence[str], seed: int
) -> FieldScan:
    own = [each for each in tested if each.rule.blocks == (column.name,) and not each.among_options]
    accuracy = _accuracy((each.rule for each in own), sample.answers)
    golds = [sample.target.values[case.id] for case in sample.cases]
    named = names_own(column.texts, golds) if column.distinct > 1 else [False]
    target = sample.target.description
    majority = percent(float((sample.answers.classes == 0).mean()))
    fact = (
        f"predicts {target} in {percent(accuracy)} of cases, against {majority} for the "
        "commonest one"
    )
    if column.distinct > 1 and len(set(golds)) > max(len(golds) / 3, 10):
        fact = f"spells out {target} in {percent(fmean(named))} of cases"
        own.append(_spelling(column, sample, golds, named, seed))
    best = next(iter(worth_naming(own)), None)
    is_evidence = column.name in sample.evidence
    example = None
    if is_evidence:
        meaning = f"Alone, it {fact}; it is evidence."
    elif best:
        meaning = f"Alone, it {fact}: {best.rule.wording}."
        example = best.rule.show(example_of(best.rule, sample))
    else:
        meaning = f"Alone, it {fact}, which is too little to suspect it."
    return FieldScan(
        name=column.name,
        accuracy=accuracy,
        suspect=example is not None,
        evidence=is_evidence,
        p_adjusted=math.exp(min((each.log_p for each in own), default=0)),
        names_answer=fmean(named),
        names_group=fmean(names_own(column.texts, groups)) if groups and column.distinct > 1 else 0,
        example=example,
        meaning=meaning,
    )


def _spelling(
    column: Column, sample: Sample, golds: Sequence[str], named: Sequence[bool], seed: int
) -> Tested:
    """Free text cannot be learned, only found. Another case's answer gives the chance rate."""
    others = names_own(column.texts, random.Random(seed).sample(golds, len(golds)))
    chance = (sum(others) + 1) / (len(others) + 1)
    trial = Trial(np.ones_like(column.present), np.array(named), chance, len(sample.columns))
    wording = f"copy it from {column.name}"
    rule = Rule("overlap", (column.name,), wording, trial, lambda at: column.show(at, golds[at]))
    return Tested(rule, False, trial.log_p(sample.clusters))
