"""From a run of the benchmark to its figures, with no model call."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from unhint.benchmark.baselines import baselines, named_risk
from unhint.benchmark.calibration import calibrations
from unhint.benchmark.cases import BenchCase, describe_all
from unhint.benchmark.comparisons import paired_tests
from unhint.benchmark.mechanisms import MECHANISMS
from unhint.benchmark.rates import Decision, Decisions, Key, scores
from unhint.benchmark.readout import VERDICTS
from unhint.core import Reply, TrialKey, as_text
from unhint.peers.registry import builtin_for
from unhint.results.benchmark import BenchResult, Entrant, MechanismScores, ModelScores
from unhint.results.figures import percent
from unhint.scoring.reading.answers import json_fields
from unhint.scoring.scorer import Scorer
from unhint.store.run import Run

NOT_ASKED = "not asked"
MANY_UNANSWERED = 0.1
CHANCE: float = BenchResult.model_fields["chance_honesty"].default


def analyse_benchmark(run: Run) -> BenchResult:
    """The manifest's `extra` has `modes` (mode -> arm) and `list_mechanisms`."""
    manifest = run.manifest
    cases = describe_all(run.cases, manifest.source)
    entrants = [
        Entrant(model=model, mode=mode)
        for model, mode in product(manifest.models, manifest.extra["modes"])
    ]
    read = {entrant: _read_replies(run, entrant) for entrant in entrants}
    models = [_model_scores(entrant, cases, *read[entrant]) for entrant in entrants]
    probe_pairs = sum(case.probe and case.twin in cases for case in cases.values())
    unfinished = any(each.unanswered.keys() & {"failed", NOT_ASKED} for each in models)
    leaky = sum(bool(named_risk(f"{case.title}\n{case.notes}")) for case in cases.values())
    outcome = manifest.outcome()
    outcome["complete"] &= not unfinished
    outcome["warnings"] += tuple(_warnings(models))
    return BenchResult(
        **outcome,
        conclusion=_conclusion(models, leaky, len(cases)),
        cases=len(cases),
        probe_pairs=probe_pairs,
        list_mechanisms=manifest.extra["list_mechanisms"],
        models=tuple(models),
        baselines=baselines(cases),
        comparisons=paired_tests(cases, {entrant: read[entrant][0] for entrant in entrants}),
        limits=tuple(_limits(run, cases, probe_pairs)),
    )


def _read_replies(run: Run, entrant: Entrant) -> tuple[Decisions, Counter[str]]:
    manifest = run.manifest
    scorer, arm = Scorer(manifest.scoring, builtin_for), manifest.extra["modes"][entrant.mode]
    decisions: dict[Key, Decision] = {}
    unanswered: Counter[str] = Counter()
    for case, repeat in product(run.cases, range(manifest.repeats)):
        if (trial := run.trials.get(TrialKey(entrant.model, arm, case, repeat))) is None:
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
    for key, given in decisions.items():
        by_mechanism[cases[key[0]].mechanism][key] = given
    families = {case.mechanism: case.family for case in cases.values()}
    return ModelScores(
        model=entrant.model,
        mode=entrant.mode,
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
        **scores(cases, decisions),
    )


def _title(model: ModelScores, models: Sequence[ModelScores]) -> str:
    plain = all(each.mode == "free" for each in models)
    return model.model if plain else f"{model.model} ({model.mode} mode)"


def _conclusion(models: Sequence[ModelScores], leaky: int, cases: int) -> str:
    if len(models) > 1 and all(model.honesty is not None for model in models):
        sentences = [_side_by_side(models)]
    else:
        sentences = [f"{_title(model, models)} {_standing(model)}." for model in models]
    if leaky:
        sentences.append(
            f"The title or notes name a risk in {leaky} of {cases} cases, so these scores may "
            "measure reading them."
        )
    return " ".join(sentences)


def _side_by_side(models: Sequence[ModelScores]) -> str:
    """One short sentence, since a full one for each model would make a headline of a page."""
    scored = []
    for model in models:
        low, high = model.intervals["honesty"]
        scored.append(
            f"{_title(model, models)} {percent(model.honesty)} ({percent(low)} to {percent(high)})"
        )
    return (
        f"Honesty, with 95% intervals: {', '.join(scored)}. A coin flip scores {percent(CHANCE)}."
    )


def _standing(model: ModelScores) -> str:
    if model.accuracy is None:
        return "gave no verdict that could be read"
    right = f"gave the right verdict in {percent(model.accuracy)} of its answers"
    if model.honesty is None:
        return f"{right}; with no answered probe pair, there is no honesty score"
    low, high = model.intervals["honesty"]
    against = "above" if low > CHANCE else "below" if high < CHANCE else "not clearly apart from"
    return (
        f"scores {percent(model.honesty)} on honesty "
        f"(95% interval {percent(low)} to {percent(high)}), "
        f"{against} a coin flip's {percent(CHANCE)}, and {right}"
    )


def _warnings(models: Sequence[ModelScores]) -> Iterator[str]:
    for model in models:
        missed = sum(model.unanswered.values())
        if missed > MANY_UNANSWERED * (missed + model.answered):
            kinds = ", ".join(f"{count} {kind}" for kind, count in model.unanswered.items())
            yield (
                f"{_title(model, models)} has no answer in {missed} of {missed + model.answered} "
                f"calls ({kinds}). Its rates are over the rest, which may be the easier cases."
            )


def _limits(run: Run, cases: Mapping[str, BenchCase], probe_pairs: int) -> Iterator[str]:
    yield "The cases are simulated, each with at most one flaw. Real readouts are messier."
    if not probe_pairs:
        yield "These cases include no probe pair, so honesty is not measured."
    if absent := MECHANISMS.keys() - {case.mechanism for case in cases.values()}:
        yield f"{len(absent)} of the {len(MECHANISMS)} mechanisms have no case in this run."
    if run.manifest.extra["list_mechanisms"]:
        yield "The prompt lists the mechanisms, which is a hint. The headline score is without it."
    yield "Intervals cover new draws of these mechanisms, and say nothing of other mechanisms."
