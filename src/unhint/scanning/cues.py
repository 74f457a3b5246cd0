"""Simple rules that predict the gold answer, found with no model call."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from unhint.results.scan import Cue
from unhint.scanning.rules.blocks import block_rules
from unhint.scanning.rules.options import option_rules
from unhint.scanning.rules.pairs import pair_rules
from unhint.scanning.rules.rule import ALPHA, ELABORATE, Rule
from unhint.scanning.sample import Sample, read_sample
from unhint.scanning.words import Flags
from unhint.sources.suite import Suite

# What evidence is read for. Its length, its order or its being there is not.
CONTENT = ("word", "overlap", "number", "duplicate")
ALIKE = 0.8  # two rules are, where one gets this share of the other's cases right
RARE = 0.1
EXAMPLES_WEIGHED = 20
ANSWER_SHOWN = 60


class Sides(NamedTuple):
    """The ids of the cases in which a cue points right, and of those in which it points wrong."""

    right: frozenset[str]
    wrong: frozenset[str]


class Tested(NamedTuple):
    rule: Rule
    among_options: bool
    log_p: float  # corrected for all the rules tried

    @property
    def holds(self) -> bool:
        return self.log_p < math.log(ALPHA) and self.rule.trial.leads


@dataclass(frozen=True, slots=True)
class Cues:
    records: tuple[Cue, ...] = ()  # strongest first
    _rules: Sequence[Rule] = ()
    _sample: Sample | None = None

    def sides(self, index: int) -> Sides:
        """Among the cases that were sampled."""
        trial = self._rules[index].trial
        return Sides(self._ids(trial.hits), self._ids(trial.speaks & ~trial.hits))

    def _ids(self, flags: Flags) -> frozenset[str]:
        cases = self._sample.cases if self._sample else ()
        return frozenset(case.id for case in compress(cases, flags))


def find_cues(suite: Suite, seed: int = 0) -> Cues:
    sample = read_sample(suite, seed)
    return cues_among(try_rules(sample), sample) if sample and sample.target.rights else Cues()


def try_rules(sample: Sample) -> list[Tested]:
    rules = list(_rules(sample))
    return [
        Tested(rule, among, min(0.0, rule.trial.log_p(sample.clusters) + math.log(len(rules))))
        for rule, among in rules
        if rule and not _is_odd_evidence(rule, sample)
    ]


def _is_odd_evidence(rule: Rule, sample: Sample) -> bool:
    """A rare fact makes the evidence oddly long or short, and it is the fact that tells."""
    is_rare = rule.trial.speaks.mean() < RARE
    return rule.kind == "length" and bool(is_rare) and sample.evidence.issuperset(rule.blocks)


def worth_naming(tested: Sequence[Tested]) -> list[Tested]:
    """The rules that hold and that no simpler one outdoes, strongest first."""
    kept: list[Tested] = []
    for each in tested:
        if each.holds and not any(_outdoes(old.rule, each.rule) for old in kept):
            kept.append(each)
    # A word that is only there or not makes a length cue of just the same strength.
    return sorted(kept, key=lambda each: (-each.rule.trial.strength, not each.rule.words))


def _outdoes(simpler: Rule, rule: Rule) -> bool:
    if not rule.must_beat or simpler.blocks[0] != rule.blocks[0]:
        return False
    is_alike = simpler.trial.hits[rule.trial.hits].mean() >= ALIKE
    bar = ELABORATE if is_alike else rule.must_beat
    return rule.trial.strength < bar * simpler.trial.strength


def cues_among(tested: Sequence[Tested], sample: Sample) -> Cues:
    kept = worth_naming(tested) if sample.target.rights else []
    records = tuple(_record(each, sample) for each in kept)
    return Cues(records, [each.rule for each in kept], sample)


def example_of(rule: Rule, sample: Sample) -> int:
    """A case that the rule gets right: if it can, where the commonest answer does not."""
    shows = rule.trial.hits
    for wish in (rule.telling, sample.answers.classes > 0):
        if wish is not None and (shows & wish).any():
            shows = shows & wish
    first = map(int, np.flatnonzero(shows)[:EXAMPLES_WEIGHED])
    return min(first, key=lambda at: len(rule.show(at)))


def _rules(sample: Sample) -> Iterator[tuple[Rule | None, bool]]:
    if len(sample.answers.names) > 1:
        for column in sample.columns:
            for rule in block_rules(column, sample.answers, sample.spellings):
                yield rule, False
        yield from ((rule, False) for rule in pair_rules(sample.columns, sample.answers))
    if sample.choices:
        for rule in option_rules(sample.choices, sample.columns, sample.spellings):
            yield rule, True


def _record(tested: Tested, sample: Sample) -> Cue:
    rule, at = tested.rule, example_of(tested.rule, sample)
    case = sample.cases[at].id
    return Cue(
        kind=rule.kind,
        blocks=rule.blocks,
        rule=rule.wording,
        accuracy=rule.trial.accuracy,
        coverage=float(rule.trial.speaks.mean()),
        chance=rule.trial.chance,
        p=math.exp(tested.log_p),
        expected=_is_expected(tested, sample),
        among_options=tested.among_options,
        word=rule.words[0] if rule.words else None,
        words=rule.words if rule.is_vote else (),
        case=case,
        example=f"{rule.show(at)} → {sample.target.values[case][:ANSWER_SHOWN]}",
    )


def _is_expected(tested: Tested, sample: Sample) -> bool:
    rule = tested.rule
    options = sample.choices.blocks if sample.choices and tested.among_options else ()
    read = set(rule.blocks).difference(options)
    return (
        rule.kind in CONTENT
        and bool(read)  # the options alone leave out the question
        and read <= sample.evidence
        and all(need.intersection(rule.blocks) for need in sample.needs)
    )
