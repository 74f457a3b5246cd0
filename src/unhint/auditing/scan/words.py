"""Words in any script, for counting and for finding a label in a text."""

import re
import unicodedata

# Thai, kana and Han are written without spaces, so each character counts as a word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# \w leaves out the vowel signs of the Indic scripts.
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0900-\u0dff])+|[^\w\s]")


def words(text: str) -> list[str]:
    """Signs and emoji count too: a hint may be no more than `(!)`."""
    return WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def phrase(text: str) -> str:
    """The form in which one text is looked for in another: `No-Ship` is found in `a no_ship`."""
    return f" {' '.join(word for word in words(text) if word != '-')} "
