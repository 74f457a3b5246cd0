"""What every result may have: a dry run's plan, warnings, and the calls that it took."""

from unhint.reporting.document import (
    Paragraph,
    Part,
    Section,
    Text,
    Verbatim,
    note,
    paragraph,
    section,
    table,
)
from unhint.reporting.wording import counted, dollars
from unhint.results.base import Calls, Estimate, Plan, Result


def plan(planned: Plan) -> list[Section]:
    estimates = {"": planned.likely}
    if planned.greatest != planned.likely:
        estimates = {"likely": planned.likely, "at most": planned.greatest}
    titles = ("", "calls to make", "already stored", "prompt tokens", "reply tokens", "price")
    rows = [(name, *_figures(estimate)) for name, estimate in estimates.items()]
    return section(
        "Dry run: no call was made",
        table(titles, rows, numeric=titles[1:]),
        note("Tokens and price are estimates."),
    )


def _figures(estimate: Estimate) -> tuple[str, ...]:
    counts = (estimate.calls, estimate.reused, estimate.prompt_tokens, estimate.reply_tokens)
    return (*(f"{count:,}" for count in counts), dollars(estimate.cost))


def unfinished(result: Result) -> list[Paragraph]:
    reason = f"{result.stopped.rstrip('.')}. " if result.stopped else ""
    words = f"{reason}The figures cover the replies so far. The same command resumes."
    return [] if result.complete else [paragraph(Text("Unfinished: ", "warn"), words)]


def warnings(result: Result, most: int | None = None) -> list[Paragraph]:
    shown = [paragraph(Text("Warning: ", "warn"), text) for text in result.warnings[:most]]
    if rest := len(result.warnings) - len(shown):
        shown.append(paragraph(Text(f"--details shows {counted(rest, 'more warning')}.", "warn")))
    return shown


def spend(calls: Calls) -> str:
    if not (calls.made or calls.reused or calls.failed):
        return ""
    pieces = [f"{counted(calls.made, 'call')} made", f"{calls.reused:,} reused"]
    if calls.failed:
        pieces.append(f"{calls.failed:,} failed")
    if tokens := calls.prompt_tokens + calls.reply_tokens:
        pieces.append(counted(tokens, "token"))
    if calls.cost:
        pieces.append(f"{dollars(calls.cost)} spent")
    return ", ".join(pieces) + "."


def footer(result: Result, is_brief: bool) -> list[Part]:
    more = " --details shows more." * is_brief
    run = f"Run: {result.run}" if result.run else ""
    return [note(f"{spend(result.calls)}{more}".strip()), Verbatim(run)]
