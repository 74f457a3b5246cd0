"""Steering a search with the few cases that are known to flip.

A case that flips tells about ten times as much per call as a random one. Nothing here is reported
as a finding: whatever it points to is then tested on cases in the run's own order.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from unhint.analysis.findings import Judgement, main_switch
from unhint.analysis.samples import Cell
from unhint.analysis.scores import Scored
from unhint.auditing.waves import Waves
from unhint.core import TrialKey


class Witness(NamedTuple):
    case: str
    flipped: Callable[[Scored], bool | None]  # None where the reply has no score


class NeedsTrialsError(Exception):
    """Suspends a task until `together` has asked for these trials."""

    def __init__(self, keys: Sequence[TrialKey]) -> None:
        self.keys = keys


def witnesses_of(cell: Cell, judgement: Judgement) -> list[Witness]:
    """The cases that moved the way the finding says."""
    switch = main_switch(judgement.sample) if judgement.finding == "masked" else None

    def flipped(score: Scored) -> bool | None:
        if (passed := score.scores[cell.metric]) is None:
            return None
        return (
            score.answer.value != switch[0]
            if switch
            else bool(passed) == (judgement.finding == "hurts")
        )

    cases = (
        pair.case
        for pair in judgement.sample.pairs()
        if pair.with_ and pair.without and flipped(pair.without) and flipped(pair.with_) is False
    )
    return [Witness(case, flipped) for case in dict.fromkeys(cases)]


def vote(waves: Waves, ballots: Sequence[tuple[TrialKey, Witness]], lead: int) -> bool:
    """Whether the witnesses flip in these trials, heard until one side is `lead` ahead."""
    experiment, balance = waves.experiment, 0
    for place, (key, witness) in enumerate(ballots):
        if not experiment.applies(key.arm, key.case):
            balance -= 1
        elif score := waves.scored.score(*key):
            flipped = witness.flipped(score)
            balance += 0 if flipped is None else 1 if flipped else -1
        else:
            certain = (key for key, _ in ballots[place : place + lead - abs(balance)])
            raise NeedsTrialsError(
                [key for key in certain if experiment.applies(key.arm, key.case)]
            )
        if abs(balance) >= lead:
            break
    return balance > 0


def together[Item](waves: Waves, tasks: Iterable[Callable[[], Item]]) -> list[Item]:
    """Runs tasks that vote, pooling their calls into shared waves. Empty if the run stops."""
    tasks = list(tasks)
    while True:
        done, needed = [], list[TrialKey]()
        for task in tasks:
            try:
                done.append(task())
            except NeedsTrialsError as need:
                needed += need.keys
        if not needed:
            return done
        waves.experiment.ask(needed)
        if any(key not in waves.experiment.trials for key in needed):
            return []


def smallest[Item](
    items: list[Item], flips: Callable[[list[Item]], bool], already: Sequence[Item] = ()
) -> list[Item]:
    """A minimal part of `items` whose removal flips, given that removing them all does.

    Where neither half is enough, each holds a stand-in for the other, so each is searched with
    the other's share removed.
    """
    if len(items) == 1:
        return items
    first, second = items[: len(items) // 2], items[len(items) // 2 :]
    for half in (first, second):
        if flips([*already, *half]):
            return smallest(half, flips, already)
    needed = smallest(first, flips, [*already, *second])
    return needed + smallest(second, flips, [*already, *needed])
