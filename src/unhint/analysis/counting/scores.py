"""A run's replies, read and scored once each."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from copy import copy
from functools import lru_cache
from typing import NamedTuple, Self

from unhint.analysis.counting.drawing import Clusters, Drawn, few_of_each, in_proportion
from unhint.core import Score, TrialKey
from unhint.peers.registry import builtin_for
from unhint.scoring.judge import rubric_for
from unhint.scoring.reading.answers import Answer
from unhint.scoring.scorer import Scorer
from unhint.scoring.spec import Scoring
from unhint.sources.groups import group_of
from unhint.store.replies import once
from unhint.store.run import Run


class Scored(NamedTuple):
    answer: Answer
    scores: Mapping[str, Score | None]  # for each metric that applies to the case
    regraded: bool = False  # by other right answers than the unedited prompt has


class ScoredRun:
    """The run's trials may still be growing: a score is worked out when first asked for."""

    def __init__(self, run: Run, lacking: Mapping[str, Collection[str]] | None = None) -> None:
        manifest = run.manifest
        self.run = run
        self.scorer = Scorer(manifest.scoring, builtin_for)
        self.groups = group_of(run.cases, manifest.by) if manifest.by else {}
        self.clusters = group_of(run.cases, manifest.cluster) if manifest.cluster else {}
        self.lacking = (
            defaultdict(set, {arm: set(cases) for arm, cases in manifest.lacking.items()})
            if lacking is None
            else lacking
        )
        self._arms = {arm.name: arm for arm in manifest.arms if arm.fields}
        self._scorers = {
            arm.name: Scorer(_beside(manifest.scoring, Scoring(**arm.scoring)), builtin_for)
            for arm in manifest.arms
            if arm.scoring
        }
        self.scopes = dict(manifest.audit.scopes) if manifest.audit else {}
        self._drawn: dict[tuple[str, str | None, str | None], Drawn] = {}
        self._rights: dict[tuple[str, str], frozenset[str] | None] = {}
        self._scores: dict[tuple[str, str, int], dict[str, Scored]] = defaultdict(dict)  # by case
        self._clusters_under: dict[str, dict[str | None, list[list[str]]]] = {}

    def under(self, run: Run) -> Self:
        """The same scores under another manifest of the same run."""
        other = copy(self)
        other.run = run
        return other

    def score(self, model: str, arm: str, case: str, repeat: int = 0) -> Scored | None:
        known = self._scores[model, arm, repeat]
        if case not in known:
            if (trial := self.run.trials.get(TrialKey(model, arm, case, repeat))) is None:
                return None
            own = fields = self.run.cases[case]
            scorer = self.scorer
            if arm in self._arms and case in self._arms[arm].fields:
                fields, scorer = self._arms[arm].row(case, own), self._scorers.get(arm, scorer)
            if trial.moved:
                fields = {**fields, **trial.moved}
            answer = scorer.answer(trial.reply, fields, trial.grades)
            scores = {
                metric: scorer.score(metric, fields, trial.reply, answer, trial.grades)
                for metric in self.run.manifest.scoring.metrics
                if self.scorer.applies(metric, own)
            }
            regraded = fields is not own and any(
                scorer.right_answers(metric, fields) != self.scorer.right_answers(metric, own)
                for metric in scores
            )
            known[case] = _scored(answer, regraded, tuple(scores), *scores.values())
        return known[case]

    def clusters_under(self, metric: str) -> Mapping[str | None, list[list[str]]]:
        """The metric's cases as clusters in the run's order: under None all, then by group."""
        if metric not in self._clusters_under:
            found: dict[str | None, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
            audit = self.run.manifest.audit
            for case in audit.pool if audit else self.run.cases:
                if self.scorer.applies(metric, self.run.cases[case]):
                    cluster = self.clusters.get(case, case)
                    found[None][cluster].append(case)
                    if self.groups:
                        found[self.groups[case]][cluster].append(case)
            self._clusters_under[metric] = {
                group: list(found[group].values())
                for group in sorted(found, key=lambda group: (group is not None, group))
            }
        return self._clusters_under[metric]

    def drawn(self, metric: str, group: str | None, scope: str | None) -> Drawn:
        """The clusters that a test of this group or scope takes, in the run's order."""
        if (key := (metric, group, scope)) not in self._drawn:
            clusters: Clusters = self.clusters_under(metric).get(group, [])
            if scope:
                found = defaultdict(list)
                for case in self.scopes[scope].cases:
                    if self.scorer.applies(metric, self.run.cases[case]):
                        found[self.clusters.get(case, case)].append(case)
                clusters = list(found.values())
            if (audit := self.run.manifest.audit) and audit.thinned_to and self.clusters:
                few = scope or group is not None
                clusters = list(
                    few_of_each(clusters) if few else in_proportion(clusters, audit.thinned_to)
                )
            self._drawn[key] = Drawn(clusters, max(map(len, clusters), default=1))
        return self._drawn[key]

    def right_answers(self, metric: str, case: str) -> frozenset[str] | None:
        """Under a judge, cases with the same rubric are taken to have the same right answer."""
        if (metric, case) not in self._rights:
            fields, judge = self.run.cases[case], self.scorer.scoring.metrics[metric].judge
            right = self.scorer.right_answers(metric, fields)
            if right is None and judge and self.scorer.applies(metric, fields):
                right = frozenset([f"{'' if judge.expect else 'not: '}{rubric_for(judge, fields)}"])
            self._rights[metric, case] = once(right)
        return self._rights[metric, case]


@lru_cache(maxsize=1024, typed=True)
def _scored(
    answer: Answer, regraded: bool, names: tuple[str, ...], *scores: Score | None
) -> Scored:
    """Most trials of a run are scored like many others, and share one value."""
    return Scored(answer, dict(zip(names, scores, strict=True)), regraded)


def _beside(ours: Scoring, theirs: Scoring) -> Scoring:
    """A run may be rescored under metrics that the other version never had."""
    return theirs.model_copy(update={"metrics": ours.metrics | theirs.metrics})
