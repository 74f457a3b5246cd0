"""The template's text, and its examples, on the cases that stand in them."""

from collections.abc import Iterator, Sequence

from unhint.analysis.counting.slices import is_cleared
from unhint.analysis.measures import measure
from unhint.analysis.readings import elsewhere, reading_of
from unhint.analysis.thresholds import GLANCE, LOOK, SLICE_FALL
from unhint.auditing.examine import Named
from unhint.auditing.inventory.parts import PromptPart
from unhint.auditing.search import Search
from unhint.auditing.waves import MOVED
from unhint.store.run import Comparison, Grounds, Order

# A model may know many of these cases anyway, so a smaller fall counts than on other slices.
_FALL = SLICE_FALL / 2


def contaminated(search: Search, parts: Sequence[PromptPart]) -> Iterator[PromptPart]:
    """Spends. The parts that hold some of the cases, and carry them."""
    inventory, confirmer, manifest = search.inventory, search.confirmer, search.waves.manifest
    own = (part for part in parts if part.role == "instruction" and not inventory.is_accepted(part))
    held = {part: cases for part in own if (cases := inventory.held_by(part))}
    for part, cases in held.items():
        scope = inventory.scope(cases, {"in_examples": True})
        others = {case.id for case in inventory.cases}.difference(cases)
        there = inventory.scope(others, {"in_examples": False}) if others else None
        is_whole = len(cases) < 2 * GLANCE or not manifest.stop_early
        for metric in manifest.scoring.metrics:
            test = confirmer.dropping(
                [part],
                lead=confirmer.planned(metric, scope, len(held), elsewhere=there),
                grounds=Grounds.HOLDS_CASES,
                order=Order.ALL if is_whole else Order.FORWARDS,
            )
            judgement = search.waves.until(
                test,
                lambda each: each.finding in MOVED or is_cleared(each.sample, _FALL),
                most=LOOK,
            )
            if judgement.finding == "carries":
                search.add([_read(search, test, part)])
                yield part
            else:
                is_harmless = is_cleared(judgement.sample, _FALL)
                (confirmer.steps if is_harmless else search.findings).append(test)


def _read(search: Search, test: Comparison, part: PromptPart) -> Named:
    """Runs other cases until the part is seen to matter less there, or as much."""
    cell, _ = search.confirmer.lead_of(test)
    for clusters in (GLANCE, 2 * GLANCE, LOOK):
        if other := elsewhere(test, cell):
            search.waves.extend(other, clusters)
        reading, _ = reading_of(search.waves.scored, next(measure(search.waves.scored, [test])))
        if reading != "undecided":
            break
    return Named(test, [part], cell, reading)
