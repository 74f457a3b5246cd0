"""From the field that holds the right answer to a metric's `equals`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from unhint.authoring.drafting import vocabulary
from unhint.authoring.drafting.columns import SHORT_CHARACTERS, Column
from unhint.authoring.drafting.jinja_text import presence_test, quoted, reference
from unhint.authoring.drafting.options import MAX_LABELS, Options
from unhint.authoring.drafting.vocabulary import has_any
from unhint.core import as_text
from unhint.scoring.text import label_key

NO_ANSWER = "N/A"
UNLABELLED = "-"
BRACKETED_MARK = re.compile(r"[(\[]?([A-Za-z]|\d{1,2})[)\]]")
# What stands between a worked solution and its result.
RESULT_MARKS = ("####", "Final answer:", "Final Answer:", "The answer is:", "Answer:")


@dataclass(frozen=True, slots=True)
class Gold:
    equals: str  # a field, or a template
    labels: tuple[str, ...]
    reason: str
    column: Column
    options: Options | None = None
    offered: tuple[Column, ...] = ()  # options that are shown as they are, with no marks
    beside: tuple[Column, ...] = ()  # other fields that hold right answers
    questions: tuple[str, ...] = ()  # what the data leave open
    # The `equals` for rows that have an answer, where the others must be answered with NO_ANSWER.
    if_answered: str | None = None

    @property
    def scored(self) -> list[str] | None:
        """The values that the metric is to be kept to, where some cases have no label."""
        known = set(map(label_key, self.labels))
        values = [*self.column.spellings.values()] if self.labels and self.column.is_short else []
        kept = [v for v in values if v not in (UNLABELLED, "-1") or label_key(v) in known]
        return kept if kept and (kept != values or not self.column.is_complete) else None

    def with_labels(self, labels: tuple[str, ...]) -> Gold:
        """Among labels, a row with no answer is one that nobody labelled."""
        return replace(
            self, labels=labels, equals=self.if_answered or self.equals, if_answered=None
        )


def bare_mark(text: str) -> str:
    """`B` for `(B)`."""
    return mark[1] if (mark := BRACKETED_MARK.fullmatch(text)) else text


def answer_in(column: Column, columns: Sequence[Column], reason: str) -> Gold | None:
    """None where the column holds objects with no text of an answer."""
    value, source = reference(column.path), column
    if column.is_nested:
        if not (column.has_lists and all(isinstance(item, dict) for item in column.items)):
            return None
        keys = [key for key in vocabulary.ANSWER_PART if all(key in each for each in column.items)]
        if not keys:
            return None
        value = f"({value} | map(attribute={quoted(keys[0])}) | list)"
        texts = [[item[keys[0]] for item in row or ()] for row in column.values]
        source = Column(column.path, texts)
    gold = stated_answer(source, value, reason)
    gold = replace(gold, column=column) if column.is_nested else gold
    if gold.labels:
        return gold

    aliases = [
        each
        for each in columns
        if each is not column
        and each.path[:-1] == column.path[:-1]
        and has_any(each.words, vocabulary.ALIASES)
        and all(isinstance(listed, list) for listed in each.present)
        and not each.is_nested
    ]
    if not aliases and column.is_complete:
        return gold
    right = gold.equals[3:-3] if gold.equals.startswith("{{ ") else value
    # In brackets, a list that a table holds as text would stay text.
    right = f"({right} | list)" if source.has_lists else f"[{right}]" if aliases else right
    for each in aliases:
        listed = f"({reference(each.path)} | list)"
        right += f" + {listed if each.is_complete else _or_else(listed, each, columns, '[]')}"
        gold = replace(gold, reason=f"{gold.reason}; those in {each.name} are right too")
    gold = replace(gold, beside=tuple(aliases))
    if column.is_complete:
        return replace(gold, equals=f"{{{{ {right} }}}}")
    right = _or_else(right, column, columns, quoted(NO_ANSWER))
    return replace(gold, equals=f"{{{{ {right} }}}}", if_answered=gold.equals)


def stated_answer(column: Column, value: str, reason: str) -> Gold:
    """`value` is the column as a template names it. The answer may be a part of its text."""
    if not column.has_lists:
        texts = [as_text(each) for each in column.present]
        if texts and all(map(BRACKETED_MARK.fullmatch, texts)):
            marks = Column(column.path, [bare_mark(text) for text in texts])
            return Gold(f'{{{{ {value} | trim("()[] ") }}}}', _labels(marks), reason, column)
        for mark in RESULT_MARKS:
            results = [text.rpartition(mark)[2].strip() for text in texts if mark in text]
            short = [each for each in results if len(each) <= SHORT_CHARACTERS and "\n" not in each]
            if 2 * len(short) > len(texts):
                equals = f"{{{{ ({value} | string).split({quoted(mark)})[-1] | trim }}}}"
                gold = Gold(equals, (), f"{reason}; it is the part after {mark}", column)
                if others := len(texts) - len(short):
                    doubt = f"What is the answer where {column.name} does not end in {mark} and a "
                    doubt += f"result? That is so in {others} of {len(texts)} cases."
                    return replace(gold, questions=(doubt,))
                return gold
    equals = column.name if value == reference(column.path) else f"{{{{ {value} }}}}"
    return Gold(equals, _labels(column), reason, column)


def _or_else(value: str, column: Column, columns: Sequence[Column], otherwise: str) -> str:
    filled = f'{presence_test(column, columns)} and {reference(column.path)} not in ("", [])'
    return f"({value} if {filled} else {otherwise})"


def _labels(column: Column) -> tuple[str, ...]:
    if not column.is_short:
        return ()
    found = {key: text for key, text in column.spellings.items() if text != UNLABELLED}
    # -1 is a label beside 0 and 1, but stands for none beside 0, 1 and 2.
    if {"0", "1", "2"} <= set(found.values()) and "-2" not in found.values():
        found = {key: text for key, text in found.items() if text != "-1"}
    for family in vocabulary.LABEL_FAMILIES:
        known = {label_key(label): label for label in family}
        if found.keys() <= known.keys() and len(found) in (1, len(known)):
            return tuple(found.get(key, label) for key, label in known.items())
    # To list the only gold answer would be to give it away.
    if len(found) > 1 and column.is_category(MAX_LABELS):
        return tuple(found[key] for key in sorted(found))
    return ()
