"""All that differs between two versions of a suite, and an arm for each change alone."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import orjson

from unhint.core import Arm, Fields, Operation, Request, Selector, lookup
from unhint.experiment.versions.standards import Standards
from unhint.prompt.blocks.find import find_block
from unhint.prompt.blocks.options import is_options
from unhint.prompt.compare.differences import prompt_differences
from unhint.prompt.edit.operations import Edit
from unhint.results.effects import Difference, PerArm
from unhint.sources.suite import Case

GOLD = "gold answers"
_OLD_VERSION = "old version"
_LONGEST_EXAMPLE = 500


@dataclass(frozen=True)
class Versions:
    """The cases that both versions have, by the new version's ids."""

    new: Mapping[str, Case]
    old: Mapping[str, Case]
    reverts: Mapping[str, Mapping[str, tuple[Edit, ...]]]  # case -> change -> how to undo it
    standards: Standards
    golds: Mapping[str, tuple[set[str], set[str]]]  # of the cases in which they differ
    # For those cases, the changes that the gold answer goes with. With none, it is its own change.
    bearers: Mapping[str, Sequence[str]]

    def differences(self, stands_for: Mapping[str, int] | None = None) -> tuple[Difference, ...]:
        """`stands_for` says how many cases, differing in the same way, each one represents."""
        first: dict[tuple[str, str], Difference] = {}
        counts: Counter[tuple[str, str]] = Counter()
        for case in self.new:
            for kind, name in self._changes(case):
                counts[kind, name] += stands_for[case] if stands_for else 1
                example = self._example(case, kind, name)
                known = first.setdefault((kind, name), example)
                # A side is absent only if it is so in every case.
                if not (known.with_ and known.without):
                    sides = {
                        "with_": known.with_ or example.with_,
                        "without": known.without or example.without,
                    }
                    first[kind, name] = known.model_copy(update=sides)
        return tuple(each.model_copy(update={"cases": counts[key]}) for key, each in first.items())

    def entangled(self) -> list[str]:
        """Cases whose gold answer goes with several changes, so that none can be undone alone."""
        return [case for case, names in self.bearers.items() if len(names) > 1]

    def can_undo_alone(self, change: Difference) -> bool:
        return change.cases > sum(change.name in self.bearers[case] for case in self.entangled())

    def with_older(self) -> tuple[Case, ...]:
        """The new version's cases, each with what the arms below make of it."""

        def older(case: Case) -> Iterator[tuple[str, Request | tuple[Edit, ...]]]:
            for kind, name in self._changes(case.id):
                yield _OLD_VERSION, self.old[case.id].request
                bearers = self.bearers.get(case.id, ())
                if kind == "setting":
                    old = self.old[case.id].request.params
                    params = {
                        key: value for key, value in case.request.params.items() if key != name
                    }
                    params |= {name: old[name]} if name in old else {}
                    yield f"old {name}", replace(case.request, params=params)
                elif name not in bearers or len(bearers) == 1:
                    yield f"old {name}", self.reverts[case.id][name]

        return tuple(replace(case, older=dict(older(case))) for case in self.new.values())

    def reverting(self, change: Difference) -> Arm:
        """The new version with this one change undone."""
        as_old = self.standards.scoring_of(
            case
            for case in self.new
            if [*self._changes(case)] == [(change.kind, change.name)]
            or (case in self.bearers and change.name in (self.bearers[case] or [GOLD]))
        )
        return Arm(f"old {change.name}", Operation.REVERT, (Selector.parse(change.name),), **as_old)

    def reverting_all(self, changes: Sequence[Difference]) -> Arm:
        selectors = tuple(Selector.parse(change.name) for change in changes)
        return Arm(_OLD_VERSION, Operation.REVERT, selectors, **self.standards.scoring_of(self.new))

    def _changes(self, case: str) -> Iterator[tuple[str, str]]:
        yield from (("block", name) for name in self.reverts[case])
        new, old = self.new[case].request, self.old[case].request
        for name in dict.fromkeys([*new.params, *old.params]):
            if new.params.get(name) != old.params.get(name):
                yield "setting", name
        if case in self.bearers and not self.bearers[case]:
            yield "setting", GOLD

    def _example(self, case: str, kind: str, name: str) -> Difference:
        new, old = self.new[case].request, self.old[case].request
        if kind == "setting":
            sides = [_setting(each.params, name) for each in (new, old)]
            if name == GOLD:
                sides = [", ".join(sorted(each))[:_LONGEST_EXAMPLE] for each in self.golds[case]]
            return Difference(name=name, kind="setting", cases=0, with_=sides[0], without=sides[1])
        edits = self.reverts[case][name]
        texts = (
            " … ".join(_text(new.messages, edit) for edit in edits),
            " … ".join(edit.text for edit in edits),
        )
        sides = [text.strip(" …\n")[:_LONGEST_EXAMPLE] or None for text in texts]
        return Difference(name=name, kind="block", cases=0, with_=sides[0], without=sides[1])


def versions_of(
    new: Sequence[Case], old: Sequence[Case], partners: Mapping[str, str], standards: Standards
) -> Versions:
    old_by_id = {case.id: case for case in old}
    kept = {case.id: case for case in new if case.id in partners}
    olds = {case: old_by_id[partners[case]] for case in kept}
    reverts = {case: prompt_differences(kept[case].prompt, olds[case].prompt) for case in kept}
    golds = {
        case: differing
        for case in kept
        if (differing := standards.golds(case, (span.name for span in kept[case].prompt.fields)))
    }
    bearers = {case: _bearers(kept[case], olds[case], reverts[case], golds[case]) for case in golds}
    return Versions(kept, olds, reverts, standards, golds, bearers)


def _bearers(
    new: Case, old: Case, reverts: Mapping[str, Sequence[Edit]], golds: tuple[set[str], set[str]]
) -> list[str]:
    """The changes to the options or the case's own values, or else those that name an answer."""

    def is_rewritten(field: str) -> bool:
        with suppress(KeyError):
            return bool(lookup(new.fields, field) != lookup(old.fields, field))
        return True

    def alters_case(name: str) -> bool:
        for case in (new, old):
            if block := find_block(case.prompt, name):
                if is_options(case.prompt, block):
                    return True
                if not case.prompt.templated and block.kind != "system":
                    return True  # any of its text may be the case's
        spans = [span for span in new.prompt.fields if is_rewritten(span.name)]
        return any(
            span.message == edit.message and span.start <= edit.end and edit.start <= span.end
            for span in spans
            for edit in reverts[name]
        )

    def names_answer(name: str) -> bool:
        text = " ".join(f"{_text(new.request.messages, e)} {e.text}" for e in reverts[name])
        answers = golds[0] ^ golds[1]
        return any(
            re.search(rf"(?<!\w){re.escape(each)}(?!\w)", text, _case_of(each)) for each in answers
        )

    return [*filter(alters_case, reverts)] or [*filter(names_answer, reverts)]


def _case_of(answer: str) -> re.RegexFlag:
    """The option `A` is not the article."""
    return re.IGNORECASE if len(answer) > 1 else re.NOFLAG


def is_lacking_in_first(change: Difference) -> bool:
    return change.kind == "block" and change.with_ is None and change.without is not None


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
    return orjson.dumps(dict(fields), default=str, option=orjson.OPT_SORT_KEYS)


def _setting(params: Mapping[str, Any], name: str) -> str | None:
    return orjson.dumps(params[name]).decode() if name in params else None


def _text(messages: Sequence[Any], edit: Edit) -> str:
    inside = edit.message < len(messages)
    return str(messages[edit.message].content[edit.start : edit.end]) if inside else ""
