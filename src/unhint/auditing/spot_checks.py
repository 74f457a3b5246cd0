"""The two ways in which dropping blocks together can hide one of them."""

from math import sqrt

from unhint.analysis.findings import CEILING, judge
from unhint.analysis.samples import Cell
from unhint.auditing.waves import Judgements, Waves
from unhint.store.run import Comparison

CLUSTERS = 12
_MOST_CELLS = 3


def needs_own_test(waves: Waves, alone: Comparison, together: Judgements) -> bool:
    """Whether a block that was cleared with others flips a few cases by itself."""
    doubted = [cell for cell in together if _could_hide(waves, alone.without_arm, cell, together)]
    overall = {cell.metric for cell in doubted if cell.group is None}
    cells = [cell for cell in doubted if cell.group is None or cell.metric not in overall]
    own = {cell._replace(without_arm=alone.without_arm): cell for cell in cells[:_MOST_CELLS]}
    if not own:
        return False
    waves.experiment.ask(waves.trials_in(own, CLUSTERS))
    judgements = judge(waves.scored, [alone])
    for cell, joint in own.items():
        _, falls, rises, _ = judgements[cell].tally.table
        by_chance = judgements[cell].tally.pairs * together[joint].tally.flips
        if falls + rises >= 2 and abs(falls - rises) > 2 * sqrt(by_chance):
            return True
    return False


def _could_hide(waves: Waves, arm: str, cell: Cell, together: Judgements) -> bool:
    """Few cases have the block, or the joint arm passes everything.

    A model that has lost a fact it needs abstains for good reason, whatever the hint said.
    """
    judgement = together[cell]
    if not judgement.tally.pairs:
        return False
    cases = [pair.case for pair in judgement.sample.pairs()]
    is_rare = 2 * sum(waves.experiment.applies(arm, case) for case in cases) < len(cases)
    return is_rare or judgement.tally.without >= CEILING
