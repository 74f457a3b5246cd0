"""What is said about each kind of result, whatever it is then rendered as."""

from unhint.reporting.content import analysis, common, first_screen
from unhint.reporting.document import Section, section
from unhint.results.base import Result
from unhint.results.effects import Analysis

ROOM = 5  # about how many findings, doubts or warnings a first screen shows at its fullest


def has_first_screen(result: Result) -> bool:
    """Whether `--details` adds anything."""
    return isinstance(result, Analysis) or result.command in ("scan", "bench run")


def describe(result: Result, room: int = ROOM) -> list[Section]:
    if result.plan:
        return [*common.plan(result.plan), *section("", *common.warnings(result))]
    is_brief = has_first_screen(result) and not result.details
    warnings = common.warnings(result, max(room, 1) if is_brief else None)
    return [*_body(result, room), *section("", *warnings, *common.footer(result, is_brief))]


def _body(result: Result, room: int) -> list[Section]:
    if isinstance(result, Analysis):
        details = analysis.details(result) if result.details else []
        return [*first_screen.describe(result, room), *details]
    # Imported here, so that a run of an eval does not wait for the other commands' types.
    from unhint.reporting.content import benchmark, preparation
    from unhint.results.benchmark import BenchResult, CheckResult, GenerateResult
    from unhint.results.export import ExportResult
    from unhint.results.init import InitResult
    from unhint.results.scan import ScanResult
    from unhint.results.show import ShowResult

    match result:
        case ScanResult():
            return preparation.scan(result, room)
        case InitResult():
            return preparation.init(result)
        case ShowResult():
            return preparation.show(result)
        case ExportResult():
            return preparation.export(result)
        case GenerateResult():
            return benchmark.generate(result)
        case CheckResult():
            return benchmark.check(result)
        case BenchResult():
            return benchmark.run(result)
    raise TypeError(f"no layout for {type(result).__name__}")
