"""A run as a CSV file: one row for each case, model, pair of arms and repeat."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path

from unhint.analysis.counting.scores import ScoredRun
from unhint.core import Scale, Score, TrialKey
from unhint.reporting.pairings import pairings, trials_of
from unhint.reporting.wording import visible

Cell = str | float | None

LONGEST_CELL = 32_000  # Excel holds 32,767 characters, and spills the rest into the next row
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


def write_csv(scored: ScoredRun, path: Path) -> None:
    # The byte-order mark is how Excel knows that the file is UTF-8. Quoting all text keeps a
    # spreadsheet that splits at semicolons from finding a formula in the middle of a cell.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_inert, row) for row in _rows(scored))


def _rows(scored: ScoredRun) -> Iterator[list[Cell]]:
    run = scored.run
    paired = pairings(run)
    metrics = {name: spec.scale for name, spec in run.manifest.scoring.metrics.items()}
    sides = ("_with", "_without") if any(len(each.arms) > 1 for each in paired) else ("",)
    scores = (f"{'score' if scale else 'passed'}_{name}" for name, scale in metrics.items())
    names = ("arm", "outcome", "answer", *scores, "confidence", "probability", "reply")
    yield ["case", "group", "model", "repeat", *(name + side for name in names for side in sides)]
    for pairing in paired:
        for keys in trials_of(run, pairing):
            model, _, case, repeat = keys[0]
            by_arm = [_side(scored, key, metrics) for key in keys]
            cells = (cell for alike in zip(*by_arm, strict=True) for cell in alike)
            yield [case, scored.groups.get(case), model, repeat, *cells]


def _side(scored: ScoredRun, key: TrialKey, metrics: Mapping[str, Scale | None]) -> list[Cell]:
    if (score := scored.score(*key)) is None:
        return [key.arm, *[None] * (len(metrics) + 5)]
    answer = score.answer
    return [
        key.arm,
        answer.outcome,
        answer.value,
        *(_number(score.scores.get(name), scale) for name, scale in metrics.items()),
        answer.confidence,
        answer.probability,
        scored.run.trials[key].reply.said,
    ]


def _number(score: Score | None, scale: Scale | None) -> Cell:
    if score is None:
        return None
    return round(scale.number(score), 12) if scale else int(score)


def _inert(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    text = visible(cell)
    if len(text) > LONGEST_CELL:
        text = text[:LONGEST_CELL] + "…"
    return f"'{text}" if text.lstrip().startswith(_FORMULA_SIGNS) else text
