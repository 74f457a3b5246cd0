"""Testing one suspicion by itself, on cases that played no part in raising it."""

from collections.abc import Iterator, Sequence
from itertools import count
from math import comb

from unhint.analysis.counting.samples import Cell
from unhint.analysis.findings import Judgement, cells_of, judge
from unhint.analysis.readings import tolerance
from unhint.analysis.thresholds import (
    CORRECTED,
    FEWEST_CASES,
    FRESH,
    GLANCE,
    LOOK,
    PLANNED,
    RUN_WHOLE,
    SETS,
)
from unhint.auditing.inventory.inventory import Inventory
from unhint.auditing.inventory.parts import PromptPart, without
from unhint.auditing.signals import Signal
from unhint.auditing.waves import MOVED, Waves
from unhint.core import BASELINE
from unhint.store.run import Comparison, Lead, Order, Test

_FEWEST_TO_SPARE = FEWEST_CASES + 4


class Confirmer:
    """One model's confirmations, and the α that they have used."""

    def __init__(self, waves: Waves, inventory: Inventory, model: str) -> None:
        self.model = model
        self.steps: list[Comparison] = []
        self._waves = waves
        self._inventory = inventory
        self._models = len(waves.manifest.models)
        self._failed = 0
        self._screens = count(1)
        self._begun: dict[tuple[str, str, str | None], list[Comparison]] = {}

    def dropping(
        self, parts: Sequence[PromptPart], beside: Sequence[PromptPart] = (), **settings: object
    ) -> Comparison:
        add, roles = self._waves.experiment.add, {part.role for part in parts}
        return Comparison.model_validate(
            {
                "model": self.model,
                "blocks": tuple(dict.fromkeys(part.block for part in parts)),
                "with_arm": add(without(beside)) if beside else BASELINE,
                "without_arm": add(without(parts, beside)),
                "role": roles.pop() if len(roles) == 1 else "candidate",
                "parts": tuple(part.name for part in parts),
                "grouped": False,
            }
            | settings
        )

    def screening(self, parts: Sequence[PromptPart]) -> Comparison:
        number = next(self._screens)
        names = (f"sentences in {part.block}" if part.grounds else part.block for part in parts)
        is_template = all(part.role == "instruction" for part in parts)
        return self.dropping(
            parts,
            blocks=tuple(dict.fromkeys(names)),
            role="instruction" if is_template else "candidate",
            test=Test.SCREEN,
            share=SETS / (number * (number + 1)) / self._models,
        )

    def confirm(
        self,
        parts: Sequence[PromptPart],
        beside: Sequence[PromptPart],
        signal: Signal,
        metric: str,
        scope: str | None,
    ) -> Comparison | None:
        """The comparison, if it shows what was suspected. A second try goes on with the first."""
        key = without(parts, beside).name, metric, scope
        is_patient = key in self._begun
        tried = self._begun.setdefault(key, [])
        for comparison in self._attempts(parts, beside, metric, scope, tried):
            judgement = self._settle(comparison, signal, is_patient)
            if judgement.finding in MOVED or self._is_spoilt(judgement):
                if comparison in self.steps:
                    self.steps.remove(comparison)
                return comparison
            if comparison not in self.steps:
                self._failed += 1
                self.steps.append(comparison)
            if comparison.test is Test.LOOK and not self._is_futile(
                comparison, judgement, signal, False
            ):
                self.steps.remove(comparison)
                return comparison
            if judgement.sample.unseen or self._is_futile(
                comparison, judgement, signal, is_patient
            ):
                break
        return None

    def planned(self, metric: str, scope: str | None, tests: int, **rest: object) -> Lead:
        """For one of four kinds of test that no reply has steered, each of so many `tests`."""
        share = PLANNED / 4 / tests / len(self._waves.manifest.scoring.metrics) / self._models
        return Lead.model_validate({"metric": metric, "scope": scope, "share": share, **rest})

    def lead_of(self, comparison: Comparison) -> tuple[Cell, Judgement]:
        cell = cells_of(self._waves.scored, comparison)[0]
        return cell, judge(self._waves.scored, [comparison])[cell]

    def _attempts(
        self,
        parts: Sequence[PromptPart],
        beside: Sequence[PromptPart],
        metric: str,
        scope: str | None,
        tried: list[Comparison],
    ) -> Iterator[Comparison]:
        """On fresh cases while there are enough; then on all, corrected for the choice."""
        yield from list(tried)
        waves, is_look = self._waves, all(part.role == "instruction" for part in parts)
        settings = {
            "test": Test.LOOK if is_look else Test.EFFECT,
            "grounds": parts[0].grounds if len(parts) == 1 else None,
        }
        clusters = waves.scored.drawn(metric, None, scope).clusters
        may_stop = waves.manifest.stop_early or is_look
        if not tried and may_stop:
            used = {cases[0] for cases in clusters if waves.has_steered(self.model, cases[0])}
            having = {case for part in parts for case in self._inventory.having(part)}
            spared = (cases for cases in clusters if cases[0] not in used)
            if sum(not having.isdisjoint(cases) for cases in spared) >= _FEWEST_TO_SPARE:
                # A test that succeeds hands its share on. Those that fail add up to FRESH.
                share = FRESH * 3 / ((self._failed + 3) * (self._failed + 4)) / self._models
                lead = Lead(metric=metric, scope=scope, share=share, used=tuple(sorted(used)))
                tried.append(
                    self.dropping(parts, beside, lead=lead, order=Order.BACKWARDS, **settings)
                )
                yield tried[-1]
        if not any(each.lead and each.lead.used is None for each in tried):
            lead = Lead(metric=metric, scope=scope, share=self._corrected(parts, beside, scope))
            is_whole = not may_stop or (len(clusters) < RUN_WHOLE and not is_look)
            order = Order.ALL if is_whole else Order.BACKWARDS
            tried.append(self.dropping(parts, beside, lead=lead, order=order, **settings))
            yield tried[-1]

    def _corrected(
        self, parts: Sequence[PromptPart], beside: Sequence[PromptPart], scope: str | None
    ) -> float:
        """Divided among every set of parts, metric and scope that could have been chosen."""
        manifest, size = self._waves.manifest, len(parts) + len(beside)
        # A run that takes every case spares none, and its looks at the template name no hint.
        budget = CORRECTED + FRESH * (not manifest.stop_early)
        budget /= self._models * len(manifest.scoring.metrics)
        sets = comb(max(size, len(self._inventory.records)), size) * size * (size + 1)
        scopes = len(self._waves.scored.scopes)
        if scope is None:
            return budget / 2 / sets
        is_own = size == 1 and (parts[0].grounds or self._inventory.is_defined_by(scope, parts[0]))
        return budget / 4 / scopes / (1 if is_own else sets)

    def _settle(self, comparison: Comparison, signal: Signal, is_patient: bool) -> Judgement:
        def is_known(judgement: Judgement) -> bool:
            if judgement.finding in (*MOVED, "minor") or self._is_spoilt(judgement):
                return True
            return self._is_futile(comparison, judgement, signal, is_patient)

        most = LOOK if comparison.test is Test.LOOK else None
        return self._waves.until(comparison, is_known, most, _FEWEST_TO_SPARE)

    def _is_spoilt(self, judgement: Judgement) -> bool:
        """Whether the edit leaves so many replies unreadable that nothing more can be learned."""
        if judgement.doubt != "unanswered" or self._waves.experiment.caller.stopped:
            return False
        lost = Signal.SPOILS.strength(judgement.sample, self._waves.manifest.alpha)
        is_final = self._waves.is_settled(judgement) or not judgement.sample.unseen
        return is_final and lost.drop > 0 and lost.p <= self._waves.manifest.alpha

    def _is_futile(
        self, comparison: Comparison, judgement: Judgement, signal: Signal, is_patient: bool
    ) -> bool:
        manifest = self._waves.manifest
        least = tolerance(manifest, cells_of(self._waves.scored, comparison)[0])
        seen = signal.strength(judgement.sample, manifest.alpha)
        if (
            len(judgement.sample.clusters) >= 1.5 * GLANCE
            and seen.drop < least / 2
            and not is_patient
        ):
            return True
        is_hopeless = judgement.doubt == "unanswered" and self._waves.is_settled(judgement)
        return is_hopeless or seen.interval[1] < least
