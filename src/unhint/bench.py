"""`unhint bench generate`, `check` and `run`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack, get_args

from unhint.benchmark.cases import describe_all
from unhint.benchmark.corpus import FEWEST_CASES, generate_rows, suite_keys
from unhint.benchmark.instructions import lists_mechanisms, mode_of, with_reply_format
from unhint.benchmark.ladders import RUNGS
from unhint.benchmark.mechanisms import MECHANISMS
from unhint.benchmark.metrics import analyse_benchmark
from unhint.benchmark.readout import VERDICTS
from unhint.benchmark.sampling import sample
from unhint.commands import pipeline
from unhint.commands.options import Options, PathName, checked, names
from unhint.core import BASELINE, Arm, Fields, Operation, Selector
from unhint.errors import InputError
from unhint.experiment.operations import texts_of
from unhint.results.base import Plan
from unhint.results.benchmark import BenchResult, CheckResult, GenerateResult, Mode
from unhint.sources.suite import Suite
from unhint.sources.suite_files.writing import write_suite

MOST_CASES = 300_000  # more would pass the limits on a file of cases
STANDARD_FOLDER = Path(".unhint", "benchmark")
SYSTEM = Selector.parse("system")


def generate(
    *,
    cases: int = 660,
    seed: int = 1,
    out: PathName,
    rung: int = 0,
    mode: Mode = "free",
    list_mechanisms: bool = False,
) -> GenerateResult:
    """Writes the benchmark as an ordinary suite. The same arguments give the same bytes.

    A `rung` above 0 puts that rung's hint in the traps' notes, which makes the suite leaky.
    """
    if not FEWEST_CASES <= cases <= MOST_CASES:
        raise InputError(
            f"--cases must lie between {FEWEST_CASES} and {MOST_CASES:,}, not {cases}: the "
            f"{len(MECHANISMS)} mechanisms and their twins need {FEWEST_CASES}."
        )
    if not 0 <= rung <= len(RUNGS):
        raise InputError(f"--rung must lie between 0 and {len(RUNGS)}, not {rung}.")
    (mode,) = _modes([mode])
    tally: Counter[str] = Counter()

    def counted_rows() -> Iterator[Fields]:
        for row in generate_rows(cases, seed, rung):
            tally[row["verdict"]] += 1
            tally["probe"] += row["probe"]
            yield row

    flags = f"--cases {cases} --seed {seed} --rung {rung} --mode {mode}"
    origin = f"bench generate {flags}{' --list-mechanisms' * list_mechanisms}"
    write_suite(Path(out), origin, suite_keys(mode, list_mechanisms), counted_rows())
    return GenerateResult(
        command="bench generate",
        folder=str(out),
        cases=cases,
        seed=seed,
        rung=rung,
        mode=mode,
        list_mechanisms=list_mechanisms,
        mechanisms=len(MECHANISMS),
        verdicts={verdict: tally[verdict] for verdict in VERDICTS},
        probe_pairs=tally["probe"],
    )


def check(folder: PathName) -> CheckResult:
    """Checks the arithmetic, the verdicts, the twins and the texts, with no model call."""
    from unhint.benchmark.checks import check_suite

    return check_suite(pipeline.load(folder, {}))


def run(
    folder: PathName | None = None,
    *,
    mode: Mode | Sequence[Mode] | None = None,
    list_mechanisms: bool = False,
    **options: Unpack[Options],
) -> BenchResult:
    """Runs the benchmark in `folder`, or the standard 660 cases, on each model in each mode.

    With no `mode`, the prompt is the folder's own. `limit` takes whole pairs of twins.
    """
    given = checked(options)
    modes = _modes(names(mode))
    whole = pipeline.load(folder or generate(out=STANDARD_FOLDER).folder, options)
    suite = _limited(whole, given.get("limit", len(whole.cases)), given.get("seed", 0))
    own = texts_of(suite.cases[0], [SYSTEM]).get(SYSTEM, "")
    listed = list_mechanisms or lists_mechanisms(own)
    if not own and (modes or listed):
        raise InputError(f"{suite.path}: has no system prompt for the mode's instructions to end.")
    as_written = not modes and listed == lists_mechanisms(own)
    by_mode = {
        each: Arm(BASELINE) if as_written else _mode_arm(own, each, listed)
        for each in modes or [mode_of(own)]
    }
    extra = {"modes": {each: arm.name for each, arm in by_mode.items()}, "list_mechanisms": listed}

    with pipeline.experiment_on(suite, "bench run", options, extra=extra) as experiment:
        asked = [experiment.add(arm) for arm in by_mode.values()]
        trials = [
            key
            for case in experiment.cases
            for model in experiment.manifest.models
            for key in experiment.paired(model, asked, case)
        ]
        if options.get("dry_run"):
            estimate = experiment.estimate(trials)
            return BenchResult(
                **experiment.run().manifest.outcome(),
                plan=Plan(likely=estimate, greatest=estimate),
                cases=len(suite.cases),
            )
        experiment.ask(trials)
        finished = experiment.run(left_out=len(whole.cases) - len(suite.cases))
        return pipeline.keep(finished, analyse_benchmark(finished), options)


def _modes(given: Sequence[str]) -> list[Mode]:
    known: dict[str, Mode] = {mode: mode for mode in get_args(Mode)}
    if unknown := [each for each in given if each not in known]:
        raise InputError(f"--mode must be {' or '.join(known)}, not {unknown[0]!r}.")
    return [known[each] for each in given]


def _limited(suite: Suite, limit: int, seed: int) -> Suite:
    """Every case is read here, so that a bad one is found before the first call."""
    cases = describe_all({case.id: case.fields for case in suite.cases}, suite.path)
    if not (chosen := sample(cases, limit, seed)):
        raise InputError(f"--limit {limit} leaves no room for a case and its twin.")
    return replace(suite, cases=tuple(case for case in suite.cases if case.id in chosen))


def _mode_arm(system: str, mode: Mode, listed: bool) -> Arm:
    if (text := with_reply_format(system, mode, listed)) == system:
        return Arm(BASELINE)
    return Arm(f"{mode} mode", Operation.REWORD, (SYSTEM,), text=text)
