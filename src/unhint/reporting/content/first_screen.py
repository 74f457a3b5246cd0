"""What is read at a glance: the verdict, what it rests on, what was not tested, and what to do."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from unhint.analysis import phrases
from unhint.reporting.content import analysis, common, coverage, ladders
from unhint.reporting.content.effects import (
    block_names,
    change_name,
    interval_title,
    mark_of,
    sides,
    where,
)
from unhint.reporting.document import (
    Paragraph,
    Part,
    Section,
    Text,
    Tone,
    Verbatim,
    note,
    paragraph,
    section,
)
from unhint.reporting.wording import counted, quoted
from unhint.results.effects import Analysis, Effect, NextStep
from unhint.results.figures import mean, points, span

_TONES: dict[str | None, Tone] = {"clear": "good", "inconclusive": "warn", None: "strong"}


class Card(NamedTuple):
    """One effect or one model in a few figures, with all that they need to be quoted."""

    title: tuple[Text, ...]
    scope: str
    figures: list[tuple[str, Text]]
    remark: str


def title(result: Analysis) -> Text:
    if result.verdict:
        words = f"Verdict: {result.verdict.replace('_', ' ')}"
    else:
        words = f"The ladder of {result.ladders[0].block}" if result.ladders else ""
    return Text(words, _TONES.get(result.verdict, "bad"))


def describe(result: Analysis, room: int) -> list[Section]:
    """The less `room`, the fewer findings are shown and the more parts share a line."""
    headline, shown = title(result), cards(result)
    most = len(shown) if result.details else room + 1
    lines = [line for card in shown[:most] for line in _lines(card)]
    if len(shown) > most:
        lines.append(note(f"And {len(shown) - most} more, under --details."))
    is_ladder = not (result.verdict or result.details)  # the details have every ladder
    return [
        Section(headline.text, tuple(lead(result)), headline.tone),
        *section("", *lines),
        *(analysis.differences(result, room) if not result.details else ()),
        *(ladders.describe(result.ladders, result.alpha, room + 1) if is_ladder else ()),
        *coverage.picture(result, 3 * room + 3),
        *section("", *not_shown(result, room)),
        *section("Next", *next_steps(result, 2 * room + 3)),
    ]


def lead(result: Analysis) -> list[Paragraph]:
    each = "; ".join(f"{model}: {own.replace('_', ' ')}" for model, own in result.verdicts.items())
    return [
        paragraph(Text(result.conclusion, "strong")),
        *[paragraph(f"Each model's verdict. {each}.")] * (len(result.verdicts) > 1),
        *common.unfinished(result),
    ]


def cards(result: Analysis) -> list[Card]:
    return [_card(result, effect) for effect in result.leading_effects if effect.pairs]


def _card(result: Analysis, effect: Effect) -> Card:
    mark, (first, second), scale = mark_of(effect), sides(effect), effect.scale
    subject = block_names(effect) if effect.edit == "shuffle" else phrases.subject(effect)
    model = f" · {effect.model}" * (len(result.verdicts) > 1)
    said = [(effect.slice or {}).get("sentence")]
    said += (each.text for each in takewhile(lambda e: e is not effect, result.leading_effects))
    is_quoted = effect.text and effect.text not in said
    sentence = f": {quoted(effect.text or '')}" if is_quoted else ""
    scope = effect.metric
    if effect.slice or effect.group is not None:
        scope += f", on {where(effect)}"
    if isinstance(cue := (effect.slice or {}).get("cue"), int):
        scope += f" ({result.cues[cue].rule})"
    figures = [(first, Text(mean(effect.with_, scale)))]
    remark = _sample(effect, result.left_out)
    if effect.without is not None:
        figures.append((second, Text(mean(effect.without, scale), mark.tone)))
        remark = (
            f"A {change_name([effect])} of {points(effect.drop, scale)} points "
            f"({interval_title(result.alpha)} {span(effect.interval, scale)}). {remark}"
        )
    placebo = effect.controls and effect.controls.placebo
    if placebo and placebo.rate - (effect.without or 0) >= result.margin:
        figures.append(("with neutral text", Text(mean(placebo.rate, scale))))
    if effect.chance is not None and (effect.finding == "shortcut" or effect.role == "evidence"):
        figures.append(("by chance", Text(mean(effect.chance, scale))))
    scope += f" (from {scale})" if scale else ""
    return Card((mark, Text(f" · {subject}{model}{sentence}")), scope, figures, remark)


def _sample(effect: Effect, left_out: int) -> str:
    limit = f", and {left_out:,} more were left out" if left_out else ""
    unscored = sum(effect.unanswered.with_.values()) + sum(effect.unanswered.without.values())
    lost = f"; {counted(unscored, 'call')} had no score" if unscored else ""
    if left_out and effect.cases_run >= effect.cases:
        return f"{effect.cases_run:,} cases were run{limit}{lost}."
    return f"{effect.cases_run:,} of {effect.cases:,} cases were run{limit}{lost}."


def _lines(card: Card) -> Iterator[Paragraph]:
    yield paragraph(*card.title)
    figures = ", ".join(f"{figure.text} {name}" for name, figure in card.figures)
    yield paragraph(f"{card.scope}: {figures}. {card.remark}", indented=True)


def not_shown(result: Analysis, room: int) -> list[Paragraph]:
    """The doubts that the picture of the prompt leaves out, and the limits of a `clear`."""
    model = coverage.headline_model(result)
    untested = [row for row in result.coverage if row.status == "untested"]
    doubts = [
        doubt
        for doubt in result.doubts
        if result.verdict == "inconclusive"
        and doubt not in result.conclusion
        and not any(row.why in doubt for row in untested)
    ]
    elsewhere = {row.block for row in untested if row.model != model}
    if elsewhere:
        doubts.append(f"For another model, {counted(len(elsewhere), 'part')} went untested.")
    lines = [paragraph(Text("Doubt: ", "warn"), doubt) for doubt in doubts[: room + 1]]
    if result.verdict and (result.verdict == "clear" or not result.coverage):
        # Those that say what was tested come first.
        limits = result.limits[: 2 if result.coverage else 1]
        lines += [paragraph(Text("Limits: ", "strong"), " ".join(limits))] * bool(limits)
    return lines


def next_steps(result: Analysis, most: int | None = None) -> Iterator[Part]:
    steps = result.next_steps
    if most and len(steps) > most and not result.details:
        steps = (*steps[: most - 1], NextStep(why="--details has the other steps"))
    for step in steps:
        yield paragraph(step.why.rstrip(".") + (":" if step.command else "."))
        if step.command:
            yield Verbatim(step.command, indented=True)
    if result.left_out and not result.verdict:
        yield paragraph(f"These figures leave out {counted(result.left_out, 'case')}.")
