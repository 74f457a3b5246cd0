"""Brings what an earlier release stored in a run's folder to today's format, as it is read."""

from dataclasses import asdict
from typing import Any

from unhint.core import Selector

Document = dict[str, Any]

_OPERATIONS_OF_FORMAT_1 = {
    "baseline": "none",
    "rerun": "none",
    "probe": "drop",
    "change": "revert",
    "rung": "reword",
}


def current_manifest(manifest: Document) -> Document:
    if manifest["format"] == 1:
        arms = manifest.get("arms", ())
        lacking = {arm["name"]: arm["lacking"] for arm in arms}
        manifest |= {"arms": list(map(_arm_of_format_1, arms)), "lacking": lacking}
    return manifest


def current_grade(grade: Document) -> Document:
    """Format 1 had only a pass or a fail."""
    if "passed" in grade:
        passed = grade.pop("passed")
        grade["score"] = None if passed is None else int(passed)
    return grade


def _arm_of_format_1(arm: Document) -> Document:
    return arm | {
        "operation": _OPERATIONS_OF_FORMAT_1.get(arm["kind"], arm["kind"]),
        "selectors": [asdict(Selector.parse(name)) for name in arm["blocks"]],
    }
