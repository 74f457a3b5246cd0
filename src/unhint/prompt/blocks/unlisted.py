"""The text of a prompt that lies in none of the blocks given."""

from collections.abc import Iterable
from typing import NamedTuple

from unhint.core import Selector, Span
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
    return [
        Unlisted(Span(at, *line.span()), line[0], _is_markup(line[0]))
        for at, message in enumerate(prompt.messages)
        for gap in between([r[1:3] for r in regions if r.message == at], 0, len(message.content))
        for line in LINE.finditer(message.content, *gap)
    ]


def _is_markup(line: str) -> bool:
    for mark in _MARKUP.finditer(line):
        words = mark["heading"] or mark["banner"] or mark["label"]
        if mark["tag"] or (words and not is_label(words.strip("=-[] "))):
            return False
    return _PUNCTUATION.fullmatch(_MARKUP.sub("", line)) is not None
