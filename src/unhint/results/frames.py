"""A result's rows as a data frame, under their JSON keys."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from unhint.errors import UnhintError

if TYPE_CHECKING:
    import pandas

# Their keys are the model's answers, which would make a column each.
_KEPT_WHOLE = ("answers_with", "answers_without", "unanswered_with", "unanswered_without")


def to_frame(rows: Sequence[Mapping[str, Any]]) -> pandas.DataFrame:
    try:
        import pandas
    except ImportError:
        raise UnhintError("to_frame needs pandas. Install it with: pip install pandas") from None
    return pandas.DataFrame([dict(_flat(row)) for row in rows])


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
