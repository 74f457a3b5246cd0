"""A block, and the stretches of a prompt that it takes up."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from unhint.core import Span
from unhint.patterns import lazy_pattern
from unhint.prompt.json_members import unescape
from unhint.prompt.spans import Prompt

Kind = Literal[
    "field", "section", "tag", "label", "jinja", "system", "message", "text", "sentence",
    "examples", "tool", "call", "result", "image",
]  # fmt: skip

_ESCAPE = lazy_pattern(r"\\.")
_ESCAPED_SPACE = {"\\n": " \n", "\\r": "  ", "\\t": "  "}


class Region(NamedTuple):
    """Dropping removes `start` to `end`. Replacing swaps the body, and keeps its heading."""

    message: int
    start: int
    end: int
    body_start: int
    body_end: int
    # "escaped": inside a JSON string. "json": any other JSON value.
    # "derived": words that the template chose by the field's value.
    coding: Literal["plain", "escaped", "json", "derived"] = "plain"
    is_sentence: bool = False

    @classmethod
    def of(cls, span: Span) -> Region:
        message, start, end = span
        return cls(message, start, end, start, end)

    @property
    def span(self) -> Span:
        return Span(self.message, self.start, self.end)

    @property
    def body(self) -> Span:
        return Span(self.message, self.body_start, self.body_end)


@dataclass(frozen=True, slots=True)
class Block:
    name: str
    kind: Kind
    text: str  # each different body once, one under another
    regions: tuple[Region, ...]


def body_of(prompt: Prompt, region: Region) -> str:
    body = prompt.messages[region.message].content[region.body_start : region.body_end]
    return unescape(body) if region.coding == "escaped" else body


def as_spaced(prompt: Prompt, region: Region) -> str:
    """The region's message. For one in a JSON string, escaped white space is made plain to see."""
    text = prompt.messages[region.message].content
    return _unescaped_space(text) if region.coding == "escaped" else text


@lru_cache(maxsize=4)
def _unescaped_space(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPED_SPACE.get(found[0], found[0]), text)


def runs(prompt: Prompt, regions: Iterable[Region]) -> list[Region]:
    """One message's regions in order, with sentences that follow each other made one."""
    joined: list[Region] = []
    for region in regions:
        last = joined[-1] if joined else None
        both = last and last.is_sentence and region.is_sentence
        if last and both and not as_spaced(prompt, region)[last.end : region.start].strip():
            joined[-1] = last._replace(end=region.end, body_end=region.body_end)
        else:
            joined.append(region)
    return joined


def worded(regions: Iterable[Region]) -> list[Region]:
    """The regions that make up a block's text: its values, or failing those the derived words."""
    regions = list(regions)
    return [region for region in regions if region.coding != "derived"] or regions


def outermost(regions: Iterable[Region]) -> list[Region]:
    regions = list(regions)
    if len(regions) < 2:
        return regions
    kept: list[Region] = []
    for region in sorted(regions, key=lambda r: (r.message, r.start, -r.end, r.is_sentence)):
        if not kept or region.message != kept[-1].message or region.end > kept[-1].end:
            kept.append(region)
    return kept


def make_block(prompt: Prompt, name: str, kind: Kind, regions: Iterable[Region]) -> Block | None:
    """None where no region has a body."""
    bodies: dict[Region, str] = {}
    for region in outermost(regions):
        if (body := body_of(prompt, region)) and not body.isspace():
            bodies[region] = text = body
    if not bodies:
        return None
    if len(bodies) > 1:
        text = "\n".join(dict.fromkeys(map(bodies.__getitem__, worded(bodies))))
    return Block(name, kind, text, tuple(bodies))
