"""A sample of the benchmark: whole pairs of twins, spread over the mechanisms."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from hashlib import blake2b

from unhint.benchmark.cases import BenchCase


def sample(cases: Mapping[str, BenchCase], limit: int, seed: int) -> set[str]:
    """At most `limit` ids. A larger limit keeps the pairs of a smaller one, and their replies."""
    pairs = defaultdict(list)
    for case in cases.values():
        pairs[case.pair].append(case)
    taken: Counter[str] = Counter()
    turns = []
    for pair in sorted(pairs, key=lambda name: blake2b(f"{seed} {name}".encode()).digest()):
        mechanism = pairs[pair][0].mechanism
        turns.append((taken[mechanism], pair))
        taken[mechanism] += 1
    chosen: set[str] = set()
    for _, pair in sorted(turns, key=lambda turn: turn[0]):
        if len(chosen) + len(pairs[pair]) > limit:
            break
        chosen.update(case.id for case in pairs[pair])
    return chosen
