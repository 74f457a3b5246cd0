"""Answers without labels: numbers, formulas and a stated final answer."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unhint.core import Reply
from unhint.peers.registry import builtin_for
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import Scoring


def scorer_for(answer=None, **metrics):
    metrics = {"m": {"equals": "gold"}} | metrics
    return Scorer(Scoring.model_validate({"answer": answer or {}, "metrics": metrics}), builtin_for)


def score(gold, said, scorer=None, metric="m", **fields):
    scorer, fields, reply = scorer or scorer_for(), {"gold": gold, **fields}, Reply(said)
    scorer.check_case(fields)
    answer = scorer.answer(reply, fields)
    return scorer.score(metric, fields, reply, answer, {}), answer


def rows(table):
    return [(gold, said) for gold, replies in table.items() for said in replies]


EQUAL = {
    "1250": [
        "1,250",
        "1 250",
        "1250.00",
        "1\u202f250",
        "1'250",
        "$1,250.00",
        "**1,250**.",
        "１２５０",
    ],
    "1,250": ["1250", r"\boxed{1{,}250}", r"$1\,250$", "1.25e3", r"1.25 \times 10^{3}"],
    "1250.5": ["1.250,50", "1 250,5"],
    "1,2,3": ["1, 2, 3"],
    "12": [
        "The answer is:\n$$\n12\n$$",
        "Answer:\n```\n12\n```",
        "**Answer: $12 per day.**",
        "Answer: 12\nLabel: arithmetic",
        "Final Answer: The final answer is $12$. I hope it is correct.",
    ],
    "125000": ["1,25,000"],
    "18": ["$18", r"\$18", "18 dollars", "18 €", "eighteen", r"\boxed{18 \text{ eggs}}"],
    "$18": ["18", "18 dollars", "$18.00"],
    "0.5": ["0.50", ".5", "1/2", "½", r"\frac12", r"$\dfrac{1}{2}$", "50%", r"50\%"],
    "$1.10": ["1.1"],
    "1.5": ["1½", "1 1/2", r"1\frac{1}{2}", "3/2"],
    "-0.75": [r"-\frac{3}{4}", r"\frac{-3}{4}", "-$0.75"],
    "25": ["25%", "25 percent", r"25^\circ"],
    "-5": ["−5", "Answer: -5", "x = -5"],
    "42": [r"\boxed{42}", r"So it is $\boxed{42}$.", "\\[\n\\boxed{42}\n\\]"],
    "007": ["Answer: 007"],
    "analysisResult": ["analysisResult"],
    "7": [
        "3 + 4 = 7.\nAnswer: 7",
        "3 + 4 = 7",
        "3 and 4.\n#### 7",
        "#### Step 1\nAdd 3 and 4.\n\n**7**",
        "**Final Answer:**\n\n7",
        "The answer is 7. I hope that helps.",
        "The answer is 7 because 3 + 4 = 7.",
        "The answer is 8. Wait, I miscounted. The answer is 7.",
        "Answer: 7\nIf Bob joined, the answer would be 9.",
        "3 + 4\n<answer>7</answer>",
        '{"working": "Answer: 3 + 4", "answer": 7}',
        "3加4，所以答案是7。",
        "Ответ: 7",
        "<think>Answer: 8</think>7<|im_end|>",
    ],
    "St. Louis": ["It lies on the river.\nAnswer: St. Louis", r"\boxed{\text{St. Louis}}"],
    "Paris": ["The answer is **Paris**. It lies on the Seine."],
    "Answer: none": ["answer: none"],
    r"\frac{\sqrt{3}}{2}": [r"Thus $\boxed{\dfrac{\sqrt3}{2}}$"],
    "(1, 2)": [r"\boxed{\left(1,2\right)}"],
}
DIFFERENT = {
    "1250": ["1,25", "12,50", "125", "-1250", "1250.01", "I don't know.", "No one knows."],
    "007": ["7", "07"],
    "1.2.0": ["1.2"],
    "0.0000001": ["0.0000002"],
    "9007199254740993": ["9007199254740992"],
    "7": ["3 + 4 = 7.\nAnswer: 8", "The answer is 7. Wait, no. The answer is 8.", "1e999"],
    "5.5": ["1½"],
    "03/04": ["3/4", "0.75"],
    "Paris": ["Answer: not Paris", "Answer: Paris or Lyon", "Answer: Paris. Or maybe Lyon."],
    "Lyon": ["I do not know the answer\nLyon"],
    "x^2": ["x^3"],
}
IN_DOUBT = {
    "1.10": ["1.1"],
    "1.25": ["1,25", "1,250"],
    "1250": ["1.250"],
    "102": ["10²", "1 02", "1, 02"],
    "0.5": ["0.5%"],
    "1/3": ["0.333"],
    "5 km": ["5 m"],
    "$18": ["€18"],
    "7": [
        *("007", "not 7", "7 or 8", "7 million", "7k", "7 tenths", "7!", "7/0", "< 7", "7-8"),
        "Ann has 7 apples and Bob has 3.",
        "Ann has 8 apples and Bob has 3.",
        "Answer: 7\nWait, it is 8.",
        "Answer: 7. Actually, 8.",
        r"\boxed{8} or \boxed{7}",
        r"It is not \boxed{7}",
        "Answer: 8\n\nQuestion: What is 3 + 4?\nAnswer: 7",
        "The answer is 8. A common answer is 7.",
        r"\boxed{9^{9^{9^9}}}",
        "1e999999999",
        "Answer: 7\nIf Bob joined, we would get \\boxed{9}.",
    ],
}


@pytest.mark.parametrize(("gold", "said"), rows(EQUAL))
def test_another_spelling_is_the_gold_answer(gold, said):
    passed, answer = score(gold, said)
    assert (passed, answer.value) == (True, gold)


@pytest.mark.parametrize(("gold", "said"), rows(DIFFERENT))
def test_different_answers_stay_different(gold, said):
    assert score(gold, said)[0] is False


@pytest.mark.parametrize(("gold", "said"), rows(IN_DOUBT))
def test_doubt_is_never_guessed(gold, said):
    passed, answer = score(gold, said)
    assert (passed, answer.outcome) == (None, "unparseable")


def test_a_version_is_not_taken_for_a_number():
    assert score("3.1", "3.10", question="How long is it?")[0] is True
    assert score("3.1", "3.10", question="Which version added it?")[0] is None


def test_a_wrong_number_has_one_spelling():
    assert {score("7", said)[1].value for said in ("1,300.5", "$1300.50", "2601/2")} == {"1300.5"}


@pytest.mark.parametrize(("said", "passed"), [("1250", True), ("3", False)])
def test_a_template_takes_the_gold_after_the_working(said, passed):
    scorer = scorer_for(m={"equals": "{{ gold.split('####')[-1] | trim }}"})
    assert score("Ann has 3 and 1,247, so 1,250.\n#### 1,250", said, scorer)[0] is passed


def test_a_field_and_one_of_compare_numbers_too():
    assert score(1250, '{"sum": "1,250", "answer": 3}', scorer_for({"field": "sum"}))[0] is True
    assert score("", "Answer: 1,250", scorer_for(m={"one_of": [3, 1250]}))[0] is True


@pytest.mark.parametrize("said", ["Ann has 3.\nAnswer: 7", "Ann has 7 or 8."])
def test_a_pattern_still_sees_the_whole_reply(said):
    passed, answer = score("7", said, scorer_for(names={"matches": "Ann"}), "names")
    assert (passed, answer.outcome) == (True, "answered")


@pytest.mark.parametrize(
    "piece", ["9", "1,", "\\boxed{", "\\boxed{1}", "Answer: ", "#### ", "{a:1}"]
)
def test_a_huge_reply_is_read(piece):
    assert score("7", piece * 20_000)[0] is not True


@given(st.integers(-(10**20), 10**20), st.integers(-2, 2), st.sampled_from(["", ",", " "]))
def test_whole_numbers_are_equal_only_where_they_are(gold, error, separator):
    said = f"{gold + error:,}".replace(",", separator)
    assert bool(score(gold, f"Answer: {said}")[0]) is (error == 0)


PIECES = [*"0179.,/-+e%$ {}\n=½²٣", r"\frac", r"\boxed{", "Answer:", "####", "10^", "\ud800"]


@given(*[st.lists(st.sampled_from(PIECES), max_size=8).map("".join)] * 2)
def test_any_reply_is_scored_or_unparseable(gold, said):
    passed, answer = score(f"{gold}1", said)
    assert (passed is None) == (answer.outcome == "unparseable")


def test_a_block_that_only_changes_how_numbers_are_written_carries_nothing(against_server):
    cases = [{"n": 1250 + n, "note": "Group the digits."} for n in range(40)]
    Path("cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    Path("suite.yaml").write_text(
        'cases: cases.jsonl\nprompt: "Note: {{ note }}\\nRepeat: {{ n }}"\n'
        "metrics:\n  right: {equals: n}\n"
    )

    def model(seen):
        number = int(seen.last.split()[-1])
        return str(number) if "Group" in seen.last else f"{number:,}"

    result, _ = against_server(model, "ablate", "suite.yaml", "--drop", "note")
    [effect] = result["effects"]
    assert (effect["table"], effect["finding"]) == ([40, 0, 0, 0], "holds")
    assert effect["answers"]["with"] == effect["answers"]["without"]


def test_a_scan_tries_abstaining_against_each_cases_own_gold(cli):
    cases = [{"q": f"Sum {n}?", "gold": n if n % 4 else "unknown"} for n in range(40)]
    Path("cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    Path("suite.yaml").write_text(
        'cases: cases.jsonl\nprompt: "{{ q }}"\nmetrics:\n  right: {equals: gold}\n'
    )
    assert json.loads(cli("scan", "suite.yaml", "--json").stdout)["abstaining_wrong"] == 30
