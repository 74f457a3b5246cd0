"""SmolLM2-135M-Instruct, which is downloaded on first use."""

import json
import math
from pathlib import Path

import pytest

from unhint.calling.local import LocalModel, files
from unhint.core import Call, Message, Request

pytestmark = pytest.mark.local_model

FRANCE = (Message("user", "What is the capital of France?"),)


def test_it_generates_and_weighs_as_transformers_does(small_model, reference):
    question = (Message("user", "Is Paris in France? Answer yes or no."),)
    requests = [
        Request(FRANCE),
        Request(FRANCE, {"max_tokens": 3}),
        Request(FRANCE, {"stop": " is"}),
        Request((*FRANCE, Message("assistant", "The capital of France is")), {"stop": ["."]}),
        Request(question, labels=("yes", "no")),
    ]
    replies = dict(LocalModel(small_model).answer_all([Call("m", "a", 0, r) for r in requests]))
    assert [(replies[position].text, replies[position].stop) for position in range(4)] == [
        ("The capital of France is Paris.", "complete"),
        ("The capital of", "truncated"),
        ("The capital of France", "complete"),
        (" Paris", "complete"),
    ]
    plain = reference(files.fetch(small_model, weights=True))
    text = plain.tokenizer.apply_chat_template(
        [{"role": "user", "content": question[0].content}],
        tokenize=False,
        add_generation_prompt=True,
    )
    # The reference weighs the line break before the reply as well.
    start = plain.weigh(text, "")
    expected = sum(math.exp(plain.weigh(text, form) - start) for form in ("yes", "Yes", "YES"))
    assert math.exp(replies[4].log_probabilities["yes"]) == pytest.approx(expected, abs=1e-4)


def test_ablate_finds_that_an_answer_rests_on_the_note_that_gives_it(small_model, cli):
    colours = ["red", "green", "blue", "yellow"]
    things = ["car", "door", "hat", "boat", "cup"]
    rows = [
        {"thing": thing, "note": f"Ann's {thing} is {colour}.", "gold": colour}
        for thing in things
        for colour in colours
    ]
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    suite = {
        "cases": "cases.jsonl",
        "prompt": "Note: {{ note }}\nWhat colour is Ann's {{ thing }}?",
        "answer": {"labels": colours, "field": "colour"},
        "metrics": {"accuracy": {"equals": "gold"}},
    }
    Path("suite.yaml").write_text(json.dumps(suite))
    command = ("ablate", "suite.yaml", "--drop", "note", "-m", f"local/{small_model}", "--json")
    done = cli(*command)
    result = json.loads(done.stdout)
    assert "leaked" not in done.stderr
    (effect,) = result["effects"]
    assert (effect["finding"], effect["pairs"]) == ("carries", 20)
    assert effect["without"] == 0.25  # one prompt for four right answers
    assert effect["confidence_kind"] == "probability"
    again = json.loads(cli(*command).stdout)
    assert again["calls"]["made"] == 0
    assert again["effects"] == result["effects"]
