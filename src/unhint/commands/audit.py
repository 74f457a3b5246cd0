"""`unhint audit`."""

from dataclasses import replace
from typing import Unpack

from unhint.auditing.audit import Auditor
from unhint.auditing.plan import at_the_cap, default_cap, most_calls, opening, plan_of
from unhint.auditing.power import require_enough_clusters, too_small
from unhint.commands import pipeline
from unhint.commands.options import Names, Options, PathName, checked, names
from unhint.results.effects import Analysis


def audit(
    source: PathName,
    *,
    accept: Names | None = None,
    all_cases: bool = False,
    **options: Unpack[Options],
) -> Analysis:
    """Finds the blocks, the sentences and the shortcuts that the score rests on."""
    total = checked(options).get("max_calls")
    suite = pipeline.load(source, options)
    suite = replace(suite, accept=suite.accept + names(accept))
    suite = replace(suite, evidence=names(suite.evidence + suite.needs))
    settings = {"stop_early": not all_cases, "controlled": True}
    with pipeline.experiment_on(suite, "audit", options, **settings) as experiment:
        count = None if all_cases else pipeline.FIRST_LEARNT
        if cut_short := pipeline.learn_prompts(experiment, count, options):
            return cut_short
        auditor = Auditor(experiment, all_cases)
        waves, first = auditor.waves, opening(auditor)
        require_enough_clusters(waves)
        pipeline.announce(experiment, too_small(waves, first) if first else [], options)
        cap = None if all_cases or total is not None else default_cap(auditor)
        if options.get("dry_run"):
            greatest = (cap or most_calls(auditor)) * len(waves.manifest.models)
            greatest = greatest if total is None else min(greatest, total)
            return pipeline.planned(experiment, lambda: plan_of(auditor, greatest, auditor.run))
        comparisons = auditor.run(cap)
        noted = {"stopped": at_the_cap(auditor, cap)} if cap and auditor.capped else {}
        return pipeline.conclude(waves, comparisons, options, **noted)
