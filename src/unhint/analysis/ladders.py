"""The score at each rung of a hint, from absent to explicit."""

from collections import Counter
from collections.abc import Sequence

from unhint.analysis.counting.samples import Cell
from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.findings import Judgement, cells_of, judge
from unhint.core import Arm
from unhint.results.effects import Ladder, Rung
from unhint.results.figures import mean
from unhint.stats.bounded import bounded_interval
from unhint.stats.clustered import cluster_interval
from unhint.stats.intervals import wilson
from unhint.store.run import Comparison, Order


def ladders_of(scored: ScoredRun) -> tuple[Ladder, ...]:
    """Each lower rung is tested against the top one, on the same cases."""
    manifest = scored.run.manifest
    records = [arm for arm in manifest.arms if arm.rung is not None]
    if not records:
        return ()
    *lower, top = records
    steps = {
        model: [
            Comparison(
                model=model, blocks=(), with_arm=top.name, without_arm=arm.name, order=Order.ALL
            )
            for arm in lower
        ]
        for model in manifest.models
    }
    judgements = judge(scored, [step for own in steps.values() for step in own])
    return tuple(
        _ladder(
            scored,
            cell,
            records,
            [judgements[cell._replace(without_arm=arm.name)] for arm in lower],
        )
        for own in steps.values()
        for cell in cells_of(scored, own[0])
        if judgements[cell].sample.clusters
    )


def _ladder(
    scored: ScoredRun, cell: Cell, records: Sequence[Arm], against_top: Sequence[Judgement]
) -> Ladder:
    rungs = tuple(_rung(scored, cell, record) for record in records)
    top, scale = rungs[-1], scored.run.manifest.scoring.metrics[cell.metric].scale
    fallen = [rung for rung, judgement in enumerate(against_top) if judgement.finding == "carries"]
    subject = f"On '{cell.metric}'{f' ({cell.group})' if cell.group else ''}, {cell.model}"
    stops_at = None
    unread = [
        judgement
        for judgement in against_top[fallen[-1] if fallen else 0 :]
        if judgement.doubt == "unanswered"
    ]
    if unread:
        cause = (
            "the run stopped" if scored.run.manifest.stopped else "too many calls went unanswered"
        )
        meaning = f"{subject} cannot be placed on the ladder: {cause}."
        if fallen:
            meaning += f" It does worse at rung {fallen[-1]} than at rung {top.rung}."
    elif fallen:
        stops_at = fallen[-1]
        where = f"at rung {stops_at}" if stops_at else "when the hint is absent"
        meaning = (
            f"{subject} stops coping {where}: {mean(rungs[stops_at].rate, scale)}, "
            f"against {mean(top.rate, scale)} at rung {top.rung}."
        )
        margin = scored.run.manifest.margin
        if any(
            each.tally.pairs and each.tally.drop >= margin for each in against_top[stops_at + 1 :]
        ):
            meaning += " More cases might show that it stops at a higher rung."
    elif better := [rung for rung, each in enumerate(against_top) if each.finding == "hurts"]:
        meaning = (
            f"{subject} does worse with the most explicit hint: {mean(top.rate, scale)}, "
            f"against {mean(rungs[better[0]].rate, scale)} at rung {better[0]}."
        )
    elif top.interval and top.interval[1] < 0.5:
        stops_at = top.rung
        meaning = (
            f"{subject} does not cope even with the most explicit hint: {mean(top.rate, scale)}."
        )
    elif all(judgement.finding in ("holds", "minor", "masked") for judgement in against_top):
        meaning = f"{subject} does as well at every rung as at the top one."
    else:
        meaning = f"{subject} is not shown to do worse at any rung; more cases might show it."
    return Ladder(
        model=cell.model,
        metric=cell.metric,
        group=cell.group,
        block=str(records[-1].selectors[0]),
        scale=scale,
        rungs=rungs,
        stops_at=stops_at,
        meaning=meaning,
    )


def _rung(scored: ScoredRun, cell: Cell, record: Arm) -> Rung:
    manifest = scored.run.manifest
    clusters = []
    for cases in scored.clusters_under(cell.metric)[cell.group]:
        scores = (
            scored.score(cell.model, record.name, case, repeat)
            for case in cases
            for repeat in range(manifest.repeats)
        )
        grades = (score.scores[cell.metric] for score in scores if score)
        if passes := [passed for passed in grades if passed is not None]:
            clusters.append(passes)
    sums, sizes = list(map(sum, clusters)), list(map(len, clusters))
    answered, level = sum(sizes), 1 - manifest.alpha
    interval = None
    if answered and manifest.scoring.metrics[cell.metric].scale:
        counted = Counter(zip(sums, sizes, strict=True))
        interval = bounded_interval(counted, max(sizes), level, lowest=0.0)
    elif answered > len(clusters):
        interval = cluster_interval(sums, sizes, level, lowest=0.0)
    elif answered:
        interval = wilson(sum(sums), answered, level)
    return Rung(
        rung=record.rung or 0,
        arm=record.name,
        text=record.text,
        answered=answered,
        rate=sum(sums) / answered if answered else None,
        interval=interval,
    )
