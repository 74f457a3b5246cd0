"""The text of a prompt that lies in none of the blocks given."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unhint.core import Selector, Span, ToolArguments, ToolDescription, Unread
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.find import selected
from unhint.prompt.blocks.structure import LINE
from unhint.prompt.labels import BANNER, BANNER_END, BULLET, LABEL_WORDS, TAG, is_label
from unhint.prompt.spans import Prompt, between

_MARKUP = lazy_pattern(
    rf"""^(?:{BULLET}(?:[ \t]|$))|^(?:```|~~~)\w*$|{BANNER_END}|</?[\w.:-]+>|"[\w .-]+"\s*:"""
    rf"""|^\#+[ \t](?P<heading>.*)|(?P<banner>{BANNER})|(?P<tag>{TAG})"""
    rf"""|(?<!\w)(?P<label>{LABEL_WORDS})(?:\*\*|__)?[ ]?[:：=]"""
)
_PUNCTUATION = lazy_pattern(r"""[-\s.,;:|·，、；。–—/"'`*_=#()\[\]{}“”‘’«»「」（）]*""")


class Unlisted(NamedTuple):
    span: Span
    text: str
    is_markup: bool  # only headings, labels, tags, keys and punctuation


def unlisted_text(prompt: Prompt, selectors: Iterable[Selector]) -> list[Unlisted]:
    """Line by line. A heading that reads as a sentence, or a tag with attributes, is no markup."""
    regions = [region for block in selected(prompt, selectors) for region in block.regions]
    unread = [
        Unlisted(Span(at, 0, 0), f"[{message.part.kind}]", False)
        for at, message in enumerate(prompt.messages)
        if isinstance(message.part, Unread)
    ]
    text = [
        Unlisted(Span(at, *line.span()), line[0], _is_markup(line[0]))
        for at, message in enumerate(prompt.messages)
        for gap in between([r[1:3] for r in regions if r.message == at], 0, len(message.content))
        for line in LINE.finditer(message.content, *gap)
    ]
    return sorted([*text, *unread, *_tool_frames(prompt)])


def _tool_frames(prompt: Prompt) -> Iterator[Unlisted]:
    """A tool's name and schema, without which it could not be called."""
    for at, (_, _, part) in enumerate(prompt.messages):
        if isinstance(part, ToolDescription) and part.definition:
            yield Unlisted(Span(at, 0, 0), f"{part.name} {part.definition}", True)
        elif isinstance(part, ToolArguments):
            yield Unlisted(Span(at, 0, 0), f"{part.name}()", True)


def _is_markup(line: str) -> bool:
    for mark in _MARKUP.finditer(line):
        words = mark["heading"] or mark["banner"] or mark["label"]
        if mark["tag"] or (words and not is_label(words.strip("=-[] "))):
            return False
    return _PUNCTUATION.fullmatch(_MARKUP.sub("", line)) is not None
