import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unhint.core import Message, Request, Selector
from unhint.prompt.blocks.find import find_block, list_blocks
from unhint.prompt.edit import operations
from unhint.prompt.recover.messages import (
    prompt_from_messages,
    prompts_from_messages,
    with_long_labels,
)
from unhint.prompt.template.render import PromptTemplate


def user(text):
    return [Message("user", text)]


def located(prompt):
    return {s.name: prompt.messages[s.message].content[s.start : s.end] for s in prompt.fields}


def test_only_what_was_printed_is_located():
    text = (
        "Answer ship or hold in 7 words.\nVerdict: ship, hold\nDays: 14\nSeen: Odd early spike here"
    )
    variables = {"verdict": "ship", "n": 7, "days": 14, "notes": "Odd early spike here\n"}
    assert located(prompt_from_messages(user(text), variables)) == {
        "days": "14",
        "notes": "Odd early spike here",
    }


def test_a_json_escaped_value(without):
    notes = 'Скачок "рано"\nи резко'
    prompt = prompt_from_messages(user(json.dumps({"a": 1, "n": notes})), {"notes": notes})
    assert find_block(prompt, "notes").text == notes
    assert without(prompt, "notes") == '{"a": 1}'


def test_agreement_tells_the_template_from_the_case():
    golds = ["ship it to everyone", "hold it for a week"]
    rows = [{"days": 5 + i, "gold": golds[i % 2], "limit": 7 + i % 3} for i in range(12)]
    template = "In 7 words choose:\n- {0}\n- {1}\nIt ran {days} days."
    prompts = prompts_from_messages([(user(template.format(*golds, **row)), row) for row in rows])
    assert [located(prompt) for prompt in prompts] == [{"days": str(row["days"])} for row in rows]
    assert all(prompt.fields[0].start > 50 for prompt in prompts)


SHOTS = "Decide.\n\nNotes: a\nQ: one\nA: yes\n\nNotes: b\nQ: two\nA: no\n\n"


def test_inline_examples_are_left_alone(without):
    prompt = prompt_from_messages(user(SHOTS + "Notes: a\nQ: three\nA:"), {"notes": "a"})
    assert without(prompt, "Notes:") == without(prompt, "notes") == SHOTS + "Q: three\nA:"


@pytest.mark.parametrize("shots", [SHOTS, "Decide.\n\nNotes: a\nQ: one\nA: yes\n\n"])
def test_a_live_case_that_lacks_the_examples_label_lacks_the_block(shots):
    prompt = prompt_from_messages(user(shots + "Q: three\nA:"))
    assert find_block(prompt, "Notes:") is None
    assert find_block(prompt, "Q:").text == "three"


def test_a_list_of_documents_is_no_few_shot():
    prompt = prompt_from_messages(user("Title: a\nText: b\n\nTitle: c\nText: d\n\nQuestion: e"))
    assert find_block(prompt, "Title:").text == "a\nc"


def test_earlier_turns_are_examples_unless_named():
    turns = [Message("user", "Notes: old"), Message("assistant", "ok"), Message("user", "Q: new")]
    prompt = prompt_from_messages(turns)
    assert find_block(prompt, "Notes:") is None
    left = operations.apply(
        Request(prompt.messages),
        operations.drop(prompt, map(Selector.parse, ["message 1", "message 2"])),
    )
    assert left.messages == (turns[2],)


def test_a_turn_that_holds_a_variable_in_every_case_is_no_example():
    rows = [{"story": f"A long story number {i}"} for i in range(3)]
    chats = [[*user(row["story"]), Message("assistant", "ok"), *user("Why?")] for row in rows]
    prompts = prompts_from_messages(zip(chats, rows, strict=True))
    assert find_block(prompts[1], "story").text == rows[1]["story"]


def test_the_last_section_stops_before_the_shared_closing(without):
    texts = [f"Case {i}\n\n## Notes\nFirst {i}.\n\nSecond {i}.\n\nReply in JSON." for i in range(3)]
    prompts = prompts_from_messages([(user(text), {}) for text in texts])
    assert without(prompts[0], "## Notes") == "Case 0\n\nReply in JSON."


def test_a_system_prompts_namesake_is_not_dropped_instead():
    system = Message("system", "Format\nNotes: what the analyst saw")
    prompts = prompts_from_messages(
        [([system, *user(text)], {}) for text in ("Q: a\nNotes: b", "Q: c")]
    )
    assert find_block(prompts[0], "Notes:").text == "b"
    assert find_block(prompts[1], "Notes:") is None


def test_a_variable_printed_as_json_has_its_members(without):
    contract = {"title": "T", "notes": "Hint"}
    text = "Contract: " + json.dumps(contract, sort_keys=True, separators=(",", ":"))
    prompt = prompt_from_messages(user(text), {"contract": contract})
    assert without(prompt, "contract.notes") == 'Contract: {"title":"T"}'


def ready(template):
    """Twelve prompts whose fields are not known. `more` is absent from every third."""
    fields = ({"n": n, "more": f"\nIt also snowed {n} times." * bool(n % 3)} for n in range(1, 13))
    return [user(template.format(**each)) for each in fields]


@pytest.mark.parametrize(
    ("template", "label", "left"),
    [
        (
            "Question: Why {n}?\nContext: Fact {n}.\n\nFact {n}b.\n\nFact {n}c.\nAnswer:",
            "Context:",
            "Question: Why 1?\nAnswer:",
        ),
        (
            "Context:\nFact {n}.\n\nFact {n}b.\n\nUse only the above.\n\nQuestion: Why {n}?",
            "Context:",
            "Use only the above.\n\nQuestion: Why 1?",
        ),
        ("Notes: It rained {n}.\nIt hailed {n}.\nQuestion: Why {n}?", "Notes:", "Question: Why 1?"),
        ("Notes: It rained {n}.{more}\n\nWhy {n}?", "Notes:", "Why 1?"),
        (
            "<case>\nContext: Fact {n}.\nFact {n}b.\n</case>\nSee {n}.\nQuestion: Why {n}?",
            "Context:",
            "See 1.\nQuestion: Why 1?",
        ),
        # What follows these labels is another field.
        ("Context: Fact {n}.\n\nWhy {n}?\nAnswer:", "Context:", "Why 1?\nAnswer:"),
        ("Notes: It rained {n}.\nWhy {n}?\nAnswer:", "Notes:", "Why 1?\nAnswer:"),
        ("Title: Rain {n}\nIt fell {n}.\nQuestion: Why?", "Title:", "It fell 1.\nQuestion: Why?"),
        ("Notes: Wet {n}.\n\nIt fell {n}.\nQuestion: Why?", "Notes:", "It fell 1.\nQuestion: Why?"),
        ("Question: Why {n}?\nPick {n}.\nAnswer:", "Question:", "Pick 1.\nAnswer:"),
    ],
)
@pytest.mark.parametrize("whole_field", [False, True])
def test_a_label_takes_the_lines_that_are_its_own(without, template, label, left, whole_field):
    cases = ready(template)
    if whole_field:
        render = PromptTemplate("{{ prompt }}").render
        prompts = with_long_labels([render({"prompt": case[0].content}) for case in cases])
    else:
        prompts = prompts_from_messages((case, {}) for case in cases)
    assert without(prompts[0], label) == left


LINES = (
    *("Context: Fact {n}.", "Notes: Wet {n}.{more}", "- Notes: Wet {n}.", "It is {n}."),
    *("", "Be brief.", "## Part", "<a>", "</a>", "See <b>{n}</b>.", "```", "  In {n}.\r"),
)


@settings(max_examples=150)
@given(st.lists(st.sampled_from(LINES), max_size=9))
def test_a_long_label_never_takes_the_question_or_the_templates_text(without, lines):
    template = "\n".join([*lines, "Say why.", "Question: Why {n}?"])
    prompt = prompts_from_messages((case, {}) for case in ready(template))[0]
    for block in list_blocks(prompt):
        if block.name in ("Context:", "Notes:"):
            assert without(prompt, block.name).endswith("Say why.\nQuestion: Why 1?")
