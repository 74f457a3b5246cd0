"""Scores that are numbers, in logs that the three tools wrote."""

import json
import shutil
from pathlib import Path

import pytest
from logs.helpers import edited
from logs.reviewer import reviewer
from loopback import Loopback

from unhint.calling.caller import Caller, CallSettings
from unhint.core import Call, Reply
from unhint.errors import InputError
from unhint.experiment.grading import Grader
from unhint.loading import load_suite
from unhint.peers.reading import read_log
from unhint.peers.registry import builtin_for
from unhint.scoring.scorer import Scorer


def scales(suite):
    return {name: metric.scale for name, metric in suite.scoring.metrics.items()}


def rescored(suite, metric, replies=None):
    """What the recorded replies get now, with any judge asked again."""
    replies = replies or [case.recorded[0].reply for case in suite.cases]
    items = [
        (Call("m", case.id, 0, case.request), case.fields, reply)
        for case, reply in zip(suite.cases, replies, strict=False)
    ]
    with Loopback(reviewer) as server, Caller(CallSettings(base_url=server.openai_url)) as caller:
        grades = Grader(suite.scoring, Path(), True).grade(caller, items)
    scorer = Scorer(suite.scoring, builtin_for)
    return [
        scorer.score(metric, fields, reply, scorer.answer(reply, fields), own)
        for (_, fields, reply), own in zip(items, grades, strict=True)
    ]


def logged(path, key):
    return [row[key] for row in json.loads(path.read_text())["results"]["results"]]


def with_ranges(log, ranges):
    Path("suite.yaml").write_text(json.dumps({"log": str(log), "ranges": ranges}))
    return load_suite(Path("suite.yaml"), allow_code=True)


def test_promptfoos_judge_counts_by_its_weight(log):
    path = log("promptfoo-weighted.json")
    suite = read_log(path)
    assert scales(suite) == {"score": (0, 1)}
    assert any("'success' cannot be given" in warning for warning in suite.warnings)
    assert sorted(rescored(suite, "score")) == pytest.approx(sorted(logged(path, "score")))
    assert sorted(set(logged(path, "score"))) == pytest.approx([0.75, 1])


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_promptfoos_code_gives_numbers_that_a_threshold_weighs(log):
    path = log("promptfoo-numbers.json")
    suite = read_log(path, allow_code=True)
    assert set(logged(path, "success")) == {True, False}
    for metric in ("success", "score"):
        assert rescored(suite, metric) == pytest.approx(logged(path, metric))


def test_a_promptfoo_score_that_cannot_be_redone_is_named(log):
    def change(document):
        document["results"]["results"][0]["score"] = 0.123

    with pytest.raises(InputError, match=r"recorded 'score' for 1 of 12.*gave 0\.123 to sample"):
        read_log(edited(log("promptfoo-scorers.json"), change))


def test_lm_evals_numbers_need_a_range_beyond_0_to_1(log):
    path = log("lm-eval-credit")
    suite = read_log(path, allow_code=True)
    assert scales(suite) == {"overlap": (0, 1)}
    assert "'letters' runs from 4 to 11 and has no known range" in " ".join(suite.warnings)
    assert "'errors' is better where it is lower" in " ".join(suite.warnings)
    suite = with_ranges(path, {"letters": [0, 20]})
    assert rescored(suite, "letters") == [0.55, 0.55, 0.55, 0.2]
    with pytest.raises(InputError, match=r"on case 0, .* 21 is outside its range, 0 to 20"):
        rescored(suite, "letters", [Reply("x" * 21)])
    with pytest.raises(InputError, match="sample 0: the score 11 is outside its range, 0 to 10"):
        with_ranges(path, {"letters": [0, 10]})
    with pytest.raises(InputError, match="no score 'leters'; did you mean 'letters'"):
        with_ranges(path, {"leters": [0, 20]})


def test_inspects_f1_partial_credit_and_own_numbers(log):
    path = log("inspect-credit.eval")
    suite = read_log(path)
    assert scales(suite) == {"f1": (0, 1), "model_graded_qa": (0, 1)}
    recorded = [case.recorded[0].scores["f1"] for case in suite.cases]
    assert rescored(suite, "f1") == recorded
    assert set(recorded) > {0, 1}
    assert {case.recorded[0].scores["model_graded_qa"] for case in suite.cases} == {0.5, 1}
    assert set(rescored(suite, "model_graded_qa")) == {0.25, 1}
    shutil.copy(Path(__file__).parent / "evals/inspect/tasks.py", ".")
    assert rescored(with_ranges(path, {"stars": [1, 5]}), "stars")[:2] == [0.75, 0.25]
