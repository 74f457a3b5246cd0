"""The whole system in its types.

A case is rendered into a `Request` of `Message`s. An `Arm` applies an `Operation` at `Selector`s,
which name `Span`s of those messages. A `Runner` turns an arm and a case into a `Trial`: the raw
`Reply`, from which a `Score` is read. Two arms' scores, paired by case, make an effect.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Protocol

Fields = Mapping[str, Any]
"""One case's row. Values may be nested; `lookup` reads a dotted name."""

NOTHING: Mapping[str, Any] = {}
"""One empty mapping for all the trials that have no grades, or no moved fields."""

Stop = Literal["complete", "truncated", "refused", "failed"]
Outcome = Literal["answered", "unparseable", "truncated", "refused", "failed"]

PLAIN_TEXT = "text"
"""The role of a request's only message when it is a bare completion prompt, not a chat."""

TOOLS = "tools"
"""The role of the messages that describe a request's tools. They follow the conversation."""


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Image:
    """The message's text is this image's name."""

    url: str = field(repr=False)  # where the provider finds it, or a `data:` URL that holds it
    detail: str | None = None

    @property
    def source(self) -> dict[str, str]:
        if not self.url.startswith("data:"):
            return {"type": "url", "url": self.url}
        header, _, data = self.url.removeprefix("data:").partition(",")
        return {"type": "base64", "media_type": header.partition(";")[0], "data": data}


@dataclass(frozen=True, slots=True)
class Continued:
    """The text goes on with the turn before it, after an image."""


@dataclass(frozen=True, slots=True)
class ToolArguments:
    """The text is what an earlier turn passed to a tool, as JSON."""

    call_id: str
    name: str


@dataclass(frozen=True, slots=True)
class ToolResult:
    """The text is what a tool returned."""

    call_id: str
    name: str
    is_error: bool = False


@dataclass(frozen=True, slots=True)
class ToolDescription:
    """The text describes a tool or, with a `path` into its definition, one of its parameters."""

    name: str
    definition: str = ""  # all else that is said of the tool, as JSON
    path: tuple[str | int, ...] = ()


@dataclass(frozen=True, slots=True)
class Unread:
    """Something that is sent and cannot be edited, such as audio."""

    kind: str


type Part = Image | Continued | ToolArguments | ToolResult | ToolDescription | Unread
TOOL_PARTS = (ToolArguments, ToolResult, ToolDescription)


class Message(NamedTuple):
    """A turn, or one part of a turn. All that can be edited is text, which spans point into."""

    role: str
    content: str
    part: Part | None = None  # what the text is, where it is not simply a turn's words

    @property
    def is_prose(self) -> bool:
        return self.part is None or isinstance(self.part, Continued)

    @property
    def title(self) -> str:
        """What it is shown under."""
        match self.part:
            case ToolArguments(name=name):
                return f"call:{name}"
            case ToolResult(name=name):
                return f"result:{name}"
            case ToolDescription(name=name, path=path):
                return ".".join([f"tool:{name}", *_parameter_at(path)])
        return self.role


def _parameter_at(path: tuple[str | int, ...]) -> list[str]:
    """`order` and `id`, for the place of that property in a tool's definition."""
    names, steps = [], iter(path)
    for step in steps:
        if step in ("properties", "$defs", "definitions"):
            names.append(str(next(steps, "")))
    return names or list(map(str, path[:1]))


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
    # Exact continuations of the prompt to weigh, for multiple choice.
    choices: tuple[str, ...] = ()

    def saying(self, messages: tuple[Message, ...]) -> Request:
        """Other messages under the same settings, in half the time of `dataclasses.replace`."""
        return Request(messages, self.params, self.labels, self.answer_field, self.choices)


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: str  # JSON, if the model wrote it well
    id: str = ""

    @classmethod
    def read(cls, call: Mapping[str, Any]) -> ToolCall:
        """From any API's JSON for one."""
        function = call.get("function") or call.get("custom") or call
        given = function.get("arguments", function.get("input")) or {}
        text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        return cls(str(function["name"]), text, str(call.get("call_id") or call.get("id") or ""))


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
    tool_calls: tuple[ToolCall, ...] = ()

    @property
    def said(self) -> str:
        """Its text, and then each of its calls on a line."""
        if not self.tool_calls:
            return self.text or ""
        calls = (f"{call.name}({call.arguments})" for call in self.tool_calls)
        return "\n".join(filter(None, (self.text, *calls)))


@dataclass(frozen=True, slots=True)
class Call:
    model: str
    case: str
    repeat: int
    request: Request


class Operation(StrEnum):
    """Says what is done to the selected text."""

    NONE = "none"
    DROP = "drop"
    PLACEBO = "placebo"  # neutral text of like length
    SWAP = "swap"  # the text of the case's donor, or nothing if that has none
    TRANSPLANT = "transplant"  # the same, to see whether the donor's answer comes with it
    SHUFFLE = "shuffle"  # options trade places, and the gold answer follows
    REWORD = "reword"  # a given text, such as a ladder's rung
    REVERT = "revert"  # as an older version has it


@dataclass(frozen=True, slots=True)
class Arm:
    """Every case under one edit. It is plain data, which a run stores."""

    name: str
    operation: Operation = Operation.NONE
    selectors: tuple[Selector, ...] = ()
    own: dict[str, tuple[Selector, ...]] = field(default_factory=dict)  # further ones, by case
    donors: dict[str, str] = field(default_factory=dict)
    text: str | None = None  # the new wording or, where `texts` has each case's, an example
    texts: dict[str, str] = field(default_factory=dict)
    rung: int | None = None
    beside: Arm | None = None  # a DROP arm, whose text goes as well
    padding: int = 0  # blank lines to add: an edit that cannot matter
    # The edit may move the right answer: by case, the fields that it changes, and other rules.
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)
    scoring: dict[str, Any] | None = None

    def selected(self, case: str) -> tuple[Selector, ...]:
        return self.selectors + self.own.get(case, ())

    def row(self, case: str, own: Fields) -> Fields:
        """The case's fields as this arm is scored by them."""
        return {**own, **self.fields[case]} if case in self.fields else own


BASELINE = "with"
"""The name of the arm that changes nothing."""

type Score = float
"""From 0 to 1. A pass is 1 and a fail is 0."""


class Scale(NamedTuple):
    """The user's own numbers for the scores 0 and 1. A metric that passes or fails has none."""

    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    def number(self, score: Score) -> float:
        return self.low + score * self.width

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


UNIT = Scale(0, 1)


@dataclass(frozen=True, slots=True)
class Grade:
    """A judge's or a function's word on one reply. `score` is None where it gave none."""

    score: Score | None
    reason: str = ""


class TrialKey(NamedTuple):
    model: str
    arm: str
    case: str
    repeat: int


@dataclass(frozen=True, slots=True)
class Trial:
    reply: Reply
    grades: Mapping[str, Grade] = field(default_factory=dict)  # by metric
    prompt_length: int = 0  # in characters, to tell when a server has cut the prompt short
    moved: Fields = field(default_factory=dict)  # the fields that a shuffle changed, to score by


class Sent(NamedTuple):
    """One case's request in one arm."""

    arm: str
    case: str
    request: Request


class Runner(Protocol):
    """Turns an arm and a case into a graded reply. The search does not know which it has."""

    def applies(self, arm: Arm, case: str) -> bool:
        """Whether the case has anything to edit. Raises where the edit cannot be made or proven."""

    def run(self, keys: Sequence[TrialKey], arms: Mapping[str, Arm]) -> list[Trial | None]:
        """Spends. None stands for a trial that was not made, because the run has stopped."""

    def calls(self, keys: Sequence[TrialKey], arms: Mapping[str, Arm]) -> Sequence[Call]:
        """The calls that `run` is likely to need, to put a price on."""

    def sent(self) -> Iterator[Sent]:
        """What each arm sends."""

    def proofs(self) -> Iterator[Mapping[str, Any]]:
        """For each edited request, its arm, its case, both hashes and the changes."""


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
