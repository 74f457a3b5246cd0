"""Arms times cases: asks a runner for the trials that a command wants, and keeps them as a run."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

from unhint.analysis.thresholds import MOST_UNANSWERED
from unhint.calling.caller import Caller
from unhint.core import BASELINE, Arm, Runner, Selector, SelectorKind, Trial, TrialKey
from unhint.errors import InputError, UnhintError
from unhint.prompt.blocks.find import list_blocks, select
from unhint.results.base import Estimate
from unhint.sources.suite import DIRECT, Suite
from unhint.store.run import Comparison, Manifest, Run, Test

if TYPE_CHECKING:
    from unhint.experiment.runners.observed import ObservedRunner

UNSEEN = (
    "{:,} of {:,} cases have no whole run stored, and were stopped at their first unpaid call. "
    "What they send after it was not seen. `show --max-calls N` pays to see more."
)

_EXCERPT = 120  # characters of a block: a line of the terminal


class Experiment:
    """`suite` has its cases in the order in which they are taken.

    Where only a run shows a case's prompt, it has just the cases that `learn` has seen.
    """

    def __init__(self, suite: Suite, manifest: Manifest, caller: Caller, runner: Runner) -> None:
        self.suite = self.whole = suite
        self.cases = suite.by_id
        self.manifest = manifest
        self.caller = caller
        self.arms = {BASELINE: Arm(BASELINE)}
        self.trials: dict[TrialKey, Trial] = {}
        self.lacking: dict[str, set[str]] = defaultdict(set)
        self.obstacles: dict[str, str] = {}  # arm -> why a case of it could not be edited
        self._runner = runner
        self._warnings = list(manifest.warnings)
        self._observer = None if suite.runner == DIRECT else cast("ObservedRunner", runner)
        self.unrun = list(self.cases) if self._observer else []  # whose prompts are still to learn

    def learn(self, cases: Iterable[str], peek: bool = False) -> None:
        """Runs these cases unedited, where nothing else shows their prompts. A peek is free."""
        if not (observer := self._observer):
            return
        wanted = set(cases)
        trials = observer.learn([case for case in self.unrun if case in wanted], peek)
        self.unrun = [case for case in self.unrun if case not in wanted]
        if peek and len(trials) < len(wanted):
            self.warn(UNSEEN.format(len(wanted) - len(trials), len(wanted)))
        known = tuple(case for case in observer.suite.cases if case.prompt.messages)
        self.suite = replace(observer.suite, cases=known)
        self.cases = self.suite.by_id
        self.trials |= {key: trial for key, trial in trials.items() if key.case in self.cases}
        left_out = observer.manifest.left_out + len(observer.suite.cases) - len(known)
        self.manifest = self.manifest.model_copy(update={"left_out": left_out})

    @property
    def calls_a_case(self) -> float:
        """To the model under test, in one arm."""
        return self._observer.calls_a_case() if self._observer else 1

    def start_over(self) -> None:
        """Keeps only the unedited runs: among more cases, an arm's name may mean another edit."""
        if self._observer:
            self._observer.forget_arms()
            left_out = {"left_out": self.manifest.left_out}
            self.manifest = self._observer.manifest.model_copy(update=left_out)
        self.arms = {BASELINE: self.arms[BASELINE]}
        self.trials = {key: trial for key, trial in self.trials.items() if key.arm == BASELINE}
        self.lacking, self.obstacles = defaultdict(set), {}
        self._warnings = list(self.manifest.warnings)

    def add(self, arm: Arm) -> str:
        return self.arms.setdefault(arm.name, arm).name

    def warn(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)

    def applies(self, arm: str, case: str) -> bool:
        """Whether the case has what the arm edits. It makes no call."""
        if case in self.lacking[arm]:
            return False
        try:
            if self._runner.applies(self.arms[arm], case):
                return True
        except UnhintError as error:
            self.obstacles.setdefault(arm, f"{self.suite.path}, case {case}: {error}")
        self.lacking[arm].add(case)
        return False

    def cases_of(self, arm: str) -> list[str]:
        """The arm's cases, all proven. Raises InputError if any of them cannot be edited."""
        cases = [case for case in self.cases if self.applies(arm, case)]
        if arm in self.obstacles:
            raise InputError(self.obstacles[arm])
        return cases

    def paired(self, model: str, arms: Sequence[str], case: str) -> list[TrialKey]:
        """The case's trials in each of the arms, or none where any of them does not apply."""
        if not all(self.applies(arm, case) for arm in arms):
            return []
        repeats = range(self.manifest.repeats)
        return [TrialKey(model, arm, case, repeat) for repeat in repeats for arm in arms]

    def ask(self, wanted: Iterable[TrialKey]) -> None:
        """Spends, on those trials that it does not have yet."""
        if keys := [key for key in dict.fromkeys(wanted) if key not in self.trials]:
            for key, trial in zip(keys, self._runner.run(keys, self.arms), strict=True):
                if trial:
                    self.trials[key] = trial
                else:  # notes the case as lacking, if the run has shown that it is
                    self.applies(key.arm, key.case)

    def estimate(self, wanted: Iterable[TrialKey]) -> Estimate:
        """What asking for these trials, and judging them, would cost."""
        estimate = self.caller.estimate(self._runner.calls(list(dict.fromkeys(wanted)), self.arms))
        learnt = self.caller.calls.reused if self._observer else 0
        return estimate.model_copy(update={"reused": estimate.reused + learnt})

    def is_deterministic(self, model: str) -> bool:
        return not self._observer and self.caller.is_deterministic(model, self.manifest.params)

    def run(
        self, comparisons: Sequence[Comparison] = (), stopped: str | None = None, **noted: Any
    ) -> Run:
        """The run so far. It shares its trials with the experiment, and so sees later ones."""
        for arm in self.obstacles.keys() & {each.without_arm for each in comparisons}:
            self.warn(f"Cases were left out of the arm '{arm}'. The first: {self.obstacles[arm]}")
        observed = self._observer.warnings() if self._observer else ()
        state = {
            "arms": tuple(self.arms.values()),
            "lacking": {arm: tuple(sorted(cases)) for arm, cases in self.lacking.items() if cases},
            "comparisons": tuple(comparisons),
            "calls": self.caller.calls,
            "stopped": stopped or self._why_unfinished(),
            "warnings": (*self._warnings, *observed),
        }
        return Run(
            manifest=self.manifest.model_copy(update=state | noted),
            cases={case.id: case.fields for case in self.suite.cases},
            trials=self.trials,
            requests=_Walk(self._runner.sent),
            proof=_Walk(self._runner.proofs),
            specimen=self._specimen(comparisons) if self.cases else None,
        )

    def _why_unfinished(self) -> str | None:
        if self.caller.stopped:
            return self.caller.stopped
        if failed := self.caller.calls.failed:
            return f"{failed:,} of the calls failed. The first: {self.caller.first_failure}"
        unseen = self._observer.failed_unseen() if self._observer else 0
        if unseen > MOST_UNANSWERED * (unseen + len(self.cases)):
            return f"{unseen:,} cases failed before they sent a prompt, and so were not tested."
        return None

    def _specimen(self, comparisons: Sequence[Comparison]) -> Mapping[str, Any]:
        """A case that shows the finding: its sentence, its slice or its block."""
        findings = [each for each in comparisons if each.purpose == "finding"]
        located = (sentence.case for each in findings for sentence in each.sentences)
        scopes = self.manifest.audit.scopes if self.manifest.audit else {}
        leads = (each.lead.scope for each in findings if each.lead and each.test is Test.EFFECT)
        sliced = (
            case for scope in leads if scope and scope in scopes for case in scopes[scope].cases
        )
        edited = (
            key.case for each in findings for key in self.trials if key.arm == each.without_arm
        )
        case = self.cases[next(chain(located, sliced, edited, self.cases))]
        examples = select(case.prompt, Selector(SelectorKind.EXAMPLES))
        found = [*list_blocks(case.prompt), *filter(None, [examples])]
        blocks = [
            {
                "name": block.name,
                "message": region.message,
                "start": region.start,
                "end": region.end,
                "text": block.text[:_EXCERPT],
            }
            for block in sorted(found, key=lambda block: block.regions[0][:2])
            for region in block.regions
        ]
        return {"case": case.id, "blocks": blocks}


@dataclass(frozen=True)
class _Walk[Item]:
    start: Callable[[], Iterator[Item]]

    def __iter__(self) -> Iterator[Item]:
        return self.start()
