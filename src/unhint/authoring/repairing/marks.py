"""Removes a mark such as "(correct)", and nothing around it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from unhint.authoring.repairing.rewriting import rewritten
from unhint.authoring.repairing.rows import text_after, with_texts
from unhint.core import Span
from unhint.prompt.blocks.find import find_block
from unhint.prompt.edit.operations import Edit
from unhint.prompt.spans import merged
from unhint.results.scan import Cue
from unhint.scanning.summary import NEARLY_ALWAYS
from unhint.scanning.words import is_mark
from unhint.sources.options import options_of
from unhint.sources.suite import Case, Suite


def marks_answer(cue: Cue) -> bool:
    """A word, or a sign of ordinary writing, is part of what the text says, and has to stay."""
    word = cue.word or ""
    is_sign = len(word) == 1 and (word in "*†‡" or unicodedata.category(word) == "So")
    tells = not cue.words and not cue.expected and cue.accuracy >= NEARLY_ALWAYS
    return tells and (is_sign or is_mark(word))


def without_marks(suite: Suite, cues: Sequence[Cue]) -> Suite:
    edits, changed = {}, {}
    for case in suite.cases:
        found = [span for cue in cues for span in _marks(suite, case, cue)]
        own = [
            Edit(message, *cut, "")
            for message in sorted({span.message for span in found})
            for cut in merged(span[1:] for span in found if span.message == message)
        ]
        if own:
            edits[case.id], changed[case.id] = own, _with_new_options(suite, case, own)
    return rewritten(suite, edits, changed)


def _marks(suite: Suite, case: Case, cue: Cue) -> Iterator[Span]:
    """Each with the space that sets it off. A sign inside a text, as in `2 * 3`, is no mark."""
    mark = re.escape(cue.word or "")
    if is_mark(cue.word or ""):
        pattern = rf"(?im)^{mark}[ \t]*|[ \t]*{mark}"
    else:
        signs = rf"(?:{mark}\ufe0f?)+"
        pattern = rf"(?m)^{signs}[ \t]*|[ \t]*{signs}$"
    if cue.among_options:
        places = [option.span for option in options_of(suite, case)]
    else:
        blocks = filter(None, (find_block(case.prompt, name) for name in cue.blocks))
        places = [region.body for block in blocks for region in block.regions]
    for message, start, end in places:
        text = case.prompt.messages[message].content[start:end]
        if re.sub(pattern, "", text).strip():
            for found in re.finditer(pattern, text):
                yield Span(message, start + found.start(), start + found.end())


def _with_new_options(suite: Suite, case: Case, edits: Sequence[Edit]) -> dict[str, object]:
    """A gold answer that spells out its option loses the mark with it."""
    new = {each.text: text_after(case.prompt, each.span, edits) for each in options_of(suite, case)}
    row = {
        name: with_texts(old, lambda text: new.get(text, text)) for name, old in case.fields.items()
    }
    return {name: value for name, value in row.items() if value != case.fields[name]}
