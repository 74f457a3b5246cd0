"""Files whose rows are not yet cases. Each shape is one function in RESHAPES."""

import hashlib
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Any

from unhint.authoring.drafting import vocabulary
from unhint.authoring.drafting.columns import Column, columns_of, is_flag, name_words
from unhint.authoring.drafting.gold import find_gold
from unhint.authoring.drafting.options import find_options
from unhint.authoring.drafting.vocabulary import has_any, is_answer_name, is_others_name
from unhint.core import as_text
from unhint.scoring.reading.latex import boxes
from unhint.sources.chat import read_messages
from unhint.sources.limits import MAX_ROWS, refuse_over
from unhint.sources.tables import Row

GOLD, CLUSTER = "gold", "cluster"
POLAR = vocabulary.RIGHT + vocabulary.WRONG


@dataclass(frozen=True, slots=True)
class Cases:
    source: object  # for messages
    rows: Sequence[Row]
    columns: Sequence[Column]
    changes: tuple[str, ...] = ()  # how they differ from the file's rows
    removed: dict[str, str] = field(default_factory=dict)  # field -> why
    judged: str | None = None  # the field that the model is to call right or wrong

    def changed(self, rows: Sequence[Row], how: str) -> Cases:
        refuse_over(len(rows), MAX_ROWS, "rows", self.source)
        columns = columns_of(rows, self.source)
        return replace(self, rows=rows, columns=columns, changes=(*self.changes, how))


def reshaped(rows: Sequence[Row], source: object) -> Cases:
    cases = Cases(source, rows, columns_of(rows, source))
    for reshape in RESHAPES:
        cases = reshape(cases) or cases
    return cases


def _nested_questions(cases: Cases) -> Cases | None:
    """`{"context": ..., "qas": [{"question": ..., "answers": ...}]}`, at any depth."""
    # Beside a question of the row's own, they are examples or its steps.
    first = cases.rows[0].fields
    if _is_question(first) or not any(map(_holds_questions, first.values())):
        return None
    rows = [Row(row.place, fields) for row in cases.rows for fields in _questions(row.fields)]
    rows = [row for row in rows if _is_question(row.fields)]
    return cases.changed(rows, "each nested question is a case, with the fields around it")


def _is_question(fields: dict[str, Any]) -> bool:
    names = [*map(name_words, fields)]
    asks = any(has_any(words, vocabulary.ASKED) for words in names)
    return asks and any(map(is_answer_name, names))


def _holds_questions(items: Any) -> bool:
    return isinstance(items, list) and any(
        isinstance(item, dict) and (_is_question(item) or any(map(_holds_questions, item.values())))
        for item in items
    )


def _questions(fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
    name = next((name for name, value in fields.items() if _holds_questions(value)), None)
    if name is None or _is_question(fields):
        yield fields
        return
    around = {key: value for key, value in fields.items() if key != name}
    around[CLUSTER] = _digest(around)
    for item in fields[name]:
        if isinstance(item, dict):
            yield from _questions(around | item)


def _transcripts(cases: Cases) -> Cases | None:
    """Where a row has several chats, none is the prompt: they are there to be read."""
    names = [each.name for each in cases.columns if each.is_chat and not each.path[1:]]
    if len(names) < 2 or not any(map(_is_one_of_a_pair, names)):
        return None
    rows = [
        replace(row, fields=row.fields | {name: _transcript(row.fields[name]) for name in names})
        for row in cases.rows
    ]
    return cases.changed(rows, f"the chats in {', '.join(names)} are written out as text")


def _is_one_of_a_pair(name: str) -> bool:
    return has_any(name_words(name), vocabulary.WRONG) or name[-1] in "bB2"


def _transcript(chat: Any) -> str:
    return "\n\n".join(f"{turn.role}: {turn.content}" for turn in read_messages(chat))


def _right_and_wrong(cases: Cases) -> Cases | None:
    """Fields whose names say which is right, so that the names can never be shown."""
    if not (found := _polar_columns(cases.columns)):
        return None
    right, wrongs = found
    if find_options([each for each in cases.columns if each not in (right, *wrongs)]):
        return None
    names = f"{right.name} and {', '.join(each.name for each in wrongs)}"
    are_compared = has_any(right.words, vocabulary.PREFERRED)
    has_distractors = wrongs[1:] or wrongs[0].has_lists
    judged = None if are_compared or has_distractors else f"candidate_{_stem(right) or 'answer'}"
    removed = {
        each.path[0]: "tells which is right"
        for each in cases.columns
        if has_any(name_words(each.path[0]), POLAR)
        or is_answer_name(name_words(each.path[0]))
        or each.values == right.values
    }
    is_clustered = any(has_any(each.words, vocabulary.CLUSTER) for each in cases.columns)
    rows, incomplete = [], 0
    for at, row in enumerate(cases.rows):
        best = _texts(right, at)[:1]
        texts = [*best, *sorted(text for each in wrongs for text in _texts(each, at))]
        rest = {name: value for name, value in row.fields.items() if name not in removed}
        if not (best and texts[1:]):
            incomplete += 1
        elif judged:
            rest |= {} if is_clustered else {CLUSTER: _digest([rest, texts])}
            rows += [
                Row(row.place, rest | {judged: text, GOLD: gold})
                for text, gold in zip(texts, ("yes", "no"), strict=False)
            ]
        else:
            rows.append(replace(row, fields=rest | _dealt(texts, are_compared)))
    how = (
        f"{names} make two cases, each shown as {judged}"
        if judged
        else f"{names} are the options, in a fixed random order, as the file gives them none"
    )
    how += f"; rows that lack one are left out: {incomplete}" if incomplete else ""
    return replace(cases.changed(rows, how), removed=removed, judged=judged) if rows else None


def _texts(column: Column, row: int) -> list[str]:
    """A reply that happens to be a list in JSON is still one text."""
    return column.texts[row] if column.has_lists else [*filter(None, [as_text(column.values[row])])]


def _polar_columns(columns: Sequence[Column]) -> tuple[Column, list[Column]] | None:
    texts = [
        each
        for each in columns
        if not (each.path[1:] or each.is_nested or all(map(is_flag, each.items)))
        and not has_any(each.words, vocabulary.MODEL)
    ]
    # `false_positives: 3` is a fact of the case.
    wrongs = [
        each
        for each in texts
        if has_any(each.words, vocabulary.WRONG)
        and (not each.is_figures or _stem(each) in ("", *vocabulary.ANSWER))
    ]
    rights = [
        each
        for each in texts
        if each not in wrongs
        and (not each.has_lists or has_any(each.words, vocabulary.PREFERRED))
        and (has_any(each.words, vocabulary.RIGHT) or is_answer_name(each.words))
    ]
    for right in sorted(rights, key=lambda each: (is_others_name(each.words), len(each.words))):
        # `Best Answer` goes with `Best Incorrect Answer` before `Incorrect Answers`.
        alike = [each for each in wrongs if _stem(each) in ("", _stem(right))]
        if alike := [each for each in alike if set(right.words) < set(each.words)] or alike:
            return right, alike
    return None


def _stem(column: Column) -> str:
    """`answer` for `right_answer`, `Incorrect Answer 2` and `wrong_answers`."""
    words = (word.rstrip("0123456789") for word in column.words)
    return "_".join(word for word in words if word and word not in POLAR).removesuffix("s")


def _dealt(texts: Sequence[str], are_compared: bool) -> dict[str, Any]:
    """The first text is right. Its place depends on the row alone, and not on those around it."""
    order = list(range(min(len(texts), len(ascii_uppercase))))
    random.Random(_digest(texts)).shuffle(order)
    stem = "response" if are_compared else "option"
    options = {f"{stem}_{ascii_uppercase[place]}": texts[at] for place, at in enumerate(order)}
    return options | {GOLD: ascii_uppercase[order.index(0)]}


def _boxed_results(cases: Cases) -> Cases | None:
    """A worked solution that ends in `\\boxed{...}`, where no field holds the result alone."""
    for column in cases.columns:
        if not (is_answer_name(column.words) or is_others_name(column.words)):
            continue
        found = [[*boxes(value)] if isinstance(value, str) else [] for value in column.values]
        if 2 * sum(map(bool, found)) <= len(found) or has_any(column.words, vocabulary.MODEL):
            continue
        named = [each for each in cases.columns if is_answer_name(each.words)]
        if (gold := find_gold(named)) and gold.column is not column and gold.column.is_short:
            return None
        rows = [
            replace(row, fields=row.fields | {GOLD: boxed[-1].content})
            for row, boxed in zip(cases.rows, found, strict=True)
            if boxed and boxed[-1].content.strip()
        ]
        how = f"{GOLD} is what the last \\boxed{{}} of {column.name} holds"
        lacking = len(found) - len(rows)
        how += f"; rows with none are left out: {lacking}" if lacking else ""
        return cases.changed(rows, how) if rows else None
    return None


RESHAPES = (_nested_questions, _transcripts, _right_and_wrong, _boxed_results)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]
