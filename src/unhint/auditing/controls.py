"""Running the placebo, the transplant and the rerun."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from math import ceil

from unhint.analysis.findings import cells_of
from unhint.analysis.readings import placebo_comparisons, placebo_reading
from unhint.analysis.samples import Cell
from unhint.auditing.waves import Judgements, Waves
from unhint.core import BASELINE, Arm, Operation, Selector, TrialKey
from unhint.experiment.operations import dropping, texts_of
from unhint.sources.suite import Case
from unhint.store.run import Comparison

# These two support a finding and decide none, so a run that stops early only samples them.
RERUN_CLUSTERS = 30
TRANSPLANT_CASES = 12
_MOST_ANSWERS = 30  # each is tried on each case, and free text has as many as it has cases


RERUN = Arm("rerun", Operation.RERUN)


def placebo_for(blocks: Sequence[str]) -> Arm:
    name = f"placebo for {' + '.join(blocks)}"
    return replace(dropping(blocks), name=name, operation=Operation.PLACEBO)


def with_controls(
    waves: Waves, comparisons: Sequence[Comparison], judgements: Judgements
) -> list[Comparison]:
    """Runs the controls that the findings call for, and returns the comparisons that name them."""
    controlled = []
    for comparison in comparisons:
        cells = cells_of(waves.scored, comparison) if comparison.purpose == "finding" else ()
        own = {cell: judgements[cell] for cell in cells}
        comparison = with_rerun(waves, comparison, own)
        carrying = [cell for cell in own if own[cell].finding == "carries"]
        if carrying and comparison.role == "candidate" and _has_text(waves, comparison):
            placebo = placebo_for(comparison.blocks)
            controls = {
                "placebo": waves.experiment.add(placebo),
                "transplant": _transplant(waves, comparison, own, carrying),
            }
            comparison = _naming(comparison, controls)
        controlled.append(comparison)
    _placebos(waves, controlled, judgements)
    return controlled


def with_rerun(waves: Waves, comparison: Comparison, judgements: Judgements) -> Comparison:
    """Measures the noise under a finding that rests on flips. A deterministic model has none."""
    experiment = waves.experiment
    flipped = dict.fromkeys(
        # Only an `unstable` turns on its own group's noise.
        cell if judgement.finding == "unstable" else cell._replace(group=None)
        for cell, judgement in judgements.items()
        if judgement.finding in ("carries", "unstable")
    )
    if not flipped or experiment.is_deterministic(comparison.model):
        return comparison
    arm = experiment.add(RERUN)
    experiment.ask(
        key
        for cell in flipped
        for key in waves.trials_in(
            [cell._replace(with_arm=BASELINE, without_arm=arm)], _to_rerun(waves, judgements, cell)
        )
    )
    return _naming(comparison, {"rerun": arm})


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
    cases = waves.experiment.cases.values() if comparison.with_arm == BASELINE else ()
    return any(texts_of(case, map(Selector.parse, comparison.blocks)) for case in cases)


def _placebos(waves: Waves, comparisons: Sequence[Comparison], judgements: Judgements) -> None:
    carrying = {
        cell._replace(without_arm=comparison.controls["placebo"])
        for comparison in comparisons
        if "placebo" in comparison.controls
        for cell in cells_of(waves.scored, comparison)
        if judgements[cell].finding == "carries"
    }

    def unread(placebos: Judgements) -> list[Cell]:
        return [
            cell
            for cell in waves.unsettled(placebos)
            if cell in carrying
            and not (
                waves.manifest.stop_early
                and placebo_reading(placebos[cell], waves.manifest.margin) != "undecided"
            )
        ]

    waves.settle(placebo_comparisons(comparisons), unread)


def _transplant(
    waves: Waves, comparison: Comparison, judgements: Judgements, carrying: Sequence[Cell]
) -> str:
    """Gives the text of cases that leaned on it to cases for which their answer is wrong."""
    experiment = waves.experiment
    donors: dict[str, list[Case]] = {}
    for pair in judgements[carrying[0]].sample.pairs():
        if pair.with_ and pair.score_with and pair.score_without == 0 and not pair.repeat:
            donors.setdefault(pair.with_.answer.value or "", []).append(experiment.cases[pair.case])

    def donor_for(place: int, case: Case) -> Case | None:
        own = texts_of(case, map(Selector.parse, comparison.blocks))
        wrong = [
            offered
            for offered in islice(donors.values(), _MOST_ANSWERS)
            if own and _is_wrong(waves, comparison.model, offered[0], case)
        ]
        if not wrong:
            return None
        offered = wrong[place % len(wrong)]
        donor = offered[place % len(offered)]
        return None if texts_of(donor, map(Selector.parse, comparison.blocks)) == own else donor

    def matched(cases: Iterable[Case]) -> dict[str, Case]:
        matches = (
            (case.id, donor)
            for place, case in enumerate(cases)
            if (donor := donor_for(place, case))
        )
        return dict(islice(matches, TRANSPLANT_CASES if waves.manifest.stop_early else None))

    # Groups that ignore the block would ignore a transplant too, so they are the second choice.
    leaning = {cell.group for cell in carrying} - {None}
    everyone = experiment.cases.values()
    given = matched(case for case in everyone if waves.scored.groups.get(case.id) in leaning)
    given = given or matched(everyone)
    arm = experiment.add(
        Arm(
            f"transplant of {' + '.join(comparison.blocks)} for {comparison.model}",
            Operation.TRANSPLANT,
            dropping(comparison.blocks).selectors,
            donors={case: donor.id for case, donor in given.items()},
        )
    )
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
        if spec.graded:  # code is not run for this, so the gold answers must tell
            theirs = scorer.right_answers(metric, donor.fields)
            if theirs and right.isdisjoint(theirs):
                return True
        elif scorer.score(metric, case.fields, reply, answer, {}) == 0:
            return True
    return False


def _naming(comparison: Comparison, controls: dict[str, str]) -> Comparison:
    return comparison.model_copy(update={"controls": comparison.controls | controls})
