"""Stands between Inspect and its providers, where each call is edited, counted and stored.

Inspect's hooks come too early for that: they swallow errors, and can neither stop a call nor
answer one.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn, Protocol
from unittest.mock import patch
from weakref import WeakValueDictionary

from inspect_ai._util.exception import TerminateSampleError
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelAPI, ModelOutput
from inspect_ai.model._model import active_model, get_model
from inspect_ai.tool import ToolChoice, ToolInfo
from pydantic import TypeAdapter

from unhint.calling.caller import Caller
from unhint.calling.providers.base import Concurrent
from unhint.calling.providers.endpoints import PROVIDERS, Endpoint, find_endpoint
from unhint.calling.providers.failures import Cause, Failure, classify
from unhint.calling.providers.prices import VENDORS_NAME, list_price
from unhint.calling.providers.registry import base_url_for
from unhint.core import Message, Reply, Request
from unhint.errors import InputError, UnhintError
from unhint.peers.inspect.roles import NO_MODEL, is_under_test
from unhint.prompt.edit.operations import Edit, apply
from unhint.prompt.edit.proof import ProofError
from unhint.sources.request_bodies import read_body
from unhint.store.replies import key_of

type Json = dict[str, Any]

_MESSAGES = TypeAdapter(list[ChatMessage])
_SETTINGS = {"max_tokens", "temperature"}  # which tell a request's price and its noise
_TRANSPORT = {"max_connections", "max_retries", "timeout", "attempt_timeout", "cache", "batch"}

_tested: ContextVar[bool] = ContextVar("tested")
_attempt: ContextVar[Callable[[], Awaitable[Reply]]] = ContextVar("attempt")


class Editor(Protocol):
    def __call__(self, request: Request) -> Sequence[Edit]: ...


@dataclass(eq=False)
class Job:
    """One run of one sample, and the calls that it has made."""

    key: bytes
    case: str
    repeat: int
    is_peek: bool
    edit: Editor
    requests: list[Json] = field(default_factory=list)  # of the model under test, unedited
    others: list[tuple[str, int]] = field(default_factory=list)  # a model and its prompt's length
    calls: list[bytes] = field(default_factory=list)
    asked: Counter[bytes] = field(default_factory=Counter)
    said: str = ""  # the tested model's last reply, with its calls' arguments
    is_cut_short: bool = False
    failure: str | None = None
    error: UnhintError | None = None

    def end(self) -> NoReturn:
        """The task's code may catch this, so the job remembers it."""
        self.is_cut_short = True
        raise TerminateSampleError("ended by unhint")


def request_of(body: Json) -> Request:
    return Request(read_body(body).messages, body["settings"])


class Gate(Concurrent):
    def __init__(self, caller: Caller, current: Callable[[], Job]) -> None:
        self._caller = caller
        self._current = current
        self._turns: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()
        self._gated: dict[int, ModelAPI] = {}
        self._connected: list[ModelAPI] = []

    def endpoint(self, model: str) -> Endpoint | None:
        """Where the user has that provider, if it is one that unhint knows."""
        provider, settings = model.partition("/")[0], self._caller.settings
        if provider not in PROVIDERS:
            return None
        return find_endpoint(provider, base_url_for(model, settings.base_url, settings.models))

    def connect(self, name: str, config: GenerateConfig | None = None, **options: Any) -> Model:
        if not (endpoint := self.endpoint(name)):
            raise InputError(
                f"An Inspect task needs a served model, such as vllm/NAME, not {name}."
            )
        self._caller.secrets.add(endpoint.secrets)
        is_vendors = endpoint.url == endpoint.provider.default_url or VENDORS_NAME.search(name)
        if name.startswith("openai/") and not is_vendors:
            # Inspect takes a name that it does not know for OpenAI's newest model.
            options.setdefault("responses_api", False)
        key = None if endpoint.key else "none"
        model = get_model(
            name, config=config, base_url=endpoint.url, api_key=key, memoize=False, **options
        )
        if hasattr(model.api, "_resolve_server"):  # vLLM's client is otherwise made on first use
            model.api._resolve_server()
        if client := getattr(model.api, "client", None):
            login = {"Authorization": f"Basic {endpoint.login}"} if endpoint.login else None
            vars(model.api)["client"] = client.with_options(
                max_retries=0,  # the caller retries
                default_query=dict(endpoint.query),
                default_headers=login,
            )
        self._connected.append(model.api)
        return model

    @contextmanager
    def installed(self) -> Iterator[None]:
        generate = Model.generate

        async def gated(model: Model, *arguments: Any, **options: Any) -> ModelOutput:
            if str(model) == NO_MODEL:
                model = active_model() or model
            self._gate(model)
            token = _tested.set(is_under_test(model))
            try:
                options["cache"] = False  # Inspect's own knows a request as it was before the edit
                return await generate(model, *arguments[:4], **options)
            finally:
                _tested.reset(token)

        with patch.object(Model, "generate", gated):
            yield

    async def answer(self, request: Request) -> Reply:
        return await _attempt.get()()

    async def disconnect(self) -> None:
        while self._connected:
            await self._connected.pop().aclose()

    def _gate(self, model: Model) -> None:
        """On a copy, since a task's module keeps its models from one command to the next."""
        if id(model.api) in self._gated:
            return
        name = str(model)
        own_address = model.explicit_base_url and model.api not in self._connected
        endpoint = None if own_address else self.endpoint(name)
        api = getattr(model.api, "ungated", model.api)
        if endpoint and api not in self._connected:
            api = self.connect(name, model.config, **model.model_args).api
        model.api = gated = copy(api)
        self._gated[id(gated)] = gated
        vars(gated).update(
            ungated=api, generate=partial(self._generate, name, api, endpoint), compact=_no_compact
        )

    async def _generate(
        self,
        name: str,
        api: ModelAPI,
        endpoint: Endpoint | None,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput:
        job = self._current()
        if job.is_cut_short:
            job.end()
        settings = config.model_dump(mode="json", exclude_none=True, exclude=_TRANSPORT)
        body = {
            "messages": [_as_json(message, {"id"}) for message in input],
            "tools": [_as_json(tool) for tool in tools],
            "settings": {each: settings[each] for each in sorted(_SETTINGS & settings.keys())},
        }
        try:
            if _tested.get(False):
                job.requests.append(body)
                if edited := _edited(body, job.edit):
                    body, input, tools = edited
            else:
                job.others.append((name, sum(len(message.text) for message in input)))
            where = endpoint.identity if endpoint else api.base_url
            asked = key_of("inspect", where, name, body, str(tool_choice), settings)
            job.asked[asked] += 1  # a solver that asks twice wants two replies
            key = key_of(asked.hex(), job.asked[asked], job.case, job.repeat)
            config = config.model_copy(update={"batch": None})
            send = partial(api.generate, input, tools, tool_choice, config)
            reply = await self._reply(name, key, job, partial(_try, name, api, endpoint, send))
        except UnhintError as error:
            job.error = job.error or error
            job.end()
        if reply is None or reply.stop == "failed":
            job.failure = reply.detail if reply else None
            job.end()
        job.calls.append(key)
        output = ModelOutput.model_validate_json(reply.text or "")
        if _tested.get(False):
            calls = [call for each in output.choices for call in each.message.tool_calls or ()]
            given = (str(value) for call in calls for value in call.arguments.values())
            job.said = " ".join([output.completion, *given])
        return output

    async def _reply(
        self, name: str, key: bytes, job: Job, attempt: Callable[[], Awaitable[Reply]]
    ) -> Reply | None:
        if job.is_peek:
            return self._caller.stored(key)
        _attempt.set(attempt)
        # Two arms of a case often begin alike, and one call serves both.
        async with self._turns.setdefault(key, asyncio.Lock()):
            return await self._caller.ask_one(f"{name} in Inspect", self, key, Request(()))


def _as_json(value: ChatMessage | ToolInfo, without: set[str] | None = None) -> Json:
    return value.model_dump(mode="json", exclude_none=True, exclude=without, fallback=str)


def _edited(body: Json, edit: Editor) -> tuple[Json, list[ChatMessage], list[ToolInfo]] | None:
    read = read_body(body)
    request = Request(read.messages, body["settings"])
    if not (edits := edit(request)):
        return None
    body = read.edited(edits)
    messages = _MESSAGES.validate_python(body["messages"])
    tools = [ToolInfo.model_validate({"description": "", **tool}) for tool in body["tools"]]
    given = {"messages": list(map(_as_json, messages)), "tools": list(map(_as_json, tools))}
    if _words(read_body(given).messages) != _words(apply(request, tuple(edits)).messages):
        raise ProofError("the edit did not get in: Inspect's messages do not say what was proven")
    return body, messages, tools


def _words(messages: Sequence[Message]) -> list[str]:
    """A part that an edit empties is left out, with the line break that joined it."""
    return [word for message in messages for word in message.content.split()]


async def _try(
    name: str, api: ModelAPI, endpoint: Endpoint | None, send: Callable[[], Awaitable[Any]]
) -> Reply:
    if endpoint:
        endpoint.check_key()
    try:
        answer = await send()
        output: ModelOutput | Exception = answer[0] if isinstance(answer, tuple) else answer
        if isinstance(output, Exception):
            raise output
    except Exception as error:
        raise _failure(api, error) from error
    if (usage := output.usage) is None:
        return Reply(output.model_dump_json())
    cached = usage.input_tokens_cache_read or 0, usage.input_tokens_cache_write or 0
    tokens = usage.input_tokens + sum(cached), usage.output_tokens
    cost = list_price(endpoint, name.partition("/")[2], *tokens, *cached) if endpoint else None
    return Reply(
        output.model_dump_json(), prompt_tokens=tokens[0], reply_tokens=tokens[1], cost=cost
    )


def _failure(api: ModelAPI, error: Exception) -> Failure:
    if status := getattr(error, "status_code", None):
        wait = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
        seconds = float(wait) if wait.replace(".", "", 1).isdecimal() else None
        return classify(status, getattr(error, "body", None) or str(error), retry_after=seconds)
    message = f"{type(error).__name__}: {error}"
    if type(error).__name__ == "APIConnectionError":  # as both vendors' SDKs call it
        return Failure(Cause.UNREACHABLE, message)
    return Failure(Cause.TRANSIENT if api.should_retry(error) else Cause.UNCLEAR, message)


async def _no_compact(*arguments: object, **options: object) -> NoReturn:
    """A provider's own summary would be made from the unedited text. Inspect then writes one."""
    raise NotImplementedError("a provider's own compaction cannot be edited")
