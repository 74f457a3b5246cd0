"""`unhint bench generate`, `check` and `run`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, get_args

from unhint.benchmark import factory
from unhint.benchmark.cases import describe_all
from unhint.benchmark.corpus import FEWEST_CASES, generate_rows, suite_keys
from unhint.benchmark.forms import FORMS, form_of
from unhint.benchmark.instructions import lists_mechanisms, mode_of, with_reply_format
from unhint.benchmark.ladders import RUNGS
from unhint.benchmark.mechanisms import SHARED_MECHANISMS
from unhint.benchmark.readout import VERDICTS
from unhint.benchmark.scores.metrics import analyse_benchmark
from unhint.benchmark.scores.sampling import sample
from unhint.commands import pipeline
from unhint.commands.options import Options, PathName, checked, names
from unhint.core import BASELINE, Arm, Fields, Operation, Selector
from unhint.errors import InputError
from unhint.experiment.operations import edit, texts_of
from unhint.results.base import Plan
from unhint.results.benchmark import BenchResult, CheckResult, Form, GenerateResult, Mode
from unhint.sources.suite import Case, Suite
from unhint.sources.suite_files.writing import write_suite

# More would pass the limits on a file of cases.
MOST_CASES: dict[Form, int] = {"raw": 150_000, "checklist": 300_000}
OWN_FOLDER = ".unhint/benchmark-{}"
SYSTEM = Selector.parse("system")
_ORIGIN = re.compile(
    rb"bench generate --cases (\d+) --seed (-?\d+) --rung (\d) --mode (\w+)( --list-mechanisms)?"
)


def generate(
    *,
    cases: int = 660,
    seed: int = 1,
    out: PathName,
    form: Form = "raw",
    rung: int = 0,
    mode: Mode = "free",
    list_mechanisms: bool = False,
) -> GenerateResult:
    """Writes the benchmark as an ordinary suite. The same arguments give the same bytes.

    The raw form has its `missing_evidence` cases on top of `cases`. A `rung` above 0 puts that
    rung's hint in the traps' notes, which makes the suite leaky.
    """
    (form,), (mode,) = _among(Form, "form", [form]), _among(Mode, "mode", [mode])
    if not FEWEST_CASES <= cases <= MOST_CASES[form]:
        raise InputError(
            f"--cases must lie between {FEWEST_CASES} and {MOST_CASES[form]:,} in the {form} form, "
            f"not {cases}: the {len(SHARED_MECHANISMS)} mechanisms and their twins need "
            f"{FEWEST_CASES}."
        )
    if not 0 <= rung <= len(RUNGS):
        raise InputError(f"--rung must lie between 0 and {len(RUNGS)}, not {rung}.")
    verdicts: Counter[str] = Counter()
    probe: Counter[bool] = Counter()

    def counted_rows() -> Iterator[Fields]:
        for row in generate_rows(cases, seed, form, rung):
            verdicts[row["verdict"]] += 1
            probe[row["probe"]] += 1
            yield row

    origin = f"bench generate --cases {cases} --seed {seed} --rung {rung} --mode {mode}"
    # The checklist form's files stay byte for byte what they were before there were forms.
    origin += " --list-mechanisms" * list_mechanisms + " --form raw" * (form == "raw")
    write_suite(Path(out), origin, suite_keys(form, mode, list_mechanisms), counted_rows())
    return GenerateResult(
        command="bench generate",
        folder=str(out),
        form=form,
        cases=verdicts.total(),
        seed=seed,
        rung=rung,
        mode=mode,
        list_mechanisms=list_mechanisms,
        mechanisms=len(FORMS[form].mechanisms),
        verdicts={verdict: verdicts[verdict] for verdict in VERDICTS},
        probe_pairs=probe[True],
    )


def check(folder: PathName) -> CheckResult:
    """Checks the arithmetic, the verdicts, the twins and the texts, with no model call."""
    from unhint.benchmark.checks.suite import check_suite

    return check_suite(pipeline.load(folder, {}))


def run(
    folder: PathName | None = None,
    *,
    form: Form | Sequence[Form] | None = None,
    mode: Mode | Sequence[Mode] | None = None,
    list_mechanisms: bool = False,
    **options: Unpack[Options],
) -> BenchResult:
    """Runs the benchmark in `folder`, or the standard cases, on each model, form and mode.

    With no `form` or `mode`, the prompt is the folder's own. `limit` takes whole pairs of twins.
    """
    given = checked(options)
    forms, modes = _among(Form, "form", names(form)), _among(Mode, "mode", names(mode))
    whole, *control = _suites(folder, [each for each in FORMS if each in forms], options)
    suite = _limited(whole, given.get("limit", len(whole.cases)), given.get("seed", 0))
    listed = list_mechanisms or lists_mechanisms(_system(suite))
    by_form = {"modes": _mode_arms(suite, modes, listed)}
    for other in control:
        suite, by_form["checklist"] = _beside_checklist(
            suite, other, _mode_arms(other, modes, listed)
        )
    extra = {key: {each: arm.name for each, arm in own.items()} for key, own in by_form.items()}

    with pipeline.experiment_on(
        suite, "bench run", options, extra={**extra, "list_mechanisms": listed}
    ) as experiment:
        asked = [list(map(experiment.add, own.values())) for own in by_form.values()]
        trials = [
            key
            for case in experiment.cases
            for model in experiment.manifest.models
            for of_one_form in asked
            for key in experiment.paired(model, of_one_form, case)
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


def _among(choices: Any, flag: str, given: Sequence[str]) -> list[Any]:
    if unknown := [each for each in given if each not in get_args(choices)]:
        raise InputError(f"--{flag} must be {' or '.join(get_args(choices))}, not {unknown[0]!r}.")
    return list(given)


def _suites(folder: PathName | None, forms: list[Form], options: Mapping[str, Any]) -> list[Suite]:
    """One for each form. A form that the folder does not hold is generated as the folder was."""

    def generated(form: Form, **settings: Any) -> Suite:
        written = generate(out=OWN_FOLDER.format(form), form=form, **settings)
        return pipeline.load(written.folder, options)

    if folder is None:
        return [generated(form) for form in forms or ["raw"]]
    own = pipeline.load(folder, options)
    first = own.cases[0]
    own_form = None if factory.is_factory_case(first.fields) else form_of(first.fields)
    if forms in ([], [own_form]):
        return [own]
    refusal = InputError(
        f"{own.path}: --form can give another form only of cases that are as `unhint bench "
        "generate` wrote them. Generate them again, or leave --form out."
    )
    if not (own_form and own.document and (origin := _ORIGIN.search(own.path.read_bytes()))):
        raise refusal
    cases, seed, rung = map(int, origin.groups()[:3])
    settings = {"cases": cases, "seed": seed, "rung": rung, "mode": origin[4].decode()}
    settings["list_mechanisms"] = bool(origin[5])
    fresh = {form: generated(form, **settings) for form in dict.fromkeys([own_form, *forms])}
    if _messages(fresh[own_form]) != _messages(own):
        raise refusal
    return [own if form == own_form else _with_settings_of(own, fresh[form]) for form in forms]


def _messages(suite: Suite) -> dict[str, object]:
    return {case.id: case.request.messages for case in suite.cases}


def _with_settings_of(own: Suite, other: Suite) -> Suite:
    request = own.cases[0].request
    cases = (
        replace(case, request=replace(request, messages=case.request.messages))
        for case in other.cases
    )
    return replace(other, cases=tuple(cases), scoring=own.scoring)


def _limited(suite: Suite, limit: int, seed: int) -> Suite:
    """Every case is read here, so that a bad one is found before the first call."""
    cases = describe_all({case.id: case.fields for case in suite.cases}, suite.path)
    if not (chosen := sample(cases, limit, seed)):
        raise InputError(f"--limit {limit} leaves no room for a case and its twin.")
    return replace(suite, cases=tuple(case for case in suite.cases if case.id in chosen))


def _system(suite: Suite) -> str:
    return texts_of(suite.cases[0], [SYSTEM]).get(SYSTEM, "")


def _mode_arms(suite: Suite, modes: Sequence[Mode], listed: bool) -> dict[Mode, Arm]:
    system, form = _system(suite), form_of(suite.cases[0].fields)
    if not system and (modes or listed):
        raise InputError(f"{suite.path}: has no system prompt for the mode's instructions to end.")
    if not modes and listed == lists_mechanisms(system):
        return {mode_of(system): Arm(BASELINE)}

    def arm(mode: Mode) -> Arm:
        if (text := with_reply_format(system, form, mode, listed)) == system:
            return Arm(BASELINE)
        return Arm(f"{mode} mode", Operation.REWORD, (SYSTEM,), text=text)

    return {mode: arm(mode) for mode in modes or [mode_of(system)]}


def _beside_checklist(
    raw: Suite, checklist: Suite, by_mode: Mapping[Mode, Arm]
) -> tuple[Suite, dict[Mode, Arm]]:
    """Arms that send the checklist's case in place of the raw one that has its id."""
    arms = {mode: Arm(f"checklist form, {mode} mode", Operation.REVERT) for mode in by_mode}

    def with_other_form(case: Case) -> Case:
        other = checklist.by_id.get(case.id)
        requests = {
            arms[mode].name: edited.request()
            for mode, arm in by_mode.items()
            if other and (edited := edit(arm, other, checklist))
        }
        return replace(case, older=requests)

    return replace(raw, cases=tuple(map(with_other_form, raw.cases))), arms
