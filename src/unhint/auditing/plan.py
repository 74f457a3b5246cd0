"""What an audit will cost, and the cap that holds it to that."""

from collections.abc import Callable
from itertools import cycle, islice
from math import ceil, log2

from unhint.analysis.counting.slices import slice_cells
from unhint.analysis.findings import cells_of
from unhint.analysis.measures import measure
from unhint.analysis.thresholds import DEFAULT_CAP, FEWEST_CASES, GLANCE
from unhint.auditing.audit import Auditor
from unhint.auditing.confirm import Confirmer
from unhint.core import BASELINE, TrialKey
from unhint.experiment.dry_run import all_stored, resized
from unhint.results.base import Plan
from unhint.sources.suite import DIRECT
from unhint.store.run import Comparison, Test

_NEVER_ASKED = 10**9


def pairs_to_hold(margin: float, flips: float = 0.0) -> int:
    """About what the betting test takes to exclude a fall of the margin."""
    return ceil(5.5 / margin + 8 * flips / margin**2)


def opening(auditor: Auditor) -> list[Comparison]:
    """Every part dropped at once, for each model, where that leaves a prompt to send."""
    waves, parts = auditor.waves, auditor.parts()
    confirmers = (Confirmer(waves, auditor.inventory, model) for model in waves.manifest.models)
    return [each.screening(parts) for each in confirmers] if parts else []


def most_calls(auditor: Auditor) -> int:
    """For one model: every part named, each with its controls, its sentence and a new screen."""
    manifest = auditor.waves.manifest
    parts = len(auditor.inventory.records)
    judges = sum(bool(metric.judge) for metric in manifest.scoring.metrics.values())
    passes = len(auditor.inventory.cases) * manifest.repeats * (6 + 4 * parts)
    return ceil((passes + 100 * parts) * (auditor.waves.experiment.calls_a_case + judges))


def default_cap(auditor: Auditor) -> int:
    is_one_call = auditor.waves.experiment.suite.runner == DIRECT  # for each case and arm
    return min(DEFAULT_CAP, most_calls(auditor)) if is_one_call else DEFAULT_CAP


def plan_of(
    auditor: Auditor, greatest: int, command: Callable[[], object], unseen: int = 0
) -> Plan:
    """Likely is an audit that finds nothing, of a steady model. Stored replies are taken off.

    `unseen` calls are made only to see more cases' prompts.
    """
    waves, inventory = auditor.waves, auditor.inventory
    experiment, manifest = waves.experiment, waves.manifest
    pairs = pairs_to_hold(manifest.margin) if manifest.stop_early else None
    known: list[TrialKey] = []
    for screen in opening(auditor):
        known += waves.trials_in(cells_of(waves.scored, screen), pairs)
        known += waves.trials_in(slice_cells(waves.scored, screen), FEWEST_CASES)
    whole = min(pairs or len(inventory.cases), len(inventory.cases)) * manifest.repeats
    droppable = len(inventory.parts.droppable)
    # The halves of the set, one instruction that matters, the evidence, and the shuffle.
    further = GLANCE * (round(log2(1 + droppable)) + 4) * (droppable > 1)
    further += (2 * GLANCE if pairs else whole) * (1 + len(inventory.suite.needs))
    further += 2 * whole * inventory.has_options + whole * (not known)
    further += 8 * GLANCE * min(droppable, 3) * (not manifest.evidence)
    cases = [case.id for case in inventory.cases if experiment.applies(BASELINE, case.id)]
    stand_ins = [
        TrialKey(model, BASELINE, case, _NEVER_ASKED + number)
        for model in manifest.models
        for number, case in enumerate(islice(cycle(cases), further))
    ]
    unit, likely = experiment.estimate(stand_ins), experiment.estimate([*known, *stand_ins])
    calls, reused = likely.calls + unseen, likely.reused
    if reused or not known:
        command()  # on stored replies alone, to see how far they reach
        if not experiment.caller.stopped:
            return all_stored(experiment)
        stored = experiment.caller.calls.reused
        calls, reused = max(GLANCE, calls + reused - stored), stored
    return Plan(
        likely=resized(likely, min(calls, greatest), reused),
        greatest=resized(unit, greatest, reused),
    )


def at_the_cap(auditor: Auditor, cap: int) -> str:
    """Why the run is unfinished, and what the rest would cost if it found nothing more."""
    waves, rest = auditor.waves, 0
    for search in auditor.capped:
        last = [each for each in search.comparisons() if each.test is Test.SCREEN][-1:]
        tallies = [each.judgement.tally for each in measure(waves.scored, last)]
        pairs = (pairs_to_hold(waves.manifest.margin, each.flips) - each.pairs for each in tallies)
        rest += 2 * max([0, *pairs]) + 16 * GLANCE
    return (
        f"Reached the cap of {cap:,} calls for a model; --max-calls sets another. The rest would "
        f"take about {round(rest, -1):,} more, if it finds nothing new."
    )
