"""A suite's repair from start to end: what goes, then the marks, then the gold's places."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from unhint.authoring.repairing.dealing import dealt
from unhint.authoring.repairing.findings import Findings
from unhint.authoring.repairing.named import dropping
from unhint.authoring.repairing.removing import removed
from unhint.authoring.repairing.suites import standing_alone, without_lost_names
from unhint.core import Fields
from unhint.errors import InputError
from unhint.experiment.grading import Grader
from unhint.experiment.shuffle.gold import Gold
from unhint.prompt.blocks.names import resolve_name
from unhint.results.scan import Cue
from unhint.sources.suite import Suite

_ROUNDS = 4  # a scan names a few marks at a time


@dataclass(frozen=True)
class Repaired:
    suite: Suite
    aside: Sequence[Fields]
    removed: tuple[str, ...]
    kept: dict[str, str]
    unrepaired: tuple[str, ...]
    marks: tuple[str, ...]
    dealt: int
    cues: tuple[Cue, ...]  # that remain
    warnings: tuple[str, ...]

    @property
    def is_changed(self) -> bool:
        return bool(self.aside or self.removed or self.marks or self.dealt)


def repair(
    source: Suite, found: Findings, drop: Sequence[str], seed: int, allow_code: bool
) -> Repaired:
    whole = standing_alone(source)
    prompts = [case.prompt for case in whole.cases]
    tested = [*found.hints, *found.doubted]
    known = {arm.name for arm in tested}
    asked = [name if name in known else resolve_name(prompts, name) for name in drop]
    arms = [
        *(arm for arm in tested if arm.name in asked),
        *(dropping(name) for name in asked if name not in known),
    ]
    suite, names, kept = removed(whole, [*found.hints, *arms])
    if refused := [name for name in asked if name in kept]:
        raise InputError(f"--drop {refused[0]}: that cannot be removed: {kept[refused[0]]}.")
    aside = [case.fields for case in suite.cases if case.id in found.aside]
    suite, lost = without_lost_names(
        replace(suite, cases=tuple(case for case in suite.cases if case.id not in found.aside))
    )
    cues = [cue for cue in found.cues if not cue.expected]
    marks: list[str] = []
    if cues:
        suite, marks, cues = _unmarked(suite, _cues(suite, seed) if names or aside else cues, seed)
    same = (case.id for case in suite.cases if case.request == source.by_id[case.id].request)
    unrepaired = tuple(same) if names or marks else ()

    count, warnings = 0, [*found.warnings]
    if found.shuffle or any(cue.kind == "position" for cue in cues):
        runs_code = any(metric.runs_code for metric in suite.scoring.metrics.values())
        code = Grader(suite.scoring, suite.path.parent, True).code if allow_code else {}
        suite, count = dealt(suite, Gold(suite, code), found.shuffle or "", seed)
        cues = _cues(suite, seed) if count else cues
        if not count:
            advice = " Add --allow-code if you trust its code." * (runs_code and not allow_code)
            warnings.append(
                f"The options stay, since the metric's gold cannot follow them.{advice}"
            )
    suite, also_lost = without_lost_names(suite)
    warnings += [f"No prompt has it any more, so this is left out: {e}" for e in lost + also_lost]
    warnings += [
        f"The score rests on {name}, which was not shown to be a hint. "
        f"If the task does not need it, add --drop {shlex.quote(name)}."
        for name in sorted({arm.name for arm in found.doubted}.difference(names, found.kept))
    ]
    kept = {name: why for name, why in {**found.kept, **kept}.items() if name not in names}
    return Repaired(
        suite, aside, names, kept, unrepaired, tuple(marks), count, tuple(cues), tuple(warnings)
    )


def _unmarked(suite: Suite, cues: list[Cue], seed: int) -> tuple[Suite, list[str], list[Cue]]:
    from unhint.authoring.repairing.marks import marks_answer, without_marks  # brings in NumPy

    marks: list[str] = []
    for _ in range(_ROUNDS):
        if not (marking := [c for c in cues if marks_answer(c) and c.word not in marks]):
            break
        after = without_marks(suite, marking)
        if all(
            new.request == old.request for new, old in zip(after.cases, suite.cases, strict=True)
        ):
            break
        marks += dict.fromkeys(cue.word or "" for cue in marking)
        suite, cues = after, _cues(after, seed)
    return suite, marks, cues


def _cues(suite: Suite, seed: int) -> list[Cue]:
    from unhint.scanning.cues import find_cues

    return [cue for cue in find_cues(suite, seed).records if not cue.expected]
