"""Neutral text to stand in a block's place."""

import random
import re
from collections.abc import Sequence

from unhint.language import WORDS
from unhint.prompt.images import GREY, image_named

_TOLERANCE = 0.1
_LETTERS_SAMPLED = 2000


def placebo_text(text: str, seed: str, sentences: Sequence[str] = ()) -> str:
    """Neutral text about as long as `text`: the given sentences, or ours in the text's script."""
    if image_named(text):
        return GREY.content
    sample = text[:_LETTERS_SAMPLED]
    stock = max(
        WORDS.placebos, key=lambda stock: stock.weight * len(re.findall(stock.letters, sample))
    )
    wanted = len(text.strip())
    pool = [sentence.strip() for sentence in sentences if sentence.strip()]
    if not pool and wanted < 0.9 * len(stock.sentences[0]):
        words = [word for word in stock.words if word != text.strip()]
        return min(words, key=lambda word: abs(len(word) - wanted))
    return _fill(pool or list(stock.sentences), stock.space, wanted, random.Random(seed))


def _fill(pool: list[str], space: str, wanted: int, chance: random.Random) -> str:
    chosen: list[str] = []
    unused: list[str] = []
    left = wanted + len(space)
    shortest = min(map(len, pool)) + len(space)
    while not chosen or left > max(shortest / 2, wanted * _TOLERANCE / 2):
        unused = unused or chance.sample(pool, len(pool))
        # A sentence fits if it about closes the gap, or leaves room for another.
        fitting = (
            sentence
            for sentence in (*unused, *pool)
            if abs(over := left - len(sentence) - len(space)) <= wanted * _TOLERANCE
            or over >= shortest
        )
        sentence = next(fitting, None) or min(pool, key=lambda item: abs(left - len(item)))
        if sentence in unused:
            unused.remove(sentence)
        chosen.append(sentence)
        left -= len(sentence) + len(space)
    return space.join(chosen)
