"""Sorting cases by how their two recorded requests differ, so each kind is named only once."""

from collections.abc import Hashable, Mapping, Sequence

from unhint.core import Fields, Request, as_text
from unhint.sources.names import leaves

_TELLING_LENGTH = 8  # a shorter line may stand inside a value by chance


def kind_of_change(
    case: str, requests: tuple[Request, Request], rows: tuple[Fields, Fields]
) -> Hashable:
    """The lines that only one side has, with the case's own values replaced by their names.

    Where that does not account for all that differs, the case is a kind of its own.
    """
    settings = repr([request.params for request in requests])
    if requests[0].messages == requests[1].messages:
        return settings
    sides = [
        [line for role, text, _ in request.messages for line in (f"\0{role}", *text.split("\n"))]
        for request in requests
    ]
    shared = set(sides[0]).intersection(sides[1]) - {""}
    own = [[line for line in side if line and line not in shared] for side in sides]
    first, second = ([line for line in side if line in shared] for side in sides)
    if first != second or not any(own):
        return settings, case
    blanks = sides[0].count("") - sides[1].count("")
    return settings, blanks, *map(_outline, own, rows, strict=True)


def _outline(lines: Sequence[str], row: Fields) -> tuple[str, ...]:
    values = {".".join(path): as_text(value) for path, value in leaves(row)} if lines else {}
    longest_first = dict(sorted(values.items(), key=lambda item: -len(item[1])))
    return tuple(dict.fromkeys(_line_outline(line, longest_first) for line in lines))


def _line_outline(line: str, values: Mapping[str, str]) -> str:
    for name, value in values.items():
        if len(line) >= _TELLING_LENGTH and line in value:
            return f"\0{name}"
        if value in line and len(value) >= _TELLING_LENGTH:
            line = line.replace(value, f"\0{name}")
    return line
