"""Ids for cases, which never depend on the order of the rows."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unhint.core import Image
from unhint.errors import InputError
from unhint.prompt.spans import Prompt
from unhint.sources.groups import field_text
from unhint.sources.tables import Row


def stated_ids(path: Path, rows: Sequence[Row], name: str | None) -> list[str] | None:
    """From the field `name`, or else the JSON keys. None where the file has neither."""
    if name is None and rows[0].key is None:
        return None
    places: dict[str, str] = {}
    for row in rows:
        try:
            case = field_text(row.fields, name) if name else (row.key or "").strip()
            if not case:
                raise InputError("the id is empty")
            if case in places:
                raise InputError(f"duplicate id {case!r}, already used by {places[case]}")
        except InputError as error:
            raise InputError(f"{path}, {row.place}: {error}") from None
        places[case] = row.place
    return list(places)


def content_ids(
    rows: Sequence[Row[Any]], prompts: Sequence[Prompt], *, templated: bool
) -> list[str]:
    """A hash of what each case puts into its prompt.

    Stored replies are keyed by id, so it must outlast a corrected gold answer or a new column.
    It leaves out the template's own text, so that two wordings of a task still pair up.
    """
    alike = defaultdict(list)
    for position, prompt in enumerate(prompts):
        shown = sorted(
            {prompt.messages[span.message].content[span.start : span.end] for span in prompt.fields}
            | {message.content for message in prompt.messages if isinstance(message.part, Image)}
            if templated
            else [message.content for message in prompt.messages]
        )
        alike[hashlib.sha256("\0".join(shown).encode()).hexdigest()[:12]].append(position)
    ids = [""] * len(rows)
    for digest, positions in alike.items():
        if len(positions) > 1:
            positions.sort(
                key=lambda at: (
                    [message[:2] for message in prompts[at].messages],
                    json.dumps(dict(rows[at].fields), sort_keys=True),
                )
            )
        for copy, position in enumerate(positions, 1):
            ids[position] = digest if copy == 1 else f"{digest}-{copy}"
    return ids
