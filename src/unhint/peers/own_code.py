"""What the evals' own scorers share. Nothing here is reached without --allow-code."""

import collections
import json
import math
import re
import string
from pathlib import Path
from typing import Any

from unhint.errors import InputError
from unhint.peers.log import as_number


def verdict(score: Any) -> float | None:
    if (number := as_number(score)) is None and score is not None:
        raise InputError(f"it gave {score!r}, which is not a number")
    return number


def located(file: str, folder: Path) -> Path:
    """A log names files from where its eval was run, which is rarely where the log lies."""
    places = (folder, folder.resolve().parent, Path())
    found = next((place / file for place in places if (place / file).is_file()), None)
    if found is None:
        raise InputError(f"{file} was not found; run unhint in the folder where the eval was run")
    return found


def execute(source: str) -> dict[str, Any]:
    names: dict[str, Any] = {m.__name__: m for m in (collections, json, math, re, string)}
    exec(source, names)
    return names
