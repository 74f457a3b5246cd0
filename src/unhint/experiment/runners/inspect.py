"""The runner that has Inspect run a task's own solver, tools, sandbox and scorers."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from itertools import groupby

from inspect_ai.log import EvalSample

from unhint.calling.caller import Caller
from unhint.calling.providers.endpoints import PROVIDERS
from unhint.core import Arm, Call, Fields, Message, Reply, Request, Trial, TrialKey
from unhint.errors import InputError, UnhintError
from unhint.experiment.runners.observed import ObservedRunner
from unhint.experiment.runners.play import Play
from unhint.experiment.shuffle.gold import Gold
from unhint.experiment.shuffle.moves import Move
from unhint.peers.inspect.calls import Gate, Job, request_of
from unhint.peers.inspect.fields import variables_of
from unhint.peers.inspect.finished import Finished, Samples
from unhint.peers.inspect.grades import Grades
from unhint.peers.inspect.session import Entry, Session
from unhint.peers.inspect.task import Loaded, is_model_graded, reads_only_the_target
from unhint.scoring.builtin import TARGET
from unhint.sources.suite import Case, Suite
from unhint.store.run import Manifest


class InspectRunner(ObservedRunner):
    NO_CALL = "the task's solver never calls the model under test, only others or roles"

    def __init__(self, suite: Suite, manifest: Manifest, caller: Caller, allow_code: bool) -> None:
        super().__init__(suite, manifest, caller, allow_code)
        if caller.settings.batch:
            raise InputError("A task's calls wait for one another, so --batch cannot take them.")
        self._loaded: Loaded = suite.task
        self._scorers = self._loaded.task.scorer or ()
        self._samples = Samples(self._loaded)
        self._grades = Grades(suite)
        self._gate = Gate(caller, self._current_job)
        self._session: tuple[str, Session[Job]] | None = None
        self._outcomes: dict[Job, Finished | str] = {}  # or why it failed
        self._others: dict[str, list[tuple[str, int]]] = {}  # graders' calls, by case
        self.gold = Gold(suite, {})
        caller.at_exit(self._close)

    def variables(self, case: Case) -> Fields:
        return variables_of(case.fields, ())

    def hides_gold(self, case: str, move: Move) -> str | None:
        if not all(map(reads_only_the_target, self._scorers)):
            return "a grader or the task's own scorer may read the options in their old order"
        choices = [each.strip() for each in self._loaded.samples[case].choices or ()]
        if choices and choices != [each.text for each in move.options]:
            return "the solver does not show its choices as they are"
        return super().hides_gold(case, move)

    def play(self, plays: Sequence[Play]) -> list[Trial | None]:
        jobs = {play: self._job(play) for play in plays}
        to_run = [play for play, job in jobs.items() if not self._recall(job)]
        if to_run and (to_run[0].is_peek or not self.caller.stopped):
            self._loaded.files.is_on = True
            try:
                # With --json, standard output is the result alone, whatever a task prints.
                with self._gate.installed(), redirect_stdout(sys.stderr):
                    self.caller.drive(self._run({play: jobs[play] for play in to_run}))
            finally:
                self._loaded.files.is_on = False
        return [self._trial(play, job) for play, job in jobs.items()]

    def grading_calls(self, keys: Sequence[TrialKey], arms: Mapping[str, Arm]) -> Sequence[Call]:
        graders = sum(map(is_model_graded, self._scorers))
        calls = []
        for key in keys:
            length = sum(len(each.content) for each in self.suite.by_id[key.case].request.messages)
            others = self._others.get(key.case, [(key.model, length)] * graders)
            for number, (model, length) in enumerate(others):
                priced = model if model.partition("/")[0] in PROVIDERS else key.model
                request = Request((Message("user", " " * length),))
                calls.append(Call(priced, f"{key} {number}", 0, request))
        return calls

    def warnings(self) -> list[str]:
        return super().warnings() + self._grades.notes()

    def _job(self, play: Play) -> Job:
        model, _, case, repeat = play.key
        planned, endpoint = play.planned, self._gate.endpoint(model)
        edit = planned.edits and (planned.original.messages, planned.edits, play.arm.selected(case))
        key = self._samples.key(case, model, endpoint and endpoint.identity, repeat, repr(edit))
        return Job(key, case, repeat, play.is_peek, lambda request: play.edit(request, model).edits)

    def _recall(self, job: Job) -> bool:
        if finished := self._samples.find(job.key):
            self._outcomes[job] = finished
            for key in finished.calls:
                self.caller.stored(bytes.fromhex(key))  # which counts it as reused
            try:
                for body in finished.requests:
                    job.edit(request_of(body))
            except UnhintError as error:
                job.error = error
        return finished is not None

    async def _run(self, jobs: Mapping[Play, Job]) -> None:
        """An eval has one model, so that of the open one goes first."""
        first = self._session and self._session[0]
        plays = sorted(jobs, key=lambda play: (play.key.model != first, play.key.model))
        for model, share in groupby(plays, lambda play: play.key.model):
            if not self._session or self._session[0] != model:
                await self._end_session()
                concurrency, tested = self.caller.settings.concurrency, self._gate.connect(model)
                self._session = model, Session(self._loaded.task, tested, concurrency, self._keep)
            await self._session[1].run([self._entry(play, jobs[play]) for play in share])

    def _entry(self, play: Play, job: Job) -> Entry[Job]:
        sample = self._loaded.samples[job.case]
        if TARGET in play.moved:
            sample = sample.model_copy(update={TARGET: play.moved[TARGET]})
        return Entry(sample, job.repeat, job)

    def _current_job(self) -> Job:
        if not self._session:
            raise InputError("the task calls a model outside its samples")
        return self._session[1].entry().job

    def _keep(self, job: Job, sample: EvalSample) -> None:
        if job.is_cut_short:
            return
        if sample.error:
            self._outcomes[job] = self.caller.secrets.message(sample.error.message)
        else:
            finished = self._outcomes[job] = Finished.of(job, sample)
            self._samples.add(job.key, finished)

    async def _close(self) -> None:
        await self._end_session()
        self._samples.close()

    async def _end_session(self) -> None:
        if self._session:
            await self._session[1].close()
            await self._gate.disconnect()
        self._session = None

    def _trial(self, play: Play, job: Job) -> Trial | None:
        if job.error and not play.error:
            raise job.error
        outcome = self._outcomes.pop(job, job.failure)
        if outcome is None or isinstance(outcome, str):
            return Trial(Reply(None, "failed", outcome)) if outcome else None
        self._others.setdefault(job.case, outcome.others)
        play.rewrites_answer = outcome.rewrites_answer
        if play.planned.move and play.sent and play.sent[0].original != play.usual[0]:
            # The solver may have dealt the options itself, and know the target by another letter.
            self._planned[play.arm.name, job.case] = None
            self._unshuffled = f"{job.case}: its prompt differs from run to run"
            return None
        return Trial(Reply(outcome.text, outcome.stop), self._grades.of(job.case, outcome.scores))
