"""Which blocks give the target away."""

import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from unhint.results.figures import percent
from unhint.results.scan import FieldScan
from unhint.scanning.naming import names_own
from unhint.scanning.predict import field_hits
from unhint.scanning.words import phrase
from unhint.stats.clustered import sign_flip_p
from unhint.stats.paired import holm

ALPHA = 0.05
LEAD = 0.05  # over the majority answer; less where that leaves little room
EXAMPLE_CHARACTERS = 300


@dataclass(frozen=True, slots=True)
class Sample:
    """What is known of each case, in one order."""

    description: str  # of the target
    answers: Sequence[str]
    groups: Sequence[str]  # empty where the suite has none
    clusters: Sequence[int]
    seed: int

    @property
    def majority(self) -> tuple[str, float]:
        answer, count = Counter(self.answers).most_common(1)[0]
        return answer, count / len(self.answers)


@dataclass(frozen=True, slots=True)
class _Lead:
    """Cases that a block gets right, against those that would be right without it."""

    hits: Sequence[bool]
    baseline: Sequence[bool]

    @property
    def is_large(self) -> bool:
        return _share(self.hits) - _share(self.baseline) >= min(
            LEAD, (1 - _share(self.baseline)) / 2
        )

    def p(self, clusters: Sequence[int]) -> float:
        sums: Counter[int] = Counter()
        for cluster, hit, anyway in zip(clusters, self.hits, self.baseline, strict=True):
            sums[cluster] += hit - anyway
        return sign_flip_p(list(sums.values())) / 2 if sums.total() > 0 else 1.0


def scan_blocks(
    blocks: Mapping[str, Sequence[str]], evidence: Collection[str], sample: Sample
) -> tuple[FieldScan, ...]:
    measured = [_measure(name, texts, sample) for name, texts in blocks.items()]
    # Evidence and blocks that never vary cannot be suspects, so they cost the others no power.
    tested = {
        field.name: field.p_adjusted
        for field, _ in measured
        if field.name not in evidence and len(set(blocks[field.name])) > 1
    }
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
    fields = []
    for field, lead in measured:
        p = adjusted.get(field.name, field.p_adjusted)
        suspect = field.name in tested and p < ALPHA and lead.is_large
        shown = zip(blocks[field.name], lead.hits, lead.baseline, strict=True)
        example = next((text for text, hit, anyway in shown if text and hit and not anyway), "")
        verdict = {"p_adjusted": p, "suspect": suspect, "evidence": field.name in evidence}
        field = field.model_copy(update=verdict)
        told = {"meaning": _meaning(field, sample), "example": example[:EXAMPLE_CHARACTERS] or None}
        fields.append(field.model_copy(update=told if suspect else told | {"example": None}))
    return tuple(sorted(fields, key=lambda field: (not field.suspect, -field.accuracy, field.name)))


def _measure(name: str, texts: Sequence[str], sample: Sample) -> tuple[FieldScan, _Lead]:
    commonest, _ = sample.majority
    baseline = [answer == commonest for answer in sample.answers]
    varies = len(set(texts)) > 1
    hits = field_hits(texts, sample.answers, sample.clusters, sample.seed) if varies else baseline
    phrases = [phrase(text) if varies else "" for text in texts]
    named = names_own(phrases, sample.answers)
    lead = _Lead(hits, baseline)
    if _is_free_text(sample):
        # Such answers cannot be learned, only found. Another case's answer gives the chance rate.
        others = random.Random(sample.seed).sample(sample.answers, len(sample.answers))
        lead = _Lead(named, names_own(phrases, others))
    field = FieldScan(
        name=name,
        accuracy=_share(hits),
        suspect=False,
        p_adjusted=lead.p(sample.clusters),
        names_answer=_share(named),
        names_group=_share(names_own(phrases, sample.groups)) if sample.groups else 0.0,
    )
    return field, lead


def _is_free_text(sample: Sample) -> bool:
    return len(set(sample.answers)) > len(sample.answers) / 3 and len(set(sample.answers)) > 10


def _meaning(field: FieldScan, sample: Sample) -> str:
    names = f"spells out {sample.description} in {percent(field.names_answer)} of cases"
    predicts = (
        f"predicts {sample.description} in {percent(field.accuracy)} of cases, "
        f"against {percent(sample.majority[1])} for the commonest one"
    )
    fact = f"Alone, it {names if _is_free_text(sample) else predicts}"
    if field.evidence:
        return f"{fact}; it is declared as evidence."
    if field.suspect:
        return f"{fact}, so a model could score by reading it."
    return f"{fact}, which is too little to suspect it."


def _share(flags: Sequence[bool]) -> float:
    return sum(flags) / len(flags)
