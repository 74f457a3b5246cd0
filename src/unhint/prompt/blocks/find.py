"""Finds a prompt's blocks by name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice

from unhint.errors import InputError
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.block import Block, Kind, Region, make_block
from unhint.prompt.blocks.fields import field_leaves, field_regions
from unhint.prompt.blocks.loose_text import (
    PLACE_NAMES,
    REST_OF,
    Named,
    placed_text,
    quoted_text,
    rests,
)
from unhint.prompt.blocks.outline import (
    Outline,
    fills_message,
    live_outlines,
    outline_of,
    value_outline,
)
from unhint.prompt.blocks.structure import Part, has_field
from unhint.prompt.field_names import folded, mixed_fields
from unhint.prompt.spans import SYSTEM_ROLES, FieldSpan, Prompt, Span, question_index, trimmed

__all__ = ["SYSTEM", "Block", "Region", "block_names", "find_block", "list_blocks", "resolve_name"]

SYSTEM = "system"

_MESSAGE = lazy_pattern(r"message ([1-9]\d{0,5})")
_MARKUP = " \t#<>/:：\"'*"
_NAMES_LISTED = 40
_NAMES_AT_EACH_END = 50
_PROMPTS_LISTED = 500


@lru_cache(maxsize=16)  # an edit and its proof ask in turn
def find_block(prompt: Prompt, name: str) -> Block | None:
    """The block of exactly this name; None where the case lacks it or its body is empty."""
    for kind, regions in _readings(prompt, name):
        if block := make_block(prompt, name, kind, regions):
            return block
    return None


def list_blocks(prompt: Prompt) -> list[Block]:
    """The prompt's blocks in reading order, outer before inner."""
    blocks = [block for name in block_names(prompt) if (block := find_block(prompt, name))]
    return sorted(blocks, key=lambda b: (*b.regions[0][:2], -b.regions[0].end))


def block_names(prompt: Prompt) -> list[str]:
    """The names worth offering. A few may turn out to have an empty body."""
    names = [SYSTEM, *(span.name for span in prompt.jinja_blocks)]
    outlines = live_outlines(prompt)
    for outline in outlines:
        names += _ends(part.name for part in outline.parts() if part.name)
        is_system = prompt.messages[outline.message].role in SYSTEM_ROLES
        if outline.closing or (prompt.templated and not is_system):
            names += _outside_parts(outline, quoted_text(outline))
    names += _ends(field_leaves(prompt))
    if question := question_outline(prompt):
        names += _ends(part.name for part in question.parts() if part.name)
        names += placed_text(question)
    turns = [at for at, turn in enumerate(prompt.messages, 1) if turn.role not in SYSTEM_ROLES]
    if not prompt.templated and len(turns) > 1:
        names += [f"message {at}" for at in turns if at != question_index(prompt.messages) + 1]
    return list(dict.fromkeys(names))


def resolve_name(prompts: Iterable[Prompt], name: str) -> str:
    """The block's name as the prompts spell it. Letter case and markup may be left out."""
    prompts = prompts if isinstance(prompts, Sequence) else list(prompts)
    name = name.strip()
    # Most names are settled by the first few cases; a block that few cases have needs them all.
    for sample in (prompts[:_PROMPTS_LISTED], prompts[_PROMPTS_LISTED:]):
        if any(find_block(prompt, name) for prompt in sample):
            return name
        holders = _names_in(sample)
        for is_alike in _likenesses(name):
            alike = [known for known in holders if is_alike(known)]
            if len(alike) > 1 and not _same_text(holders[alike[0]], alike):
                raise InputError(f"'{name}' could be any of these blocks: {', '.join(alike)}")
            if alike:
                return alike[0]
    raise InputError(_unknown(name, list(_names_in(prompts[:_PROMPTS_LISTED]))))


def question_outline(prompt: Prompt) -> Outline | None:
    """The question's outline, unless a template says which of its text is the case's."""
    if not prompt.messages:
        return None
    outline = outline_of(prompt, question_index(prompt.messages))
    if len(outline.values) == 1 and fills_message(prompt, outline.values[0]):
        return value_outline(prompt, outline.values[0])
    return None if prompt.templated else outline


def _readings(prompt: Prompt, name: str) -> Iterator[tuple[Kind, Iterable[Region]]]:
    """What the name may mean, the likeliest first. Each is worked out only if it is reached."""
    if name == SYSTEM:
        systems = [at for at, turn in enumerate(prompt.messages) if turn.role in SYSTEM_ROLES]
        yield "system", [_whole_message(prompt, at) for at in systems]
    yield "field", field_regions(prompt, name)
    yield "jinja", [_jinja_region(prompt, s) for s in prompt.jinja_blocks if s.name == name]
    if name.startswith(REST_OF):
        yield "text", _rest_regions(prompt, name)
    elif kind := _part_kind(name):
        yield kind, _part_regions(prompt, name)
    elif name.startswith('"'):
        for outline in reversed(live_outlines(prompt)):
            yield "text", _named_regions(outline, quoted_text(outline), name)
    elif name in PLACE_NAMES and (question := question_outline(prompt)):
        yield "text", _named_regions(question, placed_text(question), name)
    elif (turn := _MESSAGE.fullmatch(name)) and int(turn[1]) <= len(prompt.messages):
        yield "message", [_whole_message(prompt, int(turn[1]) - 1)]


def _part_kind(name: str) -> Kind | None:
    if name.startswith("#"):
        return "section"
    if name.startswith("<"):
        return "tag"
    return "label" if name.endswith(":") else None


def _part_regions(prompt: Prompt, name: str) -> list[Region]:
    outlines = live_outlines(prompt)
    found = [(o, part) for o in outlines for part in o.parts() if part.name == name]
    if not found and name not in prompt.case_parts:
        word = name.strip(_MARKUP).partition(" ")[0]
        inner = [o for o in _value_outlines(prompt, outlines) if word in o.text]
        return [_part_region(o, part) for o in inner for part in o.parts() if part.name == name]
    # The occurrences that hold the case win over their namesakes in instructions.
    live = [
        (outline, part)
        for outline, part in found
        if has_field(outline.text, part.start, part.end)
        or not (prompt.templated or prompt.messages[outline.message].role in SYSTEM_ROLES)
    ]
    chosen = live if live or name in prompt.case_parts else found
    return [
        _part_region(outline, part) for outline, part in chosen if not _stands_in(outline, part)
    ]


def _stands_in(outline: Outline, part: Part) -> bool:
    """Whether the body is only what the template prints for a missing field."""
    values = outline.values_in(part.body_start, part.body_end)
    return part.body_end - part.body_start == 1 and [v.form for v in values] == ["absent"]


def _value_outlines(prompt: Prompt, outlines: Iterable[Outline]) -> Iterator[Outline]:
    for outline in outlines:
        for value in outline.values:
            if value.form == "text":
                yield value_outline(prompt, value)


def _rest_regions(prompt: Prompt, name: str) -> Iterator[Region]:
    for outline in live_outlines(prompt):
        yield from _named_regions(outline, rests(outline), name)
        for value in outline.values:
            if value.form == "text":
                inner = value_outline(prompt, value)
                yield from _named_regions(inner, rests(inner, value.name), name)


def _part_region(outline: Outline, part: Part) -> Region:
    places = (part.start, part.end, part.body_start, part.body_end)
    start, end, body_start, body_end = map(outline.real, places)
    return Region(outline.message, start, end, body_start, body_end)


def _named_regions(outline: Outline, named: Named, name: str) -> list[Region]:
    real = [(outline.real(start), outline.real(end)) for start, end in named.get(name, ())]
    return [Region(outline.message, start, end, start, end) for start, end in real]


def _whole_message(prompt: Prompt, message: int) -> Region:
    text = prompt.messages[message].content
    return Region(message, 0, len(text), *trimmed(text, 0, len(text)))


def _jinja_region(prompt: Prompt, span: FieldSpan) -> Region:
    """Where the block is just one section, tag or labelled line, its body is that one's."""
    start, end = trimmed(prompt.messages[span.message].content, span.start, span.end)
    parts = value_outline(prompt, Span(span.message, start, end)).parts()
    if parts and (parts[0].start, parts[0].end) == (0, end - start):
        body = (start + parts[0].body_start, start + parts[0].body_end)
        return Region(span.message, start, end, *body)
    return Region(span.message, start, end, start, end)


def _ends(names: Iterable[str]) -> list[str]:
    """A long document may hold thousands of labels. Any can be named; few are worth listing."""
    distinct = list(dict.fromkeys(names))
    del distinct[_NAMES_AT_EACH_END:-_NAMES_AT_EACH_END]
    return distinct


def _outside_parts(outline: Outline, named: Named) -> list[str]:
    """The names whose text lies in no part that is all instruction, and so named already."""
    plain = [p for p in outline.parts() if not has_field(outline.text, p.start, p.end)]
    return [
        name
        for name in _ends(named)
        if not any(part.start <= named[name][0][0] < part.end for part in plain)
    ]


def _names_in(prompts: Iterable[Prompt]) -> dict[str, Prompt]:
    """Each block's name, and the first prompt that has it."""
    holders: dict[str, Prompt] = {}
    for prompt in prompts:
        for name in block_names(prompt):
            if name not in holders and find_block(prompt, name):
                holders[name] = prompt
    return holders


def _likenesses(name: str) -> list[Callable[[str], bool]]:
    """Tests of whether a known name is the one meant, from the strictest to the loosest."""
    spelt, bare = folded(name), folded(name.strip(_MARKUP))
    return [
        lambda known: folded(known) == spelt,
        lambda known: folded(known.strip(_MARKUP)) == bare,
        lambda known: folded(known).endswith("." + spelt) or spelt in mixed_fields(folded(known)),
        lambda known: (
            known.startswith('"') and " " in bare and _share_opening(folded(known[1:-1]), bare)
        ),
    ]


def _share_opening(first: str, second: str) -> bool:
    return first.startswith(second) or second.startswith(first)


def _same_text(prompt: Prompt, names: Sequence[str]) -> bool:
    """`Notes` may be `notes` or `## Notes`; where one holds just the other, it is no matter."""
    blocks = [find_block(prompt, name) for name in names]
    return len({block and block.text for block in blocks}) == 1


def _unknown(name: str, known: Sequence[str]) -> str:
    if not known:
        return f"no case has a block '{name}', nor any other block"
    close = get_close_matches(name, known, n=1)
    advice = f" Did you mean '{close[0]}'?" if close else ""
    listed = ", ".join(islice(known, _NAMES_LISTED))
    more = f" and {len(known) - _NAMES_LISTED} more" if len(known) > _NAMES_LISTED else ""
    return f"no case has a block '{name}'.{advice} The blocks are: {listed}{more}"
