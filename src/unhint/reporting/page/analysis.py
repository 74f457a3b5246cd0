"""The report of an ablation, an audit, a comparison or a ladder."""

from collections.abc import Mapping, Sequence

from unhint.core import BASELINE
from unhint.reporting.charts import effects as charts
from unhint.reporting.content import analysis as content
from unhint.reporting.content import effects as tables
from unhint.reporting.content import ladders
from unhint.reporting.document import Bullets, Part, Section, Text, Verbatim, paragraph, section
from unhint.reporting.page.layout import Figure, Page, Panel, Tile, chapter, untitled
from unhint.reporting.page.specimen import Specimen, tint_prompt
from unhint.reporting.wording import counted, shorten
from unhint.results.effects import Analysis, Effect
from unhint.results.figures import mean, span
from unhint.store.run import Run

MOST_TILES = 4
MOST_ADVICE = 3
MOST_CHARTED = 6
MOST_DROPS = 12
MOST_BARS = 5


def page(result: Analysis, run: Run | None) -> Page:
    effects, other = tables.main_and_other(result.effects)
    compared = tables.comparisons(effects)
    leading = [same for same in compared if same[0].arms == compared[0][0].arms]
    fills = charts.answer_fills(effects)
    panels = [
        _comparison(same, result, fills, folded=position >= MOST_CHARTED)
        for position, same in enumerate(compared)
    ]
    steps = section("", tables.overview_table(result.steps))
    chapters = [
        *chapter("Differences", "What differs", Panel(untitled(content.differences(result)))),
        *chapter(
            "Effects",
            "Effects",
            *panels,
            Panel(content.other_blocks(other, result.alpha), more=_details(other, result.alpha)),
            Panel(steps, "The steps of the search", folded=True),
            Panel(content.left_out(result)),
        ),
        *chapter(
            "Findings", "What it means", Panel(untitled(content.meanings([*effects, *other])))
        ),
        *chapter(
            "Controls",
            "Controls",
            Panel(untitled(content.controls(effects))),
            lead="A placebo puts neutral text in the block's place. A transplant gives its text to "
            "cases with another right answer. A rerun changes nothing.",
        ),
        *chapter("Ladder", "How indirect may the hint get?", *_ladders(result)),
    ]
    headlines = [min(same, key=lambda one: one.urgency) for same in leading[:MOST_TILES]]
    command = [Verbatim(result.next_command)] if result.next_command else []
    return Page(
        result.conclusion,
        chapters,
        tiles=[_tile(effect, result.alpha) for effect in headlines],
        next=[*_advice([*effects, *other]), *command],
        specimen=_specimen(result, run) if run else None,
        limits=result.limits,
    )


def _tile(effect: Effect, alpha: float) -> Tile:
    finding = tables.verdict(effect)
    return Tile(
        f"{effect.metric}, {tables.group_name(effect.group)} · {effect.model}",
        f"The drop's {tables.interval_title(alpha)} is {span(effect.interval, effect.scale)} "
        f"points, on {counted(effect.pairs, 'pair')}.",
        [
            (
                f"with {shorten(' + '.join(effect.blocks), 24)}",
                Text(mean(effect.with_, effect.scale)),
            ),
            ("without", Text(mean(effect.without, effect.scale), finding.tone)),
        ],
    )


def _advice(effects: Sequence[Effect]) -> list[Part]:
    pressing = [effect for effect in effects if tables.is_notable(effect)] or effects
    ranked = sorted((effect for effect in pressing if effect.advice), key=lambda one: one.urgency)
    firsts = [same[0] for same in tables.gather(ranked, tables.verdict).values()]
    return [
        paragraph(Text(_subject(effect), "strong"), effect.advice)
        for effect in firsts[:MOST_ADVICE]
    ]


def _subject(effect: Effect) -> str:
    """Free points are the fault of a metric on some cases, and all else that of a block."""
    if effect.finding == "masked":
        return f"{effect.metric}, {tables.group_name(effect.group)}: "
    group = "" if effect.group is None else f", {effect.group}"
    return f"{tables.block_names(effect)}{group}: " if effect.blocks else ""


def _specimen(result: Analysis, run: Run) -> Specimen | None:
    if not (run.specimen and result.effects):
        return None
    for arm, case, request in run.requests:
        if arm == BASELINE and case == run.specimen["case"]:
            return tint_prompt(run.specimen, request.messages, (*result.effects, *result.steps))
    return None


def _comparison(
    effects: Sequence[Effect], result: Analysis, fills: Mapping[str, str], *, folded: bool
) -> Panel:
    title = tables.comparison_title(effects)
    scores = tables.scores_table(effects, result.alpha, with_p=True)
    answers = tables.answers_table(effects)
    moves = section("How each answer moved", tables.moves_table(effects))
    if folded:
        title += f" · {tables.verdict(min(effects, key=lambda one: one.urgency)).text}"
        return Panel(section("", scores, answers), title, more=moves, folded=True)
    ordered, groups = tables.in_order(effects), tables.widest_per_group(effects)
    drops, bars = _most_urgent(ordered, MOST_DROPS), _most_urgent(groups, MOST_BARS)
    figures = [
        Figure(
            f"Drop, with its {tables.interval_title(result.alpha)}{_some_of(drops, ordered)}",
            charts.drops(drops, result.margin),
        ),
        Figure(f"Answers{_some_of(bars, groups)}", charts.answers(bars, fills)),
    ]
    if len(drops) < len(ordered):
        more = [
            *section("Every group's scores", scores),
            *section("Every group's answers", answers),
        ]
        brief = untitled(tables.comparison(effects, result.alpha, "They are all below."))
        return Panel(brief, title, figures, [*more, *moves])
    more = [*section("Answers and confidence, as a table", answers), *moves]
    notes = tables.early_note(effects), tables.interval_note(effects, result.alpha)
    return Panel(section("", scores, *notes), title, figures, more)


def _details(effects: Sequence[Effect], alpha: float) -> list[Section]:
    return [
        Section(tables.comparison_title(same), (tables.scores_table(same, alpha, with_p=True),))
        for same in tables.comparisons(effects)
    ]


def _most_urgent(effects: Sequence[Effect], most: int) -> list[Effect]:
    ranked = sorted(effects, key=lambda one: (one.group is not None, one.urgency))
    kept = {id(effect) for effect in ranked[:most]}
    return [effect for effect in effects if id(effect) in kept]


def _some_of(shown: Sequence[Effect], effects: Sequence[Effect]) -> str:
    return f" ({len(shown)} of {len(effects):,} rows)" if len(shown) < len(effects) else ""


def _ladders(result: Analysis) -> list[Panel]:
    panels = [Panel(ladders.wordings(result.ladders))]
    for position, same in enumerate(ladders.by_model_and_metric(result.ladders)):
        folded = position >= MOST_CHARTED
        drawn = [ladder for ladder in same if ladder.group is not None] or same
        figure = "Mean score" if same[0].scale else "Pass rate"
        caption = f"{figure}, with its {tables.interval_title(result.alpha)}"
        panels.append(
            Panel(
                section("", Bullets(tuple(ladder.meaning for ladder in same))),
                ladders.title(same[0]),
                [] if folded else [Figure(caption, charts.curves(drawn))],
                beside=section("", ladders.rates_table(same, result.alpha)),
                folded=folded,
            )
        )
    if ladders.has_many_groups(result.ladders):
        every = section("", ladders.every_ladder(result.ladders))
        panels.append(Panel(every, "Every group's ladder", folded=True))
    return panels
