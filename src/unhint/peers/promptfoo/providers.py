"""What a promptfoo provider sent. The log holds only its config, so the request is redone."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import yaml

from unhint.core import PLAIN_TEXT, Fields, Message, Request, as_text
from unhint.errors import InputError
from unhint.peers.log import AGENT, Log, from_responses_api, model_name, settings_of, tool_settings
from unhint.sources.chat import read_tools
from unhint.sources.suite_files.attachments import described_for

Config = Mapping[str, Any]

_APIS = ("chat", "completion", "responses", "messages")
_OWN_CODE = re.compile(r"(?:https?|wss?|file|exec|python|golang|ruby|package|webhook)\b|.*\.m?js$")
_BARE_RESPONSES = re.compile(r"gpt-(?:5\.[6-9]|[6-9])\b")
_BARE_COMPLETION = re.compile(r"gpt-3\.5-turbo-instruct|(?:davinci|babbage)-002")
_REASONING_MODEL = re.compile(r"(?:^|/|ft:)(?:o[134]|gpt-[56])")
_THINKS_UNASKED = re.compile(r"claude-(?:mythos|[a-z]+-[5-9]\b)")
_FIXED_SAMPLING = re.compile(rf"{_THINKS_UNASKED.pattern}|claude-opus-4-[78]\b")

_SAMPLING = ("temperature", "top_p", "seed", "stop", "presence_penalty", "frequency_penalty")
_COMMON = (
    *_SAMPLING,
    *("max_tokens", "max_completion_tokens", "top_k", "stop_sequences", "response_format"),
    *("thinking", "reasoning_effort", "verbosity", "service_tier"),
)
# These say where a call goes or how a test is graded, and do not change the reply.
_NO_SETTING = re.compile(
    r"api[A-Z].*|.*(?:[Cc]ost|Id|Url|Secret|Retries|Timeout)|headers|organization|region|stream"
    r"|showThinking|omitDefaults|passthrough|keep_alive|basePath|provider|rubricPrompt|transform.*"
    r"|tools|tool_choice|parallel_tool_calls"
    r"|postprocess|prefix|suffix|disable[A-Z].*|runSerially|storeOutputAs|user|metadata|store"
)
_DEFAULTS = {"max_tokens": 1024, "temperature": 0}
_COMPLETION_DEFAULTS = {
    **_DEFAULTS,
    "top_p": 1,
    "presence_penalty": 0,
    "frequency_penalty": 0,
    "best_of": 1,
    "stop": ["<|im_end|>", "<|endoftext|>"],
}


@dataclass(frozen=True)
class Provider:
    id: str
    label: str = ""
    config: Config = field(default_factory=dict)
    transform: str | None = None

    @classmethod
    def read(cls, written: Any) -> Self:
        """From any of the ways that a provider can be written."""
        if not isinstance(written, Mapping):
            return cls(as_text(written))
        name, keys = written.get("id"), written
        if name is None and len(written) == 1:
            [(name, keys)] = written.items()
        keys = keys if isinstance(keys, Mapping) else {}
        label, config = keys.get("label") or "", keys.get("config") or {}
        return cls(as_text(name), label, config, keys.get("transform"))

    @property
    def vendor(self) -> str:
        return self.id.partition(":")[0]

    @property
    def name(self) -> str:
        name = self.id.partition(":")[2]
        api, _, rest = name.partition(":")
        return rest if api in _APIS else name

    @property
    def api(self) -> str:
        if (api := self.id.partition(":")[2].partition(":")[0]) in _APIS:
            return api
        if self.vendor == "ollama" or _BARE_COMPLETION.match(self.name):
            return "completion"
        is_new = self.vendor == "openai" and _BARE_RESPONSES.match(self.name)
        return "responses" if is_new else "chat"

    @property
    def model(self) -> str | None:
        return model_name(f"{self.vendor}/{self.name}")

    def request(self, raw: str | None, variables: Fields, log: Log) -> Request:
        config, passed_on = self.config, self.config.get("passthrough") or {}
        if own_code := _OWN_CODE.match(self.id):
            # Its id is not repeated, since a URL may hold a key.
            kind = "an HTTP endpoint" if self.vendor.startswith("http") else "the eval's own code"
            cause = f"promptfoo's provider is {kind}, which builds the model's request itself"
            if not raw:
                raise InputError(f"{cause}, so the log holds no prompt")
            log.warn(f"{cause}. Only the prompts are replayed, on the model that -m names.")
        messages = self._messages(raw, log)
        if own_code:
            return Request(messages)
        given = {**config, **passed_on}
        if given.get("mcp") or given.get("functionToolCallbacks"):
            raise InputError(AGENT)
        if given.get("functions"):
            raise InputError("it uses OpenAI's retired `functions`; list them under `tools`")
        tools = described_for(read_tools(given.get("tools")), variables)
        if self.vendor == "ollama":
            body = self._ollama(log)
        elif self.api == "responses":
            body = self._responses(log)
        else:
            known = {"openai": self._openai, "anthropic": self._anthropic}
            body = known[self.vendor]() if self.vendor in known else self._other(log)
            body |= passed_on
        settings = settings_of(body) | (tool_settings(given) if tools else {})
        for name, value in settings.items():
            if re.search(r'"file://|\{\{.*?\}\}', json.dumps(value)):
                log.lost[f"{name} (from a file or a template)"] = None
        return Request((*messages, *tools), settings)

    def output_form(self) -> dict[str, Any]:
        """How a reply reaches the assertions: `parsed`, after its `thinking`, with its `calls`."""
        api = "messages" if self.vendor == "anthropic" else self.api
        calls = {"calls": api} if self.config.get("tools") else {}
        form = self.config.get("response_format") or self.config.get("output_format")
        if isinstance(form, Mapping) and form.get("type") == "json_schema":
            return {"parsed": True, **calls}
        shows_thinking = self.api != "responses" and self.config.get("showThinking", True)
        return {"thinking": shows_thinking, **calls}

    def _messages(self, raw: str | None, log: Log) -> tuple[Message, ...]:
        if not raw or raw == "[prompt stripped]":
            raise InputError(
                "the log holds no prompt; run the eval without PROMPTFOO_STRIP_PROMPT_TEXT"
            )
        key = "instructions" if self.api == "responses" else "system"
        system = self.config.get(key) if self.api in ("responses", "completion") else None
        if self.api == "completion" and (self.vendor != "ollama" or self.config.get("raw")):
            return (Message(PLAIN_TEXT, raw),)
        try:
            is_yaml = raw.lstrip().startswith("- role:")
            turns = yaml.load(raw, yaml.BaseLoader) if is_yaml else json.loads(raw)
        except ValueError, yaml.YAMLError:
            turns = None
        is_chat = isinstance(turns, list) and self.api != "completion"
        messages = log.messages(turns) if is_chat else (Message("user", raw),)
        if system and system.startswith("file://"):
            raise InputError(f"its `{key}` are in {system}, and the log does not hold them")
        return (Message("system", system), *messages) if system else messages

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: self.config[name] for name in names if name in self.config}

    def _defaults(self) -> dict[str, Any]:
        return {} if self.config.get("omitDefaults") else _DEFAULTS

    def _openai(self) -> dict[str, Any]:
        if self.api == "completion":
            return _COMPLETION_DEFAULTS | self._given("seed", *_COMPLETION_DEFAULTS)
        body = self._given(*_SAMPLING, "response_format", "service_tier")
        if not _REASONING_MODEL.search(self.name):
            effort = ["reasoning_effort"] if "gpt-oss" in self.name else []
            return self._defaults() | body | self._given("max_tokens", *effort)
        body |= self._given("max_completion_tokens", "reasoning_effort", "reasoning", "verbosity")
        if "gpt-6" in self.name:
            body.setdefault("max_completion_tokens", self.config.get("max_tokens"))
            if body.get("reasoning_effort") == "none":
                return {"temperature": self._defaults().get("temperature")} | body
        return body | {"temperature": None}

    def _responses(self, log: Log) -> dict[str, Any]:
        body = self._given("max_output_tokens", "top_p", "previous_response_id")
        text = self._given("verbosity")
        if _REASONING_MODEL.search(self.name):
            effort = {"effort": self.config.get("reasoning_effort")}
            body["reasoning"] = effort | (self.config.get("reasoning") or {})
        else:
            body.setdefault("max_output_tokens", self._defaults().get("max_tokens"))
            body["temperature"] = (self._defaults() | dict(self.config)).get("temperature")
        form = self.config.get("response_format")
        if isinstance(form, str):
            log.lost["response_format (from a file or a template)"] = None
        elif form and form["type"] == "json_schema":
            inner = {"name": "response_schema", **form, **(form.get("json_schema") or {})}
            text["format"] = {key: inner[key] for key in ("type", "name", "schema")}
            text["format"]["strict"] = True
        elif form:
            text["format"] = form
        return from_responses_api({**body, "text": text, **self.config.get("passthrough", {})}, log)

    def _anthropic(self) -> dict[str, Any]:
        body = self._given("top_p", "top_k", "stop_sequences", "thinking", "service_tier")
        thinking = body.get("thinking") or {}
        thinks = thinking.get("type") in ("enabled", "adaptive")
        if _FIXED_SAMPLING.search(self.name):
            body |= {"top_p": None, "top_k": None}
            if thinking.get("type") == "enabled":
                body["thinking"] = thinking = {"type": "adaptive"}
        elif thinks:
            body |= {"top_k": None, "top_p": body.get("top_p") and max(body["top_p"], 0.95)}
        elif "top_p" not in body:
            body["temperature"] = self.config.get("temperature", 0)
        spends = thinks or (not thinking and _THINKS_UNASKED.search(self.name))
        limit = self.config.get("max_tokens", 2048 if spends else 1024)
        budget = thinking.get("budget_tokens", 0)
        output = self._given("effort")
        if form := self.config.get("output_format"):
            output["format"] = form
        return body | {
            "max_tokens": limit if limit > budget else budget + 1024,
            "output_config": output or None,
            **self._given("extra_body"),
        }

    def _ollama(self, log: Log) -> dict[str, Any]:
        """Its own API's options, as its OpenAI-compatible one names them."""
        passed_on = dict(self.config.get("passthrough") or {})
        given = {**self.config, **passed_on.pop("options", {}), **passed_on}
        # promptfoo does not send `max_tokens` here.
        handled = ("num_predict", "think", "format", "system", "raw", "max_tokens")
        _note_lost(given, (*_SAMPLING, *handled), log)
        limit, think, form = given.get("num_predict", -1), given.get("think"), given.get("format")
        schema = {"type": "json_schema", "json_schema": {"name": "reply", "schema": form}}
        return {name: given.get(name) for name in _SAMPLING} | {
            "max_tokens": limit if limit > 0 else None,
            "reasoning_effort": None if think is True else "none" if think is False else think,
            "response_format": {"type": "json_object"} if form == "json" else form and schema,
        }

    def _other(self, log: Log) -> dict[str, Any]:
        log.warn(f"The defaults of promptfoo's {self.vendor!r} provider are not replayed.")
        _note_lost(self.config, _COMMON, log)
        return self._given(*_COMMON)


def _note_lost(config: Config, replayed: tuple[str, ...], log: Log) -> None:
    for name in config:
        if name not in replayed and not _NO_SETTING.fullmatch(name):
            log.lost[name] = None
