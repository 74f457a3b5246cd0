"""Finds a log's recorded variables in the text that was sent. In doubt, it finds nothing."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from unhint.core import Fields, as_text
from unhint.patterns import lazy_pattern
from unhint.prompt.field_names import ROW, member_name
from unhint.prompt.json_members import escape, find_objects
from unhint.prompt.labels import UNSPACED
from unhint.prompt.spans import FieldSpan, Form

_DISTINCTIVE_LENGTH = 16
_UNSPACED_DISTINCTIVE_LENGTH = 8
_MAX_OCCURRENCES = 50
_MAX_DEPTH = 6
_CONTEXT = 80
_ANCHOR_LENGTHS = (16, 8, 4)
_AGREEMENT = 0.9
_LETTER = lazy_pattern(r"[^\W\d_]")
_NAMED_BEFORE = lazy_pattern(
    r"(?:([\w -]+)[*\"]*\s?[:：=][*]*\s*\"?|^#+ ([\w -]+)\s+|<([\w-]+)>\s*)\Z", re.MULTILINE
)
_MARKED_BEFORE = lazy_pattern(r"(?:[:：][*]*\s+|^#+ .*\n\s*|<[\w-]+>\s*|\A)\Z", re.MULTILINE)
_ENDS_LINE = lazy_pattern(r"[ \t\r]*(?:\n|</|\Z)")


class Stretch(NamedTuple):
    """Text of a message that is no example."""

    message: int
    offset: int
    text: str


class Hit(NamedTuple):
    stretch: Stretch
    start: int
    end: int
    form: Form

    def before(self, length: int) -> str:
        return self.stretch.text[max(0, self.start - length) : self.start]

    def after(self, length: int) -> str:
        return self.stretch.text[self.end : self.end + length]


class Anchor(NamedTuple):
    """Template text that stands right before or after a variable. Empty: the message's edge."""

    side: str
    text: str


class Habit(NamedTuple):
    """What the cases together show about one variable."""

    anchors: frozenset[Anchor]
    usual: bool  # whether most cases print it
    # Its values that also stand in cases where it has another, such as labels in instructions.
    common: frozenset[str]


Sample = Sequence[tuple[Sequence[Stretch], Mapping[str, list[str]]]]


def texts_of(variables: Fields, parent: str = ROW, depth: int = 0) -> dict[str, list[str]]:
    """Each variable's text under its dotted name. A list has a text for each item."""
    texts: dict[str, list[str]] = {}
    for key, value in variables.items():
        name = member_name(parent, key)
        items: list[Any] = value if isinstance(value, list) else [value]
        for item in items:
            if isinstance(item, Mapping):
                inner = texts_of(item, name, depth + 1) if depth < _MAX_DEPTH else {}
                for member, found in inner.items():
                    texts.setdefault(member, []).extend(found)
            elif not isinstance(item, list) and (text := _spelt(item)):
                texts.setdefault(name, []).append(text)
    return texts


def locate(
    stretches: Sequence[Stretch],
    texts: Mapping[str, list[str]],
    habits: Mapping[str, Habit],
    variables: Fields,
) -> tuple[FieldSpan, ...]:
    claims = [(span.start - span.end, 0, span) for span in _dumped(stretches, variables)]
    for name, values in texts.items():
        for strength, hit in _claims(stretches, name, values, habits.get(name)):
            message, offset, _ = hit.stretch
            span = FieldSpan(name, message, offset + hit.start, offset + hit.end, hit.form)
            claims.append((hit.start - hit.end, -strength, span))
    # A value that also stands inside a longer one is part of the longer.
    spans: list[FieldSpan] = []
    for *_, span in sorted(claims):
        at = bisect_left(spans, (span.message, span.start), key=lambda s: (s.message, s.start))
        if not any(other.span.overlaps(span.span) for other in spans[max(0, at - 1) : at + 1]):
            spans.insert(at, span)
    return tuple(spans)


def learn_habit(name: str, sample: Sample) -> Habit | None:
    """None where the variable never varies, so that agreement shows nothing."""
    cases = [(stretches, texts[name]) for stretches, texts in sample if name in texts]
    if len({tuple(values) for _, values in cases}) < 2:
        return None
    votes: Counter[Anchor] = Counter()
    printed = 0
    for stretches, values in cases:
        hits = _hits(stretches, values[0])
        printed += bool(hits)
        if len(values) == 1:
            votes.update({anchor for hit in hits for anchor in _anchors(hit, stretches)})
    common = {
        value
        for value in {value for _, values in cases for value in values}
        if (others := [stretches for stretches, values in cases if value not in values])
        and all(any(value in stretch.text for stretch in other) for other in others)
    }
    anchors = {anchor for anchor, count in votes.items() if count >= _AGREEMENT * len(cases)}
    return Habit(frozenset(anchors), printed >= _AGREEMENT * len(cases), frozenset(common))


def is_distinctive(value: str) -> bool:
    """Whether the value is too long to stand in a prompt by chance."""
    if UNSPACED.search(value, 0, _DISTINCTIVE_LENGTH):
        return len(value) >= _UNSPACED_DISTINCTIVE_LENGTH
    words = " " in value or "\n" in value
    return len(value) >= (_DISTINCTIVE_LENGTH if words else 2 * _DISTINCTIVE_LENGTH)


def _dumped(stretches: Sequence[Stretch], variables: Fields) -> Iterator[FieldSpan]:
    """The variables that were printed whole as JSON objects, however those were laid out."""
    objects = {name: value for name, value in variables.items() if isinstance(value, dict)}
    for message, offset, text in stretches if objects else ():
        for start, end, found in find_objects(text):
            for name in (name for name, value in objects.items() if value == found):
                yield FieldSpan(name, message, offset + start, offset + end, "json")


def _claims(
    stretches: Sequence[Stretch], name: str, values: list[str], habit: Habit | None
) -> Iterator[tuple[int, Hit]]:
    """The places where the variable was printed, each with the strength of the reason."""
    found = [_hits(stretches, value) for value in values]
    listed = len(values) > 1 and all(found)
    for value, hits in zip(values, found, strict=True):
        common = habit is not None and value in habit.common
        for hit in hits:
            if habit and any(_holds(anchor, hit, stretches) for anchor in habit.anchors):
                yield 3, hit
            elif common:
                continue
            elif _is_named(hit, name):
                yield 3, hit
            elif listed and (len(hits) == 1 or _ends_line(hit) or is_distinctive(value)):
                yield 2, hit
            elif len(values) == 1 and is_distinctive(value):
                if habit is None or habit.usual or _stands_alone(hit):
                    yield 1, hit
            elif len(values) == len(hits) == 1 and " " in value and _stands_alone(hit):
                yield 0, hit


def _spelt(value: Any) -> str:
    return str(value) if isinstance(value, float) else as_text(value)


def _hits(stretches: Sequence[Stretch], value: str) -> list[Hit]:
    for spelling in _spellings(value):
        if hits := list(islice(_occurrences(stretches, *spelling), _MAX_OCCURRENCES)):
            return hits
    return []


def _spellings(value: str) -> Iterator[tuple[str, Form]]:
    yield value, "text"
    if value.endswith(".0") and value[:-2].isdigit():
        yield value[:-2], "text"  # as JavaScript prints it
    if value.isascii() and value.isprintable() and '"' not in value and "\\" not in value:
        return  # JSON spells it the same
    for escaped in dict.fromkeys([escape(value), escape(value, ascii_only=True)]):
        if escaped != value:
            yield escaped, "escaped"


def _occurrences(stretches: Sequence[Stretch], value: str, form: Form) -> Iterator[Hit]:
    for stretch in stretches:
        text = stretch.text
        start = text.find(value)
        while start >= 0:
            end = start + len(value)
            before, after = text[max(0, start - 2) : start], text[end : end + 2]
            if not _runs_on(value[0], before[::-1]) and not _runs_on(value[-1], after):
                yield Hit(stretch, start, end, form)
            start = text.find(value, end)


def _runs_on(edge: str, beyond: str) -> bool:
    """Whether a word or a number goes on past the value's edge: `ship` in `no_ship`, 7 in 0.7."""
    if not beyond or not edge.isalnum() or UNSPACED.match(edge) or UNSPACED.match(beyond):
        return False
    if beyond[0].isalnum() or beyond[0] == "_":
        return True
    return edge.isdigit() and beyond[0] in ".,-:/" and beyond[1:].isdigit()


def _anchors(hit: Hit, stretches: Sequence[Stretch]) -> Iterator[Anchor]:
    """The text beside the hit, where that stands nowhere else and so fixes the place."""
    for length in _ANCHOR_LENGTHS:
        for side, text in (("before", hit.before(length)), ("after", hit.after(length))):
            if not text or (_LETTER.search(text) and _stands_once(text, stretches)):
                yield Anchor(side, text)


def _holds(anchor: Anchor, hit: Hit, stretches: Sequence[Stretch]) -> bool:
    """Whether this anchor, learnt from other cases, is among the hit's own."""
    side, text = anchor
    length = next(length for length in reversed(_ANCHOR_LENGTHS) if length >= len(text))
    beside = hit.before(length) if side == "before" else hit.after(length)
    return beside == text and (not text or _stands_once(text, stretches))


def _stands_once(text: str, stretches: Sequence[Stretch]) -> bool:
    return sum(stretch.text.count(text) for stretch in stretches) == 1


def _is_named(hit: Hit, name: str) -> bool:
    """Whether the variable's own name is the label, key, heading or tag before the hit."""
    key = _letters(name.rpartition(".")[2])
    before = hit.before(_CONTEXT)
    if not key or key not in _letters(before):
        return False
    marker = _NAMED_BEFORE.search(before)
    named = marker is not None and _letters("".join(marker.groups(""))) == key
    # `Verdict: ship, no_ship or investigate` lists the answers, and is not this case's.
    return named and (_ends_line(hit) or before.rstrip().endswith(('"', '":')))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _ends_line(hit: Hit) -> bool:
    return _ENDS_LINE.match(hit.stretch.text, hit.end) is not None


def _stands_alone(hit: Hit) -> bool:
    return _ends_line(hit) and _MARKED_BEFORE.search(hit.before(_CONTEXT)) is not None
