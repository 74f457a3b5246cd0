"""A promptfoo log's assertions as metrics, and the fields that they read."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from unhint.core import UNIT, Fields, as_text
from unhint.errors import InputError
from unhint.peers.log import OWN_INSTRUCTIONS, OWN_SCORING, THE_REPLY, Log, Unscorable
from unhint.peers.promptfoo.providers import Provider
from unhint.peers.promptfoo.scorers import ASSERTIONS, CHECKS, CODE_CHECKS, Result, combined, listed
from unhint.prompt.template.render import render_text
from unhint.scoring.builtin import TARGET
from unhint.scoring.spec import JudgeSpec, MetricSpec, ToolScorer

SUCCESS = "success"
SCORE = "score"

_RUBRIC = "llm-rubric"
_NAME_ONE_ANSWER = ("equals", "contains", "icontains", "starts-with")
_NAME_SEVERAL = ("contains-any", "icontains-any")
_ABOUT_THE_CALL = ("latency", "cost")  # they say nothing of the reply


def recorded_scores(row: Mapping[str, Any]) -> tuple[dict[str, float], dict[str, float]]:
    """The test's results without the assertions that are left out, and if its judge approved."""
    test = row["testCase"]
    if not _counted(test):
        return {}, {}
    components = (row.get("gradingResult") or {}).get("componentResults") or ()

    def given(*approving: str) -> dict[str, float]:
        if not any(_kind(each) in (*_ABOUT_THE_CALL, *approving) for each in test["assert"]):
            return {SUCCESS: bool(row["success"]), SCORE: row.get("score") or 0.0}
        kept = [
            (
                Result(True, 1.0)
                if _kind(assertion) in approving
                else Result(each["pass"], each.get("score") or 0.0),
                assertion.get("weight", 1),
            )
            for each in components
            if _kind(assertion := each.get("assertion") or {}) not in _ABOUT_THE_CALL
        ]
        passed, score = combined(kept, test.get("threshold"))
        return {SUCCESS: passed, SCORE: score} if components else {}

    return given(), given(_RUBRIC)


def uses_its_score(row: Mapping[str, Any]) -> bool:
    """Every test has a score, but without weights or numbers it only counts the checks passed."""
    test = row["testCase"]
    if any(each.get("weight", 1) != 1 for each in _counted(test)):
        return True
    return _weighs_a_rubric(test) or any(
        _kind(each.get("assertion") or {}) in CODE_CHECKS and each.get("score", 0) not in (0, 1)
        for each in (row.get("gradingResult") or {}).get("componentResults") or ()
    )


def _weighs_a_rubric(test: Mapping[str, Any]) -> bool:
    """Whether the test passes by a threshold on its judge's number."""
    return any(
        _kind(each) == _RUBRIC and (test.get("threshold"), each.get("threshold")) != (None, None)
        for each in _counted(test)
    )


def _kind(assertion: Mapping[str, Any]) -> str:
    return as_text(assertion.get("type")).removeprefix("not-")


def _counted(test: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    assertions = test.get("assert") or ()
    return [a for a in assertions if a.get("weight", 1) and _kind(a) not in _ABOUT_THE_CALL]


class Translation:
    """Takes the tests one by one, and then gives the metrics that score them all."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._kinds: set[str] = set()
        self._graders: set[str | None] = set()
        self._obstacle: str | None = None
        self._some_unscored = False
        self._weighs_a_rubric = False

    def fields(
        self, test: Mapping[str, Any], variables: Fields, provider: Provider
    ) -> dict[str, Any]:
        options, assertions = test.get("options") or {}, _counted(test)
        for kind in filter(_ABOUT_THE_CALL.__contains__, map(_kind, test.get("assert") or ())):
            self._log.warn(f"The {kind} assertions are left out: they say nothing of the reply.")
        self._some_unscored |= not assertions
        self._weighs_a_rubric |= _weighs_a_rubric(test)
        checks: list[list[Any]] = []
        rubrics = []
        try:
            if provider.transform:
                raise InputError("its provider uses `transform`")
            for assertion in assertions:
                _require_supported(assertion, test, options)
                self._kinds.add(_kind(assertion))
                value = _value(assertion, variables, provider)
                if assertion["type"] == _RUBRIC:
                    own = assertion.get("rubricPrompt") or options.get("rubricPrompt")
                    rubrics.append(_own_rubric(own, value, variables) if own else as_text(value))
                    self._graders.add(self._grader(assertion, options))
                else:
                    checks.append([assertion["type"], value, assertion.get("weight", 1)])
        except InputError as error:
            self._obstacle = str(error)
        rubric = "\nAnd also: ".join(rubrics)
        weights = [(each.get("weight", 1), _kind(each) == _RUBRIC) for each in assertions]
        judged = sum(w for w, is_rubric in weights if is_rubric) / (sum(w for w, _ in weights) or 1)
        for_score = {"judged": judged, "scoring": rubric.replace(OWN_INSTRUCTIONS, OWN_SCORING)}
        return {
            TARGET: _targets(checks),
            ASSERTIONS: {
                "any": bool(assertions),
                "checks": checks,
                "threshold": test.get("threshold"),
                "rubric": rubric,
                **(for_score if rubric else {}),
                **provider.output_form(),
            },
        }

    def metric(self, name: str) -> MetricSpec | Unscorable | None:
        if self._obstacle:
            return Unscorable(self._obstacle)
        if not self._kinds:
            return None
        if self._weighs_a_rubric and name == SUCCESS:
            return Unscorable(f"a threshold weighs the score of its {_RUBRIC}", spare=True)
        judge = None
        if self._graders:
            [model, *others] = self._graders
            if others or model is None:
                return Unscorable(f"its {_RUBRIC} has several graders, or one of another provider")
            judge = JudgeSpec(model=model, rubric=f"{{{{ {ASSERTIONS}.rubric }}}}")
            if name == SCORE:
                rubric = f"{{{{ {ASSERTIONS}.scoring if {ASSERTIONS}.rubric else '' }}}}"
                weight = f"{ASSERTIONS}.judged"
                judge = JudgeSpec(model=model, rubric=rubric, scale=UNIT, weight=weight)
        # A test with no assertion always passes, and would be a free point.
        where: dict[str, tuple[str, ...]] = {}
        if self._some_unscored:
            where[f"{ASSERTIONS}.any"] = ("true",)
        options = {"weighted": True} if name == SCORE else {}
        scorer = ToolScorer(name="promptfoo/assert", options=options)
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
    if kind.endswith("is-json") and assertion.get("value"):
        raise InputError("it checks a JSON schema")
    if kind.endswith("equals") and assertion.get("normalizeUnicode"):
        raise InputError("it uses `normalizeUnicode`")


def _value(assertion: Mapping[str, Any], variables: Fields, provider: Provider) -> Any:
    value: Any = assertion.get("value")
    if _kind(assertion) == "is-valid-openai-tools-call":
        functions = (tool.get("function") for tool in provider.config.get("tools") or ())
        return {each["name"]: each.get("parameters") or {} for each in functions if each}
    if _kind(assertion) == "tool-call-f1":
        names = _value({"type": "", "value": value}, variables, provider)
        tools = [name.strip() for name in listed(names)]
        return {"tools": tools, "threshold": assertion.get("threshold", 1)}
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
    called = [[" + ".join(sorted(v["tools"]))] for kind, v, _ in checks if kind == "tool-call-f1"]
    named = called or [
        listed(value) if kind in _NAME_SEVERAL else [as_text(value)]
        for kind, value, _ in checks
        if kind in _NAME_SEVERAL
        or (kind in _NAME_ONE_ANSWER and not isinstance(value, dict | list))
    ]
    return named[0] if len(named) == 1 else None
