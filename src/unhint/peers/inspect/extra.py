"""Inspect is an optional dependency."""

from importlib import import_module

from unhint.errors import InputError


def require_inspect(purpose: str) -> None:
    try:
        import_module("inspect_ai")
    except ImportError:
        raise InputError(
            f"{purpose} needs Inspect's package: install unhint's `inspect` extra, "
            "or run `pip install inspect-ai`"
        ) from None
