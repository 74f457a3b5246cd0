"""Each block's text in each case, and how the block stands to the evidence and the options."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from unhint.core import Span
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.block import Block
from unhint.prompt.blocks.fields import field_leaves, plain_values
from unhint.prompt.blocks.find import find_block, list_blocks, question_outline
from unhint.prompt.blocks.typed_parts import typed_parts
from unhint.prompt.field_names import covers
from unhint.prompt.json_members import find_objects
from unhint.prompt.spans import Prompt, between, question_index

PROBES = 100  # prompts in which sections and labelled lines are looked for
WITNESSES = 10  # prompts in which a block's place is looked at
MAX_PARTS = 50
USUAL_MEMBERS = 10  # an object with more keys than this, most of them rare, is keyed by data

_WORDS = lazy_pattern(r"\w\w")


@dataclass(frozen=True, slots=True)
class BlockTexts:
    texts: dict[str, list[str]]  # without the options; empty where a case lacks the block
    inside: dict[str, set[str]]  # the declared blocks that each lies in
    option_blocks: tuple[str, ...]  # those that hold the options


def block_texts(
    prompts: Sequence[Prompt], declared: Sequence[str], options: Sequence[Sequence[Span]]
) -> BlockTexts:
    plains = list(map(plain_values, prompts))
    leaves = [
        dict.fromkeys(plain, True) if plain else field_leaves(prompt)
        for prompt, plain in zip(prompts, plains, strict=True)
    ]
    fields = _fields(leaves)
    parts = _parts(prompts)
    inside: dict[str, set[str]] = {}
    whole: list[str] = []  # the blocks that are only options
    shared: list[str] = []  # those that hold options and more
    around: list[str] = []
    for name in [*fields, *parts]:
        places: Iterable[int] = range(0, len(prompts), max(1, len(prompts) // PROBES))
        if name in fields:
            places = (at for at, shown in enumerate(leaves) if name in shown)
        found = ((at, block) for at in places if (block := find_block(prompts[at], name)))
        held = list(islice(found, WITNESSES))
        if not held:
            continue
        standings = {
            other: {_standing(prompts[at], block, other) for at, block in held} - {"absent"}
            for other in declared
        }
        inside[name] = {other for other in declared if standings[other] == {"inside"}}
        rests = [(block.text, _without(prompts[at], block, options[at])) for at, block in held]
        if any(rest is not None for _, rest in rests):
            has_more = any(_WORDS.search(text if rest is None else rest) for text, rest in rests)
            (shared if has_more else whole).append(name)
        # What a block that holds the evidence predicts says nothing of the rest of it. A
        # section's rest is a block of its own; a field's, around a declared sentence, is not.
        if not inside[name] and any("around" in each for each in standings.values()):
            if name in fields:
                around.append(name)
            else:
                del inside[name]

    def read(prompt: Prompt, name: str, spans: Sequence[Span]) -> str:
        taken = list(spans) if name in shared else []
        for other in declared if name in around else ():
            if block := find_block(prompt, other):
                taken += [region.body for region in block.regions]
        return _text(prompt, name, taken)

    texts: dict[str, list[str]] = {}
    names = [name for name in inside if name not in whole]
    rows = [
        [plain.get(name, "") for name in names]
        if plain and not (parts or shared or around)
        else [read(prompt, name, spans) for name in names]
        for prompt, plain, spans in zip(prompts, plains, options, strict=True)
    ]
    for name, column in zip(names, map(list, zip(*rows, strict=True)), strict=True):
        if name in fields or not (len(set(column)) == 1 or column in texts.values()):
            texts[name] = column
    return BlockTexts(texts, inside, tuple([n for n in whole if n in fields] or whole or shared))


def _fields(leaves: Sequence[dict[str, bool]]) -> dict[str, None]:
    """The innermost fields, but an object whose keys are the case's own text stays whole."""
    counts = Counter(name for shown in leaves for name, is_leaf in shown.items() if is_leaf)
    owners = {name for shown in leaves[:PROBES] for name, is_leaf in shown.items() if not is_leaf}
    members = defaultdict(list)
    for name in counts:
        if owner := max((each for each in owners if covers(each, name)), key=len, default=None):
            members[owner].append(name)
    names = dict.fromkeys(counts)
    for owner, own in members.items():
        rare = sum(counts[name] <= max(1, len(leaves) / PROBES) for name in own)
        if len(own) > USUAL_MEMBERS and rare > len(own) / 2:
            names = {name: None for name in names if not covers(owner, name)} | {owner: None}
    return names


def _parts(prompts: Sequence[Prompt]) -> list[str]:
    """Sections and the like, where the fields alone do not show how a case's text is divided."""
    counts: Counter[str] = Counter()
    for prompt in prompts[:: max(1, len(prompts) // PROBES)]:
        if question_outline(prompt):
            question = question_index(prompt.messages)
            found = find_objects(prompt.messages[question].content)
            objects = [Span(question, start, end) for start, end, _ in found]
            blocks = [block for block in list_blocks(prompt) if block.kind != "field"]
            unbroken = [block.name for block in blocks if not _cuts_into(block, objects)]
            counts.update(unbroken)
            if len(unbroken) < len(blocks) and not prompt.fields:
                counts[f"message {question + 1}"] += 1  # or the JSON would go unread
        else:
            counts.update({name: 1 for name, _, _ in typed_parts(prompt)})
    return [name for name, count in counts.most_common(MAX_PARTS) if count > 1]


def _cuts_into(block: Block, objects: Sequence[Span]) -> bool:
    return any(
        message == region.message and (start < region.start < end or start < region.end < end)
        for region in block.regions
        for message, start, end in objects
    )


def _text(prompt: Prompt, name: str, taken: Sequence[Span]) -> str:
    if not (block := find_block(prompt, name)):
        return ""
    rest = _without(prompt, block, taken) if taken else None
    return block.text if rest is None else rest


def _without(prompt: Prompt, block: Block, spans: Sequence[Span]) -> str | None:
    """The block's text outside the spans. None where it holds none."""
    pieces, is_cut = [], False
    for region in block.regions:
        start, end = region.body_start, region.body_end
        taken = [span[1:] for span in spans if span.message == region.message]
        left = between(taken, start, end)
        is_cut |= left != [(start, end)]
        pieces += [prompt.messages[region.message].content[slice(*each)] for each in left]
    return "".join(pieces).strip() if is_cut else None


def _standing(prompt: Prompt, block: Block, declared: str) -> str:
    if not (other := find_block(prompt, declared)):
        return "absent"
    if all(
        any(outer.span.holds(region.body) for outer in other.regions) for region in block.regions
    ):
        return "inside"
    is_around = any(
        outer.span.holds(region.body) for outer in block.regions for region in other.regions
    )
    return "around" if is_around else "apart"
