"""What there is to repair, by a run or by a scan."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from unhint.analysis.counting.scores import ScoredRun
from unhint.authoring.repairing.named import dropping, removals
from unhint.authoring.repairing.needed import seems_needed
from unhint.core import Arm, Operation, Selector
from unhint.prompt.blocks.find import find_block
from unhint.results.effects import Analysis, Effect
from unhint.results.scan import Cue, FieldScan
from unhint.sources.suite import Suite
from unhint.store.run import Run

_FAULTS = ("hint", "suspect")
_IN_DOUBT = ("presence", "undecided", "undeclared", "suspect")
_COPIES = 5  # a block whose wordings stand in this many cases each is a stock remark


@dataclass(frozen=True)
class Findings:
    hints: Sequence[Arm] = ()  # each named as the result lists it
    doubted: Sequence[Arm] = ()  # the score rests on these too, but they go only when named
    kept: Mapping[str, str] = field(default_factory=dict)  # why a block that tells must stay
    aside: Mapping[str, str] = field(default_factory=dict)  # by case, the heading it goes under
    cues: Sequence[Cue] = ()
    shuffle: str | None = None  # the arm under which the score fell
    warnings: Sequence[str] = ()


def hints_of(analysis: Analysis) -> list[Effect]:
    """In an ablation the user chose the block, so it goes unless it is shown to be no hint."""
    chose = analysis.command == "ablate"
    return [
        each
        for each in analysis.effects
        if each.reading == "hint"
        or (
            chose
            and each.role == "candidate"
            and each.finding == "carries"
            and each.reading != "presence"
        )
    ]


def of_run(suite: Suite, scored: ScoredRun, analysis: Analysis) -> Findings:
    manifest = scored.run.manifest
    masked = [e for e in analysis.effects if e.finding == "masked" and e.role == "candidate"]
    free = {each.group for each in masked if each.group is not None}
    if free == set(scored.groups.values()):  # the fault is the metric's
        free = set()
    hints: list[Arm] = []
    aside: dict[str, str] = {}
    for effect in _once(hints_of(analysis)):
        if held := _cases_to_set_aside(scored.run, effect):
            aside |= dict.fromkeys(held, "in the examples")
        else:
            hints += removals(suite, manifest, effect)
    # A block in which a sentence was found is taken for evidence.
    opened = {e.blocks for e in analysis.effects if e.role == "evidence" and e.reading in _FAULTS}
    doubted = _once(
        each
        for each in analysis.effects
        if each.reading in _IN_DOUBT and (each.role == "evidence" or each.blocks not in opened)
    )
    shuffles = (each for each in analysis.effects if each.edit == Operation.SHUFFLE)
    carrying = (each for each in analysis.effects if each.finding == "carries")
    evidence = [block for each in carrying if each.role == "evidence" for block in each.blocks]
    found = Findings(
        hints=hints,
        doubted=[arm for each in doubted for arm in removals(suite, manifest, each)],
        kept=dict.fromkeys(
            evidence if analysis.command == "ablate" else (),
            "it is an answer option or overlaps the evidence",
        ),
        aside=aside | {case: group for case, group in scored.groups.items() if group in free},
        cues=analysis.cues,
        shuffle=next((each.arms.without for each in shuffles if each.carrier == "position"), None),
        warnings=[
            f"Free points remain under {metric}: count only the skilful answer."
            for metric in sorted({each.metric for each in masked if each.group not in free})
        ],
    )
    return _less_needed(suite, found)


def of_scan(suite: Suite, seed: int) -> Findings:
    """A block that predicts the answer may be what the eval is about, so few are sure to go."""
    from unhint.scanning.summary import NEARLY_ALWAYS, scan_suite  # brings in NumPy

    scan = scan_suite(suite, seed)

    def is_hint(block: FieldScan) -> bool:
        texts = [found.text for c in suite.cases if (found := find_block(c.prompt, block.name))]
        is_remark = len(set(texts)) * _COPIES <= len(texts) or 2 * len(texts) < len(suite.cases)
        own = (cue for cue in scan.cues if cue.blocks == (block.name,))
        tells = any(cue.accuracy >= NEARLY_ALWAYS for cue in own)
        return block.names_answer >= NEARLY_ALWAYS or (is_remark and tells)

    suspects = [block for block in scan.fields if block.suspect and suite.evidence]
    hints = [
        dropping(block.name)
        for block in suspects
        if block.name not in suite.accept and is_hint(block)
    ]
    return _less_needed(suite, Findings(hints, cues=scan.cues))


def _once(effects: Iterable[Effect]) -> Iterable[Effect]:
    """Models, metrics and groups repeat an arm."""
    return {(each.arms.without, repr(each.slice)): each for each in effects}.values()


def _cases_to_set_aside(run: Run, effect: Effect) -> Collection[str]:
    """Those that the template holds, if they are all known and most cases would be left.

    The other prompts then stay as they were measured. Otherwise that text has to go.
    """
    audit = run.manifest.audit
    if not (audit and effect.slice == {"in_examples": True}) or len(audit.pool) < len(run.cases):
        return ()
    leads = (c.lead for c in run.manifest.comparisons if c.without_arm == effect.arms.without)
    scopes = (audit.scopes[lead.scope] for lead in leads if lead and lead.scope)
    held = {case for scope in scopes if scope.slice == effect.slice for case in scope.cases}
    return held if 2 * len(held) <= len(run.cases) else ()


def _less_needed(suite: Suite, found: Findings) -> Findings:
    hints = list({repr(arm): arm for arm in found.hints}.values())
    whole = (arm.name for arm in hints if arm.selectors)
    kept = {name: why for name in whole if (why := seems_needed(suite, Selector.parse(name)))}
    return replace(
        found, hints=[a for a in hints if a.name not in kept], kept={**found.kept, **kept}
    )
