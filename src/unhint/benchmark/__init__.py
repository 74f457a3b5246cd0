"""The A/B decision benchmark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unhint.bench import check, generate, run

__all__ = ["check", "generate", "run"]


def __getattr__(name: str) -> Any:
    """`unhint bench run` is `unhint.bench.run`, and so on."""
    if name not in __all__:
        raise AttributeError(f"module 'unhint.bench' has no attribute {name!r}")
    return getattr(import_module("unhint.bench"), name)
