"""The sections of an ablation, an audit, a comparison or a ladder."""

from collections.abc import Iterator, Sequence

from unhint.core import Scale
from unhint.reporting.content import ladders
from unhint.reporting.content.effects import (
    asked,
    block_names,
    comparison,
    comparisons,
    gather,
    group_name,
    interval_note,
    is_notable,
    main_and_other,
    most_urgent_of_each,
    overview_table,
    verdict,
)
from unhint.reporting.document import (
    Bullets,
    Paragraph,
    Section,
    Text,
    Verbatim,
    note,
    paragraph,
    section,
    table,
)
from unhint.reporting.wording import counted, listed, quoted, shorten, tally
from unhint.results.effects import Analysis, Controls, Effect
from unhint.results.figures import flipping, mean, percent

MOST_SENTENCES = 3


def describe(result: Analysis) -> list[Section]:
    main, other = main_and_other(result.effects)
    return [
        *(part for same in comparisons(main) for part in comparison(same, result.alpha)),
        *other_blocks(other, result.alpha),
        *differences(result),
        *left_out(result),
        *meanings([*main, *other]),
        *controls(main),
        *ladders.describe(result.ladders, result.alpha),
        *_search(result.steps),
        # Last, since the end of the output is what stays on the screen.
        *section("Conclusion", paragraph(Text(result.conclusion, "strong"))),
        *section("Next", Verbatim(result.next_command or "")),
    ]


def other_blocks(effects: Sequence[Effect], alpha: float) -> list[Section]:
    caveat = interval_note(most_urgent_of_each(effects), alpha)
    return section("Other blocks", overview_table(effects), caveat)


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
    """A sentence for each finding: the tables have the figures of every row that shares it."""
    paragraphs: list[Paragraph] = []
    advised = {""}
    several_models = len({effect.model for effect in effects}) > 1
    worth_saying = [
        effect
        for effect in effects
        if effect.role == effects[0].role or effect.finding == "carries" or is_notable(effect)
    ]
    for name, same in gather(sorted(worth_saying, key=lambda one: one.urgency), verdict).items():
        tone = "strong" if name.tone == "plain" else name.tone
        paragraphs.append(paragraph(Text(name.text, tone)))
        speakers = [min(own, key=lambda one: one.group is not None) for own in comparisons(same)]
        alike = gather(speakers, lambda effect: effect.meaning)
        said = list(alike.values())[: MOST_SENTENCES if is_notable(same[0]) else 1]
        for own in said:
            models = f"{listed(one.model for one in own)}: " * several_models
            paragraphs.append(paragraph(Text(models, "muted"), own[0].meaning, indented=True))
        texts = dict.fromkeys(effect.text for effect in same if effect.text)
        paragraphs.extend(
            paragraph("The sentence: ", Text(quoted(text), "strong"), indented=True)
            for text in list(texts)[:MOST_SENTENCES]
        )
        for advice in (own[0].advice for own in said):
            if advice not in advised:
                paragraphs.append(paragraph(Text("Next: ", "strong"), advice, indented=True))
            advised.add(advice)
    return section("What it means", *paragraphs)


def controls(effects: Sequence[Effect]) -> list[Section]:
    """The controls behind each comparison's most urgent effect."""
    paragraphs: list[Paragraph] = []
    for effect in most_urgent_of_each(effect for effect in effects if effect.controls):
        if outcomes := list(_control_outcomes(effect.controls or Controls(), effect.scale)):
            paragraphs.append(note(scope([effect], effects)))
            paragraphs.extend(
                paragraph(Text(f"{name}: ", "strong"), outcome, indented=True)
                for name, outcome in outcomes
            )
    return section("Controls", *paragraphs)


def _control_outcomes(controls: Controls, scale: Scale | None) -> Iterator[tuple[str, str]]:
    if placebo := controls.placebo:
        restores = "" if placebo.restores is None else f", restoring {percent(placebo.restores)}"
        yield (
            "Placebo",
            f"neutral text scores {mean(placebo.rate, scale)} against {mean(placebo.with_, scale)}"
            f"{restores and restores + ' of the drop'} ({counted(placebo.pairs, 'pair')}).",
        )
    if transplant := controls.transplant:
        yield (
            "Transplant",
            f"where the text points to a wrong answer, {percent(transplant.after)} of replies give "
            f"that answer, against {percent(transplant.before)} before it was put in "
            f"({counted(transplant.pairs, 'pair')})."
            if transplant.applicable
            else "does not apply, since no case has another right answer.",
        )
    if rerun := controls.rerun:
        yield (
            "Rerun",
            f"{flipping(rerun.flips, scale)} with nothing changed "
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
    lines: list[str] = []
    for same in comparisons(result.effects):
        widest = max(same, key=asked)
        unanswered = widest.unanswered
        for arm, counts in (("with", unanswered.with_), ("without", unanswered.without)):
            if counts:
                where = f"{arm} {block_names(widest)}" if widest.blocks else f"the “{arm}” run"
                lines.append(f"{widest.model}, {where}: {tally(counts, 8)}.")
        if widest.lacking:
            lines.append(f"{counted(widest.lacking, 'case')} with no {block_names(widest)}.")
    if unmatched := result.unmatched:
        lines.extend(
            f"{counted(len(ids), 'id')} only in the “{side}” run: {listed(ids)}."
            for side, ids in (("with", unmatched.with_), ("without", unmatched.without))
            if ids
        )
    return section("Not scored", Bullets(tuple(dict.fromkeys(lines))))


def _search(steps: Sequence[Effect]) -> list[Section]:
    took = counted(len({step.arms.without for step in steps}), "earlier step")
    return section("", note(f"The search took {took}: see --html or --json.") if steps else None)
