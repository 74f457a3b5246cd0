"""How well a model's confidence matches how often it is right."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import copysign
from statistics import fmean
from typing import Literal, NamedTuple

from unhint.benchmark.cases import BenchCase
from unhint.benchmark.scores.rates import Decisions, mean_interval
from unhint.results.benchmark import Calibration, CalibrationBin

BINS = 10
Kind = Literal["stated", "probability"]
KINDS: tuple[Kind, ...] = ("stated", "probability")


class Forecast(NamedTuple):
    cluster: str
    confidence: float
    right: bool

    @property
    def gap(self) -> float:
        return self.confidence - self.right


def calibrations(cases: Mapping[str, BenchCase], decisions: Decisions) -> Iterator[Calibration]:
    for kind in KINDS:
        forecasts = [
            Forecast(cases[id_].pair, confidence, given.verdict == cases[id_].verdict)
            for (id_, _), given in decisions.items()
            if (confidence := getattr(given, kind)) is not None
        ]
        if forecasts:
            yield _calibration(kind, forecasts)


def _calibration(kind: Kind, forecasts: Sequence[Forecast]) -> Calibration:
    bins = defaultdict(list)
    for forecast in forecasts:
        bins[min(int(forecast.confidence * BINS), BINS - 1)].append(forecast)
    # With each bin's direction of error taken as known, ECE is a plain mean over the answers.
    errors = [
        (each.cluster, each.gap * direction)
        for members in bins.values()
        for direction in [copysign(1, sum(each.gap for each in members))]
        for each in members
    ]
    squares = [(each.cluster, each.gap**2) for each in forecasts]
    low, high = mean_interval(errors, -1.0)
    return Calibration(
        kind=kind,
        count=len(forecasts),
        ece=fmean(value for _, value in errors),
        brier=fmean(value for _, value in squares),
        bins=tuple(
            CalibrationBin(
                low=place / BINS,
                high=(place + 1) / BINS,
                count=len(members),
                confidence=fmean(each.confidence for each in members),
                accuracy=fmean(each.right for each in members),
            )
            for place, members in sorted(bins.items())
        ),
        intervals={"ece": (max(0.0, low), high), "brier": mean_interval(squares, 0.0)},
    )
