"""Tells the options of a multiple-choice question, without which no model can answer."""

from unhint.language import WORDS, any_of
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.block import Block
from unhint.prompt.spans import Prompt

_NAME = lazy_pattern(rf"(?i)(?:[#< ]*|.*\.)(?:{any_of(WORDS.option_labels)})[:>]?")
# `A:` and `B:` alone may be two speakers.
_LETTERED = lazy_pattern(
    r"(?m)^[ \t]*+\(?A(?:[).] .*\n\s*+\(?B[).] |: .*\n\s*+B: .*\n\s*+C: ).*"
    r"(?:\n\s*+\(?[C-Z][).:] .*)*+"
)


def is_options(prompt: Prompt, block: Block) -> bool:
    if _NAME.fullmatch(block.name):
        return True
    return all(
        any(
            listed.start() <= region.body_start and region.body_end <= listed.end()
            for listed in _LETTERED.finditer(prompt.messages[region.message].content)
        )
        for region in block.regions
    )
