"""Narrowing a set of parts down to those that move one case.

Nothing here names a block: whatever it points to is then tested on other cases.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from zlib import crc32

from unhint.auditing.inventory.parts import PromptPart
from unhint.auditing.signals import Witness
from unhint.auditing.waves import Waves
from unhint.core import Arm, Operation, TrialKey

_MOST_PROBES = 60  # enough to halve thousands of sentences, each time by a vote
_FRESH_PADDING = 4  # a check uses other paddings than the votes that it checks


class _GiveUpError(Exception):
    """The run has stopped, or no few parts account for this case."""


@dataclass
class Prober:
    """Asks about one case again and again. Blank lines make a model that guesses guess anew."""

    waves: Waves
    model: str
    witness: Witness
    beside: Sequence[PromptPart] = ()
    is_noisy: bool = False
    _probes: int = 0

    def narrow(self, parts: Sequence[PromptPart], sureness: int = 3) -> list[PromptPart]:
        """The fewest parts whose loss surely moves the case. Empty where there are none."""
        case = self.waves.experiment.cases[self.witness.case]
        present = [part for part in parts if part.is_in(case)]
        self.waves.steer(self.model, [case.id])
        try:
            if not (present and self._surely([], False)):
                return []
            if self.is_noisy and not self._surely(present, True):
                return []
            found = _smallest(present, self._vote)
            others = ([part for part in found if part is not one] for one in found)
            is_least = all(self._surely(rest, False) for rest in others if rest)
            return found if is_least and self._surely(found, True, sureness) else []
        except _GiveUpError:
            return []

    def is_unmoved_by(self, parts: Sequence[PromptPart], sureness: int) -> bool:
        try:
            return self._surely(parts, False, sureness)
        except _GiveUpError:
            return False

    def _vote(self, parts: Sequence[PromptPart]) -> bool:
        lead, balance, padding = 1 + self.is_noisy, 0, 0
        while abs(balance) < lead:
            flips = self._ask(parts, range(padding, padding := padding + lead - abs(balance)))
            balance += 2 * sum(flips) - len(flips)
        return balance > 0

    def _surely(self, parts: Sequence[PromptPart], flipped: bool, sureness: int = 3) -> bool:
        """A reply against counts double, so that a mere guess gets through one time in six."""
        balance, padding = 0, _FRESH_PADDING
        while -2 < balance < sureness:
            count = 1 if self.is_noisy else sureness - balance
            flips = self._ask(parts, range(padding, padding := padding + count))
            balance += sum(1 if each == flipped else -2 for each in flips)
        return balance > 0

    def _ask(self, parts: Sequence[PromptPart], paddings: range) -> list[bool]:
        experiment, case = self.waves.experiment, self.witness.case
        self._probes += len(paddings)
        selectors = tuple(each for part in (*self.beside, *parts) for each in part.selected(case))
        operation = Operation.DROP if selectors else Operation.NONE
        name = f"probe {crc32(repr(selectors).encode()):08x} of {case}"
        arms = (Arm(f"{name}, {n}", operation, own={case: selectors}, padding=n) for n in paddings)
        keys = [TrialKey(self.model, experiment.add(arm), case, 0) for arm in arms]
        if self._probes > _MOST_PROBES or not all(
            experiment.applies(key.arm, case) for key in keys
        ):
            raise _GiveUpError
        experiment.ask(keys)
        scores = [score for key in keys if (score := self.waves.scored.score(*key))]
        if len(scores) < len(keys):
            raise _GiveUpError
        return list(map(self.witness.flipped, scores))


def _smallest[Item](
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
            return _smallest(half, flips, already)
    needed = _smallest(first, flips, [*already, *second])
    return needed + _smallest(second, flips, [*already, *needed])
