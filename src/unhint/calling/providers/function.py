"""`python/FILE.py:FUNCTION`: a user's function as the model."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from unhint.calling.providers.base import Blocking, Concurrent, Model
from unhint.calling.providers.bodies.turns import chat_tools, chat_turns
from unhint.core import Call, Reply, Request, ToolCall
from unhint.errors import InputError

Invoke = Callable[[Request], Any]


class FunctionModel(Model):
    def __init__(self, target: str) -> None:
        file, _, self._name = target.rpartition(":")
        if not file or not self._name.isidentifier():
            raise InputError(f"python/{target} names no function. Write python/FILE.py:FUNCTION.")
        self._path = Path(file).expanduser()
        try:
            self._source = self._path.read_bytes()
        except OSError as error:
            raise InputError(f"{file}: cannot read the model's file: {error.strerror}.") from None
        digest = hashlib.sha256(self._source).hexdigest()
        self.endpoint = f"python {self._path.resolve()} {self._name} {digest}"

    def start(self, calls: Sequence[Call]) -> Blocking | Concurrent:
        return self._answerer

    @cached_property
    def _answerer(self) -> Blocking | Concurrent:
        function = getattr(self._run_file(), self._name, None)
        if not callable(function):
            raise InputError(f"{self._path} has no function named {self._name}.")
        signature = inspect.signature(function)
        wanted = [name for name in ("params", "tools") if name in signature.parameters]
        try:
            signature.bind([], **dict.fromkeys(wanted))
        except TypeError:
            raise InputError(
                f"{self._path}: {self._name} must take (messages) or (messages, params), "
                "and may take tools too."
            ) from None

        def invoke(request: Request) -> Any:
            params, tools = deepcopy(dict(request.params)), chat_tools(request.messages)
            if tools and "tools" not in wanted:
                params["tools"] = tools
            given = {"params": params, "tools": tools}
            return function(chat_turns(request.messages), **{name: given[name] for name in wanted})

        is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        return (_AsyncFunction if is_async else _PlainFunction)(self._name, invoke)

    def _run_file(self) -> ModuleType:
        # The bytes that were hashed are the ones run: an import could use stale bytecode.
        path = self._path.resolve()
        module = sys.modules[f"unhint_model_{path.stem}"] = ModuleType(f"unhint_model_{path.stem}")
        module.__file__ = str(path)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # so that it can import the files beside it
        try:
            exec(compile(self._source, path, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(f"{self._path} failed to load: {_described(error)}") from None
        return module


class _Function:
    def __init__(self, name: str, invoke: Invoke) -> None:
        self._name = name
        self._invoke = invoke

    def _returned(self, value: object) -> Reply:
        if isinstance(value, Reply) and isinstance(value.text, str | None):
            return value
        if isinstance(value, str):
            return Reply(str(value))
        if isinstance(value, dict) and value.keys() & {"content", "tool_calls"}:
            calls = tuple(map(ToolCall.read, value.get("tool_calls") or ()))
            return self._returned(Reply(value.get("content"), tool_calls=calls))
        return Reply(None, "failed", f"{self._name} returned {type(value).__name__}, not a string")

    def _raised(self, error: BaseException) -> Reply:
        return Reply(None, "failed", f"{self._name} raised {_described(error)}")


class _PlainFunction(_Function):
    def answer_all(self, calls: Sequence[Call]) -> Iterator[tuple[int, Reply]]:
        for position, call in enumerate(calls):
            try:
                reply = self._returned(self._invoke(call.request))
            except (Exception, SystemExit) as error:
                reply = self._raised(error)
            yield position, reply


class _AsyncFunction(_Function, Concurrent):
    default_concurrency = 8  # it cannot tell us of a rate limit behind it

    async def answer(self, request: Request) -> Reply:
        try:
            return self._returned(await self._invoke(request))
        except (Exception, SystemExit) as error:
            return self._raised(error)


def _described(error: BaseException) -> str:
    place, trace = "", error.__traceback__
    while trace:
        if trace.tb_frame.f_globals.get("__name__", "").startswith("unhint_model_"):
            place = f" (line {trace.tb_lineno})"
        trace = trace.tb_next
    return f"{type(error).__name__}: {error}{place}"
