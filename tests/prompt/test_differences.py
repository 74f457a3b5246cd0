import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unhint.core import Message, Request
from unhint.prompt.compare.differences import prompt_differences
from unhint.prompt.edit.operations import apply
from unhint.prompt.edit.proof import prove_edits
from unhint.prompt.recover.messages import prompt_from_messages
from unhint.prompt.template.render import PromptTemplate

FIELDS = {"title": "Banner", "notes": "Maybe novelty.\nWait."}


def alone(new, old):
    """Each change's name, and the last message with that change alone reverted."""
    request = Request(new.messages)
    return {
        name: apply(request, edits).messages[-1].content
        for name, edits in prompt_differences(new, old).items()
    }


@pytest.mark.parametrize("ready", [False, True])
def test_adjacent_changes_are_kept_apart(ready):
    new, old = (
        PromptTemplate(source).render(FIELDS)
        for source in (
            "## Case\n{{title}}\n\n## Notes\n{{notes}}\n\n## Task\nDecide with care.",
            "## Case\n{{title}}\n\n## Task\nDecide.",
        )
    )
    if ready:
        new, old = prompt_from_messages(new.messages), prompt_from_messages(old.messages)
    assert alone(new, old) == {
        "## Notes": "## Case\nBanner\n\n## Task\nDecide with care.",
        "## Task": "## Case\nBanner\n\n## Notes\nMaybe novelty.\nWait.\n\n## Task\nDecide.",
    }


@pytest.mark.parametrize(
    ("new", "old", "names"),
    [
        ("{{title}}\n{{notes}}\nDecide now.", "{{title}}\nDecide.", ["notes", '"Decide now."']),
        ("{{title}} {{notes}}", "{{title}}", ["notes"]),
        ("Notes: {{notes}}\n{{title}}", "{{title}}", ["Notes:"]),
        ("{{title}}", "{{title}}\n\n<n>{{notes}}</n>", ["<n>"]),
        ("## Remarks\n{{notes}}", "## Notes\n{{notes}}", ["## Remarks"]),
        ("## A\nT: {{title}}\nN: {{notes}}", "## A\nT: {{title}}", ["N:"]),
        ("{{title}}\n\n{{notes}}", "{{title}}\n{{notes}}", ["spacing"]),
        ("Go\n{{row}}", "Go\n{{row}}", []),
    ],
)
def test_names(new, old, names):
    new, old = (PromptTemplate(source).render(FIELDS) for source in (new, old))
    assert list(prompt_differences(new, old)) == names


def test_whole_messages():
    shots = [Message("user", "Q"), Message("assistant", "A")]
    new = PromptTemplate("{{title}}", None, shots).render(FIELDS)
    old = PromptTemplate("{{title}}", "Be brief.").render(FIELDS)
    assert list(prompt_differences(new, old)) == ["system", "examples"]


PIECES = ["## A", "## B", "N: ", "Q:", "<a>", "</a>", "```", "x", "y z", " ", "\n", "\n", "\n\n"]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
turns = st.lists(
    st.builds(Message, st.sampled_from(["system", "user", "assistant"]), texts), max_size=2
)
ready = st.builds(
    lambda before, text, after: prompt_from_messages([*before, Message("user", text), *after[:1]]),
    turns,
    texts,
    turns,
)
sources = st.lists(st.sampled_from([*PIECES, "{{a}}", "{{a}}", "{{b}}"]), max_size=12).map("".join)
templated = st.builds(
    lambda s, a, b: PromptTemplate(s).render({"a": a, "b": b}), sources, texts, texts
)


@settings(max_examples=150)
@given(new=ready | templated, old=ready | templated)
def test_reverting_every_change_gives_the_old_prompt(new, old):
    request = Request(new.messages)
    edits = [edit for group in prompt_differences(new, old).values() for edit in group]
    reverted = apply(request, edits)
    assert reverted.messages == old.messages
    prove_edits(request, reverted, edits)
