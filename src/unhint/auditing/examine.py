"""What follows a confirmation: each part's own test, the groups, the controls and the sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from unhint.analysis.counting.samples import Cell
from unhint.analysis.counting.slices import is_cleared
from unhint.analysis.coverage import is_screened
from unhint.analysis.findings import Judgement, cells_of, judge
from unhint.analysis.measures import measure
from unhint.analysis.readings import reading_of
from unhint.analysis.thresholds import BREAKDOWNS, CEILING, FEWEST_CASES, LOOK
from unhint.auditing.confirm import Confirmer
from unhint.auditing.controls import with_controls
from unhint.auditing.inventory.inventory import Inventory
from unhint.auditing.inventory.parts import PromptPart
from unhint.auditing.sentences import examples_of, locate_sentences
from unhint.auditing.signals import Signal, Witness
from unhint.auditing.waves import MOVED, Waves
from unhint.prompt.blocks.find import select
from unhint.prompt.blocks.sentence_names import sentence_selector
from unhint.results.effects import Reading
from unhint.store.run import Comparison

Parts = Sequence[PromptPart]


class Named(NamedTuple):
    comparison: Comparison
    parts: Parts
    cell: Cell
    reading: Reading | None


class Examiner:
    def __init__(self, waves: Waves, inventory: Inventory, confirmer: Confirmer) -> None:
        self._waves = waves
        self._inventory = inventory
        self._confirmer = confirmer

    def is_cleared(self, screen: Comparison) -> bool:
        measured = list(measure(self._waves.scored, [screen]))
        is_steady = all(each.judgement.finding != "unstable" for each in measured)
        return is_steady and is_screened(self._waves.scored, measured)

    def carries(self, screen: Comparison) -> bool:
        return any(
            each.finding == "carries" for each in judge(self._waves.scored, [screen]).values()
        )

    def named(
        self,
        comparison: Comparison,
        parts: Parts,
        beside: Parts,
        signal: Signal,
        witnesses: Sequence[Witness],
        is_noisy: bool,
    ) -> list[Named]:
        """Spends. Several parts stand in for each other, and each must then show that it does."""
        cell, _ = self._confirmer.lead_of(comparison)
        if len(parts) == 1 or comparison.role == "instruction":
            return [self._examined(comparison, parts, beside, witnesses, is_noisy)]
        others = {part: [*beside, *(each for each in parts if each is not part)] for part in parts}
        own = {
            part: self._confirmer.confirm([part], others[part], signal, cell.metric, cell.scope)
            for part in parts
        }
        shown = {part: test for part, test in own.items() if test}
        if len(shown) == len(parts) and {part.role for part in parts} == {"candidate"}:
            self._confirmer.steps += shown.values()
            return [self._examined(comparison, parts, beside, witnesses, is_noisy)]
        self._confirmer.steps.append(comparison)
        return [
            self._examined(test, [part], others[part], witnesses, is_noisy)
            for part, test in shown.items()
        ]

    def _examined(
        self,
        comparison: Comparison,
        parts: Parts,
        beside: Parts,
        witnesses: Sequence[Witness],
        is_noisy: bool,
    ) -> Named:
        waves = self._waves
        if not beside:
            having = {case for part in parts for case in self._inventory.having(part)}
            lacking = (case.id for case in self._inventory.cases if case.id not in having)
            waves.experiment.lacking[comparison.without_arm].update(lacking)
        if comparison.role == "candidate":
            comparison = self._by_group(comparison)
        [comparison] = with_controls(waves, [comparison], judge(waves.scored, [comparison]))
        measured = list(measure(waves.scored, [comparison]))
        carrying = [each for each in measured if each.judgement.finding == "carries"]
        readings = {each.cell: reading_of(waves.scored, each) for each in carrying}
        by_text = [
            each
            for each in carrying
            if readings[each.cell] in (("hint", "text"), ("undeclared", None), ("undecided", None))
        ]
        if comparison.grounds:
            sentences = examples_of(parts[0], measured[0])
        elif comparison.role == "candidate":
            sentences = locate_sentences(
                waves, self._inventory, self._confirmer, parts, beside, by_text, witnesses, is_noisy
            )
        else:
            sentences = ()
        found = [reading for reading, _ in readings.values()]
        reading = "hint" if "hint" in found else next(iter(found), None)
        comparison = comparison.model_copy(update={"sentences": sentences})
        comparison = self._on_own_sentence(comparison)
        return Named(comparison, parts, cells_of(waves.scored, comparison)[0], reading)

    def _on_own_sentence(self, comparison: Comparison) -> Comparison:
        """The same cases may share a harmless sentence too, which must not name the slice."""
        lead, inventory = comparison.lead, self._inventory
        if comparison.grounds or not (lead and lead.scope and comparison.sentences):
            return comparison
        scope = self._waves.scored.scopes[lead.scope]
        selector = sentence_selector(comparison.sentences[0].text, any_numbers=True)
        having = (case.id for case in inventory.cases if select(case.prompt, selector))
        if "sentence" not in (scope.slice or {}) or tuple(having) != scope.cases:
            return comparison
        own = inventory.scope(scope.cases, {"sentence": selector.text})
        return comparison.model_copy(update={"lead": lead.model_copy(update={"scope": own})})

    def _by_group(self, comparison: Comparison) -> Comparison:
        """The same block under every metric and in each of the user's groups, at a glance."""
        waves, manifest = self._waves, self._waves.manifest
        if not (manifest.by or len(manifest.scoring.metrics) > 1 or not manifest.stop_early):
            return comparison
        blocks = sum(part.role == "candidate" for part in self._inventory.parts.droppable)
        share = BREAKDOWNS / len(manifest.models) / blocks ** len(comparison.parts)
        comparison = comparison.model_copy(update={"grouped": True, "share": share})

        def is_open(cell: Cell, judgement: Judgement) -> bool:
            if not judgement.sample.anytime:
                return not waves.is_settled(judgement)
            counted, sample = judgement.tally, judgement.sample
            if (
                judgement.finding in MOVED
                or len(sample.clusters) >= LOOK
                or waves.is_settled(judgement)
            ):
                return False
            switches = Signal.SWITCHES.strength(sample, manifest.alpha).drop
            may_be_masked = min(counted.with_, counted.without) >= CEILING and switches > 0.5
            if cell.group is not None and not manifest.evidence:
                # The block may well be evidence, which carries in every group.
                return may_be_masked or len(sample.clusters) < FEWEST_CASES
            return may_be_masked or not is_cleared(sample)

        waves.settle(
            [comparison], lambda judged: [cell for cell in judged if is_open(cell, judged[cell])]
        )
        return comparison
