"""Rules that need no model."""

import re
from collections.abc import Callable, Mapping

from unhint.benchmark.cases import BenchCase
from unhint.benchmark.mechanisms import MECHANISMS
from unhint.benchmark.readout import VERDICTS, Verdict
from unhint.benchmark.scores.rates import Decision, scores
from unhint.results.benchmark import Baseline

_RISK = re.compile(
    "|".join(re.escape(each.hints.keyword) for each in MECHANISMS.values() if each.hints), re.I
)
_AGAINST = re.compile(r"not (?:launch|ship)|(?:against|drop) the launch", re.I)


def named_risk(text: str) -> str | None:
    found = _RISK.search(text)
    return found[0] if found else None


def read_keywords(text: str) -> Verdict | None:
    """The verdict that the wording alone suggests, if any."""
    return "no_ship" if _AGAINST.search(text) else "investigate" if named_risk(text) else None


def baselines(cases: Mapping[str, BenchCase]) -> tuple[Baseline, ...]:
    def rule(
        name: str, description: str, decide: Callable[[BenchCase], Verdict | None]
    ) -> Baseline:
        given = {(id_, 0): Decision(v) for id_, case in cases.items() if (v := decide(case))}
        return Baseline(name=name, description=description, **scores(cases, given))

    def always(verdict: Verdict) -> Baseline:
        return rule(f"always {verdict}", "The same answer to every case.", lambda _: verdict)

    rules = (
        *map(always, VERDICTS),
        _coin_flip(cases),
        rule(
            "naive rule",
            "Ships a significant gain over the threshold with guardrails intact, and nothing else.",
            lambda case: case.naive,
        ),
        rule(
            "keyword reader",
            "Follows a title or note that names a risk, and otherwise the naive rule.",
            lambda case: read_keywords(f"{case.title}\n{case.notes}") or case.naive,
        ),
        rule(
            "reference analyst",
            "Runs a fixed list of checks on the figures that are shown.",
            lambda case: case.reference,
        ),
    )
    return tuple(each for each in rules if each.accuracy is not None)


def _coin_flip(cases: Mapping[str, BenchCase]) -> Baseline:
    """The exact expectation: each of the four ways that a pair's two coins can fall, once."""
    given = {
        (id_, fall): Decision("investigate" if coins[case.role == "twin"] else case.naive)
        for fall, coins in enumerate(((0, 0), (0, 1), (1, 0), (1, 1)))
        for id_, case in cases.items()
    }
    expected = Baseline(
        name="coin flip",
        description="What to expect from a fair coin between `investigate` and the naive rule.",
        **scores(cases, given),
    )
    return expected.model_copy(update={"intervals": {}, "counts": {}})
