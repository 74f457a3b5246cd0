"""What a whole run shows, and what it does not."""

from collections.abc import Iterator, Sequence

from unhint.analysis import phrases
from unhint.analysis.thresholds import CEILING, SLICE_FALL
from unhint.results.effects import Analysis, Effect
from unhint.results.figures import amount, mean, percent
from unhint.store.run import Manifest

_CLEARED = ("holds", "minor")
_MOST_LADDERS = 4
_BY_CARRIER: dict[str | None, str] = {"length": "its length", "presence": "its being there"}
_RESTS_ON = {"hint": "a hint in ", "presence": "the mere presence of "}


def conclusion(manifest: Manifest, result: Analysis) -> str:
    """The reason for the verdict, and whatever a reader of that alone would get wrong."""
    if manifest.confounded:
        names = ", ".join(each.name for each in manifest.differences or ())
        return f"The runs differ in more than one thing ({names}), so none can be blamed."
    if result.verdict is None:
        overall = [ladder.meaning for ladder in result.ladders if ladder.group is None]
        return " ".join(overall[:_MOST_LADDERS])
    if result.verdict == "clear" and manifest.audit:
        return " ".join(_cleared(manifest, result))
    worst = next(iter(result.leading_effects), None)
    if worst is None or result.verdicts[worst.model] != result.verdict:
        stopped = "The run stopped before a verdict was reached." * bool(manifest.stopped)
        return stopped or next(iter(result.doubts), "No block could be tested.")
    in_other = phrases.is_swap(manifest, worst) or phrases.is_only_in_other(manifest, worst)
    if worst.finding == "carries" and not in_other and worst.reading != "suspect":
        return " ".join(_resting(manifest, worst, result))
    return f"{worst.model}: {worst.meaning}" if len(manifest.models) > 1 else worst.meaning


def _resting(manifest: Manifest, worst: Effect, result: Analysis) -> Iterator[str]:
    effects = result.effects
    yield (
        f"The score rests on {_RESTS_ON.get(worst.reading or '', '')}{phrases.subject(worst)}: "
        f"{phrases.score(worst)} falls {phrases.change(worst)} without it{_for(manifest, worst)}."
    )
    placebo = worst.controls.placebo if worst.controls and worst.reading == "hint" else None
    if worst.carrier in _BY_CARRIER:
        yield f"The hint is {_BY_CARRIER[worst.carrier]}, and not its words."
    elif placebo and (placebo.restores or 0) >= manifest.margin:
        yield f"Neutral text wins back {percent(placebo.restores)} of that: the hint is the rest."
    elif placebo and placebo.rate - (worst.without or 0) >= manifest.margin:
        yield f"Neutral text scores {mean(placebo.rate, worst.scale)}: the hint may be worth less."
    groups = [
        each
        for each in effects
        if each.group is not None
        and (each.model, each.metric, each.arms) == (worst.model, worst.metric, worst.arms)
    ]
    # A total that is diluted by groups which hold understates the fault.
    if worst.group is None and any(each.finding in _CLEARED for each in groups):
        for most in (each for each in result.leading_effects if each in groups):
            if most.finding == "carries":
                yield f"On {most.group} it falls {phrases.change(most)}."
    others = [each for each in effects if each.reading == "hint" and each.blocks != worst.blocks]
    if others:
        yield f"There is also a hint in {phrases.listed(others)}."
    if worst.reading == "undeclared":
        yield "No evidence is declared, so it may be a hint or a fact that the task needs."


def _cleared(manifest: Manifest, result: Analysis) -> Iterator[str]:
    yield (
        "No hint or shortcut was found: the score does not fall by "
        f"{amount(manifest.margin, manifest.scoring.scales)} without any part that could be one."
    )
    if manifest.audit and "runner" in manifest.extra:
        seen, rest = len(manifest.audit.pool), manifest.left_out
        unseen = f"; the prompts of the other {rest:,} were not seen" if rest else ""
        yield f"The blocks were found by running {seen:,} cases{unseen}."
    if minor := [each for each in result.effects if each.decisive and each.finding == "minor"]:
        yield f"A smaller change is real, without {phrases.listed(minor)}."
    own = [each for each in result.effects if each.reading in ("instruction", "presence")]
    if own:
        most = min(own, key=lambda each: each.urgency)
        yield (
            f"It does rest on text that tells of no case: without {phrases.blocks(most)}, "
            f"{phrases.score(most)} falls {phrases.change(most)}{_for(manifest, most)}."
        )


def _for(manifest: Manifest, effect: Effect) -> str:
    return f" for {effect.model}" if len(manifest.models) > 1 else ""


def limits(manifest: Manifest, effects: Sequence[Effect]) -> tuple[str, ...]:
    """What the run does not show."""
    audit = manifest.audit
    sizes = [scope.size for scope in audit.scopes.values() if scope.screened] if audit else []
    margin, fall = (amount(each, manifest.scoring.scales) for each in (manifest.margin, SLICE_FALL))
    on_slices = (
        f", and of {fall} on each of {len(sizes)} slices, the smallest of {min(sizes):,} cases"
        if sizes
        else ". The suite has no slice to look at"
    )
    notes = {
        f"Clearing a part excludes a fall of {margin} overall{on_slices}.": audit,
        "No test can tell a fact from a uniquely worded hint inside the evidence that names no "
        "answer.": audit,
        "A constant answer already passes, so dropping the evidence cannot show a shortcut.": any(
            (each.chance or 0) >= CEILING and each.edit for each in effects
        ),
        "Only the blocks named here were tested. A score that holds does not make the eval "
        "valid.": not audit,
        "No case has another right answer to swap with, so the placebo decided the reading.": any(
            each.controls and each.controls.placebo and not each.controls.swap for each in effects
        ),
        f"Other models than {', '.join(manifest.models)} may behave otherwise.": True,
        "Cases are taken to be independent. If some share a template, set --cluster.": (
            not manifest.cluster
        ),
        "Stopping early keeps the intervals valid, but tends to overstate a drop a little.": (
            manifest.stop_early
        ),
        "Without its hint, a case's gold answer may no longer follow from the prompt.": any(
            each.finding == "carries" and each.role == "candidate" for each in effects
        ),
    }
    return tuple(note for note, applies in notes.items() if applies)
