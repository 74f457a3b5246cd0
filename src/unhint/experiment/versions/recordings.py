"""Replies that were recorded earlier: by us, by another tool, or in a plain table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from unhint.core import BASELINE, Fields, Grade, Reply, Request, Scale, Trial, as_text
from unhint.errors import InputError
from unhint.experiment.versions.score_cells import score_in
from unhint.peers.ranges import LEFT_OUT
from unhint.peers.reading import read_log
from unhint.peers.registry import builtin_for, is_log
from unhint.prompt.recover.messages import prompts_from_messages
from unhint.prompt.spans import Prompt
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import MetricSpec, Scoring, recorded
from unhint.sources.case_ids import stated_ids
from unhint.sources.groups import field_text
from unhint.sources.names import required, respell, suggestion
from unhint.sources.suite import DIRECT, Case, Suite
from unhint.sources.tables import read_rows
from unhint.store.run import Run
from unhint.store.run_folder import is_run, read_run

UNKNOWN_MODEL = "recorded"
_FOR_CONTEXT = 200


class Columns(NamedTuple):
    """Where a plain table keeps what."""

    id: str | None
    answer: str | None
    gold: str | None
    one_of: Sequence[str]
    grouping: Sequence[str]
    score: str | None = None  # or, in a log or a run, the one metric that is wanted
    scale: Scale | None = None


@dataclass(frozen=True)
class Recording:
    path: Path
    scoring: Scoring
    cases: Mapping[str, Fields]
    trials: Mapping[str, Mapping[str, Sequence[Trial]]]  # model -> case -> repeats
    requests: Mapping[str, Request] = field(default_factory=dict)  # empty for a table
    prompts: Mapping[str, Prompt] = field(default_factory=dict)  # where their blocks are known
    by: str | None = None
    cluster: str | None = None
    warnings: tuple[str, ...] = ()  # about scores that are left out

    def replied(self) -> dict[str, Fields]:
        """The cases that have a reply: a run that stopped early holds others too."""
        return {case: self.cases[case] for cases in self.trials.values() for case in cases}

    def regraded(self, grades: Callable[[Trial, Fields], Mapping[str, Grade]]) -> Recording:
        trials = {
            model: {
                case: [
                    replace(each, grades={**each.grades, **grades(each, self.cases[case])})
                    for each in repeats
                ]
                for case, repeats in cases.items()
            }
            for model, cases in self.trials.items()
        }
        return replace(self, trials=trials)

    def as_cases(self, ids: Sequence[str]) -> list[Case]:
        """Blocks are looked for only now, since in a large run few cases need them."""
        prompts = self.prompts
        if not prompts:
            # Other cases help to tell the template's text from a case's own.
            known = list(dict.fromkeys([*ids, *islice(self.requests, _FOR_CONTEXT)]))
            found = prompts_from_messages(
                [(self.requests[each].messages, self.cases[each]) for each in known]
            )
            prompts = dict(zip(known, found, strict=True))
        return [Case(each, self.cases[each], prompts[each], self.requests[each]) for each in ids]


def read_recording(path: Path, columns: Columns, beside: Recording | None = None) -> Recording:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if is_run(path):
        recording = _from_run(path, read_run(path, beside.cases if beside else None))
        if not recording.trials:
            raise InputError(f"{path}: this run has no replies to its unedited prompts")
    elif is_log(path):
        ranges = {columns.score: columns.scale} if columns.score and columns.scale else None
        recording = _from_log(read_log(path, check_scores=False, ranges=ranges))
    else:
        recording = _from_table(path, columns)
    return _on_one_metric(recording, columns.score, columns.scale) if columns.score else recording


def _on_one_metric(recording: Recording, name: str, scale: Scale | None) -> Recording:
    path, metrics = recording.path, recording.scoring.metrics
    if name not in metrics:
        why = " ".join([suggestion(name, metrics), *recording.warnings])
        raise InputError(f"{path}: no score {name!r}; {why}")
    if scale and scale != (own := metrics[name].scale):
        raise InputError(
            f"{path}: this run scored {name!r} as {own or 'pass or fail'}, not {scale}"
        )
    scoring = recording.scoring.model_copy(update={"metrics": {name: metrics[name]}})
    return replace(recording, scoring=scoring, warnings=())


def suite_of_run(path: Path, run: Run) -> Suite:
    """The run's own unedited prompts, as a source."""
    manifest, recording = run.manifest, _from_run(path, run)
    if not recording.requests:
        raise InputError(f"{path}: this run has no prompts")
    return Suite(
        path=path,
        cases=tuple(recording.as_cases(sorted(recording.requests))),
        scoring=manifest.scoring,
        by=manifest.by,
        cluster=manifest.cluster,
        evidence=manifest.evidence,
        runner=manifest.extra.get("runner", DIRECT),
        needs=manifest.needs,
        accept=_declared(run, "accept"),
        options=_declared(run, "options"),
    )


def _declared(run: Run, key: str) -> tuple[str, ...]:
    names = (run.manifest.suite or {}).get(key) or ()
    return (names,) if isinstance(names, str) else tuple(names)


def _from_run(path: Path, run: Run) -> Recording:
    trials: dict[str, dict[str, list[Trial]]] = {}
    for key in sorted(run.trials):
        if key.arm == BASELINE and key.repeat < run.manifest.repeats:
            trials.setdefault(key.model, {}).setdefault(key.case, []).append(run.trials[key])
    requests = {sent.case: sent.request for sent in run.requests if sent.arm == BASELINE}
    manifest = run.manifest
    return Recording(
        path, manifest.scoring, run.cases, trials, requests, {}, manifest.by, manifest.cluster
    )


def _from_log(suite: Suite) -> Recording:
    """The log's own scores stand, so its scorer is not needed."""
    trials = {
        case.id: [
            Trial(each.reply, {name: Grade(score) for name, score in each.scores.items()})
            for each in case.recorded
        ]
        for case in suite.cases
        if case.recorded
    }
    return Recording(
        suite.path,
        suite.scoring,
        {case.id: case.fields for case in suite.cases},
        {suite.recorded_model or UNKNOWN_MODEL: trials},
        {case.id: case.request for case in suite.cases},
        {case.id: case.prompt for case in suite.cases},
        suite.by,
        suite.cluster,
        tuple(each for each in suite.warnings if each.startswith(LEFT_OUT)),
    )


def _from_table(path: Path, columns: Columns) -> Recording:
    rows = read_rows(path)
    named = [name for name in (columns.id, columns.answer, columns.gold, columns.score) if name]
    for row in rows:
        respell(row.fields, [*named, *columns.grouping])
    rules = sum(map(bool, (columns.gold, columns.one_of, columns.score)))
    if rules != 1 or not (columns.answer or columns.score):
        raise InputError(
            f"{path}: for a plain table, give --answer and either --gold or --one-of, or --score. "
            f"Its columns are {', '.join(rows[0].fields)}."
        )
    if (ids := stated_ids(path, rows, columns.id)) is None:
        raise InputError(
            f"{path}: rows are paired by id, never by order. Name the column with --id."
        )
    scoring = Scoring(metrics=_metric_of(columns))
    scorer, trials = Scorer(scoring, builtin_for), {}
    for case, row in zip(ids, rows, strict=True):
        try:
            scorer.check_case(row.fields)
            for name in columns.grouping:
                field_text(row.fields, name)
            trials[case] = [_trial_in(row.fields, columns, case)]
        except InputError as error:
            raise InputError(f"{path}, {row.place}: {error}") from None
    cases = {case: row.fields for case, row in zip(ids, rows, strict=True)}
    return Recording(path, scoring, cases, {UNKNOWN_MODEL: trials})


def _metric_of(columns: Columns) -> dict[str, MetricSpec]:
    if columns.score:
        return {columns.score: recorded(columns.scale, column=columns.score)}
    if columns.gold:
        return {"accuracy": MetricSpec(equals=columns.gold)}
    return {"one_of": MetricSpec(one_of=tuple(columns.one_of))}


def _trial_in(fields: Fields, columns: Columns, case: str) -> Trial:
    reply = Reply(as_text(required(fields, columns.answer or columns.score or "")))
    if not columns.score:
        return Trial(reply)
    try:
        score = score_in(required(fields, columns.score), columns.scale)
    except InputError as error:
        raise InputError(f"case {case}: {error}") from None
    if score is None:
        return Trial(reply if columns.answer else Reply(""))
    # An empty answer that was given a score is no unanswered call.
    return Trial(reply if reply.text else Reply("(empty)"), {columns.score: Grade(score)})


def renamed(recording: Recording, old: str, new: str) -> Recording:
    """With its one metric under the name that the other side has for it."""
    scoring = recording.scoring.model_copy(
        update={"metrics": {new: recording.scoring.metrics[old]}}
    )
    return replace(recording, scoring=scoring).regraded(
        lambda trial, _: {new: trial.grades[old]} if old in trial.grades else {}
    )
