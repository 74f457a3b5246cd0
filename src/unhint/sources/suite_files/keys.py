"""The keys of a suite file, and what is said when one is wrong."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    SkipValidation,
    ValidationError,
    field_validator,
    model_validator,
)

from unhint.core import Message
from unhint.errors import InputError
from unhint.scoring.spec import AnswerSpec, CallsSpec, JudgeSpec, MetricSpec, Scoring, Spec
from unhint.sources.chat import read_messages
from unhint.sources.names import suggestion
from unhint.sources.suite_files.credentials import credential_in
from unhint.sources.suite_files.yaml_text import Document, read_document

OneOrMore = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
Ladders = dict[str, Annotated[tuple[OneOrMore, ...], Field(min_length=1)]]
EXPECTED = {
    "string_type": "expected text",
    "dict_type": "expected keys with values",
    "model_type": "expected keys with values",
    "tuple_type": "expected a list",
    "too_short": "it is empty",
}


class SuiteKeys(Scoring):
    cases: str
    id: str | None = None
    by: str | None = None
    cluster: str | None = None
    system: str | None = None
    prompt: str | None = None
    messages: str | None = None
    run: str | None = None
    timeout: float = Field(300, gt=0)  # seconds, for one run of the program
    examples: Annotated[tuple[Message, ...], SkipValidation] = ()
    images: OneOrMore = ()
    tools: Any = None  # a list, a file or a field's name
    evidence: OneOrMore = ()
    needs: OneOrMore = ()
    accept: OneOrMore = ()
    options: OneOrMore = ()
    params: dict[str, Any] = Field(default_factory=dict)
    placebo: OneOrMore = ()
    ladder: dict[str, Annotated[tuple[OneOrMore, ...], Field(min_length=1)]] = Field(
        default_factory=dict
    )

    @model_validator(mode="before")
    @classmethod
    def _tools_are_no_setting(cls, keys: dict[str, Any]) -> dict[str, Any]:
        """Among the params their text would be sent, and never tested."""
        params = keys.get("params")
        if not (isinstance(params, dict) and "tools" in params):
            return keys
        if "tools" in keys:
            raise ValueError("give `tools` once, and not in `params` too")
        rest = {name: value for name, value in params.items() if name != "tools"}
        return keys | {"tools": params["tools"], "params": rest}

    @field_validator("examples", mode="before")
    @classmethod
    def _turns_or_pairs(cls, examples: Any) -> tuple[Message, ...]:
        try:
            return (
                read_messages(examples if isinstance(examples, list) else None) if examples else ()
            )
        except InputError as error:
            raise ValueError(error) from None

    @model_validator(mode="after")
    def _has_one_prompt(self) -> Self:
        if sum(map(bool, (self.prompt, self.messages, self.run))) != 1:
            raise ValueError(
                "give either `prompt`, a template, or `messages`, a field's name, "
                "or `run`, a command"
            )
        unused = {"system", "examples", "params", "images", "tools"} if self.run else {"timeout"}
        if idle := sorted(unused & self.model_fields_set):
            raise ValueError(f"`{idle[0]}` has no effect {'with' if self.run else 'without'} `run`")
        return self


class _LadderFile(BaseModel, defer_build=True):
    ladder: Ladders


def read_keys(document: Document) -> SuiteKeys:
    return read_keys_as(SuiteKeys, document)


def read_keys_as[Keys: Scoring](kind: type[Keys], document: Document) -> Keys:
    given = {key: value for key, value in document.keys.items() if value is not None}
    try:
        keys = kind.model_validate(given)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the first is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise document.error(first["loc"], _cause(first)) from None
    settings: dict[tuple[str, ...], Any] = {("params",): given.get("params", {})}
    for name, metric in keys.metrics.items():
        if metric.judge:
            settings["metrics", name, "judge", "params"] = metric.judge.params
    for where, params in settings.items():
        if found := credential_in(params):
            cause = f"params cannot set {found}, since they are saved with every run"
            raise document.error(where, f"{cause}; give a key in its environment variable")
    return keys


def read_ladders(path: Path) -> Ladders:
    """The `ladder` key, from a file of its own."""
    document = read_document(path)
    try:
        return _LadderFile.model_validate(document.keys).ladder
    except ValidationError as error:
        raise document.error(error.errors()[0]["loc"], _cause(error.errors()[0])) from None


def _cause(error: Mapping[str, Any]) -> str:
    where = error["loc"]
    name = ".".join(map(str, where))
    if error["type"] == "extra_forbidden":
        owners: dict[int, type[Spec]] = {1: SuiteKeys, 2: AnswerSpec, 3: MetricSpec}
        inner = CallsSpec if where[2:3] == ("calls",) else JudgeSpec
        known = owners.get(len(where), inner).model_fields
        return f"unknown key {name!r}; {suggestion(where[-1], known)}"
    if error["type"] == "missing":
        return f"the key {name!r} is missing"
    cause = EXPECTED.get(error["type"], error["msg"].removeprefix("Value error, "))
    return f"{name}: {cause}" if name else str(cause)
