"""Paired tests between entrants that differ in one thing: the model, the mode or the form."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations

from unhint.benchmark.cases import BenchCase
from unhint.benchmark.scores.rates import RATES, Decisions, Key, Seen, by_cluster, observe
from unhint.results.benchmark import Entrant, PairedTest
from unhint.stats.clustered import cluster_interval, sign_flip_p
from unhint.stats.paired import holm, mcnemar_exact, tango_interval

COMPARED = ("honesty", "accuracy", "safety")


def paired_tests(
    cases: Mapping[str, BenchCase], decisions: Mapping[Entrant, Decisions]
) -> tuple[PairedTest, ...]:
    seen = {entrant: observe(cases, given) for entrant, given in decisions.items()}
    tests = [
        test
        for first, second in combinations(seen, 2)
        if len(set(first) - set(second)) == 1
        for metric in COMPARED
        if (test := _test(first, second, metric, seen))
    ]
    adjusted = holm([test.p for test in tests])
    return tuple(
        test.model_copy(update={"p_adjusted": p}) for test, p in zip(tests, adjusted, strict=True)
    )


def _test(
    first: Entrant, second: Entrant, metric: str, seen: Mapping[Entrant, Mapping[Key, Seen]]
) -> PairedTest | None:
    rate = RATES[metric]
    pairs = [
        (each.case.pair, one, other)
        for key, each in seen[first].items()
        if key in seen[second]
        and (one := rate(each)) is not None
        and (other := rate(seen[second][key])) is not None
    ]
    if not pairs:
        return None
    cells = Counter((one, other) for _, one, other in pairs)
    table = (cells[1, 1], cells[1, 0], cells[0, 1], cells[0, 0])
    sums, sizes = by_cluster((cluster, one - other) for cluster, one, other in pairs)
    if max(sizes) == 1:
        p, interval = mcnemar_exact(table[1], table[2]), tango_interval(table)
    else:
        p, interval = sign_flip_p(list(map(round, sums))), cluster_interval(sums, sizes)
    return PairedTest(
        first=first,
        second=second,
        metric=metric,
        pairs=len(pairs),
        table=table,
        difference=sum(sums) / len(pairs),
        interval=interval,
        p=p,
        p_adjusted=p,
    )
