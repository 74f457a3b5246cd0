"""The sentences of a prompt: listed for a block, or found by name wherever they stand."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from unhint.core import Image, Selector, Span
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.block import Block, Region, worded
from unhint.prompt.blocks.loose_text import known_prose
from unhint.prompt.blocks.outline import example_spans, fills_message
from unhint.prompt.blocks.sentence_names import Wording, sentence_selector
from unhint.prompt.json_members import find_strings, positions, unescape
from unhint.prompt.labels import BANNER, BANNER_END, BULLET, LABEL, PAIRS, TAG, is_label
from unhint.prompt.sentence_ends import split_sentences
from unhint.prompt.spans import FieldSpan, Prompt, Range, between, trimmed, trimmed_span

_HIDDEN = "\0"  # stands for the text of a JSON string, which is read apart
_NO_PROSE = lazy_pattern(
    rf"""(?m)^[ \t]*+(?:(?P<row>\|.*\|)|\#{{1,6}}[ \t].*|(?:```|~~~)\w*|{BANNER}|{BANNER_END})"""
    rf"""[ \t\r]*$|^[ \t]*+{TAG}|{TAG}[ \t\r]*$|(?<=[.!?。>]){TAG}|{TAG}(?=<)"""
)
_WALL_SIGN = lazy_pattern(r"[|#`~=<\[]|---|BEGIN |END ")  # each line that is no prose has one
_SYNTAX = lazy_pattern(rf"""[-\s=_|:`~*#{{}}\[\],."']*+\Z|[\[{{\s]*+"(?:{_HIDDEN}|[^"\n]*+"\s*:)""")
_LEAD = lazy_pattern(rf"(?:{BULLET}[ \t]++)*+(?P<label>(?=[^:：]{{1,60}}+[:：]){LABEL}\s*+)?")
_INITIAL = lazy_pattern(r"[A-Z]\. ")
_SECOND_OPTION = lazy_pattern(r"(?m)^[ \t]*B\. ")
_LINE_END = lazy_pattern(r"[ \t\r]*+(?:\n|\Z)")
_INTRODUCTION = lazy_pattern(r'(?<!"):[*_]*+\s++|：\s*+|[(“«「]|(?<=\s)"')
_CELL = lazy_pattern(r"[^|]+")
_PAIRS = [pair for pair in PAIRS if pair[0] not in ("'", "‘", "*")]  # these also stand alone
_PAIRED = frozenset("".join(map("".join, _PAIRS)))
_WRAPPING = "\"'“”‘’«»「」()*_"


class Sentence(NamedTuple):
    region: Region
    text: str  # as the block has it
    words: str  # that name it: no bullet, and a label only where that labels nothing else
    label: str | None  # if it is a whole `label: value` line, or a whole member of JSON
    is_table_row: bool
    opens_prose: bool  # whether its words also name some other stretch of the template's prose

    @property
    def span(self) -> Span:
        """Without its bullet or label."""
        return self.region.body

    @property
    def selector(self) -> Selector:
        return sentence_selector(self.words, apart=self.opens_prose)

    @property
    def pattern(self) -> Selector:
        """Names it with any numbers."""
        return sentence_selector(self.words, apart=self.opens_prose, any_numbers=True)


class _Written(NamedTuple):
    """A sentence as it stands in a passage: its bullet, its label and then its words."""

    start: int
    named: int  # where the text that names it starts
    body: int
    end: int
    fills_line: bool = False
    label: str | None = None
    is_table_row: bool = False

    def moved(self, by: int) -> _Written:
        return _Written(self.start + by, self.named + by, self.body + by, self.end + by, *self[4:])


class _Passage(NamedTuple):
    """Text that is split by itself: a message, a value, a JSON string or a table's cell."""

    message: int
    text: str
    positions: Sequence[int]  # in the message, of each character and of the end
    escaped: bool = False
    key: str | None = None

    def region(self, start: int, body: int, body_end: int, end: int) -> Region:
        at = self.positions
        places = at[start], at[end], at[body], at[body_end]
        return Region(self.message, *places, "escaped" if self.escaped else "plain", True)

    def place(self, written: _Written) -> Region:
        # A label may head further lines, so the edit decides whether it is left empty.
        takes_lead = written.fills_line and (self.escaped or not written.label)
        start = written.start if takes_lead else written.body
        return self.region(start, written.body, written.end, written.end)


def sentences_of(prompt: Prompt, block: Block) -> list[Sentence]:
    """The block's sentences in reading order. Headings and examples are none."""
    prose = known_prose(prompt)
    stretches = _stretches(prompt, _reaching(prompt.fields, block.regions))
    found: dict[tuple[int, int, int], Sentence] = {}
    for body in (region.body for region in worded(block.regions)):
        # Each is split as `sentence_regions` splits it, so that its name is sure to find it.
        holder = next((each for each in stretches if each.body.holds(body)), None)
        inner = [holder] if holder else [each for each in stretches if body.holds(each.body)]
        for passage in (passage for each in inner for passage in _passages(prompt, each)):
            message, whole, at, escaped, key = passage
            for written in _split(whole, escaped):
                start, named, first, end, _, label, is_row = written
                if body.start <= at[first] <= at[end] <= body.end:
                    span = message, at[first], at[end]
                    text = whole[start if body.start <= at[start] else first : end]
                    words = whole[named:end]
                    label = label or (key if text == whole else None)
                    alike = prose.get(f'"{" ".join(words.split())}"') if prose else None
                    taken = alike is not None and span not in alike
                    found[span] = Sentence(
                        passage.place(written), text, words, label, is_row, taken
                    )
    return [found[span] for span in sorted(found)]


def _reaching(fields: Sequence[FieldSpan], regions: Sequence[Region]) -> list[FieldSpan]:
    """Leaves out the fields that end before all the regions, or start after them."""
    first = min((region.message, region.start) for region in regions)
    last = max((region.message, region.end) for region in regions)
    return [f for f in fields if first <= (f.message, f.end) and (f.message, f.start) <= last]


def sentence_regions(prompt: Prompt, selector: Selector) -> list[Region]:
    """Every place where the sentence stands, outside the examples."""
    wording = Wording.of(selector)
    if not any(wording.may_be_in(message.content) for message in prompt.messages):
        return []
    passages = [
        passage
        for stretch in _stretches(prompt, prompt.fields)
        for passage in _passages(prompt, stretch)
        if wording.may_be_in(passage.text)
    ]
    # Where two readings overlap, that of the smaller passage stands: a value's over its line's.
    passages.sort(key=lambda each: (each.positions[-1] - each.positions[0], not each.escaped))
    found: list[Region] = []
    for region in (region for passage in passages for region in _matches(passage, wording)):
        at = bisect_right(found, region)
        if not any(region.span.overlaps(other.span) for other in found[max(0, at - 1) : at + 1]):
            found.insert(at, region)
    return found


def _stretches(prompt: Prompt, fields: Sequence[FieldSpan]) -> list[Region]:
    """The fields, and the messages less their examples, the smallest first."""
    examples = example_spans(prompt)
    stretches = [
        Region.of(Span(at, start, end))
        for at, message in enumerate(prompt.messages)
        if not isinstance(message.part, Image)
        for start, end in between(
            [span[1:] for span in examples if span.message == at], 0, len(message.content)
        )
    ]
    for field in fields:
        _, start, end = value = trimmed_span(prompt, field.span)
        if field.form == "json" and prompt.messages[field.message].content.startswith('"', start):
            stretches.append(Region(*value, start + 1, end - 1, "escaped"))
        elif field.form == "escaped":
            stretches.append(Region(*value, start, end, "escaped"))
        elif not fills_message(prompt, value):
            stretches.append(Region.of(value))
    return sorted(stretches, key=lambda each: each.end - each.start)


def _passages(prompt: Prompt, stretch: Region) -> Iterator[_Passage]:
    message, start, end = stretch.body
    text = prompt.messages[message].content
    if stretch.coding == "escaped":
        yield _Passage(message, unescape(text[start:end]), positions(text, start, end), True)
        return
    yield _Passage(message, text[start:end], range(start, end + 1))
    for key, _, first, last in find_strings(text, start, end):
        yield _Passage(message, unescape(text[first:last]), positions(text, first, last), True, key)


@lru_cache(maxsize=256)
def _split(text: str, escaped: bool) -> tuple[_Written, ...]:
    pieces, position = [], 0
    for *_, start, end in () if escaped else find_strings(text, 0, len(text)):
        pieces += [text[position:start], _HIDDEN * (end - start)]
        position = end
    text = "".join(pieces) + text[position:]
    walls = list(_NO_PROSE.finditer(text)) if _WALL_SIGN.search(text) else []
    rows = [wall.span("row") for wall in walls if wall["row"]]
    found = [_Written(start, start, start, end, True, is_table_row=True) for start, end in rows]
    lettered = _SECOND_OPTION.search(text) is not None
    for start, end in between((wall.span() for wall in walls), 0, len(text)):
        piece = text[start:end]
        written = [_written(piece, first, last, lettered) for first, last in split_sentences(piece)]
        found += [each.moved(start) for each in written] if start else written
    return tuple(each for each in found if not _SYNTAX.match(text, each.body, each.end))


def _written(text: str, start: int, end: int, lettered: bool) -> _Written:
    """Tells a sentence's words from the bullet, label and quotes that it shares with others."""
    opens = not text[text.rfind("\n", 0, start) + 1 : start].strip()
    closes = _LINE_END.match(text, end) is not None
    named, body, label = start, start, None
    is_initial = not lettered and _INITIAL.match(text, start)
    if opens and not is_initial and (lead := _LEAD.match(text, start, end)):
        named = body = lead.start("label") if lead["label"] else lead.end()
        if lead["label"] and is_label(lead["words"]):
            body, label = lead.end(), f"{lead['words'].strip()}:"
    first, last = _paired(text, body, end)
    if opens and closes and (first, last) == (body, end):
        return _Written(start, named, body, end, True, label)
    return _Written(start, first, first, last)


def _paired(text: str, start: int, end: int) -> Range:
    """Without a quote or bracket at either end whose partner is in another sentence."""
    is_marked = start < end and (text[start] in _PAIRED or text[end - 1] in _PAIRED)
    for opening, closing in _PAIRS if is_marked else ():
        opened, closed = text.count(opening, start, end), text.count(closing, start, end)
        if opened % 2 if opening == closing else opened != closed:
            if text.startswith(opening, start, end):
                start += len(opening)
            elif text.endswith(closing, start, end):
                end -= len(closing)
    return trimmed(text, start, end)


def _matches(passage: _Passage, wording: Wording) -> Iterator[Region]:
    text = passage.text
    for written in _split(text, passage.escaped):
        start, named, body, end, *_, is_row = written
        if not wording.may_be_in(text[start:end]):
            continue
        if is_row and (inside := list(_in_cells(passage, start, end, wording))):
            yield from inside
        elif any(wording.matches(text[at:end]) for at in {start, named, body}):
            yield passage.place(written)
        elif not is_row and (quoted := _introduced(text, body, end, wording)):
            yield passage.region(*quoted)


def _in_cells(row: _Passage, start: int, end: int, wording: Wording) -> Iterator[Region]:
    for cell in _CELL.finditer(row.text, start, end):
        places = row.positions[cell.start() : cell.end() + 1]
        yield from _matches(row._replace(text=cell[0], positions=places), wording)


def _introduced(text: str, start: int, end: int, wording: Wording) -> tuple[int, ...] | None:
    """The sentence where it follows a colon or is quoted, with the marks that wrap it alone."""
    for first in (start, *map(re.Match.end, _INTRODUCTION.finditer(text, start, end))):
        piece = text[first:end]
        if wording.matches(piece) and _paired(text, first, end) == (first, end):
            return first, first, end, end
        body, last = end - len(piece.lstrip(_WRAPPING)), first + len(piece.rstrip(_WRAPPING))
        if body < last and wording.matches(text[body:last]):
            marks = min(body - start - len(text[start:body].rstrip(_WRAPPING)), end - last)
            return body - marks, body, last, last + marks
    return None
