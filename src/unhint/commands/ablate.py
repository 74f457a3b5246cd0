"""`unhint ablate`."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from unhint.auditing.audit import PAIRS_TO_HOLD
from unhint.auditing.controls import with_controls
from unhint.auditing.findings import cells_of
from unhint.auditing.power import too_small
from unhint.auditing.rehearsal import unless_all_stored
from unhint.auditing.samples import Cell
from unhint.auditing.sentences import lone_sentences
from unhint.auditing.waves import MOVED, Verdicts, Waves
from unhint.commands import pipeline
from unhint.commands.options import Names, Options, PathName, names
from unhint.errors import InputError
from unhint.prompt.blocks import resolve_name
from unhint.prompt.survey import role_of
from unhint.results.base import Estimate, Plan
from unhint.results.effects import Analysis, Role
from unhint.running import arms
from unhint.running.experiment import Experiment
from unhint.sources.suite import Suite
from unhint.store.run import Comparison

Changes = list[tuple[arms.Arm, Role]]


def ablate(
    source: PathName,
    *,
    drop: Names | None = None,
    against: PathName | None = None,
    controls: bool = False,
    stop_early: bool = False,
    **options: Unpack[Options],
) -> Analysis:
    """Runs the suite with and without a block, or with each change since `against` undone.

    Several blocks in `drop` are dropped together.
    """
    if bool(drop) == bool(against):
        raise InputError(
            "Give either --drop BLOCK or --against OLD_SOURCE. `show` lists the blocks."
        )
    suite = pipeline.load(source, options)
    settings: dict[str, Any] = {"stop_early": stop_early, "controlled": controls}
    if against:
        suite, changes, noted = _changes_since(suite, pipeline.load(against, options))
        settings |= noted
    else:
        changes = [_dropping(suite, names(drop))]

    with pipeline.experiment_on(suite, "ablate", options, **settings) as experiment:
        comparisons = _comparisons(experiment, changes)
        waves = Waves(experiment)
        pipeline.announce(experiment, too_small(waves, comparisons), options)
        measure = partial(_measured, waves, comparisons)
        if options.get("dry_run"):
            plan = _plan(waves, comparisons)
            return pipeline.planned(
                experiment, lambda: unless_all_stored(experiment, plan, measure)
            )
        return pipeline.conclude(waves, measure(), options)


def _measured(waves: Waves, comparisons: list[Comparison]) -> list[Comparison]:
    verdicts = waves.settle(comparisons)
    own = [{cell: verdicts[cell] for cell in cells_of(waves.scored, each)} for each in comparisons]
    if waves.manifest.differences:
        comparisons = list(map(partial(_placed, verdicts), comparisons, own, strict=True))
    else:
        comparisons = list(map(partial(lone_sentences, waves), comparisons, own, strict=True))
    return with_controls(waves, comparisons, verdicts) if waves.manifest.controlled else comparisons


def _dropping(suite: Suite, given: tuple[str, ...]) -> tuple[arms.Arm, Role]:
    prompts = [case.prompt for case in suite.cases]
    blocks = list(dict.fromkeys(resolve_name(prompts, name) for name in given))
    return arms.drop(blocks), role_of(prompts, blocks, suite.evidence)


def _changes_since(new: Suite, old: Suite) -> tuple[Suite, Changes, dict[str, Any]]:
    from unhint.auditing.versions import partners_of, unmatched, versions_of

    fields = [{case.id: case.fields for case in suite.cases} for suite in (new, old)]
    if not (partners := partners_of(*fields)):
        raise InputError(f"{new.path} and {old.path} have no case in common. Give both an `id`.")
    versions = versions_of(new.cases, old.cases, partners)
    if not (differences := versions.differences()):
        raise InputError(f"{new.path} and {old.path} send the same requests: nothing differs.")

    def role(name: str) -> Role:
        for side in (versions.new, versions.old):
            prompts = [case.prompt for case in side.values()]
            with suppress(InputError):
                return role_of(prompts, [name], new.evidence)
        return "instruction"  # a setting, or loose text

    changes: Changes = [(versions.reverting(each), role(each.name)) for each in differences]
    if len(differences) > 1:
        changes.append((versions.reverting_all(differences), "candidate"))
    noted = {"differences": differences, "unmatched": unmatched(fields[0], fields[1], partners)}
    return replace(new, cases=tuple(versions.new.values())), changes, noted


def _placed(verdicts: Verdicts, comparison: Comparison, own: Verdicts) -> Comparison:
    """The old version as a whole is a finding where it shows what no single change does."""
    shown = Counter((*_scope(cell), verdict.finding) for cell, verdict in verdicts.items())
    unexplained = any(
        verdict.finding in MOVED and shown[*_scope(cell), verdict.finding] == 1
        for cell, verdict in own.items()
    )
    return comparison.model_copy(update={"purpose": "finding"}) if unexplained else comparison


def _scope(cell: Cell) -> tuple[str, str, str | None]:
    return cell.model, cell.metric, cell.group


def _comparisons(experiment: Experiment, changes: Changes) -> list[Comparison]:
    """Every edit is made and proven here, before the first call."""
    for arm, _ in changes:
        if not experiment.covered(experiment.add(arm)) and len(changes) == 1:
            raise InputError(f"No case within --limit has {' + '.join(arm.record.blocks)}.")
    together = len(changes) > 1
    return [
        Comparison(
            model=model,
            blocks=arm.record.blocks,
            without_arm=arm.name,
            role=role,
            purpose="search" if together and len(arm.record.blocks) > 1 else "finding",
        )
        for model in experiment.manifest.models
        for arm, role in changes
    ]


def _plan(waves: Waves, comparisons: list[Comparison]) -> Plan:
    """Whoever asks for the controls expects the block to carry, so they count as likely."""
    experiment = waves.experiment

    def estimate(clusters: int | None) -> Estimate:
        wanted = waves.trials(comparisons, clusters)
        for each in comparisons if waves.manifest.controlled else ():
            placebo = experiment.add(arms.placebo(each.blocks, experiment.suite.placebo))
            rerun = experiment.add(arms.rerun(waves.manifest.repeats))
            for arm in (placebo, rerun):
                wanted += waves.trials([each.model_copy(update={"without_arm": arm})], clusters)
            # A transplant's prompts depend on the replies, and are as long as a placebo's.
            wanted += [key._replace(repeat=-1) for key in wanted if key.arm == placebo]
        return experiment.estimate(wanted)

    greatest = estimate(None)
    likely = estimate(PAIRS_TO_HOLD) if waves.manifest.stop_early else greatest
    return Plan(likely=likely, greatest=greatest)
