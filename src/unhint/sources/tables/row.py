"""One case as a data file holds it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Row:
    place: str  # for messages: "line 3", "row 7", "item 12"
    fields: dict[str, Any]
    key: str | None = None  # its key, where the file is a JSON object keyed by id
