"""Options trade places: which may, where they go, and the proof that nothing else changed."""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

from unhint.core import Request
from unhint.language import WORDS, any_of
from unhint.patterns import lazy_pattern
from unhint.prompt.edit.operations import Edit, apply
from unhint.prompt.edit.proof import Proof, ProofError, prove_edits
from unhint.prompt.spans import VALUE_FORMS, Prompt, trimmed_span
from unhint.scoring.text import fold, label_key
from unhint.sources.options import Option, options_of
from unhint.sources.suite import Case, Suite

_WORD = lazy_pattern(r"[一-鿿]|\d+|[^\W\d_一-鿿]+")
_ABOUT_NEIGHBOURS = lazy_pattern(any_of(WORDS.options_above))
_ABOUT_ALL = lazy_pattern(any_of(WORDS.other_options))
_LONGEST_REFERENCE = 14  # in words. A longer text that holds an A and a B is about something else.


class Move(NamedTuple):
    options: tuple[Option, ...]
    order: tuple[int, ...]  # for each place, the place that its new text comes from

    def after(self) -> tuple[Option, ...]:
        """A label stays in its place, unless it is the option's text."""
        moved = [self.options[source] for source in self.order]
        if _are_own_labels(self.options):
            return tuple(option._replace(label=option.text) for option in moved)
        return tuple(
            new._replace(label=old.label) for old, new in zip(self.options, moved, strict=True)
        )

    def edits(self) -> tuple[Edit, ...]:
        texts = (self.options[source].text for source in self.order)
        pairs = zip(self.options, texts, strict=True)
        return tuple(Edit(*option.span, text) for option, text in pairs if text != option.text)


def shuffle(suite: Suite, case: Case, seed: str) -> Move | None:
    """Every order is as likely, the case's own too: only then is a habit worth a guess."""
    options = options_of(suite, case)
    order = list(range(len(options)))
    groups = free_places(suite, case, options)
    for places in groups:
        drawn = sorted(places, key=lambda at: blake2b(f"{seed} {case.id} {at}".encode()).digest())
        for place, source in zip(places, drawn, strict=True):
            order[place] = source
    return Move(options, tuple(order)) if groups else None


def free_places(suite: Suite, case: Case, options: Sequence[Option]) -> list[list[int]]:
    """The sets of places whose options may trade with each other."""
    if not options or _are_tied_to_labels(suite, options) or _are_repeated(case.prompt, options):
        return []
    texts = [fold(option.text) for option in options]
    labels = [] if _are_own_labels(options) else [label_key(each.label) for each in options]
    pinned: set[int] = set()
    for at, text in enumerate(texts):
        if named := _named(text, labels):
            pinned |= {at, *named}
    groups: list[list[int]] = [[]]
    for at, text in enumerate(texts):
        if len(_WORD.findall(text)) <= _LONGEST_REFERENCE and _ABOUT_NEIGHBOURS.search(text):
            groups.append([])
        elif at not in pinned and not _ABOUT_ALL.fullmatch(text):
            groups[-1].append(at)
    return [places for places in groups if len(places) > 1]


def prove_move(original: Request, move: Move, beside: Sequence[Edit] = ()) -> Proof:
    """`beside` are further edits, which have a proof of their own."""
    edits = (*beside, *move.edits())
    proof = prove_edits(original, apply(original, edits), edits)
    spans = {option.span for option in move.options}
    traded = [c for c in proof["changes"] if (c["message"], c["start"], c["end"]) in spans]
    same = Counter(c["removed"] for c in traded) == Counter(c["added"] for c in traded)
    if not same or len(traded) + len(beside) != len(edits):
        raise ProofError("the shuffled options are not the case's own")
    return proof


def _are_own_labels(options: Sequence[Option]) -> bool:
    return {label_key(each.label) for each in options} == {label_key(each.text) for each in options}


def _are_tied_to_labels(suite: Suite, options: Sequence[Option]) -> bool:
    """Whether a reply could mean either the place or the text, once these have parted."""
    if _are_own_labels(options):
        return all(len(option.text) == 1 for option in options)
    owners = suite.scoring.answer.spellings()
    keys = (label_key(option.text) for option in options)
    return any(key in owners and key != label_key(owners[key]) for key in keys)


def _are_repeated(prompt: Prompt, options: Sequence[Option]) -> bool:
    """Whether the prompt prints them a second time, where they would stay in the old order."""
    values = [
        (s.name, trimmed_span(prompt, s.span)) for s in prompt.fields if s.form in VALUE_FORMS
    ]
    spans = {option.span for option in options}
    names = {name for name, span in values if span in spans}
    others = {
        prompt.messages[span.message].content[span.start : span.end]
        for name, span in values
        if name in names and span not in spans
    }
    return others >= {option.text for option in options}


def _named(text: str, labels: Sequence[str]) -> list[int]:
    """The places that an option such as "both A and B" speaks of."""
    words = _WORD.findall(text)
    named = [at for at, label in enumerate(labels) if label in words]
    others = [word for word in words if word not in labels]
    if len(words) > _LONGEST_REFERENCE:
        return []
    if len(named) > 1 and not labels[0].isdigit():
        return named
    return named if others and all(word in WORDS.reference_words for word in others) else []
