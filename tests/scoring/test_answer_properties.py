"""What must hold for any reply."""

from hypothesis import given
from hypothesis import strategies as st
from replies import VERDICTS, read

PIECES = [
    *VERDICTS,
    *"{}[]\"'\\:,.\n *_<>/?",
    "verdict",
    "not ",
    "</think>",
    "<think>",
    "0.9",
    "\ud800",
]


@given(st.lists(st.sampled_from([*PIECES, "confidence"]) | st.text(max_size=3)).map("".join))
def test_any_text_gives_a_label_or_nothing(text):
    for field in ("verdict", None):
        answer = read(text, field=field)
        assert answer.value in [*VERDICTS, None]
        assert (answer.outcome == "answered") == (answer.value is not None)
        assert answer.confidence is None or 0 <= answer.confidence <= 1
        assert read(text, [], field=field).value != ""


@given(
    st.sampled_from(["", "Verdict: ", "**Verdict:** ", "The lift is large. ", "So "]),
    st.sampled_from(["I would not", "We should never", "Do not", "You can't", "Not safe to", "Не"]),
    st.sampled_from(["ship", "**ship**", "SHIP", '"ship"']),
    st.sampled_from(["", ".", " this.", " it yet!", ", sorry."]),
)
def test_a_denied_label_is_never_the_answer(lead, denial, label, tail):
    assert read(f"{lead}{denial} {label}{tail}", field="verdict").value is None


@given(st.text(), st.sampled_from(VERDICTS))
def test_thinking_never_changes_the_answer(thought, label):
    assert read(f'<think>{thought} ship</think>{{"verdict": "{label}"}}').value == label
