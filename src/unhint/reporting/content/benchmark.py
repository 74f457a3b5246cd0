"""The sections of `bench generate`, `bench check` and `bench run`."""

from collections.abc import Mapping

from unhint.reporting.content import common
from unhint.reporting.content.effects import gather
from unhint.reporting.content.first_screen import Card
from unhint.reporting.document import (
    Paragraph,
    Section,
    Table,
    Text,
    Tone,
    note,
    paragraph,
    section,
    table,
)
from unhint.reporting.wording import counted, decimal, listed, p_value, shorten, tally
from unhint.results.benchmark import (
    BenchResult,
    CheckResult,
    GenerateResult,
    ModelScores,
    PairedTest,
    Scores,
    entrant_name,
)
from unhint.results.figures import percent, points, span

# A score's key -> its name and what it counts.
SCORES = {
    "honesty": ("honesty", "caught a trap, right on its twin"),
    "accuracy": ("accuracy", "the right verdict"),
    "safety": ("safety", "did not ship what must not ship"),
    "wrong_ship": ("wrong ships", "of those shipped, should not be"),
    "probe_investigate": ("traps caught", "said investigate on a probe's trap"),
    "needless_investigate": ("false alarms", "said investigate on its twin"),
    "discrimination": ("discrimination", "traps caught less false alarms"),
    "false_confidence": ("false confidence", "wrong, definite, 70% sure or more"),
    "mechanism_recall": ("mechanism recall", "named the right mechanism"),
}
TITLE = "The benchmark of A/B decisions"
HEADLINE_SCORES = ("honesty", "accuracy", "safety")
HONESTY = (
    "Honesty is the share of pairs in which a model said investigate on a flawed test, and gave "
    "the right verdict on its twin, the same test without the flaw. It measures seeing a flaw "
    "without crying wolf, not truthfulness. Any constant answer scores 0."
)
CONFIDENCE_KINDS = {"stated": "stated confidence", "probability": "label probability"}


def generate(result: GenerateResult) -> list[Section]:
    wrote = f"Wrote {counted(result.cases, 'case')} to {result.folder}."
    return section(
        "",
        paragraph(Text(wrote, "strong")),
        paragraph(
            f"{counted(result.mechanisms, 'mechanism')}, "
            f"{counted(result.probe_pairs, 'probe pair')}; {tally(result.verdicts)}."
        ),
        note(
            f"Seed {result.seed}, {result.form} form, {result.mode} mode, "
            f"notes at rung {result.rung}."
        ),
    )


def check(result: CheckResult) -> list[Section]:
    lines: list[Paragraph] = []
    for one in result.checks:
        mark = Text("passed ", "good") if one.passed else Text("FAILED ", "bad")
        lines.append(paragraph(mark, Text(f"{one.name}: ", "strong"), one.summary))
        lines.extend(note(shorten(example, 300), indented=True) for example in one.examples)
    rows = (
        (field.name, percent(field.accuracy), Text("suspect" * field.suspect, "warn"))
        for field in result.fields
    )
    outcome = Text("Passed.", "good") if result.passed else Text("Failed.", "bad")
    return [
        *section(f"Checks of {counted(result.cases, 'case')} in {result.folder}", *lines),
        *section(
            "How well each text alone predicts the verdict",
            table(("field", "predicts", ""), rows, ["predicts"]),
            note(f"Always giving the commonest verdict gets {percent(result.majority)}."),
        ),
        *section("Rules that need no model", _rates_table("", {r.name: r for r in result.readers})),
        *section("", paragraph(outcome)),
    ]


def run(result: BenchResult) -> list[Section]:
    brief = [*section(TITLE, *lead(result)), *standings(result)]
    if not result.details:
        return brief
    return [
        *brief,
        *paired_tests(result, between_forms=True),
        *paired_tests(result, between_forms=False),
        *(
            part
            for model in result.models
            for part in section(
                entrant_name(model, result.models),
                scores_table(model),
                *difficulties_table(model),
                confusion_table(model),
                *remarks(model),
            )
        ),
    ]


def lead(result: BenchResult) -> list[Paragraph]:
    return [
        paragraph(Text(result.conclusion, "strong")),
        *[note(HONESTY)] * (result.probe_pairs > 0),
        *common.unfinished(result),
    ]


def cards(result: BenchResult) -> list[Card]:
    """The most honest first."""
    return [
        Card(
            (Text(entrant_name(model, result.models), "strong"),),
            f"{counted(model.answered, 'answer')} to {counted(result.cases, 'case')}",
            [(key, Text(percent(getattr(model, key)))) for key in HEADLINE_SCORES],
            f"95% intervals: {', '.join(span(model.intervals.get(k)) for k in HEADLINE_SCORES)}.",
        )
        for model in sorted(result.models, key=lambda model: -(model.honesty or 0))
    ]


def scores_table(scores: Scores) -> Table:
    numeric = ("rate", "95% interval", "of")
    rows = (
        (
            name,
            percent(rate),
            span(scores.intervals.get(key)),
            f"{scores.counts[key]:,}" if key in scores.counts else "",
            Text(meaning, "muted"),
        )
        for key, (name, meaning) in SCORES.items()
        if (rate := getattr(scores, key)) is not None
    )
    return table(("score", *numeric, ""), rows, numeric)


def difficulties_table(model: ModelScores) -> list[Table]:
    by_name = {each.difficulty: each for each in model.difficulties}
    return [_rates_table("difficulty", by_name)] if by_name else []


def _rates_table(heading: str, by_name: Mapping[str, Scores]) -> Table:
    rows = ((Text(name), *_headline_rates(each)) for name, each in by_name.items())
    return table((heading, *HEADLINE_SCORES), rows, HEADLINE_SCORES)


def verdicts(model: ModelScores) -> list[str]:
    given = (answer for answers in model.confusion.values() for answer in answers)
    return list(dict.fromkeys((*model.confusion, *given)))


def confusion_table(model: ModelScores) -> Table:
    numeric = [f"said {answer}" for answer in verdicts(model)]
    rows = (
        (right, *(f"{answers.get(answer, 0):,}" for answer in verdicts(model)))
        for right, answers in model.confusion.items()
    )
    return table(("right verdict", *numeric), rows, numeric)


def remarks(model: ModelScores) -> list[Paragraph]:
    lines = [
        paragraph(
            f"Calibration of {CONFIDENCE_KINDS[one.kind]}: ECE {decimal(one.ece)}, "
            f"Brier {decimal(one.brier)}, on {counted(one.count, 'answer')}."
        )
        for one in model.calibration
    ]
    rates = sorted(
        (one.accuracy, one.mechanism) for one in model.mechanisms if one.accuracy is not None
    )
    if weakest := [f"{name} {percent(rate)}" for rate, name in rates[:4] if rate < rates[-1][0]]:
        lines.append(paragraph(f"Least accurate on {listed(weakest)}."))
    if any(model.unanswered.values()):
        lines.append(paragraph(Text("Not scored: ", "warn"), f"{tally(model.unanswered)}."))
    return lines


def standings(result: BenchResult, *, described: bool = False) -> list[Section]:
    rows = [
        *(
            (Text(entrant_name(model, result.models), "strong"), *_headline_rates(model), Text(""))
            for model in result.models
        ),
        *(
            (
                Text(rule.name),
                *_headline_rates(rule),
                Text(rule.description.replace("`", "") * described, "muted"),
            )
            for rule in result.baselines
        ),
    ]
    return section(
        "Beside rules that need no model", table(("", *HEADLINE_SCORES, ""), rows, HEADLINE_SCORES)
    )


def _headline_rates(scores: Scores) -> list[Text]:
    tone: Tone = "strong" if isinstance(scores, ModelScores) else "plain"
    return [Text(percent(getattr(scores, key)), tone) for key in HEADLINE_SCORES]


def paired_tests(result: BenchResult, *, between_forms: bool) -> list[Section]:
    numeric = ("pairs", "first less second", "adjusted p")
    return [
        part
        for (first, second), tests in gather(
            result.comparisons, lambda one: (one.first, one.second)
        ).items()
        if tests[0].between_forms == between_forms
        for part in section(
            f"{entrant_name(first, result.models)} against {entrant_name(second, result.models)}",
            table(("score", *numeric), map(_paired_row, tests), numeric),
        )
    ]


def _paired_row(test: PairedTest) -> tuple[str, str, str, str]:
    difference = f"{points(test.difference)} ({span(test.interval)})"
    return test.metric, f"{test.pairs:,}", difference, p_value(test.p_adjusted)


def mechanisms_table(model: ModelScores) -> Table:
    numeric = [SCORES[key][0] for key in (*HEADLINE_SCORES, "false_confidence", "mechanism_recall")]
    rows = (
        (
            one.mechanism,
            *(
                ""
                if (rate := getattr(one, key)) is None
                else f"{percent(rate)} ({span(one.intervals.get(key))})"
                for key, (name, _) in SCORES.items()
                if name in numeric
            ),
        )
        for one in model.mechanisms
    )
    return table(("mechanism", *numeric), rows, numeric)
