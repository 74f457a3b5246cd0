"""Finds what a selector names in a prompt, and lists its blocks."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from unhint.core import Selector, SelectorKind
from unhint.prompt.blocks.block import Block, Kind, Region, make_block
from unhint.prompt.blocks.fields import field_leaves, field_regions
from unhint.prompt.blocks.loose_text import (
    PLACE_NAMES,
    REST_OF,
    Named,
    known_prose,
    placed_text,
    quoted_text,
    rests,
)
from unhint.prompt.blocks.outline import (
    Outline,
    example_spans,
    example_turns,
    fills_message,
    live_outlines,
    outline_of,
    value_outline,
)
from unhint.prompt.blocks.sentences import sentence_regions, sentences_of
from unhint.prompt.blocks.structure import Part, has_field
from unhint.prompt.blocks.typed_parts import typed_names, typed_regions
from unhint.prompt.spans import (
    SYSTEM_ROLES,
    FieldSpan,
    Prompt,
    question_index,
    trimmed,
    trimmed_span,
)

SYSTEM = "system"
QUESTION = "last user message"
BESIDES = " besides "
MARKUP = " \t#<>/:：\"'*"

_NAMES_AT_EACH_END = 50
_SPEAKERS = {"user turns": "user", "assistant turns": "assistant"}


@lru_cache(maxsize=64)  # an edit and its proof ask in turn
def select(prompt: Prompt, selector: Selector) -> Block | None:
    """What the selector names; None where the case lacks it or its body is empty."""
    for kind, regions in _readings(prompt, selector):
        if regions and (block := make_block(prompt, str(selector), kind, regions)):
            return block
    return None


def selected(prompt: Prompt, selectors: Iterable[Selector]) -> list[Block]:
    return [block for selector in selectors if (block := select(prompt, selector))]


def find_block(prompt: Prompt, name: str) -> Block | None:
    return select(prompt, Selector.parse(name))


def list_blocks(prompt: Prompt) -> list[Block]:
    """The prompt's blocks in reading order, outer before inner."""
    blocks = [block for name in block_names(prompt) if (block := find_block(prompt, name))]
    return sorted(blocks, key=lambda b: (*b.regions[0][:2], -b.regions[0].end))


def block_names(prompt: Prompt) -> list[str]:
    """The names worth offering. A few may turn out to have an empty body."""
    names = [SYSTEM, *typed_names(prompt), *(span.name for span in prompt.jinja_blocks)]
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
    if not prompt.templated:
        names += [*turns_by_speaker(prompt), QUESTION] if prompt.uneven else other_turns(prompt)
    return list(dict.fromkeys(names))


def other_turns(prompt: Prompt) -> dict[str, int]:
    """The name and position of each turn's text, but for the system's and the question."""
    question = question_index(prompt.messages)
    return {
        str(Selector(SelectorKind.TURN, str(at + 1))): at
        for at, turn in enumerate(prompt.messages)
        if at != question and turn.role not in SYSTEM_ROLES and turn.is_prose
    }


def turns_by_speaker(prompt: Prompt) -> dict[str, list[int]]:
    """Where conversations differ in length, a turn's number means little and its speaker more."""
    turns = sorted(set(other_turns(prompt).values()) - example_turns(prompt))
    return {
        name: own
        for name, role in _SPEAKERS.items()
        if (own := [at for at in turns if prompt.messages[at].role == role])
    }


def message_block(prompt: Prompt, at: int) -> Block | None:
    """Any whole message, named so that `select` finds it again if it is a turn or the question."""
    is_question = prompt.uneven and at == question_index(prompt.messages)
    name = QUESTION if is_question else str(Selector(SelectorKind.TURN, str(at + 1)))
    return make_block(prompt, name, "message", [_whole_message(prompt, at)])


def question_outline(prompt: Prompt) -> Outline | None:
    """The question's outline, unless a template says which of its text is the case's."""
    if not (messages := prompt.messages):
        return None
    at = question_index(messages)
    if prompt.templated:
        text = messages[at].content
        first, last = trimmed(text, 0, len(text))
        if not any(each.start <= first and last <= each.end for each in prompt.fields):
            return None  # no value can fill it, which is quicker told than its outline
    outline = outline_of(prompt, at)
    if len(outline.values) == 1 and fills_message(prompt, outline.values[0]):
        return value_outline(prompt, outline.values[0])
    return None if prompt.templated else outline


def _readings(prompt: Prompt, selector: Selector) -> Iterator[tuple[Kind, Iterable[Region]]]:
    """What it may mean, the likeliest first. Each is worked out only if it is reached."""
    name = str(selector)
    if selector.kind is SelectorKind.BLOCK and BESIDES + '"' in name:
        yield "text", _other_sentences(prompt, name)
        return
    if name == SYSTEM:
        systems = [at for at, turn in enumerate(prompt.messages) if turn.role in SYSTEM_ROLES]
        yield "system", [_whole_message(prompt, at) for at in systems]
    yield "field", field_regions(prompt, name)
    yield "jinja", [_jinja_region(prompt, s) for s in prompt.jinja_blocks if s.name == name]
    if selector.kind is SelectorKind.SENTENCE:
        yield "text", map(Region.of, known_prose(prompt).get(name, ()))
        yield "sentence", sentence_regions(prompt, selector)
        for outline in reversed([] if prompt.templated else live_outlines(prompt)):
            yield "text", _named_regions(outline, quoted_text(outline), name)
    elif selector.kind is SelectorKind.TURN:
        at = int(selector.text) - 1
        is_lacking = prompt.uneven and name not in other_turns(prompt)
        if at < len(prompt.messages) and not is_lacking:
            yield "message", [_whole_message(prompt, at)]
    elif name == QUESTION and prompt.messages:
        yield "message", [_whole_message(prompt, question_index(prompt.messages))]
    elif name in _SPEAKERS:
        yield (
            "message",
            [_whole_message(prompt, at) for at in turns_by_speaker(prompt).get(name, ())],
        )
    elif selector.kind is SelectorKind.EXAMPLES:
        yield "examples", (Region.of(trimmed_span(prompt, s)) for s in example_spans(prompt))
    elif name.startswith(("tool:", "call:", "result:", "image ")) and not name.endswith(":"):
        yield typed_regions(prompt, name)
    elif name.startswith(REST_OF):
        yield "text", _rest_regions(prompt, name)
    elif kind := _part_kind(name):
        yield kind, _part_regions(prompt, name)
    elif name in PLACE_NAMES and (question := question_outline(prompt)):
        yield "text", _named_regions(question, placed_text(question), name)


def _other_sentences(prompt: Prompt, name: str) -> list[Region]:
    """`notes besides "One." besides "Two."`: a block's sentences but for those named."""
    outer, *named = name.split(BESIDES + '"')
    blocks = selected(prompt, (Selector.parse(f'"{each}') for each in named))
    kept = [region.span for block in blocks for region in block.regions]
    whole = find_block(prompt, outer)
    sentences = sentences_of(prompt, whole) if whole else []
    return [each.region for each in sentences if not any(map(each.span.overlaps, kept))]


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
        word = name.strip(MARKUP).partition(" ")[0]
        inner = [o for _, o in _value_outlines(prompt, outlines) if word in o.text]
        return [o.region(part) for o in inner for part in o.parts() if part.name == name]
    # The occurrences that hold the case win over their namesakes in instructions.
    live = [
        (outline, part)
        for outline, part in found
        if has_field(outline.text, part.start, part.end)
        or not (prompt.templated or prompt.messages[outline.message].role in SYSTEM_ROLES)
    ]
    chosen = live if live or name in prompt.case_parts else found
    return [outline.region(part) for outline, part in chosen if not _stands_in(outline, part)]


def _stands_in(outline: Outline, part: Part) -> bool:
    """Whether the body is only what the template prints for a missing field."""
    values = outline.values_in(part.body_start, part.body_end)
    return part.body_end - part.body_start == 1 and [v.form for v in values] == ["absent"]


def _value_outlines(prompt: Prompt, outlines: Iterable[Outline]) -> list[tuple[str, Outline]]:
    values = (value for outline in outlines for value in outline.values if value.form == "text")
    return [(value.name, value_outline(prompt, value)) for value in values]


def _rest_regions(prompt: Prompt, name: str) -> Iterator[Region]:
    outlines = live_outlines(prompt)
    for owner, outline in (
        *((None, each) for each in outlines),
        *_value_outlines(prompt, outlines),
    ):
        yield from _named_regions(outline, rests(outline, owner), name)


def _named_regions(outline: Outline, named: Named, name: str) -> list[Region]:
    return [Region.of(outline.span(*found)) for found in named.get(name, ())]


def _whole_message(prompt: Prompt, message: int) -> Region:
    text = prompt.messages[message].content
    return Region(message, 0, len(text), *trimmed(text, 0, len(text)))


def _jinja_region(prompt: Prompt, span: FieldSpan) -> Region:
    """Where the block is just one section, tag or labelled line, its body is that one's."""
    whole = trimmed_span(prompt, span.span)
    outline = value_outline(prompt, whole)
    regions = [outline.region(part) for part in outline.parts()[:1]]
    return regions[0] if regions and regions[0].span == whole else Region.of(whole)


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
