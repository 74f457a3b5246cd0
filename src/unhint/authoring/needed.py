"""Blocks that carry the score and must stay all the same, since the task is lost without them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from unhint.core import BASELINE
from unhint.results.effects import Effect
from unhint.store.run import Run

_OPTION = re.compile(
    r"(?i)(answer[ _])?(options?|choices?|endings?|distractors?|sol|op)[ _.]?([a-j]|\d+)?"
    r"|answer[ _]?([a-j]|\d+)|[a-j]"
)
_CONTEXT = re.compile(
    r"(?i)(retrieved|retrieval|search)([ _]\w+)?|(context|passage|document|doc|chunk|article)s?"
)
_LONG_CONTEXT = 500  # characters: a remark is shorter


def needed_blocks(run: Run, effects: Sequence[Effect]) -> Iterator[tuple[str, str]]:
    """Each block of these effects that must stay, with the reason."""
    lengths: dict[str, dict[str, int]] = {}
    for arm, case, request in run.requests if effects else ():
        lengths.setdefault(arm, {})[case] = sum(len(each.content) for each in request.messages)
    for effect in effects:
        # Of several blocks that were dropped together, only the name tells.
        alone = len(effect.blocks) == 1
        is_bulk = alone and _is_bulk(lengths[BASELINE], lengths.get(effect.arms.without, {}))
        for block in effect.blocks:
            names = block.strip("#<>: ").split(".")
            if block in run.manifest.evidence:
                yield block, "it is declared as evidence"
            elif any(map(_OPTION.fullmatch, names)):
                yield block, "it is an answer option, and the question needs it"
            elif is_bulk or _CONTEXT.fullmatch(names[-1]):
                yield block, "it is a whole context, which holds what the question needs"
            elif alone and effect.role == "evidence":
                yield block, "it is an answer option or overlaps the evidence"


def _is_bulk(whole: dict[str, int], without: dict[str, int]) -> bool:
    """Whether in most cases the block is long, and the greater part of the prompt."""
    votes = Counter(whole[case] - left > max(left, _LONG_CONTEXT) for case, left in without.items())
    return votes[True] > votes[False]
