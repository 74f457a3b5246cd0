"""What changed between two texts, line by line and word by word."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from unhint.prompt.compare.alignment import align
from unhint.reporting.document import Paragraph, Text, paragraph

Change = tuple[int, int, list[str]]  # first item, item after the last, the items in their place

# Scripts that have no spaces go by the character. A lone space would match any other.
_WORD = re.compile(r" ?(?:[^\W\u2e80-\u9fff]+|\S)|\s")
_CONTEXT = 40  # characters


def changes(before: Sequence[str], after: Sequence[str]) -> list[Change]:
    equal = [(-1, -1), *align(before, after), (len(before), len(after))]
    return [
        (old + 1, next_old, list(after[new + 1 : next_new]))
        for (old, new), (next_old, next_new) in pairwise(equal)
        if next_old > old + 1 or next_new > new + 1
    ]


def by_word(before: str, after: str) -> Iterator[tuple[str, str, str]]:
    """Stretch after stretch: what is the same, what then went, and what came in its place."""
    words, done = _WORD.findall(before), 0
    for start, end, added in changes(words, _WORD.findall(after)):
        same, old, new = "".join(words[done:start]), "".join(words[start:end]), "".join(added)
        yield (f"{same} ", old[1:], new[1:]) if old[:1] == new[:1] == " " else (same, old, new)
        done = end
    yield "".join(words[done:]), "", ""


def marked(before: str, after: str) -> Paragraph:
    """As `git diff --word-diff` writes it, which needs no colour."""
    pieces = []
    for same, removed, added in by_word(before, after):
        is_long = len(same) > 3 * _CONTEXT
        pieces.append(Text(f"{same[:_CONTEXT]} … {same[-_CONTEXT:]}" if is_long else same))
        pieces += [Text(f"[-{removed}-]", "bad")] * bool(removed)
        pieces += [Text(f"{{+{added}+}}", "good")] * bool(added)
    return paragraph(*pieces, indented=True)
