"""The audit's search for the blocks that carry a score, for one model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from math import comb
from typing import NamedTuple

from unhint.analysis.estimates import Tally
from unhint.analysis.findings import MANY_FLIPS, Judgement, judge, rerun_tally
from unhint.analysis.samples import Cell
from unhint.auditing.controls import with_rerun
from unhint.auditing.spot_checks import needs_own_test
from unhint.auditing.waves import MOVED, Judgements, Waves
from unhint.auditing.witnesses import Witness, smallest, together, vote, witnesses_of
from unhint.core import TrialKey
from unhint.experiment.operations import dropping
from unhint.results.effects import Role
from unhint.stats.intervals import wilson
from unhint.store.run import Comparison

MOST_WITNESSES = 21
SIDE_CHECK_CLUSTERS = 64  # evidence and instructions are never hints, so they get a short look

# Alpha is divided beforehand among every comparison that the search could come to make, so the
# error rate holds however the data steer it.
_ALL_CANDIDATES, _SINGLES, _OTHER_SETS, _SIDE_CHECKS = 0.4, 0.3, 0.15, 0.15
_ADDS_UP = 0.7  # of a set's drop: its blocks then act apart, and are no stand-ins
_CASES_TO_TRY = 50


class _Lead(NamedTuple):
    """The metric and group on which a set of blocks was seen to move the score."""

    cell: Cell
    judgement: Judgement

    def on(self, comparison: Comparison) -> Cell:
        return self.cell._replace(with_arm=comparison.with_arm, without_arm=comparison.without_arm)


class Search:
    def __init__(self, waves: Waves, model: str, candidates: Sequence[str]) -> None:
        self.waves = waves
        self.model = model
        self.candidates = list(candidates)
        self._made: list[Comparison] = []
        self._experiment = waves.experiment

    def findings(self) -> list[Comparison]:
        """Runs the search, and returns its findings together with the steps that led to them."""
        self._find(self.candidates)
        return self._made

    def _find(self, blocks: Sequence[str]) -> list[Judgements]:
        """Clears the blocks together, or narrows to those that matter. Returns what it found."""
        if not blocks:
            return []
        whole = self.comparison(blocks)
        if len(blocks) > 1 and obstacle(self.waves, whole):
            return self._one_by_one(blocks)
        if len(blocks) == 1:
            return [self._report(whole)]
        judgements = self.waves.settle([whole], self._until_moved)
        if lead := _lead_in(judgements):
            parts = self._narrow(list(blocks), lead)
        else:
            whole = with_rerun(self.waves, whole, judgements)
            judgements = judge(self.waves.scored, [whole])
            noise = {cell: rerun_tally(self.waves.scored, whole, cell) for cell in judgements}
            if not self.waves.manifest.evidence or any(
                _needs_a_closer_look(judgements[cell], noise[cell]) for cell in judgements
            ):
                # With no evidence declared, the whole set is the task itself, and clears nothing.
                return self._instead_of(whole, self._one_by_one(blocks))
            parts = [[name] for name in blocks if self._was_hidden(name, judgements)]
        if parts in ([], [list(blocks)]):
            return [self._report(whole)]
        found = [self._report(self.comparison(part)) for part in parts]
        found += self._find([name for name in blocks if not any(name in part for part in parts)])
        if not any(map(_lead_in, found)):
            # The narrowing went astray, and the whole set is still the best that is known.
            return [*found, self._report(whole)]
        return self._instead_of(whole, found)

    def side_checks(self, evidence: Sequence[str], instructions: Sequence[str]) -> list[Comparison]:
        """Does the declared evidence matter at all, and does the task's own wording?"""
        checks: list[tuple[Sequence[str], Role]] = [(evidence, "evidence")] if evidence else []
        checks += [([name], "instruction") for name in instructions]
        made = []
        for blocks, role in checks:
            settings = {
                "role": role,
                "grouped": False,
                "share": self._own(_SIDE_CHECKS / len(checks)),
            }
            comparison = self._dropping(blocks).model_copy(update=settings)
            if not self._experiment.caller.stopped and self._can_test(comparison):
                self.waves.settle([comparison], self._briefly)
                made.append(comparison)
        return made

    def comparison(self, blocks: Sequence[str]) -> Comparison:
        size, total = len(blocks), len(self.candidates)
        if size == total:
            share = _ALL_CANDIDATES if total > 1 else 1 - _SIDE_CHECKS
        elif size == 1:
            share = _SINGLES / total
        else:
            share = _OTHER_SETS / (total - 2) / comb(total, size)
        ordered = [name for name in self.candidates if name in blocks]
        return self._dropping(ordered).model_copy(update={"share": self._own(share)})

    def _own(self, share: float) -> float:
        return share / len(self.waves.manifest.models)

    def _dropping(self, blocks: Sequence[str]) -> Comparison:
        arm = self._experiment.add(dropping(blocks))
        return Comparison(model=self.model, blocks=tuple(blocks), without_arm=arm)

    def _can_test(self, comparison: Comparison) -> bool:
        if reason := obstacle(self.waves, comparison):
            self._experiment.warn(f"{' + '.join(comparison.blocks)} was not tested: {reason}")
        return not reason

    def _report(self, comparison: Comparison) -> Judgements:
        if not self._can_test(comparison):
            return {}
        self._made.append(comparison)
        return self.waves.settle([comparison])

    def _instead_of(self, whole: Comparison, found: list[Judgements]) -> list[Judgements]:
        self._made.append(whole.model_copy(update={"purpose": "search"}))
        return found

    def _was_hidden(self, name: str, together: Judgements) -> bool:
        alone = self.comparison([name])
        if not needs_own_test(self.waves, alone, together):
            return False
        return _lead_in(self.waves.settle([alone], self._until_moved)) is not None

    def _one_by_one(self, blocks: Sequence[str]) -> list[Judgements]:
        return [found for name in blocks for found in self._find([name])]

    def _until_moved(self, judgements: Judgements) -> list[Cell]:
        unsettled = self.waves.unsettled(judgements)
        moved = any(
            judgements[cell].finding in MOVED for cell in judgements if cell not in unsettled
        )
        return [] if moved else unsettled

    def _briefly(self, judgements: Judgements) -> list[Cell]:
        return [
            cell
            for cell in self._until_moved(judgements)
            if not self.waves.manifest.stop_early or self._is_worth_more(judgements[cell])
        ]

    def _is_worth_more(self, judgement: Judgement) -> bool:
        """Large clusters are dear, so a score that has not moved gets more only if it may hold."""
        counted, sample, margin = judgement.tally, judgement.sample, self.waves.manifest.margin
        room = SIDE_CHECK_CLUSTERS - len(sample.clusters)
        if room <= 0 or counted.pairs < SIDE_CHECK_CLUSTERS or abs(counted.drop) >= margin:
            return room > 0
        repeats = self.waves.manifest.repeats
        quiet = Counter((0, len(cases) * repeats) for cases in sample.unseen[:room])
        at_best = replace(counted, clusters=quiet + Counter(counted.clusters))
        return max(map(abs, at_best.interval)) < margin

    def _test(self, comparison: Comparison, lead: _Lead, worth_it: float = -1.0) -> Judgement:
        """Settles the lead's metric and group alone, while the change seen is `worth_it`."""
        cell = lead.on(comparison)

        def pending(judgements: Judgements) -> list[Cell]:
            counted = judgements[cell].tally
            sign = -1 if lead.judgement.finding == "hurts" else 1
            too_small = counted.pairs and sign * counted.drop < worth_it
            return [] if too_small else self.waves.unsettled({cell: judgements[cell]})

        return self.waves.settle([comparison], pending)[cell]

    def _narrow(self, blocks: list[str], lead: _Lead) -> list[list[str]]:
        """The sets to report. A set has several blocks where each stands in for the others."""
        found = self._smallest(blocks, witnesses_of(*lead), [])
        joint = self._test(self.comparison(found), lead)
        while rest := [name for name in blocks if name not in found]:
            # A copy of the hint that only some cases have shows once the first copy is gone.
            first_gone = {"with_arm": self.comparison(found).without_arm}
            further = self.comparison(blocks).model_copy(update=first_gone)
            left = self._test(further, lead, worth_it=self.waves.manifest.margin)
            if left.finding != lead.judgement.finding:
                break
            found += self._smallest(rest, witnesses_of(lead.on(further), left), found)
            joint = self._test(self.comparison(found), lead)
        found = [name for name in blocks if name in found]
        if len(found) == 1 or joint.finding != lead.judgement.finding:
            return [found]
        alone = {name: self._test(self.comparison([name]), lead) for name in found}
        moving = [name for name in found if alone[name].finding == joint.finding]
        explained = sum(abs(alone[name].tally.drop) for name in moving)
        if moving and explained >= _ADDS_UP * abs(joint.tally.drop):
            return [[name] for name in moving]
        sizes = {name: each.tally.pairs and abs(each.tally.drop) for name, each in alone.items()}
        for name in sorted(found, key=sizes.__getitem__):
            if len(found) > 1 and self._adds_nothing(name, found, lead, joint):
                found.remove(name)
        return [found]

    def _adds_nothing(self, name: str, found: list[str], lead: _Lead, joint: Judgement) -> bool:
        """Noisy witnesses can put a bystander in a set, and `export` would remove it too."""
        others = self.comparison([other for other in found if other != name])
        last = self.comparison(found).model_copy(update={"with_arm": others.without_arm})
        added = self._test(last, lead)
        if (
            self._experiment.caller.stopped
            or not added.tally.pairs
            or added.finding == joint.finding
        ):
            return False
        return abs(added.tally.drop) < (1 - _ADDS_UP) * abs(joint.tally.drop)

    def _smallest(self, blocks: list[str], witnesses: list[Witness], gone: list[str]) -> list[str]:
        lead = 3 if self._experiment.is_deterministic(self.model) else 4

        def flips(dropped: Sequence[str]) -> bool:
            arm = self.comparison(dropped).without_arm
            ballots = [(TrialKey(self.model, arm, each.case, 0), each) for each in witnesses]
            return vote(self.waves, ballots[:MOST_WITNESSES], lead)

        done = together(self.waves, [lambda: smallest(blocks, flips, gone)])
        return list(done[0] if done else blocks)


def obstacle(waves: Waves, comparison: Comparison) -> str | None:
    """Why the blocks cannot be dropped, such as that some case would be left with no prompt."""
    experiment, arm = waves.experiment, comparison.without_arm
    editable = (case for case in experiment.cases if experiment.applies(arm, case))
    found = list(islice(editable, _CASES_TO_TRY))
    return experiment.obstacles.get(arm, None if found else "no case here has it")


def _lead_in(judgements: Judgements) -> _Lead | None:
    moved = [_Lead(*item) for item in judgements.items() if item[1].finding in MOVED]
    return min(
        moved,
        key=lambda lead: (MOVED.index(lead.judgement.finding), lead.judgement.p_adjusted),
        default=None,
    )


def _needs_a_closer_look(judgement: Judgement, rerun: Tally | None) -> bool:
    """Two blocks' effects may cancel, or one block's removal may have spoilt the replies."""
    spoilt = sum(
        pair.score_with is not None and pair.score_without is None
        for pair in judgement.sample.pairs()
    )
    pairs = judgement.tally.pairs
    if judgement.doubt == "unanswered" and spoilt > pairs:
        return True
    # A share of flips that only just passes the bar is most likely noise.
    if not pairs or wilson(round(judgement.tally.flips * pairs), pairs)[0] <= MANY_FLIPS:
        return False
    # Noise hides flips as well as adding them, so half of what makes `unstable` is enough here.
    return judgement.tally.flips - (rerun.flips if rerun else 0) > MANY_FLIPS / 2
