"""Answers calls: from the store where it can, and otherwise from the model, once each."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import orjson

from unhint.calling.estimate import estimate
from unhint.calling.ledger import Ledger
from unhint.calling.progress import Progress
from unhint.calling.providers.base import Blocking, Concurrent, Model
from unhint.calling.providers.registry import base_url_for, open_model
from unhint.calling.providers.secrets import Secrets
from unhint.calling.wave import Unanswered
from unhint.core import Call, Reply, Request
from unhint.errors import InputError
from unhint.results.base import Calls, Estimate
from unhint.store.replies import DiskFull, ReplyStore, key_of

if TYPE_CHECKING:
    from unhint.calling.dispatcher import Dispatcher, Job

INTERRUPTED = "Interrupted by Ctrl-C."


@dataclass(frozen=True, slots=True)
class CallSettings:
    base_url: str | None = None
    concurrency: int | None = None  # the most calls in flight to one model
    max_calls: int | None = None
    batch: bool = False
    progress: bool = False
    # The models that the user named. `base_url` then holds for their providers and no other.
    models: tuple[str, ...] = ()


class Caller:
    """One command's calls. Use it in a `with` block."""

    def __init__(self, settings: CallSettings | None = None) -> None:
        self.settings = settings or CallSettings()
        self._ledger = Ledger(ReplyStore(), Progress(self.settings.progress))
        self._models: dict[str, Model] = {}
        self._answered: set[str] = set()  # models with stored replies: their settings work
        self._on_exit = ExitStack()
        self._hears_ctrl_c = False
        self._under_way = 0  # calls of `ask_one`

    def __enter__(self) -> Self:
        self._on_exit.callback(self._ledger.store.close)
        self._on_exit.callback(self._ledger.progress.close)
        return self

    def __exit__(self, *error: object) -> None:
        self._on_exit.close()

    @property
    def stopped(self) -> str | None:
        """Why no more calls are made. Once it is set, `ask` only reuses."""
        return self._ledger.stopped

    @property
    def calls(self) -> Calls:
        """`made` counts calls, not attempts, and includes the `failed` ones."""
        return self._ledger.calls

    @property
    def first_failure(self) -> str | None:
        return self._ledger.first_failure

    @property
    def secrets(self) -> Secrets:
        return self._ledger.secrets

    def is_deterministic(self, model: str, params: Mapping[str, Any] | None = None) -> bool:
        return self._model(model).is_deterministic(params or {})

    def estimate(self, calls: Sequence[Call]) -> Estimate:
        keys, models = self._keys(calls)
        try:
            stored = self._ledger.store.find(keys)
        except DiskFull as error:
            raise InputError(str(error)) from None
        unpaid = _unanswered(calls, keys, models, stored, limit=len(keys))
        return estimate(((self._model(share.model), share) for share in unpaid), len(stored))

    def ask(self, calls: Sequence[Call]) -> list[Reply | None]:
        """The replies, in order. None stands for a call not made because the run stopped."""
        keys, models = self._keys(calls)
        with self._wave() as wave:
            self._ledger.recall(keys)
            if not self._ledger.halted:
                self._make_missing(calls, keys, models)
        return [wave.get(key) for key in keys]

    @contextmanager
    def capped(self, calls: int | None) -> Iterator[Callable[[], bool]]:
        """Allows so many more calls, and then lifts the stop. It yields whether there was one."""
        before, ledger, reached = self.settings, self._ledger, False
        if calls is not None:
            self.settings = replace(before, max_calls=ledger.made + calls)
        try:
            yield lambda: reached
        finally:
            if reached := calls is not None and ledger.stopped == self._at_limit:
                ledger.stopped = None
            self.settings = before

    @property
    def _at_limit(self) -> str:
        return f"Reached --max-calls {self.settings.max_calls}."

    def drive(self, job: Job) -> None:
        """Runs a job that learns its calls as it goes. Ctrl-C or a fatal error cancels it."""
        with self._wave():
            self._dispatcher.run([job], can_reuse=True)

    def adopt(self, name: str, model: Concurrent) -> None:
        """Closes it with the rest, even if it is never asked."""
        self._dispatcher.lane(name, model)

    def at_exit(self, end: Callable[[], Job]) -> None:
        """Ends what a driven job has left running, when the command is over."""
        dispatcher = self._dispatcher
        self._on_exit.callback(lambda: dispatcher.wait_for(end()))

    def stored(self, key: bytes) -> Reply | None:
        self._ledger.recall([key])
        return self._ledger.wave.pop(key, None)

    async def ask_one(
        self, name: str, model: Concurrent, key: bytes, request: Request
    ) -> Reply | None:
        """One call of a job that is being driven. None where the run has stopped."""
        ledger, most = self._ledger, self.settings.max_calls
        lane = self._dispatcher.lane(name, model)
        if reply := self.stored(key):
            lane.health.proven |= reply.stop != "failed"
            return reply
        if most is not None and ledger.made + self._under_way >= most:
            await self._dispatcher.until(lambda: not self._under_way)  # a stop would drop these
            if ledger.made < most:
                return await self.ask_one(name, model, key, request)
            ledger.stop(self._at_limit)
        if not lane.may_send():
            return None
        self._under_way += 1
        ledger.progress.begin_wave(self._under_way)
        try:
            await lane.call(key, request)
        except Exception as error:
            ledger.fail(error)
        finally:
            self._under_way -= 1
        return ledger.wave.pop(key, None)

    @contextmanager
    def _wave(self) -> Iterator[Mapping[bytes, Reply]]:
        ledger = self._ledger
        self._listen_for_ctrl_c()
        ledger.wave = {}
        try:
            yield ledger.wave
        except DiskFull as error:
            ledger.fail(error)
        except KeyboardInterrupt:
            ledger.stop(INTERRUPTED)
        if ledger.error:
            raise ledger.error

    def _keys(self, calls: Sequence[Call]) -> tuple[list[bytes], list[str]]:
        keys, models = [], []
        for call in calls:
            model = self._models.get(call.model) or self._model(call.model)
            identity = model.identity(call.request)
            try:
                keys.append(key_of(model.endpoint, identity, call.case, call.repeat))
            except orjson.JSONEncodeError as error:
                raise InputError(f"Case {call.case!r} cannot be sent as JSON: {error}.") from None
            models.append(call.model)
        return keys, models

    def _model(self, name: str) -> Model:
        if name not in self._models:
            settings = self.settings
            base_url = base_url_for(name, settings.base_url, settings.models)
            self._models[name] = open_model(name, base_url, settings.batch)
            self._ledger.secrets.add(self._models[name].secrets)
        return self._models[name]

    def _make_missing(self, calls: Sequence[Call], keys: list[bytes], models: list[str]) -> None:
        ledger, most = self._ledger, self.settings.max_calls
        missing = len(set(keys)) - len(ledger.wave)
        if not missing:
            return
        for key, model in zip(keys, models, strict=True):
            if key in ledger.wave and ledger.wave[key].stop != "failed":
                self._answered.add(model)
        allowed = missing if most is None else min(missing, most - ledger.made)
        if allowed > 0:
            # With --json, standard output is the result alone, whatever a user's function prints.
            with redirect_stdout(sys.stderr):
                self._make(_unanswered(calls, keys, models, ledger.wave, allowed))
        if allowed < missing:
            ledger.stop(self._at_limit)

    def _make(self, shares: list[Unanswered]) -> None:
        # Every model is checked, and the store opened, before any of them is paid.
        started = [(self._model(share.model).start(share), share) for share in shares]
        self._ledger.store.require_room(1)
        self._ledger.progress.begin_wave(sum(map(len, shares)))
        if together := [
            (model, share) for model, share in started if isinstance(model, Concurrent)
        ]:
            self._dispatcher.send(together, self._answered)
        for model, share in started:
            if not isinstance(model, Concurrent) and not self._ledger.halted:
                self._answer_here(model, share)

    def _answer_here(self, model: Blocking, share: Unanswered) -> None:
        ledger = self._ledger
        for position, reply in model.answer_all(share):
            ledger.land(share.keys[position], share.model, reply)
            if ledger.halted:
                return

    @cached_property
    def _dispatcher(self) -> Dispatcher:
        # Imported here, so that a run with nothing to send never loads asyncio.
        from unhint.calling.dispatcher import Dispatcher

        dispatcher = Dispatcher(self._ledger, self.settings.concurrency)
        self._on_exit.callback(dispatcher.close)
        return dispatcher

    def _listen_for_ctrl_c(self) -> None:
        if self._hears_ctrl_c or threading.current_thread() is not threading.main_thread():
            return
        self._hears_ctrl_c = True
        if callable(previous := signal.getsignal(signal.SIGINT)):
            signal.signal(signal.SIGINT, self._on_ctrl_c)
            self._on_exit.callback(signal.signal, signal.SIGINT, previous)

    def _on_ctrl_c(self, *_: object) -> None:
        """The first one stops the sending. The second abandons whatever is under way."""
        if self._ledger.interrupted:
            raise KeyboardInterrupt
        self._ledger.interrupted = True
        self._ledger.stop(INTERRUPTED)


def _unanswered(
    calls: Sequence[Call],
    keys: list[bytes],
    models: list[str],
    answered: Mapping[bytes, Reply],
    limit: int,
) -> list[Unanswered]:
    """The first `limit` distinct calls that have no reply, model by model."""
    shares: dict[str, Unanswered] = {}
    taken: set[bytes] = set()
    for position, (key, model) in enumerate(zip(keys, models, strict=True)):
        if key not in answered and key not in taken and len(taken) < limit:
            taken.add(key)
            if model not in shares:
                shares[model] = Unanswered(model, calls)
            shares[model].positions.append(position)
            shares[model].keys.append(key)
    return list(shares.values())
