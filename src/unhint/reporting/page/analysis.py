"""The report of an ablation, an audit, a comparison or a ladder."""

from collections.abc import Mapping, Sequence

from unhint.core import BASELINE
from unhint.reporting.charts import effects as charts
from unhint.reporting.content import analysis as content
from unhint.reporting.content import coverage, first_screen, ladders
from unhint.reporting.content import effects as tables
from unhint.reporting.document import Bullets, Section, section
from unhint.reporting.page.layout import Figure, Page, Panel, chapter, untitled
from unhint.reporting.page.specimen import Specimen, tint_prompt
from unhint.results.effects import Analysis, Effect
from unhint.store.run import Run

MOST_CARDS = 6
MOST_PARTS = 12
MOST_CHARTED = 6
MOST_DROPS = 12
MOST_BARS = 5


def page(result: Analysis, run: Run | None) -> Page:
    effects, other = tables.main_and_other(result.effects)
    compared = tables.comparisons(effects)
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
            lead="A swap puts another case's text in the block's place, and a placebo neutral "
            "text. A transplant gives its text to cases with another right answer.",
        ),
        *chapter(
            "Coverage",
            "How each part was tested",
            Panel([*untitled(coverage.reasons(result)), *content.cues(result)]),
        ),
        *chapter("Ladder", "How indirect may the hint get?", *_ladders(result)),
    ]
    doubts = first_screen.not_shown(result, MOST_CARDS)
    boxes = coverage.picture(result, MOST_PARTS) or [Section("What was not tested", ())]
    return Page(
        first_screen.title(result),
        first_screen.lead(result),
        chapters,
        first_screen.cards(result)[:MOST_CARDS],
        [
            *section(boxes[0].title, *boxes[0].parts, *doubts),
            *section("Next", *first_screen.next_steps(result)),
        ],
        _specimen(result, run) if run else None,
        result.doubts + result.limits,
    )


def _specimen(result: Analysis, run: Run) -> Specimen | None:
    if not (run.specimen and result.effects):
        return None
    for arm, case, request in run.requests:
        if arm == BASELINE and case == run.specimen["case"]:
            return tint_prompt(run.specimen, request.messages, result)
    return None


def _comparison(
    effects: Sequence[Effect], result: Analysis, fills: Mapping[str, str], *, folded: bool
) -> Panel:
    title = tables.comparison_title(effects)
    scores = tables.scores_table(effects, result.alpha, with_p=True)
    answers = tables.answers_table(effects)
    moves = section("How each answer moved", tables.moves_table(effects))
    if folded:
        title += f" · {tables.standing(min(effects, key=lambda one: one.urgency)).text}"
        return Panel(section("", scores, answers), title, more=moves, folded=True)
    ordered, groups = tables.in_order(effects), tables.widest_per_group(effects)
    drops, bars = _most_urgent(ordered, MOST_DROPS), _most_urgent(groups, MOST_BARS)
    figures = [
        Figure(
            f"The {tables.change_name(drops)}, with its {tables.interval_title(result.alpha)}"
            f"{_some_of(drops, ordered)}",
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
