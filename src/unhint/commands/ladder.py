"""`unhint ladder`."""

from functools import partial
from pathlib import Path
from typing import Unpack

from unhint.auditing.waves import Waves
from unhint.authoring.rungs import draft_rungs
from unhint.commands import pipeline
from unhint.commands.learning import learn_first
from unhint.commands.options import Options, PathName
from unhint.commands.outputs import unwritten
from unhint.errors import InputError
from unhint.experiment.dry_run import unless_all_stored
from unhint.experiment.ladder import Rungs, add_rungs
from unhint.prompt.blocks.names import resolve_name
from unhint.results.base import Plan
from unhint.results.effects import Analysis
from unhint.sources.suite import DIRECT, Suite
from unhint.sources.suite_files.keys import read_ladders


def ladder(
    source: PathName,
    *,
    block: str,
    rungs: PathName | None = None,
    draft: PathName | None = None,
    **options: Unpack[Options],
) -> Analysis:
    """The pass rate at each rung of a hint, from absent to explicit.

    The rungs come from the suite, or from the file `rungs`. With `draft`, nothing is measured:
    the model writes rungs into that file, for you to edit.
    """
    suite = pipeline.load(source, options)
    flags = {"block": block, "rungs": rungs and str(rungs)}
    with pipeline.experiment_on(suite, "ladder", options, flags) as experiment:
        if cut_short := learn_first(experiment, options, drop=[block]):
            return cut_short
        known = experiment.suite if suite.runner != DIRECT else suite
        block = resolve_name([case.prompt for case in known.cases], block)
        wordings = () if draft else _rungs_for(known, block, rungs)
        if draft:
            if not options.get("dry_run"):
                pipeline.announce(experiment, unwritten(options, "--draft"), options)
            return draft_rungs(experiment, block, Path(draft), options.get("dry_run", False))
        if not (wanted := add_rungs(experiment, block, wordings, experiment.cases)):
            raise InputError(f"{suite.path}: no case has {block} and a wording for every rung.")
        measure = partial(experiment.ask, wanted)
        if options.get("dry_run"):
            estimate = experiment.estimate(wanted)
            plan = Plan(likely=estimate, greatest=estimate)
            return pipeline.planned(
                experiment, lambda: unless_all_stored(experiment, plan, measure)
            )
        measure()
        return pipeline.conclude(Waves(experiment), (), options)


def _rungs_for(suite: Suite, block: str, file: PathName | None) -> Rungs:
    ladders = read_ladders(Path(file)) if file else suite.ladder
    prompts = [case.prompt for case in suite.cases]
    for name, rungs in ladders.items():
        if resolve_name(prompts, name) == block:
            return rungs
    raise InputError(
        f"{file or suite.path}: no rungs for {block}"
        + (f", only for {', '.join(ladders)}" if ladders else "")
        + ". List them under `ladder`, or have the model write some: --draft rungs.yaml"
    )
