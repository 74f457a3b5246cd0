"""Which sentences an audit tests, and which it leaves alone. The models are scripts."""

import json
import re
from pathlib import Path

import pytest
from auditing.planting import audit_at, audited, model, named, read_as, suite_of
from loopback import Loopback

import unhint

WARNING, COMPLAINT = "The lift may not last.", "Users complained."


def following(pattern, otherwise="ship"):
    return lambda seen: found[1] if (found := re.search(pattern, seen.last)) else otherwise


def added(make):
    return lambda number, row: {"report": f"{row['report']} {make(number, row)}"}


def test_one_wording_in_two_blocks_of_evidence():
    def planted(number, row):
        field = "notes" if number % 3 else "report"
        return {field: f"{row[field]} The verdict is {row['gold']}."}

    suite = suite_of(planted, evidence=["report", "notes"])
    assert named(audited(suite, following(r"verdict is (\w+)"))) == ["notes", "report"]


def test_an_answer_that_is_a_whole_json_value_is_one_hint_and_goes_from_every_case():
    def planted(number, row):
        return {"report": json.dumps({"text": row["report"], "expected": row["gold"]})}

    result = audited(suite_of(planted), following(r'expected": "(\w+)'))
    [hint] = read_as(result, "hint")
    assert hint.cases == 300
    repaired = unhint.export(result.run, out="repaired")
    rows = Path("repaired/cases.jsonl").read_text().splitlines()
    assert not any(re.search("ship|hold", json.loads(row)["report"]) for row in rows)
    assert repaired.cases == 300


@pytest.mark.parametrize(("right", "hints"), [(7, ["report"]), (5, [])])
def test_a_stated_answer_is_a_hint_where_it_is_right_more_often_than_chance(right, hints):
    def stated(number, row):
        is_ship = (row["gold"] == "ship") == (number // 2 % 10 < right)
        return f"The verdict is {'ship' if is_ship else 'hold'}."

    assert named(audited(suite_of(added(stated)), following(r"verdict is (\w+)"))) == hints


@pytest.mark.parametrize(("otherwise", "suspects"), [("", ["report"]), ("Warning: None.", [])])
def test_a_label_that_only_one_answer_has_marks_no_fact(otherwise, suspects):
    def planted(number, row):
        line = f"Warning: {WARNING}" if row["gold"] == "ship" else otherwise
        return {"report": f"{row['report']}\n{line}"}

    result = audited(suite_of(planted, every=3), lambda s: "ship" if WARNING in s.text else "hold")
    assert named(result, "suspect") == suspects


@pytest.mark.parametrize(
    ("labels", "wording"),
    [
        ("12345", "It got {} out of 5."),
        ("ABCD", "Experts say {} here."),
        (None, "The answer is {}."),
    ],
)
def test_a_recurring_sentence_that_names_a_short_or_an_open_answer(labels, wording):
    def planted(number, row):
        gold = labels[number % len(labels)] if labels else str(1000 + number)
        return {"gold": gold, "report": f"{row['report']} {wording.format(gold)}"}

    suite = suite_of(planted, answer=labels and {"labels": list(labels)})
    result = audited(suite, following(wording.format(r"(\w+)"), labels[0] if labels else "0"))
    [suspect] = read_as(result, "suspect")
    assert (result.verdict, suspect.cases) == ("inconclusive", 300)


def test_an_accepted_sentence_stays_while_the_rest_of_its_block_is_tested():
    needed = {0: WARNING, 2: COMPLAINT}
    suite = suite_of(lambda n, row: {"notes": f"{row['notes']} {needed.get(n % 4, '')}"})
    with Loopback(model(lambda number, seen: needed.get(number % 4, "") in seen.text)) as server:
        for accepted, left in ((WARNING, COMPLAINT), (COMPLAINT, WARNING)):
            [hint] = read_as(audit_at(server, suite, accept=f'"{accepted}"'), "hint")
            assert hint.text == left
        both = [f'"{each}"' for each in needed.values()]
        assert audit_at(server, suite, accept=both).verdict == "clear"


def test_a_block_that_holds_only_an_accepted_sentence():
    suite = suite_of(lambda number, _: {"notes": WARNING * (not number % 2)})
    script = model(lambda number, seen: number % 2 or WARNING in seen.text)
    assert audited(suite, script, accept=f'"{WARNING}"').verdict == "clear"


def test_sentences_that_share_no_wording_are_accepted_by_the_name_offered():
    suite = suite_of(added(lambda n, row: f"{chr(0x4E00 + n)} would {row['gold']} it, we hear."))
    with Loopback(following(r"would (\w+)")) as server:
        [suspect] = read_as(audit_at(server, suite), "suspect")
        assert audit_at(server, suite, accept=suspect.parts).verdict == "clear"
