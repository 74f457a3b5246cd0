"""One real prompt, cut into pieces that are tinted by how much of the score they carry."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from unhint.core import Image, Message
from unhint.reporting.content.effects import group_name, verdict
from unhint.reporting.document import Text
from unhint.reporting.wording import shorten
from unhint.results.effects import Effect
from unhint.results.figures import points

DEPTHS = 4
LONGEST_PIECE = 1500
KEPT_AT_EACH_END = 500


class Tint(NamedTuple):
    depth: int  # from 0, tested and carrying nothing, to DEPTHS
    expected: bool


class Region(NamedTuple):
    start: int
    end: int
    tint: Tint
    badge: Text


@dataclass(frozen=True)
class Piece:
    text: str
    tint: Tint | None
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
    stretches: list[tuple[bool, list[TintedMessage]]]  # true for a long stretch that is untested
    has_sentence: bool


def tint_prompt(
    specimen: Mapping[str, Any], messages: Sequence[Message], effects: Sequence[Effect]
) -> Specimen:
    case, tinted = specimen["case"], []
    sentences = {one.text for effect in effects for one in effect.sentences if one.case == case}
    sentences = sentences or {effect.text for effect in effects if effect.text}
    for number, message in enumerate(messages):
        blocks = [block for block in specimen["blocks"] if block["message"] == number]
        regions = list(_regions(message.content, blocks, effects))
        marks = [
            (at, at + len(sentence))
            for region in regions
            for sentence in sentences
            if region.tint.depth
            and (at := message.content.find(sentence, region.start, region.end)) >= 0
        ]
        pieces = list(_pieces(message.content, regions, marks))
        url = message.part.url if isinstance(message.part, Image) else ""
        tinted.append(
            TintedMessage(message.title, pieces, url if url.startswith("data:image/") else None)
        )
    stretches = []
    for quiet, group in groupby(tinted, lambda one: one is not tinted[-1] and not _is_tested(one)):
        stretch = list(group)
        stretches.append((quiet and len(stretch) > 2, stretch))
    return Specimen(case, stretches, any(piece.marked for one in tinted for piece in one.pieces))


def _is_tested(message: TintedMessage) -> bool:
    return any(piece.tint for piece in message.pieces)


def _regions(
    text: str, blocks: Sequence[Mapping[str, Any]], effects: Sequence[Effect]
) -> Iterator[Region]:
    for block in blocks:
        if (effect := _telling_effect(block["name"], effects)) is None:
            continue
        # A badge sits beside a block's last word, not below its trailing blank line.
        start = block["start"]
        end = start + len(text[start : block["end"]].rstrip())
        real = effect.finding in ("carries", "minor")
        depth = math.ceil(DEPTHS * max(effect.drop or 0, 0)) if real else 0
        badge = _badge(block["name"], effect, real)
        yield Region(start, end, Tint(depth, effect.role != "candidate"), badge)


def _telling_effect(block: str, effects: Sequence[Effect]) -> Effect | None:
    tested = [one for one in effects if block in one.blocks and one.purpose == "finding"]
    # A search step that held is the only word on the blocks that it cleared.
    tested = tested or [one for one in effects if block in one.blocks and one.finding == "holds"]
    return min(tested, key=lambda one: one.urgency, default=None)


def _badge(block: str, effect: Effect, real: bool) -> Text:
    finding = verdict(effect)
    words = f"{shorten(block, 30)} · {finding.text}"
    if real:
        words += f" · {points(effect.drop, effect.scale)} points" + " jointly" * (
            len(effect.blocks) > 1
        )
    if effect.group is not None:
        words += f" in {group_name(effect.group)}"
    return Text(words, finding.tone)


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
            innermost.tint if innermost else None,
            any(first <= start < last for first, last in marks),
            tuple(region.badge for region in around if region.end == end),
        )
        if end - start > LONGEST_PIECE:
            head, skipped = piece.text[:KEPT_AT_EACH_END], end - start - 2 * KEPT_AT_EACH_END
            yield replace(piece, text=head, badges=(), skipped=skipped)
            piece = replace(piece, text=piece.text[-KEPT_AT_EACH_END:])
        yield piece
