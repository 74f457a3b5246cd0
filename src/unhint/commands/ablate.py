"""`unhint ablate`."""

from dataclasses import replace
from typing import Any, Unpack

from unhint.auditing.audit import PAIRS_TO_HOLD
from unhint.auditing.controls import with_controls
from unhint.auditing.findings import cells_of
from unhint.auditing.power import too_small
from unhint.auditing.sentences import lone_sentences
from unhint.auditing.waves import Waves
from unhint.commands import session
from unhint.commands.options import Names, Options, PathName, names
from unhint.errors import InputError
from unhint.prompt.blocks import resolve_name
from unhint.prompt.survey import role_of
from unhint.results.base import Plan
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
    suite = session.load(source, options)
    settings: dict[str, Any] = {"stop_early": stop_early, "controlled": controls}
    if against:
        suite, changes, noted = _changes_since(suite, session.load(against, options))
        settings |= noted
    else:
        changes = [_dropping(suite, names(drop))]

    with session.experiment_on(suite, "ablate", options, **settings) as experiment:
        comparisons = _comparisons(experiment, changes)
        waves = Waves(experiment)
        session.announce(experiment, too_small(waves, comparisons), options)
        if options.get("dry_run"):
            return session.planned(experiment, _plan(waves, comparisons, controls))
        verdicts = waves.settle(comparisons)
        if controls:
            comparisons = with_controls(waves, comparisons, verdicts)
        if not against:
            comparisons = [
                lone_sentences(
                    waves, each, {cell: verdicts[cell] for cell in cells_of(waves.scored, each)}
                )
                for each in comparisons
            ]
        return session.conclude(waves, comparisons, options)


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
    prompts = [case.prompt for case in versions.new.values()]

    def role(name: str) -> Role:
        try:
            return role_of(prompts, [resolve_name(prompts, name)], new.evidence)
        except InputError:
            return "instruction"  # a setting, loose text, or a block that only the old one has

    changes: Changes = [(versions.reverting(each), role(each.name)) for each in differences]
    if len(differences) > 1:
        changes.append((versions.reverting_all(differences), "candidate"))
    noted = {"differences": differences, "unmatched": unmatched(fields[0], fields[1], partners)}
    return replace(new, cases=tuple(versions.new.values())), changes, noted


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


def _plan(waves: Waves, comparisons: list[Comparison], controls: bool) -> Plan:
    """Controls run only on what carries, so they are in the greatest cost and not the likely."""
    experiment = waves.experiment
    everything = waves.trials(comparisons)
    likely = waves.trials(comparisons, PAIRS_TO_HOLD) if waves.manifest.stop_early else everything
    if not controls and likely is everything:
        estimate = experiment.estimate(everything)
        return Plan(likely=estimate, greatest=estimate)
    extra = []
    for each in comparisons if controls else ():
        placebo = experiment.add(arms.placebo(each.blocks, experiment.suite.placebo))
        rerun = experiment.add(arms.rerun(waves.manifest.repeats))
        for arm in (placebo, rerun):
            extra += waves.trials([each.model_copy(update={"without_arm": arm})])
        # A transplant's prompts depend on the replies, and are as long as a placebo's.
        extra += [key._replace(repeat=-1) for key in extra if key.arm == placebo]
    return Plan(
        likely=experiment.estimate(likely), greatest=experiment.estimate([*everything, *extra])
    )
