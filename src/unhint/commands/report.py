"""`unhint report`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from unhint.analysis.analyse import analyse
from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.counting.slices import regrouped
from unhint.commands.options import AnalysisOptions, PathName, checked
from unhint.commands.outputs import check_outputs, inputs_of, write_outputs
from unhint.errors import InputError
from unhint.results.base import Calls
from unhint.results.effects import Analysis
from unhint.sources.suite import Suite
from unhint.store.run import Run
from unhint.store.run_folder import read_run

if TYPE_CHECKING:
    from unhint.results.benchmark import BenchResult


def report(
    run: PathName, *, suite: PathName | None = None, **options: Unpack[AnalysisOptions]
) -> Analysis | BenchResult:
    """Scores a run's replies again, with no call. The run's folder is left as it is.

    With `suite`, by that suite's labels, metrics, gold answers and groups.
    """
    given = checked(options, AnalysisOptions)
    stored = read_run(Path(run))
    as_run = stored.manifest
    inputs = [Path(run), *_source_files(stored)]
    if suite:
        from unhint.loading import load_suite

        current = load_suite(Path(suite), allow_code=given.get("allow_code", False))
        stored = _rescored(stored, current)
        inputs += inputs_of(current)
    check_outputs(given, inputs)
    changes: dict[str, Any] = {
        name: given[name] for name in ("by", "cluster", "alpha", "margin") if name in given
    }
    changes["flags"] = stored.manifest.flags and stored.manifest.flags | changes
    stored = replace(stored, manifest=stored.manifest.model_copy(update=changes))
    if stored.manifest.stop_early and stored.manifest.cluster != as_run.cluster:
        raise InputError(
            f"{run}: stopped early on other clusters, so it did not take these whole. "
            "Run its command again with --cluster: it reuses the replies."
        )
    if stored.manifest.by != as_run.by:
        stored = regrouped(stored)
    result: Analysis | BenchResult
    scored = None
    if stored.manifest.command == "bench run":
        from unhint.benchmark.scores.metrics import analyse_benchmark

        result = analyse_benchmark(stored)
    else:
        scored = ScoredRun(stored)
        result = analyse(stored, scored)
    result = result.model_copy(update={"calls": Calls(reused=len(stored.trials))})
    result = result.kept_in(str(run), details=given.get("details", False))
    write_outputs(result, stored, given, scored)
    return result


def _source_files(run: Run) -> list[Path]:
    manifest = run.manifest
    return inputs_of(Suite(Path(manifest.source), (), manifest.scoring, document=manifest.suite))


def _rescored(run: Run, suite: Suite) -> Run:
    path = suite.path
    fields = {case.id: case.fields for case in suite.cases}
    if missing := [case for case in run.cases if case not in fields]:
        raise InputError(
            f"{path}: lacks {len(missing)} of the run's cases, such as {missing[0]!r}."
        )
    for name, metric in suite.scoring.metrics.items():
        if metric.graded and run.manifest.scoring.metrics.get(name) != metric:
            raise InputError(
                f"{path}: the metric {name!r} needs a judge or code, which `report` never runs. "
                "Run the first command again: it reuses every reply."
            )
    changes = {"scoring": suite.scoring, "by": suite.by, "cluster": suite.cluster}
    manifest = run.manifest.model_copy(update=changes)
    return replace(run, manifest=manifest, cases={case: fields[case] for case in run.cases})
