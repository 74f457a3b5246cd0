"""One official SDK client, with its retries and redirects off and its errors made `Failure`s."""

import json
import math
import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from importlib import import_module
from typing import Any, NamedTuple

import aiohttp
import httpx2
import orjson

from unhint.models.endpoints import Endpoint
from unhint.models.failures import Cause, Failure, classify
from unhint.models.wire import Json

NO_KEY = "EMPTY"  # the SDKs insist on a key; servers that want none ignore it
# The caller keeps the limit on a whole call. This one is for files and batches.
TIMEOUT = httpx2.Timeout(3600, connect=10)
# The caller also keeps the limit on concurrency, so the pool must not hold calls back.
LIMITS = httpx2.Limits(max_connections=0, keepalive_expiry=5)
_LIMIT = aiohttp.ClientTimeout(sock_connect=TIMEOUT.connect)
_PER_REQUEST = ("content-length", "accept-encoding")


class _Route(NamedTuple):
    """The SDK's own aiohttp session, with the URL and headers of a request that it built.

    Building them again for every call, and passing through httpx, is most of a call's CPU time.
    """

    session: aiohttp.ClientSession
    url: str
    headers: dict[str, str]


class Connection:
    def __init__(self, server: Endpoint) -> None:
        self._url = server.url
        self._sdk = sdk = import_module(server.provider.api)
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
        self._http = sdk.DefaultAioHttpClient(follow_redirects=False, limits=LIMITS)
        self._routes: dict[str, _Route | None] = {}  # by path
        self._client = client(
            api_key=server.key or NO_KEY,
            base_url=server.url,
            max_retries=0,
            timeout=TIMEOUT,
            default_headers=headers,
            default_query=dict(server.query),
            http_client=self._http,
        )

    async def post(self, path: str, body: Json, params: Collection[str] = ()) -> Json:
        """One call to a model. It waits as long as its caller lets it."""
        content = encode(body)
        with self._as_failure(params):
            if route := self._routes.get(path):
                return decode(await self._post_again(route, content, params))
            # Raw bytes both ways: the SDK's typed models would cost more than the call.
            response = await self._client.post(path, content=content, cast_to=httpx2.Response)
        self._routes[path] = _route_of(self._http, response.request)
        return decode(response.content)

    async def _post_again(self, route: _Route, content: bytes, params: Collection[str]) -> bytes:
        async with route.session.post(
            route.url, data=content, headers=route.headers, allow_redirects=False, timeout=_LIMIT
        ) as response:
            body = await response.read()
        if not 200 <= response.status < 300:
            # The body is already decoded, which httpx would otherwise do again.
            headers = [
                pair for pair in response.raw_headers if pair[0].lower() != b"content-encoding"
            ]
            raise self._rejected(
                httpx2.Response(response.status, headers=headers, content=body), params
            )
        return body

    async def submit(self, path: str, content: bytes) -> Json:
        """Always through the SDK, since only its timeout watches over a batch."""
        with self._as_failure():
            response = await self._client.post(path, content=content, cast_to=httpx2.Response)
        return decode(response.content)

    async def upload(self, path: str, fields: Json, file: tuple[str, bytes]) -> Json:
        options = {"headers": {"Content-Type": "multipart/form-data"}}
        with self._as_failure():
            response = await self._client.post(
                path, body=fields, files={"file": file}, options=options, cast_to=httpx2.Response
            )
        return decode(response.content)

    async def get(self, path: str, **query: object) -> bytes:
        with self._as_failure():
            response = await self._client.get(
                path, options={"params": query}, cast_to=httpx2.Response
            )
        return bytes(response.content)

    async def close(self) -> None:
        await self._client.close()

    @contextmanager
    def _as_failure(self, params: Collection[str] = ()) -> Iterator[None]:
        try:
            yield
        except self._sdk.APIStatusError as error:
            raise self._rejected(error.response, params) from None
        except (self._sdk.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            raise _broken_connection(error) from None
        except UnicodeEncodeError as error:  # OpenAI's SDK, on a status line that is not UTF-8
            raise Failure(Cause.TRANSIENT, f"cannot encode a header: {error}") from None

    def _rejected(self, response: httpx2.Response, params: Collection[str]) -> Failure:
        status, headers = response.status_code, response.headers
        if status < 400:
            return Failure(
                Cause.SETTINGS,
                f"HTTP {status}: {self._url} redirects to {headers.get('location')}. The key is "
                "not sent on: give that address as the base URL if you trust it.",
            )
        body: object = response.text
        with suppress(Failure):
            body = decode(response.content)
        return classify(status, body, params, retry_after(headers))


def encode(body: Json) -> bytes:
    return orjson.dumps(body, option=orjson.OPT_NON_STR_KEYS)


def decode(content: bytes) -> Json:
    # Not orjson, which rejects the half of a surrogate pair that ends a reply cut mid-emoji.
    text = content.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        if isinstance(body := json.loads(text), dict):
            return body
    raise Failure(Cause.TRANSIENT, f"the response is not a JSON object: {text or '(empty)'}")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * unit) < math.inf:
                return seconds
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _route_of(http: Any, accepted: httpx2.Request) -> _Route | None:
    """None behind a proxy, or if the SDK's transport has changed: the SDK then makes every call."""
    try:
        transport = http._transport_for_url(accepted.url)
        session, proxy = transport.client, transport.proxy
    except AttributeError:
        return None
    if proxy or not isinstance(session, aiohttp.ClientSession):
        return None
    headers = {name: value for name, value in accepted.headers.items() if name not in _PER_REQUEST}
    return _Route(session, str(accepted.url), headers)


def _broken_connection(error: BaseException) -> Failure:
    # The transport reports every broken connection as a timeout; aiohttp's own error says which.
    while error.__cause__ and not isinstance(error, aiohttp.ClientError):
        error = error.__cause__
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return Failure(Cause.UNREACHABLE, str(error))
    return Failure(Cause.TRANSIENT, f"the connection broke: {error}")
