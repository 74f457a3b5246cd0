"""The scales of a log's scores, which no tool records."""

from collections.abc import Mapping

from unhint.core import UNIT, Scale, Score
from unhint.errors import InputError
from unhint.peers.log import Entry, Log
from unhint.scoring.scales import score_of
from unhint.scoring.spec import MetricSpec
from unhint.sources.names import suggestion

LEFT_OUT = "Left out: the score"


def settle_scales(log: Log, given: Mapping[str, Scale]) -> dict[str, Scale]:
    """The scale of each score that is a number. Those that cannot be used leave the log."""
    for name in given.keys() - log.metrics.keys():
        raise InputError(f"the log has no score {name!r}; {suggestion(name, log.metrics)}")
    scales = dict(given)
    for name in list(log.metrics):
        numbers = [entry.scores[name] for entry in log.entries if name in entry.scores]
        cause = log.unusable.get(name) or (None if numbers else "was given to no reply")
        if not cause and name in log.numeric and name not in given:
            scales[name] = UNIT  # all three tools take it for granted
            if not all(0 <= round(number, 9) <= 1 for number in numbers):
                cause = (
                    f"runs from {min(numbers):g} to {max(numbers):g} and has no known range (give "
                    f"`ranges: {{{name}: [LOW, HIGH]}}` beside `log:` in a suite file or, to "
                    f"compare, --score {name} --range LOW HIGH)"
                )
        if cause and (numbers or name in log.unusable or len(log.metrics) > 1):
            log.warn(f"{LEFT_OUT} {name!r} {cause}.")
            del log.metrics[name]
    return scales


def on_scale(metric: MetricSpec, scale: Scale | None) -> MetricSpec:
    if metric.judge and not (metric.builtin or metric.own_scorer):
        return metric.model_copy(update={"judge": metric.judge.model_copy(update={"scale": scale})})
    return metric.model_copy(update={"range": scale})


def scores_of(entry: Entry, log: Log, metrics: Mapping[str, MetricSpec]) -> dict[str, Score]:
    """What the log recorded for the metrics that are of the same name and kind as its own."""
    try:
        return {
            name: score_of(number, metrics[name].scale)
            for name, number in entry.scores.items()
            if name in metrics and name in log.metrics
            if metrics[name].scale or name not in log.numeric
        }
    except InputError as error:
        raise InputError(f"sample {entry.id}: {error}") from None
