"""Every word list. To add a language, write its file and name it here."""

from itertools import chain

from unhint.language.chinese import CHINESE
from unhint.language.english import ENGLISH
from unhint.language.russian import RUSSIAN
from unhint.language.words import Words

WORDS = Words._make(tuple(chain(*lists)) for lists in zip(ENGLISH, RUSSIAN, CHINESE, strict=True))
"""Each list in all the languages, in this order, since a text never says which it is in."""


def any_of(patterns: tuple[str, ...]) -> str:
    return "|".join(patterns)
