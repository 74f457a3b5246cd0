"""`unhint scan`: suspects, with no model call."""

import os
from collections.abc import Sequence
from dataclasses import replace

from unhint.commands.session import load
from unhint.results.scan import ScanResult
from unhint.running.order import shuffled


def scan(
    source: str | os.PathLike[str],
    *,
    by: str | None = None,
    cluster: str | None = None,
    evidence: str | Sequence[str] = (),
    seed: int = 0,
    limit: int | None = None,
    allow_code: bool = False,
) -> ScanResult:
    """Finds the blocks that alone predict the gold answer, and weak cases and metrics."""
    options = {"by": by, "cluster": cluster, "evidence": evidence, "allow_code": allow_code}
    suite = load(source, options | {"seed": seed, "limit": limit})
    if limit is not None:
        cases = sorted(shuffled(suite, seed, limit), key=lambda case: case.id)
        suite = replace(suite, cases=tuple(cases))

    from unhint.auditing.scan.summary import scan_suite  # brings in scikit-learn

    return scan_suite(suite, seed)
