"""Loading a model's weights in the form that suits the hardware, and choosing its engine."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoModelForCausalLM

from unhint.calling.local.attention import TREE_ATTENTION
from unhint.calling.local.encoder import Encoder, loading
from unhint.calling.local.plain_engine import PlainEngine
from unhint.calling.local.tree_engine import TreeEngine
from unhint.calling.local.widening import widen
from unhint.errors import ModelError

# Tokens meet only in attention, and know their place only from their position ids.
# The tests compare each of these with an ordinary forward pass.
TREE_ARCHITECTURES = frozenset(
    {"gemma", "gemma3_text", "gpt2", "gpt_neox", "granite", "llama", "mistral", "olmo2"}
    | {"phi", "phi3", "qwen2", "qwen3", "smollm3"}
)
CACHE_BYTES = 3 * 2**30
_MOST_CACHED_TOKENS = 2**17


@dataclass(frozen=True, slots=True)
class Network:
    engine: TreeEngine | PlainEngine
    end_tokens: frozenset[int]


def load_network(name: str, folder: Path, encoder: Encoder, precision: str | None) -> Network:
    config = encoder.config
    device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    dtype = getattr(torch, precision) if precision else _fastest_dtype(config, device)
    as_tree = _suits_tree(config)
    widened = as_tree and not device and dtype == torch.float32 and _can_widen(config)
    with loading(name):
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=config.dtype if widened else dtype,
            attn_implementation=TREE_ATTENTION if as_tree else _plain_attention(config),
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        network, report = loaded
        network.to(device)
    # transformers fills in what is missing with random numbers.
    if report["missing_keys"]:
        raise ModelError(f"The weights of local/{name} lack {min(report['missing_keys'])}.")
    if widened:
        widen(network)
    ends = network.generation_config.eos_token_id
    ends = [*(ends if isinstance(ends, list) else [ends]), encoder.end_token]
    engine = TreeEngine(network, _capacity(config, dtype)) if as_tree else PlainEngine(network)
    return Network(engine, frozenset(end for end in ends if end is not None))


def _fastest_dtype(config: Any, device: torch.device | None) -> torch.dtype:
    saved: torch.dtype = config.dtype or torch.float32
    if device:
        return saved
    # Without instructions for it, bfloat16 is several times slower than float32.
    native = saved == torch.bfloat16 and torch.cpu._is_avx512_bf16_supported()
    return saved if native else torch.float32


def _can_widen(config: Any) -> bool:
    # Gemma rounds a constant of its own to the type that it is loaded in.
    return config.dtype in (torch.bfloat16, torch.float16) and "gemma" not in config.model_type


def _suits_tree(config: Any) -> bool:
    # These two rotary embeddings change with the length of the longest sequence in a pass.
    rotary = str(getattr(config, "rope_parameters", ""))
    return (
        config.model_type in TREE_ARCHITECTURES
        and "dynamic" not in rotary
        and "longrope" not in rotary
        and not getattr(config, "use_bidirectional_attention", False)
    )


def _plain_attention(config: Any) -> str:
    """Always named, since a configuration could name a kernel to download and run."""
    capped = getattr(config.get_text_config(), "attn_logit_softcapping", None)
    architecture: Any = MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    return "sdpa" if architecture._supports_sdpa and not capped else "eager"


def _capacity(config: Any, dtype: torch.dtype) -> int:
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    token_bytes: int = 2 * config.num_hidden_layers * heads * width * dtype.itemsize
    return min(CACHE_BYTES // token_bytes, _MOST_CACHED_TOKENS)
