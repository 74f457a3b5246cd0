"""Finds few-shot examples written out inside one message."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from unhint.prompt.blocks.structure import Part, parse
from unhint.prompt.spans import Range


@lru_cache(maxsize=64)
def inline_examples(text: str, *, surely: bool = False) -> Range | None:
    """From the first example to where the live case starts: its first marker's last occurrence.

    Repeated markers that may as well be a list of documents count only if `surely`.
    """
    markers = [part for part in parse(text) if part.kind != "fence"]
    first = _first_repeated(markers, 0)
    if first is None:
        return None
    last = {marker.name: at for at, marker in enumerate(markers)}
    live = last[markers[first].name]
    # The live case may lack the marker that the examples open with.
    repeated = _first_repeated(markers, live)
    if repeated is not None and any(m.name == markers[repeated].name for m in markers[:live]):
        again = last[markers[repeated].name]
        if again - repeated > 1:  # not a list inside the live case
            live = again
    shown = {marker.name for marker in markers[first:live]}
    # Examples hold an answer: the live case ends on its cue, or lacks its marker.
    answered = markers[-1].name in shown or shown - {marker.name for marker in markers[live:]}
    if not (surely or answered):
        return None
    counts = Counter(marker.name for marker in markers)
    start, end = (_paragraph_start(text, markers, at, counts) for at in (first, live))
    return (start, end) if start < end else None


def _first_repeated(markers: Sequence[Part], start: int) -> int | None:
    counts = Counter(marker.name for marker in markers[start:])
    return next((at for at in range(start, len(markers)) if counts[markers[at].name] > 1), None)


def _paragraph_start(text: str, markers: Sequence[Part], at: int, counts: Counter[str]) -> int:
    """Takes in the labelled lines just above a marker, where they open its paragraph."""
    top = at
    while top and counts[markers[top - 1].name] == 1 and markers[top - 1].kind == "label":
        if text[markers[top - 1].end : markers[top].start] not in ("\n", "\r\n"):
            break
        top -= 1
    before = text[: markers[top].start].replace("\r", "")
    in_paragraphs = "\n\n" in text.replace("\r", "")
    opens = in_paragraphs and (not before or before.endswith("\n\n"))
    return markers[top if opens else at].start
