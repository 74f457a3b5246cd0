"""The prompt, part by part: what each part turned out to be."""

from collections.abc import Sequence
from itertools import groupby

from unhint.reporting.content.effects import gather, mark_of
from unhint.reporting.document import Column, Section, Table, Text, section, table
from unhint.reporting.wording import listed, shorten
from unhint.results.effects import Analysis, Coverage, Effect

UNTESTED = Text("untested", "warn")
CLEARED = Text("cleared", "good")
_WIDEST_NAME = 24  # a longer one quotes the text that stands beside it
_COLUMNS = (Column(""), Column(""), Column("", clipped=True))


def headline_model(result: Analysis) -> str:
    return next((model for model, own in result.verdicts.items() if own == result.verdict), "")


def marks(result: Analysis, model: str) -> dict[str, Text]:
    """For each block that the run speaks of. Never from two models' effects."""
    effects = [each for each in result.effects if each.model == model and each.edit]
    effects.sort(key=lambda each: each.urgency)
    rows = [row for row in result.coverage if row.model == model]
    if not rows:
        return {block: mark_of(each) for each in reversed(effects) for block in each.blocks}
    return {row.block: _mark(row, [e for e in effects if row.block in e.blocks]) for row in rows}


def _mark(row: Coverage, effects: Sequence[Effect]) -> Text:
    if read := [each for each in effects if each.reading in ("hint", "suspect", "undeclared")]:
        return mark_of(read[0])
    if row.status != "tested":
        return UNTESTED if row.status == "untested" else Text("exempt", "muted")
    if row.role == "evidence":
        return Text("evidence")
    settled = [each for each in effects if each.decisive or each.reading]
    if not settled:
        return Text("instruction" if row.role == "instruction" else "tested")
    return CLEARED if settled[0].finding in ("holds", "minor") else mark_of(settled[0])


def picture(result: Analysis, most: int) -> list[Section]:
    """In the prompt's order. With more than `most` parts, those that stand alike share a line."""
    model = headline_model(result)
    marked = marks(result, model)
    # Headings and labels lie all over the prompt, and have no place of their own in it.
    rows = [r for r in result.coverage if r.model == model and (r.text or r.status != "exempt")]
    lines = [[row] for row in rows]
    if len(lines) > most:
        lines = [list(same) for _, same in groupby(rows, lambda row: marked[row.block])]
    if len(lines) > most:
        lines = list(gather(rows, lambda row: marked[row.block]).values())
    sentences = {
        block: effect.text
        for effect in reversed(result.leading_effects)
        if effect.model == model and effect.text and effect.reading in ("hint", "suspect")
        for block in effect.blocks
    }

    def line(first: Coverage, *others: Coverage) -> tuple[Text, ...]:
        name, text = shorten(first.block, _WIDEST_NAME), sentences.get(first.block) or first.text
        if others:
            name, text = f"{len(others) + 1} parts", listed(row.block for row in (first, *others))
        elif first.status == "untested" and first.block not in sentences:
            text = f"({first.why.rstrip('.')})"
        return marked[first.block], Text(name), Text(shorten(text or "", 120), "muted")

    cells = tuple(line(*same) for same in lines)
    whose = f", for {model}" * (len(result.verdicts) > 1)
    return section(f"Coverage of the prompt{whose}", Table(_COLUMNS, cells))


def reasons(result: Analysis) -> list[Section]:
    marked = {model: marks(result, model) for model in result.verdicts}
    rows = (
        (row.model * (len(marked) > 1), row.block, marked[row.model][row.block], row.why)
        for row in result.coverage
    )
    return section("Coverage", table(("model", "part", "mark", "why"), rows))
