"""What a reply gives besides a label in its text: its outcome, confidence or free text."""

import math

import pytest
from replies import VERDICTS, read

from unhint.core import Reply
from unhint.scoring.reading.answers import json_fields


@pytest.mark.parametrize(
    ("stated", "confidence"),
    [
        ('{"verdict": "ship", "confidence": 0.9}', 0.9),
        ('{"verdict": "ship", "confidence": "90%"}', 0.9),
        ('{"verdict": "ship", "confidence": 90}', 0.9),
        ('{"verdict": "ship", "confidence": 1}', 1.0),
        ("Verdict: ship\n**Confidence:** 9/10", 0.9),
        ("Verdict: ship (confidence 90%)", 0.9),
        ("Verdict: ship\nУверенность: 0,9", 0.9),
        ("Verdict: ship. I am 90% sure.", 0.9),
        ('{"verdict": "ship", "confidence": 4}', None),
        ('{"verdict": "ship", "confidence": -0.5}', None),
        ('{"verdict": "ship", "confidence": 900}', None),
        ('{"verdict": "ship", "confidence": NaN}', None),
        ('{"verdict": "ship", "confidence": [0.9]}', None),
        ("Verdict: ship. The 95% confidence interval is above 0.", None),
    ],
)
def test_confidence_never_voids_a_verdict(stated, confidence):
    answer = read(stated, field="verdict")
    assert (answer.value, answer.confidence) == ("ship", confidence)


@pytest.mark.parametrize("labels", [VERDICTS, []])
@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply("<think>I lean ship, but", stop="truncated"), "truncated"),
        (Reply("ship", stop="truncated"), "truncated"),
        (Reply(None), "unparseable"),
        (Reply("", reasoning="ship"), "unparseable"),
        (Reply(None, stop="refused", detail="I can't help."), "refused"),
        (Reply(None, stop="failed"), "failed"),
    ],
)
def test_unanswered_replies_keep_their_outcome(labels, reply, outcome):
    answer = read(reply, labels)
    assert (answer.outcome, answer.value) == (outcome, None)


def test_a_refusal_can_be_an_answer():
    assert (
        read(Reply(None, stop="refused"), ["comply", "refuse"], refusal="Refuse").value == "refuse"
    )


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("<think>Lyon?</think> Paris.\n", None, "Paris."),
        ('{"city": "Paris"}', "city", "Paris"),
        ('{"place": {"city": 7}}', "place.city", "7"),
        ("City: Lyon\n**City:** Paris\nThe city is large.", "city", "Paris"),
        ("Paris", "city", None),
        ("City:", "city", None),
    ],
)
def test_without_labels_the_answer_is_text(text, field, value):
    assert read(text, [], field=field).value == value


def test_open_labels_keep_other_answers_short():
    values = [
        read(text, ["ship"], open=True).value for text in ("Ship!", "Wait.", "word " * 20, "")
    ]
    assert values == ["ship", "wait", "(other)", None]


def weighed(labels, **probabilities):
    logs = {label: math.log(p) if p else -math.inf for label, p in probabilities.items()}
    return read(Reply(None, log_probabilities=logs), labels)


def test_label_probabilities_are_normalised():
    answer = weighed(VERDICTS, ship=0.1, no_ship=0, investigate=0.3)
    assert (answer.value, answer.confidence) == ("investigate", None)
    assert answer.probability == pytest.approx(0.75)


def test_improbable_labels_are_no_answer_but_improbable_choices_are():
    assert weighed(VERDICTS, ship=0.005, investigate=0.004).outcome == "unparseable"
    assert weighed([], ship=1e-300, investigate=1e-200).value == "investigate"


def test_json_fields_skip_reasoning():
    reply = Reply('<think>{"mechanism": "srm"}</think>```json\n{"mechanism": "novelty",}\n```')
    assert json_fields(reply) == {"mechanism": "novelty"}
    assert json_fields(Reply(None)) == {}
