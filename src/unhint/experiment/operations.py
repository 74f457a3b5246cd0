"""What each operation does to one case, and the proof that it did nothing else."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from unhint.core import PLAIN_TEXT, Arm, Operation, Request, Selector, Span
from unhint.experiment.shuffle.moves import Move, prove_move, shuffle
from unhint.prompt.blocks.find import select
from unhint.prompt.edit import operations as edits
from unhint.prompt.edit.operations import Edit
from unhint.prompt.edit.placebo import placebo_text
from unhint.prompt.edit.proof import prove, prove_edits
from unhint.prompt.spans import question_index
from unhint.sources.suite import Case, Suite


class Edited(NamedTuple):
    """A case's request in one arm, kept as edits so that no second copy of the text is held."""

    original: Request
    edits: tuple[Edit, ...] = ()
    proof: Mapping[str, Any] | None = None
    move: Move | None = None  # a runner must make the gold answer follow it, by `Gold.follow`

    def request(self) -> Request:
        return edits.apply(self.original, self.edits) if self.edits else self.original


def edit(arm: Arm, case: Case, suite: Suite) -> Edited | None:
    """None where the case has nothing that the arm selects."""
    edited = OPERATIONS[arm.operation](arm, case, suite)
    return _padded(case, edited, arm.padding) if edited and arm.padding else edited


def dropping(blocks: Iterable[str]) -> Arm:
    selectors = tuple(map(Selector.parse, blocks))
    return Arm(f"without {' + '.join(map(str, selectors))}", Operation.DROP, selectors)


def texts_of(case: Case, selectors: Iterable[Selector]) -> dict[Selector, str]:
    """The text of each selector that the case has."""
    return {each: block.text for each in selectors if (block := select(case.prompt, each))}


def _unedited(arm: Arm, case: Case, suite: Suite) -> Edited:
    return Edited(case.request)


def _drop(arm: Arm, case: Case, suite: Suite) -> Edited | None:
    selected = (*arm.selected(case.id), *_beside(arm, case))
    return _proven(case, edits.drop(case.prompt, selected), selected)


def _placebo(arm: Arm, case: Case, suite: Suite) -> Edited | None:
    return _reworded(
        arm, case, lambda each, text: placebo_text(text, f"{case.id} {each}", suite.placebo)
    )


def _swap(arm: Arm, case: Case, suite: Suite) -> Edited | None:
    if (donor := suite.by_id.get(arm.donors.get(case.id, ""))) is None:
        return None
    given = texts_of(donor, arm.selectors)
    sentences = iter(texts_of(donor, arm.own.get(donor.id, ())).values())
    return _reworded(
        arm,
        case,
        lambda each, _: given.get(each, "") if each in arm.selectors else next(sentences, ""),
    )


def _reword(arm: Arm, case: Case, suite: Suite) -> Edited | None:
    return _reworded(arm, case, lambda *_: arm.texts.get(case.id) if arm.texts else arm.text)


def _revert(arm: Arm, case: Case, suite: Suite) -> Edited | None:
    older = (case.older or {}).get(arm.name)
    if not isinstance(older, tuple):
        return Edited(older) if older else None
    proof = prove_edits(case.request, edits.apply(case.request, older), older)
    return Edited(case.request, older, proof)


def _shuffle(arm: Arm, case: Case, suite: Suite) -> Edited | None:
    dropped = _drop(arm.beside, case, suite) if arm.beside else Edited(case.request)
    if not dropped or not (move := shuffle(suite, case, arm.name)):
        return None
    if any(
        option.span.overlaps(Span(*cut[:3])) for option in move.options for cut in dropped.edits
    ):
        return None
    proof = prove_move(case.request, move, dropped.edits)
    return Edited(case.request, (*dropped.edits, *move.edits()), proof, move)


def _reworded(
    arm: Arm, case: Case, wording: Callable[[Selector, str], str | None]
) -> Edited | None:
    old = texts_of(case, arm.selected(case.id))
    texts = {each: text for each in old if (text := wording(each, old[each])) is not None}
    texts |= dict.fromkeys(_beside(arm, case) if texts else (), "")
    return _proven(case, edits.replace(case.prompt, texts), texts)


def _beside(arm: Arm, case: Case) -> tuple[Selector, ...]:
    return (*arm.beside.selected(case.id), *_beside(arm.beside, case)) if arm.beside else ()


def _padded(case: Case, edited: Edited, lines: int) -> Edited:
    """Widens a gap that the question has already, outside the case's own values."""
    prompt = case.prompt
    at = question_index(prompt.messages)
    role, text, *_ = prompt.messages[at]
    taken = [each.span for each in prompt.fields] + [Span(*cut[:3]) for cut in edited.edits]
    gaps = (found.start() for gap in ("\n\n", "\n") for found in re.finditer(gap, text))
    free = (place for place in gaps if not any(map(Span(at, place, place + 1).overlaps, taken)))
    place = next(free, 0 if role == PLAIN_TEXT else len(text))
    changes = (*edited.edits, Edit(at, place, place, "\n" * lines))
    proof = prove_edits(case.request, edits.apply(case.request, changes), changes)
    return edited._replace(edits=changes, proof=proof)


def _proven(case: Case, changes: tuple[Edit, ...], selectors: Iterable[Selector]) -> Edited | None:
    if not changes:
        return None
    proof = prove(case.request, edits.apply(case.request, changes), case.prompt, selectors)
    return Edited(case.request, changes, proof)


OPERATIONS: Mapping[Operation, Callable[[Arm, Case, Suite], Edited | None]] = {
    Operation.NONE: _unedited,
    Operation.DROP: _drop,
    Operation.PLACEBO: _placebo,
    Operation.SWAP: _swap,
    Operation.TRANSPLANT: _swap,
    Operation.SHUFFLE: _shuffle,
    Operation.REWORD: _reword,
    Operation.REVERT: _revert,
}
