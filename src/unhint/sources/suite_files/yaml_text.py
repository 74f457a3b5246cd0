"""YAML as a suite file needs it: scalars stay text, and every key remembers its line."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from unhint.errors import InputError
from unhint.sources.files import read_text
from unhint.sources.limits import MAX_DEPTH, MAX_SUITE_BYTES, refuse_over

KeyPath = tuple[str | int, ...]

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
NODE_BYTES = 20  # what an expanded node counts for, beside its text
CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
ODD_INDENT = re.compile(
    r"^ *+(?:-|[\w.-]++:)?([\u00a0\u2000-\u200b\u202f\u205f\u3000])", re.MULTILINE
)
INTEGER = re.compile(r"[-+]?(0|[1-9][0-9_]{0,30})")
DECIMAL = re.compile(r"[-+]?((0|[1-9][0-9]{0,30})(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


@dataclass(frozen=True, slots=True)
class Document:
    path: Path
    keys: dict[str, Any]
    lines: Mapping[KeyPath, int]

    def error(self, where: KeyPath, cause: str) -> InputError:
        """An error at the key's line, or at that of the nearest key above it."""
        for length in range(len(where), 0, -1):
            if line := self.lines.get(where[:length]):
                return InputError(f"{self.path}, line {line}: {cause}")
        return InputError(f"{self.path}: {cause}")


def read_document(path: Path, key: str | None = None) -> Document:
    """With `key`, the file holds that key's value alone."""
    text = read_text(path, MAX_SUITE_BYTES)
    try:
        _check_indentation(path, text)
        _check_events(path, text)
        root = yaml.compose(text, Loader=LOADER)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        cause = ", ".join(filter(None, [error.context, error.problem]))
        if mark and "\t" in text.split("\n")[min(mark.line, text.count("\n"))]:
            cause += " (indent with spaces, not tabs)"
        line = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {cause}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    builder = _Builder(path)
    if key:
        return Document(path, {key: root and builder.build(root, (key,))}, builder.lines)
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: a suite file has keys such as `cases:` and `prompt:`")
    return Document(path, builder.build(root, ()), builder.lines)


def _check_indentation(path: Path, text: str) -> None:
    """YAML takes a no-break space for a letter, and fails on a later line or not at all."""
    if not (odd_lines := list(ODD_INDENT.finditer(text))):
        return
    texts = []  # inside these, such a space is the prompt's own
    with suppress(yaml.YAMLError):
        for token in yaml.scan(text, Loader=yaml.BaseLoader):
            if isinstance(token, yaml.ScalarToken) and token.style:
                marks = (token.start_mark, token.end_mark)
                texts.append(range(*(mark.index for mark in marks if mark)))
    for odd in odd_lines:
        before = bisect(texts, odd.start(1), key=lambda span: span.start)
        if not before or odd.start(1) not in texts[before - 1]:
            line = text.count("\n", 0, odd.start()) + 1
            raise InputError(
                f"{path}, line {line}: {unicodedata.name(odd[1]).lower()} (U+{ord(odd[1]):04X}) "
                "where YAML needs a plain space"
            )


def _check_events(path: Path, text: str) -> None:
    """Done before composing, which overflows the stack on deep nesting."""
    depth = 0
    for event in yaml.parse(text, Loader=LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        where = f"{path}, line {event.start_mark.line + 1 if event.start_mark else 1}"
        refuse_over(depth, MAX_DEPTH, "levels of nesting", where)
        if (tag := getattr(event, "tag", None)) not in (None, "tag:yaml.org,2002:str"):
            raise InputError(f"{where}: YAML tags ({tag}) are not read; put the value in quotes")


class _Builder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[KeyPath, int] = {}
        self.size = 0

    def build(self, node: yaml.Node, where: KeyPath) -> Any:
        is_scalar = isinstance(node, yaml.ScalarNode)
        self.size += NODE_BYTES + (len(node.value) if is_scalar else 0)
        refuse_over(self.size, MAX_SUITE_BYTES, "bytes once aliases are expanded", self.path)
        refuse_over(len(where), MAX_DEPTH, "levels of nesting", self.path)
        self.lines.setdefault(where, node.start_mark.line + 1)
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _plain(node.value, where)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*where, index)) for index, item in enumerate(node.value)]
        return self._mapping(node, where)

    def _mapping(self, node: yaml.Node, where: KeyPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            line = key_node.start_mark.line + 1
            if not isinstance(key_node, yaml.ScalarNode):
                raise InputError(
                    f"{self.path}, line {line}: put a template in quotes: '{{{{ … }}}}'"
                )
            key = self.build(key_node, (*where, "")) if key_node.style else key_node.value
            if key in own:
                raise InputError(
                    f"{self.path}, line {line}: the key {key!r} is already on line "
                    f"{self.lines[*where, key]}"
                )
            self.lines[*where, key] = line
            own[key] = self.build(value_node, (*where, key))
        merged = own.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise InputError(f"{self.path}, line {self.lines[*where, '<<']}: `<<` takes keys")
            own = defaults | own
        return own


def _plain(text: str, where: KeyPath) -> Any:
    """Only a model's settings and tools have types. Elsewhere `no` and `007` are labels and ids."""
    is_setting = where[:1] in (("params",), ("tools",)) or where[2:4] == ("judge", "params")
    if is_setting or len(where) == 1 or not text:
        constant = CONSTANTS.get(text.lower(), text)
        if is_setting or constant is None:
            if INTEGER.fullmatch(text):
                return int(text.replace("_", ""))
            return float(text) if DECIMAL.fullmatch(text) else constant
    return text
