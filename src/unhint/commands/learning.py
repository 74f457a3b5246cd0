"""Where only a run shows a case's prompt, a command first runs the cases that it needs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from unhint.analysis.analyse import analyse
from unhint.analysis.counting.samples import take_sample
from unhint.analysis.counting.slices import is_cleared, slice_cells
from unhint.analysis.thresholds import DEFAULT_CAP, POOL, SMALLEST_POOL
from unhint.auditing.waves import Waves
from unhint.errors import InputError
from unhint.experiment.experiment import Experiment
from unhint.experiment.order import across_clusters, with_every_group
from unhint.prompt.blocks.names import resolve_name
from unhint.results.base import Estimate, Plan
from unhint.results.effects import Analysis
from unhint.store.run import Comparison, Test

# Enough to screen on some cases, and then to confirm on others.
FIRST_LEARNT = 130
NOTHING_SEEN = "With no prompt to plan by, this counts just one call for each case."


class Round(NamedTuple):
    """What a command found on the cases whose prompts were known."""

    waves: Waves
    comparisons: list[Comparison]
    stopped: str | None = None


def learn_first(
    experiment: Experiment,
    options: Mapping[str, Any],
    cap: int | None = None,
    drop: Sequence[str] = (),
) -> Analysis | None:
    """Gives a result only if the command cannot go on. `cap` is for each model."""
    if not experiment.unrun:
        return None
    count = FIRST_LEARNT if experiment.manifest.stop_early else len(experiment.unrun)
    is_peek = bool(options.get("dry_run"))
    stopped = _learn(experiment, count, cap, is_peek)
    if experiment.cases and not stopped and not (is_peek and _lacks_a_block(experiment, drop)):
        return None
    if not is_peek:
        return Analysis(**experiment.run(stopped=stopped).manifest.outcome())
    experiment.warn(NOTHING_SEEN)
    least = Estimate(calls=_tried(experiment))
    return Analysis(**experiment.run().manifest.outcome(), plan=Plan(likely=least, greatest=least))


def on_enough_cases(
    experiment: Experiment, measure: Callable[[], Round], cap: int | None = None
) -> Round:
    """Measures again on more cases, while too few of them keep it from a verdict."""
    while count := _cases_wanted(experiment, found := measure()):
        if stopped := _learn(experiment, count, cap):
            why = f"{stopped} A verdict needs the prompts of {count:,} cases, each from a run."
            return Round(Waves(experiment), found.comparisons, why)
        experiment.start_over()
    return found


def calls_to_clear(experiment: Experiment) -> int:
    """Those that an audit which finds nothing has still to make, just to see more prompts."""
    return round(max(0, _cases_to_clear(experiment) - _tried(experiment)) * experiment.calls_a_case)


def _lacks_a_block(experiment: Experiment, drop: Sequence[str]) -> bool:
    """Whether a block that was named may come only after a call that is not paid for yet."""
    suite = experiment.suite
    if experiment.trials:  # a whole run has been seen, so the name is at fault
        return False
    try:
        for name in (*suite.evidence, *suite.needs, *suite.accept, *drop):
            resolve_name([case.prompt for case in suite.cases], name)
    except InputError as error:
        experiment.warn(f"In what could be seen for free, {error}")
        return True
    return False


def _learn(experiment: Experiment, count: int, cap: int | None, peek: bool = False) -> str | None:
    """Gives the reason if it was stopped."""
    caller, manifest = experiment.caller, experiment.manifest
    draw = across_clusters if manifest.command == "audit" else with_every_group
    allowed = cap and max(0, cap * len(manifest.models) - caller.calls.made)
    with caller.capped(allowed) as was_reached:
        experiment.learn(draw(experiment.whole, count), peek)
    if was_reached():
        return f"Reached the cap of {cap:,} calls for a model; --max-calls sets another."
    return caller.stopped


def _cases_wanted(experiment: Experiment, found: Round) -> int | None:
    """Each round is another look at the data and starts every program again, so there are few."""
    if not experiment.unrun or found.stopped:
        return None
    result = analyse(experiment.run(found.comparisons), found.waves.scored)
    is_audit, total = experiment.manifest.command == "audit", len(experiment.whole.cases)
    if result.verdict == "clear" and is_audit:
        sizes = [_cases_to_clear(experiment)]
    elif result.verdict == "inconclusive" and result.complete and _has_too_few(result, found):
        sizes = [SMALLEST_POOL, POOL, POOL if is_audit else total]
    else:
        return None
    return next((min(size, total) for size in sizes if size > _tried(experiment)), None)


def _cases_to_clear(experiment: Experiment) -> int:
    """A rare block or sentence shows only among as many cases as any other audit draws on.

    Where a case takes many calls, seeing prompts gets half of the default cap at most.
    """
    count = min(SMALLEST_POOL, int(DEFAULT_CAP / 2 / max(1, experiment.calls_a_case)))
    is_worth_a_round = count >= 2 * _tried(experiment)
    return min(count, len(experiment.whole.cases)) if is_worth_a_round else 0


def _has_too_few(result: Analysis, found: Round) -> bool:
    if any(e.decisive and (e.more_cases or e.reading == "undecided") for e in result.effects):
        return True
    scored = found.waves.scored
    screens = (c for c in found.comparisons if c.test is Test.SCREEN and c.purpose == "finding")
    slices = (take_sample(scored, cell) for each in screens for cell in slice_cells(scored, each))
    return any(not (sample.unseen or is_cleared(sample)) for sample in slices)


def _tried(experiment: Experiment) -> int:
    return len(experiment.whole.cases) - len(experiment.unrun)
