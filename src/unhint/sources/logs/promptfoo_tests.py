"""A promptfoo log's assertions as one metric, and the fields that it reads."""

from collections.abc import Mapping
from typing import Any

from unhint.core import Fields, as_text
from unhint.errors import InputError
from unhint.prompt.render import render_text
from unhint.scoring.spec import JudgeSpec, MetricSpec, ToolScorer
from unhint.scoring.tools.base import TARGET
from unhint.scoring.tools.own_scorers import CODE_CHECKS
from unhint.scoring.tools.promptfoo_assertions import ASSERTIONS, CHECKS, listed
from unhint.sources.logs.log import Unscorable, model_name

SUCCESS = "success"

_RUBRIC = "llm-rubric"
_NAME_ONE_ANSWER = ("equals", "contains", "icontains", "starts-with")
_NAME_SEVERAL = ("contains-any", "icontains-any")
_API_NAMES = ("chat", "completion", "responses", "messages")


def model_of(provider_id: str) -> str | None:
    provider, _, name = provider_id.partition(":")
    api, _, rest = name.partition(":")
    return model_name(provider, rest if api in _API_NAMES else name)


def provider_parts(provider: Any) -> tuple[str, str, Mapping[str, Any]]:
    """The id, label and config, from any of the ways that a provider can be written."""
    if not isinstance(provider, Mapping):
        return as_text(provider), "", {}
    name, options = provider.get("id"), provider
    if name is None and len(provider) == 1:
        [(name, options)] = provider.items()
    options = options if isinstance(options, Mapping) else {}
    return as_text(name), options.get("label") or "", options.get("config") or {}


class Translation:
    """Takes the tests one by one, and then gives the metric that scores them all."""

    def __init__(self, model: str | None) -> None:
        self._model = model
        self._kinds: set[str] = set()
        self._graders: set[str | None] = set()
        self._obstacle: str | None = None
        self._some_unscored = False

    def fields(self, row: Mapping[str, Any], variables: Fields) -> dict[str, Any]:
        test = row["testCase"]
        options = test.get("options") or {}
        assertions = test.get("assert") or []
        self._some_unscored |= not assertions
        checks: list[list[Any]] = []
        rubrics = []
        try:
            for assertion in assertions:
                kind, weight = assertion["type"], assertion.get("weight", 1)
                _require_supported(assertion, test, options)
                self._kinds.add(kind.removeprefix("not-"))
                if kind != _RUBRIC:
                    checks.append([kind, _value(assertion, variables), weight])
                elif weight:
                    rubrics.append(as_text(_value(assertion, variables)))
                    self._graders.add(self._grader(assertion, options))
        except InputError as error:
            self._obstacle = str(error)
        return {
            TARGET: _targets(checks),
            ASSERTIONS: {
                "any": bool(assertions),
                "checks": checks,
                "threshold": test.get("threshold"),
                "rubric": "\nAnd also: ".join(rubrics),
            },
        }

    def unjudged(self, row: Mapping[str, Any]) -> bool | None:
        """The recorded result of the assertions that need no judge."""
        if not any(each.get("type") == _RUBRIC for each in row["testCase"]["assert"]):
            return bool(row["success"])
        results = (row.get("gradingResult") or {}).get("componentResults")
        return results and all(
            each["pass"] for each in results if (each.get("assertion") or {}).get("type") != _RUBRIC
        )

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
        return model_of(provider_parts(provider)[0]) if provider else self._model


def _require_supported(
    assertion: Mapping[str, Any], test: Mapping[str, Any], options: Mapping[str, Any]
) -> None:
    kind = assertion["type"]
    plain = kind.removeprefix("not-") in CHECKS
    if not (plain or kind == _RUBRIC or kind.removeprefix("not-") in CODE_CHECKS):
        raise InputError(f"the assertion {kind!r} is not built in")
    for key in ("transform", "postprocess", "assertScoringFunction", "rubricPrompt"):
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
