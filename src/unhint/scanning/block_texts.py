"""Each block's text in each case."""

from collections import Counter
from collections.abc import Sequence

from unhint.prompt.blocks.block import Block
from unhint.prompt.blocks.fields import field_leaves
from unhint.prompt.blocks.find import find_block, list_blocks, question_outline
from unhint.prompt.spans import Prompt

PROBES = 100  # prompts in which sections and labelled lines are looked for
MAX_PARTS = 50


def block_texts(
    prompts: Sequence[Prompt], declared: Sequence[str]
) -> tuple[dict[str, list[str]], set[str]]:
    """The texts, empty where a case lacks the block, and the names of those that are evidence."""
    fields = dict.fromkeys(
        name for prompt in prompts for name, is_leaf in field_leaves(prompt).items() if is_leaf
    )
    texts: dict[str, list[str]] = {}
    evidence = set()
    for name in [*fields, *_parts(prompts)]:
        blocks = [find_block(prompt, name) for prompt in prompts]
        column = [block.text if block else "" for block in blocks]
        if name not in fields and (len(set(column)) == 1 or column in texts.values()):
            continue
        held = [(prompt, block) for prompt, block in zip(prompts, blocks, strict=True) if block]
        standings = {_standing(prompt, block, declared) for prompt, block in held[:PROBES]}
        # What a block that holds the evidence predicts says nothing of the rest of it.
        if "around" not in standings:
            texts[name] = column
        if standings == {"inside"}:
            evidence.add(name)
    return texts, evidence


def _parts(prompts: Sequence[Prompt]) -> list[str]:
    """Sections and the like, where the fields alone do not show how a case's text is divided."""
    counts = Counter(
        block.name
        for prompt in prompts[:: max(1, len(prompts) // PROBES)]
        if question_outline(prompt)
        for block in list_blocks(prompt)
        if block.kind != "field"
    )
    return [name for name, count in counts.most_common(MAX_PARTS) if count > 1]


def _standing(prompt: Prompt, block: Block, declared: Sequence[str]) -> str:
    found = [each for name in declared if (each := find_block(prompt, name))]
    regions = [region for each in found for region in each.regions]
    if all(any(outer.span.holds(region.body) for outer in regions) for region in block.regions):
        return "inside"
    is_around = any(outer.span.holds(region.body) for outer in block.regions for region in regions)
    return "around" if is_around else "apart"
