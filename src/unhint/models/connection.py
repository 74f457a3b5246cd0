"""One official SDK client, with its retries and redirects off and its errors made `Failure`s."""

import json
import math
import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from importlib import import_module
from typing import Any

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
        self._accepted: dict[str, httpx2.Request] = {}  # by path
        self._client = client(
            api_key=server.key or NO_KEY,
            base_url=server.url,
            max_retries=0,
            timeout=TIMEOUT,
            default_headers=headers,
            default_query=dict(server.query),
            http_client=self._http,
        )

    async def post(self, path: str, body: Json | bytes, params: Collection[str] = ()) -> Json:
        content = body if isinstance(body, bytes) else encode(body)
        with self._as_failure(params):
            if like := self._accepted.get(path):
                # Working out the same URL and headers again is over half of a call's CPU time.
                request = httpx2.Request(
                    "POST",
                    like.url,
                    headers=like.headers,
                    content=content,
                    extensions=like.extensions,
                )
                response = await self._http.send(request)
                if not response.is_success:
                    raise self._rejected(response, params)
            else:
                # Raw bytes both ways: the SDK's typed models would cost more than the call.
                response = await self._client.post(path, content=content, cast_to=httpx2.Response)
                self._accepted[path] = _without_body(response.request)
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


def _without_body(request: httpx2.Request) -> httpx2.Request:
    bare = httpx2.Request(
        "POST", request.url, headers=request.headers, extensions=request.extensions
    )
    del bare.headers["content-length"]
    return bare


def _broken_connection(error: BaseException) -> Failure:
    # The transport reports every broken connection as a timeout; aiohttp's own error says which.
    while error.__cause__ and not isinstance(error, aiohttp.ClientError):
        error = error.__cause__
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return Failure(Cause.UNREACHABLE, str(error))
    return Failure(Cause.TRANSIENT, f"the connection broke: {error}")
