"""The ways in which an edit can be seen to matter, and the cases that show each."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from unhint.analysis.counting.estimates import Reader, Tally, answered, as_scored, tally
from unhint.analysis.counting.samples import Pair, Sample
from unhint.analysis.counting.scores import Scored
from unhint.analysis.findings import main_switch, switching


class Signal(Enum):
    """In the order in which they are followed: replies that cannot be read hide all else."""

    SPOILS = auto()
    FALLS = auto()
    SWITCHES = auto()  # from one passing label to another
    RISES = auto()

    def reader(self, sample: Sample) -> Reader:
        """Reads a pair so that the signal is a positive difference."""
        if self is Signal.SWITCHES:
            return switching(sample)
        if self is Signal.RISES:
            return lambda pair: as_scored(pair)[::-1]
        return answered if self is Signal.SPOILS else as_scored

    def strength(self, sample: Sample, alpha: float) -> Tally:
        return tally(sample, alpha, self.reader(sample))


class Witness(NamedTuple):
    """A case that moved. It tells about ten times as much for each call as a random one."""

    case: str
    flipped: Callable[[Scored], bool]


def witnesses_of(
    signal: Signal, sample: Sample, metric: str, most: int | None = None
) -> list[Witness]:
    """Those that moved most come first."""
    read, switch = signal.reader(sample), main_switch(sample)

    def moved(pair: Pair) -> float:
        before, after = read(pair)
        return 0 if before is None or after is None else before - after

    def witness(pair: Pair) -> Witness:
        halfway = ((pair.score_with or 0) + (pair.score_without or 0)) / 2

        def flipped(scored: Scored) -> bool:
            score = scored.scores[metric]
            if score is None or signal is Signal.SPOILS:
                return score is None and signal in (Signal.SPOILS, Signal.FALLS)
            if signal is Signal.SWITCHES:
                return switch is not None and scored.answer.value == switch[1]
            return score < halfway if signal is Signal.FALLS else score > halfway

        return Witness(pair.case, flipped)

    pairs = sorted((pair for pair in sample.pairs() if moved(pair) > 0), key=moved, reverse=True)
    return list(map(witness, list({pair.case: pair for pair in pairs}.values())[:most]))
