"""Charts of an analysis. Shapes and labels say all that colours do."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from unhint.core import Scale
from unhint.reporting.charts.canvas import COLOUR, FILLS, LETTER_WIDTH, WIDTH, canvas, chart, label
from unhint.reporting.content.effects import (
    change_name,
    confidence_shift,
    confidence_title,
    group_name,
    shared_sides,
    standing,
    where,
)
from unhint.reporting.wording import shorten
from unhint.results.effects import OTHERS, Effect, Ladder
from unhint.results.figures import mean

ROW = 46
BAR = 24
ARM_LABELS = 76
SERIES = ((COLOUR["accent"], "o", "-"), (COLOUR["warn"], "s", "--"), (COLOUR["good"], "^", ":"))


@chart
def drops(effects: Sequence[Effect], margin: float) -> Axes:
    axes = canvas(
        "The change in score for each group, with its interval", ROW * len(effects), left=0
    )
    lowest = min([-margin, *(effect.interval[0] for effect in effects if effect.interval)])
    highest = max([margin, *(effect.interval[1] for effect in effects if effect.interval)])
    scale, *others = {effect.scale for effect in effects}
    unit = scale.width if scale and not others else 100
    axes.set_xlim(unit * (lowest - 0.04), unit * (highest + 0.04))
    axes.set_ylim(len(effects), 0)
    axes.set_yticks([])
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 2.5, 5, 10])
    lost = "% of the range" if others else "points"
    axes.set_xlabel(f"the {change_name(effects)}, in {lost}; the margin is shaded", labelpad=8)
    across = axes.get_yaxis_transform()
    several_metrics = len({effect.metric for effect in effects}) > 1
    for row, effect in enumerate(effects):
        finding, y = standing(effect), row + 0.7
        colour = COLOUR[finding.tone]
        name = f"{effect.metric} · " * several_metrics + where(effect)
        axes.text(0, row + 0.4, label(name, 36), transform=across)
        axes.text(1, row + 0.4, finding.text, transform=across, ha="right", color=colour)
        axes.axhline(y, color=COLOUR["rule"], linewidth=1)
        axes.barh(
            y, 2 * unit * margin, 0.26, left=-unit * margin, color=COLOUR["wash"], linewidth=0
        )
        axes.plot([0, 0], [y - 0.13, y + 0.13], color=COLOUR["muted"], linewidth=1)
        if effect.interval and effect.drop is not None:
            ends = [unit * end for end in effect.interval]
            axes.plot(ends, [y, y], color=colour, linewidth=2.5, solid_capstyle="round")
            axes.plot(unit * effect.drop, y, "o", color=colour, markersize=8)
    return axes


def answer_fills(effects: Sequence[Effect]) -> dict[str, str]:
    """The commonest answers, each with one fill for the whole report."""
    totals = Counter[str]()
    for effect in effects:
        totals.update(effect.answers.with_)
        totals.update(effect.answers.without)
    del totals[OTHERS]
    commonest = [answer for answer, _ in totals.most_common(len(FILLS) - 1)]
    return dict(zip(commonest, FILLS, strict=False))


@chart
def answers(effects: Sequence[Effect], fills: Mapping[str, str]) -> Axes:
    pitch = 2 * BAR + 40
    axes = canvas("The answers in each arm", pitch * len(effects), left=0, bottom=0)
    axes.set_xlim(0, WIDTH - 16)
    axes.set_ylim(pitch * len(effects), 0)
    axes.set_axis_off()
    for row, effect in enumerate(effects):
        top = row * pitch
        axes.text(0, top + 17, label(where(effect), 30))
        if shift := confidence_shift(effect):
            text = f"{confidence_title([effect])} {shift}"
            axes.text(WIDTH - 16, top + 17, text, ha="right", color=COLOUR["muted"])
        for side, (arm, counts) in enumerate(
            zip(shared_sides(effects), (effect.answers.with_, effect.answers.without), strict=True)
        ):
            y = top + 38 + side * (BAR + 2)
            axes.text(0, y, arm, va="center_baseline", color=COLOUR["muted"])
            _stack(axes, y, counts, fills)
    return axes


def _stack(axes: Axes, y: float, counts: Mapping[str, int], fills: Mapping[str, str]) -> None:
    total = sum(counts.values())
    pieces = [(answer, counts.get(answer, 0), fill) for answer, fill in fills.items()]
    pieces.append(("others", total - sum(count for _, count, _ in pieces), FILLS[-1]))
    left = float(ARM_LABELS)
    for answer, count, fill in pieces:
        if not count:
            continue
        width = count / total * (WIDTH - 16 - ARM_LABELS)
        axes.barh(y, width, BAR, left=left, color=fill, edgecolor=COLOUR["paper"], linewidth=1.5)
        room = int((width - 8) // LETTER_WIDTH)
        text = f"{count:,} {answer}" if room >= len(f"{count:,}") + 5 else f"{count:,}"
        if room >= len(f"{count:,}"):
            axes.text(left + 6, y, label(shorten(text, room)), va="center_baseline")
        left += width


@chart
def curves(ladders: Sequence[Ladder]) -> Axes:
    axes = canvas("The score at each rung, with its interval", 190, left=48, top=34)
    numbers = [rung.rung for rung in ladders[0].rungs]
    axes.set_xticks(numbers)
    axes.set_xlim(-0.4, max(numbers) + 0.4)
    axes.set_xlabel("rung, from no hint to the most explicit", labelpad=8)
    percent_axis(axes, ladders[0].scale)
    for position, (ladder, (colour, marker, line)) in enumerate(zip(ladders, SERIES, strict=False)):
        shift = 0.12 * (position - (len(ladders) - 1) / 2)
        for rung in ladder.rungs:
            if rung.interval:
                ends = [rung.rung + shift] * 2, rung.interval
                axes.plot(*ends, color=colour, linewidth=6, alpha=0.22, solid_capstyle="butt")
        axes.plot(
            [rung.rung + shift for rung in ladder.rungs],
            [math.nan if rung.rate is None else rung.rate for rung in ladder.rungs],
            color=colour,
            marker=marker,
            linestyle=line,
            clip_on=False,
        )
    names = [label(group_name(ladder.group), 42 // len(ladders)) for ladder in ladders]
    lines = [line for line in axes.lines if line.get_marker() != "None"]
    axes.legend(lines, names, loc=(0, 1.04), ncols=len(names), borderpad=0, columnspacing=1)
    return axes


def percent_axis(axes: Axes, scale: Scale | None = None) -> None:
    ticks = [0, 0.25, 0.5, 0.75, 1]
    axes.set_ylim(-0.03, 1.03)
    axes.set_yticks(ticks, [mean(tick, scale) for tick in ticks])
    axes.grid(axis="y")
