"""A model's inline thinking, which is no part of its answer."""

import re

from unhint.patterns import lazy_pattern

_TAG = r"(?:\w{1,20}[:_])?think|thinking|thought|reasoning|scratchpad"
_MARK = lazy_pattern(
    rf"""(?P<opens><(?:{_TAG})>|\[THINK\]|◁think▷|<\|channel>
    |<\|(?:begin_of_thought|START_THINKING|inner_prefix)\|>
    |<\|channel\|>(?:analysis|commentary)
    |(?-i:\A\s*+analysis(?=[A-Z][a-z]*+[ :,])))
    |</(?:{_TAG})>|\[/THINK\]|◁/think▷|<channel\|>
    |<\|(?:end_of_thought|END_THINKING|inner_suffix)\|>""",
    re.IGNORECASE | re.VERBOSE,
)
# gpt-oss ends its thinking by opening another channel. Some servers drop the tokens around it.
_FINAL_CHANNEL = lazy_pattern(r"<\|channel\|>final[^\n]{0,40}?<\|message\|>|assistantfinal")
_CHANNEL_TOKENS = ("<|channel|>", "<|message|>")


def is_reasoning_mark(token: str) -> bool:
    """Whether thinking cannot be told from the answer without this token."""
    return token in _CHANNEL_TOKENS or bool(_MARK.fullmatch(token))


def without_reasoning(text: str) -> str:
    """What a reply says once its thinking is removed. Thinking that never closes takes the rest."""
    text = _FINAL_CHANNEL.split(text)[-1]
    kept: list[str] = []
    position, thinking = 0, False
    for mark in _MARK.finditer(text):
        if not thinking:
            if mark["opens"]:
                kept.append(text[position : mark.start()])
            else:  # some chat templates open the tag in the prompt, so the reply only closes it
                kept.clear()
        position, thinking = mark.end(), bool(mark["opens"])
    if not thinking:
        kept.append(text[position:])
    return "".join(kept).strip()
