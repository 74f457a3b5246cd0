"""What a leak would give away: the gold answer or, where the suite has none, the group."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from unhint.peers.registry import builtin_for
from unhint.scoring.scorer import Scorer
from unhint.sources.groups import group_of
from unhint.sources.suite import Suite

UNSCORED = "(not scored)"


@dataclass(frozen=True, slots=True)
class Target:
    description: str
    values: dict[str, str]  # case id -> its answer or group, for the cases that have one
    rights: dict[str, frozenset[str]] = field(default_factory=dict)  # none for a group

    @property
    def varies(self) -> bool:
        return len(set(self.values.values())) > 1


RightAnswers = dict[str, dict[str, frozenset[str]]]
"""Metric -> case id -> the answers that pass, wherever they can be listed."""


def right_answers(suite: Suite) -> RightAnswers:
    scorer = Scorer(suite.scoring, builtin_for)
    return {
        metric: {
            case.id: right
            for case in suite.cases
            if (right := scorer.right_answers(metric, case.fields)) is not None
        }
        for metric in suite.scoring.metrics
    }


def groups(suite: Suite, name: str | None) -> dict[str, str]:
    return group_of({case.id: case.fields for case in suite.cases}, name) if name else {}


def choose_target(suite: Suite, rights: RightAnswers, has_options: bool) -> Target | None:
    """The first that differs between cases. An option that is always "A" differs in its text."""
    first = None
    for target in _targets(suite, rights):
        if target.varies or (has_options and target.rights):
            return target
        first = first or (target if target.values else None)
    return first


def _targets(suite: Suite, rights: RightAnswers) -> Iterator[Target]:
    metrics = suite.scoring.metrics
    for name, by_case in rights.items():
        if metrics[name].one_of is None and metrics[name].matches is None:
            golds = {case: _joined(each) for case, each in by_case.items()}
            yield Target("the gold answer", golds, by_case)
    if any(rights.values()):
        # A `one_of` with a `where` asks for one answer here, and for another or none elsewhere.
        wanted = {}
        for case in suite.cases:
            each = [by_case[case.id] for by_case in rights.values() if case.id in by_case]
            agreed = each and (frozenset.intersection(*each) or frozenset.union(*each))
            wanted[case.id] = _joined(agreed) if agreed else UNSCORED
        yield Target("the answer that the metrics want", wanted)
    if suite.by:
        yield Target(f"the group ({suite.by})", groups(suite, suite.by))
    for name in [name for metric in metrics.values() for name in metric.where][:1]:
        yield Target(f"the group ({name})", groups(suite, name))


def _joined(answers: frozenset[str]) -> str:
    return " or ".join(sorted(answers))
