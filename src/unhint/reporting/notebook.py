"""A result in a notebook: as a fragment of HTML, and as a data frame."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from unhint.errors import UnhintError
from unhint.reporting.content import describe
from unhint.reporting.page.environment import TEMPLATES
from unhint.results.base import Result
from unhint.results.benchmark import BenchResult, CheckResult
from unhint.results.effects import Analysis
from unhint.results.scan import ScanResult

if TYPE_CHECKING:
    import pandas

# Their keys are the model's answers, which would make a column each.
_KEPT_WHOLE = ("answers_with", "answers_without", "unanswered_with", "unanswered_without")


def as_html(result: Result) -> str:
    return TEMPLATES.get_template("notebook.html").render(document=describe(result))


def to_frame(result: Result) -> pandas.DataFrame:
    """One row for each effect, rung, scanned block or benchmarked model, under its JSON keys."""
    try:
        import pandas
    except ImportError:
        raise UnhintError("to_frame needs pandas. Install it with: pip install pandas") from None
    return pandas.DataFrame([dict(_flat(row)) for row in _rows(result)])


def _rows(result: Result) -> list[dict[str, Any]]:
    match result:
        case Result(plan=plan) if plan:
            return [{"estimate": name, **estimate.model_dump()} for name, estimate in plan]
        case Analysis(effects=(), ladders=ladders):
            return [
                ladder.model_dump(exclude={"rungs", "meaning"}) | rung.model_dump()
                for ladder in ladders
                for rung in ladder.rungs
            ]
        case Analysis():
            return [effect.model_dump(exclude={"moves", "sentences"}) for effect in result.effects]
        case ScanResult():
            return [field.model_dump() for field in result.fields]
        case BenchResult():
            details = {"confusion", "calibration", "mechanisms"}
            return [model.model_dump(exclude=details) for model in result.models]
        case CheckResult():
            return [check.model_dump() for check in result.checks]
    return [result.model_dump()]


def _flat(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        name = prefix + key
        if key == "interval":
            yield from zip((f"{prefix}low", f"{prefix}high"), value or (None, None), strict=True)
        elif key == "blocks":
            yield name, " + ".join(value)
        elif isinstance(value, dict) and name not in _KEPT_WHOLE:
            yield from _flat(value, f"{name}_")
        else:
            yield name, value
