"""Text that spells out a case's answer or group."""

import re
import unicodedata
from collections.abc import Sequence

from unhint.scanning.rules.learning import MAX_ANSWERS
from unhint.scanning.words import words

# A letter before a word is a word itself, as in "a dog" and "A dog barks", unless it is a
# capital within a sentence, as in "option A is".
_LETTER_AS_WORD = re.compile(r"(?<![\w'’])(?:[a-zа-я]|(?<![\w:,] )[A-ZА-Я])(?=[ '’-]\w)")


def phrase(text: str) -> str:
    """The form in which one text is looked for in another: `No-Ship` is found in `a no_ship`."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("_", " ").replace("-", " ")
    return f" {' '.join(words(text))} "


def names_own(texts: Sequence[str], answers: Sequence[str]) -> list[bool]:
    """For each text, whether it has its own answer and, among labels, no other."""
    spelled = {answer: phrase(answer).strip() for answer in set(answers)}
    own = [spelled[answer] for answer in answers]
    if any(len(word) == 1 and word.isalpha() for word in spelled.values()):
        texts = [_LETTER_AS_WORD.sub("", text) for text in texts]
    pairs = zip(map(phrase, texts), own, strict=True)
    if len(spelled) > MAX_ANSWERS:
        return [bool(word) and f" {word} " in text for text, word in pairs]
    # Longest first, so that `do not ship` does not name `ship`.
    longest_first = sorted(filter(None, spelled.values()), key=len, reverse=True)
    pattern = re.compile(f" ({'|'.join(map(re.escape, longest_first))})(?= )")
    return [set(pattern.findall(text)) == {word} for text, word in pairs]
