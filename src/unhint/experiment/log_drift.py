"""Whether a log's prompts, sent again, still score as the log says."""

from collections.abc import Iterator

from unhint.analysis.scores import ScoredRun
from unhint.core import BASELINE
from unhint.results.figures import percent
from unhint.sources.suite import Suite
from unhint.stats.paired import mcnemar_exact


def strayed(suite: Suite, scored: ScoredRun) -> Iterator[str]:
    manifest = scored.run.manifest
    logged = [case for case in suite.cases if case.recorded]
    for model in manifest.models:
        for metric in manifest.scoring.metrics:
            pairs = [
                (case.recorded[0].passed[metric], score.scores[metric])
                for case in logged
                if metric in case.recorded[0].passed
                and (score := scored.score(model, BASELINE, case.id))
                and score.scores.get(metric) is not None
            ]
            p = mcnemar_exact(pairs.count((True, False)), pairs.count((False, True)))
            if p <= manifest.alpha:
                then, now = (sum(map(bool, side)) / len(pairs) for side in zip(*pairs, strict=True))
                yield (
                    f"The baseline strays from the log: {model} scores {percent(now)} on "
                    f"'{metric}' where the log has {percent(then)} on the same {len(pairs)} cases. "
                    "The findings describe this run, and may not explain the logged score."
                )
