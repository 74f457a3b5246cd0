"""The flags that commands share, each declared once."""

import inspect
import sys
from annotationlib import Format
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from unhint.cli import UNFINISHED

if TYPE_CHECKING:
    from unhint.results.base import Result


def option(kind: Any, explanation: str, *spellings: str, metavar: str | None = None) -> Any:
    return Annotated[
        kind, typer.Option(*spellings, help=explanation, metavar=metavar, show_default=False)
    ]


def switch(name: str, explanation: str) -> Any:
    return option(bool, explanation, name)


FLAGS: dict[str, Any] = {
    "model": option(
        list[str] | None,
        "openai/NAME, anthropic/NAME, ollama/NAME, vllm/NAME, local/HF_NAME_OR_FOLDER or "
        "python/FILE.py:FUNCTION. May be repeated.",
        "-m",
        "--model",
        metavar="MODEL",
    ),
    "base_url": option(str | None, "The server, if not the provider's own.", metavar="URL"),
    "by": option(str | None, "Give results for each value of this field too.", metavar="FIELD"),
    "cluster": option(str | None, "Cases that share it are not independent.", metavar="FIELD"),
    "evidence": option(
        list[str] | None,
        "A block that the eval is meant to be answered from. May be repeated.",
        metavar="BLOCK",
    ),
    "needs": option(
        list[str] | None,
        "A block without which nobody could answer. May be repeated.",
        metavar="BLOCK",
    ),
    "repeats": option(int | None, "Calls for each prompt. [default: 1]", metavar="N"),
    "limit": option(int | None, "Take only N cases, in the seeded order.", metavar="N"),
    "seed": option(int | None, "Sets the order of cases. [default: 0]", metavar="N"),
    "alpha": option(float | None, "The error rate. [default: 0.05]", metavar="RATE"),
    "margin": option(float | None, "The least drop that matters. [default: 0.1]", metavar="RATE"),
    "concurrency": option(int | None, "The most calls in flight to one model.", metavar="N"),
    "max_calls": option(int | None, "Stop after paying for N calls.", metavar="N"),
    "batch": switch("--batch", "Use the provider's batch API, at half the price."),
    "dry_run": switch("--dry-run", "Give calls, tokens and price, and make no call."),
    "allow_code": switch("--allow-code", "Trust the source: its code, files and costs."),
    "out": option(Path | None, "The run's folder. [default: under .unhint/runs]", metavar="DIR"),
    "html": option(Path | None, "Write the report as one HTML file.", metavar="FILE"),
    "markdown": option(Path | None, "Write a summary for a pull request.", metavar="FILE"),
    "csv": option(Path | None, "Write one row for each case and pair of arms.", metavar="FILE"),
    "details": switch("--details", "Add every table to the terminal's and Markdown's summary."),
    "json": switch("--json", "Print the result as JSON, and nothing else."),
    "check": switch("--check", "Exit with 1 on a fault, 4 if inconclusive."),
}
FILES = ("html", "markdown", "csv")
ANALYSIS = ("by", "cluster", "alpha", "margin", "allow_code", *FILES, "details", "check")
CALLING = tuple(name for name in FLAGS if name not in ("json", "check", "needs"))

Command = Callable[..., "Result"]


def command(
    app: typer.Typer, shared: Iterable[str] = (), **defaults: Any
) -> Callable[[Command], Command]:
    """Registers a function with these flags as its `**options`, and prints what it returns."""
    names = [name for name in FLAGS if name in (*shared, "json")]

    def register(function: Command) -> Command:
        def run(json: bool, check: bool = False, **arguments: Any) -> None:
            if "concurrency" in names:
                arguments["progress"] = True
            try:
                result = function(**arguments)
            except KeyboardInterrupt:
                print("Interrupted. The same command resumes.", file=sys.stderr)
                raise typer.Exit(UNFINISHED) from None
            _print(result, json, [arguments[name] for name in FILES if arguments.get(name)])
            raise typer.Exit(_status(result, check))

        # The result's type is not imported until a command runs.
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        *own, _ = signature.parameters.values()
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                annotation=FLAGS[name],
                default=defaults.get(name, False if FLAGS[name].__origin__ is bool else None),
            )
            for name in names
        ]
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
        app.command(function.__name__, help=function.__doc__)(run)
        return function

    return register


def _print(result: Result, as_json: bool, files: Iterable[Path]) -> None:
    if as_json:
        sys.stdout.buffer.write(
            result.model_dump_json(indent=2, ensure_ascii=True).encode() + b"\n"
        )
        sys.stdout.flush()
    else:
        from unhint.reporting.terminal import print_result

        print_result(result, [path for path in files if path.is_file() and not result.plan])


def _status(result: Result, check: bool) -> int:
    if not result.complete:
        return UNFINISHED
    if not getattr(result, "passed", True):
        return 1
    return getattr(result, "check_status", 0) if check and not result.plan else 0
