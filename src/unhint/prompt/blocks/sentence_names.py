"""How a sentence is named: its words in double quotes, where `*` stands for any words."""

import re
from functools import lru_cache
from typing import NamedTuple

from unhint.core import Selector, SelectorKind
from unhint.patterns import lazy_pattern

_TOKEN = lazy_pattern(r'(?s)\\[\\*"]|.')
_DIGIT = lazy_pattern(r"\d")
_NUMBER = lazy_pattern(r"(?=[-+−\d])(?:(?<!\w)[-+−])?\d++(?:[.,:/-]\d++)*+")
_LETTER = lazy_pattern(r"[^\W\d_]")


@lru_cache(maxsize=4096)
def sentence_selector(text: str, *, apart: bool = False, any_numbers: bool = False) -> Selector:
    """`apart` adds a final space, which no name of the template's prose has."""
    words = " ".join(text.split()).replace("\\", "\\\\").replace("*", "\\*")
    if any_numbers and _DIGIT.search(words) and _LETTER.search(words):
        words = _NUMBER.sub("*", words)
    return Selector(SelectorKind.SENTENCE, words + " " * apart)


class Wording(NamedTuple):
    pieces: tuple[str, ...]  # between the stars
    clue: str  # a word that is spelt the same inside a JSON string

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(selector: Selector) -> Wording:
        pieces = [""]
        for token in _TOKEN.findall(" ".join(selector.text.split())):
            if token == "*":
                pieces.append("")
            else:
                pieces[-1] += token[-1]
        words = re.findall(r"[A-Za-z0-9]+", " ".join(pieces))
        return Wording(tuple(pieces), max(words, key=len, default=""))

    def may_be_in(self, text: str) -> bool:
        return self.clue in text

    def matches(self, sentence: str) -> bool:
        """Takes the first place of each piece, so that no number of stars makes it slow."""
        text = " ".join(sentence.split())
        if len(self.pieces) == 1:
            return text == self.pieces[0]
        first, *middle, last = self.pieces
        position = len(first)
        for piece in middle:
            if (position := text.find(piece, position)) < 0:
                return False
            position += len(piece)
        return text.startswith(first) and text.endswith(last, position)
