"""The whole audit, model by model: contamination, the search, and then the shortcuts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from statistics import fmean

from unhint.analysis.counting.drawing import in_proportion
from unhint.analysis.thresholds import POOL, POOL_CHARACTERS, RUN_WHOLE, SMALLEST_POOL
from unhint.auditing.contamination import contaminated
from unhint.auditing.inventory.inventory import Inventory
from unhint.auditing.inventory.parts import OTHER_TEXT, PromptPart
from unhint.auditing.inventory.recurring import is_gathering
from unhint.auditing.needs import Shortcuts
from unhint.auditing.search import Search
from unhint.auditing.waves import Waves
from unhint.core import Arm
from unhint.experiment.experiment import Experiment
from unhint.prompt.blocks.names import resolve_name
from unhint.sources.groups import group_of
from unhint.sources.options import options_of
from unhint.store.run import Audit, Comparison


class Auditor:
    """Making one spends nothing."""

    def __init__(self, experiment: Experiment, all_cases: bool, may_run_whole: bool = True) -> None:
        suite, manifest = experiment.suite, experiment.manifest
        clusters = _clusters(experiment)
        is_small = may_run_whole and len(clusters) < RUN_WHOLE
        stop_early = manifest.stop_early and not is_small
        takes_all = all_cases or len(suite.cases) < RUN_WHOLE
        pool = tuple(suite.by_id) if takes_all else _pool(experiment, clusters)
        prompts = [case.prompt for case in suite.cases]
        counts = list(
            filter(None, (len(options_of(suite, case)) for case in suite.cases[:RUN_WHOLE]))
        )
        audit = Audit(
            pool=pool,
            # Enough to clear a model that guesses, by the test that will be used.
            thinned_to=None if takes_all else (5 if stop_early else 3) * RUN_WHOLE,
            random_option=fmean(1 / count for count in counts) if counts else None,
            accepted=tuple(
                name if name == OTHER_TEXT or is_gathering(name) else resolve_name(prompts, name)
                for name in suite.accept
            ),
        )
        experiment.manifest = manifest.model_copy(update={"stop_early": stop_early, "audit": audit})
        self.waves = Waves(experiment)
        self.inventory = Inventory(self.waves, pool, audit.accepted)
        self.searches: list[Search] = []
        self.capped: list[Search] = []

    def parts(self, only_blocks_of_cases: bool = False) -> list[PromptPart]:
        """What the search starts with."""
        inventory = self.inventory
        if only_blocks_of_cases:
            return [part for part in inventory.parts.droppable if part.role == "candidate"]
        inside = (part for block in inventory.evidence for part in inventory.suspects_in(block))
        return [*inventory.parts.droppable, *inside]

    def run(self, cap: int | None = None, only_blocks_of_cases: bool = False) -> list[Comparison]:
        """Spends, at most `cap` new calls on each model."""
        experiment = self.waves.experiment
        models, caller = experiment.manifest.models, experiment.caller
        allowed = cap and max(0, cap - caller.calls.made // len(models))
        for model in models:
            search = Search(self.waves, self.inventory, model)
            self.searches.append(search)
            with caller.capped(allowed) as was_reached:
                parts = self.parts(only_blocks_of_cases)
                leaking = set(contaminated(search, parts))
                search.run([part for part in parts if part not in leaking])
                if not (only_blocks_of_cases or caller.stopped):
                    Shortcuts(search).run()
            self.capped += [search] * was_reached()
        self._record()
        return [each for search in self.searches for each in search.comparisons()]

    def _record(self) -> None:
        """Keeps of each arm what was asked, and of a hint's all that `export` must remove."""
        experiment, inventory = self.waves.experiment, self.inventory
        asked: dict[str, set[str]] = defaultdict(set)
        for key in experiment.trials:
            asked[key.arm].add(key.case)
        faults = {
            each.comparison.without_arm: each.parts
            for search in self.searches
            for each in search.named
            if each.reading in ("hint", "suspect")
        }
        for name, arm in list(experiment.arms.items()):
            kept = _on(arm, asked[name])
            if name in faults:
                kept = replace(kept, own=arm.own | inventory.in_other_cases(faults[name]))
            experiment.arms[name] = kept
        audit = experiment.manifest.audit
        known = {
            "parts": tuple(inventory.records.values()),
            "scopes": self.waves.scored.scopes,
            "cues": inventory.cues.records,
        }
        record = audit and audit.model_copy(update=known)
        experiment.manifest = experiment.manifest.model_copy(update={"audit": record})


def _on(arm: Arm, cases: set[str]) -> Arm:
    return replace(
        arm,
        own={case: own for case, own in arm.own.items() if case in cases},
        donors={case: donor for case, donor in arm.donors.items() if case in cases},
        beside=arm.beside and _on(arm.beside, cases),
    )


def _clusters(experiment: Experiment) -> list[list[str]]:
    suite, found = experiment.suite, defaultdict(list)
    fields = {case.id: case.fields for case in suite.cases}
    names = group_of(fields, suite.cluster) if suite.cluster else {}
    for case in fields:
        found[names.get(case, case)].append(case)
    return list(found.values())


def _pool(experiment: Experiment, clusters: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """The first cases of the order, with a share of each cluster where not all would fit."""
    first = experiment.suite.cases[:RUN_WHOLE]
    length = sum(len(each.content) for case in first for each in case.request.messages) / len(first)
    size = min(POOL, max(SMALLEST_POOL, int(POOL_CHARACTERS / (length or 1))))
    return tuple(islice(chain.from_iterable(in_proportion(clusters, size)), size))
