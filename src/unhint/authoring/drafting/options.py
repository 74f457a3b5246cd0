"""The options of a multiple-choice question, in whichever shape a data file holds them.

Each shape is one function in SHAPES. All give the same `Options`, which is all that the rest of
drafting knows of them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any

from unhint.authoring.drafting import vocabulary
from unhint.authoring.drafting.columns import Column, is_flag, is_set, name_words
from unhint.authoring.drafting.jinja_text import member, quoted, reference
from unhint.authoring.drafting.vocabulary import has_any, is_answer_name, is_others_name
from unhint.core import as_text

MAX_LABELS = 26
LETTER_PREFIX = re.compile(r"\s*[(\[]?([A-Za-z])([).:\]])")
NUMBERED_NAME = re.compile(r"(.*?)_?([a-z]|\d{1,2})")


@dataclass(frozen=True, slots=True)
class PerOption[Value]:
    """Something that each option has."""

    expression: str  # within `{% for option in ... %}`
    rows: Sequence[Sequence[Value]]
    column: Column | None = None  # where it is a list of its own
    is_cut: bool = False  # the expression gives only a part of what the file has


@dataclass(frozen=True, slots=True)
class Options:
    columns: tuple[Column, ...]  # one that holds them all, or one for each
    loop: str  # what `option` runs over
    texts: PerOption[str]
    marks: PerOption[str] | None = None  # the letters or numbers that they go by
    flags: PerOption[bool] | None = None  # which are right

    @property
    def fields(self) -> list[Column]:
        beside = (part.column for part in (self.marks, self.flags) if part)
        return [*self.columns, *filter(None, beside)]

    @property
    def labels(self) -> tuple[str, ...]:
        rows = sorted(self.marks.rows, key=len, reverse=True) if self.marks else []
        return tuple(dict.fromkeys(mark for row in rows for mark in row))

    @property
    def are_compared(self) -> bool:
        """Whether they are texts to compare, and not answers to a question."""
        name = NUMBERED_NAME.fullmatch("_".join(self.columns[0].words))
        return len(self.columns) > 1 and name is not None and name[1] in vocabulary.COMPARED

    def lettered(self) -> PerOption[str]:
        rows = [ascii_uppercase[: len(row)] for row in self.texts.rows]
        return PerOption(f'"{ascii_uppercase}"[loop.index0]', rows)

    def numbered(self, first: int) -> PerOption[str]:
        rows = [[str(first + at) for at in range(len(row))] for row in self.texts.rows]
        return PerOption("loop.index" if first else "loop.index0", rows)


def find_options(columns: Sequence[Column]) -> list[Options]:
    found = (options for shape in SHAPES for options in shape(columns))
    return [
        _with_flags_beside(options, columns)
        for options in found
        if 1 < max(map(len, options.texts.rows)) <= MAX_LABELS
    ]


def _lists(columns: Sequence[Column]) -> Iterator[Options]:
    """`["red", "blue"]` or `["(A) red", "(B) blue"]`, perhaps with a list of marks beside it."""
    lists = [each for each in columns if each.is_lists and not each.is_nested and is_offered(each)]
    marks = [each for each in lists if has_any(each.words, vocabulary.OPTION_MARK)]
    for column in (each for each in lists if each not in marks):
        texts = PerOption("option", _texts(column.values))
        options = _without_prefixes(Options((column,), reference(column.path), texts))
        for beside in marks:
            rows = _texts(beside.values)
            if _runs_beside(beside, options) and all(len(set(row)) == len(row) for row in rows):
                options = replace(options, marks=PerOption(_item_of(beside), rows, beside))
        yield options


def _objects(columns: Sequence[Column]) -> Iterator[Options]:
    """`[{"text": "red", "label": "A", "correct": false}, ...]`"""
    for column in columns:
        if not (column.is_lists and all(isinstance(item, dict) for item in column.items)):
            continue
        parts = {
            key: [[item[key] for item in value] for value in column.values]
            for key in column.items[0]
            if all(key in item for item in column.items)
        }
        flags = marks = None
        for key in _named(parts, vocabulary.OPTION_FLAG):
            if found := _flags(member("option", key), parts[key]):
                flags = flags or found
                del parts[key]
        for key in _named(parts, vocabulary.OPTION_MARK):
            own = Column((key,), parts[key])
            if len(parts) > 1 and own.is_short and len(own.spellings) <= MAX_LABELS:
                marks = PerOption(member("option", key), _texts(parts.pop(key)))
                break
        if parts and (flags or is_offered(column)):
            # Whatever else an option carries, such as a score or feedback, may give it away.
            key = (_named(parts, vocabulary.OPTION_TEXT) or list(parts))[0]
            texts = PerOption(member("option", key), _texts(parts[key]))
            yield _without_prefixes(Options((column,), reference(column.path), texts, marks, flags))


def _maps(columns: Sequence[Column]) -> Iterator[Options]:
    """`{"red": 0, "blue": 1}`"""
    for column in columns:
        if all(isinstance(value, dict) for value in column.values):
            name = reference(column.path)
            if flags := _flags(f"{name}[option]", [[*each.values()] for each in column.values]):
                texts = PerOption("option", _texts(column.values))
                yield _without_prefixes(Options((column,), name, texts, flags=flags))


def _parallel_columns(columns: Sequence[Column]) -> Iterator[Options]:
    """`A`, `B`, `C`; `option_1`, `option_2`; `ending0`, `ending1`; `options.A`, `options.B`."""
    families: defaultdict[tuple[str, ...], dict[str, Column]] = defaultdict(dict)
    for column in columns:
        name = NUMBERED_NAME.fullmatch("_".join(column.words))
        if name and not (column.has_lists or column.is_nested):
            families[*column.path[:-1], name[1]][name[2].upper()] = column
    for (*owners, stem), family in families.items():
        marks = sorted(family, key=lambda mark: (len(mark), mark))
        counts = ([*ascii_uppercase], *([*map(str, range(n, n + MAX_LABELS))] for n in (0, 1)))
        # Two columns named A and B alone may as well be two sentences to compare.
        is_named = stem in vocabulary.OPTION_STEM if stem else bool(owners) or len(marks) > 2
        if is_named and any(marks == count[: len(marks)] for count in counts):
            members = tuple(family[mark] for mark in marks)
            rows = _texts(zip(*(each.values for each in members), strict=True))
            for row in rows:
                while row and not row[-1]:
                    row.pop()
            own = PerOption("option", [marks[: len(row)] for row in rows])
            yield Options(members, f"[{', '.join(map(quoted, marks))}]", PerOption("", rows), own)


SHAPES = (_objects, _maps, _lists, _parallel_columns)


def _with_flags_beside(options: Options, columns: Sequence[Column]) -> Options:
    """A gold answer such as `[0, 1, 0]`. One in the options' own object comes first."""
    owner = options.columns[0].path[:-1]
    for column in sorted(columns, key=lambda each: each.path[:-1] != owner):
        is_named = is_answer_name(column.words) or has_any(column.words, vocabulary.OPTION_FLAG)
        if options.flags or not is_named or is_others_name(column.words):
            continue
        is_beside = column not in options.columns and _runs_beside(column, options)
        if is_beside and (flags := _flags(_item_of(column), column.values)):
            marks = None if options.marks and options.marks.column is column else options.marks
            return replace(options, marks=marks, flags=replace(flags, column=column))
    return options


def _without_prefixes(options: Options) -> Options:
    """Options that start with their own letters would be printed under two."""
    letters, ends = options.lettered(), set()
    for texts, marks in zip(options.texts.rows, letters.rows, strict=True):
        for text, mark in zip(texts, marks, strict=False):
            if not (prefix := LETTER_PREFIX.match(text)) or prefix[1].upper() != mark:
                return options
            ends.add(prefix[2])
    if len(ends) != 1:
        return options
    bare = f"{options.texts.expression}.split({quoted(ends.pop())}, 1)[1] | trim"
    return replace(options, texts=replace(options.texts, expression=bare, is_cut=True))


def _flags(expression: str, rows: Sequence[Sequence[Any]]) -> PerOption[bool] | None:
    if not all(all(map(is_flag, row)) and any(map(is_set, row)) for row in rows):
        return None
    if any(isinstance(item, str) for row in rows for item in row):
        expression = f'({expression} | lower) in ("1", "true")'
    return PerOption(expression, [[*map(is_set, row)] for row in rows])


def is_offered(column: Column) -> bool:
    """Whether it is named like a list to choose from."""
    words = name_words(column.name)
    is_truth = has_any(words, vocabulary.TRUTH) or is_others_name(words)
    return has_any(words, vocabulary.OPTIONS) and not is_truth


def _runs_beside(column: Column, options: Options) -> bool:
    return column.is_lists and [*map(len, column.values)] == [*map(len, options.texts.rows)]


def _item_of(column: Column) -> str:
    return f"{reference(column.path)}[loop.index0]"


def _named(parts: dict[str, Any], names: Sequence[str]) -> list[str]:
    return [key for key in parts if has_any(name_words(key), names)]


def _texts(rows: Any) -> list[list[str]]:
    return [[*map(as_text, row)] for row in rows]
