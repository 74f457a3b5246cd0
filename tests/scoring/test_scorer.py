import pytest
from pydantic import ValidationError

from unhint.core import Reply
from unhint.errors import InputError
from unhint.peers.registry import builtin_for
from unhint.scoring import text
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import Scoring

LABELS = {"labels": {"ship": "", "no_ship": ["reject"], "investigate": None}}
OPTIONS = {"answers": [{"choice": "A", "correct": False}, {"choice": "B", "correct": True}]}
RIGHT_OPTION = '{{ (answers | selectattr("correct") | first).choice }}'


def scorer_for(metric, answer=LABELS):
    scoring = Scoring.model_validate({"answer": answer, "metrics": {"m": metric}})
    assert Scoring.model_validate_json(scoring.model_dump_json()) == scoring
    return Scorer(scoring, builtin_for)


@pytest.mark.parametrize(
    ("metric", "answer", "fields", "said", "passed"),
    [
        ({"one_of": ["Reject", "investigate"]}, LABELS, {}, "No ship.", True),
        ({"one_of": "investigate"}, LABELS, {}, "ship", False),
        ({"one_of": "investigate"}, LABELS, {}, "Who knows.", None),
        ({"one_of": ["N/A"]}, {}, {}, "**n/a**.", True),
        ({"equals": "gold"}, LABELS, {"gold": "REJECT"}, "no_ship", True),
        ({"equals": "truth.gold"}, LABELS, {"truth": {"gold": "ship"}}, "no_ship", False),
        ({"equals": "gold"}, LABELS, {"gold": ["ship", "reject"]}, "no_ship", True),
        ({"equals": "gold"}, LABELS, {"gold": "['ship', 'reject']"}, "ship", True),
        ({"equals": "gold"}, {"labels": [0, 1]}, {"gold": 0.0}, "0", True),
        ({"equals": "gold"}, {}, {"gold": "Not known."}, "not  known", True),
        ({"equals": "gold"}, {}, {"gold": "5"}, "-5", False),
        ({"equals": "gold"}, {}, {"gold": "[1, 2]"}, "[1, 2]", True),
        ({"equals": "gold"}, {}, {"gold": "[1, 2]"}, "1", False),
        ({"equals": "gold"}, {}, {"gold": "Paris"}, "", None),
        ({"equals": RIGHT_OPTION}, {"labels": ["A", "B"]}, OPTIONS, "(B)", True),
        ({"matches": "(?i)don.t know"}, {}, {}, "I DON'T KNOW.", True),
        ({"matches": "know"}, {}, {}, "<think>I know</think>Paris", False),
        ({"matches": "^Par"}, {"field": "city"}, {}, '{"city": "Paris"}', True),
        ({"matches": "^ship$"}, LABELS, {}, "Verdict: **Ship**", True),
        ({"matches": "novelty"}, LABELS, {}, "Investigate. It may be novelty.", True),
        ({"one_of": "ship", "where": {"probe": "True"}}, LABELS, {"probe": True}, "ship", True),
        ({"one_of": "ship", "where": {"tags": [7]}}, LABELS, {"tags": ["7", "x"]}, "ship", True),
        ({"equals": "gold", "where": {"kind": "a"}}, LABELS, {"kind": "b"}, "ship", None),
    ],
)
def test_metrics(metric, answer, fields, said, passed):
    scorer, reply = scorer_for(metric, answer), Reply(said)
    scorer.check_case(fields)
    assert scorer.score("m", fields, reply, scorer.answer(reply, fields), {}) is passed


def test_right_answers_and_merged_labels():
    merged, exact = (
        scorer_for({"one_of": ["reject", "investigate"]}),
        scorer_for({"equals": "gold"}),
    )
    assert merged.right_answers("m", {}) == {"no_ship", "investigate"}
    assert merged.merges_labels("m")
    assert not scorer_for({"one_of": ["reject", "no_ship"]}).merges_labels("m")
    assert not exact.merges_labels("m", [{"gold": "ship"}])
    assert exact.merges_labels("m", [{"gold": ["ship", "reject"]}])


@pytest.mark.parametrize(
    ("metric", "fields", "cause"),
    [
        ({"equals": "gold"}, {"verdict": "ship"}, "needs the field 'gold'"),
        ({"equals": "gold"}, {"gold": "shipp"}, "'shipp' is not among the labels"),
        ({"equals": "gold"}, {"gold": " "}, "is empty"),
        ({"equals": "gold"}, {"gold": {"verdict": "ship"}}, "gold.verdict"),
        ({"one_of": "ship", "where": {"kind": "a"}}, {}, "needs the field 'kind'"),
        ({"judge": {"model": "openai/j", "rubric": "Says {{ gold }}"}}, {}, "gold"),
        ({"builtin": {"name": "promptfoo/assert"}}, {}, "assertions"),
    ],
)
def test_a_case_that_cannot_be_scored_is_refused(metric, fields, cause):
    with pytest.raises(InputError, match=cause):
        scorer_for(metric).check_case(fields)


@pytest.mark.parametrize(
    ("metric", "answer", "cause"),
    [
        ({}, {}, "exactly one"),
        ({"one_of": "a", "equals": "b"}, {}, "not one_of and equals"),
        ({"one_of": []}, {}, "at least 1"),
        ({"one_of": "wait"}, LABELS, "not among the labels"),
        ({"matches": "("}, {}, "not a regular expression"),
        ({"matches": "((a{999}){999}){999}"}, {}, "repeats over"),
        ({"python": "score"}, {}, "FILE.py:FUNCTION"),
        ({"judge": {"model": "openai/j", "rubric": "abstaned"}}, {}, "ready rubric"),
        ({"one_of": "a"}, {"labels": ["a", "A"]}, "would spell both"),
        ({"one_of": "a"}, {"labels": ["a"], "refusal": "b"}, "refusal"),
    ],
)
def test_a_wrong_metric_is_refused(metric, answer, cause):
    with pytest.raises(ValidationError, match=cause):
        scorer_for(metric, answer)


def test_a_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(text, "PATTERN_SECONDS", 0.05)
    scorer, reply = scorer_for({"matches": "(a|aa)+$"}, {}), Reply("a" * 80 + "b")
    with pytest.raises(InputError, match="Simplify it"):
        scorer.score("m", {}, reply, scorer.answer(reply, {}), {})
