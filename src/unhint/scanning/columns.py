"""One block's text in every case, in the forms that rules read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unhint.scanning.words import Flags, Floats, Terms, Vocabulary, excerpt


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    texts: Sequence[str]  # empty where a case lacks the block
    lengths: Floats
    present: Flags
    distinct: int
    terms: Terms

    @classmethod
    def of(cls, name: str, texts: Sequence[str], vocabulary: Vocabulary) -> Column:
        lengths = np.fromiter(map(len, texts), np.float64, len(texts))
        distinct = len(set(texts) - {""})
        terms = vocabulary.terms(texts if distinct > 1 else ())
        return cls(name, texts, lengths, lengths > 0, distinct, terms)

    def show(self, at: int, around: str = "") -> str:
        return excerpt(self.texts[at], around) if self.texts[at] else f"no {self.name}"
