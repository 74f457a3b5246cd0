"""One Inspect eval that stays open and takes samples in waves, since starting one is slow."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from tempfile import TemporaryDirectory
from typing import NamedTuple

from inspect_ai import SampleSource, Task, enqueue_sample, eval_async, task_with
from inspect_ai._eval.task.images import capture_task_input_media, materialize_sample_input
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample
from inspect_ai.log._samples import sample_active
from inspect_ai.model import Model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util._display import init_display_type

from unhint.errors import InputError


class Entry[Job](NamedTuple):
    sample: Sample
    repeat: int
    job: Job


class Session[Job](SampleSource):
    """Inspect tells the runs of one sample apart by epoch, so each run is given a new one."""

    def __init__(
        self,
        task: Task,
        model: Model,
        concurrency: int | None,
        on_finish: Callable[[Job, EvalSample], None],
    ) -> None:
        self._on_finish = on_finish
        self._own_cleanup = task.cleanup
        self._epochs: Counter[object] = Counter()
        self._running: dict[tuple[object, int], Entry[Job]] = {}
        self._waves: asyncio.Queue[Sequence[Entry[Job]]] = asyncio.Queue()
        self._idle = asyncio.Event()
        own_setup = task.setup if isinstance(task.setup, Sequence) else [task.setup]
        setup = [_in_epoch(lambda: self.entry().repeat + 1), *filter(None, own_setup)]
        task = task_with(copy(task), dataset=self, setup=setup, cleanup=self._cleanup)
        task.model = task.early_stopping = task.checkpoint = None
        self._eval = asyncio.create_task(_evaluate(task, model, concurrency))

    def entry(self) -> Entry[Job]:
        """The one whose code is calling."""
        if (active := sample_active()) is None:
            raise InputError("the task calls a model outside its samples, which cannot be counted")
        return self._running[active.sample.id, active.epoch]

    async def run(self, wave: Sequence[Entry[Job]]) -> None:
        self._idle.clear()
        self._waves.put_nowait(wave)
        idle = asyncio.create_task(self._idle.wait())
        try:
            await asyncio.wait([idle, self._eval], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._eval.cancel()
            await asyncio.wait([self._eval])
            raise
        finally:
            idle.cancel()
        if self._eval.done():
            raise InputError(f"Inspect stopped: {self._eval.result()}")

    async def close(self) -> None:
        """Waits for Inspect to take its sandboxes down."""
        self._waves.put_nowait(())
        await asyncio.wait([self._eval])

    async def next_samples(self) -> list[Sample] | None:
        self._running.clear()
        if self._waves.empty():
            self._idle.set()
        wave = await self._waves.get()
        for entry in wave:
            self._epochs[entry.sample.id] += 1
            epoch = self._epochs[entry.sample.id]
            self._running[entry.sample.id, epoch] = entry
            # As Inspect does for a task's own data set, but not for samples that are added.
            media = capture_task_input_media([entry.sample])
            enqueue_sample(await materialize_sample_input(entry.sample, media), epoch=epoch)
        return [] if wave else None

    async def sample_complete(self, sample: EvalSample) -> None:
        self._on_finish(self._running[sample.id, sample.epoch].job, sample)

    async def _cleanup(self, state: TaskState) -> None:
        try:
            if self._own_cleanup:
                await self._own_cleanup(state)
        finally:
            if active := sample_active():
                state._epoch = active.epoch


@solver
def _in_epoch(epoch: Callable[[], int]) -> Solver:
    """A task that varies its prompt by epoch must give every arm the same one."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state._epoch = epoch()
        return state

    return solve


async def _evaluate(task: Task, model: Model, concurrency: int | None) -> str:
    """Returns why it ended."""
    init_display_type("none")
    with TemporaryDirectory(prefix="unhint-") as folder:
        try:
            [log] = await eval_async(
                task,
                model,
                epochs=1,
                fail_on_error=False,
                ctl_server=False,
                log_dir=folder,
                log_samples=False,
                log_realtime=False,
                log_model_api=False,
                max_connections=concurrency,
            )
        except Exception as error:
            return f"{type(error).__name__}: {error}"
    return log.error.message if log.error else log.status
