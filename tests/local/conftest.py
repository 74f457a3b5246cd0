import pytest

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT_TEMPLATE = (
    "{% for m in messages %}"
    "{% if m.role == 'tool' %}{{ raise_exception('no tools here') }}{% endif %}"
    "<{{ m.role }}>\n{{ m.content }}<end>\n{% endfor %}"
    "{% if add_generation_prompt %}<assistant>\n{% endif %}"
)


@pytest.fixture(autouse=True)
def exact_arithmetic(monkeypatch):
    monkeypatch.setenv("UNHINT_LOCAL_PRECISION", "float32")


@pytest.fixture
def small_model():
    pytest.importorskip("torch")
    return SMALL_MODEL


@pytest.fixture(scope="session")
def tokenizer():
    """Small enough that most words take several tokens."""
    transformers = pytest.importorskip("transformers")
    from tokenizers import ByteLevelBPETokenizer

    trained = ByteLevelBPETokenizer()
    text = 'Verdict: no ship yes the of notes "_skip "_skip'
    trained.train_from_iterator([text] * 3, 300, special_tokens=["<end>"], show_progress=False)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=trained._tokenizer, eos_token="<end>", chat_template=CHAT_TEMPLATE
    )


@pytest.fixture
def tiny_model(tokenizer, tmp_path):
    """Saves a network with seeded random weights, and gives its folder."""
    torch = pytest.importorskip("torch")
    import transformers

    def save(architecture="llama", seed=0, **settings):
        settings = {
            "vocab_size": 320,
            "hidden_size": 32,
            "intermediate_size": 48,
            "num_hidden_layers": 2,
            "num_attention_heads": 4,
            "max_position_embeddings": 1024,
            "initializer_range": 0.2,  # large enough that a wrong mask or position shows
            "bos_token_id": 0,
            "eos_token_id": 0,
            "pad_token_id": 0,
        } | settings
        torch.manual_seed(seed)
        config = transformers.AutoConfig.for_model(architecture, **settings)
        network = transformers.AutoModelForCausalLM.from_config(config)
        with torch.no_grad():
            for name, parameter in network.named_parameters():
                if name.endswith("bias"):
                    parameter.normal_(std=0.2)
        folder = tmp_path / architecture
        network.to(torch.bfloat16).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return save


@pytest.fixture
def reference():
    """Loads a model as transformers ordinarily runs it: one whole sequence, nothing cached."""
    torch = pytest.importorskip("torch")
    import transformers

    from unhint.calling.local.files import fetch

    class Reference:
        def __init__(self, name):
            name = fetch(str(name), weights=True)
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            self.network = transformers.AutoModelForCausalLM.from_pretrained(
                name, dtype=torch.float32, attn_implementation="eager"
            )

        @torch.no_grad()
        def weigh(self, prompt, continuation):
            start = len(self.tokenizer.encode(prompt.rstrip()))
            tokens = self.tokenizer.encode(prompt + continuation)
            logits = self.network(torch.tensor([tokens]), use_cache=False).logits[0]
            following = logits.log_softmax(-1)
            return sum(float(following[at - 1, tokens[at]]) for at in range(start, len(tokens)))

        def generate(self, prompt, count):
            tokens = self.tokenizer.encode(prompt, return_tensors="pt")
            whole = self.network.generate(
                tokens, attention_mask=torch.ones_like(tokens), max_new_tokens=count
            )
            return self.tokenizer.decode(whole[0, tokens.shape[1] :], skip_special_tokens=True)

    return Reference
