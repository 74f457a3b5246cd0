"""A model behind OpenAI's or Anthropic's API, or a server that speaks one of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from unhint.calling.providers.base import Concurrent, Model, plain_request
from unhint.calling.providers.bodies import wire
from unhint.calling.providers.bodies.prompt_cache import PromptCache
from unhint.calling.providers.echo import Echo
from unhint.calling.providers.endpoints import AZURE, Endpoint
from unhint.calling.providers.failures import Cause, Failure
from unhint.calling.providers.importing import collector_paused
from unhint.calling.providers.prices import BATCH_SHARE, list_price
from unhint.core import Call, Reply, Request
from unhint.errors import InputError

if TYPE_CHECKING:
    from unhint.calling.providers.connection import Connection

OLLAMA_CONCURRENCY = 4  # it answers a few at a time, and the rest would time out in its queue
# Inspect writes the cloud that serves a model before its name.
_CLOUDS = ("azure/", "bedrock/", "vertex/")
_BLAMES_THE_LIMIT = re.compile(rf"max_tokens|\b{wire.ROOMY_LIMIT}\b")


class HostedModel(Model, Concurrent):
    def __init__(self, name: str, server: Endpoint, batch: bool) -> None:
        if batch and server.provider.self_hosted:
            raise InputError(
                f"{server.provider.name}/ has no batch API. Leave out --batch, and raise "
                "--concurrency to keep the server busy."
            )
        self.name = name.removeprefix("azure/") if server.host.endswith(AZURE) else name
        self.server = server
        self.batch = batch
        self.endpoint = f"{server.identity} {name}"
        self.secrets = server.secrets
        self._anthropic = server.provider.api == "anthropic"
        self._cache = PromptCache(enabled=self._anthropic and not batch)
        self._echo = Echo(self.name)
        self._limit = wire.ROOMY_LIMIT
        self._limit_name: str | None = None
        if server.provider.name == "ollama":
            self._limit_name = "max_tokens"
            self.default_concurrency = OLLAMA_CONCURRENCY
        elif server.host.endswith(("api.openai.com", *AZURE)):
            self._limit_name = "max_completion_tokens"

    def identity(self, request: Request) -> object:
        wire.body_params(request.params)
        if request.choices and not self._anthropic:
            self._echo.check(request, self.batch)
            return *plain_request(request), request.choices
        identity = super().identity(request)
        if self._anthropic and wire.is_plain_text(request):
            raise InputError(
                f"These prompts are bare text, not chats, and anthropic/{self.name} has no "
                "endpoint for that. Use an openai/, vllm/, ollama/ or local/ model."
            )
        return identity

    def price(self, prompt_tokens: int, reply_tokens: int) -> float | None:
        price = list_price(self.server, self.name, prompt_tokens, reply_tokens)
        return price * BATCH_SHARE if price and self.batch else price

    def start(self, calls: Sequence[Call]) -> Concurrent:
        provider = self.server.provider
        at_the_vendor = self.server.url == provider.default_url and not provider.self_hosted
        if at_the_vendor and self.name.startswith(_CLOUDS):
            cloud = self.name.partition("/")[0].title()
            raise InputError(
                f"{provider.name}/{self.name} is served by {cloud}, not by {self.server.host}. "
                f"Give --base-url the address of your Azure resource or of a gateway, with its key "
                f"in {provider.key_variables[0]}, or name another model with -m."
            )
        self.server.check_key()
        self._cache.expect(call.request for call in calls)
        # The SDK and the prices load now: later, that would stall the calls in flight.
        _ = self.connection, self.price(0, 0)
        return self

    @cached_property
    def connection(self) -> Connection:
        with collector_paused():
            from unhint.calling.providers.connection import Connection

            return Connection(self.server)

    async def wait_for_turn(self, request: Request) -> None:
        await self._cache.wait_for_writer(request)

    async def answer(self, request: Request, limit: int | None = None) -> Reply:
        if request.choices:
            return self._priced(await self._echo.weigh(request, self.connection))
        with self._cache.use(request) as use:
            path, body = post = self.post(request, use.cuts, limit)
            if self._anthropic:
                # Unstreamed, a long call is cut off, and nothing shows when its prefix is cached.
                body = {"stream": True} | body
            try:
                answer = await self.connection.post(path, body, request.params, use.begun)
                received = self._received(answer)
            except Failure as failure:
                if refusal := self.refusal(failure):
                    return refusal
                if failure.cause in (Cause.SETTINGS, Cause.UNCLEAR):
                    self._give_way(str(failure))
                elif failure.cause is Cause.CASE and _BLAMES_THE_LIMIT.search(str(failure)):
                    limit = wire.SAFE_LIMIT  # this prompt alone leaves no more room
                if self.post(request, use.cuts if self._cache.enabled else (), limit) == post:
                    raise
            else:
                self._cache.billed(use, received)
                return self._priced(received)
        await self.wait_for_turn(request)
        return await self.answer(request, limit)

    async def close(self) -> None:
        if "connection" in vars(self):
            await self.connection.close()

    def post(
        self, request: Request, cuts: Sequence[wire.Cut] = (), limit: int | None = None
    ) -> wire.Post:
        if self._anthropic:
            return wire.anthropic_post(self.name, request, limit or self._limit, cuts)
        return wire.openai_post(self.name, request, self._limit_name)

    def read(self, body: wire.Json, share_of_price: float) -> Reply:
        return self._priced(self._received(body), share_of_price)

    def refusal(self, failure: Failure) -> Reply | None:
        """The reply that an error amounts to, where it is a content filter's."""
        if failure.cause is not Cause.REFUSED:
            return None
        return Reply(None, "refused", str(failure), cost=self.price(0, 0))

    def _give_way(self, said: str) -> None:
        """Gives up a choice of ours that the server objects to. The user's settings stay."""
        if "max_completion_tokens" in said:
            self._limit_name = self._limit_name or "max_completion_tokens"
        if _BLAMES_THE_LIMIT.search(said):
            self._limit = wire.SAFE_LIMIT
        if "cache_control" in said or "prompt caching" in said:
            self._cache.enabled = False

    def _received(self, body: wire.Json) -> wire.Received:
        try:
            return (wire.read_anthropic if self._anthropic else wire.read_openai)(body)
        except (LookupError, TypeError, AttributeError) as error:
            raise Failure(Cause.TRANSIENT, f"the response holds no reply: {body}") from error

    def _priced(self, received: wire.Received, share_of_price: float = 1.0) -> Reply:
        reply = received.reply
        if reply.prompt_tokens is None or reply.reply_tokens is None:
            return reply
        tokens = reply.prompt_tokens, reply.reply_tokens
        cached = received.cache_read, received.cache_written, received.cache_written_for_an_hour
        price = list_price(self.server, self.name, *tokens, *cached)
        return reply if price is None else replace(reply, cost=price * share_of_price)
