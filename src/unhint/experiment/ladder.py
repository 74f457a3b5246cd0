"""The arms of a ladder: a hint at each strength, from absent to explicit."""

from collections.abc import Collection, Sequence
from zlib import crc32

from unhint.analysis.counting.scores import ScoredRun
from unhint.core import Arm, Operation, Selector, TrialKey
from unhint.experiment.experiment import Experiment
from unhint.prompt.template.render import render_text

Rungs = Sequence[Sequence[str]]


def add_rungs(
    experiment: Experiment, block: str, rungs: Rungs, cases: Collection[str]
) -> list[TrialKey]:
    """Adds an arm for each rung, and returns the trials of the cases that have every rung."""

    def wording(case: str, wordings: Sequence[str]) -> str:
        chosen = crc32(f"{experiment.manifest.seed} {case}".encode()) % len(wordings)
        return render_text(wordings[chosen], experiment.cases[case].fields).strip()

    worded = {case: own for case in cases if all(own := [wording(case, rung) for rung in rungs])}
    if not worded:
        return []
    selectors = (Selector.parse(block),)
    arms = [Arm("rung 0", Operation.DROP, own=dict.fromkeys(worded, selectors), rung=0)]
    for rung in range(1, len(rungs) + 1):
        texts = {case: each[rung - 1] for case, each in worded.items()}
        example = next(iter(texts.values()))
        arms.append(
            Arm(f"rung {rung}", Operation.REWORD, selectors, text=example, texts=texts, rung=rung)
        )
    names = list(map(experiment.add, arms))
    for name in names:
        experiment.cases_of(name)
    scorer = ScoredRun(experiment.run()).scorer
    return [
        key
        for case in experiment.suite.cases
        if any(scorer.applies(metric, case.fields) for metric in scorer.scoring.metrics)
        for model in experiment.manifest.models
        for key in experiment.paired(model, names, case.id)
    ]
