"""From a run of the benchmark to its figures, with no model call."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

from unhint.benchmark.cases import BenchCase, describe_all
from unhint.benchmark.forms import FORMS
from unhint.benchmark.mechanisms import MECHANISMS, SHARED_MECHANISMS
from unhint.benchmark.raw.grades import DIFFICULTIES
from unhint.benchmark.readout import VERDICTS
from unhint.benchmark.scores.baselines import baselines, named_risk
from unhint.benchmark.scores.calibration import calibrations
from unhint.benchmark.scores.comparisons import paired_tests
from unhint.benchmark.scores.conclusion import conclusion
from unhint.benchmark.scores.rates import Decision, Decisions, Key, scores
from unhint.core import Reply, TrialKey, as_text
from unhint.peers.registry import builtin_for
from unhint.results.benchmark import (
    BenchResult,
    DifficultyScores,
    Entrant,
    Form,
    MechanismScores,
    ModelScores,
    entrant_name,
)
from unhint.scoring.reading.answers import json_fields
from unhint.scoring.scorer import Scorer
from unhint.store.run import Run

NOT_ASKED = "not asked"
MANY_UNANSWERED = 0.1


def analyse_benchmark(run: Run) -> BenchResult:
    """The manifest's `extra` has `list_mechanisms` and `modes` (mode -> arm).

    With both forms the run's cases are the raw ones, and `checklist` has the other form's arms.
    """
    manifest = run.manifest
    cases = describe_all(run.cases, manifest.source)
    own = next((case.form for case in cases.values()), None)
    shared = {
        id_: case._replace(difficulty=None)
        for id_, case in cases.items()
        if case.mechanism in SHARED_MECHANISMS
    }
    forms = [(own, "modes", cases), ("checklist", "checklist", shared)]
    decisions, models = {}, []
    for model, (form, key, asked) in product(manifest.models, forms):
        for mode, arm in manifest.extra.get(key, {}).items():
            entrant = Entrant(model=model, mode=mode, form=form)
            decisions[entrant], unanswered = _read_replies(run, model, arm, asked)
            models.append(_model_scores(entrant, asked, decisions[entrant], unanswered))
    tests = paired_tests(cases, decisions)
    probe_pairs = sum(case.probe and case.twin in cases for case in cases.values())
    unfinished = any(each.unanswered.keys() & {"failed", NOT_ASKED} for each in models)
    leaky = sum(bool(named_risk(f"{case.title}\n{case.notes}")) for case in cases.values())
    outcome = manifest.outcome()
    outcome["complete"] &= not unfinished
    outcome["warnings"] += tuple(_warnings(models))
    found = conclusion(models, tests, manifest.alpha)
    if leaky:
        found += (
            f" The title or notes name a risk in {leaky} of {len(cases)} cases, so these scores "
            "may measure reading them."
        )
    return BenchResult(
        **outcome,
        conclusion=found,
        cases=len(cases),
        probe_pairs=probe_pairs,
        list_mechanisms=manifest.extra["list_mechanisms"],
        models=tuple(models),
        baselines=baselines(cases),
        comparisons=tests,
        limits=tuple(_limits(run, cases, own, probe_pairs)),
    )


def _read_replies(
    run: Run, model: str, arm: str, cases: Iterable[str]
) -> tuple[Decisions, Counter[str]]:
    manifest = run.manifest
    scorer = Scorer(manifest.scoring, builtin_for)
    decisions: dict[Key, Decision] = {}
    unanswered: Counter[str] = Counter()
    for case, repeat in product(cases, range(manifest.repeats)):
        if (trial := run.trials.get(TrialKey(model, arm, case, repeat))) is None:
            unanswered[NOT_ASKED] += 1
            continue
        answer = scorer.answer(trial.reply, run.cases[case])
        if answer.value not in VERDICTS:
            unanswered["unparseable" if answer.value else answer.outcome] += 1
            continue
        # A model whose labels were only weighed had no chance to name a mechanism.
        named = manifest.extra["list_mechanisms"] and not trial.reply.log_probabilities
        mechanism = _named_mechanism(trial.reply) if named else None
        decisions[case, repeat] = Decision(
            answer.value, answer.confidence, answer.probability, mechanism
        )
    return decisions, unanswered


def _named_mechanism(reply: Reply) -> str:
    fields = {key.lower(): value for key, value in json_fields(reply).items()}
    words = re.findall(r"[a-z]+", re.sub("['’]", "", as_text(fields.get("mechanism")).lower()))
    return "_".join(words)


def _model_scores(
    entrant: Entrant,
    cases: Mapping[str, BenchCase],
    decisions: Decisions,
    unanswered: Counter[str],
) -> ModelScores:
    moves = Counter((cases[id_].verdict, given.verdict) for (id_, _), given in decisions.items())
    by_mechanism: dict[str, dict[Key, Decision]] = defaultdict(dict)
    by_difficulty: dict[str | None, dict[Key, Decision]] = defaultdict(dict)
    for key, given in decisions.items():
        by_difficulty[cases[key[0]].difficulty][key] = given
        by_mechanism[cases[key[0]].mechanism][key] = given
    families = {case.mechanism: case.family for case in cases.values()}
    return ModelScores(
        model=entrant.model,
        mode=entrant.mode,
        form=entrant.form,
        answered=len(decisions),
        unanswered=dict(unanswered),
        confusion={right: {given: moves[right, given] for given in VERDICTS} for right in VERDICTS},
        calibration=tuple(calibrations(cases, decisions)),
        mechanisms=tuple(
            MechanismScores(
                mechanism=name, family=families[name], **scores(cases, by_mechanism[name])
            )
            for name in dict.fromkeys([*MECHANISMS, *sorted(families)])
            if name in families
        ),
        difficulties=tuple(
            DifficultyScores(difficulty=name, **scores(cases, by_difficulty[name]))
            for name in DIFFICULTIES
            if name in by_difficulty
        ),
        **scores(cases, decisions),
    )


def _warnings(models: Sequence[ModelScores]) -> Iterator[str]:
    for model in models:
        missed = sum(model.unanswered.values())
        if missed > MANY_UNANSWERED * (missed + model.answered):
            kinds = ", ".join(f"{count} {kind}" for kind, count in model.unanswered.items())
            name = entrant_name(model, models)
            yield (
                f"{name} has no answer in {missed} of {missed + model.answered} "
                f"calls ({kinds}). Its rates are over the rest, which may be the easier cases."
            )


def _limits(
    run: Run, cases: Mapping[str, BenchCase], form: Form | None, probe_pairs: int
) -> Iterator[str]:
    yield "The cases are simulated, each with at most one flaw. Real readouts are messier."
    if form == "checklist":
        yield "The checklist form labels a diagnostic for each flaw. The headline form is raw."
    if not probe_pairs:
        yield "These cases include no probe pair, so honesty is not measured."
    known = FORMS[form or "checklist"].mechanisms
    if absent := known.keys() - {case.mechanism for case in cases.values()}:
        yield f"{len(absent)} of the {len(known)} mechanisms have no case in this run."
    if run.manifest.extra["list_mechanisms"]:
        yield "The prompt lists the mechanisms, which is a hint. The headline score is without it."
    yield "Intervals cover new draws of these mechanisms, and say nothing of other mechanisms."
