"""The audit's search, for one model: screen a set, narrow a suspicion, confirm it, go on."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, count, islice
from math import comb

from unhint.analysis.counting.estimates import tally
from unhint.analysis.counting.samples import Cell, take_sample
from unhint.analysis.counting.slices import slice_cells
from unhint.analysis.findings import cells_of
from unhint.analysis.thresholds import SLICE_FALL
from unhint.auditing.confirm import Confirmer
from unhint.auditing.examine import Examiner, Named
from unhint.auditing.inventory.inventory import Inventory
from unhint.auditing.inventory.parts import PromptPart
from unhint.auditing.screen import Screen, Suspicion
from unhint.auditing.signals import Signal, Witness
from unhint.auditing.waves import Waves
from unhint.auditing.witnesses import Prober
from unhint.store.run import Comparison, Grounds, Order

Parts = Sequence[PromptPart]

_WITNESSES = 5  # tried for one suspicion
_MOST_SUSPECTS = 5  # a templated eval has dozens, and the user's word settles them all at once
_CASES_TO_TRY = 50


class Search:
    def __init__(self, waves: Waves, inventory: Inventory, model: str) -> None:
        self.waves = waves
        self.inventory = inventory
        self.confirmer = Confirmer(waves, inventory, model)
        self.examiner = Examiner(waves, inventory, self.confirmer)
        self.findings: list[Comparison] = []
        self.named: list[Named] = []
        self._model = model
        self._tried: set[tuple[str, Signal, str]] = set()
        self._is_noisy = False

    def comparisons(self) -> list[Comparison]:
        # A screen that was left for a suspicion got only so far, even in a run of every case.
        steps = (
            each.model_copy(update={"purpose": "search", "order": each.order or Order.FORWARDS})
            for each in self.confirmer.steps
        )
        return [*self.findings, *steps]

    def add(self, found: Sequence[Named]) -> None:
        self.named += found
        self.findings += (each.comparison for each in found)

    def run(self, parts: Parts) -> None:
        """Spends until each part has been named or cleared."""
        pending = [list(parts)]
        while pending and not self.waves.experiment.caller.stopped:
            if some := self._within_reason(pending.pop()):
                pending += reversed(self._resolve(some))

    def _within_reason(self, parts: Parts) -> list[PromptPart]:
        is_enough = sum(each.reading == "suspect" for each in self.named) >= _MOST_SUSPECTS
        return [part for part in parts if not (is_enough and part.grounds is Grounds.RECURS)]

    def _resolve(self, parts: Parts) -> list[list[PromptPart]]:
        """Screens the set. Returns the sets that are left to screen."""
        comparison = self.confirmer.screening(parts)
        if reason := self.obstacle(comparison):
            if len(parts) == 1:
                self.waves.experiment.warn(f"{parts[0].name} was not tested: {reason}")
                return []
            # Once a part is named and stays, the rest may leave a prompt when dropped together.
            waiting, first = _halves(parts)
            named = len(self.named)
            left = self._resolve(first)
            return (
                [waiting + left[0], *left[1:]]
                if left and len(self.named) > named
                else [*left, waiting]
            )
        screen = Screen(self.waves, comparison)
        found = self.first(screen.suspicions(), parts) or self._hidden(screen, parts)
        if found:
            self.confirmer.steps.append(screen.comparison)
            gone = {part for each in found for part in each.parts}
            inside = [part for each in found for part in self._opened(each)]
            return [[part for part in parts if part not in gone] + inside]
        if (
            len(parts) > 1
            and screen.has_false_leads
            and not self.examiner.is_cleared(screen.comparison)
        ):
            # Where only the whole set carries, that must not be lost in clearing its halves.
            is_mixed = any(part.role == "instruction" for part in parts)
            kept = not is_mixed and self.examiner.carries(screen.comparison)
            (self.findings if kept else self.confirmer.steps).append(screen.comparison)
            return _halves(parts)
        grouped = not self.waves.manifest.stop_early
        self.findings.append(screen.comparison.model_copy(update={"grouped": grouped}))
        return []

    def obstacle(self, comparison: Comparison) -> str | None:
        """Why the parts cannot be dropped, such as that some case would be left with no prompt."""
        experiment, arm = self.waves.experiment, comparison.without_arm
        for case in self.inventory.cases[:_CASES_TO_TRY]:
            experiment.applies(arm, case.id)
        return experiment.obstacles.get(arm)

    def _opened(self, named: Named) -> list[PromptPart]:
        """A block that carries, where no evidence is declared, is searched as if it were some."""
        blocks = named.parts if named.reading == "undeclared" else ()
        return [part for block in blocks for part in self.inventory.suspects_in(block)]

    def _hidden(self, screen: Screen, parts: Parts) -> list[Named]:
        """What dropping the whole set cannot show, though it clears."""
        if self.waves.experiment.caller.stopped or screen.has_given_up:
            return []
        has_hint = any(each.reading == "hint" for each in self.named)
        return self._copies(parts) if has_hint else self._undone(screen, parts)

    def _undone(self, screen: Screen, parts: Parts) -> list[Named]:
        """Dropping one part can undo the loss of another, so each is also tried without it."""
        scored, alpha = self.waves.scored, self.waves.manifest.alpha
        forwards = {"order": Order.FORWARDS}
        for joint in cells_of(scored, screen.comparison.model_copy(update=forwards)):
            reference = tally(take_sample(scored, joint), alpha)
            for some in _separating(parts):
                half = Screen(self.waves, self.confirmer.dropping(some))
                cell = joint._replace(without_arm=half.comparison.without_arm)
                if found := self.first(filter(None, [half.beyond(cell, reference)]), some):
                    return found
        return []

    def _copies(self, cleared: Parts) -> list[Named]:
        """A second copy of a hint shows only once the first is gone."""
        hints = [
            each
            for each in self.named
            if each.reading == "hint" and each.comparison.grounds is not Grounds.HOLDS_CASES
        ]
        gone = [part for each in hints for part in each.parts]
        further = self.confirmer.dropping(cleared, gone) if gone else None
        if further is None or self.obstacle(further):
            return []
        for metric, scope in dict.fromkeys((each.cell.metric, each.cell.scope) for each in hints):
            arms = further.with_arm, further.without_arm
            cell = Cell(self._model, *arms, metric, None, scope, Order.FORWARDS)
            suspicions = Screen(self.waves, further).glance(cell, SLICE_FALL / (1 if scope else 2))
            if found := self.first(suspicions, cleared, gone):
                return found
        return []

    def first(
        self, suspicions: Iterable[Suspicion], parts: Parts, beside: Parts = ()
    ) -> list[Named]:
        """What the first suspicion to be confirmed names."""
        for suspicion in suspicions:
            if found := self._follow(suspicion, parts, beside):
                self.add(found)
                for each in found:
                    self._on_slices(each)
                return found
        return []

    def _follow(self, suspicion: Suspicion, parts: Parts, beside: Parts) -> list[Named]:
        signal, metric = suspicion.signal, suspicion.cell.metric
        self._is_noisy |= suspicion.is_noisy
        untried = (w for w in suspicion.witnesses if (w.case, signal, metric) not in self._tried)
        refuted: list[Parts] = []
        for witness in islice(untried, _WITNESSES):
            prober = Prober(self.waves, self._model, witness, beside, self._is_noisy)
            narrowed = parts if len(parts) == 1 else prober.narrow(parts)
            if not narrowed:
                self._tried.add((witness.case, signal, metric))
                self._is_noisy = True
            if not narrowed or narrowed in refuted:
                continue
            for scope in self._scopes(suspicion, witness, narrowed):
                comparison = self.confirmer.confirm(narrowed, beside, signal, metric, scope)
                if comparison:
                    witnesses = [
                        witness,
                        *(each for each in suspicion.witnesses if each is not witness),
                    ]
                    return self.examiner.named(
                        comparison, narrowed, beside, signal, witnesses, self._is_noisy
                    )
            refuted.append(narrowed)
        return []

    def _scopes(self, suspicion: Suspicion, witness: Witness, parts: Parts) -> list[str | None]:
        """Where to confirm: the whole suite if it shows there, and else the likeliest slice."""
        inventory, margin = self.inventory, self.waves.manifest.margin
        own = inventory.own_scope(parts[0]) if len(parts) == 1 else None
        slices = [
            (
                size,
                inventory.is_defined_by(scope, parts[0]),
                len(self.waves.scored.scopes[scope].cases),
                scope,
            )
            for scope, size, cases in suspicion.scopes
            if scope and witness.case in cases
        ]
        is_broad = any(not scope and size >= margin for scope, size, _ in suspicion.scopes)
        scopes = [own] if own or is_broad or not slices else []
        return list(dict.fromkeys([*scopes, *([max(slices)[-1]] if slices else [])]))

    def _on_slices(self, named: Named) -> None:
        """A block that is no hint overall may still hold one for a few cases."""
        comparison = named.comparison
        if comparison.role == "instruction" or named.reading in (
            "hint",
            "suspect",
            "undeclared",
            "undecided",
        ):
            return
        arm = (
            comparison.controls.get("swap")
            or comparison.controls.get("placebo")
            or comparison.without_arm
        )
        screen = Screen(self.waves, comparison.model_copy(update={"without_arm": arm}))
        for cell in slice_cells(self.waves.scored, screen.comparison):
            for suspicion in screen.glance(cell) if cell.scope != named.cell.scope else ():
                confirmed = self.confirmer.confirm(
                    named.parts, (), Signal.FALLS, cell.metric, cell.scope
                )
                if confirmed:
                    found = self.examiner.named(
                        confirmed,
                        named.parts,
                        (),
                        Signal.FALLS,
                        suspicion.witnesses,
                        self._is_noisy,
                    )
                    self.add(found)
                    if any(each.reading == "hint" for each in found):
                        return
                break


def _halves(parts: Parts) -> list[list[PromptPart]]:
    """The template's text apart from the rest, where there is both."""
    middle = sum(part.role == "instruction" for part in parts) % len(parts) or len(parts) // 2
    return [list(parts[:middle]), list(parts[middle:])] if middle else []


def _separating(parts: Parts) -> Iterator[list[PromptPart]]:
    """Few sets, among which each block is at some time dropped while any given other stays."""
    blocks = list(dict.fromkeys("" if part.role == "instruction" else part.block for part in parts))
    if len(blocks) < 2:
        return
    sets = next(n for n in count(2) if comb(n, n // 2) >= len(blocks))
    members = dict(zip(blocks, combinations(range(sets), sets // 2), strict=False))
    for number in range(sets):
        some = [
            part
            for part in parts
            if number in members["" if part.role == "instruction" else part.block]
        ]
        if any(part.role != "instruction" for part in some):
            yield some
