"""A result as one HTML file that needs no other, and can reach no network."""

import base64
import hashlib
from pathlib import Path

from markupsafe import Markup

from unhint.analysis.counting.scores import ScoredRun
from unhint.reporting.charts.canvas import COLOUR
from unhint.reporting.content import common, describe, preparation
from unhint.reporting.document import Text, Verbatim, paragraph, section
from unhint.reporting.page import analysis, benchmark
from unhint.reporting.page.browser import browser
from unhint.reporting.page.environment import TEMPLATES
from unhint.reporting.page.layout import Page, Panel, chapter
from unhint.reporting.page.record import appendix
from unhint.results.base import Result
from unhint.results.benchmark import BenchResult
from unhint.results.effects import Analysis
from unhint.results.scan import ScanResult
from unhint.store.run import Run


def write_html(result: Result, scored: ScoredRun | None, path: Path) -> None:
    run = scored.run if scored else None
    page = _page(result, run)
    style = Markup(TEMPLATES.get_template("report.css").render(colours=COLOUR))
    script = Markup(TEMPLATES.get_template("browser.js").render())
    effects = []
    if isinstance(result, Analysis):
        effects = [*result.leading_effects, *sorted(result.effects, key=lambda one: one.urgency)]
    if run and isinstance(result, BenchResult):
        scored = ScoredRun(benchmark.by_mechanism(run))
    report = TEMPLATES.get_template("report.html").stream(
        command=result.command,
        source=_short_name(Path(run.manifest.source)) if run else "",
        page=page,
        notices=common.warnings(result),
        browser=scored and browser(scored, effects),
        appendix=appendix(result, run, page.limits),
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        style=style,
        script=script,
    )
    report.dump(str(path), encoding="utf-8")


def _page(result: Result, run: Run | None) -> Page:
    match result:
        case Analysis(plan=None):
            return analysis.page(result, run)
        case BenchResult(plan=None):
            return benchmark.page(result)
        case ScanResult():
            panels = (Panel([each]) for each in preparation.scan_details(result))
            findings = preparation.scan_findings(result, preparation.CUES_SHOWN)
            return Page(
                preparation.scan_title(result),
                [paragraph(Text(result.conclusion, "strong"))],
                chapter("Scan", f"What {result.cases:,} cases give away", *panels),
                boxes=[*findings, *section("Next", Verbatim(result.next_command or ""))],
            )
    return Page(Text(""), [], chapter("Result", "Result", Panel(describe(result))))


def _short_name(source: Path) -> str:
    """Every suite's file may be named suite.yaml, so its folder tells more."""
    return (source.stem == "suite" and source.parent.name) or source.name


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
