"""Charts of a benchmark run. Every shaded cell also holds its figure."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from unhint.reporting.charts.canvas import COLOUR, WIDTH, canvas, chart, label
from unhint.reporting.charts.effects import percent_axis
from unhint.reporting.content.benchmark import verdicts
from unhint.reporting.content.effects import gather
from unhint.results.benchmark import Calibration, ModelScores
from unhint.results.figures import UNKNOWN, percent

LINE = 22
NAMES_WIDTH = 190
WIDEST_CELL = 120
DEEPEST_SHADE = 0.5  # the figure stays readable on it, in light and in dark


def _cell(
    axes: Axes, x: float, y: float, size: tuple[float, float], share: float, text: str
) -> None:
    width, height = size
    shade = 0.05 + (DEEPEST_SHADE - 0.05) * share
    axes.barh(y, width * 0.98, height, left=x, color=COLOUR["accent"], alpha=shade, linewidth=0)
    axes.text(x + width / 2, y, text, ha="center", va="center_baseline")


@chart
def mechanism_map(models: Mapping[str, ModelScores], score: str) -> Axes:
    """One score for each mechanism and model. Models are numbered, since their names are long."""
    rates = {
        (one.mechanism, column): rate
        for column, model in enumerate(models.values())
        for one in model.mechanisms
        if (rate := getattr(one, score)) is not None
    }
    every = (one for model in models.values() for one in model.mechanisms)
    families = {
        family: list(dict.fromkeys(one.mechanism for one in same))
        for family, same in gather(every, lambda one: one.family).items()
    }
    key = [f"{number}: {name}" for number, name in enumerate(models, 1)] if len(models) > 1 else []
    lines = len(key) + sum(len(same) + 1.4 for same in families.values())
    axes = canvas(f"The {score} on each mechanism", LINE * lines, left=0, bottom=4)
    axes.set(xlim=(0, WIDTH - 16), ylim=(lines - 0.5, -0.5))
    axes.set_axis_off()
    width = min(WIDEST_CELL, (WIDTH - 16 - NAMES_WIDTH) / len(models))
    for line, text in enumerate(key):
        axes.text(0, line, label(text, 58), va="center_baseline")
    y = len(key) - 1.0
    for family, same in families.items():
        y += 1.4
        muted = {"va": "center_baseline", "color": COLOUR["muted"]}
        axes.text(0, y, label(family, 26), fontdict=muted, weight="bold")
        for column in range(len(key)):
            axes.text(NAMES_WIDTH + (column + 0.5) * width, y, str(column + 1), muted, ha="center")
        for mechanism in same:
            y += 1
            axes.text(0, y, label(mechanism, 26), va="center_baseline")
            for column in range(len(models)):
                rate = rates.get((mechanism, column))
                _cell(
                    axes, NAMES_WIDTH + column * width, y, (width, 0.91), rate or 0, percent(rate)
                )
    return axes


@chart
def confusion(model: ModelScores) -> Axes:
    names: Sequence[str] = verdicts(model)
    axes = canvas("Answers against right verdicts", 200, left=108, top=10)
    axes.set(xlim=(0, len(names)), ylim=(len(names) - 0.5, -0.5))
    axes.set_xticks([column + 0.5 for column in range(len(names))], map(label, names))
    axes.set_yticks(range(len(names)), map(label, names))
    axes.set_xlabel("the model's answer", labelpad=8)
    axes.set_ylabel("the right verdict", labelpad=8)
    right_ones = range(len(names))
    axes.barh(
        right_ones,
        0.98,
        0.97,
        left=right_ones,
        fill=False,
        edgecolor=COLOUR["ink"],
        zorder=2,
        clip_on=False,
    )
    for row, right in enumerate(names):
        answers = model.confusion.get(right, {})
        total = sum(answers.values())
        for column, answer in enumerate(names):
            count = answers.get(answer, 0)
            _cell(
                axes,
                column,
                row,
                (1, 0.97),
                count / (total or 1),
                f"{count:,}" if total else UNKNOWN,
            )
    return axes


@chart
def calibration(calibrated: Calibration) -> Axes:
    axes = canvas("Accuracy against confidence", 200, left=66, top=10)
    percent_axis(axes)
    axes.set_xlim(-0.03, 1.03)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1])
    axes.set_xlabel("confidence; a larger dot holds more answers", labelpad=8)
    axes.set_ylabel("accuracy", labelpad=6)
    axes.plot([0, 1], [0, 1], color=COLOUR["muted"], linewidth=1, linestyle=(0, (4, 4)))
    for one in calibrated.bins:
        size = 5 + 15 * (one.count / calibrated.count) ** 0.5
        axes.plot(one.confidence, one.accuracy, "o", color=COLOUR["accent"], ms=size, clip_on=False)
    return axes
