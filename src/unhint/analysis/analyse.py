"""From a run to its result, with no model call."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil, log
from statistics import fmean

from unhint.analysis import conclusions, explain, phrases
from unhint.analysis.findings import Judgement, cells_of, judge
from unhint.analysis.ladders import ladders_of
from unhint.analysis.readings import controls_of, placebo_comparisons, reading_of
from unhint.analysis.samples import Cell, Pair
from unhint.analysis.scores import Scored, ScoredRun
from unhint.results.effects import OTHERS, Analysis, Effect, Move, PerArm
from unhint.store.run import Comparison, Manifest, Run

_MOST_ANSWERS = 20  # free-text answers are all different, and the run has each in full


def analyse(run: Run, earlier: ScoredRun | None = None) -> Analysis:
    """`earlier` is the same run as it was being made, whose replies need not be read again."""
    manifest = run.manifest
    scored = earlier.under(run) if earlier else ScoredRun(run)
    effects = list(_effects(scored))
    findings = [effect for effect in effects if effect.purpose == "finding"]
    ladders = ladders_of(scored)
    return Analysis(
        **run.manifest.outcome(),
        conclusion=conclusions.conclusion(manifest, findings, ladders),
        effects=tuple(findings),
        steps=tuple(effect for effect in effects if effect.purpose == "search"),
        ladders=ladders,
        differences=manifest.differences,
        confounded=manifest.confounded,
        next_command=manifest.next_command,
        unmatched=manifest.unmatched,
        limits=conclusions.limits(manifest, findings),
        alpha=manifest.alpha,
        margin=manifest.margin,
    )


def _effects(scored: ScoredRun) -> Iterator[Effect]:
    comparisons = scored.run.manifest.comparisons
    judgements = judge(scored, comparisons)
    placebos = judge(scored, placebo_comparisons(comparisons))
    for comparison in comparisons:
        for cell in cells_of(scored, comparison):
            judgement = judgements[cell]
            # A group none of whose cases has the block is no result.
            if judgement.sample.clusters or judgement.sample.unseen or cell.group is None:
                against = cell._replace(without_arm=comparison.controls.get("placebo", ""))
                yield _effect(scored, comparison, cell, judgement, placebos.get(against))


def _effect(
    scored: ScoredRun,
    comparison: Comparison,
    cell: Cell,
    judgement: Judgement,
    placebo: Judgement | None,
) -> Effect:
    manifest, counted, sample = scored.run.manifest, judgement.tally, judgement.sample
    pairs = list(sample.pairs())
    sides = [pair.with_ for pair in pairs], [pair.without for pair in pairs]
    stated = any(score and score.answer.confidence is not None for side in sides for score in side)
    confidence = [_confidence(side, stated) for side in sides]
    measured = counted.pairs > 0
    finding = "undecided" if manifest.confounded else judgement.finding
    carries = finding == "carries"
    sentences = tuple(
        sentence
        for sentence in comparison.sentences
        if carries and cell.group in (None, scored.groups.get(sentence.case))
    )
    has_reading = carries and manifest.controlled and comparison.purpose == "finding"
    effect = Effect(
        model=cell.model,
        metric=cell.metric,
        group=cell.group,
        blocks=comparison.blocks,
        pairs=counted.pairs,
        table=counted.table,
        with_=counted.with_ if measured else None,
        without=counted.without if measured else None,
        drop=counted.drop if measured else None,
        interval=counted.interval if measured else None,
        p=counted.p if measured else None,
        p_adjusted=judgement.p_adjusted if measured else None,
        finding=finding,
        reading=reading_of(manifest, comparison, placebo) if has_reading else None,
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
        flips=counted.flips if measured else None,
        clusters=counted.cluster_count if sample.largest > 1 else None,
        lacking=sample.lacking,
        more_cases=_more_cases(judgement, manifest),
        anytime=sample.anytime,
        arms=PerArm(with_=cell.with_arm, without=cell.without_arm),
        purpose=comparison.purpose,
        controls=controls_of(scored, comparison, cell, judgement, placebo),
        sentences=sentences,
    )
    if phrases.is_only_in_other(manifest, effect):
        effect = effect.model_copy(update={"reading": None})  # it has no text here to be read
    meaning, advice = explain.finding(manifest, effect, judgement)
    return effect.model_copy(update={"meaning": meaning, "advice": advice})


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
