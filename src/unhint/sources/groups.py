"""Which group, or cluster, each case is in."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping

from unhint.core import Fields, as_text
from unhint.errors import InputError
from unhint.scoring.text import fold
from unhint.sources.names import required

NO_GROUP = "(none)"


def field_text(fields: Fields, name: str) -> str:
    """A field's value as an id or a group. A list of plain values is read as one, joined."""
    value = required(fields, name)
    if isinstance(value, str):
        return " ".join(value.split())
    if type(value) is int:
        return str(value)
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, Mapping | list) for item in items):
        raise InputError(f"the field {name!r} holds nested values; name one, as in '{name}.name'")
    return ", ".join(" ".join(as_text(item).split()) for item in items)


def group_of(cases: Mapping[str, Fields], name: str) -> dict[str, str]:
    """Case id -> group. Values that differ only in letter case, width or spaces are one group."""
    written = {}
    for case, fields in cases.items():
        try:
            written[case] = field_text(fields, name) or NO_GROUP
        except InputError as error:
            raise InputError(f"case {case}: {error}") from None
    counts = Counter(written.values())
    spelling = usual_spellings(counts, group_key)
    group = {text: spelling[group_key(text)] for text in counts}
    return {case: group[text] for case, text in written.items()}


def group_key(text: str) -> str:
    return fold("".join(map(_plain_form, text)))


def _plain_form(character: str) -> str:
    """Not all of NFKC, under which 10² would be 102."""
    if unicodedata.decomposition(character).startswith(("<wide>", "<narrow>")):
        return unicodedata.normalize("NFKC", character)
    return "" if unicodedata.category(character) == "Cf" else character


def usual_spellings(counts: Counter[str], key: Callable[[str], str]) -> dict[str, str]:
    """The commonest of the texts that share each key. A tie goes to lower case, not row order."""
    spellings: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text.swapcase())):
        spellings.setdefault(key(text), text)
    return spellings
