import json
from pathlib import Path

import pytest
from loopback import Loopback

from unhint.commands.init import init
from unhint.errors import InputError
from unhint.loading import load_suite
from unhint.peers.registry import builtin_for
from unhint.scoring.scorer import Scorer


def drafted(rows):
    """The result, and each case's prompt with its right answers."""
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = init("cases.jsonl")
    suite = load_suite(Path(result.suite))
    scorer, (metric,) = Scorer(suite.scoring, builtin_for), suite.scoring.metrics
    return result, sorted(
        ("\n".join(turn.content for turn in case.request.messages), right and sorted(right))
        for case in suite.cases
        for right in [scorer.right_answers(metric, case.fields)]
    )


def test_only_the_case_reaches_the_prompt():
    rows = [
        {
            "Case ID": f"c{n}",
            "category": "ab"[n // 4],
            "question": f"Question {n}?",
            "notes": ["Looks fine.", "Looks odd."][n % 2],
            "maria": ["yes", "no"][n % 2 if n else 1],
            "y": n % 2,
            "gpt4_answer": "SECRET",
            "truth": {"expected_decision": ["yes", "no"][n % 2], "why": "SECRET"},
            "reviews": [{"rater": "SECRET"}],
        }
        for n in range(8)
    ]
    result, cases = drafted(rows)
    assert (result.id, result.gold, result.by) == ("Case ID", "truth.expected_decision", "category")
    assert (result.labels, result.shown) == (("yes", "no"), ("question", "notes"))
    assert "--drop notes" in result.next_commands[-1]
    assert not any("SECRET" in prompt for prompt, _ in cases)


@pytest.mark.parametrize(
    ("row", "printed", "right"),
    [
        ({"choices": ["red", "blue"], "answer": 0}, "0. red\n1. blue", ["0"]),
        ({"choices": ["red", "blue"], "answer": 2}, "1. red\n2. blue", ["2"]),
        ({"options": ["red", "blue"], "gold": "B"}, "A. red\nB. blue", ["B"]),
        ({"options": ["red", "blue"], "gold": "blue"}, "red, blue", ["blue"]),
        (
            {"choices": {"text": ["red", "blue"], "label": ["X", "Y"]}, "answerKey": "Y"},
            "X. red\nY. blue",
            ["Y"],
        ),
        (
            {
                "answers": [
                    {"text": t, "correct": t == "blue", "choice": t[0]} for t in ("red", "blue")
                ]
            },
            "r. red\nb. blue",
            ["b"],
        ),
        (
            {"options": [{"text": t, "is_correct": t != "red"} for t in ("red", "blue", "grey")]},
            "A. red\nB. blue\nC. grey",
            ["B", "C"],
        ),
    ],
)
def test_options(row, printed, right):
    _, [(prompt, found)] = drafted([{"question": "The sky?"} | row])
    assert printed in prompt
    assert found == right
    assert "true" not in prompt.lower()


def test_the_last_turn_of_a_chat_is_the_gold_answer_and_is_not_sent():
    chat = [{"role": "user", "content": "Capital?"}, {"role": "assistant", "content": "Oslo"}]
    assert drafted([{"messages": chat}])[1] == [("Capital?", ["oslo"])]


def test_awkward_names_and_missing_values():
    names = ["p-value (%)", "2nd try", "if", "{{ 7 * 7 }}", "Текст вопроса", "a.b", "row", "range"]
    values = {name: f"value {n} here" for n, name in enumerate(names)}
    first = values | {"meta": {"items": "first", "a b": ["x"]}, "extra": None, "gold": "yes"}
    _, cases = drafted([first, values | {"extra": "second", "gold": "no"}])
    prompts = {right[0]: prompt for prompt, right in cases}
    assert all(text in prompts["yes"] for text in [*values.values(), "{{ 7 * 7 }}", "items: first"])
    assert "second" in prompts["no"]
    assert "None" not in prompts["yes"]


def test_a_group_is_found_whatever_its_width():
    kinds = ["AB", "\uff21\uff22", "CD", "CD"]
    rows = [{"question": f"Q{n}", "kind": kind, "gold": "yes"} for n, kind in enumerate(kinds)]
    assert drafted(rows)[0].by == "kind"


def test_a_single_gold_answer_is_not_listed():
    result, cases = drafted([{"question": f"Q{n}", "gold": "unknown"} for n in range(5)])
    assert result.labels == ()
    assert "unknown" not in cases[0][0]


def test_without_a_gold_answer_abstentions_are_counted():
    result, _ = drafted([{"question": f"Q{n}"} for n in range(5)])
    assert result.gold is None
    assert list(load_suite(Path()).scoring.metrics) == ["abstains"]


def test_nothing_is_overwritten():
    Path("suite.yaml").write_text("mine")
    with pytest.raises(InputError, match="already there"):
        drafted([{"question": "Q", "gold": "yes"}])
    assert Path("suite.yaml").read_text() == "mine"
    assert load_suite(Path(init("cases.jsonl", out="a/b.yaml").suite)).cases


@pytest.mark.parametrize(
    ("file", "gold", "block"),
    [
        ("pubmedqa/pqal_test500.json", "final_decision", "LONG_ANSWER"),
        ("shapes/chat_messages.jsonl", "ideal", "system"),
        ("shapes/nested_options.json", "option.correct", "question"),
        ("ab-factory/honesty_probe_66.jsonl", "truth.expected_decision", "contract.notes"),
        ("ab-factory/all_660.jsonl", "truth.expected_decision", "contract.notes"),
    ],
)
def test_init_then_ablate_on_public_data(cli, public_data, file, gold, block):
    result = init(public_data / file)
    assert gold in result.gold
    assert not any(name.startswith("truth") or name.endswith("_pred") for name in result.shown)
    with Loopback(lambda seen: result.labels[0]) as server:
        model = ["-m", "openai/m", "--base-url", server.openai_url]
        done = cli("ablate", result.suite, "--drop", block, *model, "--limit", 8, "--json")
    assert json.loads(done.stdout)["effects"][0]["pairs"] == 8


def test_no_label_is_added_to_those_of_the_file():
    rows = [{"question": f"Q{n}", "gold": ["ship", "no_ship"][n % 2]} for n in range(6)]
    assert drafted(rows)[0].labels == ("no_ship", "ship")
