"""What must stay even if it holds a hint, since the task is lost without it."""

import re
from collections import Counter
from collections.abc import Sequence

from unhint.authoring.repairing.rows import text_after
from unhint.core import Selector, SelectorKind
from unhint.prompt.blocks.find import find_block, select, selected
from unhint.prompt.blocks.names import resolve_name
from unhint.prompt.blocks.options import is_options
from unhint.prompt.edit.operations import Edit
from unhint.sources.options import options_of
from unhint.sources.suite import Case, Suite

_OPTION = re.compile(
    r"(?i)(answer[ _])?(options?|choices?|endings?|distractors?|sol|op)[ _.]?([a-j]|\d+)?"
    r"|answer[ _]?([a-j]|\d+)|[a-j]"
)
_CONTEXT = re.compile(
    r"(?i)(retrieved|retrieval|search)([ _]\w+)?|(context|passage|document|doc|chunk|article)s?"
)
_LONG_CONTEXT = 500  # characters: a remark is shorter
_IS_OPTION = "it is an answer option, and the question needs it"


class Needed:
    """The options, and the blocks that the suite declares as evidence or as needed."""

    def __init__(self, suite: Suite) -> None:
        prompts = [case.prompt for case in suite.cases]
        reasons = dict.fromkeys(suite.evidence, "it is declared as evidence")
        reasons |= dict.fromkeys(suite.needs, "it is declared as needed")
        self._suite = suite
        self._declared = {resolve_name(prompts, name): why for name, why in reasons.items()}

    def loss(self, case: Case, selectors: Sequence[Selector], edits: Sequence[Edit]) -> str | None:
        """Why the edits may not be made, if they leave nothing of one of those."""
        prompt = case.prompt
        for name, why in self._declared.items():
            block = find_block(prompt, name)
            if block and not any(text_after(prompt, r.body, edits).strip() for r in block.regions):
                return why
        blocks = (block for block in selected(prompt, selectors) if block.kind != "sentence")
        texts = (text_after(prompt, each.span, edits) for each in options_of(self._suite, case))
        if any(is_options(prompt, block) for block in blocks) or not all(map(str.strip, texts)):
            return _IS_OPTION
        return None


def seems_needed(suite: Suite, selector: Selector) -> str | None:
    """A guess by a block's name or size, which the user may overrule."""
    if selector.kind is not SelectorKind.BLOCK:
        return None
    names = selector.text.strip("#<>: ").split(".")
    if any(map(_OPTION.fullmatch, names)):
        return _IS_OPTION
    if _CONTEXT.fullmatch(names[-1]) or _is_bulk(suite, selector):
        return "it is a whole context, which holds what the question needs"
    return None


def _is_bulk(suite: Suite, selector: Selector) -> bool:
    """Whether in most cases the block is long, and the greater part of the prompt."""
    votes: Counter[bool] = Counter()
    for case in suite.cases:
        if block := select(case.prompt, selector):
            rest = sum(len(each.content) for each in case.prompt.messages) - len(block.text)
            votes[len(block.text) > max(rest, _LONG_CONTEXT)] += 1
    return votes[True] > votes[False]
