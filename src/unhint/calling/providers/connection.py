"""Requests as the official SDK builds them, sent on our own session, with errors as `Failure`s."""

import io
import json
import math
import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from importlib import import_module
from typing import Any, NamedTuple

import aiohttp
import httpx2
import orjson
from yarl import URL

from unhint.calling.providers.bodies.stream import message_of
from unhint.calling.providers.bodies.wire import Json
from unhint.calling.providers.endpoints import Endpoint
from unhint.calling.providers.failures import Cause, Failure, classify
from unhint.calling.providers.network import Network

NO_KEY = "EMPTY"  # the SDKs insist on a key; servers that want none ignore it
CALL_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10)  # the caller limits the whole call
BATCH_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=3600)
LARGE_BODY = 2**20  # aiohttp wants more than this as a file, which it sends in pieces
_PER_REQUEST = ("content-length", "accept-encoding")


class _Route(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]


class Connection:
    def __init__(self, server: Endpoint) -> None:
        self._url = server.url
        self._network = Network(server.url)
        sdk = import_module(server.provider.api)
        headers: dict[str, Any] = {}
        if server.provider.self_hosted:
            # The SDK adds these from OpenAI's variables, and they are for OpenAI alone.
            custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
            names = [line.partition(":")[0].strip() for line in custom if ":" in line]
            names += ["OpenAI-Organization", "OpenAI-Project"]
            headers = {name: sdk.omit for name in names if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {server.key or NO_KEY}"
        if server.login:
            headers["Authorization"] = f"Basic {server.login}"
        client = sdk.AsyncAnthropic if server.provider.api == "anthropic" else sdk.AsyncOpenAI
        # This transport sends nothing: its empty response hands back the request as built.
        unsent = httpx2.MockTransport(lambda request: httpx2.Response(200))
        self._client = client(
            api_key=server.key or NO_KEY,
            base_url=server.url,
            max_retries=0,
            timeout=BATCH_TIMEOUT.sock_read,
            default_headers=headers,
            default_query=dict(server.query),
            http_client=httpx2.AsyncClient(transport=unsent),
        )
        self._routes: dict[str, _Route] = {}  # by path

    async def post(
        self, path: str, body: Json, params: Collection[str], begun: Callable[[], None]
    ) -> Json:
        """One call to a model. `begun` is called when the first of its reply has arrived."""
        route = await self._route(path)
        with self._network.as_failure():
            async with await self._open(route, encode(body), CALL_TIMEOUT, params) as response:
                content = await response.content.readany()
                begun()
                content += await response.read()
        if response.content_type == "text/event-stream":
            return message_of(events_in(content))
        return decode(content)

    async def forward(
        self,
        method: str,
        path: str,
        query: Mapping[str, str],
        headers: Mapping[str, str],
        content: bytes,
    ) -> bytes:
        """Another program's request, with our key. Gives the whole body of the response."""
        ours = await self._route(path)
        url = str(URL(ours.url).update_query(query)) if query else ours.url
        route = _Route(method, url, {**ours.headers, **headers})
        with self._network.as_failure():
            async with await self._open(route, content, CALL_TIMEOUT) as response:
                return await response.read()

    async def submit(self, path: str, content: bytes) -> Json:
        return decode(await self._fetch("post", path, content=content))

    async def upload(self, path: str, fields: Json, file: tuple[str, bytes]) -> Json:
        options = {"headers": {"Content-Type": "multipart/form-data"}}
        return decode(
            await self._fetch("post", path, body=fields, files={"file": file}, options=options)
        )

    async def get(self, path: str, **query: object) -> bytes:
        return await self._fetch("get", path, options={"params": query})

    async def close(self) -> None:
        await self._client.close()
        await self._network.close()

    async def _route(self, path: str) -> _Route:
        # Building the URL and headers again for every call would be most of its CPU time.
        if path not in self._routes:
            self._routes[path], _ = await self._built("post", path, content=b"{}")
        return self._routes[path]

    async def _fetch(self, method: str, path: str, **parts: object) -> bytes:
        route, content = await self._built(method, path, **parts)
        with self._network.as_failure():
            async with await self._open(route, content, BATCH_TIMEOUT) as response:
                return await response.read()

    async def _built(self, method: str, path: str, **parts: object) -> tuple[_Route, bytes]:
        response = await getattr(self._client, method)(path, cast_to=httpx2.Response, **parts)
        request = response.request
        headers = {name: text for name, text in request.headers.items() if name not in _PER_REQUEST}
        return _Route(request.method, str(request.url), headers), request.content

    async def _open(
        self,
        route: _Route,
        content: bytes,
        timeout: aiohttp.ClientTimeout,
        params: Collection[str] = (),
    ) -> aiohttp.ClientResponse:
        """The response to a request that was accepted, with its body still to be read."""
        response = await self._network.session.request(
            route.method,
            route.url,
            data=io.BytesIO(content) if len(content) > LARGE_BODY else content or None,
            headers=route.headers,
            allow_redirects=False,
            timeout=timeout,
        )
        status, headers = response.status, response.headers
        if 200 <= status < 300:
            return response
        async with response:
            text = (await response.read()).decode(errors="replace")
        if status < 400:
            raise Failure(
                Cause.SETTINGS,
                f"HTTP {status}: {self._url} redirects to {headers.get('location')}. The key is "
                "not sent on: give that address as the base URL if you trust it.",
            )
        if status == 407:
            raise Failure(Cause.SETTINGS, f"HTTP 407: a login is needed{self._network.via}")
        body: object = text
        with suppress(ValueError, RecursionError):
            body = json.loads(text)
        raise classify(status, body, params, retry_after(headers))


def encode(body: Json) -> bytes:
    return orjson.dumps(body, option=orjson.OPT_NON_STR_KEYS)


def decode(content: bytes) -> Json:
    # Not orjson, which rejects the half of a surrogate pair that ends a reply cut mid-emoji.
    text = content.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        if isinstance(body := json.loads(text), dict):
            return body
    raise Failure(Cause.TRANSIENT, f"the response is not a JSON object: {text or '(empty)'}")


def events_in(content: bytes) -> Iterator[Json]:
    lines = (line[5:].strip() for line in content.splitlines() if line.startswith(b"data:"))
    return (decode(line) for line in lines if line != b"[DONE]")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * unit) < math.inf:
                return seconds
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
