"""All that differs between two versions of a suite, and an arm for each change alone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from unhint.core import Fields
from unhint.prompt.differences import prompt_differences
from unhint.prompt.edits import Edit
from unhint.results.effects import Difference, PerArm
from unhint.running import arms
from unhint.sources.suite import Case
from unhint.store.run import ArmRecord

_LONGEST_EXAMPLE = 500


@dataclass(frozen=True)
class Versions:
    """The cases that both versions have, by the new version's ids."""

    new: Mapping[str, Case]
    old: Mapping[str, Case]
    reverts: Mapping[str, Mapping[str, tuple[Edit, ...]]]  # case -> change -> how to undo it

    def differences(self, stands_for: Mapping[str, int] | None = None) -> tuple[Difference, ...]:
        """`stands_for` says how many cases, differing in the same way, each one represents."""
        first: dict[tuple[str, str], Difference] = {}
        counts: Counter[tuple[str, str]] = Counter()
        for case in self.new:
            for kind, name in self._changes(case):
                counts[kind, name] += stands_for[case] if stands_for else 1
                if (kind, name) not in first:
                    first[kind, name] = self._example(case, kind, name)
        return tuple(each.model_copy(update={"cases": counts[key]}) for key, each in first.items())

    def reverting(self, change: Difference) -> arms.Arm:
        """The new version with this one change undone."""

        def edit(case: Case) -> arms.Edited | None:
            if (change.kind, change.name) not in self._changes(case.id):
                return None
            if change.kind == "block":
                return arms.reverted(case, self.reverts[case.id][change.name])
            old = self.old[case.id].request.params
            params = {
                name: value for name, value in case.request.params.items() if name != change.name
            }
            params |= {change.name: old[change.name]} if change.name in old else {}
            return arms.Edited(replace(case.request, params=params))

        record = ArmRecord(name=f"old {change.name}", kind="change", blocks=(change.name,))
        return arms.Arm(record, edit)

    def reverting_all(self, changes: Sequence[Difference]) -> arms.Arm:
        blocks = tuple(change.name for change in changes)
        return arms.Arm(
            ArmRecord(name="old version", kind="change", blocks=blocks),
            lambda case: (
                arms.Edited(self.old[case.id].request) if any(self._changes(case.id)) else None
            ),
        )

    def _changes(self, case: str) -> Iterator[tuple[str, str]]:
        yield from (("block", name) for name in self.reverts[case])
        new, old = self.new[case].request, self.old[case].request
        for name in dict.fromkeys([*new.params, *old.params]):
            if new.params.get(name) != old.params.get(name):
                yield "setting", name

    def _example(self, case: str, kind: str, name: str) -> Difference:
        new, old = self.new[case].request, self.old[case].request
        if kind == "setting":
            sides = [_setting(each.params, name) for each in (new, old)]
            return Difference(name=name, kind="setting", cases=0, with_=sides[0], without=sides[1])
        edits = self.reverts[case][name]
        texts = (
            " … ".join(_text(new.messages, edit) for edit in edits),
            " … ".join(edit.text for edit in edits),
        )
        sides = [text.strip(" …\n")[:_LONGEST_EXAMPLE] or None for text in texts]
        return Difference(name=name, kind="block", cases=0, with_=sides[0], without=sides[1])


def versions_of(new: Sequence[Case], old: Sequence[Case], partners: Mapping[str, str]) -> Versions:
    old_by_id = {case.id: case for case in old}
    kept = {case.id: case for case in new if case.id in partners}
    olds = {case: old_by_id[partners[case]] for case in kept}
    reverts = {case: prompt_differences(kept[case].prompt, olds[case].prompt) for case in kept}
    return Versions(kept, olds, reverts)


def partners_of(first: Mapping[str, Fields], second: Mapping[str, Fields]) -> dict[str, str]:
    """Pairs cases by id. Ids made from a prompt's content differ, so equal rows pair up too."""
    partners = {case: case for case in first if case in second}
    spare: dict[bytes, list[str]] = {}
    for case in sorted(second.keys() - partners.keys()):
        spare.setdefault(_row_key(second[case]), []).append(case)
    for case in sorted(first.keys() - partners.keys()):
        if first[case] and (alike := spare.get(_row_key(first[case]))):
            partners[case] = alike.pop()
    return partners


def unmatched(
    first: Mapping[str, Fields], second: Mapping[str, Fields], partners: Mapping[str, str]
) -> PerArm[tuple[str, ...]]:
    return PerArm(
        with_=tuple(sorted(first.keys() - partners.keys())),
        without=tuple(sorted(second.keys() - set(partners.values()))),
    )


def _row_key(fields: Fields) -> bytes:
    return orjson.dumps(fields, default=str, option=orjson.OPT_SORT_KEYS)


def _setting(params: Mapping[str, Any], name: str) -> str | None:
    return orjson.dumps(params[name]).decode() if name in params else None


def _text(messages: Sequence[Any], edit: Edit) -> str:
    inside = edit.message < len(messages)
    return str(messages[edit.message].content[edit.start : edit.end]) if inside else ""
