"""The runner that starts the user's own program for each case and arm, behind the relay."""

import asyncio
import os
import re
import sys
import time
from collections import deque
from collections.abc import Mapping, Sequence

import orjson

from unhint.calling.caller import Caller
from unhint.calling.providers.endpoints import PROVIDERS
from unhint.calling.providers.secrets import SHORTEST_IN_REPLY
from unhint.core import Arm, Call, Reply, Request, Trial, TrialKey
from unhint.errors import InputError
from unhint.experiment.grading import Grader, Item
from unhint.experiment.runners.observed import ObservedRunner
from unhint.experiment.runners.play import Play
from unhint.experiment.runners.program.bodies import said_in
from unhint.experiment.runners.program.process import LONGEST_OUTPUT, Process, started
from unhint.experiment.runners.program.relay import HOST, Relay, Visit
from unhint.experiment.shuffle.gold import Gold
from unhint.peers.registry import builtin_for
from unhint.scoring.scorer import Scorer
from unhint.sources.suite import PROGRAM, Suite
from unhint.sources.suite_files.keys import SuiteKeys
from unhint.store.run import Manifest

STAND_IN_KEY = "unhint-relay"
PROGRAMS_A_CORE = 4  # they mostly wait for a model
MOST_PROGRAMS = 16  # each may load an index of its own
TICK = 0.05


class ProgramRunner(ObservedRunner):
    NO_CALL = (
        "the program made no call to a model through the relay. It must take its server from "
        "OPENAI_BASE_URL or ANTHROPIC_BASE_URL, as the SDKs do, and keep no cache of replies"
    )

    def __init__(self, suite: Suite, manifest: Manifest, caller: Caller, allow_code: bool) -> None:
        super().__init__(suite, manifest, caller, allow_code)
        keys = suite.document or {}
        self._command = str(keys["run"])
        self._timeout = float(keys.get("timeout") or SuiteKeys.model_fields["timeout"].default)
        self._require_runnable(allow_code)
        self._grader = Grader(suite.scoring, suite.path.parent, allow_code)
        self.gold = Gold(suite, self._grader.code)
        self._scorer = Scorer(suite.scoring, builtin_for)
        self._relay = Relay(caller)
        self._environment = self._without_keys()

    def play(self, plays: Sequence[Play]) -> list[Trial | None]:
        replies: dict[Play, Reply] = {}
        self.caller.drive(self._run_all(deque(plays), replies))
        items = [
            self._item(
                play.key, {**play.arm.row(play.case.id, play.case.fields), **play.moved}, reply
            )
            for play, reply in replies.items()
        ]
        grades = dict(zip(replies, self._grader.grade(self.caller, items), strict=True))
        return [Trial(replies[play], grades[play]) if play in replies else None for play in plays]

    def grading_calls(self, keys: Sequence[TrialKey], arms: Mapping[str, Arm]) -> Sequence[Call]:
        cases = self.suite.by_id
        return self._grader.judge_calls([self._item(k, cases[k.case].fields, None) for k in keys])

    def warnings(self) -> list[str]:
        own = sorted(self._relay.replaced)
        several = f"-m took the place of each of the program's models: {', '.join(own)}."
        return super().warnings() + [several] * (len(own) > 1)

    def _item(self, key: TrialKey, row: Mapping[str, object], reply: Reply | None) -> Item:
        return Call(key.model, key.case, key.repeat, Request(())), row, reply

    def _require_runnable(self, allow_code: bool) -> None:
        path = self.suite.path
        if not allow_code:
            raise InputError(
                f"{path}: the suite runs a program ({self._command}). "
                "If you trust it, add --allow-code."
            )
        if sys.platform == "win32":
            raise InputError(f"{path}: `run` needs Linux or macOS. On Windows, use WSL.")
        if self.caller.settings.batch:
            raise InputError(f"{path}: a program waits for each reply. Leave out --batch.")
        for model in self.manifest.models:
            provider, _, name = model.partition("/")
            if model != PROGRAM and not (name and provider in PROVIDERS):
                forms = ", ".join(f"{each}/NAME" for each in PROVIDERS)
                raise InputError(f"A program needs a model on a server, not {model!r}: {forms}.")

    def _without_keys(self) -> dict[str, str]:
        """Ours, less each variable that names a provider or holds its key under any name."""
        used = {model.partition("/")[0] for model in self.manifest.models} & PROVIDERS.keys()
        keys = [
            key
            for each in {"openai", "anthropic", *used}
            for key in self._relay.endpoint(each).secrets
        ]
        self.caller.secrets.add(keys)
        named = {name for each in PROVIDERS.values() for name in each.key_variables}
        named.add("OPENAI_CUSTOM_HEADERS")
        kept = {
            name: value
            for name, value in os.environ.items()
            if name not in named
            and not any(len(k) >= SHORTEST_IN_REPLY and k in value for k in keys)
        }
        direct = ",".join(filter(None, (kept.get("no_proxy") or kept.get("NO_PROXY"), HOST)))
        # A prompt that follows the order of a set would be new, and paid for, at every start.
        kept.setdefault("PYTHONHASHSEED", "0")
        return (
            kept
            | dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), STAND_IN_KEY)
            | dict.fromkeys(("no_proxy", "NO_PROXY"), direct)
        )

    async def _run_all(self, queue: deque[Play], replies: dict[Play, Reply]) -> None:
        async def work() -> None:
            while queue and not self.caller.stopped:
                play = queue.popleft()
                if reply := await self._run(play):
                    replies[play] = self.caller.secrets.reply(reply)
                if play.error or (reply and reply.stop != "failed" and not play.sent):
                    queue.clear()  # the command is about to end with an error

        by_default = min(PROGRAMS_A_CORE * (os.process_cpu_count() or 1), MOST_PROGRAMS)
        async with self._relay.serving(), asyncio.TaskGroup() as group:
            for _ in range(min(self.caller.settings.concurrency or by_default, len(queue))):
                group.create_task(work())

    async def _run(self, play: Play) -> Reply | None:
        model = None if play.key.model == PROGRAM else play.key.model
        visit = Visit(play, model)
        case = orjson.dumps(play.case.fields, default=str, option=orjson.OPT_APPEND_NEWLINE)
        with self._relay.admitting(visit):
            environment = (
                self._environment
                | dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{visit.url}/openai/v1")
                | dict.fromkeys(
                    ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"), f"{visit.url}/anthropic"
                )
            )
            try:
                async with started(self._command, self.suite.path.parent, environment, case) as run:
                    await self._watch(visit, run)
                    reply = None if visit.is_cut_off or play.error else _reply(visit, run)
            except OSError as error:
                play.error = InputError(f"the program could not be started: {error}")
                return None
        if model and reply and play.sent and model not in play.models:
            play.error = InputError(
                f"-m names {model}, but the program speaks another API: it called {play.models[0]}"
            )
        if reply and reply.text and visit.replies:
            play.rewrites_answer = not self._is_the_models(reply, visit)
        return reply

    def _is_the_models(self, printed: Reply, visit: Visit) -> bool:
        """Whether the answer that was printed stands in the model's last reply."""
        if not (last := visit.replies[-1].text):
            return False
        said = said_in(visit.last_path, last.encode())
        answer = self._scorer.answer(printed, visit.play.case.fields).value
        texts = filter(None, (printed.text, answer))
        return any(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", said) for text in texts)

    async def _watch(self, visit: Visit, process: Process) -> None:
        """Until the program ends or must be ended. Waiting for a model counts as no time."""
        spent, last = 0.0, time.monotonic()
        while not (process.ended.done() or visit.failure or visit.is_cut_off or visit.play.error):
            await asyncio.wait([process.ended], timeout=TICK)
            before, last = last, time.monotonic()
            spent += 0 if visit.waiting else min(last - before, 2 * TICK)
            if spent > self._timeout:
                visit.failure = f"the program ran past its `timeout` of {self._timeout:g} s"
            elif process.is_flooding():
                visit.failure = f"the program printed over {LONGEST_OUTPUT // 2**20} MB"


def _reply(visit: Visit, process: Process) -> Reply:
    """What it printed. A call that failed, or a last one cut short, makes that no answer."""
    if visit.failure:
        return Reply(None, "failed", visit.failure)
    last = visit.replies[-1] if visit.replies else Reply(None)
    if (status := process.ended.result()) and last.stop == "complete":
        return Reply(None, "failed", f"the program exited with {status}. {process.last_error()}")
    text = None if status else process.output().strip()
    return Reply(
        text,
        last.stop,
        last.detail,
        prompt_tokens=_total([each.prompt_tokens for each in visit.replies]),
        reply_tokens=_total([each.reply_tokens for each in visit.replies]),
        cost=_total([each.cost for each in visit.replies]),
    )


def _total[Number: (int, float)](counts: Sequence[Number | None]) -> Number | None:
    return None if None in counts else sum(filter(None, counts))
