"""Does your LLM eval measure the skill, or reading a hint?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unhint.errors import InputError, ModelError, UnhintError
from unhint.version import __version__ as __version__

if TYPE_CHECKING:
    from unhint import bench
    from unhint.commands.ablate import ablate
    from unhint.commands.audit import audit
    from unhint.commands.compare import compare
    from unhint.commands.demo import demo
    from unhint.commands.export import export
    from unhint.commands.init import init
    from unhint.commands.ladder import ladder
    from unhint.commands.report import report
    from unhint.commands.scan import scan
    from unhint.commands.show import show

__all__ = [
    "InputError",
    "ModelError",
    "UnhintError",
    "ablate",
    "audit",
    "bench",
    "compare",
    "demo",
    "export",
    "init",
    "ladder",
    "report",
    "scan",
    "show",
]


def __getattr__(name: str) -> Any:
    """Each command is imported when first used, so that none pays for another's libraries."""
    if name not in __all__:
        raise AttributeError(f"module 'unhint' has no attribute {name!r}")
    if name == "bench":
        return import_module("unhint.bench")
    return getattr(import_module(f"unhint.commands.{name}"), name)
