"""The metrics that need more than the reply: a judge's call, or the user's code."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from unhint.core import Call, Fields, Reply
from unhint.errors import InputError
from unhint.scoring.judge import judge_grade, judge_request, rubric_for
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import Grade, JudgeSpec, MetricSpec, Scoring
from unhint.scoring.text import without_reasoning
from unhint.scoring.user_code import load_function

if TYPE_CHECKING:
    from unhint.running.caller import Caller

Item = tuple[Call, Fields, Reply | None]

# About as long as a short answer, for pricing a judge before there is a reply to show it.
_STAND_IN = "word " * 60


class _Job(NamedTuple):
    position: int
    metric: str
    case: str
    fields: Fields
    text: str


class _Question(NamedTuple):
    """All that a judge's call depends on, so equal replies to a case are judged once."""

    metric: str
    case: str
    rubric: str
    text: str


class Grader:
    def __init__(self, scoring: Scoring, folder: Path, allow_code: bool) -> None:
        self._scorer = Scorer(scoring)
        self._metrics = {name: spec for name, spec in scoring.metrics.items() if spec.graded}
        for name, spec in self._metrics.items():
            if (code := _code_named(spec)) and not allow_code:
                raise InputError(
                    f"The metric {name!r} runs code ({code}). If you trust it, add --allow-code."
                )
        self._judges = {
            name: _anchored(spec.judge, folder)
            for name, spec in self._metrics.items()
            if spec.judge
        }
        self._functions: dict[str, Callable[..., Any]] = {
            name: load_function(str(folder / spec.python))
            for name, spec in self._metrics.items()
            if spec.python
        }
        self.judge_models = tuple(dict.fromkeys(judge.model for judge in self._judges.values()))

    def judge_calls(self, items: Sequence[Item]) -> list[Call]:
        """The calls that `grade` would make. A reply not yet asked for is given as None."""
        questions = (self._question(job) for job in self._jobs(items))
        return [self._call(question) for question in dict.fromkeys(questions) if question]

    def grade(self, caller: "Caller", items: Sequence[Item]) -> list[dict[str, Grade]]:
        grades: list[dict[str, Grade]] = [{} for _ in items]
        waiting: dict[_Question, list[_Job]] = {}
        for job in self._jobs(items):
            if items[job.position][2] is None:
                continue
            grade = self._run_code(job) if job.metric in self._functions else Grade(True)
            grades[job.position][job.metric] = grade
            if grade.passed and (question := self._question(job)):
                waiting.setdefault(question, []).append(job)
        replies = caller.ask([self._call(question) for question in waiting]) if waiting else []
        for jobs, reply in zip(waiting.values(), replies, strict=True):
            for job in jobs:
                grades[job.position][job.metric] = judge_grade(self._judges[job.metric], reply)
        return grades

    def _jobs(self, items: Sequence[Item]) -> Iterator[_Job]:
        for position, (call, fields, reply) in enumerate(items if self._metrics else ()):
            text = f"{position} {_STAND_IN}" if reply is None else self._said(reply, fields)
            for metric in self._metrics:
                if text is not None and self._scorer.applies(metric, fields):
                    yield _Job(position, metric, call.case, fields, text)

    def _said(self, reply: Reply, fields: Fields) -> str | None:
        """The text to grade; None where the reply has no answer, and so gets no score."""
        answer = self._scorer.answer(reply, fields).value
        if answer is None:
            return None
        if reply.stop == "refused":
            return answer
        return without_reasoning(reply.text or "") or answer

    def _question(self, job: _Job) -> _Question | None:
        judge = self._judges.get(job.metric)
        rubric = rubric_for(judge, job.fields) if judge else ""
        return _Question(job.metric, job.case, rubric, job.text) if rubric else None

    def _call(self, question: _Question) -> Call:
        judge = self._judges[question.metric]
        request = judge_request(judge, question.rubric, question.text)
        return Call(judge.model, question.case, 0, request)

    def _run_code(self, job: _Job) -> Grade:
        place = f"The metric {job.metric!r}, on case {job.case},"
        try:
            verdict = self._functions[job.metric](job.text, job.fields)
        except Exception as error:
            raise InputError(
                f"{place} raised {type(error).__name__}: {error}. The replies are kept."
            ) from error
        if verdict is None:
            return Grade(None, "The function gave no score.")
        if isinstance(verdict, str | list | dict) or verdict not in (0, 1):
            raise InputError(f"{place} returned {verdict!r}, not True, False or None.")
        return Grade(bool(verdict))


def _code_named(spec: MetricSpec) -> str | None:
    if spec.judge and spec.judge.model.strip().lower().startswith("python/"):
        return spec.judge.model
    return spec.own_scorer.name if spec.own_scorer else spec.python


def _anchored(judge: JudgeSpec, folder: Path) -> JudgeSpec:
    """Code that a suite names is relative to the suite, not to the working folder."""
    provider, _, name = judge.model.partition("/")
    if provider != "python":
        return judge
    return judge.model_copy(update={"model": f"python/{folder / name}"})
