"""Records as the text that a model sees, in one of several layouts, and back."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache, lru_cache
from random import Random
from string import Formatter
from typing import Any

from unhint.benchmark.raw.phrases import DATES, PHRASES, WORDS
from unhint.benchmark.raw.records import (
    DAYS,
    FUNNEL,
    PERCENTILES,
    RESULTS,
    SEGMENTS,
    SOURCES,
    VERSIONS,
    Records,
    Statement,
    Table,
)
from unhint.errors import InputError

EVIDENCE = ("plan", "log", "results", "tables")
PROMPT = """\
## Experiment
{{ title }} ({{ domain }})

## Plan
{{ plan }}

## Operations log
{{ log }}

## Results
{{ results }}

## Tables
{{ tables }}

## Notes
{{ notes }}"""

_BREAKDOWNS = (DAYS, SEGMENTS, VERSIONS, SOURCES, FUNNEL, PERCENTILES)
_ENTRIES = ("{}: {}", "- {} {}", "[{}] {}")
_PARAGRAPH = 5  # sentences
_DATE = r"\d{4}-\d\d-\d\d"
_TABLE = re.compile(rf"^(?:\| )?({'|'.join((RESULTS, *_BREAKDOWNS))})(,|\t| \| ).*(?:\n.+)*", re.M)
_SENTENCE = re.compile(rf"(?:- )?(?:\[?({_DATE})[]:]? )?(\S.*?(?:\.(?= )|$))", re.M)
_FIGURE = re.compile(r"[+-]?\d+(?:\.\d+)?")
_ZEROS = str.maketrans("123456789", "0" * 9)
_LONGEST_SENTENCE = 300


def write_records(
    statements: Sequence[Statement], tables: Mapping[str, list[str]], rng: Random
) -> dict[str, str]:
    """The evidence fields of a case."""
    entry, separator, bullets = rng.choice(_ENTRIES), rng.choice(",\t|"), rng.random() < 0.5
    order = rng.sample(_BREAKDOWNS, len(_BREAKDOWNS))
    plan, log = [], []
    for kind, values, day in statements:
        wordings = PHRASES[kind]
        sentence = wordings[int(rng.random() * len(wordings))].format_map(values)
        if day:
            log.append((day, kind == "stopped", sentence))
        else:
            plan.append(sentence)
    if bullets:
        lines = [f"- {sentence}" for sentence in plan]
    else:
        lines = [" ".join(plan[at : at + _PARAGRAPH]) for at in range(0, len(plan), _PARAGRAPH)]
    return {
        "plan": "\n".join(lines),
        "log": "\n".join(entry.format(day, sentence) for day, _, sentence in sorted(log)),
        "results": _write_table(tables[RESULTS], separator),
        "tables": "\n\n".join(_write_table(tables[name], separator) for name in order),
    }


def _write_table(lines: list[str], separator: str) -> str:
    if separator != "|":
        return "\n".join(lines).replace(",", separator)
    header, *rows = (f"| {line} |".replace(",", " | ") for line in lines)
    return "\n".join([header, "|---" * (lines[0].count(",") + 1) + "|", *rows])


def has_records(text: str) -> bool:
    return _TABLE.search(text) is not None


def read_records(text: str) -> Records:
    """From a prompt, or its evidence fields with blank lines between. Raises InputError."""
    tables = {found[1]: _read_table(found[0], found[2]) for found in _TABLE.finditer(text)}
    for name in (RESULTS, *_BREAKDOWNS):
        if not tables.get(name):
            raise InputError(f"the table by {name} is missing")
    statements, unread = defaultdict(list), []
    for day, sentence in _SENTENCE.findall(_TABLE.sub("", text)):
        if statement := _read_sentence(sentence, day):
            statements[statement.kind].append(statement)
        else:
            unread.append(sentence)
    return Records(dict(statements), tables, tuple(unread))


def _read_table(text: str, separator: str) -> Table:
    lines = (line.strip("| ") for line in text.splitlines() if not line.startswith("|-"))
    (name, *columns), *rows = (line.split(separator) for line in lines)
    table = {}
    for label, *cells in rows:
        if len(cells) != len(columns) or not all(map(_FIGURE.fullmatch, cells)):
            raise InputError(f"in the table by {name}, {label!r} lacks a number for each column")
        table[label] = dict(zip(columns, map(float, cells), strict=True))
    return table


def _read_sentence(sentence: str, day: str) -> Statement | None:
    if len(sentence) > _LONGEST_SENTENCE or not (known := _wording(sentence.translate(_ZEROS))):
        return None
    kind, spans = known
    try:
        values = {name: _value(name, sentence[start:end]) for name, start, end in spans}
        return Statement(kind, values, date.fromisoformat(day) if day else None)
    except ValueError:
        raise InputError(f"{sentence!r} has an impossible date") from None


def _value(name: str, text: str) -> Any:
    return text if name in WORDS else date.fromisoformat(text) if name in DATES else float(text)


@lru_cache(maxsize=4096)
def _wording(shape: str) -> tuple[str, list[tuple[str, int, int]]] | None:
    """The kind of a sentence whose digits are all 0, and where its values stand."""
    for kind, pattern in _patterns():
        if match := pattern.fullmatch(shape):
            return kind, [(name, *match.span(name)) for name in match.groupdict()]
    return None


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    def part(literal: str, name: str | None) -> str:
        value = ".+?" if name in WORDS else _DATE if name in DATES else r"\d+(?:\.\d+)?"
        return re.escape(literal.translate(_ZEROS)) + (f"(?P<{name}>{value})" if name else "")

    return [
        (
            kind,
            re.compile("".join(part(text, name) for text, name, _, _ in Formatter().parse(each))),
        )
        for kind, wordings in PHRASES.items()
        for each in wordings
    ]
