"""Narrowing a block to its sentence. Each case is searched alone, so wording and place may vary."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import partial
from itertools import chain, zip_longest
from typing import NamedTuple

from unhint.auditing.waves import Judgements, Waves
from unhint.auditing.witnesses import Witness, smallest, together, vote, witnesses_of
from unhint.core import Arm, Operation, Selector, TrialKey
from unhint.prompt.blocks.find import selected
from unhint.prompt.blocks.sentences import sentences_of
from unhint.results.effects import Sentence
from unhint.sources.suite import Case
from unhint.store.run import Comparison

MOST_WITNESSES = 9
MOST_PROBES = 24  # for one witness; enough to halve thousands of sentences
MOST_VOTES = 7
_WITNESSES_AT_ONCE = 3


class _Place(NamedTuple):
    block: str
    position: int
    text: str
    selector: Selector


class _TooScatteredError(Exception):
    """No few sentences account for this case, and searching on would only spend."""


def locate_sentences(waves: Waves, comparison: Comparison, judgements: Judgements) -> Comparison:
    """The comparison, with the sentences shown to carry it."""
    witnesses = _witnesses(judgements)[:MOST_WITNESSES]
    found: list[list[Sentence]] = []
    for start in range(0, len(witnesses), _WITNESSES_AT_ONCE):
        batch = witnesses[start : start + _WITNESSES_AT_ONCE]
        tasks = (partial(_locate, waves, comparison, witness) for witness in batch)
        found += filter(None, together(waves, tasks))
        if len(found) >= _WITNESSES_AT_ONCE:
            break
    return _with_sentences(comparison, list(chain(*found)))


def lone_sentences(waves: Waves, comparison: Comparison, judgements: Judgements) -> Comparison:
    """The same with no call, for the cases whose block is a single sentence."""
    cases = (waves.experiment.cases[each.case] for each in _witnesses(judgements)[:MOST_WITNESSES])
    places = ((case, _places(case, comparison.blocks)) for case in cases)
    lone = [Sentence(case=case.id, text=found[0].text) for case, found in places if len(found) == 1]
    return _with_sentences(comparison, lone)


def _witnesses(judgements: Judgements) -> list[Witness]:
    """From each carrying group in turn, so that every group gets its own example."""
    carrying = [cell for cell in judgements if judgements[cell].finding == "carries"]
    carrying.sort(key=lambda cell: cell.group is None)
    in_turn = chain(*zip_longest(*(witnesses_of(cell, judgements[cell]) for cell in carrying)))
    by_case: dict[str, Witness] = {}
    for witness in filter(None, in_turn):
        by_case.setdefault(witness.case, witness)
    return list(by_case.values())


def _with_sentences(comparison: Comparison, found: list[Sentence]) -> Comparison:
    """The most typical comes first: one that noise put there resembles none of the others."""

    def likeness(sentence: Sentence) -> float:
        others = (other.text[:300] for other in found if other is not sentence)
        return sum(SequenceMatcher(None, sentence.text[:300], text).ratio() for text in others)

    ranked = tuple(sorted(found, key=likeness, reverse=True))
    return comparison.model_copy(update={"sentences": ranked})


def _places(case: Case, blocks: Sequence[str]) -> list[_Place]:
    """A sentence that stands twice is one place, since its name drops both."""
    places = []
    for block in selected(case.prompt, map(Selector.parse, blocks)):
        found = [(each.text, each.selector) for each in sentences_of(case.prompt, block)]
        whole = [(block.text, Selector.parse(block.name))]
        places += [_Place(block.name, at, *each) for at, each in enumerate(found or whole)]
    return list({place.selector: place for place in places}.values())


def _locate(waves: Waves, comparison: Comparison, witness: Witness) -> list[Sentence]:
    case = waves.experiment.cases[witness.case]
    places = _places(case, comparison.blocks)
    if len(places) > len({place.block for place in places}):
        try:
            places = _carrying(places, _prober(waves, comparison, witness, places))
        except _TooScatteredError:
            return []
    return [Sentence(case=case.id, text=place.text) for place in places]


def _carrying(places: list[_Place], flips: Callable[..., bool]) -> list[_Place]:
    """The sentences that are both needed and enough. Noise rarely passes both checks."""
    needed = smallest(places, flips)
    rest = [place for place in places if place not in needed]
    return needed if rest and flips(needed, lead=3) and not flips(rest) else []


def _prober(
    waves: Waves, comparison: Comparison, witness: Witness, places: Sequence[_Place]
) -> Callable[..., bool]:
    votes = 1 if waves.experiment.is_deterministic(comparison.model) else MOST_VOTES
    probed: set[str] = set()

    def flips(removed: Sequence[_Place], lead: int = 2) -> bool:
        arm = waves.experiment.add(_without(sorted(removed), places, witness.case))
        probed.add(arm)
        if len(probed) > MOST_PROBES:
            raise _TooScatteredError
        keys = (TrialKey(comparison.model, arm, witness.case, repeat) for repeat in range(votes))
        return vote(waves, [(key, witness) for key in keys], lead)

    return flips


def _without(removed: Sequence[_Place], places: Sequence[_Place], case_id: str) -> Arm:
    positions: dict[str, list[int]] = {}
    for place in removed:
        positions.setdefault(place.block, []).append(place.position)
    kept = {place.block for place in set(places) - set(removed)}
    selectors = [p.selector if p.block in kept else Selector.parse(p.block) for p in removed]
    name = f"case {case_id} less sentences {positions}"
    return Arm(name, Operation.DROP, own={case_id: tuple(selectors)})
