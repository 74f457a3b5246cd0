"""One real prompt, cut into pieces that are marked by what each turned out to be."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from unhint.core import Image, Message
from unhint.reporting.content import coverage
from unhint.reporting.document import Text, Tone
from unhint.results.effects import Analysis

_EXAMPLES = "examples"  # many messages, which share one badge
LONGEST_PIECE = 1500
KEPT_AT_EACH_END = 500


class Region(NamedTuple):
    start: int
    end: int
    badge: Text


@dataclass(frozen=True)
class Piece:
    text: str
    tint: Tone | None
    marked: bool
    badges: tuple[Text, ...] = ()  # of the blocks that end here
    skipped: int = 0  # characters left out after it


class TintedMessage(NamedTuple):
    role: str
    pieces: list[Piece]
    image: str | None  # only one that the run holds: the page fetches nothing


@dataclass(frozen=True)
class Specimen:
    case: str
    model: str
    stretches: list[tuple[bool, list[TintedMessage]]]  # true for a long stretch of examples
    has_sentence: bool
    examples: Text | None


def tint_prompt(
    specimen: Mapping[str, Any], messages: Sequence[Message], result: Analysis
) -> Specimen:
    case, tinted, model = specimen["case"], [], coverage.headline_model(result)
    marked = coverage.marks(result, model)
    effects = [each for each in result.leading_effects if each.model == model]
    sentences = {one.text for effect in effects for one in effect.sentences if one.case == case}
    sentences = sentences or {effect.text for effect in effects if effect.text}
    for number, message in enumerate(messages):
        blocks = [block for block in specimen["blocks"] if block["message"] == number]
        regions = list(_regions(message.content, blocks, marked))
        marks = [
            (at, at + len(sentence))
            for region in regions
            for sentence in sentences
            if region.badge.tone != "good"
            and (at := message.content.find(sentence, region.start, region.end)) >= 0
        ]
        pieces = list(_pieces(message.content, regions, marks))
        url = message.part.url if isinstance(message.part, Image) else ""
        tinted.append(
            TintedMessage(message.title, pieces, url if url.startswith("data:image/") else None)
        )
    stretches = []
    for quiet, group in groupby(tinted, lambda one: one is not tinted[-1] and _is_example(one)):
        stretch = list(group)
        stretches.append((quiet and len(stretch) > 2, stretch))
    has_sentence = any(piece.marked for one in tinted for piece in one.pieces)
    return Specimen(case, model, stretches, has_sentence, marked.get(_EXAMPLES))


def _is_example(message: TintedMessage) -> bool:
    return not (message.image or any(piece.badges or piece.marked for piece in message.pieces))


def _regions(
    text: str, blocks: Sequence[Mapping[str, Any]], marked: Mapping[str, Text]
) -> Iterator[Region]:
    for block in blocks:
        name, start = block["name"], block["start"]
        if mark := marked.get(name):
            # A badge sits beside a block's last word, not below its trailing blank line.
            end = start + len(text[start : block["end"]].rstrip())
            words = "" if name == _EXAMPLES else f"{name} · {mark.text}"
            yield Region(start, end, Text(words, mark.tone))


def _pieces(
    text: str, regions: Sequence[Region], marks: Sequence[tuple[int, int]]
) -> Iterator[Piece]:
    spans = (*marks, *((region.start, region.end) for region in regions))
    cuts = {0, len(text), *(edge for span in spans for edge in span)}
    for start, end in pairwise(sorted(cuts)):
        around = [region for region in regions if region.start <= start < region.end]
        innermost = min(around, key=lambda region: region.end - region.start, default=None)
        piece = Piece(
            text[start:end],
            innermost.badge.tone if innermost else None,
            any(first <= start < last for first, last in marks),
            tuple(region.badge for region in around if region.end == end and region.badge.text),
        )
        if end - start > LONGEST_PIECE:
            head, skipped = piece.text[:KEPT_AT_EACH_END], end - start - 2 * KEPT_AT_EACH_END
            yield replace(piece, text=head, badges=(), skipped=skipped)
            piece = replace(piece, text=piece.text[-KEPT_AT_EACH_END:])
        yield piece
