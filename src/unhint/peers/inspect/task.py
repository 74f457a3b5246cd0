"""An Inspect task as a suite, whose prompts only a run will show."""

import ast
import os
import random
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import inspect_ai.model
from inspect_ai import Task
from inspect_ai._eval.loader import load_task_spec
from inspect_ai._eval.task.task import task_score_names
from inspect_ai._util.dotenv import init_dotenv
from inspect_ai._util.registry import registry_info, registry_params, registry_unqualified_name
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.model._model import init_active_model
from inspect_ai.scorer import Scorer
from inspect_ai.scorer._scorer import scorer_metrics, unique_scorer_name
from pydantic_core import to_jsonable_python

from unhint.calling.providers.secrets import Secrets
from unhint.core import UNIT, Request, Scale
from unhint.errors import InputError
from unhint.peers.inspect import entries_of, file_of
from unhint.peers.inspect.fields import fields_of
from unhint.peers.inspect.files_read import FilesRead
from unhint.peers.inspect.roles import NO_MODEL, get_model_in_role
from unhint.peers.inspect.scorers import BUILTINS
from unhint.peers.log import model_name
from unhint.peers.suite_keys import answer_spec
from unhint.prompt.spans import Prompt
from unhint.scoring.spec import MetricSpec, Scoring, ToolScorer
from unhint.sources.names import suggestion
from unhint.sources.suite import Case, Suite

RUNNER = "inspect"


@dataclass(frozen=True)
class Loaded:
    source: Path
    task: Task
    samples: Mapping[str, Sample]  # by case
    identity: object  # its name and arguments, and the files that made it
    files: FilesRead
    values: Mapping[str, float]  # of scores that are words


def load(
    source: Path,
    args: Mapping[str, Any],
    scores: Sequence[str],
    ranges: Mapping[str, Scale],
    values: Mapping[str, float],
) -> Suite:
    """Runs the task's code, so it is for after --allow-code has been checked."""
    init_dotenv()  # now, so that our calls and Inspect's find the same keys and addresses
    file = file_of(source)
    files = FilesRead([Path(), (file or source).parent])
    try:
        with _as_inspect_loads(files):
            if file:
                ast.parse(file.read_bytes(), file)  # Inspect would only say that it has no task
            else:
                files.folders += map(Path, import_module(source.parts[0]).__path__)
                for entry in entries_of(source.parts[0]):
                    entry.load()  # Inspect would take one that fails for one with no task
            tasks = load_task_spec(source.as_posix(), dict(args))
    except (Exception, SystemExit) as error:
        cause = Secrets().message(f"{type(error).__name__}: {error}")
        raise InputError(f"{source}: the task cannot be loaded. {cause}") from None
    task = _only(source, tasks)
    samples = _samples(source, task)
    cases = tuple(
        Case(case, to_jsonable_python(fields_of(sample), fallback=str), Prompt(()), Request(()))
        for case, sample in sorted(samples.items())
    )
    scorers = _named_scorers(source, task)
    # A grader accepts many wordings of one answer, which must not be counted as two labels.
    graded = any(map(is_model_graded, scorers.values()))
    return Suite(
        path=source,
        cases=cases,
        scoring=Scoring(
            answer=answer_spec(() if graded else (case.fields for case in cases)),
            metrics=_metrics(source, scorers, scores, ranges),
        ),
        recorded_model=model_name(str(task.model or os.environ.get("INSPECT_EVAL_MODEL"))),
        runner=RUNNER,
        task=Loaded(
            source, task, samples, (task.name, task.version, args, files.new()), files, values
        ),
    )


def is_model_graded(scorer: Scorer) -> bool:
    return registry_unqualified_name(scorer).startswith("model_graded")


def reads_only_the_target(scorer: Scorer) -> bool:
    """Any other, and a grader too, may read the options in their old order."""
    package, _, name = registry_info(scorer).name.partition("/")
    return package == "inspect_ai" and name in BUILTINS


@contextmanager
def _as_inspect_loads(files: FilesRead) -> Iterator[None]:
    """A data set that is shuffled with no seed must come out alike when a run is resumed."""
    seed, seeds, state = random.Random.seed, count(), random.getstate()

    def seeded(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, next(seeds) if a is None else a, version)

    # For good, since a task's modules may be imported while it runs.
    inspect_ai.model.get_model = get_model_in_role
    init_active_model(get_model(NO_MODEL), GenerateConfig())
    random.seed(0)
    files.is_on = True
    try:
        with patch.object(random.Random, "seed", seeded), redirect_stdout(sys.stderr):
            yield
    finally:
        files.is_on = False
        random.setstate(state)


def _only(source: Path, tasks: list[Task]) -> Task:
    if not tasks:
        raise InputError(f"{source}: no Inspect task was found")
    if len(tasks) > 1:
        listed = "".join(f"\n  {source}@{task.name}" for task in tasks)
        raise InputError(f"{source} holds {len(tasks)} tasks. Name one of them:{listed}")
    if tasks[0].sample_source:
        raise InputError(f"{source}: its samples are made as it runs, so none can be run twice")
    return tasks[0]


def _samples(source: Path, task: Task) -> dict[str, Sample]:
    """Numbered from 1 where they have no ids, as Inspect does."""
    samples = [
        sample.model_copy(update={"id": number}) if sample.id is None else sample
        for number, sample in enumerate(task.dataset, 1)
    ]
    for case, times in Counter(str(sample.id) for sample in samples).most_common(1):
        if times > 1:
            raise InputError(f"{source}: {times} samples have the id {case!r}")
    return {str(sample.id): sample for sample in samples}


def _named_scorers(source: Path, task: Task) -> dict[str, Scorer]:
    if not task.scorer:
        raise InputError(f"{source}: the task has no scorer")
    names = list(task_score_names(task) or ())
    for scorer in task.scorer[len(names) :]:
        names.append(unique_scorer_name(scorer, names))
    return dict(zip(names, task.scorer, strict=True))


def _metrics(
    source: Path, scorers: Mapping[str, Scorer], scores: Sequence[str], ranges: Mapping[str, Scale]
) -> dict[str, MetricSpec]:
    metrics = {}
    for name in (*(scores or scorers), *ranges):
        head, _, key = (name, "", "") if name in scorers else name.partition(".")
        if head not in scorers:
            raise InputError(f"{source}: no scorer {head!r}; {suggestion(head, scorers)}")
        own = ToolScorer(name=f"inspect/{head}", options={"key": key or None})
        metrics[name] = MetricSpec(
            own_scorer=own, range=ranges.get(name) or _range_of(scorers[head])
        )
    return metrics


def _range_of(scorer: Scorer) -> Scale | None:
    """What is summed up as an accuracy is a pass or a fail. Inspect's other scores are shares."""
    declared = scorer_metrics(scorer)
    is_accuracy = any(
        callable(each) and registry_unqualified_name(each) == "accuracy" for each in declared
    )
    return None if is_accuracy and not registry_params(scorer).get("partial_credit") else UNIT
