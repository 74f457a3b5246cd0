import dataclasses

import pytest

from unhint.core import Message, Request, Selector
from unhint.prompt.edit import operations
from unhint.prompt.edit.proof import ProofError, prove, prove_edits, unified_diff
from unhint.prompt.template.render import PromptTemplate

PROMPT = PromptTemplate(
    "Read the case:\nTitle: {{ title }}\n## Notes\n{{ notes }}\n## Task\nReply.", "Be brief."
).render({"title": "Banner", "notes": "A hint."})
ORIGINAL = Request(PROMPT.messages, {"temperature": 0})
DROPPED = operations.apply(ORIGINAL, operations.drop(PROMPT, [Selector.parse("notes")]))


def asking(text):
    return dataclasses.replace(ORIGINAL, messages=(PROMPT.messages[0], Message("user", text)))


def test_the_proof_holds_the_hashes_and_the_change():
    proof = prove(ORIGINAL, DROPPED, PROMPT, [Selector.parse("notes")])
    removed = "## Notes\nA hint.\n"
    assert proof["changes"] == [
        {"message": 1, "start": 29, "end": 29 + len(removed), "removed": removed, "added": ""}
    ]
    assert proof["with"] != proof["without"]
    assert proof["with"] == prove(ORIGINAL, ORIGINAL, PROMPT, [Selector.parse("notes")])["without"]
    assert "-## Notes\n-A hint.\n ## Task" in unified_diff(ORIGINAL.messages, DROPPED.messages)


@pytest.mark.parametrize(
    "edited",
    [
        dataclasses.replace(DROPPED, params={"temperature": 1}),
        dataclasses.replace(DROPPED, labels=("ship",)),
        dataclasses.replace(DROPPED, messages=DROPPED.messages[1:]),
        dataclasses.replace(DROPPED, messages=(*DROPPED.messages, Message("user", "More."))),
        asking("Read the case:\nTitle: Banner\n## Task\nReply!"),
        asking("Read the case:\nTitle: Banner\nReply."),
        asking("Read the case:\n## Task\nReply."),
        asking("Read the case:\nTitle: Banner\n## Remarks\nNeutral.\n## Task\nReply."),
        asking("Read the case:\nTitle: Banner\nNeutral.\n## Task\nReply."),
    ],
)
def test_any_other_change_is_refused(edited):
    with pytest.raises(ProofError):
        prove(ORIGINAL, edited, PROMPT, [Selector.parse("notes")])


def test_prose_is_no_frame():
    with pytest.raises(ProofError):
        prove(
            ORIGINAL,
            asking("## Notes\nA hint.\n## Task\nReply."),
            PROMPT,
            [Selector.parse("title")],
        )


def test_a_heading_that_still_heads_a_field_is_no_frame():
    prompt = PromptTemplate("## Notes\n{{ a }}\n{{ b }}").render({"a": "One", "b": "Two"})
    with pytest.raises(ProofError):
        prove(
            Request(prompt.messages),
            Request((Message("user", "Two"),)),
            prompt,
            [Selector.parse("a")],
        )


def test_new_text_may_repeat_the_text_after_it():
    prompt = PromptTemplate("{{ a }} and {{ b }} and {{ a }}").render({"a": "x", "b": "y"})
    request = Request(prompt.messages)
    edited = operations.apply(
        request, operations.replace(prompt, {Selector.parse("a"): "p and y and q"})
    )
    assert len(prove(request, edited, prompt, [Selector.parse("a")])["changes"]) == 2


def test_listed_edits_are_checked_too():
    changes = operations.drop(PROMPT, [Selector.parse("notes")])
    assert prove_edits(ORIGINAL, DROPPED, changes) == prove(
        ORIGINAL, DROPPED, PROMPT, [Selector.parse("notes")]
    )
    with pytest.raises(ProofError):
        prove_edits(ORIGINAL, asking("Read the case:\nTitle: Banner\n## Task\nReply!"), changes)
