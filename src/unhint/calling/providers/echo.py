"""Multiple choice on a server whose Completions endpoint echoes a prompt with log-probabilities.

One request holds the prompt alone and the prompt with each choice, so a case is one call. As in
lm-eval, a choice is the tokens that its text has beyond the number that the prompt has alone.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from unhint.calling.providers.bodies import wire
from unhint.calling.providers.failures import Cause, Failure
from unhint.core import Request
from unhint.errors import InputError

if TYPE_CHECKING:
    import asyncio

    from unhint.calling.providers.connection import Connection

# Some servers take a limit of 0 for none.
SETTINGS = {"echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}
NEEDED = (
    "Multiple choice needs a Completions endpoint that takes a list of prompts with `echo` and "
    "`logprobs`, as vLLM's does, or else -m local/NAME."
)


def prompts_of(request: Request) -> list[str]:
    text = request.messages[0].content
    # Spaces at the prompt's end belong to the choice's first token.
    return [text.rstrip(), *(text + choice for choice in request.choices)]


class Echo:
    def __init__(self, name: str) -> None:
        self._name = name
        self._works = False
        self._unfit: Failure | None = None

    @cached_property
    def _turn(self) -> asyncio.Lock:
        import asyncio  # a run with nothing to send never loads it

        return asyncio.Lock()

    def check(self, request: Request, batch: bool) -> None:
        if batch:
            raise InputError("Multiple choice cannot be sent in a batch. Leave out --batch.")
        if not (wire.is_plain_text(request) and request.messages[0].content.strip()):
            raise InputError(
                "A server can weigh choices only after a prompt of bare text, and this one is "
                "a chat or empty. Use -m local/NAME."
            )

    async def weigh(self, request: Request, connection: Connection) -> wire.Received:
        """Calls go one at a time until the server has shown that it can do this."""
        if not self._works:
            async with self._turn:
                if self._unfit:
                    raise self._unfit
                if not self._works:
                    return await self._first(request, connection)
        return await self._ask(request, connection)

    async def _first(self, request: Request, connection: Connection) -> wire.Received:
        try:
            received = await self._ask(request, connection)
        except Failure as failure:
            if failure.cause not in (Cause.SETTINGS, Cause.UNCLEAR):
                raise
            self._unfit = Failure(Cause.SETTINGS, f"{str(failure).rstrip('.')}. {NEEDED}")
            raise self._unfit from None
        self._works = True
        return received

    async def _ask(self, request: Request, connection: Connection) -> wire.Received:
        body = {"model": self._name, "prompt": prompts_of(request), **SETTINGS}
        answer = await connection.post(wire.COMPLETIONS, body, SETTINGS, lambda: None)
        try:
            received = wire.read_openai(answer)
            weights = _weights(request, answer)
        except LookupError, TypeError, AttributeError:
            raise Failure(Cause.SETTINGS, "the server gave no log-probabilities") from None
        reply = replace(
            received.reply,
            text=max(weights, key=weights.__getitem__),
            stop="complete",
            detail=None,
            log_probabilities=weights,
        )
        return replace(received, reply=reply)


def _weights(request: Request, answer: wire.Json) -> dict[str, float]:
    prompts, echoes = prompts_of(request), sorted(answer["choices"], key=lambda each: each["index"])
    if len(echoes) != len(prompts):
        raise Failure(
            Cause.SETTINGS, f"the server answered {len(echoes)} of {len(prompts)} prompts"
        )
    alone, *wholes = map(_echoed, prompts, echoes, strict=True)
    weights = {}
    for choice, whole in zip(request.choices, wholes, strict=True):
        if len(whole) <= len(alone):
            # A sum of nothing would be a probability of 1, and always win.
            raise Failure(Cause.CASE, f"the choice {choice!r} has no token of its own to weigh")
        weights[choice] = math.fsum(whole[len(alone) :])
        if not math.isfinite(weights[choice]):
            raise Failure(Cause.CASE, f"the choice {choice!r} has no finite log-probability")
    return weights


def _echoed(prompt: str, echo: wire.Json) -> list[float]:
    """The log-probability of each token of the prompt. The first token has none."""
    weights: list[float] = echo["logprobs"]["token_logprobs"]
    if prompt.strip() not in echo["text"] or len(weights) < 2:
        raise Failure(Cause.SETTINGS, "the server ignored `echo`")
    # The last token is the one that the model wrote, unless it ended the text and is not listed.
    last = echo["logprobs"]["tokens"][-1]
    wrote_none = echo["text"] == prompt and last and prompt.endswith(last)
    return weights if wrote_none else weights[:-1]
