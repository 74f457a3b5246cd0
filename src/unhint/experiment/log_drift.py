"""Whether a log's prompts, sent again, still score as the log says."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from unhint.analysis.counting.scores import ScoredRun
from unhint.core import BASELINE
from unhint.results.figures import mean
from unhint.sources.suite import Suite
from unhint.stats.bounded import bounded_p


def strayed(suite: Suite, scored: ScoredRun) -> Iterator[str]:
    manifest = scored.run.manifest
    logged = [case for case in suite.cases if case.recorded]
    for model in manifest.models:
        for metric, spec in manifest.scoring.metrics.items():
            pairs = [
                (case.recorded[0].scores[metric], again)
                for case in logged
                if metric in case.recorded[0].scores
                and (score := scored.score(model, BASELINE, case.id))
                and (again := score.scores.get(metric)) is not None
            ]
            changes = Counter((then - now, 1) for then, now in pairs)
            if pairs and bounded_p(changes, 1) <= manifest.alpha:
                then, now = (mean(fmean(side), spec.scale) for side in zip(*pairs, strict=True))
                yield (
                    f"The baseline strays from the log: {model} scores {now} on "
                    f"'{metric}' where the log has {then} on the same {len(pairs)} cases. "
                    "The findings describe this run, and may not explain the logged score."
                )
