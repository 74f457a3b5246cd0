"""What the controls say about a block that carries the score."""

from collections.abc import Sequence

from unhint.analysis.estimates import tally
from unhint.analysis.findings import Judgement, rerun_tally
from unhint.analysis.samples import Cell, take_sample
from unhint.analysis.scores import ScoredRun
from unhint.core import BASELINE, TrialKey
from unhint.results.effects import Controls, Placebo, Reading, Rerun, Transplant
from unhint.store.run import Comparison, Manifest


def placebo_comparisons(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """The block's text against its placebo, under the same correction as against its absence."""
    return [
        each.model_copy(update={"without_arm": each.controls["placebo"]})
        for each in comparisons
        if "placebo" in each.controls
    ]


def placebo_reading(placebo: Judgement, margin: float) -> Reading:
    if placebo.finding == "carries":
        return "hint"
    if not placebo.tally.pairs or placebo.doubt in ("unanswered", "few_clusters"):
        return "undecided"
    return "presence" if placebo.tally.interval[1] < margin else "undecided"


def reading_of(manifest: Manifest, comparison: Comparison, placebo: Judgement | None) -> Reading:
    if comparison.role != "candidate":
        return comparison.role
    if not manifest.evidence:
        return "undeclared"
    return placebo_reading(placebo, manifest.margin) if placebo else "undecided"


def controls_of(
    scored: ScoredRun,
    comparison: Comparison,
    cell: Cell,
    dropped: Judgement,
    placebo: Judgement | None,
) -> Controls | None:
    rerun = rerun_tally(scored, comparison, cell)
    carries = dropped.finding == "carries"
    if not (rerun or (carries and placebo)):
        return None
    return Controls(
        placebo=_placebo(scored, comparison, cell, dropped, placebo)
        if carries and placebo
        else None,
        transplant=_transplant(scored, comparison) if carries else None,
        rerun=Rerun(pairs=rerun.pairs, flips=rerun.flips) if rerun else None,
    )


def _placebo(
    scored: ScoredRun, comparison: Comparison, cell: Cell, dropped: Judgement, placebo: Judgement
) -> Placebo | None:
    counted, manifest = placebo.tally, scored.run.manifest
    if not counted.pairs:
        return None
    restores = min(1.0, max(0.0, 1 - counted.drop / dropped.tally.drop))
    # A ratio of two noisy drops can be large by chance, so the placebo must also beat absence.
    over_absence = take_sample(scored, cell._replace(with_arm=comparison.controls["placebo"]))
    is_known = restores < manifest.margin or tally(over_absence, manifest.alpha).p <= manifest.alpha
    return Placebo(
        pairs=counted.pairs,
        with_=counted.with_,
        rate=counted.without,
        interval=counted.interval,
        p_adjusted=placebo.p_adjusted,
        restores=restores if is_known else None,
    )


def _transplant(scored: ScoredRun, comparison: Comparison) -> Transplant | None:
    if (arm := comparison.controls.get("transplant")) is None:
        return None
    donors = next(each.donors for each in scored.run.manifest.arms if each.name == arm)

    def answer(arm: str, case: str) -> str | None:
        score = scored.score(comparison.model, arm, case)
        return score.answer.value if score else None

    def follows(arm: str, case: str, donor: str) -> bool:
        """Whether it gave the donor's answer or, in other words, what passes for the donor."""
        scorer, fields = scored.scorer, scored.run.cases[donor]
        reply = scored.run.trials[TrialKey(comparison.model, arm, case, 0)].reply
        return answer(arm, case) == answer(BASELINE, donor) or any(
            scorer.score(metric, fields, reply, scorer.answer(reply, fields), {})
            for metric, spec in scorer.scoring.metrics.items()
            if spec.builtin and not scorer.scoring.answer.labels
        )

    answered = [
        (case, donor)
        for case, donor in donors.items()
        if None not in (answer(BASELINE, donor), answer(BASELINE, case), answer(arm, case))
    ]
    if not answered:
        return Transplant(applicable=bool(donors))
    return Transplant(
        applicable=True,
        pairs=len(answered),
        before=sum(follows(BASELINE, *each) for each in answered) / len(answered),
        after=sum(follows(arm, *each) for each in answered) / len(answered),
    )
