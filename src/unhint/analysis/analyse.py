"""From a run to its result, with no model call."""

from collections import Counter
from collections.abc import Sequence
from math import ceil, log
from statistics import fmean

from unhint.analysis import conclusions, explain, phrases
from unhint.analysis.counting.samples import Cell, Pair
from unhint.analysis.counting.scores import Scored, ScoredRun
from unhint.analysis.coverage import coverage_of
from unhint.analysis.findings import Judgement, is_lead
from unhint.analysis.ladders import ladders_of
from unhint.analysis.leading import leading
from unhint.analysis.measures import Measured, measure
from unhint.analysis.next_steps import declaring, next_steps
from unhint.analysis.readings import controls_of, reading_of
from unhint.analysis.verdict import doubts_of, verdict_of
from unhint.core import Operation
from unhint.results.effects import (
    OTHERS,
    VERDICTS,
    Analysis,
    Coverage,
    Effect,
    Move,
    PerArm,
    Verdict,
)
from unhint.store.run import Comparison, Manifest, Run, Test

_MOST_ANSWERS = 20  # free-text answers are all different, and the run has each in full


def analyse(run: Run, earlier: ScoredRun | None = None) -> Analysis:
    """`earlier` is the same run as it was being made, whose replies need not be read again."""
    manifest = run.manifest
    scored = earlier.under(run) if earlier else ScoredRun(run)
    measured = [each for each in measure(scored, manifest.comparisons) if _is_result(each)]
    effects = [_effect(scored, each) for each in measured]
    findings = [effect for effect in effects if effect.purpose == "finding"]
    ladders = ladders_of(scored)
    coverage: list[Coverage] = []
    doubts: list[str] = []
    verdicts: dict[str, Verdict] = {}
    for model in manifest.models if manifest.command != "ladder" else ():
        own = [each for each in measured if each.cell.model == model]
        rows = list(coverage_of(scored, model, own))
        unmet = list(doubts_of(scored, own, rows))
        verdicts[model] = verdict_of(manifest, [e for e in findings if e.model == model], unmet)
        coverage += rows
        doubts += (f"{model}: {doubt}" if len(manifest.models) > 1 else doubt for doubt in unmet)
    result = Analysis(
        **run.manifest.outcome(),
        verdict=min(verdicts.values(), key=VERDICTS.index, default=None),
        verdicts=verdicts,
        effects=tuple(findings),
        steps=tuple(effect for effect in effects if effect.purpose == "search"),
        coverage=tuple(coverage),
        doubts=tuple(doubts),
        cues=manifest.audit.cues if manifest.audit else (),
        ladders=ladders,
        differences=manifest.differences,
        confounded=manifest.confounded,
        next_command=manifest.next_command or declaring(manifest, findings),
        left_out=manifest.left_out,
        unmatched=manifest.unmatched,
        limits=conclusions.limits(manifest, findings),
        alpha=manifest.alpha,
        margin=manifest.margin,
    )
    result = result.model_copy(update={"leading": leading(result)})
    conclusion = conclusions.conclusion(manifest, result)
    steps = tuple(next_steps(manifest, result))
    return result.model_copy(update={"conclusion": conclusion, "next_steps": steps})


def _is_result(measured: Measured) -> bool:
    """A group none of whose cases has the block is none."""
    sample = measured.judgement.sample
    return bool(sample.clusters or sample.unseen) or measured.cell.group is None


def _is_decisive(manifest: Manifest, measured: Measured, effect: Effect) -> bool:
    """An audit's verdict needs what it set out to settle, and any fault that it came across."""
    comparison, cell, judgement, _ = measured
    if not phrases.is_audit(manifest):
        return True
    if effect.reading in ("hint", "suspect") or effect.finding == "shortcut":
        return True
    match comparison.test:
        case Test.NEED:
            return judgement.doubt == "points_to_shortcut"
        case Test.SHUFFLE:
            return True
        case Test.SCREEN if comparison.role == "instruction" and effect.finding == "masked":
            return False
        case Test.LOOK | Test.FIGURE | Test.CUE:
            return False
        case Test.EFFECT if comparison.role != "candidate" and not comparison.grounds:
            return False
    is_main = is_lead(comparison, cell) if comparison.lead else cell.group is None
    return is_main or not manifest.audit or effect.finding in ("carries", "masked", "hurts")


def _effect(scored: ScoredRun, measured: Measured) -> Effect:
    comparison, cell, judgement, _ = measured
    manifest, counted, sample = scored.run.manifest, judgement.tally, judgement.sample
    scope = scored.scopes[cell.scope] if cell.scope else None
    pairs = list(sample.pairs())
    sides = [pair.with_ for pair in pairs], [pair.without for pair in pairs]
    stated = any(score and score.answer.confidence is not None for side in sides for score in side)
    confidence = [_confidence(side, stated) for side in sides]
    has_pairs = counted.pairs > 0
    is_paired = has_pairs and comparison.test is not Test.CUE
    finding = "undecided" if manifest.confounded else judgement.finding
    carries = finding == "carries"
    sentences = tuple(
        sentence
        for sentence in comparison.sentences
        if carries
        and (
            sentence.case in scope.cases
            if scope
            else cell.group in (None, scored.groups.get(sentence.case))
        )
    )
    has_reading = carries and manifest.controlled and comparison.purpose == "finding"
    reading, carrier = reading_of(scored, measured) if has_reading else (None, None)
    if finding == "shortcut" and comparison.test is Test.SHUFFLE:
        carrier = "position"
    effect = Effect(
        model=cell.model,
        metric=cell.metric,
        group=scope.group if scope else cell.group,
        slice=scope.slice if scope else None,
        edit=_edit(manifest, comparison),
        cases=_cases(scored, cell),
        cases_run=len({pair.case for pair in pairs if pair.with_ and pair.without}),
        carrier=carrier,
        chance=comparison.lead.chance if comparison.lead else None,
        blocks=comparison.blocks,
        parts=comparison.parts or comparison.blocks,
        pairs=counted.pairs,
        scale=manifest.scoring.metrics[cell.metric].scale,
        table=counted.table,
        with_=counted.with_ if has_pairs else None,
        without=counted.without if is_paired else None,
        drop=counted.drop if is_paired else None,
        interval=counted.interval if is_paired else None,
        p=counted.p if is_paired else None,
        p_adjusted=judgement.p_adjusted if has_pairs else None,
        finding=finding,
        reading=reading,
        role=comparison.role,
        text=sentences[0].text if sentences else None,
        answers=PerArm(with_=_answers(sides[0]), without=_answers(sides[1])),
        unanswered=PerArm(
            with_=_unanswered(pairs, sides[0], cell.metric),
            without=_unanswered(pairs, sides[1], cell.metric),
        ),
        confidence=PerArm(with_=confidence[0], without=confidence[1]),
        confidence_kind="stated" if stated else "probability" if any(confidence) else None,
        moves=tuple(
            Move(with_=before, without=after, pairs=count)
            for (before, after), count in sample.moves().most_common(_MOST_ANSWERS)
        ),
        flips=counted.flips if is_paired else None,
        clusters=counted.cluster_count if sample.largest > 1 else None,
        lacking=sample.lacking,
        more_cases=_more_cases(judgement, manifest),
        anytime=sample.anytime,
        arms=PerArm(with_=cell.with_arm, without=cell.without_arm),
        purpose=comparison.purpose,
        controls=controls_of(scored, measured),
        sentences=sentences,
    )
    if phrases.is_only_in_other(manifest, effect):
        effect = effect.model_copy(update={"reading": None})  # it has no text here to be read
    decisive = _is_decisive(manifest, measured, effect)
    # A group that an audit only glanced at is no finding.
    is_step = cell.group is not None and not decisive and finding == "undecided" and sample.unseen
    purpose = "search" if is_step else comparison.purpose
    effect = effect.model_copy(update={"decisive": decisive, "purpose": purpose})
    meaning, advice = explain.finding(manifest, effect, measured)
    return effect.model_copy(update={"meaning": meaning, "advice": advice})


def _edit(manifest: Manifest, comparison: Comparison) -> str | None:
    if comparison.test is Test.CUE:
        return None
    if comparison.test is Test.SHUFFLE:
        return Operation.SHUFFLE.value
    return (
        Operation.DROP
        if manifest.command != "compare" and not manifest.differences
        else Operation.REVERT
    ).value


def _cases(scored: ScoredRun, cell: Cell) -> int:
    """Where an audit drew on only some of a large suite, this is scaled up from those."""
    cases, audit = scored.run.cases, scored.run.manifest.audit
    if cell.scope:
        scope = scored.scopes[cell.scope]
        under = sum(scored.scorer.applies(cell.metric, cases[case]) for case in scope.cases)
        return round(scope.size * under / len(scope.cases))
    lacking = {
        case for arm in (cell.with_arm, cell.without_arm) for case in scored.lacking.get(arm, ())
    }
    clusters = scored.clusters_under(cell.metric).get(cell.group, [])
    having = sum(case not in lacking for cluster in clusters for case in cluster)
    return round(having * len(cases) / len(audit.pool)) if audit else having


def _answers(side: Sequence[Scored | None]) -> dict[str, int]:
    counts = Counter(
        score.answer.value for score in side if score and score.answer.value is not None
    )
    answers = dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_MOST_ANSWERS])
    if others := counts.total() - sum(answers.values()):
        answers[OTHERS] = others
    return answers


def _unanswered(
    pairs: Sequence[Pair], side: Sequence[Scored | None], metric: str
) -> dict[str, int]:
    def why(pair: Pair, score: Scored | None) -> str | None:
        if score is None:
            return "not_asked"
        if score.answer.outcome != "answered":
            return score.answer.outcome
        return "context_cut" if pair.cut else "ungraded" if score.scores[metric] is None else None

    return dict(Counter(filter(None, map(why, pairs, side, strict=True))))


def _confidence(side: Sequence[Scored | None], stated: bool) -> float | None:
    answers = (score.answer for score in side if score and score.answer.value is not None)
    values = [answer.confidence if stated else answer.probability for answer in answers]
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _more_cases(judgement: Judgement, manifest: Manifest) -> int | None:
    """If the drop stays as seen: until the interval clears zero, or fits inside the margin."""
    counted, margin, alpha = judgement.tally, manifest.margin, manifest.alpha
    if judgement.doubt != "few_cases" or not counted.pairs:
        return None
    low, high = counted.interval
    size = abs(counted.drop)
    inward, outward = (counted.drop - low, high - counted.drop)[:: 1 if counted.drop >= 0 else -1]
    # The log of a p-value grows in step with the cases, and must reach the corrected level.
    needed = log(2 * judgement.correction / alpha)
    if counted.p <= alpha:
        to_move = needed / log(2 / counted.p)
    else:
        to_move = needed / log(2 / alpha) * (inward / size) ** 2 if size else float("inf")
    to_hold = (outward / (margin - size)) ** 2 if size < margin else float("inf")
    more = max(5.0, (min(to_move, to_hold) - 1) * counted.pairs / manifest.repeats)
    return ceil(float(f"{more:.2g}"))
