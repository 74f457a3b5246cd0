"""Pairing two arms' scores, for one model, metric and group."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from unhint.analysis.counting.drawing import Drawn
from unhint.analysis.counting.scores import Scored, ScoredRun
from unhint.core import BASELINE, Score, TrialKey
from unhint.store.run import Comparison, Order, Test

# No context in use is too short for fewer characters, and tiny edits may not change a count.
_LONG_PROMPT = 4000
_SURELY_A_TOKEN = 16


class Cell(NamedTuple):
    """What one effect is measured on."""

    model: str
    with_arm: str
    without_arm: str
    metric: str
    group: str | None = None
    scope: str | None = None
    order: Order = Order.ALL
    used: frozenset[str] = frozenset()

    def rerun(self, comparison: Comparison) -> Cell:
        """The same cases under the edit that cannot matter, as far as they were run."""
        order = Order.FORWARDS if comparison.test is Test.SCREEN else self.order
        return self._replace(
            with_arm=BASELINE, without_arm=comparison.controls["rerun"], order=order
        )


class Pair(NamedTuple):
    case: str
    repeat: int
    with_: Scored | None  # None: not asked yet
    without: Scored | None
    score_with: Score | None  # None: not scored
    score_without: Score | None
    cut: bool  # the server cut both prompts to one length, so the edit may never have been seen

    @property
    def scored(self) -> bool:
        return self.score_with is not None and self.score_without is not None


@dataclass(frozen=True, slots=True)
class Sample:
    clusters: Sequence[Sequence[Pair]]
    largest: int  # the most pairs that any cluster can have, seen or not
    anytime: bool
    unseen: Sequence[Sequence[str]]  # the clusters past the complete prefix
    lacking: int
    numeric: bool = False  # its metric gives numbers, even if these are all 0 or 1

    def pairs(self) -> Iterator[Pair]:
        return (pair for cluster in self.clusters for pair in cluster)

    def turned(self) -> Sample:
        """With the arms the other way round."""
        clusters = [
            [
                Pair(case, repeat, without, with_, second, first, cut)
                for case, repeat, with_, without, first, second, cut in cluster
            ]
            for cluster in self.clusters
        ]
        return replace(self, clusters=clusters)

    def moves(self) -> Counter[tuple[str, str]]:
        """How many scored pairs gave each answer with the block and each without it."""
        return Counter(
            (pair.with_.answer.value or "", pair.without.answer.value or "")
            for pair in self.pairs()
            if pair.with_ and pair.without and pair.scored
        )


def take_sample(scored: ScoredRun, cell: Cell) -> Sample:
    """Every pair or, where the test may stop early, those of the order's complete prefix."""
    manifest = scored.run.manifest
    ordered, largest = drawn(scored, cell)
    anytime = cell.order is not Order.ALL
    lacking_with = scored.lacking.get(cell.with_arm, ())
    lacking_without = scored.lacking.get(cell.without_arm, ())
    numeric = manifest.scoring.metrics[cell.metric].scale is not None
    clusters, taken, lacking = [], 0, 0
    for cases in ordered:
        present = [
            case for case in cases if case not in lacking_with and case not in lacking_without
        ]
        pairs = [
            _pair(scored, cell, case, repeat)
            for case in present
            for repeat in range(manifest.repeats)
        ]
        if anytime and not all(pair.with_ and pair.without for pair in pairs):
            break
        taken += 1
        lacking += len(cases) - len(present)
        if pairs:
            clusters.append(pairs)
    return Sample(clusters, largest * manifest.repeats, anytime, ordered[taken:], lacking, numeric)


def drawn(scored: ScoredRun, cell: Cell) -> Drawn:
    """The cell's clusters in the order in which they are taken."""
    clusters, largest = scored.drawn(cell.metric, cell.group, cell.scope)
    if cell.order is Order.BACKWARDS:
        clusters = [each for each in reversed(clusters) if each[0] not in cell.used]
    return Drawn(clusters, largest)


def _pair(scored: ScoredRun, cell: Cell, case: str, repeat: int) -> Pair:
    with_ = scored.score(cell.model, cell.with_arm, case, repeat)
    without = scored.score(cell.model, cell.without_arm, case, repeat)
    if with_ and without and _was_cut(scored, cell, case, repeat):
        return Pair(case, repeat, with_, without, None, None, True)
    return Pair(
        case,
        repeat,
        with_,
        without,
        with_.scores[cell.metric] if with_ else None,
        without.scores[cell.metric] if without else None,
        False,
    )


def _was_cut(scored: ScoredRun, cell: Cell, case: str, repeat: int) -> bool:
    first = scored.run.trials[TrialKey(cell.model, cell.with_arm, case, repeat)]
    if first.prompt_length < _LONG_PROMPT or not first.reply.prompt_tokens:
        return False
    second = scored.run.trials[TrialKey(cell.model, cell.without_arm, case, repeat)]
    return (
        cell.without_arm.startswith("without ")
        and first.reply.prompt_tokens == second.reply.prompt_tokens
        and first.prompt_length - second.prompt_length >= _SURELY_A_TOKEN
    )
