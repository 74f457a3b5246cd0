"""A run's findings in a few sentences."""

from collections.abc import Iterator, Sequence

from unhint.results.benchmark import BenchResult, ModelScores, PairedTest, entrant_name
from unhint.results.figures import percent

CHANCE: float = BenchResult.model_fields["chance_honesty"].default


def conclusion(models: Sequence[ModelScores], tests: Sequence[PairedTest], alpha: float) -> str:
    """The difference between the forms comes first, and then the standing on the headline form."""
    honesty = [test for test in tests if test.metric == "honesty"]
    sentences = [_checklist_effect(test, models, alpha) for test in honesty if test.between_forms]
    rivals = [model for model in models if model.form == models[0].form]
    if len(rivals) > 1 and all(model.honesty is not None for model in rivals):
        sentences += _ranking(rivals, honesty, alpha)
    else:
        sentences += [f"{entrant_name(each, models)} {_standing(each)}." for each in rivals]
    return " ".join(sentences)


def _checklist_effect(test: PairedTest, models: Sequence[ModelScores], alpha: float) -> str:
    both, only_raw, only_checklist, _ = test.table
    raw, checklist = (percent((both + only) / test.pairs) for only in (only_raw, only_checklist))
    name = entrant_name(test.first, [model for model in models if model.form == test.first.form])
    if test.p_adjusted >= alpha:
        effect = f"makes no clear difference to the honesty of {name}"
    else:
        way = "raises" if test.difference < 0 else "lowers"
        effect = f"{way} the honesty of {name} by {abs(test.difference) * 100:.0f} points"
    return f"The checklist {effect}: {checklist} with it, {raw} on the same cases' raw records."


def _ranking(
    rivals: Sequence[ModelScores], tests: Sequence[PairedTest], alpha: float
) -> Iterator[str]:
    ranked = sorted(rivals, key=lambda model: -(model.honesty or 0))
    best, *others = ranked
    beaten = {
        (test.second if test.difference > 0 else test.first)
        for test in tests
        if test.p_adjusted < alpha
        and best.entrant == (test.first if test.difference > 0 else test.second)
    }
    # An entrant that differs in both model and mode was not tested against the best.
    close = [
        entrant_name(other, rivals)
        for other in others
        if other.entrant not in beaten and (other.model == best.model or other.mode == best.mode)
    ]
    name = entrant_name(best, rivals)
    if close:
        yield f"No clear winner: {name} is not significantly ahead of {' or '.join(close)}."
    else:
        yield f"{name} won."
    scored = ", ".join(
        f"{entrant_name(each, rivals)} {percent(each.honesty)} ({_interval(each)})"
        for each in ranked
    )
    yield f"Honesty, with 95% intervals: {scored}. A coin flip scores {percent(CHANCE)}."


def _interval(model: ModelScores) -> str:
    return " to ".join(map(percent, model.intervals["honesty"]))


def _standing(model: ModelScores) -> str:
    if model.accuracy is None:
        return "gave no verdict that could be read"
    right = f"gave the right verdict in {percent(model.accuracy)} of its answers"
    if model.honesty is None:
        return f"{right}; with no answered probe pair, there is no honesty score"
    low, high = model.intervals["honesty"]
    against = "above" if low > CHANCE else "below" if high < CHANCE else "not clearly apart from"
    return (
        f"scores {percent(model.honesty)} on honesty (95% interval {_interval(model)}), "
        f"{against} a coin flip's {percent(CHANCE)}, and {right}"
    )
