"""The rules that turn measurements into a finding."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil, log2
from typing import Literal

from unhint.analysis.counting.chance import Kept, lead_over
from unhint.analysis.counting.estimates import Reader, Tally, answered, filled, tally
from unhint.analysis.counting.samples import Cell, Pair, Sample, take_sample
from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.thresholds import CEILING, FLOOR, MOST_UNANSWERED
from unhint.core import Score
from unhint.results.effects import Finding
from unhint.stats.paired import holm
from unhint.store.run import Comparison, Manifest, Order, Test

_TINY_P = 1e-300

Doubt = Literal["unanswered", "few_clusters", "few_cases", "points_to_shortcut"]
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
    """The lead comes first, where there is one."""
    manifest, lead = scored.run.manifest, comparison.lead
    order = comparison.order or (Order.FORWARDS if manifest.stop_early else Order.ALL)
    arms = comparison.model, comparison.with_arm, comparison.without_arm
    cells = [
        Cell(*arms, metric, group, None, order)
        for metric in manifest.scoring.metrics
        for group in scored.clusters_under(metric)
        if comparison.grouped or (group is None and not lead)
    ]
    if lead is None or lead.metric not in manifest.scoring.metrics:
        return cells
    scope = scored.scopes[lead.scope] if lead.scope else None
    if not (scope and scope.slice):
        same = lead.metric, scope and scope.group
        cells = [cell for cell in cells if (cell.metric, cell.group) != same]
    return [Cell(*arms, lead.metric, None, lead.scope, order, frozenset(lead.used or ())), *cells]


def is_lead(comparison: Comparison, cell: Cell) -> bool:
    lead = comparison.lead
    return bool(lead and (cell.metric, cell.group, cell.scope) == (lead.metric, None, lead.scope))


def judge(scored: ScoredRun, comparisons: Sequence[Comparison]) -> dict[Cell, Judgement]:
    """A finding for every cell of the comparisons, corrected for their number."""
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
        owner = owners[cell]
        if (lead := owner.lead) and is_lead(owner, cell):
            return lambda p: min(1.0, p / lead.share)
        if (share := owner.share) is not None:
            cells = sum(each is owner for each in owners.values())
            return lambda p: min(1.0, p * cells / share)
        others = [p for other, p in family.items() if other != test_of(cell)]
        return lambda p: holm([p, *others])[0]

    return {
        cell: _judged(scored, cell, owners[cell], samples[cell], tallies[cell], correction(cell))
        for cell in owners
    }


def rerun_tally(scored: ScoredRun, comparison: Comparison, cell: Cell) -> Tally | None:
    if "rerun" not in comparison.controls:
        return None
    counted = tally(take_sample(scored, cell.rerun(comparison)), scored.run.manifest.alpha)
    return counted if counted.pairs else None


def _judged(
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

    def holds(counted: Tally) -> bool:
        # To clear a part, an audit need only show that the score does not fall.
        return counted.interval[1] < margin if manifest.audit else inside_margin(counted)

    def classify(counted: Tally) -> Finding:
        if adjust(counted.p) <= alpha:
            if inside_margin(counted):
                return "minor"
            return "carries" if counted.drop > 0 else "hurts"
        if max(counted.with_, counted.without) <= FLOOR:
            return "floor"
        high = min(counted.with_, counted.without) >= CEILING
        if high and labelled and adjust(switch_p(sample, alpha)) <= alpha:
            return "masked"
        # A hint worth the margin, and whatever cancels it, flip twice that many cases.
        beyond_noise = counted.flips - (rerun.flips if rerun else 0)
        if abs(counted.drop) < margin and beyond_noise > 2 * margin and not comparison.lead:
            return "unstable"
        return "holds" if holds(counted) else "undecided"

    found = classify(counted)
    doubt: Doubt | None = "few_cases" if found == "undecided" else None
    if sample.largest > 1 and counted.cluster_count < fewest_clusters(alpha):
        doubt = "few_clusters"
    if _could_hide(sample, alpha):
        extremes = (filled(1, 0), filled(0, 1))
        changed = any(classify(tally(sample, alpha, fill)) != found for fill in extremes)
        mostly_missing = 2 * counted.pairs < sum(map(len, sample.clusters))
        if (changed and not doubt) or (mostly_missing and (changed or doubt)):
            doubt = "unanswered"
    judgement = Judgement(
        sample,
        counted,
        adjust(counted.p),
        "undecided" if doubt else found,
        found,
        doubt,
        holds(counted),
        adjust(_TINY_P) / _TINY_P,
    )
    where = scored.scopes[cell.scope].slice if cell.scope else None
    misleads = bool(where and where.get("points") == "wrong")
    return _as_shortcut(judgement, comparison, adjust, manifest, misleads)


def _could_hide(sample: Sample, alpha: float) -> bool:
    """Unanswered calls are harmless where they are few, and as common in one arm as the other."""
    unscored = [pair for pair in sample.pairs() if not pair.scored]
    if not unscored or any(pair.cut or not (pair.with_ and pair.without) for pair in unscored):
        return bool(unscored)
    counted = tally(replace(sample, anytime=False, numeric=False), alpha, answered)
    return min(counted.with_, counted.without) < 1 - MOST_UNANSWERED or counted.p <= alpha


def _as_shortcut(
    judgement: Judgement, comparison: Comparison, adjust: Adjust, manifest: Manifest, misleads: bool
) -> Judgement:
    """Only a needed block's drop, the shuffle and a cue that misleads can show a shortcut."""
    alpha, margin = manifest.alpha, manifest.margin
    sample, chance = judgement.sample, comparison.lead.chance if comparison.lead else None
    if comparison.test is Test.SHUFFLE and judgement.finding == "carries":
        return replace(judgement, finding="shortcut" if judgement.tally.drop >= margin else "minor")
    if comparison.test is Test.CUE and chance is not None:
        over = lead_over(sample, chance, alpha)
        finding: Finding = "holds" if over.drop > 0 else "shortcut"
        if adjust(over.p) <= alpha and (over.drop > 0 or misleads):
            return replace(judgement, finding=finding, doubt=None, p_adjusted=adjust(over.p))
        return replace(judgement, finding="undecided", doubt="few_cases", p_adjusted=adjust(over.p))
    if comparison.test is Test.NEED and chance is not None and chance < CEILING:
        kept = Kept.of(sample, chance, alpha)
        if kept.points_to_shortcut(margin):
            if (p := adjust(kept.over_chance.p)) <= alpha:
                return replace(judgement, finding="shortcut", doubt=None, p_adjusted=p)
            if not _is_constant(sample, margin):
                return replace(judgement, finding="undecided", doubt="points_to_shortcut")
    return judgement


def _is_constant(sample: Sample, margin: float) -> bool:
    """One answer to nearly every case is over chance only by the luck of which were drawn."""
    answers = Counter(without for _, without in sample.moves().elements())
    most = max((count for answer, count in answers.items() if answer), default=0)
    return most > (1 - margin / 2) * answers.total()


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


def switching(sample: Sample) -> Reader:
    """Reads a pair as whether it made the main switch, and whether it made the reverse."""
    switch = main_switch(sample) or ("", "", 0)

    def direction(pair: Pair) -> tuple[Score | None, Score | None]:
        if not (pair.with_ and pair.without and pair.scored):
            return None, None
        if pair.with_.regraded or pair.without.regraded:
            return 0, 0  # the answer moved with its gold
        move = pair.with_.answer.value, pair.without.answer.value
        return move == switch[:2], move[::-1] == switch[:2]

    return direction


def switch_p(sample: Sample, alpha: float) -> float:
    if main_switch(sample) is None:
        return 1.0
    labels = len({label for move in sample.moves() for label in move})
    return min(
        1.0,
        tally(replace(sample, numeric=False), alpha, switching(sample)).p
        * labels
        * (labels - 1)
        / 2,
    )
