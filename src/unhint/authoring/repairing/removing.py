"""Removes blocks and sentences from every case, short of what the task needs."""

from collections.abc import Sequence
from typing import NamedTuple

from unhint.authoring.repairing.needed import Needed
from unhint.authoring.repairing.rewriting import rewritten
from unhint.core import Arm, Operation, Selector
from unhint.errors import InputError
from unhint.experiment.operations import edit
from unhint.prompt.blocks.find import select
from unhint.prompt.edit.operations import Edit
from unhint.sources.suite import Case, Suite


class Removed(NamedTuple):
    suite: Suite
    names: tuple[str, ...]  # of the arms that removed something
    kept: dict[str, str]  # the others' names, and why


def removed(suite: Suite, arms: Sequence[Arm]) -> Removed:
    needed = Needed(suite)
    edits: dict[str, tuple[Edit, ...]] = {}
    done: set[str] = set()
    reasons: dict[str, str] = {}

    def attempt(case: Case, selectors: Sequence[Selector]) -> str | None:
        try:
            edited = edit(Arm("", Operation.DROP, tuple(selectors)), case, suite)
        except InputError as error:
            return str(error)
        if edited and not (why := needed.loss(case, selectors, edited.edits)):
            edits[case.id] = edited.edits
            return None
        return why if edited else "no case has it"

    for case in suite.cases:
        taken: list[Selector] = []
        for arm in arms:
            if own := [each for each in arm.selected(case.id) if select(case.prompt, each)]:
                if why := attempt(case, [*taken, *own]):
                    reasons.setdefault(arm.name, why)
                else:
                    taken += own
                    done.add(arm.name)
    return Removed(
        rewritten(suite, edits, {}),
        tuple(dict.fromkeys(arm.name for arm in arms if arm.name in done)),
        {a.name: reasons.get(a.name, "no case has it") for a in arms if a.name not in done},
    )
