"""Weaknesses of the cases and the metrics, whatever the prompt's blocks say."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from unhint.core import Reply
from unhint.language import WORDS
from unhint.peers.registry import builtin_for
from unhint.results.figures import percent
from unhint.results.scan import Constant, Flaw
from unhint.scanning.targets import RightAnswers
from unhint.scoring.scorer import Scorer
from unhint.scoring.text import label_key
from unhint.sources.suite import Suite

CASES_NAMED = 5
CONSTANTS_SHOWN = 5
FREE_SCORE = 0.9


def constant_scores(rights: RightAnswers) -> tuple[Constant, ...]:
    scores = []
    for metric, by_case in rights.items():
        passes = Counter(answer for right in by_case.values() for answer in sorted(right))
        scores += [
            Constant(metric=metric, answer=answer, score=count / len(by_case))
            for answer, count in passes.most_common(CONSTANTS_SHOWN)
        ]
    return tuple(scores)


def metric_flaws(suite: Suite, constants: Sequence[Constant]) -> Iterator[Flaw]:
    scorer = Scorer(suite.scoring, builtin_for)
    for metric in suite.scoring.metrics:
        best = next((each for each in constants if each.metric == metric), None)
        if best and best.score >= FREE_SCORE:
            yield Flaw(
                kind="constant",
                metric=metric,
                meaning=f"Always answering {best.answer!r} scores {percent(best.score)} on "
                f"{metric}, with no skill at all: read it beside cases that have another right "
                "answer.",
            )
        if scorer.merges_labels(metric, (case.fields for case in suite.cases)):
            yield Flaw(
                kind="merged",
                metric=metric,
                meaning=f"More than one label passes {metric}, so an answer can switch between "
                "them and leave the score unchanged: add a metric that tells them apart.",
            )


def abstention(suite: Suite, rights: RightAnswers) -> tuple[str, int] | None:
    """The suite's way to say "I can't tell", and on how many cases some metric fails it."""
    spec = suite.scoring.answer
    if any(metric.graded for metric in suite.scoring.metrics.values()):
        return None
    golds = {
        answer for by_case in rights.values() for right in by_case.values() for answer in right
    }
    known = WORDS.abstentions
    ways = [spec.refusal] if spec.refusal else []
    ways += [label for label in spec.labels or sorted(golds) if label_key(label) in known]
    if not spec.labels and not golds:
        ways += ["N/A", "I don't know"]
    scorer = Scorer(suite.scoring, builtin_for)
    failures = []
    for way in ways:
        reply = Reply(way)
        wrong = sum(
            any(
                way not in by_case[case.id]
                if case.id in by_case
                else scorer.score(metric, case.fields, reply, scorer.answer(reply, case.fields), {})
                == 0
                for metric, by_case in rights.items()
            )
            for case in suite.cases
        )
        failures.append((way, wrong))
    return min(failures, key=lambda each: each[1], default=None)


def abstaining_flaw(way: str) -> Flaw:
    return Flaw(
        kind="abstaining",
        meaning=f"{way!r} is never wrong, so a model that always abstains looks perfect: "
        "add cases that can be answered, and a metric that scores them.",
    )


def equal_prompts(suite: Suite) -> list[list[str]]:
    """The ids of each set of two or more cases that send the same prompt."""
    alike = defaultdict(list)
    for case in suite.cases:
        alike[case.request.messages, case.request.choices].append(case.id)
    return [ids for ids in alike.values() if len(ids) > 1]


def conflicting(alike: Sequence[list[str]], rights: RightAnswers) -> list[str]:
    """Cases with one prompt on which no one answer passes a metric."""

    def clashes(ids: list[str], by_case: dict[str, frozenset[str]]) -> bool:
        wanted = [by_case[case] for case in ids if case in by_case]
        return bool(wanted) and not frozenset.intersection(*wanted)

    return [
        case
        for ids in alike
        if any(clashes(ids, by_case) for by_case in rights.values())
        for case in ids
    ]


def copy_flaws(alike: Sequence[list[str]], conflicts: Sequence[str]) -> Iterator[Flaw]:
    if alike:
        yield Flaw(
            kind="duplicates",
            cases=tuple(case for ids in alike[:CASES_NAMED] for case in ids)[:CASES_NAMED],
            meaning=f"{sum(map(len, alike))} cases share their prompt with another, "
            "so the suite holds less evidence than its size suggests.",
        )
    if conflicts:
        yield Flaw(
            kind="conflicts",
            cases=tuple(conflicts[:CASES_NAMED]),
            meaning=f"{len(conflicts)} cases share a prompt but not its right answer, so no model "
            "can pass them all: a label is wrong, or the prompt lacks what decides it.",
        )
