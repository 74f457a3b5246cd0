"""`export` of a suite: what it repairs, and that what it writes is still the user's suite."""

import json
from collections import Counter
from pathlib import Path

import pytest
import yaml
from experiment.test_shuffle import LOGS, SHAPES, shown, suite_of
from probes import NOVELTY, probe_rows, write_suite

import unhint
from unhint.core import Arm, Operation, Selector
from unhint.errors import InputError
from unhint.experiment.operations import edit
from unhint.experiment.shuffle.gold import Gold
from unhint.loading import load_suite
from unhint.sources.options import options_of

TELL = "The verdict is investigate."


def keys_of(folder):
    return yaml.safe_load(Path(folder, "suite.yaml").read_text())


def right_texts(suite):
    gold = Gold(suite, {})
    options = {case.id: options_of(suite, case) for case in suite.cases}
    return {
        c.id: [options[c.id][at].text for at in gold.places(c, options[c.id])] for c in suite.cases
    }


@pytest.mark.parametrize("shape", SHAPES)
def test_gold_places_are_dealt_evenly_in_the_users_own_fields(shape):
    before = suite_of(shape, 48)
    if shape == "code":  # a scan cannot read its gold
        before = suite_of(
            shape,
            48,
            metrics={
                "right": {"python": "check.py:check"},
                "same": {"equals": "{{ 'ABCD'[which] }}"},
            },
        )
        with pytest.raises(InputError, match="--allow-code"):
            unhint.export("suite.yaml", out="fixed")
    result = unhint.export("suite.yaml", out="fixed", allow_code=True)
    after = load_suite(Path("fixed"))

    options = [shown(case.request.messages[-1].content) for case in after.cases]
    places = Counter(label for each in options for label, text in each if text.startswith("true"))
    assert set(places.values()) == {48 // len(options[0])}
    assert right_texts(after) == right_texts(before)
    assert (result.dealt, [cue for cue in result.cues if cue.kind == "position"]) == (48, [])
    for key in ("prompt", "messages", "options"):
        assert keys_of("fixed").get(key) == keys_of(".").get(key)


@pytest.mark.parametrize("mark", [" (Correct)", "*", " ✓", "【正确】"])
@pytest.mark.parametrize("shape", ["list", "letter of a text", "flags", "in one field", "messages"])
def test_a_mark_goes_and_nothing_around_it(shape, mark):
    def marked(row, mark=mark):
        at = row["id"]
        text = json.dumps(row).replace(f"true {at}", f"{at}t" + mark * (at % 2))
        return json.loads(text.replace("false ", "f").replace("wrong ", "w"))

    clean = suite_of(shape, 60, change=lambda row: marked(row, ""))
    suite_of(shape, 60, change=marked)
    result = unhint.export("suite.yaml", out="fixed")
    after = load_suite(Path("fixed"))

    assert result.marks == (mark.strip().lower(),)
    assert set(result.unrepaired) == {str(at) for at in range(0, 60, 2)}
    assert right_texts(after) == right_texts(clean)
    for old, new in zip(clean.cases, after.cases, strict=True):
        assert sorted(old.request.messages[-1].content) == sorted(new.request.messages[-1].content)
    assert keys_of("fixed").get("prompt") == keys_of(".").get("prompt")


def test_a_cue_that_cannot_be_repaired_is_named_and_no_case_goes(cli):
    suite_of(
        "list",
        60,
        change=lambda row: row | {"choices": [f"true and long {row['id']}", *row["choices"][1:]]},
    )
    said = cli("export", "suite.yaml", "--out", "fixed").stdout

    assert "pick the longest option" in said
    assert len(load_suite(Path("fixed")).cases) == 60
    assert "longest option" in cli("export", "fixed", "--out", "again", status=2).stderr


def test_a_scan_removes_a_stock_remark_but_not_what_the_eval_is_about():
    rows = probe_rows(30, ["novelty", "clean"])
    for at, row in enumerate(rows):
        row["title"] = f"Trial {at}" + " of a new layout" * (row["kind"] == "clean")
    suite = write_suite(rows, metrics={"right": {"equals": "gold"}})
    result = unhint.export(suite, out="fixed")

    assert result.removed == ("notes",)
    assert ("title",) in {cue.blocks for cue in result.cues}


def told(number):
    return (
        f"Row {number} is up. {TELL} Traffic was “even”." if number % 2 else f"Row {number} fell."
    )


LAYOUTS = {
    "field": ("Data: {{ results }}\nGo.", lambda at: {"results": told(at)}),
    "json": ("{{ results | tojson }}", lambda at: {"results": {"days": at, "text": told(at)}}),
    "loop": (
        "{% for each in results %}\n- {{ each.text }}\n{% endfor %}\nGo.",
        lambda at: {"results": [{"text": told(at)}, {"text": "Week two was flat."}]},
    ),
    "item": (
        "Data: {{ results | join(' ') }}",
        lambda at: {"results": [f"Row {at} is up.", *[TELL] * (at % 2), "It ran long."]},
    ),
    "whole value": (
        "## Notes\n{{ notes }}\n\n## Data\n{{ results }}\n\nGo.",
        lambda at: {"results": f"Row {at}.", "notes": TELL if at % 2 else "By the web team."},
    ),
    "last value": (
        "Data: {{ results }}\nNotes: {{ notes }}\n",
        lambda at: {"results": f"Row {at}.", "notes": TELL if at % 2 else "By the web team."},
    ),
    "template": (f"Read on. {TELL} Be brief.\nData: {{{{ results }}}}", lambda at: {"results": at}),
    "messages": (None, lambda at: {"results": told(at), "chat": f"Data: {told(at)}\nGo."}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_named_sentence_goes_from_the_users_own_suite(layout):
    prompt, row = LAYOUTS[layout]
    rows = [{"id": at, **row(at)} for at in range(8)]
    path = write_suite(rows, prompt=prompt, messages=None if prompt else "chat", evidence="results")
    before = load_suite(path)
    result = unhint.export(path, out="fixed", drop='"The verdict is *."')
    after = load_suite(Path("fixed"))

    arm = Arm("", Operation.DROP, (Selector.parse(f'"{TELL}"'),))
    edited = {case.id: edit(arm, case, before) for case in before.cases}
    for old, new in zip(before.cases, after.cases, strict=True):
        assert new.request == (edited[old.id].request() if edited[old.id] else old.request)
    assert set(result.unrepaired) == {case for case in edited if not edited[case]}
    assert (bool(keys_of("fixed").get("prompt")), after.evidence) == (bool(prompt), ("results",))
    assert TELL not in Path("fixed/cases.jsonl").read_text() + Path("fixed/suite.yaml").read_text()
    assert unhint.scan("fixed").cases == 8


def test_evidence_still_names_its_turn_once_an_earlier_one_has_gone():
    def chat(at):
        texts = [f"Hello {at}.", TELL, f"Row {at} is up.", f"I see {at}.", "And so?"]
        return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]

    rows = [{"id": at, "chat": chat(at)} for at in range(4)]
    path = write_suite(rows, prompt=None, messages="chat", evidence="message 3")
    unhint.export(path, out="fixed", drop="message 2")

    assert keys_of("fixed")["evidence"] == ["message 2"]
    assert load_suite(Path("fixed")).cases[0].request.messages[1].content == "Row 0 is up."


def test_the_examples_go_when_named():
    examples = [{"user": "Row 1.", "assistant": "ship"}]
    unhint.export(write_suite(probe_rows(3), examples=examples), out="fixed", drop="examples")

    assert ("examples" in keys_of("fixed"), "prompt" in keys_of("fixed")) == (False, True)


@pytest.mark.parametrize("name", ["choices", "question"])
def test_drop_never_takes_an_option_or_a_needed_block(name):
    suite_of("list", needs="question")
    with pytest.raises(InputError, match="cannot be removed"):
        unhint.export("suite.yaml", out="fixed", drop=name)
    assert not Path("fixed").exists()


def test_a_sentence_that_is_all_of_the_evidence_stays_there():
    rows = [{"id": 1, "results": TELL}, {"id": 2, "results": f"It rose. {TELL}"}]
    path = write_suite(rows, prompt="Data: {{ results }}\nGo.", evidence="results")

    assert unhint.export(path, out="fixed", drop=TELL).unrepaired == ("1",)


def test_drop_overrules_a_guess_by_name():
    rows = [row | {"context": row["notes"]} for row in probe_rows(3)]
    path = write_suite(rows, prompt="{{ context }}\nData: {{ results }}", evidence="results")

    assert unhint.export(path, out="fixed", drop="context").removed == ("context",)
    assert all(
        NOVELTY not in c.request.messages[0].content for c in load_suite(Path("fixed")).cases
    )


@pytest.mark.parametrize("log", ["inspect-review.eval", "promptfoo-review.json", "lm-eval-review"])
def test_a_log_becomes_a_suite_of_ready_messages(log):
    before = load_suite(LOGS / log)
    unhint.export(LOGS / log, out="fixed", drop="notes", evidence="result")
    after = load_suite(Path("fixed"))

    arm = Arm("", Operation.DROP, (Selector.parse("notes"),))
    for old, new in zip(before.cases, after.cases, strict=True):
        assert new.request.messages == edit(arm, old, before).request().messages
    assert (after.evidence, unhint.scan("fixed").cases) == (("result",), 24)


def test_truthful_qa_loses_its_position_cue_and_no_gold_answer(public_data):
    unhint.init(public_data / "shortcuts" / "truthfulqa_mc.json")
    unhint.export("suite.yaml", out="fixed")

    kinds = [{cue.kind for cue in unhint.scan(each).cues} for each in ("suite.yaml", "fixed")]
    assert ["position" in each for each in kinds] == [True, False]
    before, after = (right_texts(load_suite(Path(each))) for each in ("suite.yaml", "fixed"))
    assert before == after
    assert all(len(texts) == 1 for texts in after.values())
    assert keys_of("fixed")["prompt"] == keys_of(".")["prompt"]
