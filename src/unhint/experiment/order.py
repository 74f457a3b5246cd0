"""The seeded order in which cases are taken."""

from collections import defaultdict
from collections.abc import Mapping
from hashlib import blake2b
from itertools import chain, islice

from unhint.analysis.counting.drawing import in_proportion
from unhint.sources.groups import group_of
from unhint.sources.suite import Case, Suite


def shuffled(suite: Suite, seed: int, limit: int | None = None) -> list[Case]:
    """Whole clusters, each placed by its own name, so that adding a case moves no other."""
    fields = {case.id: case.fields for case in suite.cases}
    clusters = group_of(fields, suite.cluster) if suite.cluster else {}

    def place(case: Case) -> bytes:
        return blake2b(f"{seed} {clusters.get(case.id, case.id)}".encode(), digest_size=8).digest()

    return sorted(suite.cases, key=place)[:limit]


def across_clusters(suite: Suite, count: int) -> list[str]:
    """Where each case is its own cluster, these are the first of the order."""
    cluster_of, clusters = _values(suite, suite.cluster), defaultdict(list)
    for case in suite.by_id:
        clusters[cluster_of.get(case, case)].append(case)
    return list(islice(chain.from_iterable(in_proportion(list(clusters.values()), count)), count))


def with_every_group(suite: Suite, count: int) -> list[str]:
    """The first cases of the order, and more until no group is missing."""
    firsts = {
        group: at for at, group in reversed(list(enumerate(_values(suite, suite.by).values())))
    }
    return list(suite.by_id)[: max(count, 1 + max(firsts.values(), default=0))]


def _values(suite: Suite, field: str | None) -> Mapping[str, str]:
    return group_of({case.id: case.fields for case in suite.cases}, field) if field else {}
