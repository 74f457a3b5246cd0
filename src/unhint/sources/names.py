"""Matching the names that a suite uses to the fields that its cases have."""

import difflib
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from unhint.core import Fields, lookup
from unhint.errors import InputError

RESERVED = frozenset(
    {"and", "else", "false", "if", "in", "is", "loop", "none", "not", "or", "self", "true"}
)


def variable(name: str) -> str:
    """A spelling that Jinja accepts, and that the suite's reader matches back to the field."""
    if not name.isidentifier():
        name = re.sub(r"\W+", "_", name).strip("_")
    return name if name.isidentifier() and name.lower() not in RESERVED else f"_{name}"


@lru_cache(maxsize=1 << 16)
def loose(name: str) -> str:
    """The form in which `Case ID`, `case-id` and `case_id` are one name."""
    return re.sub(r"[\W_]+", "_", name).strip("_").casefold()


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of an error message about `name`: the likely one, or those there are."""
    spellings = {loose(each): each for each in known}
    if close := difflib.get_close_matches(loose(name), spellings, n=1, cutoff=0.7):
        return f"did you mean {spellings[close[0]]!r}?"
    return "there are: " + (", ".join(list(spellings.values())[:20]) or "none")


def leaves(fields: Fields, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every value that is not itself an object, with the keys that lead to it."""
    for key, value in fields.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*path, key))
        else:
            yield (*path, key), value


def has_field(fields: Fields, name: str) -> bool:
    """Whether the name, or the first part of a dotted one, is a field in any spelling."""
    head = loose(name.partition(".")[0])
    return any(loose(key.partition(".")[0]) == head for key in fields)


def required(fields: Fields, name: str) -> Any:
    try:
        return lookup(fields, name)
    except KeyError:
        known = (".".join(path) for path, _ in leaves(fields))
        raise InputError(f"no field {name!r}; {suggestion(name, known)}") from None


def respell(fields: dict[str, Any], names: Iterable[str]) -> None:
    """Adds each field under the suite's spelling of it, and nests `a.b` columns under `a`."""
    for name in names:
        head, _, rest = name.partition(".")
        if name in fields and not rest:
            continue
        if head not in fields:
            alike = [key for key in fields if loose(key) == loose(head)]
            dotted = [
                key for key in fields if "." in key and loose(key.split(".")[0]) == loose(head)
            ]
            if len(alike) == 1:
                fields[head] = fields[alike[0]]
            elif dotted:
                fields[head] = {key.partition(".")[2]: fields[key] for key in dotted}
        if rest and isinstance(fields.get(head), dict):
            respell(fields[head], [rest])
