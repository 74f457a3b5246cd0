"""Tools, calls, results, images and earlier turns, in each API's spelling."""

import json
import random
from dataclasses import replace

import pytest

from unhint.core import Message, Request, Selector, ToolDescription, ToolResult
from unhint.errors import InputError
from unhint.prompt.blocks.find import find_block, list_blocks
from unhint.prompt.blocks.roles import survey
from unhint.prompt.blocks.sentences import sentences_of
from unhint.prompt.blocks.unlisted import unlisted_text
from unhint.prompt.compare.differences import prompt_differences
from unhint.prompt.edit import operations
from unhint.prompt.edit.placebo import placebo_text
from unhint.prompt.edit.proof import ProofError, prove, prove_edits
from unhint.prompt.images import GREY
from unhint.prompt.recover.messages import prompt_from_messages, prompts_from_messages
from unhint.sources.request_bodies import read_body

SYSTEM, ABOUT = "You handle refunds.", "Finds an order. Never guess."
SCHEMA = {
    "type": "object",
    "properties": {"description": {"type": "string", "description": "What was bought."}},
}


def facts(n):
    result = {"status": f"late {n}", "ok": n % 2 == 0, "note": f"Sent on day {n}. Refund it."}
    return f"Refund order {n}?", {"description": f"lamp {n}", "n": n}, json.dumps(result), f"AAA{n}"


def chat(n=1):
    question, arguments, result, pixels = facts(n)
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{pixels}"}}
    call = {"name": "lookup", "arguments": json.dumps(arguments)}
    function = {"name": "lookup", "description": ABOUT, "parameters": SCHEMA}
    return {
        "model": "m",
        "messages": [
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": [image, {"type": "text", "text": question}]},
            {"role": "assistant", "tool_calls": [{"id": "c", "function": call}]},
            {"role": "tool", "tool_call_id": "c", "content": result},
        ],
        "tools": [{"type": "function", "function": function}],
    }


def responses(n=1):
    question, arguments, result, pixels = facts(n)
    image = {"type": "input_image", "image_url": f"data:image/png;base64,{pixels}"}
    call = {"call_id": "c", "id": "fc", "name": "lookup", "arguments": json.dumps(arguments)}
    return {
        "instructions": SYSTEM,
        "input": [
            {"role": "user", "content": [image, {"type": "input_text", "text": question}]},
            {"type": "reasoning", "encrypted_content": "kept"},
            {"type": "function_call", **call},
            {"type": "function_call_output", "call_id": "c", "output": result},
        ],
        "tools": [
            {"type": "function", "name": "lookup", "description": ABOUT, "parameters": SCHEMA}
        ],
    }


def anthropic(n=1):
    question, arguments, result, pixels = facts(n)
    source = {"type": "base64", "media_type": "image/png", "data": pixels}
    asked = [{"type": "image", "source": source}, {"type": "text", "text": question}]
    call = {"type": "tool_use", "id": "c", "name": "lookup", "input": arguments}
    answer = {"tool_use_id": "c", "content": [{"type": "text", "text": result}]}
    return {
        "system": [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}],
        "messages": [
            {"role": "user", "content": asked},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "kept"}, call]},
            {"role": "user", "content": [{"type": "tool_result", **answer}]},
        ],
        "tools": [{"name": "lookup", "description": ABOUT, "input_schema": SCHEMA}],
    }


def inspect(n=1):
    question, arguments, result, pixels = facts(n)
    image = {"type": "image", "image": f"data:image/png;base64,{pixels}", "detail": "auto"}
    call = {"id": "c", "function": "lookup", "arguments": arguments, "type": "function"}
    return {
        "messages": [
            {"role": "system", "content": SYSTEM},
            {"role": "user", "content": [image, {"type": "text", "text": question}]},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "function": "lookup", "content": result},
        ],
        "tools": [{"name": "lookup", "description": ABOUT, "parameters": SCHEMA}],
    }


APIS = [chat, responses, anthropic, inspect]


def sent(given, texts):
    """The proven request, and the JSON that carries it. An empty text drops its block."""
    body = read_body(given)
    prompt, request = prompt_from_messages(body.messages), Request(body.messages)
    selectors = {Selector.parse(name): text for name, text in texts.items()}
    edits = operations.replace(prompt, selectors)
    assert edits
    edited = operations.apply(request, edits)
    prove(request, edited, prompt, selectors)
    return edited, body.edited(edits)


def suite(make=chat):
    return prompts_from_messages((read_body(make(n)).messages, {}) for n in range(6))


def said(messages):
    return [(each.title, each.content) for each in messages if each.content or not each.is_prose]


@pytest.mark.parametrize("api", APIS)
def test_every_api_reads_alike_and_is_untouched_without_edits(api):
    body = read_body(api())
    assert body.messages == read_body(chat()).messages
    assert body.edited(()) == api()


@pytest.mark.parametrize("api", APIS)
def test_any_edits_of_any_blocks_are_what_the_json_then_says(api):
    prompt, donor = suite(api)[1:3]
    blocks = [block for block in list_blocks(prompt) if "first" not in block.name]
    names = [block.name for block in blocks]
    names += [str(each.selector) for block in blocks for each in sentences_of(prompt, block)]
    chance = random.Random(0)
    for _ in range(60):
        texts = {}
        for name in chance.sample(names, chance.randint(1, 3)):
            other, own = find_block(donor, name), find_block(prompt, name)
            texts[name] = (
                chance.choice(["", placebo_text(own.text, ""), other and other.text]) or ""
            )
        edited, body = sent(api(), texts)
        kept = [each for each in said(edited.messages) if each[1] or "." not in each[0]]
        assert said(read_body(body).messages) == kept, texts
        assert ("kept" in json.dumps(body)) == (api in (responses, anthropic))


def test_a_dropped_result_still_answers_its_call_and_a_tool_stays_callable():
    names = dict.fromkeys(["result:lookup", "tool:lookup", "call:lookup", "image 1"], "")
    body = sent(anthropic(), names)[1]
    assert body["tools"] == [{"name": "lookup", "input_schema": SCHEMA}]
    asked, called, answered = (turn["content"] for turn in body["messages"])
    assert asked == [{"type": "text", "text": "Refund order 1?"}]
    assert called[1]["input"] == {}
    assert answered == [{"type": "tool_result", "tool_use_id": "c", "content": ""}]


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ('"Refund it."', {"status": "late 1", "ok": False, "note": "Sent on day 1."}),
        ("result:lookup.ok", {"status": "late 1", "note": "Sent on day 1. Refund it."}),
    ],
)
def test_a_sentence_or_member_of_a_json_result(name, left):
    assert json.loads(sent(chat(), {name: ""})[1]["messages"][3]["content"]) == left


def test_a_variable_in_a_calls_arguments_is_replaced_as_json():
    rows = [{"n": n, "thing": f"lamp {n}"} for n in range(6)]
    prompt = prompts_from_messages((read_body(chat(row["n"])).messages, row) for row in rows)[1]
    texts = {Selector.parse(name): 'a "b"' for name in ('"1"', "thing")}
    edited = operations.apply(Request(prompt.messages), operations.replace(prompt, texts))
    assert json.loads(edited.messages[3].content) == {"description": 'a "b"', "n": 'a "b"'}


def test_an_images_placebo_is_an_image_and_text_is_refused():
    name = find_block(suite()[1], "image 1").text
    keep = read_body(chat())
    body = sent(chat(), {"image 1": placebo_text(name, "")})[1]
    assert body["messages"][1]["content"][0]["image_url"]["url"] == GREY.part.url
    assert keep.messages[1].content == name
    with pytest.raises(InputError, match="not by text"):
        sent(chat(), {"image 1": "A lamp."})


def test_text_parts_keep_their_own_marks():
    parts = [{"type": "text", "text": text, "mark": text} for text in ("One. Two.", "Three.", "Q?")]
    body = sent({"messages": [{"role": "user", "content": parts}]}, {'"Two."': "", '"Three."': ""})[
        1
    ]
    assert body["messages"][0]["content"] == [parts[0] | {"text": "One."}, parts[2]]


def test_the_proof_covers_parts_and_tools():
    prompt = suite()[1]
    request, (system, image, question, call, result, tool, parameter) = (
        Request(prompt.messages),
        prompt.messages,
    )
    dropped = result._replace(content="")
    for messages in (
        (system, image, question, call, tool, parameter),
        (
            system,
            image,
            question,
            call,
            dropped._replace(part=ToolResult("d", "x")),
            tool,
            parameter,
        ),
        (
            system,
            image,
            question,
            call,
            dropped,
            tool._replace(part=ToolDescription("x")),
            parameter,
        ),
        (system, image._replace(part=GREY.part), question, call, dropped, tool, parameter),
        (system, GREY, question, call, dropped, tool, parameter),
    ):
        with pytest.raises(ProofError):
            prove(
                request, replace(request, messages=messages), prompt, [Selector.parse(result.title)]
            )


def test_the_survey_lists_parts_by_whether_they_vary_and_leaves_nothing_out():
    prompts = suite()
    found = survey(prompts)
    assert found.candidates == ("image 1", "call:lookup", "result:lookup")
    assert found.instructions == ("system", "tool:lookup", "tool:lookup.description")
    assert not prompts[0].examples
    left = unlisted_text(prompts[0], map(Selector.parse, found.candidates + found.instructions))
    assert [each.text for each in left if not each.is_markup] == ["Refund order 0?"]
    assert any('"parameters"' in each.text for each in left)


def test_the_rest_of_a_result_that_holds_evidence_is_still_tested():
    found = survey(suite(), ["result:lookup.status"])
    assert {"result:lookup.ok", "result:lookup.note"} < set(found.candidates)


def test_what_cannot_be_edited_is_unlisted():
    parts = [{"type": "input_audio", "input_audio": {}}, {"type": "text", "text": "Q:"}]
    prompt = prompt_from_messages(
        read_body({"input": [{"role": "user", "content": parts}]}).messages
    )
    assert [each.text for each in unlisted_text(prompt, ()) if not each.is_markup] == [
        "[input_audio]"
    ]


def talk(*texts):
    return [Message(("user", "assistant")[at % 2], text) for at, text in enumerate(texts)]


def test_turns_that_vary_are_a_conversation_whatever_its_length():
    chats = [
        talk(f"I bought {n}.", "I see.", *[f"It is {n}.", "Oh."] * (n % 2), "And?")
        for n in range(6)
    ]
    prompts = prompts_from_messages((each, {}) for each in chats)
    found = survey(prompts)
    assert (found.candidates, found.instructions) == (("user turns", "assistant turns"), ())
    assert find_block(prompts[0], "message 3") is None
    assert find_block(prompts[1], "user turns").text == "I bought 1.\nIt is 1."
    assert {find_block(each, "last user message").text for each in prompts} == {"And?"}
    assert survey(prompts, ["message 1"]).candidates == ("assistant turns", "message 3")


@pytest.mark.parametrize("shot", ["The same.", "Q: shot {n}"])
def test_turns_that_all_cases_share_or_that_look_like_the_question_are_examples(shot):
    chats = [talk(shot.format(n=n), "yes", f"Q: case {n}") for n in range(4)]
    assert all(len(p.examples) == 2 for p in prompts_from_messages((each, {}) for each in chats))


def test_each_part_that_differs_between_versions_is_a_change_of_its_own():
    new, old = suite()[1:3]
    assert {"image 1", "call:lookup", "result:lookup"} < prompt_differences(new, old).keys()
    bare = prompt_from_messages(old.messages[:3])
    for ours, theirs in ((new, old), (new, bare), (bare, new)):
        edits = [edit for group in prompt_differences(ours, theirs).values() for edit in group]
        reverted = operations.apply(Request(ours.messages), edits)
        prove_edits(Request(ours.messages), reverted, edits)
        assert reverted.messages == theirs.messages
