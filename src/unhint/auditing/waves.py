"""Asking for a comparison's calls: all at once, or in waves until each finding is settled."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from unhint.analysis.estimates import filled, tally
from unhint.analysis.findings import Judgement, cells_of, judge
from unhint.analysis.samples import Cell
from unhint.analysis.scores import ScoredRun
from unhint.core import TrialKey
from unhint.experiment.experiment import Experiment
from unhint.store.run import Comparison

Judgements = Mapping[Cell, Judgement]

MOVED = ("carries", "hurts", "masked")
FIRST_WAVE = 8  # fewer clusters can never be significant
_GROWTH = 0.15  # the most, as a share of what was spent, that a wave can overshoot by
_PAIRS_TO_GIVE_UP = 40


class Waves:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.scored = ScoredRun(experiment.run(), experiment.lacking)
        self.manifest = experiment.manifest
        self._place = {case: place for place, case in enumerate(experiment.cases)}

    def settle(
        self,
        comparisons: Sequence[Comparison],
        pending: Callable[[Judgements], Iterable[Cell]] | None = None,
    ) -> Judgements:
        """Asks until `pending` names no cell that has cases left. By default: no unsettled one."""
        if not self.manifest.stop_early and pending is None:
            self.experiment.ask(self.trials(comparisons))
            return judge(self.scored, comparisons)
        while True:
            judgements = judge(self.scored, comparisons)
            wanted = [
                key
                for cell in (pending or self.unsettled)(judgements)
                for key in self._next_wave(cell, judgements[cell])
                if key not in self.experiment.trials
            ]
            before = len(self.experiment.trials)
            self.experiment.ask(self._interleaved(wanted))
            if len(self.experiment.trials) == before:
                return judgements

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
            for key in self._keys(
                cell, self.scored.clusters_under(cell.metric)[cell.group], clusters
            )
        )

    def unsettled(self, judgements: Judgements) -> list[Cell]:
        return [cell for cell, judgement in judgements.items() if not self.is_settled(judgement)]

    def is_settled(self, judgement: Judgement) -> bool:
        """Whether more cases would be wasted. Findings that rest on rates alone need more."""
        if not self.manifest.stop_early:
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
        most = tally(sample, self.manifest.alpha, filled(True, False)).drop
        least = tally(sample, self.manifest.alpha, filled(False, True)).drop
        near = self.manifest.margin * 0.75
        can_move = least > near or most < -near
        can_hold = -near < least and most < near
        return not (can_move or can_hold) and (decided or most - least > 2 * near)

    def _next_wave(self, cell: Cell, judgement: Judgement) -> Iterable[TrialKey]:
        if not self.manifest.stop_early:
            return self.trials_in([cell], None)
        seen = len(judgement.sample.clusters)
        size = max(FIRST_WAVE - seen, 2, round(seen * _GROWTH))
        return self._keys(cell, judgement.sample.unseen, size)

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
