"""What every command that calls a model does first and last."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from unhint.analysis.analyse import analyse
from unhint.analysis.counting.scores import ScoredRun
from unhint.auditing.power import UNEVEN, too_uneven
from unhint.auditing.waves import Waves
from unhint.calling.caller import Caller, CallSettings
from unhint.commands.options import PathName, checked, names
from unhint.commands.outputs import check_outputs, inputs_of, unwritten, write_outputs
from unhint.errors import InputError
from unhint.experiment.experiment import Experiment
from unhint.experiment.log_drift import strayed
from unhint.experiment.order import shuffled
from unhint.experiment.runners import open_runner
from unhint.experiment.spending import refuse_costly
from unhint.loading import load_suite
from unhint.results.base import Plan, Result
from unhint.results.effects import Analysis
from unhint.sources.suite import DIRECT, Suite
from unhint.store.run import Comparison, Manifest, Run
from unhint.store.run_folder import case_lines, check_writable, is_run, read_run, write_run
from unhint.version import __version__

RUNS = Path(".unhint", "runs")


def load(source: PathName, options: Mapping[str, Any]) -> Suite:
    given = checked(options)
    if is_run(Path(source)):
        from unhint.experiment.versions.recordings import suite_of_run

        suite = suite_of_run(Path(source), read_run(Path(source)))
        evidence = names(given.get("evidence")) or suite.evidence
        needs = names(given.get("needs")) or suite.needs
        return replace(suite, evidence=evidence, needs=needs, **_among(given, "by", "cluster"))
    return load_suite(
        Path(source),
        by=given.get("by"),
        cluster=given.get("cluster"),
        evidence=names(given.get("evidence")),
        needs=names(given.get("needs")),
        allow_code=given.get("allow_code", False),
    )


def new_manifest(command: str, source: Path, **settings: Any) -> Manifest:
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return Manifest(
        version=__version__, command=command, source=str(source), created=created, **settings
    )


@contextmanager
def experiment_on(
    suite: Suite,
    command: str,
    options: Mapping[str, Any],
    flags: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Iterator[Experiment]:
    """`flags` are the command's own, and `settings` fields of the manifest."""
    given = checked(options)
    if is_run(suite.path) and suite.runner != DIRECT:
        raise InputError(
            f"{suite.path}: this run's prompts were made as it ran, and cannot be sent again "
            "by themselves. Give the source that it was run from."
        )
    if not (models := names(given.get("model") or suite.recorded_model)):
        why = suite.warnings if suite.cases[0].recorded else ()  # a log's say why it names none
        advice = "No model was named. Add -m, such as -m openai/gpt-5-mini."
        raise InputError(" ".join([advice, *why]))
    cases = shuffled(suite, given.get("seed", 0), given.get("limit"))
    check_destinations(given, inputs_of(suite))
    warnings = suite.warnings + (unwritten(given, "a dry run") if given.get("dry_run") else ())
    if settings.get("stop_early") and too_uneven(suite, cases):
        settings["stop_early"] = False
        warnings += (UNEVEN,)
    manifest = new_manifest(
        command,
        suite.path,
        models=models,
        params=dict(cases[0].request.params),
        scoring=suite.scoring,
        by=suite.by,
        cluster=suite.cluster,
        evidence=suite.evidence,
        needs=suite.needs,
        suite=suite.document,
        left_out=len(suite.cases) - len(cases),
        warnings=warnings,
        flags={**(flags or {}), **_shared_flags(given)},
        **_among(given, "alpha", "margin", "repeats", "seed"),
        **settings,
    )
    if suite.runner != DIRECT:
        manifest = manifest.model_copy(update={"extra": manifest.extra | {"runner": suite.runner}})
    calling = _among(given, "base_url", "concurrency", "max_calls", "batch", "progress")
    if given.get("dry_run"):
        # It may ask for any trial, to see how far stored replies reach, and pays for none.
        calling |= {"max_calls": 0, "progress": False}
    check_spending(suite, given)
    with Caller(CallSettings(models=models, **calling)) as caller:
        suite = replace(suite, cases=tuple(cases))
        runner = open_runner(suite, manifest, caller, given.get("allow_code", False))
        yield Experiment(suite, manifest, caller, runner)


def _shared_flags(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that decide what is asked, of whom, and within what budget."""
    flags: dict[str, Any] = {key: names(given.get(key)) for key in ("model", "evidence", "needs")}
    flags |= _among(given, "base_url", "by", "cluster", "repeats", "limit", "seed", "alpha")
    flags |= _among(given, "margin", "batch", "allow_code", "max_calls")
    if set(given.get("base_url", "")) & set("@?"):
        return flags | {"base_url": "URL"}  # it holds a password or a key
    return flags


def check_spending(suite: Suite, options: Mapping[str, Any]) -> None:
    """A log's settings are those of an eval that was paid for as it stands."""
    is_ours = suite.document or is_run(suite.path)
    # Any other runner refuses to start without --allow-code, and says why.
    if (
        is_ours
        and suite.runner == DIRECT
        and not (options.get("allow_code") or options.get("dry_run"))
    ):
        models = names(options.get("model") or suite.recorded_model)
        refuse_costly(suite, models, options.get("base_url"))


def check_destinations(options: Mapping[str, Any], inputs: Iterable[Path]) -> None:
    check_outputs(options, inputs)
    check_writable(Path(options.get("out") or RUNS))


def announce(experiment: Experiment, warnings: Sequence[str], options: Mapping[str, Any]) -> None:
    """Says these before anything is spent, and again with the result."""
    for warning in warnings:
        experiment.warn(warning)
        if not options.get("dry_run"):
            logging.getLogger("unhint").warning(warning)


def planned(experiment: Experiment, rehearse: Callable[[], Plan]) -> Analysis:
    """A dry run's result. The rehearsal's own calls, and its stop, are no part of it."""
    outcome = experiment.run().manifest.outcome()
    return Analysis(**outcome, plan=rehearse())


def conclude(
    waves: Waves,
    comparisons: Sequence[Comparison],
    options: Mapping[str, Any],
    stopped: str | None = None,
) -> Analysis:
    experiment = waves.experiment
    for warning in strayed(experiment.suite, waves.scored):
        experiment.warn(warning)
    run = experiment.run(comparisons, stopped)
    return keep(run, analyse(run, waves.scored), options, waves.scored)


def keep[AnyResult: Result](
    run: Run, result: AnyResult, options: Mapping[str, Any], scored: ScoredRun | None = None
) -> AnyResult:
    """Writes the run's folder and the files asked for. Returns the result with the folder."""
    folder = Path(options.get("out") or RUNS / _folder_name(run))
    result = result.kept_in(str(folder), details=options.get("details", False))
    write_run(run, result, folder)
    write_outputs(result, run, options, scored)
    return result


def _folder_name(run: Run) -> str:
    """The same experiment gets the same folder again, and any other gets its own."""
    passing = {"created", "calls", "stopped", "warnings", "flags"}
    settings = run.manifest.model_dump_json(exclude=passing)
    digest = sha256(settings.encode())
    for line in case_lines(run):
        digest.update(line)
    for trial in run.trials.values():
        digest.update(trial.reply.said.encode(errors="replace"))
    return f"{run.manifest.command.replace(' ', '-')}-{digest.hexdigest()[:8]}"


def _among(given: Mapping[str, Any], *wanted: str) -> dict[str, Any]:
    return {name: given[name] for name in wanted if name in given}
