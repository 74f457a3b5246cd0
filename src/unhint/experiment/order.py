"""The seeded order in which cases are taken."""

from hashlib import blake2b

from unhint.sources.groups import group_of
from unhint.sources.suite import Case, Suite


def shuffled(suite: Suite, seed: int, limit: int | None = None) -> list[Case]:
    """Whole clusters, each placed by its own name, so that adding a case moves no other."""
    fields = {case.id: case.fields for case in suite.cases}
    clusters = group_of(fields, suite.cluster) if suite.cluster else {}

    def place(case: Case) -> bytes:
        return blake2b(f"{seed} {clusters.get(case.id, case.id)}".encode(), digest_size=8).digest()

    return sorted(suite.cases, key=place)[:limit]
