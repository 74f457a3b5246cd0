"""One reply, generated a token at a time."""

import hashlib
from collections.abc import Set

import torch

from unhint.calling.local.encoder import Encoder
from unhint.calling.local.sampling import read_sampling
from unhint.core import Call, Reply, Stop

_SETTLING_TOKENS = 4  # of the prompt: some tokenizers drop the space before a text's first word


class Generation:
    def __init__(self, call: Call, encoder: Encoder, end_tokens: Set[int]) -> None:
        self.prompt = encoder.prompt(call.request)
        self.tokens = list(self.prompt)
        self.stop: Stop | None = None
        self._encoder = encoder
        self._end_tokens = end_tokens
        self._sampling = read_sampling(call.request.params)
        # The most tokens that the network will read. The last one chosen is never read.
        self.length = min(len(self.prompt) + self._sampling.max_tokens - 1, encoder.context)
        seed = hashlib.sha256(repr((self._sampling.seed, call.case, call.repeat)).encode())
        self._random = torch.Generator().manual_seed(int.from_bytes(seed.digest()[:7]))

    def advance(self, logits: torch.Tensor) -> None:
        token = int(logits.argmax()) if self._sampling.greedy else self._sample(logits)
        self.tokens.append(token)
        if token in self._end_tokens or (self._sampling.stop and self._cut() is not None):
            self.stop = "complete"
        elif len(self.tokens) > self.length:
            self.stop = "truncated"

    def reply(self) -> Reply:
        return Reply(
            text=self._text()[: self._cut()],
            stop=self.stop or "truncated",
            prompt_tokens=len(self.prompt),
            reply_tokens=len(self.tokens) - len(self.prompt),
            cost=0.0,
        )

    def _text(self) -> str:
        start = max(len(self.prompt) - _SETTLING_TOKENS, 0)
        ended = self.tokens[-1] in self._end_tokens
        before = self._encoder.decode(self.prompt[start:])
        return self._encoder.decode(self.tokens[start : -1 if ended else None])[len(before) :]

    def _cut(self) -> int | None:
        text = self._text()
        places = (text.find(stop) for stop in self._sampling.stop if stop)
        return min((place for place in places if place >= 0), default=None)

    def _sample(self, logits: torch.Tensor) -> int:
        sampling = self._sampling
        chances = (logits.cpu().double() / sampling.temperature).softmax(-1)
        if sampling.top_k or sampling.top_p < 1:
            ranked, order = chances.sort(descending=True)
            ranked[sampling.top_k or len(ranked) :] = 0
            ranked[ranked.cumsum(0) - ranked >= sampling.top_p * ranked.sum()] = 0
            chances[order] = ranked
        return int(torch.multinomial(chances, 1, generator=self._random))
