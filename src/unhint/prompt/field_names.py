"""How fields are named as blocks: `contract.notes`, `(gold, options)`, `notes + title`."""

from collections.abc import Iterable

ROW = "row"
"""What a template calls the whole case."""

_TOGETHER = " + "


def member_name(parent: str, key: object) -> str:
    return str(key) if parent == ROW else f"{parent}.{key}"


def covers(name: str, other: str) -> bool:
    """Whether `other` is the field `name` or one of its members."""
    return other == name or other.startswith(name + ".")


def expression_name(fields: Iterable[str]) -> str:
    """The name of the text that one expression makes out of these fields."""
    names = sorted(fields)
    return names[0] if len(names) == 1 else f"({', '.join(names)})"


def mixed_fields(name: str) -> list[str]:
    """The fields behind an expression's name; none where it names a single field."""
    is_mixed = name.startswith("(") and name.endswith(")") and ", " in name
    return name[1:-1].split(", ") if is_mixed else []


def joint_name(names: Iterable[str]) -> str:
    """One name for fields that can only be dropped together."""
    return _TOGETHER.join(names)


def joint_members(name: str) -> list[str]:
    return name.split(_TOGETHER)


def folded(name: object) -> str:
    """A name as it is compared where letter case and outer spaces are forgiven."""
    return str(name).strip().casefold()
