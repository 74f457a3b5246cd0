"""Arms: every case under one edit of the prompt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from unhint.core import Request, Selector
from unhint.prompt.blocks.find import find_block
from unhint.prompt.edit import operations
from unhint.prompt.edit.operations import Edit
from unhint.prompt.edit.placebo import placebo_text
from unhint.prompt.edit.proof import prove, prove_edits
from unhint.sources.suite import Case
from unhint.store.run import BASELINE, ArmRecord


class Edited(NamedTuple):
    """A case's request in one arm, kept as edits so that no second copy of the text is held."""

    original: Request
    edits: tuple[Edit, ...] = ()
    proof: Mapping[str, Any] | None = None

    def request(self) -> Request:
        return operations.apply(self.original, self.edits) if self.edits else self.original


@dataclass(frozen=True, slots=True)
class Arm:
    record: ArmRecord
    edit: Callable[[Case], Edited | None]  # None where the case lacks the block
    first_repeat: int = 0

    @property
    def name(self) -> str:
        return self.record.name


def proven(case: Case, changes: tuple[Edit, ...], selectors: Sequence[Selector]) -> Edited | None:
    """The edit, once it is shown to have touched nothing but what is selected."""
    if not changes:
        return None
    proof = prove(case.request, operations.apply(case.request, changes), case.prompt, selectors)
    return Edited(case.request, changes, proof)


def reverted(case: Case, changes: tuple[Edit, ...]) -> Edited:
    """One difference from an older version undone, and shown to be all that changed."""
    proof = prove_edits(case.request, operations.apply(case.request, changes), changes)
    return Edited(case.request, changes, proof)


def baseline() -> Arm:
    return Arm(ArmRecord(name=BASELINE, kind="baseline"), lambda case: Edited(case.request))


def rerun(repeats: int) -> Arm:
    return Arm(ArmRecord(name="rerun", kind="rerun"), baseline().edit, first_repeat=repeats)


def drop(blocks: Sequence[str]) -> Arm:
    record = ArmRecord(name=f"without {' + '.join(blocks)}", kind="drop", blocks=tuple(blocks))
    return dropping(record, [Selector.parse(name) for name in blocks])


def dropping(record: ArmRecord, selectors: Sequence[Selector]) -> Arm:
    return Arm(
        record, lambda case: proven(case, operations.drop(case.prompt, selectors), selectors)
    )


def reworded(record: ArmRecord, wording: Callable[[Case, str, str], str | None]) -> Arm:
    """Puts `wording(case, block, its text)` in place of the text of each of the record's blocks."""

    def edit(case: Case) -> Edited | None:
        texts = {
            Selector.parse(name): text
            for name, old in texts_of(case, record.blocks).items()
            if (text := wording(case, name, old))
        }
        return proven(case, operations.replace(case.prompt, texts), list(texts)) if texts else None

    return Arm(record, edit)


def placebo(blocks: Sequence[str], sentences: Sequence[str]) -> Arm:
    name = f"placebo for {' + '.join(blocks)}"
    return reworded(
        ArmRecord(name=name, kind="placebo", blocks=tuple(blocks)),
        lambda case, block, text: placebo_text(text, f"{case.id} {block}", sentences),
    )


def transplant(blocks: Sequence[str], model: str, donors: Mapping[str, Case]) -> Arm:
    record = ArmRecord(
        name=f"transplant of {' + '.join(blocks)} for {model}",
        kind="transplant",
        blocks=tuple(blocks),
        donors={case: donor.id for case, donor in donors.items()},
    )
    return reworded(record, lambda case, block, _: texts_of(donors[case.id], [block]).get(block))


def texts_of(case: Case, blocks: Sequence[str]) -> dict[str, str]:
    """The text of each of the blocks that the case has."""
    return {name: block.text for name in blocks if (block := find_block(case.prompt, name))}
