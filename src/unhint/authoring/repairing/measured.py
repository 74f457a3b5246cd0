"""What a run already says about the repaired suite."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.thresholds import CEILING
from unhint.authoring.repairing.findings import hints_of
from unhint.authoring.repairing.repair import Repaired
from unhint.core import BASELINE, Score
from unhint.results.effects import Analysis, Effect
from unhint.results.export import Repair
from unhint.sources.suite import Suite
from unhint.store.run import Grounds

RELABEL = "needs_relabel"


def relabel_flags(scored: ScoredRun, analysis: Analysis, done: Repaired) -> dict[str, bool | None]:
    """By case, whether its gold answer may have rested on what was removed from it."""
    # These were measured without the question, so a flip says nothing of the gold answer.
    tests = scored.run.manifest.comparisons
    unasked = {each.without_arm for each in tests if each.grounds is Grounds.SPARES_QUESTION}
    hints = [
        each
        for each in hints_of(analysis)
        if not (done.kept.keys() >= set(each.blocks) or each.arms.without in unasked)
    ]
    edited = done.suite.by_id.keys() - set(done.unrepaired) if done.removed else ()
    return {case: _rests_on_hint(scored, hints, case) for case in sorted(edited)}


def scores(scored: ScoredRun, suite: Suite) -> Iterator[Repair]:
    arms = defaultdict(list)  # by case, those that sent its repaired prompt
    for arm, case, request in scored.run.requests:
        if case in suite.by_id and request.messages == suite.by_id[case].request.messages:
            arms[case].append(arm)
    manifest = scored.run.manifest
    for model in manifest.models:
        for metric in manifest.scoring.metrics:
            cases = list(chain.from_iterable(scored.clusters_under(metric).get(None, [])))
            # An audit takes its cases from either end. Those between were picked for a reason.
            ends = (
                _passes(scored, model, metric, each, arms, suite) for each in (cases, cases[::-1])
            )
            before, after = max(ends, key=lambda sides: len(sides[1]))
            yield Repair(
                model=model,
                metric=metric,
                scale=scored.scorer.scoring.metrics[metric].scale,
                before=sum(before) / len(before) if before else None,
                after=sum(after) / len(after) if after else None,
                answered_before=len(before),
                answered_after=len(after),
            )


def cautions(scored: ScoredRun, done: Repaired) -> Iterator[str]:
    manifest = scored.run.manifest
    if manifest.stop_early and done.is_changed:
        unknown = f", and {RELABEL} is null where it is not known" * bool(done.removed)
        yield (
            f"The run stopped early, so these scores rest on few cases{unknown}. "
            "Run the repaired suite for figures to publish."
        )
    if manifest.left_out:
        yield f"The run left out {manifest.left_out} cases by --limit, and so does this suite."


def _rests_on_hint(scored: ScoredRun, hints: Sequence[Effect], case: str) -> bool | None:
    """True where the case flipped. None where an early stop left it unknown."""
    words: list[bool | None] = [] if hints else [None]
    for effect in hints:
        if not scored.scorer.applies(effect.metric, scored.run.cases[case]):
            continue
        with_, without = (
            score.scores[effect.metric]
            if (score := scored.score(effect.model, arm, case))
            else None
            for arm in (effect.arms.with_, effect.arms.without)
        )
        if with_ is not None and without is not None:
            words.append(with_ > without)
        elif effect.group in (None, scored.groups.get(case)):
            # Where nearly every case that was run flipped, so would this one.
            words.append((effect.drop or 0) >= CEILING or None)
    return True if True in words else None if None in words else False


def _passes(
    scored: ScoredRun,
    model: str,
    metric: str,
    cases: Iterable[str],
    arms: Mapping[str, Sequence[str]],
    suite: Suite,
) -> tuple[list[Score], list[Score]]:
    """Before and after, up to the first case that was not run both ways."""

    def grades(case: str, among: Iterable[str]) -> list[Score] | None:
        repeats = range(scored.run.manifest.repeats)
        for arm in among:
            if found := [each for at in repeats if (each := scored.score(model, arm, case, at))]:
                return [grade for each in found if (grade := each.scores[metric]) is not None]
        return None

    before: list[Score] = []
    after: list[Score] = []
    for case in cases:
        old = grades(case, [BASELINE])
        new = grades(case, arms.get(case, ())) if case in suite.by_id else []
        if old is None or new is None:
            if scored.run.manifest.stop_early and case in suite.by_id:
                break
            continue
        before += old
        after += new
    return before, after
