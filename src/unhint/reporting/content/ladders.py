"""Ladders as tables: the pass rate at each rung, a column for each group."""

from collections.abc import Sequence

from unhint.reporting.content.effects import gather, group_name, interval_title
from unhint.reporting.document import Bullets, Section, Table, Text, note, section, table
from unhint.reporting.wording import listed, shorten
from unhint.results.effects import Ladder, Rung
from unhint.results.figures import mean, span

MOST_GROUPS = 3


def by_model_and_metric(ladders: Sequence[Ladder]) -> list[list[Ladder]]:
    """The ladders to set side by side: a few groups and their total, or else just one."""
    sets = []
    for same in gather(ladders, lambda ladder: (ladder.model, ladder.metric)).values():
        groups = [ladder for ladder in same if ladder.group is not None]
        overall = [ladder for ladder in same if ladder.group is None]
        if len(groups) > MOST_GROUPS:
            sets.append(overall or groups[:MOST_GROUPS])
        else:
            sets.append(groups if len(groups) == 1 else groups + overall)
    # Metrics that agree at every rung share a table.
    alike = gather(sets, lambda same: tuple((one.model, one.group, one.rungs) for one in same))
    return [
        [
            one.model_copy(update={"metric": listed(own[0].metric for own in same)})
            for one in same[0]
        ]
        for same in alike.values()
    ]


def describe(ladders: Sequence[Ladder], alpha: float, most: int | None = None) -> list[Section]:
    """With `most`, only so many tables, and not the sentences that the conclusion has."""
    sections = wordings(ladders)
    for same in by_model_and_metric(ladders)[:most]:
        meanings = Bullets(() if most else tuple(ladder.meaning for ladder in same))
        sections += section(f"Ladder: {title(same[0])}", rates_table(same, alpha), meanings)
    if has_many_groups(ladders):
        sections += section("", note("--html and --json have each group's ladder."))
    return sections


def has_many_groups(ladders: Sequence[Ladder]) -> bool:
    return len({ladder.group for ladder in ladders} - {None}) > MOST_GROUPS


def title(ladder: Ladder) -> str:
    return f"{ladder.metric} · {ladder.model}"


def wordings(ladders: Sequence[Ladder]) -> list[Section]:
    if not ladders:
        return []
    rows = (
        (str(rung.rung), shorten(rung.text, 200) if rung.text else Text("absent", "muted"))
        for rung in ladders[0].rungs
    )
    return section(f"The rungs of {ladders[0].block}", table(("rung", "for example"), rows))


def rates_table(ladders: Sequence[Ladder], alpha: float) -> Table:
    numeric = [group_name(ladder.group) for ladder in ladders]
    numeric[-1] += f" ({interval_title(alpha)})"
    rows = (
        (str(rungs[0].rung), *(_rate(rung, ladders[0]) for rung in rungs))
        for rungs in zip(*(ladder.rungs for ladder in ladders), strict=True)
    )
    return table(("rung", *numeric), rows, numeric)


def every_ladder(ladders: Sequence[Ladder]) -> Table:
    numeric = [f"rung {rung.rung}" for rung in ladders[0].rungs]
    rows = (
        (
            title(ladder),
            group_name(ladder.group),
            *(_rate(rung, ladder) for rung in ladder.rungs),
        )
        for ladder in ladders
    )
    return table(("", "group", *numeric), rows, numeric)


def _rate(rung: Rung, ladder: Ladder) -> str:
    interval = span(rung.interval, ladder.scale, difference=False)
    return f"{mean(rung.rate, ladder.scale)} ({interval}) of {rung.answered:,}"
