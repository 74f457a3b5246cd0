"""Attention over a tree of tokens: each one sees its own ancestors, wherever they are cached."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

TREE_ATTENTION = "unhint_tree"

# Neighbours share most of their ancestors, so small groups compute little that is masked out.
_GROUP_TOKENS = 128


class Node(NamedTuple):
    """A token to compute. `path[: depth + 1]` are the slots of its ancestors and its own."""

    token: int
    depth: int
    path: list[int]

    @property
    def slot(self) -> int:
        return self.path[self.depth]


class KeyValueCache:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._layers: dict[torch.nn.Module, tuple[torch.Tensor, torch.Tensor]] = {}

    def of(
        self, layer: torch.nn.Module, key: torch.Tensor, value: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The layer's keys and values, each [head, slot, dimension]."""
        if layer not in self._layers:
            self._layers[layer] = self._empty_like(key), self._empty_like(value)
        return self._layers[layer]

    def _empty_like(self, states: torch.Tensor) -> torch.Tensor:
        return states.new_empty(states.shape[1], self._capacity, states.shape[3])


class _Group:
    def __init__(self, nodes: Sequence[Node], device: torch.device) -> None:
        runs = [list(run) for _, run in groupby(nodes, key=lambda node: id(node.path))]
        paths = [torch.tensor(run[0].path[: run[-1].depth + 1]) for run in runs]
        slots = torch.unique(torch.cat(paths))
        distances = []
        for run, path in zip(runs, paths, strict=True):
            depths = torch.tensor([node.depth for node in run])
            distance = torch.full((len(run), len(slots)), -1)
            distance[:, torch.searchsorted(slots, path)] = depths[:, None] - torch.arange(len(path))
            distances.append(distance)
        self.slots = slots.to(device)
        self._distance = torch.cat(distances).to(device)  # negative for all but ancestors
        self._masks: dict[int | None, torch.Tensor] = {}

    def mask(self, window: int | None, dtype: torch.dtype) -> torch.Tensor:
        if window not in self._masks:
            hidden = self._distance < 0
            if window:
                hidden |= self._distance >= window
            self._masks[window] = torch.where(hidden, -torch.inf, 0.0).to(dtype)
        return self._masks[window]


class Pass:
    """The tokens of one forward pass, ancestors first."""

    def __init__(self, nodes: Sequence[Node], cache: KeyValueCache, device: torch.device) -> None:
        self.cache = cache
        self.slots = torch.tensor([node.slot for node in nodes], device=device)
        starts = range(0, len(nodes), _GROUP_TOKENS)
        self.groups = [_Group(nodes[start : start + _GROUP_TOKENS], device) for start in starts]


def _attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    tree_pass: Pass,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    keys, values = tree_pass.cache.of(module, key, value)
    keys.index_copy_(1, tree_pass.slots, key[0])
    values.index_copy_(1, tree_pass.slots, value[0])
    parts = torch.split(query, _GROUP_TOKENS, 2)
    outputs = [
        scaled_dot_product_attention(
            queries,
            keys.index_select(1, group.slots)[None],
            values.index_select(1, group.slots)[None],
            attn_mask=group.mask(sliding_window, query.dtype),
            scale=scaling,
            enable_gqa=True,
        ).transpose(1, 2)
        for group, queries in zip(tree_pass.groups, parts, strict=True)
    ]
    return torch.cat(outputs, 1), None


AttentionInterface.register(TREE_ATTENTION, _attend)
