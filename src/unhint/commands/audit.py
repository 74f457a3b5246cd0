"""`unhint audit`."""

from dataclasses import replace
from functools import partial
from typing import Unpack

from unhint.analysis.thresholds import DEFAULT_CAP
from unhint.auditing.audit import Auditor
from unhint.auditing.plan import at_the_cap, default_cap, most_calls, opening, plan_of
from unhint.auditing.power import require_enough_clusters, too_small
from unhint.commands import pipeline
from unhint.commands.learning import Round, calls_to_clear, learn_first, on_enough_cases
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
    flags = {"accept": names(accept), "all_cases": all_cases}
    with pipeline.experiment_on(suite, "audit", options, flags, **settings) as experiment:
        is_dry = options.get("dry_run")
        is_capped = not all_cases and total is None
        cap = DEFAULT_CAP if is_capped and not is_dry else None
        if cut_short := learn_first(experiment, options, cap):
            return cut_short

        def prepared() -> Auditor:
            auditor = Auditor(experiment, all_cases)
            waves, first = auditor.waves, opening(auditor)
            require_enough_clusters(waves)
            pipeline.announce(experiment, too_small(waves, first) if first else [], options)
            return auditor

        auditors = [prepared()]

        def measure() -> Round:
            auditor = auditors.pop() if auditors else prepared()
            most = cap and default_cap(auditor)
            comparisons = auditor.run(most)
            stopped = at_the_cap(auditor, most) if most and auditor.capped else None
            return Round(auditor.waves, comparisons, stopped)

        command = partial(on_enough_cases, experiment, measure, cap)
        if is_dry:
            [auditor] = auditors
            unseen = calls_to_clear(experiment)
            most = default_cap(auditor) if is_capped else most_calls(auditor)
            greatest = most * len(experiment.manifest.models)
            if total is not None:
                greatest = total if experiment.unrun else min(greatest, total)
            return pipeline.planned(experiment, lambda: plan_of(auditor, greatest, command, unseen))
        waves, comparisons, stopped = command()
        return pipeline.conclude(waves, comparisons, options, stopped)
