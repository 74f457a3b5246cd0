"""`unhint ablate`."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from unhint.analysis.counting.samples import Cell
from unhint.analysis.findings import cells_of
from unhint.auditing.controls import RERUN, control_for, with_controls
from unhint.auditing.power import too_small
from unhint.auditing.sentences import lone_sentences
from unhint.auditing.waves import MOVED, Judgements, Waves
from unhint.commands import pipeline
from unhint.commands.learning import Round, learn_first, on_enough_cases
from unhint.commands.options import Names, Options, PathName, names
from unhint.commands.outputs import check_outputs, inputs_of
from unhint.core import BASELINE, Arm, Operation
from unhint.errors import InputError
from unhint.experiment.dry_run import resized, unless_all_stored
from unhint.experiment.experiment import Experiment
from unhint.experiment.operations import dropping
from unhint.prompt.blocks.names import resolve_name
from unhint.prompt.blocks.roles import role_of
from unhint.results.base import Estimate, Plan
from unhint.results.effects import Analysis, Role
from unhint.sources.suite import DIRECT, Suite
from unhint.store.run import Comparison

Changes = list[tuple[Arm, Role]]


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
    changes: Changes = []
    if against:
        old = pipeline.load(against, options)
        if {suite.runner, old.runner} != {DIRECT}:
            raise InputError(
                "--against needs both versions' prompts, and here only a run makes them. "
                "Run each version, and give the two runs to `compare`."
            )
        check_outputs(options, inputs_of(old))
        pipeline.check_spending(old, options)
        suite, changes, noted = _changes_since(suite, old)
        settings |= noted
    elif suite.runner == DIRECT:
        changes = [_dropping(suite, names(drop))]

    flags: dict[str, Any] = {"drop": names(drop), "against": against and str(against)}
    flags |= {"controls": controls, "stop_early": stop_early}
    with pipeline.experiment_on(suite, "ablate", options, flags, **settings) as experiment:
        if cut_short := learn_first(experiment, options, drop=names(drop)):
            return cut_short

        def prepared() -> tuple[Waves, list[Comparison]]:
            wanted = changes or [_dropping(experiment.suite, names(drop))]
            comparisons, waves = _comparisons(experiment, wanted), Waves(experiment)
            pipeline.announce(experiment, too_small(waves, comparisons), options)
            return waves, comparisons

        def measure() -> Round:
            waves, comparisons = prepared()
            return Round(waves, _measured(waves, comparisons))

        command = partial(on_enough_cases, experiment, measure)
        if options.get("dry_run"):
            plan = _with_unrun(experiment, _plan(*prepared()))
            return pipeline.planned(
                experiment, lambda: unless_all_stored(experiment, plan, command)
            )
        waves, comparisons, stopped = command()
        return pipeline.conclude(waves, comparisons, options, stopped)


def _with_unrun(experiment: Experiment, plan: Plan) -> Plan:
    """At most, each case whose prompt is not known takes as many calls as one whose prompt is."""
    most = plan.greatest
    if not (experiment.unrun and most.calls):
        return plan
    more = round((most.calls + most.reused) * len(experiment.unrun) / len(experiment.cases))
    return Plan(likely=plan.likely, greatest=resized(most, most.calls + more, most.reused))


def _measured(waves: Waves, comparisons: list[Comparison]) -> list[Comparison]:
    judgements = waves.settle(comparisons)
    own = [
        {cell: judgements[cell] for cell in cells_of(waves.scored, each)} for each in comparisons
    ]
    if waves.manifest.differences:
        comparisons = list(map(partial(_placed, judgements), comparisons, own, strict=True))
    else:
        comparisons = list(map(partial(lone_sentences, waves), comparisons, own, strict=True))
    return (
        with_controls(waves, comparisons, judgements) if waves.manifest.controlled else comparisons
    )


def _dropping(suite: Suite, given: tuple[str, ...]) -> tuple[Arm, Role]:
    prompts = [case.prompt for case in suite.cases]
    blocks = list(dict.fromkeys(resolve_name(prompts, name) for name in given))
    return dropping(blocks), role_of(prompts, blocks, suite.evidence)


def _changes_since(new: Suite, old: Suite) -> tuple[Suite, Changes, dict[str, Any]]:
    from unhint.experiment.versions.changes import (
        is_lacking_in_first,
        partners_of,
        unmatched,
        versions_of,
    )
    from unhint.experiment.versions.standards import Standards

    fields = [{case.id: case.fields for case in suite.cases} for suite in (new, old)]
    if not (partners := partners_of(*fields)):
        raise InputError(f"{new.path} and {old.path} have no case in common. Give both an `id`.")
    rows = {case: (fields[0][case], fields[1][other]) for case, other in partners.items()}
    standards = Standards(new.scoring, old.scoring, rows)
    versions = versions_of(new.cases, old.cases, partners, standards)
    if not (differences := versions.differences()):
        raise InputError(f"{new.path} and {old.path} send the same requests: nothing differs.")

    def role(name: str) -> Role:
        for side in (versions.new, versions.old):
            prompts = [case.prompt for case in side.values()]
            with suppress(InputError):
                return role_of(prompts, [name], new.evidence)
        return "instruction"  # a setting, or loose text

    changes: Changes = [
        (versions.reverting(each), role(each.name))
        for each in differences
        if versions.can_undo_alone(each)
    ]
    if len(differences) > 1:
        changes.append((versions.reverting_all(differences), "candidate"))
    differences = tuple(
        each.model_copy(update={"with_": each.without, "without": None, "only_in_old": True})
        if is_lacking_in_first(each)
        else each
        for each in differences
    )
    warnings = new.warnings
    if entangled := versions.entangled():
        warnings += (
            f"In {len(entangled):,} cases, such as {entangled[0]!r}, the gold answer changed with "
            "several blocks. Those are undone only together, in the old version as a whole.",
        )
    noted = {"differences": differences, "unmatched": unmatched(fields[0], fields[1], partners)}
    return replace(new, cases=versions.with_older(), warnings=warnings), changes, noted


def _placed(judgements: Judgements, comparison: Comparison, own: Judgements) -> Comparison:
    """The old version as a whole is a finding where it shows what no single change does."""
    shown = Counter((*_scope(cell), judgement.finding) for cell, judgement in judgements.items())
    unexplained = any(
        judgement.finding in MOVED and shown[*_scope(cell), judgement.finding] == 1
        for cell, judgement in own.items()
    )
    return comparison.model_copy(update={"purpose": "finding"}) if unexplained else comparison


def _scope(cell: Cell) -> tuple[str, str, str | None]:
    return cell.model, cell.metric, cell.group


def _comparisons(experiment: Experiment, changes: Changes) -> list[Comparison]:
    """Every edit is made and proven here, before the first call."""
    if not [arm for arm, _ in changes if experiment.cases_of(experiment.add(arm))]:
        raise InputError(
            f"No case within --limit has {' + '.join(map(str, changes[0][0].selectors))}."
        )
    differences = experiment.manifest.differences or ()
    gone = {each.name for each in differences if each.only_in_old}
    comparisons = []
    for model in experiment.manifest.models:
        for arm, role in changes:
            blocks = tuple(map(str, arm.selectors))
            is_gone = gone.issuperset(blocks)
            # The old version as a whole is only a step, unless a change could not be tried alone.
            is_step = len(changes) > len(differences) > 1 and len(blocks) > 1
            comparisons.append(
                Comparison(
                    model=model,
                    blocks=blocks,
                    with_arm=arm.name if is_gone else BASELINE,
                    without_arm=BASELINE if is_gone else arm.name,
                    role=role,
                    purpose="search" if is_step else "finding",
                )
            )
    return comparisons


def _plan(waves: Waves, comparisons: list[Comparison]) -> Plan:
    """Whoever asks for the controls expects the block to carry, so they count as likely."""
    from unhint.auditing.plan import pairs_to_hold  # it brings in the whole audit, and numpy

    experiment = waves.experiment

    def estimate(clusters: int | None) -> Estimate:
        wanted = waves.trials(comparisons, clusters)
        for each in comparisons if waves.manifest.controlled else ():
            dropped = experiment.arms[each.without_arm]
            placebo = experiment.add(control_for(dropped, Operation.PLACEBO))
            swap = control_for(dropped, Operation.SWAP, donors=waves.rights.donors)
            for arm in (placebo, experiment.add(swap), experiment.add(RERUN)):
                control = each.model_copy(update={"with_arm": BASELINE, "without_arm": arm})
                wanted += waves.trials([control], clusters)
            # A transplant's prompts depend on the replies, and are as long as a placebo's.
            wanted += [key._replace(repeat=-1) for key in wanted if key.arm == placebo]
        return experiment.estimate(wanted)

    greatest = estimate(None)
    likely = (
        estimate(2 * pairs_to_hold(waves.manifest.margin))
        if waves.manifest.stop_early
        else greatest
    )
    return Plan(likely=likely, greatest=greatest)
