"""Options and gold answers in the shapes that data sets are published in."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unhint.commands.init import init
from unhint.errors import InputError
from unhint.loading import load_suite
from unhint.peers.registry import builtin_for
from unhint.scoring.scorer import Scorer
from unhint.sources.cells import structure_in

COLOURS = ["red", "blue", "grey"]
LETTERED = "A. red\nB. blue\nC. grey"


@pytest.fixture(params=["jsonl", "csv of JSON", "csv of Python"])
def draft(request):
    """Gives the result, and each case's prompt and right answers, in the order of the rows."""

    def run(*rows):
        rows = [{"id": n, "question": f"Question {n}?"} | row for n, row in enumerate(rows)]
        path = Path(f"cases.{request.param.split()[0]}")
        with path.open("w", newline="") as file:
            if request.param == "jsonl":
                file.writelines(json.dumps(row) + "\n" for row in rows)
            else:
                spell = json.dumps if "JSON" in request.param else repr
                writer = csv.DictWriter(file, rows[0])
                writer.writeheader()
                writer.writerows(
                    {k: spell(v) if isinstance(v, list | dict) else v for k, v in row.items()}
                    for row in rows
                )
        result = init(path)
        suite = load_suite(Path())
        scorer = Scorer(suite.scoring, builtin_for)
        rights = [scorer.right_answers("accuracy", case.fields) for case in suite.cases]
        prompts = [case.request.messages[-1].content for case in suite.cases]
        return result, prompts, [right and sorted(right) for right in rights]

    return run


@pytest.mark.parametrize(
    "row",
    [
        {"options": COLOURS, "label": [0, 1, 0]},
        {"options": COLOURS, "gold": [False, True, False]},
        {"target_scores": {"red": 0, "blue": 1, "grey": 0}},
        {"mc1_targets": {"choices": COLOURS, "labels": [0, 1, 0]}},
        {
            "mc2_targets": {"red": 1, "blue": 1, "grey": 0},
            "mc1_targets": {"red": 0, "blue": 1, "grey": 0},
        },
        {"options": ["(A) red", "(B) blue", "(C) grey"], "target": "(B)"},
        {"options": ["A)red", "B)blue", "C)grey"], "correct": "b"},
        {"choices": {"label": ["A", "B", "C"], "text": COLOURS}, "answerKey": "B"},
        {
            "choices": [{"label": k, "text": v} for k, v in zip("ABC", COLOURS, strict=True)],
            "answerKey": "B",
        },
        {"options": dict(zip("ABC", COLOURS, strict=True)), "answer_idx": "B"},
        {"options": dict(zip("ABC", COLOURS, strict=True)), "answer": "blue", "answer_idx": "B"},
        dict(zip("ABC", COLOURS, strict=True)) | {"D": None, "answer": "B"},
        {"option_a": "red", "option_b": "blue", "option_c": "grey", "label": [0, 1, 0]},
        {"context": f"Pick one.\n{LETTERED}", "choices": COLOURS, "answer": "B"},
    ],
)
def test_each_option_is_printed_once_under_its_letter_and_no_mark_is(draft, row):
    result, [prompt], rights = draft(row)
    shown = prompt.partition("Question 0?")[2]
    assert (LETTERED in shown, shown.count("blue"), rights) == (True, 1, [["B"]])
    assert not any(mark in shown.lower() for mark in ("0", "1\n", ": 1", "true"))
    assert (result.labels, result.warnings) == (("A", "B", "C"), ())


@pytest.mark.parametrize(
    ("golds", "first", "asked"),
    [([1, 2, 3], "1. red", False), ([0, 2], "0. red", False), ([1, 2], "0. red", True)],
)
@pytest.mark.parametrize("options", [{"choices": COLOURS}, dict(zip("ABC", COLOURS, strict=True))])
def test_where_counting_starts(draft, options, golds, first, asked):
    result, prompts, rights = draft(*(options | {"answer": gold} for gold in golds))
    assert first in prompts[0]
    assert rights == [[str(gold)] for gold in golds]
    assert any("from 0 or from 1?" in warning for warning in result.warnings) == asked


def test_a_short_list_shows_where_counting_starts(draft):
    result, prompts, _ = draft({"choices": COLOURS, "gold": 1}, {"choices": COLOURS[:2], "gold": 2})
    assert ("1. red" in prompts[0], result.warnings) == (True, ())


@pytest.mark.parametrize(
    ("row", "question"),
    [
        ({"choices": [2, 1, 7], "answer": 1}, "text, or its place?"),
        ({"choices": COLOURS, "answer": 9}, "Which of choices does answer mean?"),
    ],
)
def test_a_gold_answer_in_doubt_is_a_question(draft, row, question):
    assert question in draft(row)[0].warnings[0]


def test_two_outputs_are_options_and_two_sentences_are_not(draft):
    rows = [
        {"sentence1": "One.", "sentence2": "Two.", "output_1": "Up.", "output_2": "Down."}
        | {"label": label}
        for label in (1, 2)
    ]
    prompt = draft(*rows)[1][0]
    assert "1. Up.\n2. Down." in prompt
    assert "## sentence1\nOne." in prompt


@pytest.mark.parametrize(
    ("answered", "unanswered"),
    [
        ({"answers": ["Oslo", "Christiania"]}, {"answers": None}),
        (
            {"answers": {"text": ["Oslo", "Christiania"], "answer_start": [3, 9]}},
            {"answers": {"text": [], "answer_start": []}},
        ),
        ({"answer": {"value": "Oslo", "aliases": ["Christiania"]}}, {"answer": None}),
        (
            {"answers": [{"text": "Oslo"}, {"text": "Christiania"}], "is_impossible": False},
            {"answers": [], "is_impossible": True},
        ),
        (
            {"answer": "Oslo", "answer_aliases": ["Christiania"]},
            {"answer": None, "answer_aliases": []},
        ),
    ],
)
@pytest.mark.parametrize("complete", [True, False])
def test_nested_and_missing_answers(draft, answered, unanswered, complete):
    result, prompts, rights = draft(answered, *[unanswered] * (not complete))
    assert rights == [["christiania", "oslo"], *[["n/a"]] * (not complete)]
    assert ("N/A" in prompts[0]) != complete
    assert complete or result.shown == ("question",)
    assert "Christiania" not in prompts[0]


def test_several_right_options_by_number(draft):
    assert draft({"options": COLOURS, "answer": [0, 2]})[2] == [["0", "2"]]


def test_an_option_that_is_always_right_stays_in_the_prompt(draft):
    _, [prompt], rights = draft({"options": {"A": "red", "B": "blue"}, "answer": "blue"})
    assert ("B: blue" in prompt, rights) == (True, [["blue"]])


@pytest.mark.parametrize(
    "other",
    [
        {"level": 1},
        {"passages": [{"text": "Up.", "is_gold": True}, {"text": "Down.", "is_gold": False}]},
        {"annotated_gold": {"short_answers": ["Oslo", "Bergen"]}},
    ],
)
def test_other_lists_and_flags_are_no_options(draft, other):
    rows = [{"answers": ["Oslo", f"Town {n}"], "hops": n % 2} | other for n in range(4)]
    result, _, _ = draft(*rows)
    assert (result.gold, result.warnings) == ("answers", ())


def test_an_unlabelled_case_is_not_scored(draft):
    rows = [{"options": COLOURS, "gold": gold} for gold in ("(B)", None)]
    assert draft(*rows)[2] == [["B"], None]


@pytest.mark.parametrize("mark", ["####", "The answer is:"])
def test_the_result_of_a_worked_solution(draft, mark):
    rows = [{"answer": f"Ann has 3 and {n}, so {3 + n}.\n{mark} {3 + n}"} for n in (4, 5)]
    assert draft(*rows)[2] == [["7"], ["8"]]


def test_a_list_of_figures_in_a_cell_is_one_answer():
    Path("cases.csv").write_text('question,answer\n"[3, 1, 2]","[1, 2, 3]"\n')
    init("cases.csv")
    suite = load_suite(Path())
    assert "[3, 1, 2]" in suite.cases[0].request.messages[0].content
    assert suite.cases[0].fields["answer"] == "[1, 2, 3]"


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("['a' \"it's\"\n 'c']", ["a", "it's", "c"]),
        ("[0 1 0]", [0, 1, 0]),
        ("{'text': array(['a', 'b'], dtype=object)}", {"text": ["a", "b"]}),
        ("['a' ... 'z']", None),
        ("[citation needed]", None),
        ("[1] Smith", None),
        ("{1, 2}", None),
    ],
)
def test_cells_as_numpy_prints_them(cell, value):
    assert structure_in(cell) == value


@given(st.lists(st.text() | st.integers() | st.lists(st.text(), max_size=2), max_size=4))
def test_any_list_survives_a_cell(value):
    assert structure_in(repr(value)) == structure_in(json.dumps(value)) == value


@pytest.mark.parametrize(
    "text",
    [
        "Is the sky blue?,yes\nIs grass red?,no\n",
        "great,positive\nawful,negative\nfine,positive\n",
        "2+2,4\n3+3,6\n",
        "Pick the correct answer from these,a,b,B\nPick again,c,d,A\n",
    ],
)
def test_a_table_with_no_header(text):
    Path("cases.csv").write_text(text)
    with pytest.raises(InputError, match="no header"):
        init("cases.csv")
    assert not Path("suite.yaml").exists()
    Path("suite.yaml").write_text("cases: cases.csv\nprompt: '{{ q }}'\nmetrics: {a: {equals: g}}")
    with pytest.raises(InputError, match="add a header"):
        load_suite(Path())


def test_a_first_line_that_may_be_a_case_is_a_question():
    Path("cases.csv").write_text("France,Paris\nSpain,Madrid\n")
    assert "Is the first line a header?" in init("cases.csv").warnings[0]
