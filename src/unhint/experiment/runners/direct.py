"""The runner that sends each case's one request itself."""

import marshal
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from unhint.calling.caller import Caller
from unhint.calling.wave import Built
from unhint.core import BASELINE, NOTHING, Arm, Call, Fields, Reply, Sent, Trial, TrialKey
from unhint.experiment.grading import Grader, Item
from unhint.experiment.operations import Edited, edit
from unhint.experiment.shuffle.gold import Gold
from unhint.sources.suite import Suite
from unhint.store.run import Manifest


class DirectRunner:
    def __init__(self, suite: Suite, manifest: Manifest, caller: Caller, allow_code: bool) -> None:
        self._suite = suite
        self._caller = caller
        self._grader = Grader(suite.scoring, suite.path.parent, allow_code)
        self._edited: dict[str, dict[str, Edited]] = defaultdict(dict)  # by arm, then by case
        self._proofs: dict[str, list[bytes]] = defaultdict(list)  # in a third of the room
        self._gold = Gold(suite, self._grader.code)
        self._moved: dict[tuple[str, str], Fields] = {}  # by arm and case

    def applies(self, arm: Arm, case: str) -> bool:
        """The edit is made and proven here, once."""
        if arm.name == BASELINE:
            return True
        known = self._edited[arm.name]
        if case not in known and (edited := edit(arm, self._suite.by_id[case], self._suite)):
            if edited.move:
                if (moved := self._gold.follow(self._suite.by_id[case], edited.move)) is None:
                    return False
                self._moved[arm.name, case] = moved
            if edited.proof:
                self._proofs[arm.name].append(marshal.dumps({"case": case, **edited.proof}))
            known[case] = Edited(edited.original, edited.edits) if edited.proof else edited
        return case in known

    def run(self, keys: Sequence[TrialKey], arms: Mapping[str, Arm]) -> list[Trial | None]:
        lengths = [0] * len(keys)

        def call(position: int) -> Call:
            made = self._call(keys[position])
            lengths[position] = sum(len(message.content) for message in made.request.messages)
            return made

        replies = self._caller.ask(Built(len(keys), call))
        grades = self._grader.grade(self._caller, self._to_grade(keys, arms, replies))
        return [
            Trial(reply, graded or NOTHING, length, self._moved.get((key.arm, key.case), NOTHING))
            if reply
            else None
            for key, reply, graded, length in zip(keys, replies, grades, lengths, strict=True)
        ]

    def calls(self, keys: Sequence[TrialKey], arms: Mapping[str, Arm]) -> Sequence[Call]:
        judged = self._grader.judge_calls(self._to_grade(keys, arms, [None] * len(keys)))
        return Built(
            len(keys) + len(judged),
            lambda at: self._call(keys[at]) if at < len(keys) else judged[at - len(keys)],
        )

    def sent(self) -> Iterator[Sent]:
        yield from (Sent(BASELINE, case.id, case.request) for case in self._suite.cases)
        for arm, cases in self._edited.items():
            for case, edited in cases.items():
                yield Sent(arm, case, edited.request())

    def proofs(self) -> Iterator[Mapping[str, Any]]:
        for arm in self._edited:
            yield from ({"arm": arm, **marshal.loads(proof)} for proof in self._proofs[arm])

    def _call(self, key: TrialKey) -> Call:
        model, arm, case, repeat = key
        if arm == BASELINE:
            return Call(model, case, repeat, self._suite.by_id[case].request)
        return Call(model, case, repeat, self._edited[arm][case].request())

    def _to_grade(
        self, keys: Sequence[TrialKey], arms: Mapping[str, Arm], replies: Sequence[Reply | None]
    ) -> Sequence[Item]:
        def item(at: int) -> Item:
            key = keys[at]
            row = arms[key.arm].row(key.case, self._suite.by_id[key.case].fields)
            if moved := self._moved.get((key.arm, key.case)):
                row = {**row, **moved}
            return self._call(key), row, replies[at]

        return Built(len(keys), item)
