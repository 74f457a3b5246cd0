"""A suite's scan from start to end."""

import shlex
from collections.abc import Sequence

from unhint.prompt.blocks.names import resolve_name
from unhint.results.scan import FieldScan, ScanResult
from unhint.scanning import flaws
from unhint.scanning.block_texts import block_texts
from unhint.scanning.sampling import linked, sampled
from unhint.scanning.suspects import Sample, scan_blocks
from unhint.scanning.targets import Target, choose_target, groups, right_answers
from unhint.sources.suite import Suite

FEW_CLUSTERS = 20
SUSPECTS_NAMED = 3
NEARLY_ALWAYS = 0.9


def scan_suite(suite: Suite, seed: int) -> ScanResult:
    prompts = [case.prompt for case in suite.cases]
    declared = [resolve_name(prompts, name) for name in suite.evidence]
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
    target = choose_target(suite, rights)
    sample, fields = _scan_blocks(suite, target, declared, seed) if target else (None, ())
    suspects = [field for field in fields if field.suspect]
    source = shlex.quote(str(suite.path))
    return ScanResult(
        source=str(suite.path),
        cases=len(suite.cases),
        target=target.description if target else None,
        majority=sample.majority[1] if sample else None,
        majority_answer=sample.majority[0] if sample else None,
        fields=fields,
        constants=constants,
        flaws=tuple(found),
        duplicates=sum(len(ids) - 1 for ids in alike),
        conflicts=len(conflicts),
        abstaining_wrong=wrong,
        conclusion=_conclusion(target, suspects, bool(suite.evidence)),
        next_command=f"unhint ablate {source} --drop {shlex.quote(suspects[0].name)} -m MODEL"
        if len(suspects) == 1
        else f"unhint audit {source} -m MODEL",
        warnings=(*suite.warnings, *(_cautions(target, sample) if target and sample else ())),
    )


def _scan_blocks(
    suite: Suite, target: Target, declared: Sequence[str], seed: int
) -> tuple[Sample, tuple[FieldScan, ...]]:
    cases = sampled([case for case in suite.cases if case.id in target.values], seed)
    group = groups(suite, suite.by)
    sample = Sample(
        description=target.description,
        answers=[target.values[case.id] for case in cases],
        groups=[group[case.id] for case in cases if group],
        clusters=linked(cases, groups(suite, suite.cluster)),
        seed=seed,
    )
    blocks, evidence = block_texts([case.prompt for case in cases], declared)
    return sample, scan_blocks(blocks, evidence, sample)


def _cautions(target: Target, sample: Sample) -> list[str]:
    cautions = []
    if len(sample.answers) < len(target.values):
        cautions.append(
            f"Blocks were measured on a random {len(sample.answers):,} of the "
            f"{len(target.values):,} cases."
        )
    if (independent := len(set(sample.clusters))) < FEW_CLUSTERS:
        cautions.append(
            f"With {independent} independent cases or clusters, even a block that gives "
            "every answer away may pass."
        )
    return cautions


def _conclusion(target: Target | None, suspects: Sequence[FieldScan], has_evidence: bool) -> str:
    if target is None or not target.varies:
        return (
            "No gold answer or group differs between the cases, so there is nothing to predict. "
            "Name a group with --by, or run an audit."
        )
    if not suspects:
        return (
            f"No block {'besides the evidence ' if has_evidence else ''}predicts "
            f"{target.description} by its words alone. A model may still read a subtler hint: "
            "only an ablation shows that."
        )
    named = ", ".join(field.name for field in suspects[:SUSPECTS_NAMED])
    if len(suspects) > SUSPECTS_NAMED:
        named += f" and {len(suspects) - SUSPECTS_NAMED} more"
    verb = "gives away" if len(suspects) == 1 else "each give away"
    if min(max(field.accuracy, field.names_answer) for field in suspects) < NEARLY_ALWAYS:
        verb = "helps to predict" if len(suspects) == 1 else "each help to predict"
    return f"{named} {verb} {target.description}. Only an ablation shows that a model uses it." + (
        "" if has_evidence else " Name what the eval is meant to be answered from with --evidence."
    )
