"""The report of an ablation, an audit, a comparison or a ladder."""

from collections.abc import Mapping, Sequence

from unhint.reporting.charts import effects as charts
from unhint.reporting.content import analysis as content
from unhint.reporting.content import effects as tables
from unhint.reporting.document import Bullets, Part, Text, paragraph, section
from unhint.reporting.page.layout import Figure, Page, Panel, Tile, chapter, untitled
from unhint.reporting.page.specimen import Specimen, tint_prompt
from unhint.reporting.wording import counted, percent, points, span
from unhint.results.effects import Analysis, Effect, Ladder
from unhint.store.run import BASELINE, Run

MOST_TILES = 4
MOST_CHARTED = 6
MOST_DROPS = 12
MOST_BARS = 5


def page(result: Analysis, run: Run | None) -> Page:
    effects = result.effects
    compared = tables.comparisons(effects)
    # The most urgent blocks lead for every model. Others are open only where they need action.
    leading = [same for same in compared if same[0].arms == compared[0][0].arms]
    opened = [same for same in compared if same in leading or any(map(tables.is_notable, same))]
    fills = charts.answer_fills(effects)
    panels = [
        _comparison(same, result, fills, folded=same not in opened[:MOST_CHARTED])
        for same in compared
    ]
    steps = section("", tables.search_table(result.steps))
    chapters = [
        *chapter("Differences", "What differs", Panel(untitled(content.differences(result)))),
        *chapter(
            "Effects",
            "Effects",
            *panels,
            Panel(steps, "The steps of the search", folded=True),
            Panel(content.left_out(result)),
        ),
        *chapter("Findings", "What it means", Panel(untitled(content.meanings(effects)))),
        *chapter(
            "Controls",
            "Controls",
            Panel(untitled(content.controls(effects))),
            lead="A placebo puts neutral text in the block's place. A transplant gives its text to "
            "cases with another right answer. A rerun changes nothing.",
        ),
        *chapter(
            "Ladder",
            "How indirect may the hint get?",
            *(_ladder(one, result, at >= MOST_CHARTED) for at, one in enumerate(result.ladders)),
        ),
    ]
    headlines = [_headline_effect(same) for same in leading[:MOST_TILES]]
    return Page(
        result.conclusion,
        chapters,
        tiles=[_tile(effect, result.alpha) for effect in headlines],
        next=_advice(effects),
        specimen=_specimen(result, run) if run else None,
        limits=result.limits,
    )


def _headline_effect(effects: Sequence[Effect]) -> Effect:
    return min(effects, key=lambda one: (tables.urgency(one), one.group is not None))


def _tile(effect: Effect, alpha: float) -> Tile:
    finding = tables.verdict(effect)
    interval = f"{tables.interval_title(alpha)} {span(effect.interval)}"
    return Tile(
        f"{tables.block_names(effect)} · {effect.model}",
        f"{effect.metric}, {tables.group_name(effect.group)}, {counted(effect.pairs, 'pair')}: "
        f"{finding.text}. A drop of {points(effect.drop)} points ({interval}).",
        [
            ("with", Text(percent(effect.with_))),
            ("without", Text(percent(effect.without), finding.tone)),
        ],
    )


def _advice(effects: Sequence[Effect]) -> list[Part]:
    pressing = [effect for effect in effects if tables.is_notable(effect)] or effects
    ranked = sorted(pressing, key=lambda one: (tables.urgency(one), one.group is not None))
    by_finding = tables.gather((one for one in ranked if one.advice), tables.verdict)
    advice = tuple(dict.fromkeys(same[0].advice for same in by_finding.values()))[:3]
    return [Bullets(advice)] if len(advice) > 1 else [paragraph(text) for text in advice]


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
    title = tables.comparison_title(effects[0])
    scores = tables.scores_table(effects, result.alpha, with_p=True)
    answers = tables.answers_table(effects)
    moves = section("How each answer moved", tables.moves_table(effects))
    if folded:
        title += f" · {tables.verdict(_headline_effect(effects)).text}"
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
        brief = untitled(tables.comparison(effects, result.alpha))
        return Panel(brief, title, figures, [*more, *moves])
    return Panel(section("", scores, answers), title, figures, moves)


def _most_urgent(effects: Sequence[Effect], most: int) -> list[Effect]:
    ranked = sorted(
        effects, key=lambda one: (one.group is not None, tables.urgency(one), -abs(one.drop or 0))
    )
    kept = {id(effect) for effect in ranked[:most]}
    return [effect for effect in effects if id(effect) in kept]


def _some_of(shown: Sequence[Effect], effects: Sequence[Effect]) -> str:
    return f" ({len(shown)} of {len(effects):,} rows)" if len(shown) < len(effects) else ""


def _ladder(ladder: Ladder, result: Analysis, folded: bool) -> Panel:
    sections = content.ladder(ladder, result.alpha)
    caption = f"Pass rate, with its {tables.interval_title(result.alpha)}"
    figures = [] if folded else [Figure(caption, charts.curve(ladder))]
    return Panel(untitled(sections), sections[0].title, figures, folded=folded)
