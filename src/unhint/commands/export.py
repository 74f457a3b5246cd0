"""`unhint export`."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path

from unhint.analysis.analyse import analyse
from unhint.analysis.findings import CEILING
from unhint.analysis.scores import ScoredRun
from unhint.authoring.needed import needed_blocks
from unhint.authoring.repair import repaired_suite
from unhint.commands.options import PathName
from unhint.core import BASELINE
from unhint.errors import InputError
from unhint.results.effects import Analysis, Effect
from unhint.results.export import ExportResult, Repair
from unhint.sources.suite_files.writing import write_rows, write_suite
from unhint.store.run import Run
from unhint.store.run_folder import read_run

RELABEL = "needs_relabel"
SET_ASIDE_FILE = "set_aside.jsonl"


def export(run: PathName, *, out: PathName) -> ExportResult:
    """Writes the suite without its hint and its free points. It makes no call."""
    stored, folder = read_run(Path(run)), Path(out)
    if stored.manifest.command not in ("ablate", "audit", "demo") or stored.manifest.differences:
        raise InputError(f"{run}: only a run of `audit` or `ablate --drop` can be exported.")
    if stored.manifest.stopped:
        raise InputError(f"{run}: the run is unfinished. Run its command again first.")
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise InputError(f"{folder}: is not empty. Choose a new folder for --out.")
    scored = ScoredRun(stored)
    analysis = analyse(stored, scored)
    hints = [effect for effect in analysis.effects if _is_hint(effect, analysis)]
    chosen = [
        each
        for each in analysis.effects
        if each in hints or (analysis.command == "ablate" and each.finding == "carries")
    ]
    needed = dict(needed_blocks(stored, chosen))
    stays = [
        f"{block} stays: {why}. If a hint stands in it, edit that out of the cases."
        for block, why in needed.items()
    ]
    blocks = dict.fromkeys(block for effect in hints for block in effect.blocks)
    removed = tuple(block for block in blocks if block not in needed)
    hints = [effect for effect in hints if not needed.keys() >= set(effect.blocks)]
    free = _free_groups(analysis, scored)
    if not (removed or free):
        raise InputError(
            f"{run}: there is no hint or group of free points to repair. "
            + (" ".join(stays) or analysis.conclusion)
        )

    arm = _arm_without(stored, removed)
    document, rows = repaired_suite(stored, arm, removed, folder)
    kept = [case for case in sorted(rows) if scored.groups.get(case) not in free]
    edited = (case for case in kept if case not in scored.lacking[arm])
    relabel = {case: _rests_on_hint(scored, hints, case) for case in edited}
    suite = write_suite(
        folder,
        f"export, without {', '.join(map(repr, removed)) or 'its free points'}.",
        document,
        ({**rows[case], RELABEL: relabel.get(case, False)} for case in kept),
    )
    if aside := sorted(rows.keys() - set(kept)):
        write_rows(folder / SET_ASIDE_FILE, (rows[case] for case in aside))
    return ExportResult(
        suite=str(suite),
        cases=len(kept),
        removed=removed,
        kept=needed,
        set_aside=dict(Counter(scored.groups[case] for case in aside)),
        relabel=tuple(case for case in relabel if relabel[case]),
        scores=tuple(_scores(scored, arm, set(kept))),
        warnings=(*stays, *_warnings(stored, analysis, free, removed)),
    )


def _is_hint(effect: Effect, analysis: Analysis) -> bool:
    """In an ablation the user chose the block, so it goes unless it is shown to be no hint."""
    named = analysis.command == "ablate" and effect.role == "candidate"
    carries = effect.finding == "carries" and effect.reading != "presence"
    return effect.reading == "hint" or (named and carries)


def _masked(analysis: Analysis) -> list[Effect]:
    return [
        each for each in analysis.effects if each.finding == "masked" and each.role == "candidate"
    ]


def _free_groups(analysis: Analysis, scored: ScoredRun) -> set[str]:
    """Where every group is free points the fault is the metric's, and no case is set aside."""
    groups = {each.group for each in _masked(analysis) if each.group is not None}
    return set() if groups == set(scored.groups.values()) else groups


def _arm_without(run: Run, blocks: Collection[str]) -> str:
    for comparison in run.manifest.comparisons:
        if set(comparison.blocks) == set(blocks):
            return comparison.without_arm
    if blocks:
        raise InputError(f"The run never dropped just {' + '.join(blocks)}. Ablate that first.")
    return BASELINE


def _rests_on_hint(scored: ScoredRun, hints: Sequence[Effect], case: str) -> bool | None:
    """True where the case flipped. None where an early stop left it unknown."""
    words: list[bool | None] = []
    for effect in hints:
        if not scored.scorer.applies(effect.metric, scored.run.cases[case]):
            continue
        with_, without = (
            score.scores[effect.metric]
            if (score := scored.score(effect.model, arm, case))
            else None
            for arm in (BASELINE, effect.arms.without)
        )
        if with_ is not None and without is not None:
            words.append(with_ > without)
        elif effect.group in (None, scored.groups.get(case)):
            # Where nearly every case that was run flipped, so would this one.
            words.append((effect.drop or 0) >= CEILING or None)
    return True if True in words else None if None in words else False


def _scores(scored: ScoredRun, arm: str, kept: Collection[str]) -> Iterator[Repair]:
    manifest = scored.run.manifest
    for model in manifest.models:
        for metric in manifest.scoring.metrics:
            before, after = _passes(scored, model, metric, arm, kept)
            yield Repair(
                model=model,
                metric=metric,
                before=sum(before) / len(before) if before else None,
                after=sum(after) / len(after) if after else None,
                answered_before=len(before),
                answered_after=len(after),
            )


def _passes(
    scored: ScoredRun, model: str, metric: str, arm: str, kept: Collection[str]
) -> tuple[list[float], list[float]]:
    """Before and after, on the prefix that both arms ran: later cases were picked for a reason."""
    manifest = scored.run.manifest
    before: list[float] = []
    after: list[float] = []
    for case in chain.from_iterable(scored.clusters_under(metric).get(None, [])):
        edited = case not in scored.lacking[arm]
        old, new = (
            [scored.score(model, own, case, repeat) for repeat in range(manifest.repeats)]
            for own in (BASELINE, arm if edited else BASELINE)
        )
        sides = [(before, old), (after, new if case in kept else [])]
        if manifest.stop_early and edited and any(None in scores for _, scores in sides):
            break
        for passes, scores in sides:
            grades = (score.scores[metric] for score in scores if score)
            passes += (grade for grade in grades if grade is not None)
    return before, after


def _warnings(
    run: Run, analysis: Analysis, free: Collection[str], removed: Sequence[str]
) -> Iterator[str]:
    if run.manifest.stop_early and removed:
        drops = [word for block in removed for word in ("--drop", block)]
        command = shlex.join(["unhint", "ablate", run.manifest.source, *drops])
        yield (
            f"The run stopped early, so these scores rest on few cases, and {RELABEL} is null "
            f"where it is not known. For figures to publish, export a run of: {command} -m MODEL"
        )
    if run.manifest.left_out:
        yield f"The run left out {run.manifest.left_out} cases by --limit, and so does this suite."
    if metrics := sorted({each.metric for each in _masked(analysis) if each.group not in free}):
        yield f"Free points remain under {', '.join(metrics)}: count only the skilful answer."
    unread = [
        each for each in analysis.effects if each.reading in ("presence", "undecided", "undeclared")
    ]
    if kept := {block for each in unread for block in each.blocks} - set(removed):
        yield f"Not shown to be a hint, though the score rests on it: {', '.join(sorted(kept))}."
