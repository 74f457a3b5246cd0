"""A promptfoo log's assertions as one metric, and the fields that it reads."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from unhint.core import Fields, as_text
from unhint.errors import InputError
from unhint.peers.log import OWN_INSTRUCTIONS, THE_REPLY, Log, Unscorable
from unhint.peers.promptfoo.providers import Provider
from unhint.peers.promptfoo.scorers import ASSERTIONS, CHECKS, CODE_CHECKS, combined, listed
from unhint.prompt.template.render import render_text
from unhint.scoring.builtin import TARGET
from unhint.scoring.spec import JudgeSpec, MetricSpec, ToolScorer

SUCCESS = "success"

_RUBRIC = "llm-rubric"
_NAME_ONE_ANSWER = ("equals", "contains", "icontains", "starts-with")
_NAME_SEVERAL = ("contains-any", "icontains-any")
_ABOUT_THE_CALL = ("latency", "cost")  # they say nothing of the reply


def recorded_scores(row: Mapping[str, Any]) -> tuple[dict[str, bool], dict[str, bool]]:
    """The test's result without the assertions that are left out, and without the judged ones."""
    test = row["testCase"]
    if not _counted(test):
        return {}, {}
    results = (row.get("gradingResult") or {}).get("componentResults") or ()

    def without(*kinds: str) -> dict[str, bool]:
        if not any(_kind(each) in kinds for each in test["assert"]):
            return {SUCCESS: bool(row["success"])}
        kept = [
            (each["pass"], assertion.get("weight", 1))
            for each in results
            if _kind(assertion := each.get("assertion") or {}) not in kinds
        ]
        return {SUCCESS: combined(kept, test.get("threshold"))} if results else {}

    return without(*_ABOUT_THE_CALL), without(*_ABOUT_THE_CALL, _RUBRIC)


def _kind(assertion: Mapping[str, Any]) -> str:
    return as_text(assertion.get("type")).removeprefix("not-")


def _counted(test: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    assertions = test.get("assert") or ()
    return [a for a in assertions if a.get("weight", 1) and _kind(a) not in _ABOUT_THE_CALL]


class Translation:
    """Takes the tests one by one, and then gives the metric that scores them all."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._kinds: set[str] = set()
        self._graders: set[str | None] = set()
        self._obstacle: str | None = None
        self._some_unscored = False

    def fields(
        self, test: Mapping[str, Any], variables: Fields, provider: Provider
    ) -> dict[str, Any]:
        options, assertions = test.get("options") or {}, _counted(test)
        for kind in filter(_ABOUT_THE_CALL.__contains__, map(_kind, test.get("assert") or ())):
            self._log.warn(f"The {kind} assertions are left out: they say nothing of the reply.")
        self._some_unscored |= not assertions
        checks: list[list[Any]] = []
        rubrics = []
        try:
            if provider.transform:
                raise InputError("its provider uses `transform`")
            for assertion in assertions:
                _require_supported(assertion, test, options)
                self._kinds.add(_kind(assertion))
                value = _value(assertion, variables)
                if assertion["type"] == _RUBRIC:
                    own = assertion.get("rubricPrompt") or options.get("rubricPrompt")
                    rubrics.append(_own_rubric(own, value, variables) if own else as_text(value))
                    self._graders.add(self._grader(assertion, options))
                else:
                    checks.append([assertion["type"], value, assertion.get("weight", 1)])
        except InputError as error:
            self._obstacle = str(error)
        return {
            TARGET: _targets(checks),
            ASSERTIONS: {
                "any": bool(assertions),
                "checks": checks,
                "threshold": test.get("threshold"),
                "rubric": "\nAnd also: ".join(rubrics),
                **provider.output_form(),
            },
        }

    def metric(self) -> MetricSpec | Unscorable | None:
        if self._obstacle:
            return Unscorable(self._obstacle)
        if not self._kinds:
            return None
        judge = None
        if self._graders:
            [model, *others] = self._graders
            if others or model is None:
                return Unscorable(f"its {_RUBRIC} has several graders, or one of another provider")
            judge = JudgeSpec(model=model, rubric=f"{{{{ {ASSERTIONS}.rubric }}}}")
        # A test with no assertion always passes, and would be a free point.
        where: dict[str, tuple[str, ...]] = {}
        if self._some_unscored:
            where[f"{ASSERTIONS}.any"] = ("true",)
        scorer = ToolScorer(name="promptfoo/assert")
        if code := self._kinds.intersection(CODE_CHECKS):
            with_code = MetricSpec(own_scorer=scorer, judge=judge, where=where)
            return Unscorable(f"it has {' and '.join(sorted(code))} assertions", with_code)
        return MetricSpec(builtin=scorer, judge=judge, where=where)

    def _grader(self, assertion: Mapping[str, Any], options: Mapping[str, Any]) -> str | None:
        # The log does not name promptfoo's default grader.
        provider = assertion.get("provider") or options.get("provider")
        return Provider.read(provider).model if provider else self._log.model


def _require_supported(
    assertion: Mapping[str, Any], test: Mapping[str, Any], options: Mapping[str, Any]
) -> None:
    kind = assertion["type"]
    plain = kind.removeprefix("not-") in CHECKS
    if not (plain or kind == _RUBRIC or kind.removeprefix("not-") in CODE_CHECKS):
        raise InputError(f"the assertion {kind!r} is not built in")
    for key in ("transform", "postprocess", "assertScoringFunction"):
        if assertion.get(key) or options.get(key) or test.get(key):
            raise InputError(f"it uses `{key}`")
    if not plain and test.get("threshold") is not None:
        raise InputError(f"a test's threshold weighs the partial score of {kind!r}")
    if kind == _RUBRIC and assertion.get("threshold") is not None:
        raise InputError(f"its {kind} has a threshold")
    if kind.endswith("is-json") and assertion.get("value"):
        raise InputError("it checks a JSON schema")
    if kind.endswith("equals") and assertion.get("normalizeUnicode"):
        raise InputError("it uses `normalizeUnicode`")


def _value(assertion: Mapping[str, Any], variables: Fields) -> Any:
    value: Any = assertion.get("value")
    if assertion["type"].removeprefix("not-") in CODE_CHECKS:
        # A variable's value may be someone else's text, which must not become code.
        if "{{" in value:
            raise InputError("the code of an assertion is a template")
        return {"source": value, **{key: assertion.get(key) for key in ("config", "threshold")}}
    if isinstance(value, list):
        return [_rendered(item, variables) for item in value]
    return _rendered(value, variables)


def _own_rubric(prompt: Any, rubric: Any, variables: Fields) -> str:
    """A `rubricPrompt` is a template: a text, or a chat as a list or as JSON."""
    with suppress(ValueError, TypeError):
        prompt = json.loads(prompt)
    turns = prompt if isinstance(prompt, list) else [prompt]
    texts = (turn["content"] if isinstance(turn, Mapping) else turn for turn in turns)
    given = {**variables, "output": THE_REPLY, "rubric": rubric}
    return OWN_INSTRUCTIONS + "\n\n".join(_rendered(text, given) for text in texts)


def _rendered(value: Any, variables: Fields) -> Any:
    if not isinstance(value, str):
        return value
    if value.startswith(("file://", "package:")):
        raise InputError(f"an assertion takes its value from {value}")
    return render_text(value, variables) if "{{" in value or "{%" in value else value


def _targets(checks: list[list[Any]]) -> list[str] | None:
    """The answers that a test asks for, where a single assertion names them."""
    named = [
        listed(value) if kind in _NAME_SEVERAL else [as_text(value)]
        for kind, value, _ in checks
        if kind in _NAME_SEVERAL
        or (kind in _NAME_ONE_ANSWER and not isinstance(value, dict | list))
    ]
    return named[0] if len(named) == 1 else None
