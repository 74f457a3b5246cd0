"""`unhint compare`."""

import shlex
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from unhint.analysis.analyse import analyse
from unhint.commands import pipeline
from unhint.commands.options import AnalysisOptions, Names, PathName, checked, names
from unhint.core import BASELINE, UNIT, Arm, Fields, Grade, Operation, Scale, Sent, Trial, TrialKey
from unhint.errors import InputError
from unhint.experiment.versions.changes import (
    is_lacking_in_first,
    partners_of,
    unmatched,
    versions_of,
)
from unhint.experiment.versions.kinds_of_change import kind_of_change
from unhint.experiment.versions.recordings import (
    UNKNOWN_MODEL,
    Columns,
    Recording,
    read_recording,
    renamed,
)
from unhint.experiment.versions.standards import Standards
from unhint.peers.registry import builtin_for
from unhint.results.effects import Analysis, Difference
from unhint.scoring.scales import as_scale
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import MetricSpec
from unhint.store.run import Comparison, Run

WITHOUT = "without"


def compare(
    with_: PathName,
    without: PathName,
    *,
    id: str | None = None,
    answer: Names | None = None,
    gold: str | None = None,
    one_of: Names | None = None,
    score: Names | None = None,
    range: tuple[float, float] | None = None,
    out: PathName | None = None,
    **options: Unpack[AnalysisOptions],
) -> Analysis:
    """The paired analysis of two recorded runs, logs or tables. It makes no call.

    For tables, `answer` is the column of answers, or two columns where the sides' names differ.
    So is `score`, for scores whose lowest and highest are `range`. In a log it picks a metric.
    """
    given = checked(options, AnalysisOptions)
    pipeline.check_destinations({**given, "out": out}, [Path(with_), Path(without)])
    columns = names(answer) or (None,)
    grouping = [given[name] for name in ("by", "cluster") if name in given]
    wanted = [word.strip() for words in names(one_of) for word in words.split(",")]
    scores, scale = names(score) or (None,), _scale(range, score)
    ours = Columns(id, columns[0], gold, wanted, grouping, scores[0], scale)
    theirs = Columns(id, columns[-1], gold, wanted, (), scores[-1], scale)
    first = read_recording(Path(with_), ours)
    second = read_recording(Path(without), theirs, first)
    if ours.score and theirs.score and ours.score != theirs.score:
        second = renamed(second, theirs.score, ours.score)
    run = _paired_run(first, second, given)
    differences = run.manifest.differences or ()
    if len(differences) == 1 and is_lacking_in_first(differences[0]):
        turned = f"Only {second.path} has {differences[0].name}, so it is taken as WITH."
        run = _paired_run(second, first, given, turned)
    return pipeline.keep(run, analyse(run), {**given, "out": out})


def _scale(ends: tuple[float, float] | None, score: Names | None) -> Scale | None:
    if ends is not None and not score:
        raise InputError("--range needs --score, which names the column or the metric.")
    try:
        return None if ends is None else as_scale(ends)
    except ValueError as error:
        raise InputError(f"--range: {error}.") from None


def _paired_run(first: Recording, second: Recording, given: Mapping[str, Any], *notes: str) -> Run:
    partners = partners_of(first.cases, second.cases)
    if not partners:
        raise InputError(
            f"{first.path} and {second.path} have no case in common: their ids start "
            f"{min(first.cases)!r} and {min(second.cases)!r}."
        )
    first, second = _on_shared_metrics(first, second)
    rows = {case: (first.cases[case], second.cases[other]) for case, other in partners.items()}
    standards = Standards(first.scoring, second.scoring, rows)
    models = _paired_models(first, second)
    trials = _paired_trials(first, second, partners, models)
    if not trials:
        raise InputError(f"No case has a reply in both {first.path} and {second.path}.")
    differences = _differences(first, second, partners, models, standards)
    confounded = None if differences is None else len(differences) > 1
    blocks = tuple(each.name for each in differences or () if not confounded)
    paired = {case: partners[case] for case in sorted({key.case for key in trials})}
    left_out = dict.fromkeys((*first.warnings, *second.warnings))
    manifest = pipeline.new_manifest(
        "compare",
        first.path,
        models=tuple(models),
        scoring=first.scoring,
        repeats=1 + max(key.repeat for key in trials),
        arms=(
            Arm(BASELINE),
            Arm(WITHOUT, Operation.REVERT, **standards.scoring_of(paired)),
        ),
        comparisons=[Comparison(model=each, blocks=blocks, without_arm=WITHOUT) for each in models],
        differences=differences,
        confounded=confounded,
        next_command=_settling(first, second, models) if confounded else None,
        unmatched=unmatched(first.replied(), second.replied(), paired),
        warnings=(*notes, *left_out, *_warnings(differences), *_regraded(standards, paired)),
        by=given.get("by", first.by),
        cluster=given.get("cluster", first.cluster),
        **{name: given[name] for name in ("alpha", "margin") if name in given},
    )
    cases = {case: first.cases[case] for case in paired}
    return Run(manifest, cases, trials, _requests(first, second, paired))


def _regraded(standards: Standards, cases: Mapping[str, str]) -> list[str]:
    if not (differing := [case for case in cases if standards.golds(case)]):
        return []
    return [
        f"The gold answer differs in {len(differing):,} of the cases, such as {differing[0]!r}, so "
        "each side is scored by its own. Check that the ids name the same cases."
    ]


def _on_shared_metrics(first: Recording, second: Recording) -> tuple[Recording, Recording]:
    """The first side's metrics are kept. Where it has only grades, the second grades itself."""
    if first.scoring.metrics.keys().isdisjoint(second.scoring.metrics):
        raise InputError(
            f"{first.path} is scored by {', '.join(first.scoring.metrics)} and {second.path} by "
            f"{', '.join(second.scoring.metrics)}: they share no metric."
        )
    theirs, scorer = second.scoring.metrics, Scorer(second.scoring, builtin_for)
    metrics = {
        name: _on_one_scale(name, first, second)
        for name, rule in first.scoring.metrics.items()
        if name in theirs or not rule.graded
    }
    ungraded = [name for name, rule in metrics.items() if rule.graded and not theirs[name].graded]

    def own_grades(trial: Trial, fields: Fields) -> dict[str, Grade]:
        answer = scorer.answer(trial.reply, fields, trial.grades)
        return {
            name: Grade(scorer.score(name, fields, trial.reply, answer, trial.grades))
            for name in ungraded
        }

    if ungraded:
        second = second.regraded(own_grades)
    return replace(first, scoring=first.scoring.model_copy(update={"metrics": metrics})), second


def _on_one_scale(name: str, first: Recording, second: Recording) -> MetricSpec:
    ours = first.scoring.metrics[name]
    theirs = second.scoring.metrics.get(name, ours)
    if ours.scale == theirs.scale or (ours.scale, theirs.scale) == (UNIT, None):
        return ours
    if ours.runs_code and (ours.scale, theirs.scale) == (None, UNIT):
        # A log may happen to hold no partial credit.
        return ours.model_copy(update={"range": UNIT})
    raise InputError(
        f"{name!r} is scored as {ours.scale or 'pass or fail'} in {first.path} and as "
        f"{theirs.scale or 'pass or fail'} in {second.path}, so the two cannot be compared."
    )


def _paired_models(first: Recording, second: Recording) -> dict[str, str]:
    if shared := [model for model in first.trials if model in second.trials]:
        return {model: model for model in shared}
    if len(first.trials) > 1 or len(second.trials) > 1:
        raise InputError(
            f"{first.path} ({', '.join(first.trials)}) and {second.path} "
            f"({', '.join(second.trials)}) have no model in common."
        )
    return dict(zip(first.trials, second.trials, strict=True))


def _paired_trials(
    first: Recording, second: Recording, partners: Mapping[str, str], models: Mapping[str, str]
) -> dict[TrialKey, Trial]:
    """As many repeats as both sides have of a case."""
    trials = {}
    for model, other in models.items():
        for case, partner in partners.items():
            sides = first.trials[model].get(case, ()), second.trials[other].get(partner, ())
            for repeat, (with_, without) in enumerate(zip(*sides, strict=False)):
                trials[TrialKey(model, BASELINE, case, repeat)] = with_
                trials[TrialKey(model, WITHOUT, case, repeat)] = without
    return trials


def _differences(
    first: Recording,
    second: Recording,
    partners: Mapping[str, str],
    models: Mapping[str, str],
    standards: Standards,
) -> tuple[Difference, ...] | None:
    if not (first.requests and second.requests):
        return None
    kinds: dict[Hashable, list[str]] = {}
    for case, partner in partners.items():
        requests = first.requests[case], second.requests[partner]
        rows = first.cases[case], second.cases[partner]
        kind = kind_of_change(case, requests, rows), bool(standards.golds(case))
        kinds.setdefault(kind, []).append(case)
    stands_for = {cases[0]: len(cases) for cases in kinds.values()}
    others = second.as_cases([partners[case] for case in stands_for])
    versions = versions_of(first.as_cases(list(stands_for)), others, partners, standards)
    found = list(versions.differences(stands_for))
    found += [
        Difference(name="model", kind="model", cases=len(partners), with_=model, without=other)
        for model, other in models.items()
        if model != other
    ]
    return tuple(found)


def _warnings(differences: Sequence[Difference] | None) -> tuple[str, ...]:
    if differences is None:
        return ("The prompts were not recorded, so it is not proven that only one thing changed.",)
    return () if differences else ("The two runs sent the same requests: any change is noise.",)


def _settling(first: Recording, second: Recording, models: Mapping[str, str]) -> str:
    command = ["unhint", "ablate", str(first.path), "--against", str(second.path)]
    for model in models:
        command += ["-m", "MODEL" if model == UNKNOWN_MODEL else model]
    return shlex.join(command)


def _requests(first: Recording, second: Recording, partners: Mapping[str, str]) -> list[Sent]:
    if not (first.requests and second.requests):
        return []
    return [
        each
        for case, partner in partners.items()
        for each in (
            Sent(BASELINE, case, first.requests[case]),
            Sent(WITHOUT, case, second.requests[partner]),
        )
    ]
