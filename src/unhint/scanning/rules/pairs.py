"""Rules that read an answer off how two blocks compare."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from unhint.scanning.columns import Column
from unhint.scanning.rules import learning
from unhint.scanning.rules.blocks import amount, split_rule
from unhint.scanning.rules.learning import Answers
from unhint.scanning.rules.rule import ELABORATE, SIDE_EFFECT, Rule, Rules
from unhint.scanning.words import (
    shared_shares,
)

MAX_COMPARED = 10  # blocks, since their pairs grow with the square

_SERIAL = re.compile(r"(?i)(?:\d+|(?<![a-z])[a-z])\W*$")


def pair_rules(columns: Sequence[Column], answers: Answers) -> Rules:
    for inner, outer in combinations(comparable(columns), 2):
        # A few stock texts overlap with others only as their own words do.
        if inner.distinct > inner.present.sum() / 4:
            yield _overlap(inner, outer, answers)
        if _SERIAL.sub("", inner.name) == _SERIAL.sub("", outer.name):
            yield _longer(inner, outer, answers)


def comparable(columns: Sequence[Column]) -> list[Column]:
    """The longest blocks, the shortest of them first."""
    varying = [column for column in columns if column.distinct > 1]
    return sorted(varying, key=lambda column: column.lengths[column.present].mean())[-MAX_COMPARED:]


def _overlap(inner: Column, outer: Column, answers: Answers) -> Rule | None:
    among, names = inner.present & outer.present, (inner.name, outer.name)
    shares = shared_shares(inner.terms, outer.terms, len(among))
    within = np.zeros(len(among))
    for at in np.flatnonzero(shares > 0.5).tolist():
        within[at] = inner.texts[at].lower() in outer.texts[at].lower()
    whole = learning.split(within, among, answers, 2)
    percents = np.ceil(shares * 20 - 1e-9) * 5
    part = learning.split(percents, among, answers, 2)
    if whole and not (part and part.trial.strength > ELABORATE * whole.trial.strength):
        stands = f"stands in {outer.name} word for word"
        rule = split_rule(
            "overlap",
            names,
            whole,
            f"{inner.name} {stands}",
            f"{inner.name} does not stand in {outer.name} word for word",
            lambda at: (
                f"{inner.show(at)} {'stands' if within[at] else 'does not stand'} in "
                + outer.show(at, inner.texts[at])
            ),
        )
    elif part:
        share = f"{part.cutoff:.0f}% of the words of {inner.name} are in {outer.name}"
        rule = split_rule(
            "overlap",
            names,
            part,
            f"over {share}",
            f"at most {share}",
            lambda at: f"{inner.show(at)} shares {shares[at]:.0%} with {outer.show(at)}",
        )
    else:
        return None
    return replace(rule, must_beat=SIDE_EFFECT)


def _longer(first: Column, second: Column, answers: Answers) -> Rule | None:
    among = first.present & second.present & (first.lengths != second.lengths)
    split = learning.split((first.lengths > second.lengths) * 1.0, among, answers)
    return split and split_rule(
        "length",
        (first.name, second.name),
        split,
        f"{first.name} is longer than {second.name}",
        f"{first.name} is shorter than {second.name}",
        lambda at: (
            f"{first.name} has {amount(first.lengths[at], 'characters')} and "
            f"{second.name} {second.lengths[at]:,.0f}"
        ),
    )
