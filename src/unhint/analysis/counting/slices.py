"""Whether a set of parts has been cleared on each slice of the suite."""

from collections import defaultdict
from collections.abc import Sized
from dataclasses import replace

from unhint.analysis.counting.estimates import difference, or_failed, read_clusters
from unhint.analysis.counting.samples import Cell, Sample
from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.thresholds import (
    BREAKDOWNS,
    FEWEST_CASES,
    LOOK,
    SLICE_FALL,
    SLICE_MISS,
    SMALLEST_SLICE,
)
from unhint.sources.groups import group_of
from unhint.stats.screening import excludes
from unhint.store.run import Comparison, Order, Run, Scope, Test


def slice_cells(scored: ScoredRun, screen: Comparison) -> list[Cell]:
    return [
        Cell(screen.model, screen.with_arm, screen.without_arm, metric, None, name, Order.FORWARDS)
        for metric in scored.run.manifest.scoring.metrics
        for name, scope in scored.scopes.items()
        if scope.screened
    ]


def smallest_slice(pool: Sized) -> float:
    return max(FEWEST_CASES, SMALLEST_SLICE * len(pool))


def regrouped(run: Run) -> Run:
    """An audit under groups that it did not know of. It has cleared only those that it reached."""
    manifest = run.manifest
    if not (manifest.audit and manifest.by):
        return run
    audit, groups = manifest.audit, defaultdict(list)
    names = group_of(run.cases, manifest.by)
    for case in audit.pool:
        groups[names[case]].append(case)
    scale = len(run.cases) / len(audit.pool)
    scopes = audit.scopes | {
        f"group {name}": Scope(
            group=name, size=round(len(own) * scale), cases=tuple(own), screened=True
        )
        for name, own in sorted(groups.items())
        if len(own) >= smallest_slice(audit.pool)
    }
    grouped = {
        "grouped": True,
        "share": BREAKDOWNS / len(manifest.models) / (len(audit.parts) or 1),
    }
    comparisons = tuple(
        each.model_copy(update=grouped) if _lacks_its_groups(each) else each
        for each in manifest.comparisons
    )
    changes = {"audit": audit.model_copy(update={"scopes": scopes}), "comparisons": comparisons}
    return replace(run, manifest=manifest.model_copy(update=changes))


def _lacks_its_groups(comparison: Comparison) -> bool:
    is_block = comparison.test is Test.EFFECT and comparison.role == "candidate"
    return is_block and comparison.purpose == "finding" and not comparison.grouped


def is_spent(sample: Sample) -> bool:
    return not sample.unseen or len(sample.clusters) >= LOOK


def is_cleared(sample: Sample, fall: float = SLICE_FALL) -> bool:
    """A slice that has run out of cases is judged by what they did."""
    clusters = list(map(difference, read_clusters(sample, or_failed)))
    if excludes(clusters, sample.largest, fall, SLICE_MISS):
        return True
    fallen, pairs = sum(total for total, _ in clusters), sum(size for _, size in clusters)
    return is_spent(sample) and (fallen < fall * pairs or not sample.clusters)
