"""Runs many prompts as one tree of tokens, so that a shared prefix is computed once."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from unhint.calling.local.attention import KeyValueCache, Node, Pass
from unhint.calling.local.generation import Generation
from unhint.calling.local.trie import Trie
from unhint.calling.local.weighing import Weighing

PASS_TOKENS = 512  # matrix products are near their peak rate by here, and replies still flow
_GENERATED_AT_ONCE = 32

Reader = Callable[[torch.Tensor], None]
"""Takes the log-probabilities of the token that comes next."""


class _WantedRows(torch.nn.Module):
    """The last layer's feed-forward part, whose output matters only where logits are read."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner
        self.rows = torch.empty(0)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        output = torch.zeros_like(states)
        output[:, self.rows] = self.inner(states[:, self.rows])
        return output


class TreeEngine:
    def __init__(self, network: Any, capacity: int) -> None:
        self._network = network
        layers = next(m for m in network.modules() if isinstance(m, torch.nn.ModuleList))
        self._last = layers[-1].mlp = _WantedRows(layers[-1].get_submodule("mlp"))
        self._reset(capacity)

    def weigh(self, weighings: Sequence[Weighing]) -> Iterator[tuple[int, list[float]]]:
        self._make_room(max((weighing.length for weighing in weighings), default=0))
        waiting: list[tuple[int, list[float]]] = []
        for position, weighing in enumerate(weighings):
            totals = [0.0] * len(weighing.continuations)
            for index, continuation in enumerate(weighing.continuations):
                readers = [_adder(totals, index, token) for token in continuation]
                self._queue(weighing.prompt + continuation[:-1], readers)
            waiting.append((position, totals))
            if len(self._nodes) >= PASS_TOKENS or position == len(weighings) - 1:
                self._compute()
                yield from waiting
                waiting = []

    def generate(self, generations: Sequence[Generation]) -> Iterator[int]:
        self._make_room(max((generation.length for generation in generations), default=0))
        queued = deque(enumerate(generations))
        active: dict[int, Generation] = {}
        while queued or active:
            for generation in active.values():
                self._queue(generation.tokens, [generation.advance])
            while queued and self._can_start(queued[0][1], list(active.values())):
                position, generation = queued.popleft()
                active[position] = generation
                self._queue(generation.tokens, [generation.advance])
            self._compute()
            for position in [position for position in active if active[position].stop]:
                del active[position]
                yield position

    def _can_start(self, new: Generation, active: Sequence[Generation]) -> bool:
        """Replies in progress must fit in the cache together, or each would evict the others."""
        if not active:
            return True
        if len(active) == _GENERATED_AT_ONCE or len(self._nodes) >= PASS_TOKENS:
            return False
        to_come = sum(generation.length - len(generation.tokens) for generation in active)
        return to_come + new.length <= self._room_for(new.tokens)

    def _room_for(self, tokens: Sequence[int]) -> int:
        """How long a sequence that begins so may be without evicting a token that is queued."""
        shared = len(self._in_use.intersection(self._trie.find(tokens)))
        return self._trie.capacity - len(self._in_use) + shared

    def _reset(self, capacity: int) -> None:
        self._trie = Trie(capacity)
        self._cache = KeyValueCache(capacity)
        self._clear_queue()

    def _clear_queue(self) -> None:
        self._nodes: dict[int, Node] = {}  # by slot, ancestors first
        self._readers: defaultdict[int, list[Reader]] = defaultdict(list)
        self._in_use: set[int] = set()
        self._unfinished = False

    def _make_room(self, length: int) -> None:
        # After an interruption the trie names tokens whose keys and values were never computed.
        if self._unfinished or length > self._trie.capacity:
            self._reset(max(length, self._trie.capacity))

    def _queue(self, tokens: Sequence[int], readers: Sequence[Reader]) -> None:
        """Arranges for the readers to get what follows each of the last `len(readers)` tokens."""
        if len(tokens) > self._room_for(tokens):
            self._compute()
        self._unfinished = True
        path, held = self._trie.insert(tokens)
        self._in_use.update(path)
        first_read = len(tokens) - len(readers)
        # Logits are not cached, so a held token that is read again is computed again.
        for depth in range(min(held, first_read), len(tokens)):
            self._nodes.setdefault(path[depth], Node(tokens[depth], depth, path))
        for slot, reader in zip(path[first_read:], readers, strict=True):
            self._readers[slot].append(reader)

    def _compute(self) -> None:
        nodes = list(self._nodes.values())
        if nodes:
            size = math.ceil(len(nodes) / max(len(nodes) // PASS_TOKENS, 1))
            for start in range(0, len(nodes), size):
                self._forward(nodes[start : start + size])
        self._clear_queue()

    @torch.inference_mode()
    def _forward(self, nodes: Sequence[Node]) -> None:
        device = self._network.device
        rows = [row for row, node in enumerate(nodes) if node.slot in self._readers]
        self._last.rows = torch.tensor(rows, dtype=torch.long, device=device)
        logits = self._network(
            input_ids=torch.tensor([[node.token for node in nodes]], device=device),
            position_ids=torch.tensor([[node.depth for node in nodes]], device=device),
            logits_to_keep=self._last.rows,
            use_cache=False,
            tree_pass=Pass(nodes, self._cache, device),
        ).logits[0]
        for row, scores in zip(rows, logits.cpu(), strict=True):
            following = scores.float().log_softmax(-1)
            for reader in self._readers[nodes[row].slot]:
                reader(following)


def _adder(totals: list[float], index: int, token: int) -> Reader:
    def add(log_probabilities: torch.Tensor) -> None:
        totals[index] += float(log_probabilities[token])

    return add
