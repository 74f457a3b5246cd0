"""The check, before any call, that a log's replies get the scores that it recorded."""

import textwrap
from collections.abc import Mapping
from math import isclose
from pathlib import Path

from unhint.core import UNIT, Grade, Scale
from unhint.errors import InputError
from unhint.peers.log import Entry, Log, reading
from unhint.peers.ranges import LEFT_OUT, on_scale
from unhint.peers.registry import builtin_for, own_scorer
from unhint.scoring.code_metric import CodeMetric
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import MetricSpec, Scoring

_ROUNDED = 0.005001  # Inspect logs an F1 to two places


def usable_metrics(
    file: Path, log: Log, scales: Mapping[str, Scale], allow_code: bool
) -> dict[str, MetricSpec]:
    metrics, problems = {}, {}
    for name, metric in log.metrics.items():
        if isinstance(metric, MetricSpec):
            metrics[name] = on_scale(metric, scales.get(name))
        elif metric.with_code and allow_code:
            metrics[name] = on_scale(metric.with_code, scales.get(name))
        else:
            problems[name] = metric
    for name, metric in problems.items():
        flag = " Add --allow-code to run the eval's own scorer, if you trust it."
        cause = f"as the eval did: {metric.cause}.{flag if metric.with_code else ''}"
        # A number is often a figure beside the pass or fail, and need not hold the run up.
        if not (metrics and (metric.spare or name in log.numeric)):
            raise InputError(f"{file}: cannot score {name!r} {cause} {remedy(file, name)}")
        log.warn(f"{LEFT_OUT} {name!r} cannot be given {cause}")
    return metrics


def require_recorded_scores(
    file: Path, log: Log, scoring: Scoring, code_folder: Path | None
) -> None:
    """Holds each metric to the recorded one of the same name. With no folder, no code is run."""
    scorer = Scorer(scoring, builtin_for)
    for entry in log.entries:
        with reading(file, f"sample {entry.id}"):
            scorer.check_case(entry.fields)
    if log.metrics and not log.metrics.keys() & scoring.metrics.keys():
        log.warn(
            f"No metric is named as in the log ({', '.join(log.metrics)}), "
            "so none was checked against the recorded scores."
        )
    for name in filter(log.metrics.__contains__, scoring.metrics):
        spec = scoring.metrics[name]
        if spec.judge:
            log.warn(
                f"{name!r} is judged again by {spec.judge.model}, which sees the rubric and the "
                "reply but not the prompt. Its verdicts may differ from the recorded ones."
            )
        if spec.runs_code and not code_folder:
            continue  # it will be refused before any call
        folder = code_folder if spec.runs_code else None
        code = CodeMetric(name, spec, folder, own_scorer) if folder else None
        wrong = [entry for entry in log.entries if _disagrees(scorer, name, code, entry)]
        if wrong:
            first, said = wrong[0], textwrap.shorten(wrong[0].reply.text or "", 80)
            number = first.unjudged.get(name, first.scores.get(name, 0))
            numeric = name in log.numeric
            verdict = f"gave {number:g} to" if numeric else "passed" if number else "failed"
            raise InputError(
                f"{file}: rescoring does not give the recorded {name!r} for {len(wrong)} of "
                f"{len(log.entries)} replies. The eval {verdict} sample {first.id}, "
                f"which replied {said!r}. {remedy(file, name)}"
            )


def _disagrees(scorer: Scorer, name: str, code: CodeMetric | None, entry: Entry) -> bool:
    spec = scorer.scoring.metrics[name]
    scale = spec.scale or UNIT
    recorded = (entry.unjudged if spec.judge else entry.scores).get(name)
    text = scorer.graded_text(entry.reply)
    if recorded is None or not scorer.applies(name, entry.fields):
        return False
    if text is None:
        # The tools score empty and cut-off replies, which are no answer here. But a pass on a
        # whole reply that cannot be read shows that it is being read the wrong way.
        whole = entry.reply.stop == "complete"
        return recorded > scale.low and whole and not scorer.scoring.answer.open
    grade = code.grade(entry.id, entry.reply, text, entry.fields) if code else Grade(True)
    answer = scorer.answer(entry.reply, entry.fields)
    score = scorer.score(name, entry.fields, entry.reply, answer, {name: grade})
    return score is None or not isclose(
        scale.number(score), recorded, abs_tol=_ROUNDED * scale.width
    )


def remedy(file: Path, name: str | None) -> str:
    return (
        "To supply the scorer, write a suite file and give unhint that:\n"
        f"  log: {file}\n"
        "  metrics:\n"
        f"    {name or 'accuracy'}: {{equals: target}}   "
        "# or one_of, f1, matches, judge, python: FILE.py:FUNCTION\n"
        "A metric that is named as in the log must give the recorded scores."
    )
