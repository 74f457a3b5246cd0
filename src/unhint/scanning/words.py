"""Words in any script, and which texts have which."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces: each character is a word.
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
EXCERPT = 120  # characters
BATCH = 1_000_000  # characters read as one text: quicker than one by one, and little to hold

_END = "\0"  # of a text, where many are read as one
_SIGNS = string.punctuation.replace("'", "").replace("_", "")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_OPENERS = "([（【"
_MARK_OR_END = re.compile(r"[(\[（【][^()\[\]（）【】\n\x00]{1,30}+[)\]）】]|\x00")


class Terms(NamedTuple):
    """Text `rows[i]` has term `ids[i]`. Each pair stands once."""

    rows: Integers
    ids: Integers

    def where(self, kept: Flags) -> Terms:
        return Terms(self.rows[kept], self.ids[kept])


class Vocabulary:
    """Numbers the words, signs and bracketed marks of many texts alike."""

    def __init__(self) -> None:
        self._ids = defaultdict(count(1).__next__, {_END: 0})

    def terms(self, texts: Sequence[str]) -> Terms:
        step = max(1, len(texts) * BATCH // max(sum(map(len, texts)), 1))
        batches = (self._pairs(texts[at : at + step], at) for at in range(0, len(texts), step))
        pairs = np.concatenate([np.zeros(0, np.int64), *batches])
        return Terms(pairs >> 32, pairs & 0xFFFFFFFF)

    def _pairs(self, texts: Sequence[str], first_row: int) -> Integers:
        joined = f" {_END} ".join([text.replace(_END, " ") for text in texts]).lower()
        tokens = words(joined)
        if any(bracket in joined for bracket in _OPENERS):
            tokens += [_END, *_MARK_OR_END.findall(joined)]  # the texts a second time round
        ids = np.fromiter(map(self._ids.__getitem__, tokens), np.int64, len(tokens))
        rows = first_row + np.cumsum(ids == 0) % len(texts)
        pairs = np.sort((rows << 32 | ids)[ids > 0])
        return pairs[np.diff(pairs, prepend=0) > 0]

    def spellings(self) -> list[str]:
        return list(self._ids)


def words(text: str) -> list[str]:
    """Signs and emoji count too: a hint may be no more than `!`."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _spaced(run[0]), text)
    for sign in _SIGNS:
        if sign in text:
            text = text.replace(sign, f" {sign} ")
    if "'" in text:
        text = text.replace(" '", " ' ").replace("' ", " ' ")
    return text.split()


@lru_cache(maxsize=4096)
def _spaced(run: str) -> str:
    return "".join(map(_set_apart, run))


@cache
def _set_apart(character: str) -> str:
    is_joined = unicodedata.category(character)[0] in "LMN" or character == "’"
    return character if is_joined and not UNSPACED.match(character) else f" {character} "


def is_mark(term: str) -> bool:
    return len(term) > 2 and term[0] in _OPENERS


def shared_shares(
    inner: Terms, outer: Terms, rows: int, outer_rows: Integers | None = None
) -> Floats:
    """For each inner text, the share of its terms that its outer text has too."""
    wanted = (inner.rows if outer_rows is None else outer_rows[inner.rows]) << 32 | inner.ids
    present = np.append(outer.rows << 32 | outer.ids, np.iinfo(np.int64).max)
    found = present[np.searchsorted(present, wanted)] == wanted
    totals = np.maximum(np.bincount(inner.rows, minlength=rows), 1)
    return np.bincount(inner.rows[found], minlength=rows) / totals


def whole_texts(texts: Sequence[str]) -> Terms:
    """Each text that is not empty as one term."""
    known = {"": 0}
    ids = np.array([known.setdefault(text, len(known)) for text in texts], dtype=np.int64)
    return Terms(np.arange(len(texts)), ids).where(ids > 0)


def excerpt(text: str, around: str = "") -> str:
    """The text on one line and in quotes, cut down to the place where `around` stands."""
    line = " ".join(text.split())
    spelt = re.escape(" ".join(around.split()))
    found = re.search(rf"(?i)(?<!\w){spelt}(?!\w)", line) or re.search(f"(?i){spelt}", line)
    place = found.start() if found and around else 0
    start = max(0, min(place - EXCERPT // 3, len(line) - EXCERPT))
    end = start + EXCERPT
    return f"“{'…' * (start > 0)}{line[start:end]}{'…' * (end < len(line))}”"
