"""`unhint demo`."""

from functools import partial
from typing import Unpack

from unhint.auditing.audit import Auditor
from unhint.auditing.plan import default_cap, plan_of
from unhint.benchmark.demo import write_demo
from unhint.commands import pipeline
from unhint.commands.options import Options
from unhint.demo_paths import DEMO_FOLDER, DEMO_REPORT
from unhint.experiment.ladder import add_rungs
from unhint.results.effects import Analysis
from unhint.store.run import Comparison

MODEL = "local/HuggingFaceTB/SmolLM2-1.7B-Instruct"
_LADDER_GROUP, _LADDER_CASES = "novelty", 12


def demo(**options: Unpack[Options]) -> Analysis:
    """Audits a probe that leaks on purpose, and climbs its ladder, on a small local model."""
    options["model"] = options.get("model") or MODEL
    options["html"] = options.get("html") or DEMO_REPORT
    suite = pipeline.load(write_demo(DEMO_FOLDER, options.get("seed") or 0), options)
    settings = {"stop_early": True, "controlled": True}
    with pipeline.experiment_on(suite, "demo", options, {}, **settings) as experiment:
        auditor = Auditor(experiment, all_cases=False, may_run_whole=False)
        measure = partial(_audit_and_climb, auditor)
        if options.get("dry_run"):
            return pipeline.planned(
                experiment, lambda: plan_of(auditor, default_cap(auditor), measure)
            )
        return pipeline.conclude(auditor.waves, measure(), options)


def _audit_and_climb(auditor: Auditor) -> list[Comparison]:
    comparisons = auditor.run(only_blocks_of_cases=True)
    waves = auditor.waves
    experiment = waves.experiment
    [(block, rungs)] = experiment.suite.ladder.items()
    group = [case for case, name in waves.scored.groups.items() if name == _LADDER_GROUP]
    experiment.ask(add_rungs(experiment, block, rungs, group[:_LADDER_CASES]))
    return comparisons
