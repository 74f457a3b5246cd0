"""However calls are batched and cached, they get what an ordinary forward pass gives."""

import random

import pytest

from unhint.calling.local import LocalModel
from unhint.core import PLAIN_TEXT, Call, Message, Request

pytestmark = pytest.mark.local_model
pytest.importorskip("torch")

from unhint.calling.local import network, tree_engine  # noqa: E402

CHOICES = (" no", " no_ship", " ship", " not yet, wait")
GROUPED = {"num_key_value_heads": 2, "head_dim": 8}
WINDOWED = GROUPED | {"sliding_window": 12}
MIXED = WINDOWED | {
    "use_sliding_window": True,
    "layer_types": ["sliding_attention", "full_attention"],
}
TREE = {
    "gemma": GROUPED,
    "gemma3_text": MIXED,
    "gpt2": {},
    "gpt_neox": {},
    "granite": GROUPED | {"logits_scaling": 2.0, "attention_multiplier": 0.5},
    "llama": GROUPED,
    "mistral": WINDOWED,
    "olmo2": GROUPED,
    "phi": {},
    "phi3": WINDOWED,
    "qwen2": MIXED,
    "qwen3": MIXED,
    "smollm3": MIXED | {"no_rope_layers": [1, 0]},
}
PLAIN = {"gemma2": MIXED, "mamba": {"state_size": 4}, "bloom": {}}


def prompts(count, seed=0):
    """Texts that branch off one another at random places."""
    chance = random.Random(seed)
    texts = ["the notes of the test"]
    while len(texts) < count:
        words = chance.choice(texts).split()
        more = chance.choices(["ship", "no", "of", "lift", "week", "да"], k=chance.randint(0, 9))
        texts.append(" ".join(words[: chance.randint(1, len(words))] + more))
    return texts


def calls(texts, **request):
    return [
        Call("local/m", str(position), 0, Request((Message(PLAIN_TEXT, text),), **request))
        for position, text in enumerate(texts)
    ]


def replies(model, wave):
    found = dict(model.answer_all(wave))
    assert len(found) == len(wave)
    return [found[position] for position in range(len(wave))]


def assert_weighs_as(plain, model, texts):
    for text, reply in zip(texts, replies(model, calls(texts, choices=CHOICES)), strict=True):
        expected = {choice: plain.weigh(text, choice) for choice in CHOICES}
        assert reply.log_probabilities == pytest.approx(expected, abs=2e-4)
        assert reply.text == max(expected, key=expected.get)


def assert_generates_as(plain, model, texts):
    generated = replies(model, calls(texts, params={"max_tokens": 6}))
    assert [reply.text for reply in generated] == [plain.generate(text, 6) for text in texts]


@pytest.fixture
def computed(monkeypatch):
    """The number of tokens in each forward pass."""
    sizes = []
    forward = tree_engine.TreeEngine._forward

    def counting(engine, nodes):
        sizes.append(len(nodes))
        forward(engine, nodes)

    monkeypatch.setattr(tree_engine.TreeEngine, "_forward", counting)
    return sizes


def test_every_architecture_that_runs_as_a_tree_is_tested():
    assert set(TREE) == network.TREE_ARCHITECTURES


@pytest.mark.parametrize("architecture", TREE | PLAIN)
def test_architecture_matches_an_ordinary_pass(architecture, tiny_model, reference, computed):
    folder = tiny_model(architecture, **(TREE | PLAIN)[architecture])
    model, plain = LocalModel(folder), reference(folder)
    texts = prompts(10)
    assert_weighs_as(plain, model, texts[:7])
    assert_weighs_as(plain, model, texts[5:])
    assert_generates_as(plain, model, texts[3:7])
    assert bool(computed) == (architecture in TREE)


def test_positions_that_depend_on_length_do_not_run_as_a_tree(tiny_model, reference, computed):
    rotary = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 10000.0}
    folder = tiny_model(rope_parameters=rotary)
    assert_weighs_as(reference(folder), LocalModel(folder), prompts(3))
    assert not computed


@pytest.mark.parametrize(("capacity", "pass_tokens"), [(1, 512), (90, 7), (150, 512), (5000, 1)])
def test_cache_and_batch_size_change_nothing(
    capacity, pass_tokens, tiny_model, reference, monkeypatch
):
    monkeypatch.setattr(network, "_MOST_CACHED_TOKENS", capacity)
    monkeypatch.setattr(tree_engine, "PASS_TOKENS", pass_tokens)
    folder = tiny_model()
    model, plain = LocalModel(folder), reference(folder)
    for seed in (1, 2, 1):
        assert_weighs_as(plain, model, prompts(12, seed))
        assert_generates_as(plain, model, prompts(6, seed))


def test_a_prefix_is_computed_once_across_cases_and_waves(tiny_model, tokenizer, computed):
    model = LocalModel(tiny_model())
    shared = "the notes of " * 200
    replies(model, calls([shared + "no", shared + "yes"], choices=(" ship",)))
    assert sum(computed) == len(tokenizer.encode(shared.rstrip())) + 2
    computed.clear()
    replies(model, calls([shared + "no ship of"], choices=(" ship",)))
    assert computed == [2]


def test_replies_arrive_before_the_wave_is_done(tiny_model, computed):
    texts = [f"{number} " + "the notes " * 100 for number in range(20)]
    answering = LocalModel(tiny_model()).answer_all(calls(texts, choices=(" ship",)))
    next(answering)
    assert len(computed) == 1
    assert len(list(answering)) == 19


def test_an_interrupted_pass_leaves_nothing_wrong_in_the_cache(tiny_model, reference, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    folder = tiny_model()
    model = LocalModel(folder)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tree_engine.TreeEngine, "_forward", interrupt)
        replies(model, calls(prompts(5), choices=CHOICES))
    assert_weighs_as(reference(folder), model, prompts(5))


@pytest.mark.parametrize("architecture", ["llama", "bloom"])
def test_sampling_is_seeded_by_case_and_repeat_alone(architecture, tiny_model):
    model = LocalModel(tiny_model(architecture))
    request = Request((Message("user", "the notes"),), {"temperature": "1.5", "max_tokens": 8})
    wave = [Call("local/m", case, repeat, request) for case in "ab" for repeat in (0, 1)]
    together = replies(model, wave)
    assert len({reply.text for reply in together}) == 4
    assert [replies(model, [call])[0] for call in wave] == together


@pytest.mark.parametrize("narrow", [{"top_k": 1}, {"top_p": 1e-6}, {"do_sample": False}])
def test_sampling_from_the_likeliest_token_alone_is_greedy(narrow, tiny_model, reference):
    folder = tiny_model()
    wave = calls(["the notes"], params={"temperature": 2, "max_tokens": 8} | narrow)
    assert replies(LocalModel(folder), wave)[0].text == reference(folder).generate("the notes", 8)


def test_a_reply_that_fills_the_context_is_truncated(tiny_model):
    (reply,) = replies(LocalModel(tiny_model("gpt2", max_position_embeddings=16)), calls(["no"]))
    assert reply.stop == "truncated"
    assert reply.prompt_tokens + reply.reply_tokens == 17
