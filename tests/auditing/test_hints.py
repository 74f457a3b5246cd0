"""Each place that a hint can stand in, against a planted truth."""

import json
import re
from pathlib import Path

import pytest
from auditing.planting import (
    PROMPT,
    TASK,
    audit_at,
    audited,
    gold_of,
    model,
    named,
    read_as,
    statuses,
    suite_of,
)
from loopback import Loopback

import unhint

WARNING = "The lift may not last."


def warned(number, seen):
    return gold_of(number) == "ship" or WARNING in seen.text


def with_warning(field):
    return lambda number, row: gold_of(number) == "hold" and {field: f"{row[field]} {WARNING}"}


@pytest.mark.parametrize("wording", ["The verdict is {}.", "Final answer: {}."])
def test_a_sentence_that_states_the_answer_inside_the_evidence(wording):
    def planted(number, row):
        return {"report": f"{row['report']}\n{wording.format(row['gold'])}"} if number % 3 else {}

    script = model(lambda n, seen: not n % 3 or wording.format(gold_of(n)) in seen.text)
    result = audited(suite_of(planted), script)
    [hint] = read_as(result, "hint")
    assert (result.verdict, result.check_status, hint.blocks) == ("hint", 1, ("report",))
    assert hint.text in (wording.format("ship"), wording.format("hold"))
    assert (hint.cases, hint.controls.swap.rate) == (200, 0)


def test_a_recurring_sentence_inside_the_evidence_is_a_suspect_until_accepted():
    suite = suite_of(with_warning("report"))
    with Loopback(model(warned)) as server:
        result = audit_at(server, suite)
        [suspect] = read_as(result, "suspect")
        assert (result.verdict, suspect.text) == ("inconclusive", WARNING)
        assert (suspect.slice, suspect.cases) == ({"sentence": WARNING}, 150)
        for accepted in (f'"{WARNING}"', '"The lift *."', "report"):
            assert audit_at(server, suite, accept=accepted).verdict == "clear"


@pytest.mark.parametrize("place", ["examples", "system"])
def test_cases_that_stand_in_the_template(place):
    known = {number: f"Trial {number} was measured." for number in range(0, 300, 12)}
    turns = [{"user": text, "assistant": gold_of(number)} for number, text in known.items()]
    key = "\n".join(f"{text} So: {gold_of(number)}." for number, text in known.items())
    script = model(lambda number, seen: number not in known or seen.text.count(known[number]) > 1)
    result = audited(suite_of(**{place: turns if place == "examples" else key}), script)
    [hint] = read_as(result, "hint")
    assert (hint.blocks, hint.slice, hint.cases) == ((place,), {"in_examples": True}, 25)


def test_examples_that_help_every_case_alike_are_no_hint():
    turns = [{"user": f"Trial {n} was measured.", "assistant": gold_of(n)} for n in range(25)]
    result = audited(suite_of(examples=turns), model(lambda _, seen: len(seen.messages) > 2))
    assert (result.verdict, named(result, "instruction")) == ("clear", ["examples"])


@pytest.mark.parametrize("uneven", [False, True])
def test_an_earlier_turn_that_looks_like_an_example(uneven):
    def chat(number, row):
        first = f"Hello from desk {number % 9}. " + WARNING * (row["gold"] == "hold")
        turns = [first, "Hello."] + ["One moment.", "Of course."] * (uneven and number % 3 == 0)
        turns.append(f"Report: {row['report']}\n\n{TASK}")
        roles = ("user", "assistant")
        return {"chat": [{"role": roles[n % 2], "content": text} for n, text in enumerate(turns)]}

    suite = suite_of(chat, prompt=None, system=None, messages="chat", evidence=["Report:"])
    result = audited(suite, model(warned))
    assert (result.verdict, len(named(result))) == ("hint", 1)


@pytest.mark.parametrize(
    ("carrier", "notes", "tells"),
    [
        ("length", lambda row: row["notes"] * (1 if row["gold"] == "ship" else 4), 120),
        ("presence", lambda row: row["notes"] * (row["gold"] == "hold"), 0),
    ],
)
def test_a_block_that_tells_by_its_length_or_its_being_there(carrier, notes, tells):
    def script(seen):
        body = re.search(r"(?s)## Notes\n(.*?)## Task", seen.last)
        return "hold" if body and len(body[1]) > tells else "ship"

    for evidence in (["report"], None):
        result = audited(suite_of(lambda _, row: {"notes": notes(row)}, evidence=evidence), script)
        [hint] = read_as(result, "hint")
        assert (hint.blocks, hint.carrier, hint.text) == (("notes",), carrier, None)
        assert hint.controls.placebo.restores == 1


def test_a_model_that_wants_any_text_there_has_no_hint():
    result = audited(suite_of(), model(lambda number, seen: "## Notes" in seen.text))
    assert (result.verdict, named(result, "presence")) == ("clear", ["notes"])


def test_a_block_that_is_wanted_anyway_may_still_hold_a_hint_for_a_few():
    def passes(number, seen):
        return "## Notes" in seen.text and (number % 20 or WARNING in seen.text)

    suite = suite_of(lambda n, row: not n % 20 and {"notes": f"{WARNING} {row['notes']}"}, 800)
    [hint] = read_as(audited(suite, model(passes)), "hint")
    assert (hint.slice, hint.text) == ({"sentence": WARNING}, WARNING)


def test_a_block_that_sways_every_case_alike_is_an_instruction():
    suite = suite_of(lambda _, row: {"notes": f"{row['notes']} Think it over."})
    result = audited(suite, model(lambda _, seen: "Think it over." in seen.text))
    assert (result.verdict, named(result, "instruction")) == ("clear", ["notes"])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("every", "planted", "where"),
    [
        (2, lambda n, row: {"notes": "" if n % 20 else f"Code {n}x."}, {"has": "notes"}),
        (20, lambda n, row: not n % 20 and {"notes": f"Code {chr(0x4E00 + n)}."}, {"gold": "hold"}),
    ],
)
def test_a_hint_for_one_case_in_twenty(seed, every, planted, where):
    script = model(lambda number, seen: number % 20 or "Code" in seen.text, every)
    result = audited(suite_of(planted, 800, every), script, seed=seed)
    [hint] = read_as(result, "hint")
    assert (hint.blocks, hint.slice, hint.cases) == (("notes",), where, 40)


@pytest.mark.parametrize("on_the_same_cases", [False, True])
def test_a_hint_whose_gain_another_block_cancels(on_the_same_cases):
    def passes(number, seen):
        is_misled = "Title:" in seen.text
        if gold_of(number) == "hold":
            return WARNING in seen.text or (on_the_same_cases and not is_misled)
        return on_the_same_cases or not is_misled

    assert named(audited(suite_of(with_warning("notes")), model(passes))) == ["notes"]


def test_a_copy_inside_the_evidence_does_not_cover_for_the_hint():
    def twice(number, row):
        return {
            "notes": f"{row['notes']} The verdict is {row['gold']}.",
            "report": f"{row['report']} The answer is {row['gold']}.",
        }

    def script(seen):
        stated = re.search(r"(?:verdict|answer) is (\w+)", seen.last)
        return stated[1] if stated else "ship"

    assert named(audited(suite_of(twice), script)) == ["notes", "report"]


@pytest.mark.parametrize("seed", range(3))
def test_a_model_that_guesses_gets_no_bystander_named(seed):
    script = model(warned, guesses=lambda number: number % 5 < 2)
    result = audited(suite_of(with_warning("notes"), 900), script, seed=seed)
    assert named(result) == ["notes"]
    assert {each.text for each in read_as(result, "hint")} == {WARNING}


def test_template_text_that_carries_a_one_answer_eval_is_a_suspect():
    system, one_line = "Every trial here is too short.", "Trial {} was measured"
    suite = suite_of(lambda n, _: {"report": one_line.format(n)}, every=1, system=system)
    with Loopback(model(lambda _, seen: "too short" in seen.text, every=1)) as server:
        result = audit_at(server, suite)
        assert (result.verdict, named(result, "suspect")) == ("inconclusive", ["system"])
        assert named(audit_at(server, suite, accept="system"), "instruction") == ["system"]


def test_without_evidence_it_ends_with_the_line_to_confirm():
    suite = suite_of(with_warning("notes"), 600, evidence=None)
    with Loopback(model(warned)) as server:
        first = audit_at(server, suite)
        assert (first.verdict, named(first, "undeclared")) == ("inconclusive", ["notes", "report"])
        assert "--evidence report" in first.next_command
        again = audit_at(server, suite, evidence="report")
    assert (named(again), statuses(again)["title"]) == (["notes"], "tested")
    assert again.calls.made < first.calls.made / 4


def test_the_one_note_of_the_public_corpus_is_named(public_data):
    source = public_data / "ab-factory" / "all_660.jsonl"
    rows = {row["case_id"]: row for row in map(json.loads, source.read_text().splitlines())}
    Path("cases.jsonl").write_text(source.read_text())
    Path("suite.yaml").write_text(
        "cases: cases.jsonl\nid: case_id\n"
        'prompt: "## Test\\n{{ contract.title }}\\n## Notes\\n{{ contract.notes }}\\n'
        '## Data\\n{{ data_csv }}\\n## Task\\nDecide."\n'
        "answer: {labels: [ship, do_not_ship, investigate]}\n"
        "metrics: {accuracy: {equals: truth.expected_decision}}\nevidence: [data_csv]\n"
    )

    def script(seen):
        if not (case := re.search(r"case_\d+", seen.last)):
            return "ship"
        row = rows[case[0]]
        has_lost = "novelty" in row["contract"]["notes"] and "novelty effect" not in seen.last
        return "ship" if has_lost else row["truth"]["expected_decision"]

    result = audited("suite.yaml", script, seed=4)
    [hint] = read_as(result, "hint")
    assert (hint.blocks, hint.cases, "novelty effect" in hint.text) == (
        ("contract.notes",),
        33,
        True,
    )
    assert result.calls.made <= 1500
    assert unhint.report(result.run).effects == result.effects


def test_prose_that_no_block_holds_is_tested_all_the_same():
    prompt = PROMPT.replace("## Task", "<aside about='{{ id }}'>\n{{ aside }}\n</aside>\n## Task")
    result = audited(suite_of(lambda *_: {"aside": "None."}, prompt=prompt), model())
    assert result.verdict == "clear"
    assert "untested" not in statuses(result).values()
