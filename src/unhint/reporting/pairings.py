"""A run's trials set side by side, case by case, for the CSV file and the case browser."""

from collections.abc import Iterator
from typing import NamedTuple

from unhint.core import BASELINE, TrialKey
from unhint.store.run import Run


class Pairing(NamedTuple):
    """Two arms of one model, or a single arm where the run compares none."""

    model: str
    arms: tuple[str, ...]


def pairings(run: Run) -> list[Pairing]:
    """The comparisons behind findings, their controls, then a ladder's rungs. No search steps."""
    manifest = run.manifest
    compared = [each for each in manifest.comparisons if each.purpose == "finding"]
    compared = [each for each in compared if each.with_arm != each.without_arm]  # a cue edits none
    found = [Pairing(each.model, (each.with_arm, each.without_arm)) for each in compared]
    found += [
        Pairing(each.model, (BASELINE, arm)) for each in compared for arm in each.controls.values()
    ]
    rungs = sorted((arm.rung, arm.name) for arm in manifest.arms if arm.rung is not None)
    found += [
        Pairing(model, (name, rungs[0][1])) for model in manifest.models for _, name in rungs[1:]
    ]
    tried = dict.fromkeys((key.model, key.arm) for key in run.trials)
    found = [each for each in found if (each.model, each.arms[0]) in tried]
    return list(dict.fromkeys(found)) or [Pairing(model, (arm,)) for model, arm in tried]


def trials_of(run: Run, pairing: Pairing) -> Iterator[list[TrialKey]]:
    """The keys, one for each arm, of every case and repeat that the pairing got as far as."""
    for case in run.cases:
        for repeat in range(run.manifest.repeats):
            keys = [TrialKey(pairing.model, arm, case, repeat) for arm in pairing.arms]
            # The unedited arm is shared with other pairings, which may have taken more cases.
            if keys[0 if keys[-1].arm == BASELINE else -1] in run.trials:
                yield keys
