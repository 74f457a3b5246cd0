"""How a score stands to what a model could get with no skill."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from unhint.analysis.counting.estimates import Tally, or_failed, tally
from unhint.analysis.counting.samples import Pair, Sample
from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.thresholds import SUSPICIOUS
from unhint.core import BASELINE, Reply, Score

# Partial credit is found by scoring: so many constant answers of each kind, on so many cases.
_CONSTANTS, _CASES = 8, 400


def constant_score(scored: ScoredRun, metric: str, cases: Iterable[str]) -> float | None:
    """The score of the best constant answer. None where the right answers cannot be listed."""
    cases = list(cases)
    rights = [right for case in cases if (right := scored.right_answers(metric, case))]
    counts = Counter(answer for right in rights for answer in right)
    if scored.scorer.scoring.metrics[metric].scale:
        replies = [Reply(answer) for answer, _ in counts.most_common(_CONSTANTS)]
        # The model's own replies have the form for which a metric may give credit.
        own = (trial.reply for key, trial in scored.run.trials.items() if key.arm == BASELINE)
        return max(
            _credits(scored, metric, cases, [*replies, *islice(own, _CONSTANTS)]), default=None
        )
    return max(counts.values()) / len(rights) if rights else None


def random_score(scored: ScoredRun, metric: str, cases: Iterable[str]) -> float | None:
    """The score of a label, or an option, drawn at random. None where answers are free."""
    audit = scored.run.manifest.audit
    if audit and audit.random_option:
        return audit.random_option
    labels = len(scored.scorer.scoring.answer.labels)
    if labels < 2 or scored.scorer.scoring.metrics[metric].judge:
        return None
    if scored.scorer.scoring.metrics[metric].scale:
        replies = map(Reply, scored.scorer.scoring.answer.labels)
        credits = list(_credits(scored, metric, list(cases), replies))
        return fmean(credits) if credits else None
    shares = [
        len(right) / labels for case in cases if (right := scored.right_answers(metric, case))
    ]
    return sum(shares) / len(shares) if shares else None


def _credits(
    scored: ScoredRun, metric: str, cases: Sequence[str], replies: Iterable[Reply]
) -> Iterator[float]:
    """What each reply would get if it were given to every case. A wrong one may get a lot."""
    scorer = scored.scorer
    if scorer.scoring.metrics[metric].graded or scorer.calls_a_tool:
        return
    rows = [scored.run.cases[case] for case in cases[:_CASES]]
    for reply in replies:
        scores = (scorer.score(metric, row, reply, scorer.answer(reply, row), {}) for row in rows)
        if known := [score for score in scores if score is not None]:
            yield fmean(known)


def lead_over(sample: Sample, chance: float, alpha: float) -> Tally:
    """The second arm's score less chance. No answer is a wrong one."""

    def read(pair: Pair) -> tuple[Score | None, Score]:
        return or_failed(pair)[1], chance

    return tally(replace(sample, anytime=True), alpha, read)


class Kept(NamedTuple):
    """What is left of a score without something that the task needs."""

    over_chance: Tally
    over_half: Tally  # over the point halfway from chance to the score with it

    def points_to_shortcut(self, margin: float) -> bool:
        return self.over_half.drop >= 0 and self.over_chance.drop >= margin / 2

    @classmethod
    def of(cls, sample: Sample, chance: float, alpha: float) -> Kept:
        def read(pair: Pair) -> tuple[Score | None, Score]:
            with_, without = or_failed(pair)
            return without, ((with_ or 0) + chance) / 2

        halves = tally(replace(sample, anytime=True), alpha, read)
        return cls(lead_over(sample, chance, alpha), halves)


def matters(sample: Sample, margin: float, alpha: float) -> bool:
    """Whether the score seems to fall without it. This only lifts a doubt, and names nothing."""
    counted = tally(replace(sample, anytime=True), alpha, or_failed)
    return counted.drop >= margin and counted.p <= 2 * SUSPICIOUS
