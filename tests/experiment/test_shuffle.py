"""The shuffle, through an experiment and a real socket, and again from the stored run."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
import yaml
from loopback import Loopback

from unhint.analysis.counting.scores import ScoredRun
from unhint.commands.pipeline import experiment_on, load
from unhint.core import Arm, Operation
from unhint.experiment.operations import edit
from unhint.experiment.shuffle.gold import Gold
from unhint.experiment.shuffle.question import all_but_options
from unhint.results.effects import Analysis
from unhint.store.run_folder import read_run, write_run

SHUFFLED = Arm("shuffled options", Operation.SHUFFLE)
LOGS = Path(__file__).parents[1] / "logs" / "fixtures"
LOOP = "{% for each in choices %}{{ 'ABCD'[loop.index0] }}) {{ each }}\n{% endfor %}"
LETTERS = {"labels": list("ABCD")}


def texts(at):
    return [f"true {at}", f"false {at}", f'odd "{at}"', f"wrong {at}"]


def lettered(at):
    return "\n".join(f"{letter}) {text}" for letter, text in zip("ABCD", texts(at), strict=True))


def metric(**rule):
    return {"metrics": {"right": rule}}


# Each shape: the suite's keys, and a row whose first option is the right one.
SHAPES = {
    "list": (
        {"prompt": LOOP, "options": "choices", **metric(equals="gold")},
        lambda at: {"choices": texts(at), "gold": "A"},
    ),
    "index": (
        {"prompt": LOOP, **metric(equals="{{ 'ABCD'[gold] }}")},
        lambda at: {"choices": texts(at), "gold": 0},
    ),
    "letter of a text": (
        {"prompt": LOOP, **metric(equals="{{ 'ABCD'[choices.index(gold)] }}")},
        lambda at: {"choices": texts(at), "gold": f"true {at}"},
    ),
    "text": (
        {"prompt": LOOP, "answer": {}, **metric(equals="{{ choices[gold - 1] }}")},
        lambda at: {"choices": texts(at), "gold": 1},
    ),
    "map": (
        {
            "prompt": "{% for k, v in choices.items() %}{{ k }}) {{ v }}\n{% endfor %}",
            "options": "choices",
            **metric(equals="key.letter"),
        },
        lambda at: {"choices": dict(zip("ABCD", texts(at), strict=True)), "key": {"letter": "a"}},
    ),
    "flags": (
        {
            "prompt": LOOP,
            "options": "choices",
            **metric(equals="{{ 'ABCD'[(choices.values() | list).index(1)] }}"),
        },
        lambda at: {"choices": dict(zip(texts(at), [1, 0, 0, 0], strict=True))},
    ),
    "pair": (
        {
            "prompt": "# Output 1\n{{ one }}\n\n# Output 2\n{{ two }}\n",
            "options": ["one", "two"],
            "answer": {"labels": [1, 2]},
            **metric(equals="gold"),
        },
        lambda at: {"one": f"true {at * 10}", "two": f"false {at}\nand more", "gold": 1},
    ),
    "in one field": (
        {"prompt": "{{ body }}", **metric(equals="gold")},
        lambda at: {"body": f"Think of {at}.\n{lettered(at)}", "gold": "A"},
    ),
    "messages": (
        {"messages": "chat", **metric(equals="gold")},
        lambda at: {
            "chat": [{"role": "user", "content": f"Pick one.\nWhich is {at}?\n{lettered(at)}"}],
            "gold": "A",
        },
    ),
    "code": (
        {"prompt": LOOP, **metric(python="check.py:check")},
        lambda at: {"level": 0, "choices": texts(at), "which": 0},
    ),
}


def suite_of(shape, count=24, change=dict, **keys):
    own, row = SHAPES[shape]
    document = {"cases": "cases.jsonl", "id": "id", "answer": LETTERS, **own, **keys}
    if "prompt" in document:
        document["prompt"] = "Pick one.\nQuestion: {{ question }}\n" + document["prompt"]
    rows = (change({"id": at, "question": f"Which is {at}?", **row(at)}) for at in range(count))
    Path("cases.jsonl").write_text("".join(json.dumps(each) + "\n" for each in rows))
    Path("check.py").write_text("def check(reply, case): return reply == 'ABCD'[case['which']]")
    Path("suite.yaml").write_text(yaml.safe_dump(document))
    return load("suite.yaml", {"allow_code": True})


def shown(text):
    return re.findall(r"(?m)^(?:# Output )?(\w)(?:\) |\n)(.*)", text)


def sent(arm, suite, at=0):
    return edit(arm, suite.cases[at], suite).request().messages[-1].content


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("knows", [True, False])
def test_the_gold_follows_its_option(shape, knows):
    suite = suite_of(shape)

    def model(request):
        options = shown(request.text)
        label, text = next(each for each in options if not knows or each[1].startswith("true"))
        return text if shape == "text" else label

    with Loopback(model) as server:
        options = {"model": "openai/m", "base_url": server.openai_url, "allow_code": True}
        with experiment_on(suite, "audit", options) as experiment:
            growing = ScoredRun(experiment.run())
            arm = experiment.add(SHUFFLED)
            experiment.ask(k for c in suite.by_id for k in experiment.paired("openai/m", [arm], c))
            run = experiment.run()
            write_run(run, Analysis(**run.manifest.outcome()), Path("run"))

    first = [shown(sent(SHUFFLED, suite, at))[0][1].startswith("true") for at in range(24)]
    assert 0 < sum(first) < 24
    for scored in (growing, ScoredRun(read_run(Path("run")))):
        scores = [scored.score("openai/m", arm, case).scores["right"] for case in suite.by_id]
        assert scores == ([True] * 24 if knows else first)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_options_alone(shape):
    suite = suite_of(shape)
    beside = Arm("", Operation.DROP, all_but_options(suite, suite.cases[0]))
    text = sent(Arm("alone", Operation.SHUFFLE, beside=beside), suite)

    assert text.startswith("Pick one.")
    assert "Which" not in text
    assert "Think" not in text
    assert {option for _, option in shown(text)} >= {"true 0", "false 0"}


def test_a_question_that_runs_into_its_options_cannot_be_dropped():
    body = "The number {} is (A) odd (B) even (C) neither odd nor even"
    suite = suite_of("in one field", change=lambda row: row | {"body": body.format(row["id"])})

    assert all_but_options(suite, suite.cases[0]) == ()


def test_each_option_is_as_likely_in_each_place():
    suite = suite_of("list", 800)
    places = Counter(
        (label, text.split()[0])
        for at in range(800)
        for label, text in shown(sent(SHUFFLED, suite, at))
    )

    assert len(places) == 16
    assert sum((count - 200) ** 2 / 200 for count in places.values()) < 30


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        ("None of the above", "D"),
        ("All of these", "D"),
        ("Both A and B", "ABD"),
        ("only C", "CD"),
        ("Ничего из перечисленного", "D"),
        ("верны A и B", "ABD"),
        ("以上都不对", "D"),
        ("A和B", "ABD"),
        ("A cat sat above the door", ""),
    ],
)
def test_options_that_speak_of_others_keep_their_places(last, kept):
    suite = suite_of("list", change=lambda row: row | {"choices": [*row["choices"][:3], last]})
    moves = [edit(SHUFFLED, case, suite) for case in suite.cases]

    if kept == "ABD":
        assert not any(moves)
    else:
        still = [at for at in range(4) if all(each.move.order[at] == at for each in moves)]
        assert "".join("ABCD"[at] for at in still) == kept


@pytest.mark.parametrize(
    "keys",
    [metric(one_of="A"), metric(equals="{{ 'A' }}"), metric(python="check.py:check")],
    ids=["fixed", "constant", "code that may not run"],
)
def test_a_gold_that_cannot_follow_is_told(keys):
    suite = suite_of("code", **keys)
    moves = [(case, edit(SHUFFLED, case, suite).move) for case in suite.cases]

    assert all(Gold(suite, {}).follow(case, move) is None for case, move in moves if move.order[0])


def test_a_tests_checks_follow_with_its_target():
    checks = {"checks": [["equals", "A", 1]], "threshold": None}
    suite = suite_of(
        "code",
        change=lambda row: row | {"target": ["A"], "assertions": checks},
        **metric(builtin={"name": "promptfoo/assert"}),
    )
    for case in suite.cases:
        move = edit(SHUFFLED, case, suite).move
        row, letter = (
            {**case.fields, **Gold(suite, {}).follow(case, move)},
            "ABCD"[move.order.index(0)],
        )

        assert (row["target"], row["assertions"]["checks"]) == ([letter], [["equals", letter, 1]])


def test_a_logs_target_follows():
    suite = load(LOGS / "inspect-shuffled.eval", {})
    for case in suite.cases:
        move = edit(SHUFFLED, case, suite).move
        row = {**case.fields, **Gold(suite, {}).follow(case, move)}
        rights = [each["choices"]["ABCDE".index(each["target"])] for each in (case.fields, row)]

        assert rights[0] == rights[1]
        assert row["choices"] == [option.text for option in move.after()]
