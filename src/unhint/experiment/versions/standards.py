"""How another version of a suite is scored, where its gold answers or labels are not ours."""

from collections.abc import Iterable, Mapping
from typing import Any

from unhint.core import Fields, as_text
from unhint.peers.registry import builtin_for
from unhint.scoring.judge import rubric_for
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import MetricSpec, Scoring


class Standards:
    """`cases` holds each case's row in our version and in the other."""

    def __init__(
        self, ours: Scoring, theirs: Scoring, cases: Mapping[str, tuple[Fields, Fields]]
    ) -> None:
        self._cases = cases
        rules = theirs.metrics
        if len(ours.metrics) == len(rules) == 1:  # one metric, perhaps renamed
            rules = dict(zip(ours.metrics, rules.values(), strict=True))
        # A judge or code is not run twice over: ours is given the other version's row.
        metrics = {
            name: rules[name] if name in rules and _stands_in(rules[name], rule) else rule
            for name, rule in ours.metrics.items()
        }
        other = ours.model_copy(update={"answer": theirs.answer, "metrics": metrics})
        self._scoring = None if other == ours else other
        self._scorers = Scorer(ours, builtin_for), Scorer(other, builtin_for)

    def golds(self, case: str, shown: Iterable[str] = ()) -> tuple[set[str], set[str]] | None:
        """The right answers on each side, if they differ. `shown` are the prompt's fields."""
        mine, theirs = self._cases[case]
        if mine == theirs and not self._scoring:
            return None
        unseen = (mine.keys() & theirs.keys()) - {name.partition(".")[0] for name in shown}
        hidden = [name for name in unseen if mine[name] != theirs[name]]
        rows = mine, {**mine, **theirs}
        for metric in self._scorers[0].scoring.metrics:
            if all(map(Scorer.applies, self._scorers, (metric, metric), rows, strict=True)):
                ours = _gold(self._scorers[0], metric, rows[0], hidden)
                if ours != (other := _gold(self._scorers[1], metric, rows[1], hidden)):
                    return ours, other
        return None

    def scoring_of(self, cases: Iterable[str]) -> dict[str, Any]:
        """The fields of an arm's record that have these cases scored the other version's way."""
        fields = {}
        for case in cases:
            if self._scoring or self.golds(case):
                mine, theirs = self._cases[case]
                fields[case] = {
                    key: value for key, value in theirs.items() if mine.get(key) != value
                }
        return (
            {"fields": fields, "scoring": self._scoring and self._scoring.model_dump(mode="json")}
            if fields
            else {}
        )


def _stands_in(theirs: MetricSpec, ours: MetricSpec) -> bool:
    return not (ours.graded or theirs.graded) and ours.scale == theirs.scale


def _gold(scorer: Scorer, metric: str, fields: Fields, hidden: Iterable[str]) -> set[str]:
    spec = scorer.scoring.metrics[metric]
    if spec.own_scorer and "column" in spec.own_scorer.options:
        return set()  # a table of scores does not say what was right
    if (right := scorer.right_answers(metric, fields)) is not None:
        return set(right)
    if spec.judge:
        return {rubric_for(spec.judge, fields)}
    if spec.matches:
        return {spec.matches}
    # Code may take its gold from any field that the model is not shown.
    return {f"{name}: {as_text(fields[name])}" for name in hidden}
