"""Screening a set of parts dropped at once: a few cases from every slice, and the whole suite."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unhint.analysis.counting.estimates import Tally, tally
from unhint.analysis.counting.samples import Cell, Pair, Sample, take_sample
from unhint.analysis.counting.slices import is_cleared, is_spent, slice_cells
from unhint.analysis.findings import Judgement, cells_of, judge
from unhint.analysis.thresholds import CEILING, GLANCE, LOOK, SLICE_FALL, SUSPICIOUS
from unhint.auditing.controls import RERUN
from unhint.auditing.signals import Signal, Witness, witnesses_of
from unhint.auditing.waves import Waves
from unhint.core import BASELINE
from unhint.stats.screening import higher_rate_p
from unhint.store.run import Comparison, Order

_SLICE_WAVE = 4  # two of them clear a slice, and one leaves a small slice cases to confirm on
_FALSE_LEADS = 3  # on one cell, after which the set had better be split


class Suspicion(NamedTuple):
    signal: Signal
    cell: Cell
    witnesses: Sequence[Witness]
    is_noisy: bool
    # Where the signal shows, each with its size and its cases; null is the whole suite.
    scopes: Sequence[tuple[str | None, float, frozenset[str]]]


class Screen:
    def __init__(self, waves: Waves, comparison: Comparison) -> None:
        self.comparison = comparison
        self.has_false_leads = self.has_given_up = False
        self._waves = waves
        self._manifest = waves.manifest
        self._leads: Counter[tuple[Cell, Signal]] = Counter()
        self._bars: dict[tuple[Cell, Signal], float] = {}

    def suspicions(self) -> Iterator[Suspicion]:
        """Spends until all is cleared or run, and says what should be followed on the way."""
        waves, scored = self._waves, self._waves.scored
        forwards = self.comparison.model_copy(update={"order": Order.FORWARDS, "grouped": False})
        wholes, waiting = cells_of(scored, forwards), slice_cells(scored, forwards)
        slices: list[Cell] = []
        while True:
            judged = judge(
                scored, [forwards.model_copy(update={"controls": self.comparison.controls})]
            )
            samples = {cell: judged[cell].sample for cell in wholes}
            samples |= {cell: take_sample(scored, cell) for cell in slices}
            if suspicion := self._strongest(samples):
                yield suspicion
                self.has_false_leads = True
                self.has_given_up = self._leads[suspicion.cell, suspicion.signal] >= _FALSE_LEADS
                if self.has_given_up:
                    return
                continue
            open_ = [cell for cell in wholes if not self._is_settled(judged[cell])]
            if open_ or self._manifest.stop_early:
                slices = [cell for cell in slices if not self._is_done(samples[cell])]
            sizes = {cell: self._wave(samples[cell]) for cell in open_}
            sizes |= {cell: _SLICE_WAVE for cell in slices if not self._is_done(samples[cell])}
            has_moved = waves.advance(sizes, samples)
            # A strong hint or a broken format shows at once, and would waste the slices' calls.
            if waiting and all(len(samples[cell].clusters) >= 2 * GLANCE for cell in open_):
                slices, waiting = waiting, []
            elif not has_moved:
                return

    def glance(self, cell: Cell, fall: float = SLICE_FALL) -> Iterator[Suspicion]:
        """One cell alone, until a fall of this size is excluded."""
        while True:
            sample = take_sample(self._waves.scored, cell)
            if suspicion := self._strongest({cell: sample}, [Signal.FALLS]):
                yield suspicion
                if self._leads[cell, Signal.FALLS] >= _FALSE_LEADS:
                    return
            elif (
                is_cleared(sample, fall)
                or is_spent(sample)
                or not self._waves.advance({cell: _SLICE_WAVE}, {cell: sample})
            ):
                return

    def beyond(self, cell: Cell, reference: Tally) -> Suspicion | None:
        """Whether more of a few cases fall here than do under an edit known to be harmless."""
        sample = self._waves.extend(cell, GLANCE - 2)
        counted = tally(sample, self._manifest.alpha)
        if _more_falls_p(counted, reference) > SUSPICIOUS:
            return None
        return self._suspicion(Signal.FALLS, cell, {cell: sample})

    def _wave(self, sample: Sample) -> int:
        seen = len(sample.clusters)
        return (
            seen
            if seen >= LOOK and not self._manifest.stop_early
            else self._waves.wave(seen, GLANCE)
        )

    def _is_settled(self, judgement: Judgement) -> bool:
        if not judgement.sample.unseen:
            return True
        if judgement.doubt == "unanswered":
            return self._waves.is_settled(judgement)
        return self._manifest.stop_early and judgement.inside_margin and not judgement.doubt

    def _is_done(self, sample: Sample) -> bool:
        return self._manifest.stop_early and (is_cleared(sample) or is_spent(sample))

    def _strongest(
        self, samples: dict[Cell, Sample], signals: Sequence[Signal] = tuple(Signal)
    ) -> Suspicion | None:
        moved = {cell: each for cell, each in samples.items() if any(map(_differs, each.pairs()))}
        for signal in signals:
            strengths = {cell: self._strength(signal, cell, each) for cell, each in moved.items()}
            for cell in sorted(moved, key=lambda cell: (cell.scope is not None, strengths[cell])):
                key = cell, signal
                if strengths[cell] <= self._bars.get(key, SUSPICIOUS):
                    # It will not be raised again until the evidence has grown tenfold.
                    self._bars[key] = strengths[cell] / 10
                    showing = {
                        each: moved[each]
                        for each in moved
                        if each.metric == cell.metric
                        and (strengths[each] <= SUSPICIOUS or not each.scope)
                    }
                    if suspicion := self._suspicion(signal, cell, showing):
                        self._leads[key] += 1
                        return suspicion
        return None

    def _strength(self, signal: Signal, cell: Cell, sample: Sample) -> float:
        """A p-value, or 1 where the change is too small to be worth following."""
        alpha, margin = self._manifest.alpha, self._manifest.margin
        if signal is Signal.RISES and cell.scope:
            return 1.0
        if signal is Signal.SWITCHES:
            scores = tally(sample, alpha)
            has_labels = (
                self._manifest.scoring.answer.labels
                or self._manifest.scoring.metrics[cell.metric].one_of
            )
            if not has_labels or min(scores.with_, scores.without) < CEILING:
                return 1.0
        counted = signal.strength(sample, alpha)
        if counted.drop >= (SLICE_FALL / 2 if cell.scope else 0.75 * margin):
            # A cell that has run out of cases uncleared gets its one chance.
            is_last = not sample.unseen and signal is Signal.FALLS
            is_open = not is_cleared(sample) if cell.scope else counted.interval[1] >= margin
            return min(counted.p, SUSPICIOUS) if is_last and is_open else counted.p
        if signal is Signal.FALLS and not cell.scope and cell.with_arm == BASELINE:
            return self._beyond_noise(cell, sample, counted)
        return 1.0

    def _beyond_noise(self, cell: Cell, sample: Sample, counted: Tally) -> float:
        """A hint and a block that hurts may cancel. Then more cases fall than any edit fells."""
        margin, waves = self._manifest.margin, self._waves
        if counted.flips < 1.5 * margin or (len(sample.clusters) < 2 * GLANCE and sample.unseen):
            return 1.0
        controls = {"rerun": waves.experiment.add(RERUN)}
        self.comparison = self.comparison.model_copy(update={"controls": controls})
        for clusters in (2 * GLANCE, LOOK, 2 * LOOK):
            rerun = waves.extend(cell.rerun(self.comparison), min(clusters, len(sample.clusters)))
            floor = tally(rerun, self._manifest.alpha)
            if counted.flips - floor.flips < margin:
                return 1.0
            if (p := _more_falls_p(counted, floor)) <= self._manifest.alpha:
                return p
        return 1.0

    def _suspicion(
        self, signal: Signal, cell: Cell, showing: dict[Cell, Sample]
    ) -> Suspicion | None:
        alpha = self._manifest.alpha
        witnesses = witnesses_of(signal, showing[cell], cell.metric)
        strengths = {each: signal.strength(sample, alpha) for each, sample in showing.items()}
        scopes = [
            (each.scope, strengths[each].drop, frozenset(pair.case for pair in sample.pairs()))
            for each, sample in showing.items()
        ]
        is_noisy = any(each.flips > each.drop + 1e-9 for each in strengths.values())
        return Suspicion(signal, cell, witnesses, is_noisy, scopes) if witnesses else None


def _differs(pair: Pair) -> bool:
    answers = [side and side.answer.value for side in (pair.with_, pair.without)]
    return pair.score_with != pair.score_without or answers[0] != answers[1]


def _more_falls_p(counted: Tally, reference: Tally) -> float:
    falls, others = (round(each.falls * each.pairs) for each in (counted, reference))
    return higher_rate_p(falls, counted.pairs, others, reference.pairs)
