"""Asking for a comparison's calls: all at once, or in waves until each finding is settled."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from unhint.analysis.counting.estimates import filled, tally
from unhint.analysis.counting.samples import Cell, Sample, drawn, take_sample
from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.findings import Judgement, cells_of, judge
from unhint.analysis.thresholds import FEWEST_CASES
from unhint.auditing.answers import RightAnswers
from unhint.core import TrialKey
from unhint.experiment.experiment import Experiment
from unhint.store.run import Comparison, Order

Judgements = Mapping[Cell, Judgement]

MOVED = ("carries", "hurts", "masked")
_GROWTH = 0.15  # the most, as a share of what was spent, that a wave can overshoot by
_PAIRS_TO_GIVE_UP = 40


class Waves:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.scored = ScoredRun(experiment.run(), experiment.lacking)
        self.manifest = experiment.manifest
        self._place = {case: place for place, case in enumerate(experiment.cases)}
        self._steered: set[tuple[str, str]] = set()  # by model, the clusters

    @cached_property
    def rights(self) -> RightAnswers:
        audit = self.manifest.audit
        return RightAnswers(self.scored, audit.pool if audit else list(self.experiment.cases))

    def settle(
        self,
        comparisons: Sequence[Comparison],
        pending: Callable[[Judgements], Iterable[Cell]] | None = None,
        first: int = FEWEST_CASES,
    ) -> Judgements:
        """Spends until `pending` names no cell that has cases left. By default: no open one."""
        cells = [cell for each in comparisons for cell in cells_of(self.scored, each)]
        if pending is None and all(cell.order is Order.ALL for cell in cells):
            self.experiment.ask(self.trials(comparisons))
            return judge(self.scored, comparisons)
        while True:
            judgements = judge(self.scored, comparisons)
            samples = {
                cell: judgements[cell].sample for cell in (pending or self.unsettled)(judgements)
            }
            sizes = {cell: self.wave(len(each.clusters), first) for cell, each in samples.items()}
            if not self.advance(sizes, samples):
                return judgements

    def until(
        self,
        comparison: Comparison,
        is_known: Callable[[Judgement], bool],
        most: int | None = None,
        first: int = FEWEST_CASES,
    ) -> Judgement:
        """Spends on the lead: all its cases or, where it may stop early, up to `most` clusters."""
        lead = cells_of(self.scored, comparison)[0]

        def pending(judgements: Judgements) -> list[Cell]:
            sample = judgements[lead].sample
            if not sample.anytime:
                return self.unsettled({lead: judgements[lead]})
            is_over = most is not None and len(sample.clusters) >= most
            return [] if is_over or (sample.clusters and is_known(judgements[lead])) else [lead]

        return self.settle([comparison], pending, first)[lead]

    def extend(self, cell: Cell, clusters: int) -> Sample:
        """Spends until the cell has so many clusters, or all that there are."""
        while True:
            sample = take_sample(self.scored, cell)
            missing = clusters - len(sample.clusters)
            if missing <= 0 or not self.advance({cell: missing}, {cell: sample}):
                return sample

    def advance(self, sizes: Mapping[Cell, int], samples: Mapping[Cell, Sample]) -> bool:
        """Spends on one wave: so many more clusters for each cell. False if it learnt nothing."""
        experiment = self.experiment

        def known() -> int:
            return len(experiment.trials) + sum(map(len, experiment.lacking.values()))

        before, wanted = known(), list[TrialKey]()
        for cell, size in sizes.items():
            if cell.order is Order.ALL:
                wanted += self.trials_in([cell], None)
            else:
                wanted += (keys := list(self._keys(cell, samples[cell].unseen, size)))
                self.steer(cell.model, (key.case for key in keys if cell.order is Order.FORWARDS))
        experiment.ask(self._interleaved(wanted))
        return known() > before

    @staticmethod
    def wave(seen: int, first: int) -> int:
        return max(first - seen, 2, round(seen * _GROWTH))

    def steer(self, model: str, cases: Iterable[str]) -> None:
        """Notes that these cases' replies may decide what is tested next."""
        self._steered.update((model, self.scored.clusters.get(case, case)) for case in cases)

    def has_steered(self, model: str, case: str) -> bool:
        return (model, self.scored.clusters.get(case, case)) in self._steered

    def trials(
        self, comparisons: Sequence[Comparison], clusters: int | None = None
    ) -> list[TrialKey]:
        """Every trial of the comparisons, or those of each cell's first few clusters."""
        cells = (cell for each in comparisons for cell in cells_of(self.scored, each))
        return self.trials_in([cell for cell in cells if clusters or cell.group is None], clusters)

    def trials_in(self, cells: Iterable[Cell], clusters: int | None) -> list[TrialKey]:
        return self._interleaved(
            key
            for cell in cells
            for key in self._keys(cell, drawn(self.scored, cell).clusters, clusters)
        )

    def unsettled(self, judgements: Judgements) -> list[Cell]:
        return [cell for cell, judgement in judgements.items() if not self.is_settled(judgement)]

    def is_settled(self, judgement: Judgement) -> bool:
        """Whether more cases would be wasted. Findings that rest on rates alone need more."""
        if not judgement.sample.anytime:
            return all(pair.with_ and pair.without for pair in judgement.sample.pairs())
        decided = judgement.answered_finding in ("carries", "hurts") or judgement.inside_margin
        if judgement.doubt == "unanswered":
            return self._is_hopeless(judgement, decided)
        return decided and not judgement.doubt

    def _is_hopeless(self, judgement: Judgement, decided: bool) -> bool:
        """Whether so many calls go unanswered that no number of cases would lift the doubt."""
        sample = judgement.sample
        asked = sum(map(len, sample.clusters))
        with_ = sum(pair.score_with is not None for pair in sample.pairs())
        if 4 * judgement.tally.pairs <= with_ and (not with_ or 4 * with_ >= 3 * asked):
            return True  # nothing is answered, or the edit has broken the format of the replies
        if asked < _PAIRS_TO_GIVE_UP:
            return False
        most = tally(sample, self.manifest.alpha, filled(1, 0)).drop
        least = tally(sample, self.manifest.alpha, filled(0, 1)).drop
        near = self.manifest.margin * 0.75
        can_move = least > near or most < -near
        can_hold = -near < least and most < near
        return not (can_move or can_hold) and (decided or most - least > 2 * near)

    def _keys(
        self, cell: Cell, clusters: Iterable[Sequence[str]], count: int | None
    ) -> Iterator[TrialKey]:
        arms = (cell.with_arm, cell.without_arm)
        by_cluster = (
            [key for case in cases for key in self.experiment.paired(cell.model, arms, case)]
            for cases in clusters
        )
        return (key for keys in islice(filter(None, by_cluster), count) for key in keys)

    def _interleaved(self, wanted: Iterable[TrialKey]) -> list[TrialKey]:
        """Case by case, so that drift in a provider, or a stop, falls on all arms alike."""
        return sorted(dict.fromkeys(wanted), key=lambda key: self._place[key.case])
