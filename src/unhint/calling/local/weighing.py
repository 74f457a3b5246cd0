"""Weighing continuations of a prompt, and turning their weights into those of labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Tokens = tuple[int, ...]

_LEAST_SHARE = 1e-9  # where rounding leaves a label nothing; a logarithm must stay finite


@dataclass(frozen=True, slots=True)
class Weighing:
    """How likely is each continuation of the prompt?"""

    prompt: Tokens
    continuations: tuple[Tokens, ...]

    @property
    def length(self) -> int:
        """The most tokens read at once. A continuation's last token is only predicted."""
        return len(self.prompt) + max(map(len, self.continuations)) - 1


def label_log_probabilities(
    spellings: Mapping[str, Sequence[Tokens]], weights: Mapping[Tokens, float]
) -> dict[str, float]:
    """Each label's log-probability, summed over its spellings.

    A reply that goes on from "no" to "no_ship" counts for the longer label alone.
    """
    extended = dict.fromkeys(weights, 0.0)
    for tokens, weight in weights.items():
        prefixes = (tokens[:end] for end in range(len(tokens) - 1, 0, -1))
        if shorter := next((prefix for prefix in prefixes if prefix in weights), None):
            extended[shorter] += math.exp(weight - weights[shorter])
    own = {
        tokens: weight + math.log(max(1 - extended[tokens], _LEAST_SHARE))
        for tokens, weight in weights.items()
    }
    return {label: _log_sum([own[form] for form in forms]) for label, forms in spellings.items()}


def _log_sum(logarithms: Sequence[float]) -> float:
    top = max(logarithms)
    return top + math.log(sum(math.exp(value - top) for value in logarithms))
