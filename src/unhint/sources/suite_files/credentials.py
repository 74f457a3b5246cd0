"""Finds a key among a model's settings, which are kept with every run."""

from collections.abc import Mapping
from typing import Any

from unhint.patterns import lazy_pattern

_CREDENTIAL = lazy_pattern(
    r"(?:(?:api|access|secret|subscription)key|(?:api|access|auth|bearer|hf|session|^)token"
    r"|authorization|password|secret)$"
)


def credential_in(settings: Mapping[str, Any]) -> str | None:
    """The dotted name of a setting that holds a key or a password, in any spelling."""
    for name, value in settings.items():
        if isinstance(value, Mapping) and (inner := credential_in(value)):
            return f"{name}.{inner}"
        letters = "".join(filter(str.isalpha, str(name))).casefold()
        if isinstance(value, str) and _CREDENTIAL.search(letters):
            return name
    return None
