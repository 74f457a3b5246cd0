from copy import deepcopy

import pytest
from replies import read


@pytest.mark.parametrize(
    ("special", "said"),
    [
        (["<think>", "</think>"], "<think>Verdict: ship</think>no_ship"),
        (["<|channel>", "<channel|>"], "<|channel>thought\nVerdict: ship<channel|>no_ship"),
        (["[THINK]", "[/THINK]"], "[THINK]Verdict: ship[/THINK]no_ship"),
        (
            ["<|channel|>", "<|message|>"],
            "<|channel|>analysis<|message|>Verdict: ship<|channel|>final<|message|>no_ship",
        ),
    ],
)
def test_thinking_marks_survive_decoding(tiny_model, tokenizer, special, said):
    from unhint.calling.local.encoder import Encoder

    folder, tokenizer = tiny_model(), deepcopy(tokenizer)
    tokenizer.add_tokens([*special, "<pad>"], special_tokens=True)
    tokenizer.save_pretrained(folder)
    text = Encoder("tiny", folder).decode(tokenizer.encode(f"{said}<pad><end>"))
    assert text == said
    assert read(text).value == "no_ship"
