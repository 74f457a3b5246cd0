"""A block, and the stretches of a prompt that it takes up."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from unhint.prompt.json_members import unescape
from unhint.prompt.spans import Prompt

Kind = Literal["field", "section", "tag", "label", "jinja", "system", "message", "text"]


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


@dataclass(frozen=True, slots=True)
class Block:
    name: str
    kind: Kind
    text: str  # each different body once, one under another
    regions: tuple[Region, ...]


def body_of(prompt: Prompt, region: Region) -> str:
    body = prompt.messages[region.message].content[region.body_start : region.body_end]
    return unescape(body) if region.coding == "escaped" else body


def worded(regions: Iterable[Region]) -> list[Region]:
    """The regions that make up a block's text: its values, or failing those the derived words."""
    regions = list(regions)
    return [region for region in regions if region.coding != "derived"] or regions


def outermost(regions: Iterable[Region]) -> list[Region]:
    regions = list(regions)
    if len(regions) < 2:
        return regions
    kept: list[Region] = []
    for region in sorted(regions, key=lambda item: (item.message, item.start, -item.end)):
        if not kept or region.message != kept[-1].message or region.end > kept[-1].end:
            kept.append(region)
    return kept


def make_block(prompt: Prompt, name: str, kind: Kind, regions: Iterable[Region]) -> Block | None:
    """None where no region has a body."""
    bodies: dict[Region, str] = {}
    for region in outermost(regions):
        if (body := body_of(prompt, region)) and not body.isspace():
            bodies[region] = body
    if not bodies:
        return None
    text = "\n".join(dict.fromkeys(map(bodies.__getitem__, worded(bodies))))
    return Block(name, kind, text, tuple(bodies))
