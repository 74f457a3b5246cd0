"""What goes with a dropped sentence: one of the gaps beside it, or a frame that it leaves empty."""

from collections.abc import Sequence

from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.block import Region, as_spaced, runs
from unhint.prompt.blocks.outline import enclosures
from unhint.prompt.labels import BULLET, LABEL, is_label
from unhint.prompt.spans import Prompt, Range, line_end, line_start, padded

_OPENING = lazy_pattern(rf"""[ \t]*+(?:{BULLET}[ \t]++)*+(?:{LABEL})?[-* \t"'“«「(]*+""")
_CLOSING = lazy_pattern(r"""[* \t\r"'”»」)]*+""")


def sentence_cuts(prompt: Prompt, sentences: Sequence[Region]) -> tuple[list[Range], list[Range]]:
    """The cuts that may leave a frame empty, and those that are complete as they are."""
    open_cuts: list[Range] = []
    complete: list[Range] = []
    holders = enclosures(prompt, sentences)
    for run in runs(prompt, sentences):
        text = as_spaced(prompt, run)
        around = [holder for holder in holders if holder.body.holds(run.span)]
        filled = [holder for holder in around if holder.body == run.span]
        opens = any(holder.body_start == run.start for holder in around)
        # A value's frames lie either inside it or outside it.
        straddles = any(
            each.body.overlaps(run.span) and not (run.span.holds(each.body) or each in around)
            for each in holders
        )
        if strings := [holder for holder in filled if holder.coding == "escaped"]:
            # A list keeps its emptied item, so that the others keep their places.
            is_item = text[strings[-1].start] != '"'
            (complete if is_item else open_cuts).append(strings[-1].span[1:])
        elif run.coding == "escaped" or straddles:
            complete.append(_with_gap(text, run, around))
        elif filled or (not opens and _fills_line(text, run)):
            open_cuts.append(run.span[1:])
        else:
            complete.append(_with_gap(text, run, around))
    return open_cuts, complete


def _fills_line(text: str, run: Region) -> bool:
    opening = _OPENING.fullmatch(text, line_start(text, run.start), run.start)
    closing = _CLOSING.fullmatch(text, run.end, line_end(text, run.end))
    return bool(opening and closing and (not opening["words"] or is_label(opening["words"])))


def _with_gap(text: str, run: Region, around: Sequence[Region]) -> Range:
    """The wider gap stays, but none at the edge of what holds the sentences."""
    start, end = padded(text, run.start, run.end)
    before, after = text[start : run.start], text[run.end : end]
    if end == len(text) or any(holder.body_end == run.end for holder in around):
        return start, run.end
    if start == 0 or any(holder.body_start == run.start for holder in around):
        return run.start, end
    breaks = before.count("\n") - after.count("\n")
    return (run.start, end) if breaks > 0 or (not breaks and not before) else (start, run.end)
