"""Every cell of a run's comparisons, judged together with its controls."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from unhint.analysis.counting.samples import Cell
from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.findings import Judgement, cells_of, judge
from unhint.analysis.thresholds import CONTROLS
from unhint.store.run import Comparison

TESTED_CONTROLS = ("swap", "placebo")


class Measured(NamedTuple):
    comparison: Comparison
    cell: Cell
    judgement: Judgement
    controls: Mapping[str, Judgement]  # the block's own text against the swap, and the placebo


def against(control: str, comparisons: Sequence[Comparison]) -> list[Comparison]:
    """The block's text against a control."""
    return [
        _against(each, each.controls[control]) for each in comparisons if control in each.controls
    ]


def _against(comparison: Comparison, arm: str) -> Comparison:
    """In an audit, only the few blocks that have been confirmed get a control."""
    changes: dict[str, object] = {"without_arm": arm}
    if comparison.lead:
        lead = comparison.lead.model_copy(update={"share": CONTROLS})
        changes |= {"lead": lead, "share": CONTROLS}
    return comparison.model_copy(update=changes)


def measure(scored: ScoredRun, comparisons: Sequence[Comparison]) -> Iterator[Measured]:
    # An audit's comparisons have their own shares of α, and two of them may pair the same arms.
    families = [[each] for each in comparisons] if scored.run.manifest.audit else [comparisons]
    for family in families:
        judgements = judge(scored, family)
        controls = {name: judge(scored, against(name, family)) for name in TESTED_CONTROLS}
        for comparison in family:
            for cell in cells_of(scored, comparison):
                own = {
                    name: controls[name][cell._replace(without_arm=arm)]
                    for name, arm in comparison.controls.items()
                    if name in controls
                }
                yield Measured(comparison, cell, judgements[cell], own)
