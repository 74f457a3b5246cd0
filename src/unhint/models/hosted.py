"""A model behind OpenAI's or Anthropic's API, or a server that speaks one of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from unhint.core import Call, Reply, Request
from unhint.errors import InputError
from unhint.models import wire
from unhint.models.base import Concurrent, Model
from unhint.models.endpoints import Endpoint
from unhint.models.failures import Cause, Failure
from unhint.models.importing import collector_paused
from unhint.models.prices import BATCH_SHARE, list_price

if TYPE_CHECKING:
    from unhint.models.connection import Connection

OLLAMA_CONCURRENCY = 4  # it answers a few at a time, and the rest would time out in its queue


class HostedModel(Model, Concurrent):
    def __init__(self, name: str, server: Endpoint, batch: bool) -> None:
        if batch and server.provider.self_hosted:
            raise InputError(
                f"{server.provider.name}/ has no batch API. Leave out --batch, and raise "
                "--concurrency to keep the server busy."
            )
        self.name = name
        self.server = server
        self.batch = batch
        self.endpoint = f"{server.identity} {name}"
        self.secrets = server.secrets
        self._limit_name: str | None = None
        if server.provider.name == "ollama":
            self._limit_name = "max_tokens"
            self.default_concurrency = OLLAMA_CONCURRENCY
        elif server.host.endswith(("api.openai.com", ".openai.azure.com")):
            self._limit_name = "max_completion_tokens"

    def identity(self, request: Request) -> object:
        wire.body_params(request.params)
        identity = super().identity(request)
        if self.server.provider.api == "anthropic" and wire.is_plain_text(request):
            raise InputError(
                f"These prompts are bare text, not chats, and anthropic/{self.name} has no "
                "endpoint for that. Use an openai/, vllm/, ollama/ or local/ model."
            )
        return identity

    def price(self, prompt_tokens: int, reply_tokens: int) -> float | None:
        price = list_price(self.server, self.name, prompt_tokens, reply_tokens)
        return price * BATCH_SHARE if price and self.batch else price

    def start(self, calls: Sequence[Call]) -> Concurrent:
        self.server.check_key()
        # The SDK and the prices load now: later, that would stall the calls in flight.
        _ = self.connection, self.price(0, 0)
        return self

    @cached_property
    def connection(self) -> Connection:
        with collector_paused():
            from unhint.models.connection import Connection

            return Connection(self.server)

    async def answer(self, request: Request) -> Reply:
        path, body = self.post(request)
        try:
            return self.read(await self.connection.post(path, body, request.params))
        except Failure as failure:
            # A gateway to one of OpenAI's reasoning models says which name it wants.
            if failure.cause is Cause.SETTINGS and "max_completion_tokens" in str(failure):
                self._limit_name = self._limit_name or "max_completion_tokens"
                if self.post(request).body != body:
                    return await self.answer(request)
            raise

    async def close(self) -> None:
        if "connection" in vars(self):
            await self.connection.close()

    def post(self, request: Request) -> wire.Post:
        if self.server.provider.api == "anthropic":
            return wire.anthropic_post(self.name, request)
        return wire.openai_post(self.name, request, self._limit_name)

    def read(self, body: wire.Json, share_of_price: float = 1.0) -> Reply:
        read = wire.read_anthropic if self.server.provider.api == "anthropic" else wire.read_openai
        try:
            received = read(body)
        except (LookupError, TypeError, AttributeError) as error:
            raise Failure(Cause.TRANSIENT, f"the response holds no reply: {body}") from error
        reply = received.reply
        if reply.prompt_tokens is None or reply.reply_tokens is None:
            return reply
        tokens = reply.prompt_tokens, reply.reply_tokens
        cached = received.cache_read, received.cache_written
        price = list_price(self.server, self.name, *tokens, *cached)
        return reply if price is None else replace(reply, cost=price * share_of_price)
