"""The one word for a whole run, from which its exit status and every headline follow."""

from collections.abc import Iterator, Sequence

from unhint.analysis import phrases
from unhint.analysis.counting.chance import lead_over, matters, random_score
from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.measures import Measured
from unhint.core import BASELINE
from unhint.results.effects import VERDICTS, Coverage, Effect, Verdict
from unhint.results.figures import mean
from unhint.stats.paired import tango_interval
from unhint.store.run import Manifest, Test

_UNSETTLED = ("undecided", "floor", "unstable")
_UNREAD = ("suspect", "undeclared", "undecided")


def verdict_of(manifest: Manifest, effects: Sequence[Effect], doubts: Sequence[str]) -> Verdict:
    """The first of `VERDICTS` that fits."""
    present = [each for each in effects if each.decisive and not _is_gone(manifest, each)]
    findings = {each.finding for each in present}
    fits = {
        "hint": any(each.reading == "hint" for each in present),
        "shortcut": "shortcut" in findings,
        "carries": "carries" in findings and not phrases.is_audit(manifest),
        "free_points": "masked" in findings,
        "inconclusive": bool(doubts or manifest.stopped or manifest.confounded)
        or not effects
        or any(map(is_open, effects)),
    }
    return next(name for name in VERDICTS if fits.get(name, True))


def is_open(effect: Effect) -> bool:
    return effect.decisive and (effect.finding in _UNSETTLED or effect.reading in _UNREAD)


def _is_gone(manifest: Manifest, effect: Effect) -> bool:
    """A block that only the old version had is no fault of this one."""
    gone = {each.name for each in manifest.differences or () if each.only_in_old}
    return bool(gone) and gone.issuperset(effect.blocks)


def doubts_of(
    scored: ScoredRun, measured: Sequence[Measured], coverage: Sequence[Coverage]
) -> Iterator[str]:
    """What keeps one model from `clear`, besides its effects."""
    manifest = scored.run.manifest
    for row in coverage:
        if row.status == "untested":
            yield f"{row.block} is untested: {row.why}"
    if manifest.stopped:
        return
    if phrases.is_audit(manifest) and not manifest.audit:
        yield "This run is from a release that did not look at slices, or inside the evidence."
    yield from _no_better_than_random(scored, measured)
    if not manifest.audit:
        return
    clusters = len({scored.clusters.get(case, case) for case in manifest.audit.pool})
    if all(row.status == "exempt" for row in coverage):
        yield "Nothing in these prompts can be removed and leave a task, so nothing was tested."
    elif tango_interval((clusters, 0, 0, 0), 1 - manifest.alpha)[1] >= manifest.margin:
        yield f"{clusters} independent cases are too few to exclude a fall of the margin."
    elif not _needs_its_cases(scored, measured):
        yield (
            "The score was not shown to need anything in the cases: a constant answer may pass. "
            "Add cases with another right answer."
        )


def _no_better_than_random(scored: ScoredRun, measured: Sequence[Measured]) -> Iterator[str]:
    manifest = scored.run.manifest
    for metric in manifest.scoring.metrics:
        own = [
            each.judgement
            for each in measured
            if (each.cell.metric, each.cell.group, each.cell.scope) == (metric, None, None)
            and (each.cell.with_arm == BASELINE or not manifest.audit)
        ]
        widest = max(own, key=lambda each: each.tally.pairs, default=None)
        if not (widest and widest.tally.pairs):
            continue
        chance = random_score(scored, metric, (pair.case for pair in widest.sample.pairs()))
        with_, without = widest.tally.with_, widest.tally.without
        # A test stops soonest where the first arm was unlucky, so the second counts too.
        best = max(with_, without if widest.finding == "hurts" else (with_ + without) / 2)
        if chance is None or chance == 1 or best >= chance + manifest.margin:
            continue
        scale = manifest.scoring.metrics[metric].scale
        over = lead_over(widest.sample.turned(), chance, manifest.alpha)
        if over.drop <= 0 or over.p > manifest.alpha:
            yield (
                f"At {mean(widest.tally.with_, scale)} on '{metric}', the model does no better "
                f"than a random answer ({mean(chance, scale)}), so this shows little about the "
                "eval."
            )


def _needs_its_cases(scored: ScoredRun, measured: Sequence[Measured]) -> bool:
    manifest = scored.run.manifest
    audit = manifest.audit
    if audit and any(part.exempt and part.role == "evidence" for part in audit.parts):
        return True
    return any(
        each.judgement.finding in ("carries", "shortcut")
        or matters(each.judgement.sample, manifest.margin, manifest.alpha)
        for each in measured
        if each.comparison.role != "instruction" and each.comparison.test is not Test.SHUFFLE
    )
