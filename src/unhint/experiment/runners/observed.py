"""What the runners share that see a case's prompt only by running it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Any

from unhint.calling.caller import Caller
from unhint.core import BASELINE, Arm, Call, Fields, Message, Reply, Request, Sent, Trial, TrialKey
from unhint.errors import InputError, UnhintError
from unhint.experiment.operations import Edited, edit
from unhint.experiment.runners.play import Play, places_in, relocated, transcript
from unhint.experiment.shuffle.gold import Gold
from unhint.experiment.shuffle.moves import Move
from unhint.prompt.edit.operations import apply
from unhint.prompt.recover.messages import prompts_from_messages, recovery_among
from unhint.sources.suite import Case, Suite
from unhint.sources.suite_files.case_prompts import gold_fields, shown_fields
from unhint.store.run import Manifest

SCOUTS = 4  # cases that run before the rest, so that a broken set-up costs little
REWRITTEN = "its answer is not the model's, so the gold cannot follow the shuffled options"
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")

type _Place = tuple[str, str]  # an arm and a case


class ObservedRunner(ABC):
    NO_CALL = "no request to the model under test was seen"

    def __init__(self, suite: Suite, manifest: Manifest, caller: Caller, allow_code: bool) -> None:
        self.suite = suite  # a case's prompt is empty until it is learnt
        self.manifest = manifest
        self.caller = caller
        self.gold: Gold | None = None  # without it, options are not shuffled
        self._unshuffled: str | None = None  # a case whose gold could not have followed, and why
        self._moved: dict[_Place, Fields] = {}
        self._unedited: dict[str, Play] = {}  # the run that each case's prompt was learnt from
        self._recovery = recovery_among(())  # of a prompt that no unedited run has sent
        self._planned: dict[_Place, Edited | None] = {}
        self._played: dict[TrialKey, Play] = {}
        self._failed: dict[TrialKey, str | None] = {}

    @abstractmethod
    def play(self, plays: Sequence[Play]) -> list[Trial | None]:
        """Runs and grades each. None stands for one that could not finish without paying."""

    def variables(self, case: Case) -> Fields:
        """The fields that are looked for in the prompt, to be blocks under their own names."""
        suite = self.suite
        golds = [name for m in suite.scoring.metrics.values() for name in gold_fields(m.gold)]
        keys = (suite.by, suite.cluster, (suite.document or {}).get("id"))
        return shown_fields(case.fields, [*golds, *filter(None, keys)])

    def grading_calls(self, keys: Sequence[TrialKey], arms: Mapping[str, Arm]) -> Sequence[Call]:
        return ()

    def hides_gold(self, case: str, move: Move) -> str | None:
        """Why the moved option might not be taken for right, even under a new gold answer."""
        return REWRITTEN if self._unedited[case].rewrites_answer else None

    def learn(self, cases: Sequence[str], peek: bool) -> dict[TrialKey, Trial]:
        """Runs the cases unedited, and finds their blocks. Spends, unless it is a peek."""
        arm, model = Arm(BASELINE), self.manifest.models[0]
        plays = [self._start(TrialKey(model, BASELINE, case, 0), arm, peek) for case in cases]
        scouts = plays[: 0 if self._unedited else SCOUTS]
        trials = self._finish(scouts)
        if trials and all(trial and trial.reply.stop == "failed" for trial in trials):
            why = next(trial.reply.detail for trial in trials if trial)
            raise InputError(f"{self.suite.path}: the first cases all failed. {cases[0]}: {why}")
        if not scouts or any(play.sent for play in scouts):
            trials += self._finish(plays[len(scouts) :])
        ran = list(zip(plays, trials, strict=False))
        self._recover([play for play, trial in ran if play.sent and (trial or peek)])
        return {play.key: trial for play, trial in ran if trial}

    def calls_a_case(self) -> float:
        return fmean([len(play.sent) for play in self._unedited.values()] or [1])

    def failed_unseen(self) -> int:
        return len({key.case for key in self._failed} - self._unedited.keys())

    def forget_arms(self) -> None:
        self._planned, self._moved = {}, {}
        self._played = {key: play for key, play in self._played.items() if key.arm == BASELINE}
        self._failed = {key: why for key, why in self._failed.items() if key.arm == BASELINE}

    def applies(self, arm: Arm, case: str) -> bool:
        if case not in self._unedited:
            return False
        if (arm.name, case) not in self._planned:
            planned = edit(arm, self.suite.by_id[case], self.suite)
            if planned and planned.move and (why := self.hides_gold(case, planned.move)):
                self._unshuffled, planned = f"{case}: {why}", None
            if planned and planned.move:
                moved = self.gold and self.gold.follow(self.suite.by_id[case], planned.move)
                self._moved[arm.name, case] = moved or {}
                planned = None if moved is None else planned
            if planned:  # which raises now where one request alone cannot take its share
                self._likely_requests(case, planned)
            self._planned[arm.name, case] = planned
        return self._planned[arm.name, case] is not None

    def run(self, keys: Sequence[TrialKey], arms: Mapping[str, Arm]) -> list[Trial | None]:
        return self._finish([self._start(key, arms[key.arm]) for key in keys])

    def calls(self, keys: Sequence[TrialKey], arms: Mapping[str, Arm]) -> Sequence[Call]:
        """Each trial that is still to come is taken to go as its case's unedited run went."""
        keys = [key for key in keys if key not in self._played]
        calls = list(self.grading_calls(keys, arms))
        for key in keys:
            planned = self._planned.get((key.arm, key.case))
            requests = self._likely_requests(key.case, planned) if planned else []
            models = self._unedited[key.case].models
            for at, (request, seen) in enumerate(zip(requests, models, strict=False)):
                model = seen if key.model == self.manifest.models[0] else key.model
                limits = [request.params[name] for name in _LIMITS if name in request.params]
                priced = Request(request.messages, {"max_tokens": limits[0]} if limits else {})
                calls.append(Call(model, f"{key.case}, call {at}", key.repeat, priced))
        return calls

    def sent(self) -> Iterator[Sent]:
        for case in self._unedited:
            yield Sent(BASELINE, case, self.suite.by_id[case].request)
        plays = {(key.arm, key.case): play for key, play in reversed(self._played.items())}
        for (arm, case), play in plays.items():
            if arm != BASELINE and play.sent:
                yield Sent(arm, case, transcript([each.request() for each in play.sent]))

    def proofs(self) -> Iterator[Mapping[str, Any]]:
        for key, play in self._played.items():
            for number, edited in enumerate(play.sent, 1):
                if edited.proof:
                    yield {**key._asdict(), "request": number, **edited.proof}

    def warnings(self) -> list[str]:
        count = len(self._failed)
        unshuffled = [f"Some cases were not shuffled, such as {self._unshuffled}."]
        return unshuffled * bool(self._unshuffled) + [
            f"{count:,} of the runs failed, and count as unanswered. "
            f"The first, of case {key.case} in the arm '{key.arm}': {why}"
            for key, why in islice(self._failed.items(), 1)
        ]

    def _start(self, key: TrialKey, arm: Arm, peek: bool = False) -> Play:
        case = self.suite.by_id[key.case]
        planned = self._planned.get((arm.name, case.id)) or Edited(case.request)
        afresh = partial(self._edit_afresh, arm, case)
        moved = self._moved.get((arm.name, case.id), {})
        return Play(key, arm, case, planned, self._usual(case.id), afresh, moved, peek)

    def _finish(self, plays: Sequence[Play]) -> list[Trial | None]:
        trials = self.play(plays) if plays else []
        return [self._checked(play, trial) for play, trial in zip(plays, trials, strict=True)]

    def _checked(self, play: Play, trial: Trial | None) -> Trial | None:
        where = f"{self.suite.path}, case {play.case.id}"
        if play.error:
            raise UnhintError(f"{where}, arm '{play.arm.name}': {play.error}")
        if trial is None:
            return None
        if play.planned.move and play.rewrites_answer:
            # Left out as lacking, these would leave just the cases whose answer did not move.
            trial = Trial(Reply(None, "failed", REWRITTEN), {})
        if trial.reply.stop == "failed":
            self._failed[play.key] = trial.reply.detail
        elif not play.sent:
            raise InputError(f"{where}: {self.NO_CALL}")
        elif play.planned.edits and not any(each.edits for each in play.sent):
            self._planned[play.arm.name, play.case.id] = None  # the block never came up
            return None
        self._played[play.key] = play
        length = sum(len(m.content) for each in play.sent for m in each.request().messages)
        return replace(trial, prompt_length=length, moved=play.moved)

    def _usual(self, case: str) -> list[Request]:
        play = self._unedited.get(case)
        return [each.original for each in play.sent] if play else []

    def _likely_requests(self, case: str, planned: Edited) -> list[Request]:
        whole = planned.original.messages
        return [
            apply(request, relocated(planned.edits, places_in(whole, request.messages)))
            for request in self._usual(case)
        ]

    def _recover(self, plays: Sequence[Play]) -> None:
        """Cases that were learnt before keep their blocks, since trials rest on those."""
        self._unedited |= {play.case.id: play for play in plays}
        cases = dict(self.suite.by_id)
        wholes = {case: transcript(self._usual(case)) for case in self._unedited}
        rows = [(whole.messages, self.variables(cases[case])) for case, whole in wholes.items()]
        self._recovery = recovery_among(rows)
        for case, prompt in zip(wholes, prompts_from_messages(rows), strict=True):
            if not cases[case].prompt.messages:
                cases[case] = replace(cases[case], prompt=prompt, request=wholes[case])
        self.suite = replace(self.suite, cases=tuple(cases.values()))

    def _edit_afresh(
        self, arm: Arm, case: Case, messages: tuple[Message, ...]
    ) -> tuple[Case, Edited | None]:
        prompt = self._recovery(messages, self.variables(case), None)
        prompt = replace(
            prompt,
            case_parts=case.prompt.case_parts,
            long_labels=case.prompt.long_labels,
            uneven=case.prompt.uneven,
        )
        case = replace(case, prompt=prompt, request=case.request.saying(messages))
        return case, edit(arm, case, self.suite)
