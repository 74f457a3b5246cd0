"""Words in any script, for counting and for finding a label in a text."""

import re
import unicodedata

# Thai, kana and Han are written without spaces, so each character counts as a word.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
# \w leaves out the vowel signs of the Indic scripts.
WORD = re.compile(r"[\w\u0900-\u0dff]+|\S")


def words(text: str) -> list[str]:
    """Signs and emoji count too: a hint may be no more than `(!)`."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("_", " ")
    return WORD.findall(text if text.isascii() else UNSPACED.sub(r" \g<0> ", text))


def phrase(text: str) -> str:
    """The form in which one text is looked for in another: `No-Ship` is found in `a no_ship`."""
    return f" {' '.join(words(text.replace('-', ' ')))} "
