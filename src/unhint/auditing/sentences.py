"""Narrowing a block to its sentence. Each case is searched alone, so wording and place may vary."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from unhint.analysis.counting.samples import Cell
from unhint.analysis.findings import Judgement
from unhint.analysis.measures import Measured
from unhint.analysis.thresholds import RECURRING
from unhint.auditing.inventory.parts import PromptPart
from unhint.auditing.signals import Signal, Witness, witnesses_of
from unhint.auditing.waves import Judgements, Waves
from unhint.auditing.witnesses import Prober
from unhint.core import Selector
from unhint.prompt.blocks.find import selected
from unhint.prompt.blocks.sentence_names import Wording
from unhint.prompt.blocks.sentences import Sentence as Written
from unhint.prompt.blocks.sentences import sentences_of
from unhint.results.effects import Sentence
from unhint.sources.suite import Case
from unhint.store.run import Comparison

if TYPE_CHECKING:  # they load numpy, which an ablation has no use for
    from unhint.auditing.confirm import Confirmer
    from unhint.auditing.inventory.inventory import Inventory

_EXAMPLES = 3
_WITNESSES = 4
# A sentence that no other case has is tested on its own case alone. A guess passes so many
# replies without it, and as many with only it, about one time in a thousand.
_SURENESS = 6


def examples_of(part: PromptPart, measured: Measured) -> tuple[Sentence, ...]:
    """The part's own sentence in a few of the cases that it carried."""
    found = (
        Sentence(case=each.case, text=Wording.of(selector).pieces[0])
        for each in _fallen(measured.cell, measured.judgement)
        for selector in part.own.get(each.case, ())
    )
    return tuple(islice(found, _EXAMPLES))


def lone_sentences(waves: Waves, comparison: Comparison, judgements: Judgements) -> Comparison:
    """With no call: the sentences of the cases whose block is a single one."""
    selectors = list(map(Selector.parse, comparison.blocks))
    carrying = [cell for cell in judgements if judgements[cell].finding == "carries"]
    lone = {
        each.case: found[0].text
        for cell in sorted(carrying, key=lambda cell: cell.group is None)
        for each in _fallen(cell, judgements[cell], _EXAMPLES)
        if len(found := _sentences(waves.experiment.cases[each.case], selectors)) == 1
    }
    sentences = tuple(Sentence(case=case, text=text) for case, text in lone.items())
    return comparison.model_copy(update={"sentences": sentences})


def locate_sentences(
    waves: Waves,
    inventory: Inventory,
    confirmer: Confirmer,
    parts: Sequence[PromptPart],
    beside: Sequence[PromptPart],
    carrying: Sequence[Measured],
    screened: Sequence[Witness],
    is_noisy: bool,
) -> tuple[Sentence, ...]:
    """Spends. One sentence that passes its own test, and one more for each group that lacks it."""

    def selectors(case: str) -> list[Selector]:
        return [each for part in parts for each in part.selected(case)]

    def shown_in(witness: Witness, cell: Cell) -> Iterator[Written]:
        case = waves.experiment.cases[witness.case]
        written = {
            PromptPart(str(each.selector), "", "candidate", (each.selector,)): each
            for each in _sentences(case, selectors(case.id))
        }
        if len(written) < 2:
            yield from written.values()  # the block's test was the sentence's
            return
        prober = Prober(waves, cell.model, witness, beside, is_noisy)
        found = prober.narrow(list(written))
        rest = [each for each in written if each not in found]
        if not (found and rest and prober.is_unmoved_by(rest, _SURENESS // 2)):
            return
        alike = inventory.alike(parts, written[found[0]]) if len(found) == 1 else None
        if alike and len(alike.own) >= 2 * RECURRING:
            if test := confirmer.confirm([alike], beside, Signal.FALLS, cell.metric, cell.scope):
                confirmer.steps.append(test)
                yield written[found[0]]
        elif prober.is_unmoved_by(rest, _SURENESS) and prober.narrow(found, _SURENESS):
            yield from map(written.__getitem__, found)

    located: dict[str, list[Written]] = {}
    for _, cell, judgement, _ in carrying[: _EXAMPLES + 1]:
        fallen = _fallen(cell, judgement)
        is_first = not located and cell is carrying[0].cell
        wordings = {each.pattern for own in located.values() for each in own}
        known = {
            each.case: own
            for each in fallen
            if (
                own := [
                    s
                    for s in _sentences(waves.experiment.cases[each.case], selectors(each.case))
                    if s.pattern in wordings
                ]
            )
        }
        located |= dict(islice(known.items(), _EXAMPLES))
        for witness in [] if known else [*(screened if is_first else ()), *fallen][:_WITNESSES]:
            if found := list(shown_in(witness, cell)):
                located[witness.case] = found
                break
    return tuple(Sentence(case=case, text=each.text) for case in located for each in located[case])


def _fallen(cell: Cell, judgement: Judgement, most: int | None = None) -> list[Witness]:
    return witnesses_of(Signal.FALLS, judgement.sample, cell.metric, most)


def _sentences(case: Case, selectors: Sequence[Selector]) -> list[Written]:
    """A sentence that stands twice is one, since its name drops both."""
    blocks = selected(case.prompt, selectors)
    found = {each.selector: each for block in blocks for each in sentences_of(case.prompt, block)}
    return list(found.values())
