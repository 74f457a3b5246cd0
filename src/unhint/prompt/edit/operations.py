"""An arm's edits of a rendered prompt. Nothing is ever rendered a second time."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from unhint.core import TOOL_PARTS, Image, Message, Part, Request, Selector, Span, ToolArguments
from unhint.errors import InputError
from unhint.prompt.blocks.block import Block, Region, body_of, outermost, worded
from unhint.prompt.blocks.find import select, selected
from unhint.prompt.blocks.outline import Outline, outline_of, value_outline
from unhint.prompt.edit.frames import with_frames, without_members
from unhint.prompt.edit.spacing import sentence_cuts
from unhint.prompt.field_names import covers, joint_members, joint_name, mixed_fields
from unhint.prompt.images import image_named
from unhint.prompt.json_members import decoded, escape, find_strings
from unhint.prompt.spans import USER_ROLES, Prompt, Range, between, merged, question_index
from unhint.prompt.template.values import to_json

_USER_ROLES = frozenset(USER_ROLES)
_ROLE = attrgetter("role")
_POSITION = attrgetter("message", "start", "end", "order")


class Edit(NamedTuple):
    """Puts `text` in place of a range of a message. A turn or image left empty is removed."""

    message: int
    start: int
    end: int
    text: str
    role: str | None = None  # if set, `text` is a new message, to stand before this one
    order: int = 0  # among insertions at one place
    part: Part | None = None  # of the new message
    removes: bool = False  # the message goes, even if it is a tool, a call or a result


def drop(prompt: Prompt, selectors: Iterable[Selector]) -> tuple[Edit, ...]:
    """Removes what is selected, and the labels, headings and tags that this leaves empty."""
    blocks = selected(prompt, selectors)
    return _edits(prompt, blocks, {region: "" for block in blocks for region in block.regions})


def replace(prompt: Prompt, texts: Mapping[Selector, str]) -> tuple[Edit, ...]:
    """Swaps each block's body for another text, under the same heading or label."""
    blocks = {block: text for each, text in texts.items() if (block := select(prompt, each))}
    bodies: dict[Region, str] = {}
    for block, text in blocks.items():
        old = list(dict.fromkeys(body_of(prompt, region) for region in worded(block.regions)))
        # A block in several places takes a line in each, or else stands in the first alone.
        lines = text.split("\n")
        new = dict(zip(old, lines if len(lines) == len(old) else [text], strict=False))
        bodies |= dict.fromkeys(block.regions, "")
        bodies |= {region: new.get(body_of(prompt, region), "") for region in worded(block.regions)}
    return _edits(prompt, list(blocks), bodies)


def apply(request: Request, edits: Iterable[Edit]) -> Request:
    changes: dict[int, list[Edit]] = {}
    added: dict[int, list[Message]] = {}
    for edit in sorted(edits, key=_POSITION):
        if edit.role:
            added.setdefault(edit.message, []).append(Message(edit.role, edit.text, edit.part))
        else:
            changes.setdefault(edit.message, []).append(edit)
    messages: list[Message] = []
    for at, message in enumerate(request.messages):
        messages += added.get(at, ())
        if at not in changes:
            messages.append(message)
        elif new := edited_message(message, changes[at]):
            messages.append(new)
    messages += added.get(len(request.messages), ())
    if not _asks(messages) and _asks(request.messages):
        raise InputError("this edit would leave the prompt with no user message")
    return request.saying(tuple(messages))


def edited_message(message: Message, edits: Sequence[Edit]) -> Message | None:
    """None where nothing is left of it. A tool stays callable, and a call stays answered."""
    if edits[0].removes:
        return None
    role, old, part = message
    text = _edited(old, edits)
    if isinstance(part, Image) and text and not (part := image_named(text)):
        raise InputError("an image can be replaced by another image, but not by text")
    if isinstance(part, ToolArguments) and decoded(old) is not None:
        text = text or "{}"
        if not isinstance(decoded(text), dict):
            raise InputError(f"this edit would leave the call to {part.name} with broken arguments")
    return Message(role, text, part) if text or isinstance(part, TOOL_PARTS) else None


def _asks(messages: Iterable[Message]) -> bool:
    return not _USER_ROLES.isdisjoint(map(_ROLE, messages))


def _edited(text: str, edits: Sequence[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for edit in edits:
        if edit.start < position:
            raise ValueError("two edits overlap")
        pieces += (text[position : edit.start], edit.text)
        position = edit.end
    pieces.append(text[position:])
    return "".join(pieces)


def _edits(
    prompt: Prompt, blocks: Sequence[Block], bodies: Mapping[Region, str]
) -> tuple[Edit, ...]:
    """Gives each region its new body. One whose body is empty is dropped whole."""
    _check_separable(prompt, blocks)
    swaps: list[Edit] = []
    cuts: dict[int, list[Region]] = {}
    for region in outermost(bodies):
        last = swaps[-1] if swaps else None
        straddles = last and last.message == region.message and region.body_start < last.end
        if (body := bodies[region]) and not straddles:
            swaps.append(_swap(prompt, region, body))
        else:
            cuts.setdefault(region.message, []).append(region)
    edits = list(swaps)
    for message, regions in cuts.items():
        text = prompt.messages[message].content
        ranges, complete = sentence_cuts(prompt, [r for r in regions if r.is_sentence])
        ranges += [(r.start, r.end) for r in regions if not r.is_sentence]
        ranges = merged([*_framed(prompt, message, merged(ranges)), *complete])
        if not any(text[start:end].strip() for start, end in between(ranges, 0, len(text))):
            if message == question_index(prompt.messages):
                names = ", ".join(f"'{block.name}'" for block in blocks)
                raise InputError(f"dropping {names} would leave the user's message empty")
            ranges = [(0, len(text))]
        if swapped := [(swap.start, swap.end) for swap in swaps if swap.message == message]:
            ranges = between([*between(ranges, 0, len(text)), *swapped], 0, len(text))
        edits += [Edit(message, *cut, "") for cut in ranges]
    return tuple(sorted(edits, key=_POSITION))


def _swap(prompt: Prompt, region: Region, body: str) -> Edit:
    region = _within_arguments(prompt, region)
    if region.coding == "escaped":
        old = prompt.messages[region.message].content[region.body_start : region.body_end]
        body = escape(body, ascii_only=old.isascii() and not body_of(prompt, region).isascii())
    elif region.coding == "json" and not _is_json(body):
        body = to_json(body)
    return Edit(region.message, region.body_start, region.body_end, body)


def _within_arguments(prompt: Prompt, region: Region) -> Region:
    """A call's arguments must stay JSON, whichever way the text in them was found."""
    _, text, part = prompt.messages[region.message]
    if not isinstance(part, ToolArguments) or region.coding != "plain" or decoded(text) is None:
        return region
    strings = (Span(region.message, *each[2:]) for each in find_strings(text, 0, len(text)))
    return region._replace(
        coding="escaped" if any(s.holds(region.body) for s in strings) else "json"
    )


def _is_json(text: str) -> bool:
    values = decoded(f"[{text}]")
    return values is not None and len(values) == 1


def _framed(prompt: Prompt, message: int, cuts: Sequence[Range]) -> list[Range]:
    """The cuts with their frames. A cut inside a value takes no frame from outside it."""
    outline = outline_of(prompt, message)
    starts = [value.start for value in outline.values]
    outer: list[Range] = []
    inner: dict[int, list[Range]] = {}
    for start, end in cuts:
        at = bisect_right(starts, start) - 1
        if at >= 0 and end <= outline.values[at].end:
            inner.setdefault(at, []).append((start, end))
        else:
            outer.append((start, end))
    result: list[Range] = []
    for at, ranges in inner.items():
        value = outline.values[at]
        whole = [(value.start, value.end)]
        if ranges != whole:
            ranges = _framed_in(value_outline(prompt, value), ranges)
        (outer if ranges == whole else result).extend(ranges)
    return merged([*result, *_framed_in(outline, outer)]) if outer else merged(result)


def _framed_in(outline: Outline, cuts: Sequence[Range]) -> list[Range]:
    places = tuple((outline.place(start), outline.place(end)) for start, end in cuts)
    if not outline.values and decoded(outline.text) is not None:
        framed = without_members(outline.text, places)
    else:
        framed = with_frames(outline.text, outline.parts(), places)
    return [(outline.real(start), outline.real(end)) for start, end in framed]


def _check_separable(prompt: Prompt, blocks: Collection[Block]) -> None:
    """Refuses to change one field where an expression has made one text of it and another."""
    for span in prompt.fields:
        if not span.name.startswith("(") or span.start == span.end:
            continue
        names = [n for b in blocks if b.kind == "field" for n in (b.name, *joint_members(b.name))]
        fields = [] if span.name in names else mixed_fields(span.name)
        named = [field for field in fields if any(covers(name, field) for name in names)]
        if 0 < len(named) < len(fields):
            raise InputError(
                f"'{named[0]}' cannot be changed alone: the template makes one text out of "
                f"{' and '.join(fields)}. Print each in a {{{{ }}}} of its own, or name the block "
                f"'{joint_name(fields)}' for all of them or '{span.name}' for that text alone"
            )
