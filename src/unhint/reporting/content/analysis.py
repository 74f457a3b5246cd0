"""The details of an ablation, an audit, a comparison or a ladder."""

from collections.abc import Iterator, Sequence

from unhint.core import Scale
from unhint.reporting.content import coverage, ladders
from unhint.reporting.content.effects import (
    asked,
    block_names,
    comparison,
    comparisons,
    gather,
    interval_note,
    is_notable,
    main_and_other,
    most_urgent_of_each,
    overview_table,
    sides,
    standing,
    where,
)
from unhint.reporting.document import (
    Bullets,
    Paragraph,
    Section,
    Text,
    note,
    paragraph,
    section,
)
from unhint.reporting.word_diff import marked
from unhint.reporting.wording import counted, listed, quoted, shorten, tally
from unhint.results.effects import Analysis, Controls, Difference, Effect
from unhint.results.figures import flipping, mean, percent

MOST_SENTENCES = 3


def details(result: Analysis) -> list[Section]:
    main, other = main_and_other(result.effects)
    return [
        *(part for same in comparisons(main) for part in comparison(same, result.alpha)),
        *other_blocks(other, result.alpha),
        *differences(result),
        *left_out(result),
        *meanings([*main, *other]),
        *controls(main),
        *coverage.reasons(result),
        *cues(result),
        *ladders.describe(result.ladders, result.alpha),
        *section("What this run does not show", Bullets(result.doubts + result.limits)),
        *_search(result.steps),
    ]


def cues(result: Analysis) -> list[Section]:
    named = {(effect.slice or {}).get("cue") for effect in result.effects}
    rules = (f"Cue {at + 1}: {cue.rule}." for at, cue in enumerate(result.cues) if at in named)
    return section("Cues", Bullets(tuple(rules)))


def other_blocks(effects: Sequence[Effect], alpha: float) -> list[Section]:
    caveat = interval_note(most_urgent_of_each(effects), alpha)
    return section("Other blocks", overview_table(effects), caveat)


def scope(same: Sequence[Effect], among: Sequence[Effect]) -> str:
    """Names what sets these effects apart from the others."""
    facets = (
        block_names,
        lambda effect: effect.model,
        lambda effect: effect.metric,
        where,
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
    for name, same in gather(sorted(worth_saying, key=lambda one: one.urgency), standing).items():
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
    others = {"Swap": ("another case's", controls.swap), "Placebo": ("neutral", controls.placebo)}
    for name, (whose, other) in others.items():
        if other:
            restores = f", restoring {percent(other.restores)} of the drop"
            yield (
                name,
                f"{whose} text scores {mean(other.rate, scale)} against {mean(other.with_, scale)}"
                f"{restores * (other.restores is not None)} ({counted(other.pairs, 'pair')}).",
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
            "Noise",
            f"{flipping(rerun.flips, scale)} under an edit that cannot matter "
            f"({counted(rerun.pairs, 'pair')}).",
        )


def differences(result: Analysis, most: int | None = None) -> list[Section]:
    """With `most`, nothing where there are more."""
    found = result.differences or ()
    shown = found if most is None or len(found) <= most else ()
    lines = (line for each in shown for line in _difference(result, each))
    return section("What differs between the two", *lines)


def _difference(result: Analysis, difference: Difference) -> Iterator[Paragraph]:
    """From the old version to the new, or from the first run to the second."""
    texts = [shorten(each or "", 2000) for each in (difference.with_, difference.without)]
    if result.command != "compare" and not difference.only_in_old:
        texts.reverse()
    cases = counted(difference.cases, "case")
    yield paragraph(Text(difference.name, "strong"), f" (a {difference.kind}, in {cases})")
    yield marked(*texts)


def left_out(result: Analysis) -> list[Section]:
    """What is in no pair: unanswered calls, cases without the block, ids on one side only."""
    lines: list[str] = []
    for same in comparisons(result.effects):
        widest = max(same, key=asked)
        unanswered = widest.unanswered
        for side, counts in zip(sides(widest), (unanswered.with_, unanswered.without), strict=True):
            if counts and side:
                arm = f"{side} {block_names(widest)}" if widest.edit == "drop" else side
                lines.append(f"{widest.model}, {arm}: {tally(counts, 8)}.")
        if widest.lacking:
            lacked = "change to " * (widest.edit == "revert") + block_names(widest)
            lines.append(f"{counted(widest.lacking, 'case')} with no {lacked}.")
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
