"""A suite's scan from start to end."""

import shlex
from collections.abc import Sequence

from unhint.results.figures import percent
from unhint.results.scan import Cue, FieldScan, ScanResult
from unhint.scanning import flaws
from unhint.scanning.cues import cues_among, try_rules
from unhint.scanning.sample import Sample, read_sample
from unhint.scanning.suspects import scan_blocks
from unhint.scanning.targets import groups, right_answers
from unhint.sources.suite import Suite

FEW_CLUSTERS = 20
SUSPECTS_NAMED = 3
NEARLY_ALWAYS = 0.9


def scan_suite(suite: Suite, seed: int, named: Sequence[str] = ()) -> ScanResult:
    sample = read_sample(suite, seed)
    rights = right_answers(suite)
    constants = flaws.constant_scores(rights)
    alike = flaws.equal_prompts(suite)
    conflicts = flaws.conflicting(alike, rights)
    way, wrong = flaws.abstention(suite, rights) or ("", None)
    found = [
        *flaws.metric_flaws(suite, constants),
        *([flaws.abstaining_flaw(way)] if wrong == 0 else []),
        *flaws.copy_flaws(alike, conflicts),
    ]
    cues, fields = _measure(suite, sample, seed) if sample else ((), ())
    suspects = [field for field in fields if field.suspect]
    source = shlex.join(named or [str(suite.path)])
    return ScanResult(
        source=str(suite.path),
        cases=len(suite.cases),
        target=sample.target.description if sample else None,
        majority=float((sample.answers.classes == 0).mean()) if sample else None,
        majority_answer=sample.answers.names[0] if sample else None,
        cues=cues,
        fields=fields,
        constants=constants,
        flaws=tuple(found),
        duplicates=sum(len(ids) - 1 for ids in alike),
        conflicts=len(conflicts),
        abstaining_wrong=wrong,
        conclusion=_conclusion(sample, cues, suspects),
        next_command=f"unhint ablate {source} --drop {shlex.quote(suspects[0].name)} -m MODEL"
        if len(suspects) == 1
        else f"unhint audit {source} -m MODEL",
        warnings=(*suite.warnings, *(_cautions(suite, sample) if sample else ())),
    )


def _measure(
    suite: Suite, sample: Sample, seed: int
) -> tuple[tuple[Cue, ...], tuple[FieldScan, ...]]:
    tested, group = try_rules(sample), groups(suite, suite.by)
    in_order = [group[case.id] for case in sample.cases if group]
    fields = scan_blocks(sample, tested, in_order, seed) if sample.target.varies else ()
    return cues_among(tested, sample).records, fields


def _cautions(suite: Suite, sample: Sample) -> list[str]:
    cautions = []
    if sample.is_partial:
        cautions.append(
            f"Rules were tried on a random {len(sample.cases):,} of the {len(suite.cases):,} cases."
        )
    if (independent := len(set(sample.clusters))) < FEW_CLUSTERS:
        cautions.append(
            f"With {independent} independent cases or clusters, even a block that gives "
            "every answer away may pass."
        )
    return cautions


def _conclusion(sample: Sample | None, cues: Sequence[Cue], suspects: Sequence[FieldScan]) -> str:
    if sample is None or not (sample.target.varies or sample.choices):
        return (
            "No gold answer or group differs between the cases, so there is nothing to predict. "
            "Name a group with --by, or run an audit."
        )
    target = sample.target.description
    if suspects:
        return _suspected(suspects, target) + (
            ""
            if sample.evidence
            else " Name what the eval is meant to be answered from with --evidence."
        )
    if cue := next((cue for cue in cues if not cue.expected), None):
        where = (
            "" if cue.coverage == 1 else f" in the {percent(cue.coverage)} of cases that it fits"
        )
        return (
            f"A simple rule scores {percent(cue.accuracy)}{where}, against {percent(cue.chance)} "
            f"by chance: {cue.rule}. Only an audit shows that a model uses it."
        )
    besides = ", except from what the evidence says" if cues else ""
    return (
        f"No simple rule predicts {target}{besides}. "
        "A model may still read a subtler hint: only an audit shows that."
    )


def _suspected(suspects: Sequence[FieldScan], target: str) -> str:
    named = ", ".join(field.name for field in suspects[:SUSPECTS_NAMED])
    if len(suspects) > SUSPECTS_NAMED:
        named += f" and {len(suspects) - SUSPECTS_NAMED} more"
    verb = "gives away" if len(suspects) == 1 else "each give away"
    if min(max(field.accuracy, field.names_answer) for field in suspects) < NEARLY_ALWAYS:
        verb = "helps to predict" if len(suspects) == 1 else "each help to predict"
    return f"{named} {verb} {target}. Only an ablation shows that a model uses it."
