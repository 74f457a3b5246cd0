"""What is said about each kind of result, whatever it is then rendered as."""

from unhint.reporting.content import analysis, common
from unhint.reporting.document import Section
from unhint.results.base import Result
from unhint.results.effects import Analysis


def describe(result: Result) -> list[Section]:
    if result.plan:
        return [*common.plan(result.plan), *common.warnings(result)]
    return [
        *_body(result),
        *common.unfinished(result),
        *common.warnings(result),
        *common.footer(result),
    ]


def _body(result: Result) -> list[Section]:
    if isinstance(result, Analysis):
        return analysis.describe(result)
    # Imported here, so that a run of an eval does not wait for the other commands' types.
    from unhint.reporting.content import benchmark, preparation
    from unhint.results.benchmark import BenchResult, CheckResult, GenerateResult
    from unhint.results.export import ExportResult
    from unhint.results.init import InitResult
    from unhint.results.scan import ScanResult
    from unhint.results.show import ShowResult

    match result:
        case ScanResult():
            return preparation.scan(result)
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
