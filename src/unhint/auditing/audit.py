"""The whole audit: search, controls, sentence, side checks, and what it will cost."""

from functools import partial
from math import log2

from unhint.analysis.findings import judge
from unhint.analysis.readings import placebo_comparisons, reading_of
from unhint.auditing import search, sentences, spot_checks
from unhint.auditing.controls import RERUN_CLUSTERS, TRANSPLANT_CASES, with_controls
from unhint.auditing.search import Search
from unhint.auditing.waves import Waves
from unhint.core import BASELINE, TrialKey
from unhint.experiment.dry_run import all_stored, resized
from unhint.prompt.blocks.roles import Survey
from unhint.results.base import Estimate, Plan
from unhint.store.run import Comparison

# About the pairs that it takes to show that a score holds, and that it falls by 30 points.
PAIRS_TO_HOLD, _PAIRS_TO_FALL = 100, 50
_NEVER_ASKED = 10**9


def opening_comparisons(waves: Waves, blocks: Survey) -> list[Comparison]:
    """Every candidate dropped at once, for each model, where that leaves a prompt to send."""
    searches = (Search(waves, model, blocks.candidates) for model in waves.manifest.models)
    opening = [each.comparison(blocks.candidates) for each in searches if blocks.candidates]
    return [each for each in opening if not search.obstacle(waves, each)]


def run_audit(waves: Waves, blocks: Survey, side_checks: bool = True) -> list[Comparison]:
    searches = [Search(waves, model, blocks.candidates) for model in waves.manifest.models]
    comparisons, hints = [], set[str]()
    for each in searches:
        for comparison in each.findings():
            if comparison.purpose == "finding":
                comparison, is_hint = _examined(waves, comparison)
                hints.update(comparison.blocks if is_hint else ())
            comparisons.append(comparison)
    for each in searches if side_checks else ():
        comparisons += each.side_checks(blocks.evidence, blocks.instructions)
    for each in searches if hints else ():
        # With every hint gone at once, this is the score of the repaired suite.
        repaired = each.comparison(list(hints)).model_copy(update={"purpose": "search"})
        known = {(made.model, made.without_arm) for made in comparisons}
        if (each.model, repaired.without_arm) not in known and not search.obstacle(waves, repaired):
            waves.settle([repaired])
            comparisons.append(repaired)
        for case in waves.experiment.cases:
            waves.experiment.applies(repaired.without_arm, case)  # `export` needs every prompt
    return comparisons


def _examined(waves: Waves, comparison: Comparison) -> tuple[Comparison, bool]:
    """The comparison with its controls and sentences, and whether it is a hint."""
    judgements = judge(waves.scored, [comparison])
    [comparison] = with_controls(waves, [comparison], judgements)
    placebos = judge(waves.scored, placebo_comparisons([comparison]))
    readings = {
        cell: reading_of(
            waves.manifest,
            comparison,
            placebos[cell._replace(without_arm=comparison.controls["placebo"])],
        )
        for cell, judgement in judgements.items()
        if judgement.finding == "carries"
    }
    by_content = {cell: judgements[cell] for cell in readings if readings[cell] != "presence"}
    return sentences.locate_sentences(waves, comparison, by_content), "hint" in readings.values()


def audit_plan(waves: Waves, blocks: Survey, first: list[Comparison]) -> Plan:
    """The first comparison's calls are known. The later ones are counted, at the same price."""
    experiment, manifest = waves.experiment, waves.manifest
    candidates, side_checks = len(blocks.candidates), len(blocks.instructions) + 1
    everything = len(experiment.cases) * manifest.repeats
    cells = 1 + len(set(waves.scored.groups.values()))
    taking = partial(_taking, waves)

    # One hint: its set, the placebo, the remaining blocks, the other controls, and the steering.
    likely = taking(search.SIDE_CHECK_CLUSTERS) * side_checks
    likely += (
        taking(_PAIRS_TO_FALL * cells) + taking(RERUN_CLUSTERS) + taking(TRANSPLANT_CASES) + 40
    )
    if candidates > 1:
        likely += 2 * taking(PAIRS_TO_HOLD * cells) + round(8 * log2(candidates))

    # Every block a hint: for each a remainder, a set, itself alone, a placebo and a transplant.
    passes = 5 * candidates + side_checks + 2
    steering = candidates * (4 * search.MOST_WITNESSES + 3 * spot_checks.CLUSTERS)
    steering += sentences.MOST_WITNESSES * sentences.MOST_PROBES * sentences.MOST_VOTES
    greatest = passes * everything + candidates * steering

    stand_ins = [
        TrialKey(model, BASELINE, case, _NEVER_ASKED)
        for case in list(experiment.cases)[:200]
        for model in manifest.models
        if experiment.applies(BASELINE, case)
    ]
    each = experiment.estimate(stand_ins)
    per_call = len(manifest.models) / len(stand_ins)
    opening = waves.trials(first, PAIRS_TO_HOLD if manifest.stop_early else None)
    return Plan(
        likely=_plus(experiment.estimate(opening), each, likely * per_call),
        greatest=_plus(experiment.estimate(waves.trials(first)), each, greatest * per_call),
    )


def rest_of_plan(waves: Waves, blocks: Survey, first: list[Comparison]) -> Plan:
    """The plan, less as much of the audit as stored replies answer. The caller must not pay."""
    experiment, plan = waves.experiment, audit_plan(waves, blocks, first)
    if first and not plan.likely.reused:
        return plan
    made = run_audit(waves, blocks)
    if not experiment.caller.stopped:
        return all_stored(experiment)
    stored = experiment.caller.calls.reused

    def unpaid(estimate: Estimate) -> int:
        return min(estimate.calls, estimate.calls + estimate.reused - stored)

    # Side checks come last and none begins after a stop, so one that began marks the search's end.
    begun = sum(each.role != "candidate" for each in made)
    checks = (len(blocks.instructions) + 1) * len(waves.manifest.models)
    likely = (checks - begun + 1) * _taking(waves, search.SIDE_CHECK_CLUSTERS)
    if not begun:
        likely = max(likely, unpaid(plan.likely))
    return Plan(
        likely=resized(plan.likely, min(likely, plan.likely.calls), stored),
        greatest=resized(plan.greatest, unpaid(plan.greatest), max(stored, plan.greatest.reused)),
    )


def _taking(waves: Waves, some_clusters: int) -> int:
    """The calls of one arm and model on so many clusters."""
    cases, manifest = len(waves.experiment.cases), waves.manifest
    clusters = len(set(waves.scored.clusters.values())) or cases
    share = min(1, some_clusters / clusters) if manifest.stop_early else 1
    return round(cases * manifest.repeats * share)


def _plus(known: Estimate, each: Estimate, times: float) -> Estimate:
    return Estimate(
        calls=known.calls + round(each.calls * times),
        reused=known.reused,
        prompt_tokens=known.prompt_tokens + round(each.prompt_tokens * times),
        reply_tokens=known.reply_tokens + round(each.reply_tokens * times),
        cost=None if each.cost is None else (known.cost or 0) + each.cost * times,
    )
