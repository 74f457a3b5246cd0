"""The report of a benchmark run."""

from dataclasses import replace

from unhint.reporting.charts import benchmark as charts
from unhint.reporting.content import benchmark as content
from unhint.reporting.document import Text, section
from unhint.reporting.page.layout import Figure, Page, Panel, chapter, untitled
from unhint.reporting.wording import counted
from unhint.results.benchmark import BenchResult, ModelScores, entrant_name
from unhint.store.run import Run


def page(result: BenchResult) -> Page:
    models = {entrant_name(model, result.models): model for model in result.models}
    maps = [
        Figure(score.capitalize(), charts.mechanism_map(models, score))
        for score in ("accuracy", "honesty")
        if any(getattr(one, score) is not None for each in result.models for one in each.mechanisms)
    ]
    between_forms = content.paired_tests(result, between_forms=True)
    chapters = [
        *chapter(
            "Forms",
            "What the checklist is worth",
            *[Panel(between_forms)] * bool(between_forms),
            lead="The same tests as raw records, and with a labelled line for each diagnostic. "
            "The cases of missing evidence have no checklist form, and are left out here.",
        ),
        *chapter(
            "Baselines",
            "Beside rules that need no model",
            Panel(untitled(content.standings(result, described=True))),
            Panel(content.paired_tests(result, between_forms=False)),
            lead=f"All on the same {counted(result.cases, 'case')}.",
        ),
        *chapter("Models", "Each model", *(_model(name, model) for name, model in models.items())),
        *chapter(
            "Mechanisms",
            "Mechanisms by model",
            Panel(figures=maps),
            lead="A mechanism's traps are scored together with their twins. Each cell rests on few "
            "cases: its interval is under “Scores by mechanism” above. A dash means that the "
            "mechanism has no answered case or, under honesty, no probe pair.",
        ),
    ]
    lead, cards = content.lead(result), content.cards(result)
    return Page(Text(content.TITLE), lead, chapters, cards, limits=result.limits)


def by_mechanism(run: Run) -> Run:
    """The run with its cases grouped for browsing, where they name their mechanisms."""
    if run.manifest.by or not all("mechanism" in fields for fields in run.cases.values()):
        return run
    return replace(run, manifest=run.manifest.model_copy(update={"by": "mechanism"}))


def _model(name: str, model: ModelScores) -> Panel:
    figures = (
        [Figure("Confusion matrix, with the right answers outlined", charts.confusion(model))]
        if model.answered
        else []
    )
    figures += [
        Figure(f"Calibration of {content.CONFIDENCE_KINDS[one.kind]}", charts.calibration(one))
        for one in model.calibration
    ]
    return Panel(
        section(
            "",
            content.scores_table(model),
            *content.difficulties_table(model),
            *content.remarks(model),
        ),
        name,
        figures,
        section("Scores by mechanism", content.mechanisms_table(model)),
    )
