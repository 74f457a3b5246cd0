"""Each case's right answer, whichever metric gives it, and for each a case with another."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from math import sqrt
from zlib import crc32

from unhint.analysis.counting.scores import ScoredRun
from unhint.analysis.thresholds import CEILING, FEWEST_CASES, RECURRING

Right = frozenset[str]

_TRIES = 20


class RightAnswers:
    def __init__(self, scored: ScoredRun, cases: Sequence[str]) -> None:
        self.scorer = scored.scorer
        self._scored = scored
        self._cases = cases

    def of(self, case: str) -> Right | None:
        rights = (self._right(metric, case) for metric in self._metrics)
        return next(filter(None, rights), None)

    @cached_property
    def cases_by_answer(self) -> dict[Right, list[str]]:
        found = defaultdict(list)
        for case in self._cases:
            if right := self.of(case):
                found[right].append(case)
        return found

    @cached_property
    def telling(self) -> float:
        """How often a label must be the right one to say something: halfway up from chance."""
        return min(CEILING, (1 + self._chance) / 2)

    def one_goes_with(self, cases: Collection[str]) -> bool:
        """Where one answer is nearly always right, the other cases must also tend to differ."""
        if len(cases) < RECURRING:
            return False
        among = len(self._cases)
        [(answer, having)] = Counter(map(self.of, cases)).most_common(1)
        alike = len(self.cases_by_answer.get(answer or frozenset(), ())) or among
        others = among - alike
        is_everywhere = (
            others >= FEWEST_CASES and 2 * (len(cases) - having) / others > having / alike
        )
        return having >= CEILING * len(cases) and not is_everywhere

    def beat_chance(self, right: int, stated: int) -> bool:
        """Whether stated answers are right more often than a constant, by three standard errors."""
        return right - self._chance * stated >= 1.5 * sqrt(stated)

    @cached_property
    def _chance(self) -> float:
        sizes = list(map(len, self.cases_by_answer.values()))
        return max(sizes, default=0) / (sum(sizes) or 1)

    @cached_property
    def donors(self) -> dict[str, str]:
        """Chosen by the case's id alone, so that the same swap is never paid for twice."""
        answers = sorted(self.cases_by_answer, key=sorted)
        donors = {}
        for right, cases in self.cases_by_answer.items():
            for case in cases:
                draw = crc32(case.encode())
                tries = (answers[(draw + step) % len(answers)] for step in range(_TRIES))
                if other := next(filter(right.isdisjoint, tries), None):
                    offered = self.cases_by_answer[other]
                    donors[case] = offered[draw // len(answers) % len(offered)]
        return donors

    def _right(self, metric: str, case: str) -> Right | None:
        """Calls of one tool are one answer, whatever their arguments, if other tools are called."""
        right = self._scored.right_answers(metric, case)
        return _tools(right) if right and metric in self._by_tool else right

    @cached_property
    def _by_tool(self) -> set[str]:
        def tools(metric: str) -> set[Right]:
            rights = (self._scored.right_answers(metric, case) for case in self._cases)
            return set(map(_tools, filter(None, rights)))

        metrics = self.scorer.scoring.metrics
        return {name for name in metrics if metrics[name].calls and len(tools(name)) > 1}

    @cached_property
    def _metrics(self) -> list[str]:
        """The one with the most varied answers speaks for a case."""

        def variety(metric: str) -> int:
            return len({self._scored.right_answers(metric, case) for case in self._cases} - {None})

        return sorted(self.scorer.scoring.metrics, key=variety, reverse=True)


def _tools(calls: Right) -> Right:
    return frozenset(each.partition("(")[0] for each in calls)
