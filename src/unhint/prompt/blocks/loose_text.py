"""Names for text that no heading, tag, label or field marks out."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from unhint.core import Span
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.outline import Outline, live_outlines
from unhint.prompt.blocks.structure import BLANK, FIELD, LINE, Part, has_field, with_owners
from unhint.prompt.sentence_ends import split_sentences
from unhint.prompt.spans import Prompt, Range, between, trimmed

REST_OF = "rest of "
_PLACES = {
    "paragraph": ("first paragraph", "middle paragraphs", "last paragraph"),
    "line": ("first line", "middle lines", "last line"),
    "sentence": ("first sentence", "middle sentences", "last sentence"),
}
PLACE_NAMES = frozenset(name for names in _PLACES.values() for name in names)

_PARAGRAPH = lazy_pattern(r"\S[^\n]*(?:\n[^\S\n]*\S[^\n]*)*")
_WORD = lazy_pattern(r"\w")
_NAME_WORDS = 6
_NAME_LENGTH = 40

Named = dict[str, list[Range]]


def quoted_text(outline: Outline) -> Named:
    """The template's own prose, each run of lines named by its opening words in quotes."""
    # Without a template, only the closing that all cases share is known to be its prose.
    unknown = ((0, len(outline.text) - outline.closing),) if outline.closing else ()
    return _quoted_text(outline.text, outline.parts(), (*outline.examples, *unknown))


def known_prose(prompt: Prompt) -> dict[str, list[Span]]:
    """The prose that is known to be the template's. A name means the last message that has it."""
    return {
        name: [outline.span(*found) for found in ranges]
        for outline in (live_outlines(prompt) if prompt.templated or prompt.closing else ())
        if prompt.templated or outline.closing
        for name, ranges in quoted_text(outline).items()
    }


@lru_cache(maxsize=64)
def _quoted_text(text: str, parts: tuple[Part, ...], skipped: tuple[Range, ...]) -> Named:
    taken = list(skipped)
    for part in parts:
        if part.kind == "fence" or (
            part.kind == "label" and not has_field(text, part.start, part.end)
        ):
            taken.append((part.start, part.end))
        else:
            taken += [(part.start, part.body_start), (part.body_end, part.end)]
    runs: list[Range] = []
    for start, end in _prose(text, between(taken, 0, len(text))):
        gap = text[runs[-1][1] : start] if runs else FIELD
        if gap.isspace() and gap.count("\n") < 2:
            start = runs.pop()[0]
        runs.append((start, end))
    named: Named = {}
    for start, end in runs:
        opening = " ".join(text[start : min(end, start + 200)].split()[:_NAME_WORDS])
        named.setdefault(f'"{opening[:_NAME_LENGTH].rstrip()}"', []).append((start, end))
    return named


def _prose(text: str, stretches: Sequence[Range]) -> Iterator[Range]:
    """The lines with no field, and the whole sentences with none on the other lines."""
    for start, end in _matches(LINE, text, stretches):
        if not has_field(text, start, end):
            if _WORD.search(text, start, end):
                yield start, end
            continue
        line = text[start:end].replace(BLANK, FIELD)
        for first, last in split_sentences(line):
            sentence = line[first:last]
            if FIELD not in sentence and sentence[-1] in ".!?。！？" and _WORD.search(sentence):
                yield start + first, start + last


def placed_text(outline: Outline, *, whole_lines: bool = False) -> Named:
    """Text outside every part, named by place. First and last stay put as the count varies."""
    text = outline.text
    taken = [*outline.examples, *((p.start, p.end) for p in outline.parts() if p.kind != "fence")]
    stretches = between(taken, 0, len(text) - outline.closing)
    unit, pieces = "paragraph", list(_matches(_PARAGRAPH, text, stretches))
    if len(pieces) == 1:
        unit, pieces = "line", list(_matches(LINE, text, stretches))
    if pieces == [trimmed(text, 0, len(text))] and not (outline.values or whole_lines):
        unit, pieces = "sentence", list(split_sentences(text))
    groups = (pieces[:1], _joined(text, pieces[1:-1]), pieces[1:][-1:])
    return {name: group for name, group in zip(_PLACES[unit], groups, strict=True) if group}


def rests(outline: Outline, owner: str | None = None) -> Named:
    """What a part holds besides the parts inside it. `owner` names the outline as a whole."""
    parts = [part for part in outline.parts() if part.kind != "fence"]
    if owner is not None:
        size = len(outline.text)
        parts.insert(0, Part(owner, "tag", 0, size, 0, size))
    children: dict[Part, list[Range]] = {}
    for part, holder in with_owners(parts):
        if holder:
            children.setdefault(holder, list(outline.examples)).append((part.start, part.end))
    named: Named = {}
    for part, taken in children.items():
        left = (
            trimmed(outline.text, *gap) for gap in between(taken, part.body_start, part.body_end)
        )
        named.setdefault(REST_OF + part.name, []).extend(gap for gap in left if gap[0] < gap[1])
    return named


def _matches(pattern: re.Pattern[str], text: str, stretches: Sequence[Range]) -> Iterator[Range]:
    for start, end in stretches:
        for match in pattern.finditer(text, start, end):
            yield trimmed(text, *match.span())


def _joined(text: str, pieces: Sequence[Range]) -> list[Range]:
    joined: list[Range] = []
    for start, end in pieces:
        if joined and text[joined[-1][1] : start].isspace():
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
