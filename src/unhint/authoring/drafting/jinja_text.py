"""Template text that refers to a field, whatever characters its name has."""

import json
from collections.abc import Sequence

from unhint.authoring.drafting.columns import Column
from unhint.sources.names import variable


def member(owner: str, key: str) -> str:
    if key.isidentifier() and not hasattr(dict, key):
        return f"{owner}.{key}"
    return f"{owner}[{quoted(key)}]"


def reference(path: Sequence[str]) -> str:
    text = variable(path[0])
    for key in path[1:]:
        text = member(text, key)
    return text


def presence_test(column: Column, columns: Sequence[Column]) -> str:
    """True for the rows that have the field."""
    always = {
        each.path[:end] for each in columns if each.is_complete for end in range(len(each.path))
    }
    steps = [column.path[: end + 1] for end in range(len(column.path))]
    tests = [f"{reference(step)} is defined" for step in steps if step not in always]
    return " and ".join([*tests, f"{reference(column.path)} is not none"])


def literal(text: str) -> str:
    """The data's own words in a template, where they must stay words."""
    return " ".join(text.split()).replace("{", "{{ '{' }}")


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
