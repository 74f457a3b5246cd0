"""promptfoo's assertions. They differ from test to test, so each case carries its own."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from unhint.core import Fields, Reply, as_text
from unhint.errors import InputError
from unhint.patterns import lazy_pattern
from unhint.peers.promptfoo.tool_calls import are_valid, names_f1, split_output, with_calls
from unhint.scoring.builtin import Builtin
from unhint.scoring.text import find_matches

ASSERTIONS = "assertions"
"""The field that holds a test's `threshold` and its `checks`, each a type, value and weight."""

CODE_CHECKS = ("python", "javascript")


class Result(NamedTuple):
    passed: bool
    score: float


Check = Callable[[str, Any], Result | bool | None]  # None: it raised, which fails its negation too

_LISTED = lazy_pattern(r'\s*+(?:"((?:[^"\\]|\\.|"")*+)"|([^,]+))')
_NOT_JSON = object()


class Assertions(Builtin):
    weighted: bool = False  # the test's score, in place of its pass or fail

    def score(self, reply: Reply, fields: Fields) -> float:
        result = result_of(output_of(reply, fields), fields, CHECKS)
        return result.score if self.weighted else result.passed

    def check_case(self, fields: Fields) -> None:
        try:
            result_of("", fields, CHECKS)
        except KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError:
            raise InputError(f"the field {ASSERTIONS!r} does not hold a test's checks") from None


BUILTINS = {"assert": Assertions}


def output_of(reply: Reply, fields: Fields) -> str:
    """The reply as promptfoo hands it to the assertions."""
    test, text = fields[ASSERTIONS], reply.text or ""
    if reply.tool_calls:
        return with_calls(reply, test.get("calls", "chat"))
    if test.get("parsed") and isinstance(parsed := _parsed(text), dict | list):
        return json.dumps(parsed, ensure_ascii=False, separators=(",", ":"))
    shown = test.get("thinking") and reply.reasoning
    return f"Thinking: {reply.reasoning}\n\n{text}" if shown else text


def as_given_to_code(output: str, fields: Fields) -> Any:
    test = fields[ASSERTIONS]
    is_object = test.get("parsed") or (test.get("calls") == "chat" and split_output(output)[1])
    parsed = _parsed(output) if is_object else _NOT_JSON
    return output if parsed is _NOT_JSON else parsed


def result_of(output: str, fields: Fields, checks: Mapping[str, Check]) -> Result:
    """The test's result, if any judge gives full marks."""

    def asserted(kind: str, value: Any) -> Result:
        given, negated = checks[kind.removeprefix("not-")](output, value), kind.startswith("not-")
        if isinstance(given, Result):  # a negation leaves a number as it is
            return Result(given.passed != negated, given.score)
        passed = given == (not negated)
        return Result(passed, passed)

    test = fields[ASSERTIONS]
    results = ((asserted(kind, value), weight) for kind, value, weight in test["checks"])
    passed, score = combined(results, test["threshold"])
    return Result(passed, score + (1 - score) * test.get("judged", 0))


def combined(results: Iterable[tuple[Result, float]], threshold: float | None) -> Result:
    """A test's result, from each assertion's with its weight."""
    if not (counted := [(result, weight) for result, weight in results if weight]):
        return Result(True, 1.0)
    score = sum(each.score * w for each, w in counted) / sum(w for _, w in counted)
    all_pass = all(each.passed for each, _ in counted)
    return Result(all_pass if threshold is None else score >= threshold, score)


def listed(value: Any) -> list[str]:
    """A list, which may be written as comma-separated text."""
    if isinstance(value, list):
        return [_text(item) for item in value]
    items = (
        re.sub(r'[\\"](["\\])', r"\1", quoted) or bare.strip()
        for quoted, bare in _LISTED.findall(_text(value))
    )
    return [item for item in items if item]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else as_text(value)


def _parsed(output: str) -> Any:
    try:
        return json.loads(output)
    except ValueError, RecursionError:
        return _NOT_JSON


def _equals(output: str, value: Any) -> bool:
    return bool(
        _parsed(output) == value if isinstance(value, dict | list) else output == _text(value)
    )


def _tool_call_f1(output: str, value: Mapping[str, Any]) -> Result:
    score = names_f1(output, value["tools"])
    return Result(score >= value["threshold"], score)


CHECKS: dict[str, Check] = {
    "tool-call-f1": _tool_call_f1,
    "is-valid-openai-tools-call": are_valid,
    "equals": _equals,
    "contains": lambda output, value: _text(value) in output,
    "icontains": lambda output, value: _text(value).lower() in output.lower(),
    "contains-any": lambda output, value: any(item in output for item in listed(value)),
    "contains-all": lambda output, value: all(item in output for item in listed(value)),
    "icontains-any": lambda output, value: any(i.lower() in output.lower() for i in listed(value)),
    "icontains-all": lambda output, value: all(i.lower() in output.lower() for i in listed(value)),
    "starts-with": lambda output, value: output.startswith(_text(value)),
    "regex": lambda output, value: bool(find_matches(_as_javascript(_text(value)), output)),
    "is-json": lambda output, _: _parsed(output) is not _NOT_JSON,
}


def _as_javascript(pattern: str) -> str:
    """There `\\w` is ASCII, and `$` does not match before a final newline."""
    tokens = r"\\.|\[(?:[^\]\\]|\\.)*+\]?|\$"
    return "(?a)" + re.sub(tokens, lambda token: r"\Z" if token[0] == "$" else token[0], pattern)
