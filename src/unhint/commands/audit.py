"""`unhint audit`."""

from typing import Unpack

from unhint.auditing.audit import opening_comparisons, rest_of_plan, run_audit
from unhint.auditing.power import require_enough_clusters, too_small
from unhint.auditing.waves import Waves
from unhint.commands import pipeline
from unhint.commands.options import Options, PathName
from unhint.prompt.blocks.roles import survey
from unhint.results.effects import Analysis

NO_EVIDENCE = (
    "The suite names no evidence, so a hint cannot be told from a fact that the task needs. "
    "Name the blocks that it is meant to be answered from: --evidence BLOCK."
)
NO_CANDIDATES = (
    "Every block that comes from the cases is declared as evidence: no hint is looked for."
)


def audit(source: PathName, *, all_cases: bool = False, **options: Unpack[Options]) -> Analysis:
    """Finds the blocks, and the sentence, that the score rests on."""
    suite = pipeline.load(source, options)
    settings = {"stop_early": not all_cases, "controlled": True}
    with pipeline.experiment_on(suite, "audit", options, **settings) as experiment:
        blocks = survey([case.prompt for case in suite.cases], suite.evidence)
        waves = Waves(experiment)
        opening = opening_comparisons(waves, blocks)
        require_enough_clusters(waves, opening)
        warnings = too_small(waves, opening) if opening else []
        if not (blocks.evidence and blocks.candidates):
            warnings.append(NO_CANDIDATES if blocks.evidence else NO_EVIDENCE)
        pipeline.announce(experiment, warnings, options)
        if options.get("dry_run"):
            return pipeline.planned(experiment, lambda: rest_of_plan(waves, blocks, opening))
        return pipeline.conclude(waves, run_audit(waves, blocks), options)
