"""The rules that turn measurements into a finding."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, log2
from typing import Literal

from unhint.analysis.estimates import Tally, filled, tally
from unhint.analysis.samples import Cell, Pair, Sample, take_sample
from unhint.analysis.scores import ScoredRun
from unhint.core import BASELINE, Score
from unhint.results.effects import Finding
from unhint.stats.paired import holm
from unhint.store.run import Comparison

FLOOR = 0.1
CEILING = 0.9
MANY_FLIPS = 0.2
_TINY_P = 1e-300

Doubt = Literal["unanswered", "few_clusters", "few_cases"]
Adjust = Callable[[float], float]


@dataclass(frozen=True, slots=True)
class Judgement:
    sample: Sample
    tally: Tally
    p_adjusted: float
    finding: Finding
    answered_finding: Finding  # what the answered pairs alone would show
    doubt: Doubt | None  # why the finding is `undecided`
    inside_margin: bool
    correction: float = 1.0  # what a small p-value is multiplied by, for the number of tests


def cells_of(scored: ScoredRun, comparison: Comparison) -> list[Cell]:
    return [
        Cell(comparison.model, comparison.with_arm, comparison.without_arm, metric, group)
        for metric in scored.run.manifest.scoring.metrics
        for group in scored.clusters_under(metric)
        if group is None or comparison.grouped
    ]


def judge(scored: ScoredRun, comparisons: Sequence[Comparison]) -> dict[Cell, Judgement]:
    """A judgement for every metric and group of the comparisons, corrected for their number."""
    alpha = scored.run.manifest.alpha
    owners = {cell: each for each in comparisons for cell in cells_of(scored, each)}
    samples = {cell: take_sample(scored, cell) for cell in owners}
    tallies = {cell: tally(sample, alpha) for cell, sample in samples.items()}
    # A group with no case that has the block is no test, and a lone group is the same as its total.
    tested = [cell for cell in owners if samples[cell].clusters or samples[cell].unseen]
    groups = Counter(cell._replace(group=None) for cell in tested if cell.group is not None)

    def test_of(cell: Cell) -> Cell:
        total = cell._replace(group=None)
        return total if groups[total] == 1 else cell

    family = {test_of(cell): tallies[cell].p for cell in tested if owners[cell].share is None}

    def correction(cell: Cell) -> Adjust:
        if (share := owners[cell].share) is not None:
            cells = len(cells_of(scored, owners[cell]))
            return lambda p: min(1.0, p * cells / share)
        others = [p for other, p in family.items() if other != test_of(cell)]
        return lambda p: holm([p, *others])[0]

    return {
        cell: _verdict(scored, cell, owners[cell], samples[cell], tallies[cell], correction(cell))
        for cell in owners
    }


def rerun_tally(scored: ScoredRun, comparison: Comparison, cell: Cell) -> Tally | None:
    if "rerun" not in comparison.controls:
        return None
    rerun = cell._replace(with_arm=BASELINE, without_arm=comparison.controls["rerun"])
    sample = take_sample(scored, rerun)
    counted = tally(sample, scored.run.manifest.alpha)
    return counted if counted.pairs else None


def _verdict(
    scored: ScoredRun,
    cell: Cell,
    comparison: Comparison,
    sample: Sample,
    counted: Tally,
    adjust: Adjust,
) -> Judgement:
    manifest = scored.run.manifest
    alpha, margin = manifest.alpha, manifest.margin
    if not counted.pairs:
        nothing: Doubt = "unanswered" if sample.clusters else "few_cases"
        return Judgement(sample, counted, 1.0, "undecided", "undecided", nothing, False)
    rerun = rerun_tally(scored, comparison, cell)
    # Free text is reworded all the time, so only labels can be said to switch.
    labelled = bool(manifest.scoring.answer.labels or manifest.scoring.metrics[cell.metric].one_of)

    def inside_margin(counted: Tally) -> bool:
        return -margin < counted.interval[0] and counted.interval[1] < margin

    def classify(counted: Tally) -> Finding:
        if adjust(counted.p) <= alpha:
            if inside_margin(counted):
                return "minor"
            return "carries" if counted.drop > 0 else "hurts"
        if max(counted.with_, counted.without) <= FLOOR:
            return "floor"
        high = min(counted.with_, counted.without) >= CEILING
        if high and labelled and adjust(_switch_p(sample, alpha)) <= alpha:
            return "masked"
        if (
            abs(counted.drop) < margin
            and counted.flips - (rerun.flips if rerun else 0) > MANY_FLIPS
        ):
            return "unstable"
        return "holds" if inside_margin(counted) else "undecided"

    answered = classify(counted)
    doubt: Doubt | None = "few_cases" if answered == "undecided" else None
    if sample.largest > 1 and counted.cluster_count < fewest_clusters(alpha):
        doubt = "few_clusters"
    if not all(pair.scored for pair in sample.pairs()):
        extremes = (filled(True, False), filled(False, True))
        changed = any(classify(tally(sample, alpha, fill)) != answered for fill in extremes)
        mostly_missing = 2 * counted.pairs < sum(map(len, sample.clusters))
        if (changed and not doubt) or (mostly_missing and (changed or doubt)):
            doubt = "unanswered"
    finding = "undecided" if doubt else answered
    correction = adjust(_TINY_P) / _TINY_P
    return Judgement(
        sample,
        counted,
        adjust(counted.p),
        finding,
        answered,
        doubt,
        inside_margin(counted),
        correction,
    )


def fewest_clusters(alpha: float) -> int:
    """Fewer cannot be significant even when every one of them moves the same way."""
    return ceil(1 - log2(alpha))


def main_switch(sample: Sample) -> tuple[str, str, int] | None:
    """The change of answer that most outnumbers its reverse, and how many pairs made it."""
    moves = sample.moves()
    switches = [move for move in moves if move[0] != move[1]]
    if not switches:
        return None
    before, after = max(sorted(switches), key=lambda move: moves[move] - moves[move[::-1]])
    return before, after, moves[before, after]


def _switch_p(sample: Sample, alpha: float) -> float:
    if (switch := main_switch(sample)) is None:
        return 1.0
    before, after, _ = switch

    def direction(pair: Pair) -> tuple[Score | None, Score | None]:
        if not (pair.with_ and pair.without and pair.scored):
            return None, None
        if pair.with_.regraded or pair.without.regraded:
            return False, False  # the answer moved with its gold
        move = pair.with_.answer.value, pair.without.answer.value
        return move == (before, after), move == (after, before)

    labels = len({label for move in sample.moves() for label in move})
    return min(1.0, tally(sample, alpha, direction).p * labels * (labels - 1) / 2)
