"""The server on loopback through which a program's calls pass: edited, stored and paid for once."""

import asyncio
import re
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

import orjson
from aiohttp import web

from unhint.calling.caller import Caller
from unhint.calling.providers.endpoints import PROVIDERS, Endpoint, find_endpoint
from unhint.calling.providers.failures import Failure
from unhint.calling.providers.forwarding import RESPONSES, Forwarding, Passing, is_stream
from unhint.calling.providers.registry import base_url_for
from unhint.core import Reply
from unhint.errors import InputError, UnhintError
from unhint.experiment.runners.play import Play
from unhint.experiment.runners.program import bodies
from unhint.store.replies import key_of

HOST = "127.0.0.1"
LARGEST_REQUEST = 2**28
_MODEL_LIST = re.compile(r"(/v1)?/models(/\w[\w.:@-]*)*")
# Their answers depend on the request alone, so all cases and arms share them.
_LOOKUP = re.compile(
    r"/(embeddings|moderations|rerank|responses/input_tokens|vector_stores/[\w-]+/search"
    r"|v1/messages/count_tokens)"
)
_NOT_SENT_ON = frozenset(
    {"authorization", "x-api-key", "api-key", "proxy-authorization", "host", "connection"}
    | {"content-length", "content-encoding", "transfer-encoding", "accept-encoding", "expect"}
)
_SHAPE_THE_REPLY = ("anthropic-beta", "anthropic-version", "openai-beta")


@dataclass(eq=False)
class Visit:
    """One run of the program, as the relay sees it."""

    play: Play
    chosen: str | None  # the model that -m names
    url: str = ""
    waiting: int = 0  # calls that are with the provider
    replies: list[Reply] = field(default_factory=list)  # to the requests that hold a prompt
    last_path: str = ""  # of those
    failure: str | None = None
    is_cut_off: bool = False  # it needs a call that will not be paid for
    asked: Counter[bytes] = field(default_factory=Counter)
    tools_called: dict[str, str] = field(default_factory=dict)


class Relay:
    def __init__(self, caller: Caller) -> None:
        self.replaced: set[str] = set()  # the program's own models, where -m names another
        self._caller = caller
        self._port = 0
        self._visits: dict[str, Visit] = {}  # by the secret that opens their path
        self._models: dict[str, Forwarding] = {}
        self._pending: dict[bytes, asyncio.Task[Reply | None]] = {}

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        app = web.Application(client_max_size=LARGEST_REQUEST)
        app.router.add_route("*", "/{secret}/{api:openai|anthropic}{path:/.*}", self._handle)
        server = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await server.setup()
        try:
            await web.TCPSite(server, HOST, 0).start()
            self._port = server.addresses[0][1]
            yield
            # A program may leave before its call returns, which is paid for all the same.
            await asyncio.gather(*self._pending.values())
        finally:
            for call in self._pending.values():
                call.cancel()
            await server.cleanup()

    @contextmanager
    def admitting(self, visit: Visit) -> Iterator[None]:
        secret = secrets.token_urlsafe(18)
        visit.url = f"http://{HOST}:{self._port}/{secret}"
        self._visits[secret] = visit
        try:
            yield
        finally:
            del self._visits[secret]

    def endpoint(self, provider: str) -> Endpoint:
        settings = self._caller.settings
        return find_endpoint(provider, base_url_for(provider, settings.base_url, settings.models))

    async def _handle(self, request: web.Request) -> web.Response:
        if not (visit := self._visits.get(request.match_info["secret"])):
            return _error(404, "No program is running under this path.")
        api, path = request.match_info["api"], request.match_info["path"]
        headers = {name.lower(): value for name, value in request.headers.items()}
        passing = Passing(
            request.method,
            path.removeprefix("/v1") if api == "openai" else path,
            dict(request.query),
            {name: value for name, value in headers.items() if name not in _NOT_SENT_ON},
            await request.read(),
        )
        visit.waiting += 1
        try:
            if not (visit.failure or visit.is_cut_off or visit.play.error):
                return await self._answer(visit, api, passing)
        except Failure as failure:
            return _error(failure.status or 502, self._caller.secrets.message(str(failure)))
        except UnhintError as error:
            visit.play.error = visit.play.error or error
        except Exception as error:  # or a program that carries on would be scored without its call
            visit.failure = f"the relay could not pass on a call: {error!r}"
        finally:
            visit.waiting -= 1
        return _error(400, "unhint has ended this run of the program.")

    async def _answer(self, visit: Visit, api: str, passing: Passing) -> web.Response:
        provider, _, chosen = (visit.chosen or api).partition("/")
        if PROVIDERS[provider].api != api:
            provider, chosen = api, ""
        if passing.method == "GET" and _MODEL_LIST.fullmatch(passing.path):
            return _body(await self._model(provider, "").connection.forward(*passing))
        has_prompt = passing.path in bodies.WITH_PROMPTS
        if passing.method != "POST" or not (has_prompt or _LOOKUP.fullmatch(passing.path)):
            raise InputError(
                f"the program asked for {passing.method} {passing.path}. The relay passes on only "
                "chats, completions, responses, messages, embeddings, searches and model lists"
            )
        body = sent = bodies.parsed(passing.content)
        name = str(body.get("model", ""))
        if has_prompt:
            if chosen and chosen != name:
                self.replaced.add(name)
                name, sent = chosen, body | {"model": chosen}
            request, write = bodies.read(passing.path, sent, visit.tools_called)
            if edits := visit.play.edit(request, f"{provider}/{name}").edits:
                sent = write(edits)
        if sent is not body:
            passing = passing._replace(content=orjson.dumps(sent))

        model = self._model(provider, name)
        shaping = [passing.headers.get(each) for each in _SHAPE_THE_REPLY]
        key = key_of(model.endpoint, passing.path, passing.query, shaping, bodies.identity(sent))
        if has_prompt:
            visit.asked[key] += 1  # a program that asks twice wants two samples
            key = key_of(key.hex(), visit.play.case.id, visit.play.key.repeat, visit.asked[key])
        if visit.play.is_peek:
            reply = self._caller.stored(key)
        else:
            reply = await self._paid_once(f"{provider}/{name}", model, key, passing)
        return _delivered(visit, passing.path, reply)

    async def _paid_once(
        self, name: str, model: Forwarding, key: bytes, passing: Passing
    ) -> Reply | None:
        """Arms that run side by side send the same requests until their edits part them."""
        if key not in self._pending:
            if reply := self._caller.stored(key):
                return reply
            if not self._caller.stopped and self._caller.settings.max_calls != 0:
                model.start(())
            call = self._caller.ask_one(name, model, key, passing.as_request())
            self._pending[key] = asyncio.create_task(call)
            self._pending[key].add_done_callback(lambda _: self._pending.pop(key))
        return await asyncio.shield(self._pending[key])

    def _model(self, provider: str, name: str) -> Forwarding:
        if (known := f"{provider}/{name}") not in self._models:
            self._models[known] = Forwarding(name, self.endpoint(provider), batch=False)
            self._caller.adopt(known, self._models[known])
        return self._models[known]


def _delivered(visit: Visit, path: str, reply: Reply | None) -> web.Response:
    if reply is None:
        visit.is_cut_off = True
        return _error(400, "unhint makes no more calls.")
    if reply.stop == "failed":
        visit.failure = reply.detail
    elif path in bodies.WITH_PROMPTS:
        visit.replies.append(reply)
        visit.last_path = path
    if reply.text is None:
        return _error(400, reply.detail or "The call failed.")
    content = reply.text.encode()
    if path == RESPONSES:
        visit.tools_called |= bodies.tools_called(content)
    return _body(content)


def _body(content: bytes) -> web.Response:
    kind = "text/event-stream" if is_stream(content) else "application/json"
    return web.Response(body=content, content_type=kind)


def _error(status: int, message: str) -> web.Response:
    """In a shape that both SDKs read. Whatever was worth retrying has been retried."""
    body = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    return web.json_response(body, status=status, headers={"x-should-retry": "false"})
