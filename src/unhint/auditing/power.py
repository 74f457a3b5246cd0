"""What a run is too small to show, known before it spends."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import count

from unhint.analysis.counting.estimates import Tally
from unhint.analysis.counting.samples import Cell
from unhint.analysis.findings import cells_of
from unhint.analysis.thresholds import FEWEST_CASES
from unhint.auditing.waves import Waves
from unhint.errors import InputError
from unhint.sources.groups import group_of
from unhint.sources.suite import Case, Suite
from unhint.store.run import Comparison, Manifest

_NO_SUITE_IS_LARGER = 100_000
_CLUSTERS_TO_SETTLE = 150  # of equal size, with a noisy model

UNEVEN = "The clusters are too unequal in size for stopping early to save calls, so all cases run."


def too_uneven(suite: Suite, cases: Sequence[Case]) -> bool:
    """Bets are scaled to the largest cluster, so one far above the rest slows every test."""
    if not suite.cluster:
        return False
    sizes = Counter(group_of({case.id: case.fields for case in cases}, suite.cluster).values())
    slowdown = max(sizes.values()) * len(sizes) / len(cases)
    return slowdown > 2 and len(sizes) < _CLUSTERS_TO_SETTLE * slowdown


def require_enough_clusters(waves: Waves) -> None:
    """A few large clusters would cost as much as a real search, which could find nothing."""
    clusters = len(set(waves.scored.clusters.values()))
    if 0 < clusters < (needed := FEWEST_CASES):
        raise InputError(
            f"An audit takes at least {needed} clusters to show even a full collapse, and "
            f"{waves.manifest.cluster!r} makes {clusters}. Add cases from other clusters, or use "
            "`ablate` for the figures without a finding."
        )


def too_small(waves: Waves, comparisons: Sequence[Comparison]) -> list[str]:
    manifest, lacking = waves.manifest, waves.experiment.lacking
    to_move = _fewest_to_move(waves, comparisons)
    to_hold = _fewest_to_hold(manifest, anytime=manifest.stop_early)
    sizes = {
        _name(cell): sum(
            not lacking[cell.without_arm].issuperset(cases)
            for cases in waves.scored.clusters_under(cell.metric)[cell.group]
        )
        for each in comparisons
        for cell in cells_of(waves.scored, each)
    }
    unit = "clusters" if manifest.cluster else "cases"
    blind = [group for group, size in sizes.items() if 0 < size < to_move]
    partial = [group for group, size in sizes.items() if to_move <= size < to_hold]
    notes = []
    if blind:
        notes.append(
            f"It takes {to_move} {unit} to show even a full collapse, and {_listed(blind, sizes)}."
        )
    if partial:
        notes.append(
            f"It takes {to_hold} {unit} to show that a score holds, and "
            f"{_listed(partial, sizes)}: enough only to show a collapse."
        )
        if manifest.stop_early and manifest.command == "ablate":
            in_full = _fewest_to_hold(manifest, anytime=False)
            if max(sizes[group] for group in partial) >= in_full:
                notes[-1] += f" Without --stop-early it takes {in_full}."
    return notes


def _fewest_to_move(waves: Waves, comparisons: Sequence[Comparison]) -> int:
    alpha, anytime = waves.manifest.alpha, waves.manifest.stop_early
    cells = sum(len(cells_of(waves.scored, each)) for each in comparisons)
    # About what is left of α for one part of an audit that has no cases to spare.
    tests = 100 if waves.manifest.audit else cells
    return next(n for n in count(1) if _unanimous(n, True, anytime, alpha).p * tests <= alpha)


def _fewest_to_hold(manifest: Manifest, *, anytime: bool) -> int:
    def holds(size: int) -> bool:
        return _unanimous(size, False, anytime, manifest.alpha).interval[1] < manifest.margin

    return bisect_left(range(_NO_SUITE_IS_LARGER), True, lo=1, key=holds)


def _unanimous(size: int, flipping: bool, anytime: bool, alpha: float) -> Tally:
    return Tally({(1, int(not flipping)): size}, {(int(flipping), 1): size}, 1, anytime, 1 - alpha)


def _name(cell: Cell) -> str:
    return f"the metric {cell.metric!r}" if cell.group is None else f"the group {cell.group!r}"


def _listed(groups: Sequence[str], sizes: dict[str, int]) -> str:
    named = [f"{each} has {sizes[each]}" for each in groups[:4]]
    return ", ".join(named) + (f" and {len(groups) - 4} more" if len(groups) > 4 else "")
