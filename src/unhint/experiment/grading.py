"""The metrics that need more than the reply: a judge's call, or the user's code."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from unhint.core import UNIT, Call, Fields, Grade, Reply, Score, lookup
from unhint.errors import InputError
from unhint.peers.registry import builtin_for, own_scorer
from unhint.scoring.code_metric import CodeMetric
from unhint.scoring.judge import judge_grade, judge_request, rubric_for
from unhint.scoring.scales import together
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import JudgeSpec, MetricSpec, Scoring

if TYPE_CHECKING:
    from unhint.calling.caller import Caller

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
        self._scorer = Scorer(scoring, builtin_for)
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
        self.code = {
            name: CodeMetric(name, spec, folder, own_scorer)
            for name, spec in self._metrics.items()
            if spec.runs_code
        }

    def judge_calls(self, items: Sequence[Item]) -> list[Call]:
        """The calls that `grade` would make. A reply not yet asked for is given as None."""
        questions = (self._question(job) for job in self._jobs(items))
        return [self._call(question) for question in dict.fromkeys(questions) if question]

    def grade(self, caller: Caller, items: Sequence[Item]) -> list[dict[str, Grade]]:
        grades: list[dict[str, Grade]] = [{} for _ in range(len(items))]
        for position, (_, fields, reply) in enumerate(items if self._scorer.calls_a_tool else ()):
            if reply:
                grades[position] = self._scorer.tools_grades(reply, fields)
        waiting: dict[_Question, list[_Job]] = {}
        for job in self._jobs(items):
            if (reply := items[job.position][2]) is None:
                continue
            code = self.code.get(job.metric)
            grade = code.grade(job.case, reply, job.text, job.fields) if code else Grade(True)
            grades[job.position][job.metric] = grade
            if grade.score and (question := self._question(job)):
                waiting.setdefault(question, []).append(job)
        replies = caller.ask([self._call(question) for question in waiting]) if waiting else []
        for jobs, reply in zip(waiting.values(), replies, strict=True):
            for job in jobs:
                own = grades[job.position]
                own[job.metric] = self._judged(job, own[job.metric].score or 0.0, reply)
        return grades

    def _judged(self, job: _Job, rest: Score, reply: Reply | None) -> Grade:
        """`rest` is the score that the metric's code gave, if the judge gives full marks."""
        judge = self._judges[job.metric]
        try:
            grade = judge_grade(judge, reply, job.text)
        except InputError as error:
            raise InputError(
                f"The judge of {job.metric!r}, on case {job.case}: {error}. "
                "Widen its `scale`, or spell the scale out in its rubric; the replies are kept."
            ) from None
        if (score := grade.score) is None:
            return grade
        if judge.weight:
            width = (self._metrics[job.metric].scale or UNIT).width
            score = 1 - (1 - score) * float(lookup(job.fields, judge.weight)) / width
        return Grade(together(rest, score), grade.reason)

    def _jobs(self, items: Sequence[Item]) -> Iterator[_Job]:
        for position, (call, fields, reply) in enumerate(items if self._metrics else ()):
            text = f"{position} {_STAND_IN}" if reply is None else self._scorer.graded_text(reply)
            for metric in self._metrics:
                if text is not None and self._scorer.applies(metric, fields):
                    yield _Job(position, metric, call.case, fields, text)

    def _question(self, job: _Job) -> _Question | None:
        judge = self._judges.get(job.metric)
        rubric = rubric_for(judge, job.fields) if judge else ""
        return _Question(job.metric, job.case, rubric, job.text) if rubric else None

    def _call(self, question: _Question) -> Call:
        judge = self._judges[question.metric]
        request = judge_request(judge, question.rubric, question.text)
        return Call(judge.model, question.case, 0, request)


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
