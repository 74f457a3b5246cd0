"""A program's options are shuffled only where the gold answer can follow them."""

import json
import re
from pathlib import Path

import pytest

ASKS = """
lines = "\\n".join(f"{letter}. {text}" for letter, text in zip("ABC", case["options"]))
letter = chat(f"{case['question']}\\n\\n{lines}\\n\\nAnswer with a letter.")
"""


@pytest.fixture
def quiz(program):
    def write(printed, gold, **keys):
        metrics = {"accuracy": {"equals": gold}}
        suite = program(f"{ASKS}print({printed})", metrics=metrics, evidence=["question"], **keys)
        rows = (
            {
                "id": n,
                "question": f"What is twice {n + 10}?",
                "options": [f"{2 * n + 20 + more} exactly" for more in (0, 100, 200)],
                "gold": "A",
                "text": f"{2 * n + 20} exactly",
            }
            for n in range(16)
        )
        Path("desk/cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return suite

    return write


def doubles(seen):
    asked = re.search(r"twice (\d+)", seen.text)
    right = asked and re.search(rf"(\w)\. {2 * int(asked[1])} ", seen.text)
    return right[1] if right else "C"


def shuffles(result):
    return [each for each in result["effects"] if each["edit"] == "shuffle" and each["pairs"]]


@pytest.mark.parametrize(("model", "score"), [(doubles, 1), (lambda seen: "A", 0)])
def test_the_gold_follows_a_letter_that_is_passed_on(quiz, run, server, model, score):
    server.script = model
    [effect] = shuffles(run("audit", quiz("letter", "gold", answer={"labels": [*"ABC"]})))
    assert effect["with"] == 1
    assert effect["without"] == pytest.approx(score, abs=0 if score else 0.5)


@pytest.mark.parametrize("form", ["{letter}", "{letter}. {text}"])
def test_a_program_that_looks_the_letter_up_gets_no_finding_from_it(quiz, run, server, form):
    def spelled(seen):
        text = re.search(rf"{doubles(seen)}\. (.*)", seen.text)
        return form.format(letter=doubles(seen), text=text and text[1])

    server.script = spelled
    result = run("audit", quiz("case['options']['ABC'.index(letter[0])]", "text", answer=None))
    assert {each["finding"] for each in shuffles(result)} <= {"undecided"}
    assert result["verdict"] == "inconclusive"
    assert "the gold cannot follow" in " ".join(result["warnings"])
    assert "untested" in {row["status"] for row in result["coverage"] if "option" in row["block"]}
