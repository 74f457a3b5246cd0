"""The blocks that are no prose of a turn: tools, their calls and results, and images."""

from collections.abc import Iterator

from unhint.core import Image, Span, ToolArguments, ToolDescription, ToolResult
from unhint.prompt.blocks.block import Kind, Region
from unhint.prompt.blocks.fields import member_regions
from unhint.prompt.blocks.outline import example_turns
from unhint.prompt.field_names import covers, member_name
from unhint.prompt.json_members import decoded, member_names
from unhint.prompt.spans import Prompt, trimmed_span

_KINDS: dict[type, Kind] = {
    ToolDescription: "tool",
    ToolArguments: "call",
    ToolResult: "result",
    Image: "image",
}
_MEMBERS_LISTED = 50


def typed_parts(prompt: Prompt) -> Iterator[tuple[str, Kind, Span]]:
    """Each part's name, and its text. The examples' are left alone."""
    images, examples = 0, example_turns(prompt)
    for at, message in enumerate(prompt.messages):
        kind = _KINDS.get(type(message.part))
        if kind and at not in examples:
            images += kind == "image"
            name = f"image {images}" if kind == "image" else message.title
            yield name, kind, trimmed_span(prompt, Span(at, 0, len(message.content)))


def typed_regions(prompt: Prompt, name: str) -> tuple[Kind, list[Region]]:
    """All the parts of that name, or a member of those that are JSON: `result:lookup.status`."""
    found: Kind = "result"
    regions: list[Region] = []
    for own, kind, span in typed_parts(prompt):
        if own == name or (kind in ("call", "result") and covers(own, name)):
            found, value = kind, _json_in(prompt, span)
            if own != name:
                regions += member_regions(prompt, span, own, name)
            elif kind == "call" and isinstance(value, dict):  # which must stay an object
                for key in value:
                    regions += member_regions(prompt, span, own, member_name(own, key))
            else:
                regions.append(Region.of(span))
    return found, regions


def typed_names(prompt: Prompt) -> list[str]:
    """The parts, and then the innermost members of those that are JSON."""
    parts = list(typed_parts(prompt))
    members = {
        name: None
        for own, kind, span in parts
        if kind in ("call", "result")
        for value in [_json_in(prompt, span)]
        for item in (value if isinstance(value, list) else [value])
        for name, is_leaf in member_names(item, own)
        if is_leaf
    }
    return [*dict.fromkeys(name for name, _, _ in parts), *list(members)[:_MEMBERS_LISTED]]


def _json_in(prompt: Prompt, span: Span) -> object:
    return decoded(prompt.messages[span.message].content[span.start : span.end])
