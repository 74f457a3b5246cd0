"""Arms times cases: asks for the trials that a command wants, and keeps them as a run."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, overload

from unhint.calling.caller import Caller
from unhint.core import Call
from unhint.errors import InputError, UnhintError
from unhint.experiment import operations as arms
from unhint.experiment.grading import Grader
from unhint.experiment.operations import Arm, Edited
from unhint.prompt.blocks.find import list_blocks
from unhint.results.base import Estimate
from unhint.sources.suite import Case, Suite
from unhint.store.run import BASELINE, Comparison, Manifest, Run, Sent, Trial, TrialKey


class Experiment:
    def __init__(
        self,
        suite: Suite,
        cases: Sequence[Case],
        manifest: Manifest,
        caller: Caller,
        grader: Grader,
    ) -> None:
        self.suite = suite
        self.cases = {case.id: case for case in cases}
        self.manifest = manifest
        self.caller = caller
        self.trials: dict[TrialKey, Trial] = {}
        self.lacking: dict[str, set[str]] = defaultdict(set)
        self.obstacles: dict[str, str] = {}  # arm -> why a case of it could not be edited
        self._grader = grader
        self._warnings = list(manifest.warnings)
        self._arms: dict[str, Arm] = {}
        self._edited: dict[str, dict[str, Edited]] = {}
        self.add(arms.baseline())

    def add(self, arm: Arm) -> str:
        self._arms.setdefault(arm.name, arm)
        self._edited.setdefault(arm.name, {})
        return arm.name

    def warn(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)

    def covers(self, arm: str, case: str) -> bool:
        """Whether the arm's edit applies to the case. The edit is made and proven here, once."""
        if case in self._edited[arm]:
            return True
        if case in self.lacking[arm]:
            return False
        try:
            edited = self._arms[arm].edit(self.cases[case])
        except UnhintError as error:
            self.obstacles.setdefault(arm, f"{self.suite.path}, case {case}: {error}")
            edited = None
        if edited is None:
            self.lacking[arm].add(case)
        else:
            self._edited[arm][case] = edited
        return edited is not None

    def covered(self, arm: str) -> list[str]:
        """The arm's cases, all proven. Raises InputError if any of them cannot be edited."""
        cases = [case for case in self.cases if self.covers(arm, case)]
        if arm in self.obstacles:
            raise InputError(self.obstacles[arm])
        return cases

    def paired(self, model: str, arms: Sequence[str], case: str) -> list[TrialKey]:
        """The case's trials in each of the arms, or none where any of them does not cover it."""
        if not all(self.covers(arm, case) for arm in arms):
            return []
        repeats = range(self.manifest.repeats)
        return [TrialKey(model, arm, case, repeat) for repeat in repeats for arm in arms]

    def ask(self, wanted: Iterable[TrialKey]) -> None:
        keys = [key for key in dict.fromkeys(wanted) if key not in self.trials]
        if not keys:
            return
        lengths = [0] * len(keys)

        def call(position: int) -> Call:
            made = self._call(keys[position])
            lengths[position] = sum(len(message.content) for message in made.request.messages)
            return made

        replies = self.caller.ask(_Built(len(keys), call))
        grades = self._grader.grade(self.caller, self._to_grade(keys, replies))
        for key, reply, graded, length in zip(keys, replies, grades, lengths, strict=True):
            if reply is not None:
                self.trials[key] = Trial(reply, graded, length)

    def estimate(self, wanted: Iterable[TrialKey]) -> Estimate:
        """What asking for these trials, and judging them, would cost."""
        keys = list(dict.fromkeys(wanted))
        judged = self._grader.judge_calls(self._to_grade(keys, [None] * len(keys)))

        def call(position: int) -> Call:
            return (
                self._call(keys[position]) if position < len(keys) else judged[position - len(keys)]
            )

        return self.caller.estimate(_Built(len(keys) + len(judged), call))

    def is_deterministic(self, model: str) -> bool:
        return self.caller.is_deterministic(model, next(iter(self.cases.values())).request.params)

    def run(self, comparisons: Sequence[Comparison] = (), **noted: Any) -> Run:
        """The run so far. It shares its trials with the experiment, and so sees later ones."""
        for arm in self.obstacles.keys() & {each.without_arm for each in comparisons}:
            self.warn(f"Cases were left out of the arm '{arm}'. The first: {self.obstacles[arm]}")
        records = tuple(
            arm.record.model_copy(update={"lacking": tuple(sorted(self.lacking[name]))})
            for name, arm in self._arms.items()
        )
        state = {
            "arms": records,
            "comparisons": tuple(comparisons),
            "calls": self.caller.calls,
            "stopped": self._why_unfinished(),
            "warnings": tuple(self._warnings),
        }
        return Run(
            manifest=self.manifest.model_copy(update=state | noted),
            cases={case.id: case.fields for case in self.cases.values()},
            trials=self.trials,
            requests=_Walk(self._requests),
            proof=_Walk(self._proof),
            specimen=self._specimen(comparisons),
        )

    def _why_unfinished(self) -> str | None:
        failed = self.caller.calls.failed
        if self.caller.stopped or not failed:
            return self.caller.stopped
        return f"{failed:,} of the calls failed. The first: {self.caller.first_failure}"

    def _call(self, key: TrialKey) -> Call:
        request = self._edited[key.arm][key.case].request()
        return Call(key.model, key.case, key.repeat + self._arms[key.arm].first_repeat, request)

    def _to_grade(self, keys: Sequence[TrialKey], replies: Sequence[Any]) -> Sequence[Any]:
        def item(at: int) -> Any:
            key = keys[at]
            row = self._arms[key.arm].record.row(key.case, self.cases[key.case].fields)
            return self._call(key), row, replies[at]

        return _Built(len(keys), item)

    def _requests(self) -> Iterator[Sent]:
        for case in self.cases.values():
            yield Sent(BASELINE, case.id, case.request)
            for arm, edited in self._edited.items():
                if arm != BASELINE and case.id in edited:
                    yield Sent(arm, case.id, edited[case.id].request())

    def _proof(self) -> Iterator[Mapping[str, Any]]:
        for arm, cases in self._edited.items():
            for case, edited in cases.items():
                if edited.proof:
                    yield {"arm": arm, "case": case, **edited.proof}

    def _specimen(self, comparisons: Sequence[Comparison]) -> Mapping[str, Any]:
        """A case that shows the finding: one with a located sentence, or with the block."""
        findings = [each for each in comparisons if each.purpose == "finding"]
        located = (sentence.case for each in findings for sentence in each.sentences)
        edited = (case for each in findings for case in self._edited[each.without_arm])
        case = self.cases[next(located, None) or next(edited, None) or next(iter(self.cases))]
        blocks = [
            {
                "name": block.name,
                "message": region.message,
                "start": region.start,
                "end": region.end,
            }
            for block in list_blocks(case.prompt)
            for region in block.regions
        ]
        return {"case": case.id, "blocks": blocks}


@dataclass(frozen=True)
class _Built[Item](Sequence[Item]):
    """A list whose items are built when read, so a large run never holds all its prompts."""

    length: int
    build: Callable[[int], Item]

    def __len__(self) -> int:
        return self.length

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        chosen = range(self.length)[index]
        return self.build(chosen) if isinstance(chosen, int) else list(map(self.build, chosen))


@dataclass(frozen=True)
class _Walk[Item]:
    start: Callable[[], Iterator[Item]]

    def __iter__(self) -> Iterator[Item]:
        return self.start()
