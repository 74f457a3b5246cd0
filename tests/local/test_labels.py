import math

import pytest

from unhint.calling.local import LocalModel
from unhint.calling.local.lead_in import find_lead_in
from unhint.calling.local.weighing import label_log_probabilities
from unhint.core import PLAIN_TEXT, Call, Message, Request

LABELS = ("ship", "no_ship", "no")


def chat(*examples, question="Well?", field=None, labels=LABELS, prefill=None):
    turns = [m for text in examples for m in (Message("user", "?"), Message("assistant", text))]
    turns.append(Message("user", question))
    if prefill is not None:
        turns.append(Message("assistant", prefill))
    return Request(tuple(turns), labels=labels, answer_field=field)


def plain(text, field=None):
    return Request((Message(PLAIN_TEXT, text),), labels=LABELS, answer_field=field)


def answer(model, request):
    ((_, reply),) = model.answer_all([Call("local/m", "a", 0, request)])
    return reply


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        (chat(), "ship"),
        (chat("Verdict: no_ship", "Verdict: no"), "Verdict: ship"),
        (chat("Verdict: no"), "Verdict: ship"),
        (chat("no", "ship", field="verdict"), "ship"),
        (chat('{"v": "no", "p": 1}', '{"v": "ship", "p": 0}'), '{"v": "ship"}'),
        (chat("<answer>no</answer>", "<answer>ship</answer>"), "<answer>ship</answer>"),
        (chat("There is no lift.\nCall: no_ship", "It rose.\nCall: ship"), "Call: ship"),
        (chat("The lift is large, so ship", field="verdict"), "Verdict: ship"),
        (chat("I have no idea."), "ship"),
        (chat(field="verdict"), "Verdict: ship"),
        (chat(question="Reply in JSON.", field="verdict"), '{"verdict": "ship"}'),
        (chat(question='Like {"verdict": "..."}', field="verdict"), '{"verdict": "ship"}'),
        (chat(question="Reply in JSON.", field="a.b"), '{"a": {"b": "ship"}}'),
        (chat(question="Notes: the JSON logs broke.", field="verdict"), "Verdict: ship"),
        (chat(prefill="My call is ", field="verdict"), "My call is ship"),
        (plain("Well?\nA:", field="verdict"), "ship"),
        (plain("Well?", field="verdict"), "Verdict: ship"),
    ],
)
def test_the_reply_takes_the_form_that_the_prompt_sets(request_, reply):
    assert find_lead_in(request_).reply("ship") == reply


def test_examples_that_spell_labels_exactly_rule_out_other_spellings():
    assert find_lead_in(chat("A: no", "A: ship")).spellings("no") == [" no"]
    assert find_lead_in(chat("A: No", "A: Ship")).spellings("no") == [" no", " No", " NO"]
    assert find_lead_in(chat()).spellings("no") == ["no", "No", "NO"]


def test_a_key_that_is_also_a_label_is_part_of_the_lead_in():
    assert find_lead_in(chat("A: B", "A: A", labels=("A", "B"))).text == "A:"


def test_a_label_is_not_credited_with_the_longer_labels_that_begin_with_it():
    chances = {(1,): 0.6, (1, 2): 0.5, (1, 2, 3, 4): 0.1, (5,): 0.2}
    spellings = {"no": [(1,), (5,)], "no way": [(1, 2)], "no way at all": [(1, 2, 3, 4)]}
    found = label_log_probabilities(spellings, {k: math.log(p) for k, p in chances.items()})
    assert [math.exp(value) for value in found.values()] == pytest.approx([0.3, 0.4, 0.1])


@pytest.mark.local_model
def test_labels_of_several_tokens_get_their_raw_probability(tiny_model, reference):
    folder = tiny_model()
    reply = answer(LocalModel(folder), chat("Verdict: no"))
    text = (
        "<user>\n?<end>\n<assistant>\nVerdict: no<end>\n<user>\nWell?<end>\n<assistant>\nVerdict:"
    )
    raw = {label: reference(folder).weigh(text, " " + label) for label in LABELS}
    raw["no"] = math.log(math.exp(raw["no"]) - math.exp(raw["no_ship"]))
    assert reply.log_probabilities == pytest.approx(raw, abs=1e-4)
    assert reply.text == "Verdict: " + max(raw, key=raw.get)
    assert reply.cost == 0


@pytest.mark.local_model
def test_a_label_that_merges_with_the_lead_in_is_tokenized_with_it(tiny_model, reference):
    folder = tiny_model()
    labels = ("_skip", "yes")
    reply = answer(LocalModel(folder), chat('no: "yes"', labels=labels))
    text = '<user>\n?<end>\n<assistant>\nno: "yes"<end>\n<user>\nWell?<end>\n<assistant>\nno:'
    expected = {label: reference(folder).weigh(text, ' "' + label) for label in labels}
    assert reply.log_probabilities == pytest.approx(expected, abs=1e-4)


@pytest.mark.local_model
def test_a_space_at_the_end_of_a_prompt_changes_nothing(tiny_model):
    model = LocalModel(tiny_model())
    for form in (plain, lambda text: chat(prefill=text)):
        spaced, bare = answer(model, form("Verdict: ")), answer(model, form("Verdict:"))
        assert spaced.log_probabilities == pytest.approx(bare.log_probabilities, abs=1e-4)
