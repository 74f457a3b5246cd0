"""A dry run's rehearsal: the command run on stored replies alone, to see how far they reach."""

from collections.abc import Callable

from unhint.experiment.experiment import Experiment
from unhint.results.base import Estimate, Plan


def all_stored(experiment: Experiment) -> Plan:
    """The plan of a command whose rehearsal ran to its end."""
    nothing = Estimate(calls=0, reused=experiment.caller.calls.reused, cost=0.0)
    return Plan(likely=nothing, greatest=nothing)


def unless_all_stored(experiment: Experiment, plan: Plan, command: Callable[[], object]) -> Plan:
    """A plan guesses at the calls that depend on replies, a judge's among them."""
    if not plan.likely.reused:
        return plan
    command()
    if not experiment.caller.stopped:
        return all_stored(experiment)
    return plan if plan.likely.calls else Plan(likely=plan.greatest, greatest=plan.greatest)


def resized(estimate: Estimate, calls: int, reused: int) -> Estimate:
    """Another number of calls, at the same price for each."""
    share = calls / estimate.calls
    return Estimate(
        calls=calls,
        reused=reused,
        prompt_tokens=round(estimate.prompt_tokens * share),
        reply_tokens=round(estimate.reply_tokens * share),
        cost=None if estimate.cost is None else estimate.cost * share,
    )
