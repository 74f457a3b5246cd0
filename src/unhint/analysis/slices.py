"""Whether a set of parts has been cleared on each slice of the suite."""

from unhint.analysis.estimates import difference, or_failed, read_clusters
from unhint.analysis.samples import Cell, Sample
from unhint.analysis.scores import ScoredRun
from unhint.analysis.thresholds import LOOK, SLICE_FALL, SLICE_MISS
from unhint.stats.screening import excludes
from unhint.store.run import Comparison, Order


def slice_cells(scored: ScoredRun, screen: Comparison) -> list[Cell]:
    return [
        Cell(screen.model, screen.with_arm, screen.without_arm, metric, None, name, Order.FORWARDS)
        for metric in scored.run.manifest.scoring.metrics
        for name, scope in scored.scopes.items()
        if scope.screened
    ]


def is_spent(sample: Sample) -> bool:
    return not sample.unseen or len(sample.clusters) >= LOOK


def is_cleared(sample: Sample, fall: float = SLICE_FALL) -> bool:
    """A slice that has run out of cases is judged by what they did."""
    clusters = list(map(difference, read_clusters(sample, or_failed)))
    if excludes(clusters, sample.largest, fall, SLICE_MISS):
        return True
    fallen, pairs = sum(total for total, _ in clusters), sum(size for _, size in clusters)
    return is_spent(sample) and (fallen < fall * pairs or not sample.clusters)
