"""Everything of a multiple-choice case but its options."""

from collections.abc import Iterator, Sequence

from unhint.core import Selector, SelectorKind, Span
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.block import Block
from unhint.prompt.blocks.fields import field_leaves
from unhint.prompt.blocks.find import select
from unhint.prompt.blocks.sentences import sentences_of
from unhint.prompt.spans import Prompt, between
from unhint.scoring.text import label_key
from unhint.sources.options import Option, options_of
from unhint.sources.suite import Case, Suite

_WORD = lazy_pattern(r"\w+")
_COMPARED = 30  # text that this many cases across the suite all have is the eval's instruction


def all_but_options(suite: Suite, case: Case) -> tuple[Selector, ...]:
    """Empty where the case has no options, nothing else, or a question that cannot leave them."""
    options, prompt = options_of(suite, case), case.prompt
    if not options:
        return ()
    others = [each.prompt for each in suite.cases[:: max(1, len(suite.cases) // _COMPARED)]]

    def is_own(text: str) -> bool:
        shared = all(any(text in turn.content for turn in each.messages) for each in others)
        return not shared and not _only_labels(text, options)

    taken: dict[Selector, Block] = {}
    mixed: list[Block] = [] if prompt.templated else list(_turns(prompt))
    for name, is_leaf in field_leaves(prompt).items():
        selector = Selector(SelectorKind.BLOCK, name)
        if is_leaf and (block := select(prompt, selector)):
            if _touches(block, options):
                mixed.append(block)
            elif any(map(is_own, block.text.split("\n"))):
                taken[selector] = block
    gone = [region.span for block in taken.values() for region in block.regions]
    settled = [*gone, *(option.span for option in options)]
    for sentence in (each for block in mixed for each in sentences_of(prompt, block)):
        if any(map(is_own, _outside(prompt, sentence.span, settled))):
            block = select(prompt, sentence.selector)
            if block is None or _touches(block, options):
                return ()
            taken[sentence.selector] = block
    return tuple(taken)


def _turns(prompt: Prompt) -> Iterator[Block]:
    turns = (Selector(SelectorKind.TURN, str(at + 1)) for at in range(len(prompt.messages)))
    return filter(None, (select(prompt, turn) for turn in turns))


def _touches(block: Block, options: Sequence[Option]) -> bool:
    return any(region.span.overlaps(each.span) for region in block.regions for each in options)


def _outside(prompt: Prompt, span: Span, others: Sequence[Span]) -> list[str]:
    ranges = between((each[1:] for each in others if each.overlaps(span)), span.start, span.end)
    return [prompt.messages[span.message].content[start:end].strip() for start, end in ranges]


def _only_labels(text: str, options: Sequence[Option]) -> bool:
    labels = {label_key(option.label) for option in options}
    return label_key(text) in labels or set(map(label_key, _WORD.findall(text))) <= labels
