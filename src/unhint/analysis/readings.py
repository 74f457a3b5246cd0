"""What the controls say about a block that carries the score."""

from unhint.analysis.counting.chance import constant_score
from unhint.analysis.counting.estimates import tally
from unhint.analysis.counting.samples import Cell, take_sample
from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.findings import Judgement, rerun_tally
from unhint.analysis.measures import Measured
from unhint.analysis.thresholds import CEILING, GLANCE, SLICE_FALL
from unhint.core import BASELINE, TrialKey
from unhint.results.effects import Carrier, Controls, Placebo, Reading, Rerun, Transplant
from unhint.store.run import Comparison, Grounds, Manifest, Order

_RESTORED = 0.75  # of the drop: what is left of it is then no more than noise would leave


def tolerance(manifest: Manifest, cell: Cell) -> float:
    """The least loss that matters. A slice has too few cases to exclude the margin."""
    return max(manifest.margin, SLICE_FALL / 2) if cell.scope else manifest.margin


def control_reading(control: Judgement, tolerated: float) -> Reading:
    """`hint` where the block's own text beats the control, `presence` where it cannot."""
    if control.finding == "carries":
        return "hint"
    if not control.tally.pairs or control.doubt in ("unanswered", "few_clusters"):
        return "undecided"
    return "presence" if control.tally.interval[1] < tolerated else "undecided"


def reading_of(scored: ScoredRun, measured: Measured) -> tuple[Reading, Carrier | None]:
    """Why the score rests on it."""
    manifest = scored.run.manifest
    comparison, cell, _, controls = measured
    reading = _reading(scored, measured)
    if reading != "hint":
        return reading, None
    carrier: Carrier = "text"
    placebo = control_of(scored, measured, "placebo") if "swap" in controls else None
    if placebo and (placebo.restores or 0) >= _RESTORED and comparison.role == "candidate":
        carrier = "presence" if comparison.donors_lack_it else "length"
    # What tells by its length or its being there is no fact, whatever the evidence may be.
    where = scored.scopes[cell.scope].slice or {} if cell.scope else {"has": ""}
    if not (manifest.evidence or comparison.grounds or (carrier != "text" and "has" in where)):
        return "undeclared", None
    return reading, carrier


def _reading(scored: ScoredRun, measured: Measured) -> Reading:
    manifest = scored.run.manifest
    comparison, cell, dropped, controls = measured
    read = {
        name: control_reading(each, tolerance(manifest, cell)) for name, each in controls.items()
    }
    match comparison.grounds:
        case Grounds.NAMES_ANSWER | Grounds.RECURS:
            return "suspect"
        case Grounds.STATES_ANSWER | Grounds.SPARES_QUESTION:
            return "hint" if read.get("swap", "hint") == "hint" else "undecided"
        case Grounds.HOLDS_CASES:
            return _against_elsewhere(scored, measured)
    if comparison.role == "evidence" or _is_accepted(manifest, comparison):
        return "instruction" if comparison.role == "instruction" else "evidence"
    if comparison.role == "instruction":
        return _as_template(scored, cell)
    by_text = read.get("swap") or read.get("placebo") or "undecided"
    if by_text != "hint" and not manifest.evidence:
        return "undeclared"
    sways = controls["placebo"].tally.drop >= dropped.tally.drop / 2 if "swap" in read else False
    return _as_template(scored, cell) if by_text == "presence" and sways else by_text


def _is_accepted(manifest: Manifest, comparison: Comparison) -> bool:
    return bool(manifest.audit and set(comparison.blocks) <= set(manifest.audit.accepted))


def _as_template(scored: ScoredRun, cell: Cell) -> Reading:
    """Where one reply passes nearly everywhere, the eval cannot tell skill from obeying."""
    audit = scored.run.manifest.audit
    constant = constant_score(scored, cell.metric, audit.pool) if audit else None
    return "suspect" if (constant or 0) >= CEILING else "instruction"


def elsewhere(comparison: Comparison, cell: Cell) -> Cell | None:
    scope = comparison.lead and comparison.lead.elsewhere
    return cell._replace(scope=scope, order=Order.FORWARDS) if scope else None


def _against_elsewhere(scored: ScoredRun, measured: Measured) -> Reading:
    """Examples may help every case. They leak where they help their own cases more."""
    if (other := elsewhere(measured.comparison, measured.cell)) is None:
        return "hint"
    here, there = (
        measured.judgement.tally,
        tally(take_sample(scored, other), scored.run.manifest.alpha),
    )
    if there.pairs and there.interval[1] < here.drop:
        return "hint"
    as_much = there.pairs >= GLANCE and there.drop >= _RESTORED * here.drop
    return _as_template(scored, measured.cell) if as_much else "undecided"


def controls_of(scored: ScoredRun, measured: Measured) -> Controls | None:
    comparison, cell, dropped, controls = measured
    rerun = rerun_tally(scored, comparison, cell)
    carries = dropped.finding == "carries"
    if not (rerun or (carries and controls)):
        return None
    return Controls(
        swap=control_of(scored, measured, "swap") if carries else None,
        placebo=control_of(scored, measured, "placebo") if carries else None,
        transplant=_transplant(scored, comparison) if carries else None,
        rerun=Rerun(pairs=rerun.pairs, flips=rerun.flips) if rerun else None,
    )


def control_of(scored: ScoredRun, measured: Measured, name: str) -> Placebo | None:
    comparison, cell, dropped, controls = measured
    if name not in controls or not (counted := controls[name].tally).pairs:
        return None
    manifest = scored.run.manifest
    restores = min(1.0, max(0.0, 1 - counted.drop / dropped.tally.drop))
    # A ratio of two noisy drops can be large by chance, so the control must also beat absence.
    over_absence = take_sample(scored, cell._replace(with_arm=comparison.controls[name]))
    is_known = restores < manifest.margin or tally(over_absence, manifest.alpha).p <= manifest.alpha
    return Placebo(
        pairs=counted.pairs,
        with_=counted.with_,
        rate=counted.without,
        interval=counted.interval,
        p_adjusted=controls[name].p_adjusted,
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
            scorer.score(metric, fields, reply, scorer.answer(reply, fields), {}) == 1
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
