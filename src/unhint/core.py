"""What is sent to a model and what comes back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple

Fields = Mapping[str, Any]
"""One case's row. Values may be nested; `lookup` reads a dotted name."""

Stop = Literal["complete", "truncated", "refused", "failed"]
Outcome = Literal["answered", "unparseable", "truncated", "refused", "failed"]

PLAIN_TEXT = "text"
"""The role of a request's only message when it is a bare completion prompt, not a chat."""


class Message(NamedTuple):
    role: str
    content: str


class Span(NamedTuple):
    """A range of one message's text."""

    message: int
    start: int
    end: int

    def holds(self, other: Span) -> bool:
        return self.message == other.message and self.start <= other.start <= other.end <= self.end

    def overlaps(self, other: Span) -> bool:
        return self.message == other.message and self.start < other.end and other.start < self.end


class SelectorKind(StrEnum):
    BLOCK = "block"  # a field, section, tag, labelled line or loose text, by its name
    SENTENCE = "sentence"  # by its words, or the template's prose by its opening words
    TURN = "turn"  # a whole message, by its number from 1
    EXAMPLES = "examples"  # all the few-shot text


@dataclass(frozen=True, slots=True, order=True)
class Selector:
    """Says where a prompt is edited. `str` gives the name that users type and runs store."""

    kind: SelectorKind
    text: str = ""

    @classmethod
    def parse(cls, name: str) -> Selector:
        if name == SelectorKind.EXAMPLES:
            return cls(SelectorKind.EXAMPLES)
        if len(name) > 2 and name[0] == name[-1] == '"':
            return cls(SelectorKind.SENTENCE, name[1:-1])
        if turn := re.fullmatch(r"message ([1-9]\d{0,5})", name):
            return cls(SelectorKind.TURN, turn[1])
        return cls(SelectorKind.BLOCK, name)

    def __str__(self) -> str:
        match self.kind:
            case SelectorKind.SENTENCE:
                return f'"{self.text}"'
            case SelectorKind.TURN:
                return f"message {self.text}"
            case SelectorKind.EXAMPLES:
                return self.kind.value
        return self.text


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    params: Mapping[str, Any] = field(default_factory=dict)
    # A local model weighs these in place of generating. They are never sent to an API.
    labels: tuple[str, ...] = ()
    answer_field: str | None = None
    # Exact continuations of the prompt to weigh, for multiple choice. Only a local model can.
    choices: tuple[str, ...] = ()

    def saying(self, messages: tuple[Message, ...]) -> Request:
        """Other messages under the same settings, in half the time of `dataclasses.replace`."""
        return Request(messages, self.params, self.labels, self.answer_field, self.choices)


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's reply as it arrived. It is parsed only at analysis time."""

    text: str | None
    stop: Stop = "complete"
    detail: str | None = None  # the provider's stop reason, its refusal, or why the call failed
    reasoning: str | None = None
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    cost: float | None = None  # US dollars
    log_probabilities: Mapping[str, float] | None = None  # of each label or choice


@dataclass(frozen=True, slots=True)
class Call:
    model: str
    case: str
    repeat: int
    request: Request


def lookup(fields: Fields, name: str) -> Any:
    """The value under a plain or dotted name. Raises KeyError where the row has none."""
    if name in fields:
        return fields[name]
    head, _, rest = name.partition(".")
    value = fields[head]
    if isinstance(value, list):
        value = {str(position): item for position, item in enumerate(value)}
    if not isinstance(value, Mapping):
        raise KeyError(name)
    return lookup(value, rest)


def as_text(value: Any) -> str:
    """A value as ids, groups and labels are compared: the same from JSON as from a CSV cell."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()
