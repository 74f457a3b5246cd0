"""The F1 of the words that an answer shares with the gold one, as SQuAD scores it."""

import string
import unicodedata
from collections import Counter
from collections.abc import Iterable

from unhint.core import Score
from unhint.language import WORDS
from unhint.patterns import lazy_pattern
from unhint.scoring.reading.cues import UNSPACED

_WORD = lazy_pattern(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def best_f1(answer: str, golds: Iterable[str]) -> Score:
    said = _words(answer)
    return max(_f1(said, _words(gold)) for gold in golds)


def _f1(said: Counter[str], gold: Counter[str]) -> Score:
    return 2 * (said & gold).total() / (said.total() + gold.total())


def _words(text: str) -> Counter[str]:
    """Articles and punctuation count only where there is nothing else, as in the answer `A`."""
    plain = unicodedata.normalize("NFC", text).casefold()
    marks = {c for c in set(plain) if c in string.punctuation or unicodedata.category(c)[0] == "P"}
    words = _WORD.findall(plain.translate(dict.fromkeys(map(ord, marks))))
    return Counter([word for word in words if word not in WORDS.articles] or words or [plain])
