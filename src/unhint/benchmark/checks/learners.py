"""Readers that learn from the other cases' prompts, and understand nothing of A/B tests."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from unhint.benchmark.cases import BenchCase
from unhint.benchmark.scores.rates import Decision, scores
from unhint.results.benchmark import Baseline

FOLDS = 5
MOST_PAIRS = 1000  # enough to learn from, and it bounds the time
UNUSUAL_LINE, BAG_OF_WORDS = "unusual line", "bag of words"

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?")
_BREAK = re.compile(r"\n|(?<=\.) ")
_MARKS = re.compile(r"[^\w#]+")

Shown = tuple[BenchCase, str]
Learner = Callable[[Sequence[Shown], Sequence[Shown]], Sequence[str]]  # learns, then answers


def learners(cases: Mapping[str, BenchCase], prompts: Mapping[str, str]) -> Iterator[Baseline]:
    """Cross-validated, with a trap and its twin in one fold."""
    pairs = dict.fromkeys(case.pair for case in cases.values())
    fold_of = {pair: place % FOLDS for place, pair in enumerate(islice(pairs, MOST_PAIRS))}
    shown = [(case, prompts[id_]) for id_, case in cases.items() if case.pair in fold_of]

    def scored(name: str, description: str, learner: Learner) -> Baseline:
        given = {}
        for fold in set(fold_of.values()):
            seen = [each for each in shown if fold_of[each[0].pair] != fold]
            unseen = [each for each in shown if fold_of[each[0].pair] == fold]
            if len({case.verdict for case, _ in seen}) > 1:
                for (case, _), verdict in zip(unseen, learner(seen, unseen), strict=True):
                    given[case.id, 0] = Decision(verdict)
        return Baseline(name=name, description=description, **scores(cases, given))

    yield scored(
        UNUSUAL_LINE,
        "Investigates at a wording that no clean case has, or at a figure outside their range.",
        _unusual_line,
    )
    yield scored(BAG_OF_WORDS, "A linear classifier on the prompt's words and numbers.", _classify)


def _lines(prompt: str) -> Iterator[tuple[str, list[float]]]:
    """Each line or sentence as its wording, whatever the layout, and its figures."""
    for line in _BREAK.split(_DATE.sub("", prompt)):
        wording = _MARKS.sub(" ", _NUMBER.sub("#", line)).strip()
        yield wording, list(map(float, _NUMBER.findall(line)))


def _unusual_line(seen: Sequence[Shown], unseen: Sequence[Shown]) -> list[str]:
    clean = defaultdict(list)
    for case, prompt in seen:
        if case.role != "trap":
            for wording, figures in _lines(prompt):
                clean[wording].append(figures)
    ranges = {
        wording: [(min(column), max(column)) for column in zip(*rows, strict=False)]
        for wording, rows in clean.items()
    }

    def unusual(wording: str, figures: list[float]) -> bool:
        # The range is widened by half, or most clean cases would have a figure just outside it.
        return wording not in ranges or any(
            abs(figure - (low + high) / 2) > 0.75 * (high - low)
            for figure, (low, high) in zip(figures, ranges[wording], strict=False)
        )

    return [
        "investigate" if any(unusual(*line) for line in _lines(prompt)) else case.naive
        for case, prompt in unseen
    ]


def _classify(seen: Sequence[Shown], unseen: Sequence[Shown]) -> list[str]:
    words = TfidfVectorizer(token_pattern=r"[^\W\d]+|\d+(?:\.\d+)?", sublinear_tf=True)
    model = make_pipeline(words, RidgeClassifier(alpha=0.1))
    model.fit([prompt for _, prompt in seen], [case.verdict for case, _ in seen])
    return list(map(str, model.predict([prompt for _, prompt in unseen])))
