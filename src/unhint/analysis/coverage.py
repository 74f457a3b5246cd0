"""For each part of what a model was sent: was it tested?"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from unhint.analysis import phrases
from unhint.analysis.counting.samples import take_sample
from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.counting.slices import is_cleared, slice_cells
from unhint.analysis.findings import is_lead
from unhint.analysis.measures import Measured
from unhint.analysis.thresholds import GLANCE
from unhint.results.effects import Coverage, Status
from unhint.store.run import PartRecord, Test

Standing = tuple[Status, str]

_WORST_FIRST = ("untested", "tested", "exempt")
_MOVED = ("carries", "hurts", "masked", "shortcut")


def coverage_of(scored: ScoredRun, model: str, measured: Sequence[Measured]) -> Iterator[Coverage]:
    """One row for each block, in the prompt's order. It stands as its worst sentence does."""
    manifest = scored.run.manifest
    shown: dict[str, Standing] = {}
    findings = (each for each in measured if each.comparison.purpose == "finding")
    for _, group in groupby(findings, lambda each: id(each.comparison)):
        cells = list(group)
        standing = _standing(scored, cells)
        for name in cells[0].comparison.parts:
            if name not in shown or shown[name][0] == "untested":
                shown[name] = standing
    why_not = "the run stopped first." if manifest.stopped else "the audit did not reach it."
    rows: dict[str, tuple[PartRecord, list[Standing]]] = {}
    for part in manifest.audit.parts if manifest.audit else ():
        status, why = shown.get(part.name, ("untested", part.untested or why_not))
        if part.name != part.block and status == "untested":
            why = f"{part.name} in it: {why}"
        _, standings = rows.setdefault(part.block, (part, []))
        standings.append(("exempt", part.exempt) if part.exempt else (status, why))
    seen = (scored.run.specimen or {}).get("blocks", ())
    texts = {each["name"]: each.get("text") for each in seen}
    places = {name: at for at, name in enumerate(texts)}
    for block in sorted(rows, key=lambda name: places.get(name, len(places))):
        part, standings = rows[block]
        status, why = min(standings, key=lambda each: _WORST_FIRST.index(each[0]))
        yield Coverage(
            model=model, block=block, role=part.role, status=status, why=why, text=texts.get(block)
        )


def _standing(scored: ScoredRun, cells: Sequence[Measured]) -> Standing:
    comparison, cell, first, _ = cells[0]
    unanswered = "too many calls went unanswered."
    if not first.sample.clusters:
        stopped = scored.run.manifest.stopped
        return "untested", "the run stopped first." if stopped else "no case could be edited."
    match comparison.test:
        case Test.SCREEN:
            return _screened(scored, cells)
        case Test.LOOK if first.doubt == "unanswered":
            return "exempt", "replies cannot be read without it."
        case Test.LOOK if first.finding in _MOVED or len(first.sample.clusters) >= 2 * GLANCE:
            return "tested", "it was dropped."
        case Test.NEED | Test.FIGURE:
            return "tested", "it was dropped."
        case Test.SHUFFLE if first.finding in _MOVED or first.inside_margin:
            return "tested", "the options were shuffled."
    if first.finding in _MOVED and is_lead(comparison, cell):
        return "tested", "it was dropped alone."
    return "untested", unanswered if first.doubt == "unanswered" else "too few cases to tell."


def is_screened(scored: ScoredRun, cells: Sequence[Measured]) -> bool:
    return _screened(scored, cells)[0] == "tested"


def _screened(scored: ScoredRun, cells: Sequence[Measured]) -> Standing:
    comparison = cells[0].comparison
    for _, cell, judgement, _ in cells:
        if cell.group is None and (judgement.doubt or not judgement.inside_margin):
            cause = "too many calls went unanswered" if judgement.doubt == "unanswered" else ""
            return "untested", f"{cause or 'a fall of the margin was not excluded'}."
    for cell in slice_cells(scored, comparison):
        if cell.scope and not is_cleared(take_sample(scored, cell)):
            scope = scored.scopes[cell.scope]
            cases = phrases.cases(scope) if scope.slice else f"the group {scope.group}"
            return "untested", f"a large fall was not excluded on {cases}."
    together = len(comparison.parts) > 1
    return "tested", f"it was dropped {'with others' if together else 'alone'}, and cleared."
