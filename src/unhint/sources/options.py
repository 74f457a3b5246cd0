"""A case's options, declared in the suite or lettered in the prompt."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple

from unhint.core import Span, as_text, lookup
from unhint.errors import InputError
from unhint.patterns import lazy_pattern
from unhint.prompt.field_names import covers
from unhint.prompt.json_members import escape
from unhint.prompt.spans import VALUE_FORMS, Prompt, line_end, question_index, trimmed
from unhint.scoring.text import label_key
from unhint.sources.names import required
from unhint.sources.suite import Case, Suite

_ALPHABETS = {
    letters[0]: tuple(letters)
    for letters in (ascii_uppercase, ascii_lowercase, "АБВГДЕЖЗ", "абвгдежз")
}
_MARK = r"(?:\*\*)?[(\[（]?([^\W_])(?:[)\].:](?:\*\*)?(?=\s)|[）、．：])[ \t]*+"
# On a line each, or else run on, where only brackets tell a letter from an initial.
_LAYOUTS = (
    lazy_pattern(rf"\n[ \t]*+(?:[-*] )?{_MARK}"),
    lazy_pattern(r"[(（]([^\W_])[)）][ \t]*+"),
)


class Option(NamedTuple):
    label: str
    text: str  # as it stands at `span`
    span: Span


def options_of(suite: Suite, case: Case) -> tuple[Option, ...]:
    """Two or more, or none."""
    answer = suite.scoring.answer
    labels = () if answer.open else tuple(answer.labels)
    if not suite.options:
        return _lettered(case.prompt, labels)
    try:
        keys, texts = _declared(suite.options, case, answer.labels)
    except KeyError:
        return ()
    spans = _printed(case.prompt, suite.options, texts) if len(texts) > 1 else []
    if not keys and len(labels) < len(spans):
        letters = [option.label for option in _lettered(case.prompt, ())]
        keys = letters if len(letters) == len(spans) else texts
    named = zip(keys or labels, spans, strict=False)
    return tuple(Option(label, _text(case.prompt, span), span) for label, span in named)


def right_options(options: Sequence[Option], right: Collection[str]) -> list[int]:
    """The positions of the right answers, which are given by label or else by text."""
    keys = set(map(label_key, right))
    by_label = [at for at, option in enumerate(options) if label_key(option.label) in keys]
    return by_label or [at for at, option in enumerate(options) if label_key(option.text) in keys]


def check_options(suite: Suite) -> None:
    if not suite.options or any(options_of(suite, case) for case in suite.cases):
        return
    try:
        for name in suite.options:
            required(suite.cases[0].fields, name)
    except InputError as error:
        raise InputError(f"{suite.path}, options: {error}") from None
    raise InputError(
        f"{suite.path}, options: no prompt shows two or more from {', '.join(suite.options)}; "
        "name a list or a map that the prompt prints, or one field for each option"
    )


def _declared(
    names: Sequence[str], case: Case, labels: Collection[str]
) -> tuple[list[str], list[str]]:
    """The options' labels, where the case itself gives them, and their texts."""
    if len(names) > 1:
        texts = [as_text(lookup(case.fields, name)) for name in names]
        while texts and not texts[-1]:  # a column that only longer questions fill
            texts.pop()
        return [], texts
    value = lookup(case.fields, names[0])
    if isinstance(value, Mapping):
        keys, texts = list(map(as_text, value)), _item_texts(list(value.values()), case.prompt)
        if set(map(label_key, keys)) <= set(map(label_key, labels)):
            return keys, texts
        # Either the keys name the options, or the values flag the right one.
        is_flagged = set(map(label_key, texts)) <= {"0", "1", "true", "false"}
        return [], keys if is_flagged else texts
    return [], _item_texts(value, case.prompt) if isinstance(value, list) else []


def _item_texts(items: Sequence[Any], prompt: Prompt) -> list[str]:
    """Of objects, the longest member that the prompt shows."""
    if not items or not all(isinstance(item, Mapping) for item in items):
        return list(map(as_text, items))
    members = ([as_text(item.get(key)) for item in items] for key in items[0])
    sent = "\n".join(message.content for message in prompt.messages)
    shown = [texts for texts in members if all(text in sent for text in texts)]
    return max(shown, key=lambda texts: sum(map(len, texts)), default=[])


def _printed(prompt: Prompt, names: Sequence[str], texts: Sequence[str]) -> list[Span]:
    """Where the texts stand: as values of their own, after letters, or within one value."""
    values = [
        (span.name, Span(span.message, *trimmed(prompt.messages[span.message].content, *span[2:4])))
        for span in prompt.fields
        if span.form in VALUE_FORMS
        and any(covers(name, span.name) or covers(span.name, name) for name in names)
    ]
    with suppress(LookupError):
        return _own_values(prompt, values, names, texts)
    lettered = _lettered(prompt, ())
    if [option.text for option in lettered] == texts:
        return [option.span for option in lettered]
    question = question_index(prompt.messages)
    whole = Span(question, 0, len(prompt.messages[question].content))
    for outer in [*(span for _, span in values), whole]:
        with suppress(LookupError):
            return _within(prompt, outer, texts)
    return []


def _own_values(
    prompt: Prompt, values: Sequence[tuple[str, Span]], names: Sequence[str], texts: Sequence[str]
) -> list[Span]:
    # From the end, because a label that is printed from the same field comes before its text.
    left = [(name, _text(prompt, span), span) for name, span in values]
    spans = []
    for at, text in reversed(list(enumerate(texts))):
        alike = [each for each in left if each[1] == text]
        found = [each for each in alike if len(names) == 1 or covers(each[0], names[at])][-1]
        spans.append(found[2])
        left = left[: left.index(found)] if len(names) == 1 else [e for e in left if e != found]
    return spans[::-1]


def _within(prompt: Prompt, outer: Span, texts: Sequence[str]) -> list[Span]:
    """The last place in which the texts stand in order, since a question may quote them first."""
    content, end, spans = prompt.messages[outer.message].content, outer.end, []
    for text in reversed(texts):
        spellings = "|".join(map(re.escape, {text, escape(text), escape(text, True)}))
        pattern = re.compile(rf"(?<![0-9A-Za-z])(?:{spellings})(?![0-9A-Za-z])")
        found = [each for each in pattern.finditer(content, outer.start, end) if each[0]][-1]
        spans.append(Span(outer.message, *found.span()))
        end = found.start()
    return spans[::-1]


def _lettered(prompt: Prompt, labels: Sequence[str]) -> tuple[Option, ...]:
    """The question's last list whose letters could be answers."""
    known = {label_key(label): label for label in labels}
    if known and not any(len(key) == 1 for key in known):
        return ()
    for layout in _LAYOUTS:
        for options in reversed(list(_lists(prompt, layout, labels))):
            if not known or label_key(options[0].label) in known:
                return tuple(
                    option._replace(label=known.get(label_key(option.label), option.label))
                    for option in options
                )
    return ()


def _lists(
    prompt: Prompt, layout: re.Pattern[str], labels: Sequence[str]
) -> Iterator[list[Option]]:
    message = question_index(prompt.messages)
    text = "\n" + prompt.messages[message].content  # so every position in it is one too many
    start = max((span.end for span in prompt.examples if span.message == message), default=0)
    orders = _ALPHABETS | {label: tuple(labels) for label in labels[:1] if label.isdigit()}
    runs: list[list[re.Match[str]]] = []
    for mark in layout.finditer(text, start):
        order = orders[runs[-1][0][1]][len(runs[-1]) :] if runs else ()
        if order and mark[1] == order[0]:
            runs[-1].append(mark)
        elif mark[1] in orders:
            runs.append([mark])
    for marks in runs:
        # `A:` and `B:` alone may be two speakers.
        if len(marks) < (3 if marks[0][0].rstrip().endswith(":") and not labels else 2):
            continue
        values = {s.start + 1: s.end + 1 for s in prompt.fields if s.message == message}
        # Any text may hold a numbered list. Options are one that the template numbers.
        if marks[0][1].isdigit() and not all(mark.end() in values for mark in marks):
            continue
        last = marks[-1].end()
        ends = [mark.start() for mark in marks[1:]] + [line_end(text, values.get(last, last) - 1)]
        ranges = [trimmed(text, mark.end(), end) for mark, end in zip(marks, ends, strict=True)]
        if all(start < end for start, end in ranges):
            yield [
                Option(mark[1], text[start:end], Span(message, start - 1, end - 1))
                for mark, (start, end) in zip(marks, ranges, strict=True)
            ]


def _text(prompt: Prompt, span: Span) -> str:
    return prompt.messages[span.message].content[span.start : span.end]
