"""Each command's own arguments. The work is done by the Python function of the same name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer
from typer import Argument, Option

import unhint
from unhint.cli.flags import ANALYSIS, CALLING, FILES, command
from unhint.demo_paths import DEMO_REPORT

if TYPE_CHECKING:
    from unhint.results.base import Result

# Plain help and plain tracebacks: Rich is slow to import, and would print locals such as keys.
_PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
    "no_args_is_help": True,
}
app = typer.Typer(
    add_completion=False, context_settings={"help_option_names": ["-h", "--help"]}, **_PLAIN
)
bench = typer.Typer(help="The benchmark of A/B decisions.", **_PLAIN)
app.add_typer(bench, name="bench")

Source = Annotated[
    Path, Argument(metavar="SOURCE", help="A suite file, its folder, a log or an Inspect task.")
]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
Drop = Annotated[
    list[str] | None,
    Option(metavar="BLOCK", help="The block to drop. Repeat it to drop several at once."),
]
Mechanisms = Annotated[bool, Option("--list-mechanisms", help="List the mechanisms in the prompt.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"unhint {unhint.__version__}")
        raise typer.Exit


@app.callback()
def about(
    version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Does your LLM eval measure the skill, or reading a hint?"""


@command(app, (*CALLING, "check"), html=DEMO_REPORT)
def demo(**options: Any) -> Result:
    """The whole story, on a small local model."""
    return unhint.demo(**options)


@command(app)
def init(
    cases: Annotated[
        Path, Argument(metavar="CASES", help="CSV, TSV, xlsx, Parquet, JSON or JSON Lines.")
    ],
    out: Annotated[Path | None, Option(metavar="PATH", help="[default: suite.yaml]")] = None,
    **_: Any,
) -> Result:
    """Write a working suite for a data file."""
    return unhint.init(cases, out=out)


@command(app, ("model", "base_url", "evidence", "max_calls", "allow_code"))
def show(
    source: Source,
    drop: Drop = None,
    case: Annotated[str | None, Option(metavar="ID", help="The case to show.")] = None,
    **options: Any,
) -> Result:
    """Print a prompt, its blocks and the diff."""
    return unhint.show(source, drop=drop, case=case, **options)


@command(
    app,
    ("by", "cluster", "evidence", "needs", "seed", "limit", "allow_code", *FILES[:2], "details"),
)
def scan(
    source: Source,
    check: Annotated[
        bool, Option("--check", help="Exit with 1 on a suspect, or a cue that is not expected.")
    ] = False,
    **options: Any,
) -> Result:
    """Name cues and suspects, with no model call."""
    return unhint.scan(source, **options)


@command(app, (*CALLING, "check"))
def ablate(
    source: Source,
    drop: Drop = None,
    against: Annotated[
        Path | None,
        Option(metavar="OLD_SOURCE", help="Undo each change since this version, one at a time."),
    ] = None,
    controls: Annotated[
        bool, Option("--controls", help="Add swap, placebo, transplant and rerun.")
    ] = False,
    stop_early: Annotated[
        bool, Option("--stop-early", help="Stop once each finding is settled.")
    ] = False,
    **options: Any,
) -> Result:
    """Run the eval with and without one block."""
    return unhint.ablate(
        source, drop=drop, against=against, controls=controls, stop_early=stop_early, **options
    )


@command(app, (*CALLING, "needs", "check"))
def audit(
    source: Source,
    all_cases: Annotated[bool, Option("--all-cases", help="Do not stop early.")] = False,
    accept: Annotated[
        list[str] | None,
        Option(
            "--accept",
            metavar="SELECTOR",
            help="A sentence or block that is meant to be there. May be repeated.",
        ),
    ] = None,
    **options: Any,
) -> Result:
    """Find the block and the sentence that carry the score."""
    return unhint.audit(source, all_cases=all_cases, accept=accept, **options)


@command(app, CALLING)
def ladder(
    source: Source,
    block: Annotated[
        str, Option("--block", metavar="BLOCK", help="The block that holds the hint.")
    ],
    rungs: Annotated[
        Path | None, Option(metavar="FILE", help="Take the rungs from this file.")
    ] = None,
    draft: Annotated[
        Path | None, Option(metavar="FILE", help="Have the model write rungs, and stop.")
    ] = None,
    **options: Any,
) -> Result:
    """Measure how indirect the hint may get."""
    return unhint.ladder(source, block=block, rungs=rungs, draft=draft, **options)


@command(app, (*ANALYSIS, "out"))
def compare(
    with_: Annotated[
        Path, Argument(metavar="WITH", help="A run, a log or a table, with the block.")
    ],
    without: Annotated[Path, Argument(metavar="WITHOUT", help="The same cases without it.")],
    id: Annotated[str | None, Option(metavar="FIELD", help="A table's ids.")] = None,
    answer: Annotated[
        list[str] | None,
        Option(metavar="FIELD", help="A table's answers. Give two if the names differ."),
    ] = None,
    gold: Annotated[str | None, Option(metavar="FIELD", help="A table's right answers.")] = None,
    one_of: Annotated[
        list[str] | None,
        Option(metavar="ANSWERS", help="Or the answers that pass, between commas."),
    ] = None,
    score: Annotated[
        list[str] | None,
        Option(metavar="FIELD", help="Or a table's scores, or one metric of a log."),
    ] = None,
    range: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="The lowest and the highest score that can be given."),
    ] = None,
    **options: Any,
) -> Result:
    """Compare two recorded runs, with no model call."""
    return unhint.compare(
        with_,
        without,
        id=id,
        answer=answer,
        gold=gold,
        one_of=one_of,
        score=score,
        range=range,
        **options,
    )


@command(app, ANALYSIS)
def report(
    run: RunFolder,
    suite: Annotated[
        Path | None,
        Option(metavar="SOURCE", help="Score by this suite's metrics and gold answers."),
    ] = None,
    **options: Any,
) -> Result:
    """Rescore and show a run, with no model call."""
    return unhint.report(run, suite=suite, **options)


@command(app, ("evidence", "needs", "allow_code"))
def export(
    run: Annotated[Path, Argument(metavar="RUN", help="A run's folder, or a suite to scan.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the suite.")],
    drop: Annotated[
        list[str] | None,
        Option(metavar="SELECTOR", help="Remove this block or sentence too. May be repeated."),
    ] = None,
    **options: Any,
) -> Result:
    """Write the repaired suite."""
    return unhint.export(run, out=out, drop=drop, **options)


@command(bench)
def generate(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for suite.yaml and cases.jsonl.")],
    cases: Annotated[int, Option(metavar="N", help="How many cases.")] = 660,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same bytes.")] = 1,
    form: Annotated[
        Literal["raw", "checklist"], Option("--form", metavar="FORM", help="raw or checklist.")
    ] = "raw",
    rung: Annotated[
        int, Option(metavar="N", help="Put this rung, 0 to 4, in the traps' notes.")
    ] = 0,
    mode: Annotated[
        Literal["free", "schema"], Option("--mode", metavar="MODE", help="free or schema.")
    ] = "free",
    list_mechanisms: Mechanisms = False,
    **_: Any,
) -> Result:
    """Write the benchmark as an ordinary suite."""
    return unhint.bench.generate(
        cases=cases,
        seed=seed,
        out=out,
        form=form,
        rung=rung,
        mode=mode,
        list_mechanisms=list_mechanisms,
    )


@command(bench)
def check(
    folder: Annotated[Path, Argument(metavar="DIR", help="A benchmark's folder.")], **_: Any
) -> Result:
    """Exit with 0 only if the cases are sound and no text leaks."""
    return unhint.bench.check(folder)


@command(bench, [name for name in CALLING if name not in ("by", "cluster", "evidence", "margin")])
def run(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="[default: 660 cases of seed 1]")
    ] = None,
    form: Annotated[
        list[str] | None,
        Option(
            "--form",
            metavar="FORM",
            help="raw or checklist. Give both to compare them. [default: DIR's own, or raw]",
        ),
    ] = None,
    mode: Annotated[
        list[str] | None,
        Option("--mode", metavar="MODE", help="free or schema. Give both to compare them."),
    ] = None,
    list_mechanisms: Mechanisms = False,
    **options: Any,
) -> Result:
    """Score models on the benchmark, beside the baselines."""
    return unhint.bench.run(
        folder,
        form=cast(Any, form),
        mode=cast(Any, mode),
        list_mechanisms=list_mechanisms,
        **options,
    )
