"""Runs one prompt at a time, for architectures in which a tree of tokens would be unsound."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import GenerationConfig

from unhint.calling.local.generation import Generation
from unhint.calling.local.weighing import Tokens, Weighing


class PlainEngine:
    def __init__(self, network: Any) -> None:
        self._network = network
        # A publisher's defaults, such as a repetition penalty, are settings that nobody asked for.
        network.generation_config = GenerationConfig()  # type: ignore[no-untyped-call]

    def weigh(self, weighings: Sequence[Weighing]) -> Iterator[tuple[int, list[float]]]:
        for position, weighing in enumerate(weighings):
            totals: dict[Tokens, float] = {}
            for longest in sorted(weighing.continuations, key=len, reverse=True):
                if longest in totals:
                    continue
                following = self._following(weighing.prompt, longest[:-1])
                for other in weighing.continuations:
                    if other[:-1] == longest[: max(len(other) - 1, 0)]:
                        totals[other] = sum(float(following[at]) for at in enumerate(other))
            yield position, [totals[continuation] for continuation in weighing.continuations]

    def generate(self, generations: Sequence[Generation]) -> Iterator[int]:
        for position, generation in enumerate(generations):
            self._generate(generation)
            yield position

    @torch.inference_mode()
    def _following(self, prompt: Tokens, more: Tokens) -> torch.Tensor:
        tokens = torch.tensor([prompt + more], device=self._network.device)
        kept = len(more) + 1
        logits: torch.Tensor = self._network(tokens, use_cache=False, logits_to_keep=kept).logits
        return logits[0, -kept:].float().log_softmax(-1).cpu()

    def _generate(self, generation: Generation) -> None:
        """transformers keeps the architecture's own kind of cache; the tokens are chosen here."""

        def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            if not generation.stop:
                generation.advance(logits[0])
            forced = torch.full_like(logits, -torch.inf)
            forced[0, generation.tokens[-1]] = 0
            return forced

        def is_done(tokens: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            return torch.tensor([generation.stop is not None], device=tokens.device)

        prompt = torch.tensor([generation.prompt], device=self._network.device)
        self._network.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_length=generation.length + 1,
            logits_processor=[choose],
            stopping_criteria=[is_done],
        )
