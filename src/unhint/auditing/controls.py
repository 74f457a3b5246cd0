"""Running the swap, the placebo, the transplant and the rerun."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from math import ceil
from typing import Any

from unhint.analysis.counting.samples import Cell
from unhint.analysis.findings import Judgement, cells_of
from unhint.analysis.measures import TESTED_CONTROLS, Measured, against
from unhint.analysis.readings import control_of, control_reading, tolerance
from unhint.analysis.thresholds import GLANCE, LOOK, SUSPICIOUS
from unhint.auditing.waves import Judgements, Waves
from unhint.core import BASELINE, Arm, Operation, TrialKey
from unhint.experiment.operations import texts_of
from unhint.sources.suite import Case
from unhint.store.run import Comparison, Grounds

# These two support a finding and decide none, so a run that stops early only samples them.
RERUN_CLUSTERS = 30
TRANSPLANT_CASES = 12
_MOST_CLUSTERS = 8 * LOOK  # a control that loses just about the margin is never settled
_MOST_ANSWERS = 30  # each is tried on each case, and free text has as many as it has cases


RERUN = Arm("rerun", padding=1)


def control_for(dropped: Arm, operation: Operation, **settings: Any) -> Arm:
    """The same text, treated another way."""
    name = f"{operation} for {dropped.name.removeprefix('without ')}"
    control = Arm(name, operation, dropped.selectors, dropped.own, beside=dropped.beside)
    return replace(control, **settings)


def with_controls(
    waves: Waves, comparisons: Sequence[Comparison], judgements: Judgements
) -> list[Comparison]:
    """Runs the controls that the findings call for, and returns the comparisons that name them."""
    experiment, controlled = waves.experiment, []
    for comparison in comparisons:
        cells = cells_of(waves.scored, comparison) if comparison.purpose == "finding" else ()
        own = {cell: judgements[cell] for cell in cells}
        if not comparison.lead:
            comparison = _with_rerun(waves, comparison, own)
        carrying = [cell for cell in own if own[cell].finding == "carries"]
        is_block = comparison.role == "candidate" and _has_text(waves, comparison)
        if carrying and (is_block or comparison.grounds is Grounds.STATES_ANSWER):
            comparison = _with_swap(waves, comparison, own[carrying[0]])
        if carrying and is_block:
            dropped = experiment.arms[comparison.without_arm]
            controls = {"placebo": experiment.add(control_for(dropped, Operation.PLACEBO))}
            if not dropped.beside:
                controls["transplant"] = _transplant(waves, comparison, own, carrying)
            comparison = _naming(comparison, controls)
        controlled.append(comparison)
    for control in TESTED_CONTROLS:
        _settle(waves, control, controlled, judgements)
    return controlled


def _with_swap(waves: Waves, comparison: Comparison, carried: Judgement) -> Comparison:
    """Where no case has another right answer, there is nothing to swap with."""
    experiment, donors = waves.experiment, waves.rights.donors
    dropped = experiment.arms[comparison.without_arm]
    given = [donors[pair.case] for pair in carried.sample.pairs() if pair.case in donors]
    if not given:
        return comparison
    having = sum(bool(texts_of(experiment.cases[case], dropped.selected(case))) for case in given)
    arm = experiment.add(control_for(dropped, Operation.SWAP, donors=donors))
    comparison = comparison.model_copy(update={"donors_lack_it": 2 * having < len(given)})
    return _naming(comparison, {"swap": arm})


def _with_rerun(waves: Waves, comparison: Comparison, judgements: Judgements) -> Comparison:
    """Measures the noise under a finding that rests on flips."""
    experiment = waves.experiment
    noisy = ("unstable",) + ("carries",) * (not experiment.is_deterministic(comparison.model))
    flipped = dict.fromkeys(
        # Only an `unstable` turns on its own group's noise.
        cell if judgement.finding == "unstable" else cell._replace(group=None)
        for cell, judgement in judgements.items()
        if judgement.finding in noisy
    )
    if not flipped:
        return comparison
    comparison = _naming(comparison, {"rerun": experiment.add(RERUN)})
    experiment.ask(
        key
        for cell in flipped
        for key in waves.trials_in([cell.rerun(comparison)], _to_rerun(waves, judgements, cell))
    )
    return comparison


def _to_rerun(waves: Waves, judgements: Judgements, cell: Cell) -> int | None:
    """How many clusters. Where no finding turns on the noise, as many pairs are enough."""
    if not waves.manifest.stop_early:
        return None
    sample = judgements[cell].sample
    if judgements[cell].finding == "unstable" or not sample.clusters:
        return RERUN_CLUSTERS
    return ceil(RERUN_CLUSTERS * len(sample.clusters) / sum(map(len, sample.clusters)))


def _has_text(waves: Waves, comparison: Comparison) -> bool:
    """A block that only an older version has leaves nothing to put other text in place of."""
    if comparison.without_arm == BASELINE:
        return False
    dropped = waves.experiment.arms[comparison.without_arm]
    return any(texts_of(case, dropped.selected(case.id)) for case in waves.experiment.suite.cases)


def _settle(
    waves: Waves, control: str, comparisons: Sequence[Comparison], judgements: Judgements
) -> None:
    """The swap decides the reading where there is one. The placebo then only names the carrier."""
    carrying = {
        cell._replace(without_arm=comparison.controls[control]): (comparison, cell)
        for comparison in comparisons
        if control in comparison.controls
        for cell in cells_of(waves.scored, comparison)
        if judgements[cell].finding == "carries"
    }

    def is_open(judgement: Judgement, comparison: Comparison, cell: Cell) -> bool:
        seen, dropped = len(judgement.sample.clusters), judgements[cell]
        if not (judgement.sample.anytime and seen):
            return not waves.is_settled(judgement)
        if control == "placebo" and "swap" in comparison.controls:
            measured = Measured(comparison, cell, dropped, {control: judgement})
            placebo = control_of(waves.scored, measured, control)
            is_known = placebo and placebo.restores is not None and seen >= GLANCE
            is_lost = (
                judgement.tally.p <= SUSPICIOUS and 2 * judgement.tally.drop >= dropped.tally.drop
            )
            return not (is_known or is_lost or seen >= 2 * len(dropped.sample.clusters))
        is_read = control_reading(judgement, tolerance(waves.manifest, cell)) != "undecided"
        return not (is_read or waves.is_settled(judgement) or seen >= _MOST_CLUSTERS)

    waves.settle(
        against(control, comparisons),
        lambda judged: [cell for cell in carrying if is_open(judged[cell], *carrying[cell])],
    )


def _transplant(
    waves: Waves, comparison: Comparison, judgements: Judgements, carrying: Sequence[Cell]
) -> str:
    """Gives the text of cases that leaned on it to cases for which their answer is wrong."""
    experiment = waves.experiment
    dropped = experiment.arms[comparison.without_arm]
    is_sampled = waves.manifest.stop_early or waves.manifest.audit
    donors: dict[str, list[Case]] = {}
    for pair in judgements[carrying[0]].sample.pairs():
        if (
            pair.with_
            and pair.scored
            and (pair.score_with or 0) > (pair.score_without or 0)
            and not pair.repeat
        ):
            donors.setdefault(pair.with_.answer.value or "", []).append(experiment.cases[pair.case])

    def donor_for(place: int, case: Case) -> Case | None:
        own = texts_of(case, dropped.selected(case.id))
        wrong = [
            offered
            for offered in islice(donors.values(), _MOST_ANSWERS)
            if own and _is_wrong(waves, comparison.model, offered[0], case)
        ]
        if not wrong:
            return None
        offered = wrong[place % len(wrong)]
        donor = offered[place % len(offered)]
        return None if texts_of(donor, dropped.selected(donor.id)) == own else donor

    def matched(cases: Iterable[Case]) -> dict[str, Case]:
        matches = (
            (case.id, donor)
            for place, case in enumerate(cases)
            if (donor := donor_for(place, case))
        )
        return dict(islice(matches, TRANSPLANT_CASES if is_sampled else None))

    # Groups that ignore the block would ignore a transplant too, so they are the second choice.
    scopes = waves.scored.scopes
    leaning = {scopes[cell.scope].group if cell.scope else cell.group for cell in carrying} - {None}
    audit = waves.manifest.audit
    everyone = [experiment.cases[case] for case in audit.pool] if audit else experiment.suite.cases
    given = matched(case for case in everyone if waves.scored.groups.get(case.id) in leaning)
    given = given or matched(everyone)
    name = f"transplant of {' + '.join(comparison.blocks)} for {comparison.model}"
    givers = {case: donor.id for case, donor in given.items()}
    arm = experiment.add(control_for(dropped, Operation.TRANSPLANT, name=name, donors=givers))
    experiment.ask(
        key
        for case in given
        for key in experiment.paired(comparison.model, (BASELINE, arm), case)
        if not key.repeat
    )
    return arm


def _is_wrong(waves: Waves, model: str, donor: Case, case: Case) -> bool:
    """Whether the donor's reply would fail in this case, by the metric's own rule."""
    scorer = waves.scored.scorer
    reply = waves.experiment.trials[TrialKey(model, BASELINE, donor.id, 0)].reply
    answer = scorer.answer(reply, case.fields)
    for metric, spec in scorer.scoring.metrics.items():
        if (right := scorer.right_answers(metric, case.fields)) is None:
            continue
        if spec.graded or spec.scale:  # no code is run, and a wrong answer may get credit
            theirs = scorer.right_answers(metric, donor.fields)
            if theirs and right.isdisjoint(theirs):
                return True
        elif scorer.score(metric, case.fields, reply, answer, {}) == 0:
            return True
    return False


def _naming(comparison: Comparison, controls: dict[str, str]) -> Comparison:
    return comparison.model_copy(update={"controls": comparison.controls | controls})
