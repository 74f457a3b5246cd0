"""A local model: calls in, replies out."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from unhint.calling.local import files
from unhint.calling.local.lead_in import find_lead_in
from unhint.calling.local.sampling import read_sampling
from unhint.calling.local.weighing import Weighing, label_log_probabilities
from unhint.core import Call, Reply, Request
from unhint.errors import InputError

if TYPE_CHECKING:
    from unhint.calling.local.encoder import Encoder
    from unhint.calling.local.network import Network

METHOD = 1
"""Raise this with any change that alters replies, so that stored ones are not reused."""

_PRECISIONS = ("float32", "bfloat16", "float16")
_WINDOW_CHARACTERS = 1_000_000  # how much of a wave is held as tokens at a time


class LocalModel:
    def __init__(self, name: str) -> None:
        self._name = name
        self._precision = os.environ.get("UNHINT_LOCAL_PRECISION") or None
        if self._precision not in (None, *_PRECISIONS):
            raise InputError(f"UNHINT_LOCAL_PRECISION must be one of {', '.join(_PRECISIONS)}.")

    @cached_property
    def endpoint(self) -> str:
        return f"local:{files.revision(self._name)}:{self._precision or 'auto'}:{METHOD}"

    def is_deterministic(self, params: Mapping[str, Any]) -> bool:
        return read_sampling(params).greedy

    def check(self, requests: Iterable[Request]) -> None:
        """Raises on any request that could not be answered, without loading the weights."""
        for request in requests:
            read_sampling(request.params)
            self._encoder.check(request)

    def answer_all(self, calls: Sequence[Call]) -> Iterator[tuple[int, Reply]]:
        """Yields each call's position and reply, in the order that shares the most work."""
        for window in _windows(calls):
            weighed = {at: call.request for at, call in window.items() if _is_weighed(call.request)}
            yield from self._weigh(weighed)
            yield from self._generate({at: window[at] for at in window if at not in weighed})

    @cached_property
    def _encoder(self) -> Encoder:
        folder = files.fetch(self._name, weights=False)
        from unhint.calling.local.encoder import Encoder

        return Encoder(self._name, folder)

    @cached_property
    def _network(self) -> Network:
        encoder = self._encoder
        folder = files.fetch(self._name, weights=True)
        from unhint.calling.local.network import load_network

        return load_network(self._name, folder, encoder, self._precision)

    def _weigh(self, requests: Mapping[int, Request]) -> Iterator[tuple[int, Reply]]:
        questions = [(at, _Question(request, self._encoder)) for at, request in requests.items()]
        questions.sort(key=lambda pair: pair[1].weighing.prompt)
        weighings = [question.weighing for _, question in questions]
        for index, weights in self._network.engine.weigh(weighings):
            position, question = questions[index]
            yield position, question.reply(weights)

    def _generate(self, calls: Mapping[int, Call]) -> Iterator[tuple[int, Reply]]:
        network = self._network
        from unhint.calling.local.generation import Generation

        generations = [
            (at, Generation(call, self._encoder, network.end_tokens)) for at, call in calls.items()
        ]
        generations.sort(key=lambda pair: pair[1].prompt)
        for index in network.engine.generate([generation for _, generation in generations]):
            position, generation = generations[index]
            yield position, generation.reply()


class _Question:
    """A request that is answered by weighing its choices or labels."""

    def __init__(self, request: Request, encoder: Encoder) -> None:
        read_sampling(request.params)
        self._choices = request.choices
        self.weighing: Weighing
        if request.choices:
            self.weighing = encoder.choices(request)
        else:
            self._lead_in = find_lead_in(request)
            self.weighing, self._spellings = encoder.labels(request, self._lead_in)

    def reply(self, weights: Sequence[float]) -> Reply:
        if not all(map(math.isfinite, weights)):
            return Reply(None, "failed", "the model's output overflowed; try float32", cost=0.0)
        if self._choices:
            found = dict(zip(self._choices, weights, strict=True))
        else:
            by_tokens = dict(zip(self.weighing.continuations, weights, strict=True))
            found = label_log_probabilities(self._spellings, by_tokens)
        best = max(found, key=found.__getitem__)
        return Reply(
            text=best if self._choices else self._lead_in.reply(best),
            prompt_tokens=len(self.weighing.prompt),
            reply_tokens=0,
            cost=0.0,
            log_probabilities=found,
        )


def _is_weighed(request: Request) -> bool:
    return bool(request.choices or request.labels)


def _windows(calls: Sequence[Call]) -> Iterator[dict[int, Call]]:
    """The calls by position, in parts of bounded size that keep each case's arms together."""
    by_case = defaultdict(list)
    for position, call in enumerate(calls):
        by_case[call.case].append(position)
    window: dict[int, Call] = {}
    size = 0
    for positions in by_case.values():
        for position in positions:
            call = window[position] = calls[position]
            size += sum(len(message.content) for message in call.request.messages)
        if size >= _WINDOW_CHARACTERS:
            yield window
            window, size = {}, 0
    if window:
        yield window
