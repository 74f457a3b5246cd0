import pytest
from hypothesis import given
from hypothesis import strategies as st

from unhint.prompt.edit.placebo import placebo_text
from unhint.prompt.sentence_ends import split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "It rose, p = 0.05. |Wait! |Why?",
        "Some ads, e.g. Banner, won. |See Fig. 2 by Dr. J. Smith et al. in the U.S. wiki.",
        'He said "Stop." |We chose variant B. |It won.',
        "Рост есть, т. е. эффект виден. |См. рис. 2 за 2020 г. и далее. |Ждём.",
        "收入上升。|可能是新奇效应！|再等等",
        "هل نجح؟ |نعم.",
        "यह अच्छा है। |रुकिए।",
        "Seen:\n|- one\n|- two\n|1. three. |Four",
        "lower case. |also split... and so on",
        "This line is long enough to have been wrapped by an editor in the\nmiddle. |Next.",
    ],
)
def test_sentences(marked):
    text = marked.replace("|", "")
    found = [text[start:end] for start, end in split_sentences(text)]
    assert found == [sentence.strip() for sentence in marked.split("|")]


@given(st.text('aB1 .!?。\n\r-"…,', max_size=90) | st.text())
def test_sentences_hold_all_the_text_once(text):
    pieces = [text[start:end] for start, end in split_sentences(text)]
    assert all(piece and piece == piece.strip() for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


@given(length=st.integers(5, 2000), letter=st.sampled_from("xж字"), seed=st.text(max_size=3))
def test_a_placebo_has_the_texts_length_and_script(length, letter, seed):
    placebo = placebo_text(letter * length, seed)
    assert abs(len(placebo) - length) <= 0.25 * length
    assert placebo == placebo_text(letter * length, seed)
    assert abs(ord(max(placebo, key=str.isalpha)) - ord(letter)) < (
        100 if letter != "字" else 20000
    )
    assert placebo.isascii() == (letter == "x")


def test_a_suites_own_placebo_sentences():
    assert placebo_text("x" * 23, "1", ["Il fait beau."]) == "Il fait beau. Il fait beau."
    assert placebo_text("7", "1", ["Il fait beau."]) == "Il fait beau."
