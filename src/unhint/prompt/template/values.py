"""How a template finds a row's values and prints them."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from jinja2 import Undefined
from jinja2.utils import missing

from unhint.prompt.field_names import folded


def find_key(mapping: Mapping[Any, Any], key: Any) -> Any:
    """The value under the key, or under the only key spelt like it; else Jinja's `missing`."""
    if key in mapping:
        return mapping[key]
    wanted = folded(key)
    alike = [value for name, value in mapping.items() if folded(name) == wanted]
    return alike[0] if len(alike) == 1 else missing


def has_value(value: Any, name: str) -> bool:
    """Whether anything but blanks stands under the dotted name. A list stands for its items."""
    head, _, rest = name.partition(".")
    if isinstance(value, list | tuple):
        return any(has_value(item, rest if head.lstrip("-").isdigit() else name) for item in value)
    if isinstance(value, Mapping):
        if name in value:
            return has_value(value[name], "")
        return has_value(find_key(value, head), rest) if name else bool(value)
    if isinstance(value, str):
        return bool(value.strip())
    return value is not None and value is not missing


def printed(value: Any) -> str:
    """A value as a person would paste it into a prompt, never as Python's repr."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, Iterator):
        value = list(value)
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if isinstance(value, Mapping | list | tuple):
        return to_json(value)
    if callable(value) and not isinstance(value, Undefined):
        # Its repr holds an address, so the prompt would differ on every run.
        raise TypeError("this names a function, not a value; call it with ()")
    return str(value)


def to_json(value: Any, indent: int | str | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent, default=_json_fallback)


def _json_fallback(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterator) else str(value)
