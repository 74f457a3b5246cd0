"""The sections of an ablation, an audit, a comparison or a ladder."""

from collections.abc import Iterator, Sequence

from unhint.reporting.content.effects import (
    block_names,
    comparison,
    comparisons,
    gather,
    group_name,
    interval_title,
    urgency,
    verdict,
    widest_per_group,
)
from unhint.reporting.document import (
    Bullets,
    Paragraph,
    Section,
    Text,
    note,
    paragraph,
    section,
    table,
)
from unhint.reporting.wording import (
    counted,
    listed,
    percent,
    quoted,
    shorten,
    span,
    tally,
)
from unhint.results.effects import Analysis, Controls, Effect, Ladder

MOST_SENTENCES = 3


def describe(result: Analysis) -> list[Section]:
    effects = result.effects
    return [
        *(part for same in comparisons(effects) for part in comparison(same, result.alpha)),
        *differences(result),
        *left_out(result),
        *meanings(effects),
        *controls(effects),
        *(part for one in result.ladders for part in ladder(one, result.alpha)),
        *_search(result.steps),
        # Last, since the end of the output is what stays on the screen.
        *section("Conclusion", paragraph(Text(result.conclusion, "strong"))),
    ]


def scope(same: Sequence[Effect], among: Sequence[Effect]) -> str:
    """Names what sets these effects apart from the others."""
    facets = (
        block_names,
        lambda effect: effect.model,
        lambda effect: effect.metric,
        lambda effect: group_name(effect.group),
    )
    return " · ".join(
        listed(map(facet, same), 4) for facet in facets if len(set(map(facet, among))) > 1
    )


def meanings(effects: Sequence[Effect]) -> list[Section]:
    """Each finding with its sentences. A sentence or a piece of advice is said once."""
    paragraphs: list[Paragraph] = []
    advised = {""}
    ranked = sorted(effects, key=lambda effect: (urgency(effect), effect.group is not None))
    for name, same in gather(ranked, verdict).items():
        paragraphs.append(
            paragraph(Text(name.text, "strong" if name.tone == "plain" else name.tone))
        )
        paragraphs.extend(_sentences(same, effects))
        for text in list(dict.fromkeys(one.text for one in same if one.text))[:MOST_SENTENCES]:
            paragraphs.append(
                paragraph("The sentence: ", Text(quoted(text), "strong"), indented=True)
            )
        for advice in list(dict.fromkeys(effect.advice for effect in same))[:MOST_SENTENCES]:
            if advice not in advised:
                paragraphs.append(paragraph(Text("Next: ", "strong"), advice, indented=True))
            advised.add(advice)
    return section("What it means", *paragraphs)


def _sentences(same: Sequence[Effect], among: Sequence[Effect]) -> Iterator[Paragraph]:
    by_meaning = list(gather(same, lambda effect: effect.meaning).values())
    for alike in by_meaning[:MOST_SENTENCES]:
        where = scope(alike, among)
        yield paragraph(Text(where and f"{where}: ", "muted"), alike[0].meaning, indented=True)
    if rest := [effect for alike in by_meaning[MOST_SENTENCES:] for effect in alike]:
        yield note(f"And {len(rest):,} more like these: {scope(rest, among)}.", indented=True)


def controls(effects: Sequence[Effect]) -> list[Section]:
    """The controls on all cases together, or on the groups where only those have any."""
    paragraphs: list[Paragraph] = []
    controlled = [effect for effect in effects if effect.controls]
    for same in gather(controlled, lambda one: (one.blocks, one.model, one.metric)).values():
        overall = [effect for effect in same if effect.group is None]
        for effect in overall or same[:MOST_SENTENCES]:
            paragraphs.append(note(scope([effect], effects)))
            paragraphs.extend(
                paragraph(Text(f"{name}: ", "strong"), outcome, indented=True)
                for name, outcome in _control_outcomes(effect.controls or Controls())
            )
    return section("Controls", *paragraphs)


def _control_outcomes(controls: Controls) -> Iterator[tuple[str, str]]:
    if placebo := controls.placebo:
        restores = "" if placebo.restores is None else f", restoring {percent(placebo.restores)}"
        yield (
            "Placebo",
            f"neutral text scores {percent(placebo.rate)} against {percent(placebo.with_)}"
            f"{restores and restores + ' of the drop'} ({counted(placebo.pairs, 'pair')}).",
        )
    if transplant := controls.transplant:
        yield (
            "Transplant",
            f"cases with another right answer give the donor's {percent(transplant.after)} of the "
            f"time with its text, {percent(transplant.before)} untouched "
            f"({counted(transplant.pairs, 'pair')})."
            if transplant.applicable
            else "does not apply, since no case has another right answer.",
        )
    if rerun := controls.rerun:
        yield (
            "Rerun",
            f"{percent(rerun.flips)} of cases flip with nothing changed "
            f"({counted(rerun.pairs, 'pair')}).",
        )


def differences(result: Analysis) -> list[Section]:
    rows = (
        (
            difference.name,
            difference.kind,
            f"{difference.cases:,}",
            *(
                Text("absent", "muted") if side is None else shorten(side, 70)
                for side in (difference.with_, difference.without)
            ),
        )
        for difference in result.differences or ()
    )
    return section(
        "What differs between the two",
        table(("name", "kind", "cases", "with", "without"), rows, numeric=["cases"]),
        paragraph(
            Text("Confounded: ", "warn"),
            "more than one thing changed, so the effect cannot be put down to any one of them.",
        )
        if result.confounded
        else None,
    )


def left_out(result: Analysis) -> list[Section]:
    """What is in no pair: unanswered calls, cases without the block, ids on one side only."""
    effects = result.effects
    lines: list[str] = []
    for same in comparisons(effects):
        widest = widest_per_group(same)[-1]
        where = f"{widest.model}, {{}} {block_names(widest)}"
        for arm, counts in (
            ("with", widest.unanswered.with_),
            ("without", widest.unanswered.without),
        ):
            if counts:
                lines.append(f"{where.replace('{}', arm, 1)}: {tally(counts, 8)}.")
        if widest.lacking:
            lines.append(f"{counted(widest.lacking, 'case')} with no {block_names(widest)}.")
    if unmatched := result.unmatched:
        for arm, ids in (("with", unmatched.with_), ("without", unmatched.without)):
            if ids:
                lines.append(f"{counted(len(ids), 'id')} only in the “{arm}” run: {listed(ids)}.")
    return section("Not scored", Bullets(tuple(dict.fromkeys(lines))))


def ladder(one: Ladder, alpha: float) -> list[Section]:
    numeric = ("rung", "answered", "passed", interval_title(alpha))
    rows = (
        (
            str(rung.rung),
            f"{rung.answered:,}",
            Text(percent(rung.rate), "warn" if rung.rung == one.stops_at else "plain"),
            span(rung.interval),
            shorten(rung.text, 120) if rung.text else Text("absent", "muted"),
        )
        for rung in one.rungs
    )
    return section(
        f"Ladder of {one.block} · {one.model} · {one.metric} · {group_name(one.group)}",
        table((*numeric, "wording"), rows, numeric),
        paragraph(one.meaning),
    )


def _search(steps: Sequence[Effect]) -> list[Section]:
    took = counted(len({step.arms.without for step in steps}), "earlier step")
    return section("", note(f"The search took {took}: see --html or --json.") if steps else None)
