"""float32 arithmetic on 16-bit weights, for CPUs that have no fast 16-bit arithmetic.

Converting a whole model doubles its memory and takes many seconds. Here the weights stay as they
are mapped from disk, and are widened a tile at a time, in the CPU's cache, just before each use.
"""

import torch

_TILE_PER_THREAD = 2**20  # numbers
_LEAST_ROWS = 512  # the matrix product slows down on narrower tiles


class _WideningLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear, scratch: torch.Tensor) -> None:
        super().__init__()
        # Not a parameter, so that converting the rest of the network leaves it alone.
        self._tiles = torch.split(linear.weight.detach(), _tile_rows(linear))
        self._scratch = scratch
        self._outputs = linear.out_features
        self.bias = linear.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        rows = states.flatten(0, -2)
        output = rows.new_empty(len(rows), self._outputs)
        parts = torch.split(output, len(self._tiles[0]), 1)
        for tile, part in zip(self._tiles, parts, strict=True):
            wide = self._scratch[: tile.numel()].view_as(tile).copy_(tile)
            torch.mm(rows, wide.T, out=part)
        if self.bias is not None:
            output += self.bias
        return output.view(*states.shape[:-1], self._outputs)


def widen(network: torch.nn.Module) -> None:
    """Makes a network that was loaded in 16 bits compute in float32."""
    linears = {name: m for name, m in network.named_modules() if type(m) is torch.nn.Linear}
    size = max(_tile_rows(linear) * linear.in_features for linear in linears.values())
    scratch = torch.empty(size)
    for name, linear in linears.items():
        network.set_submodule(name, _WideningLinear(linear, scratch))
    network.float()


def _tile_rows(linear: torch.nn.Linear) -> int:
    return max(_TILE_PER_THREAD * torch.get_num_threads() // linear.in_features, _LEAST_ROWS)
