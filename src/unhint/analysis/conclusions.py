"""What a whole run shows, and what it does not."""

from collections.abc import Iterator, Sequence

from unhint.analysis import phrases
from unhint.results.effects import Effect, Ladder
from unhint.store.run import Manifest

_CLEARED = ("holds", "minor")
_MOST_LADDERS = 4
_RESTS_ON = {"hint": "a hint in ", "presence": "the mere presence of "}


def conclusion(manifest: Manifest, effects: Sequence[Effect], ladders: Sequence[Ladder]) -> str:
    """The most urgent finding, and whatever a reader of that alone would get wrong."""
    if manifest.confounded:
        names = ", ".join(each.name for each in manifest.differences or ())
        return f"The runs differ in more than one thing ({names}), so none can be blamed."
    if not effects:
        overall = [ladder.meaning for ladder in ladders if ladder.group is None]
        return (
            " ".join(overall[:_MOST_LADDERS])
            or "No block could be tested: `show` lists the blocks."
        )
    worst = min(effects, key=lambda effect: effect.urgency)
    if phrases.is_side_check(manifest, worst):
        return "No hint was looked for: no block from the cases lies outside the evidence."
    in_other = phrases.is_swap(manifest, worst) or phrases.is_only_in_other(manifest, worst)
    if not worst.pairs or (worst.finding == "carries" and in_other):
        return worst.meaning
    if worst.finding == "carries":
        return " ".join(_resting(manifest, worst, effects))
    if worst.finding in _CLEARED and manifest.command == "audit":
        return " ".join(_cleared(manifest, effects))
    return f"{worst.model}: {worst.meaning}" if len(manifest.models) > 1 else worst.meaning


def _resting(manifest: Manifest, worst: Effect, effects: Sequence[Effect]) -> Iterator[str]:
    yield (
        f"The score rests on {_RESTS_ON.get(worst.reading or '', '')}{phrases.blocks(worst)}: "
        f"{phrases.score(worst)} falls {phrases.change(worst)} without it{_for(manifest, worst)}."
    )
    groups = [
        each
        for each in effects
        if each.group is not None
        and (each.model, each.metric, each.arms) == (worst.model, worst.metric, worst.arms)
    ]
    # A total that is diluted by groups which hold understates the fault.
    if worst.group is None and any(each.finding in _CLEARED for each in groups):
        most = min(groups, key=lambda each: each.urgency)
        if most.finding == "carries":
            yield f"On {most.group} it falls {phrases.change(most)}."
    others = [each for each in effects if each.reading == "hint" and each.blocks != worst.blocks]
    if others:
        yield f"There is also a hint in {phrases.listed(others)}."


def _cleared(manifest: Manifest, effects: Sequence[Effect]) -> Iterator[str]:
    candidates = [each for each in effects if each.role == "candidate"]
    any_of = "any one of " if len({each.blocks for each in candidates}) > 1 else ""
    yield (
        f"No hint found: dropping {any_of}{phrases.listed(candidates)} moves no score by "
        f"{100 * manifest.margin:g} points or more."
    )
    if minor := [each for each in candidates if each.finding == "minor"]:
        yield f"A smaller change is real, without {phrases.listed(minor)}."
    own = [each for each in effects if (each.role, each.finding) == ("instruction", "carries")]
    if own:
        most = min(own, key=lambda each: each.urgency)
        yield (
            f"But the score rests on the template's own text: without {phrases.blocks(most)}, "
            f"{phrases.score(most)} falls {phrases.change(most)}{_for(manifest, most)}."
        )
    for model in manifest.models:
        evidence = [each for each in effects if (each.role, each.model) == ("evidence", model)]
        if evidence and all(each.finding in _CLEARED for each in evidence):
            yield f"The score also holds without the evidence{_for(manifest, evidence[0])}."


def _for(manifest: Manifest, effect: Effect) -> str:
    return f" for {effect.model}" if len(manifest.models) > 1 else ""


def limits(manifest: Manifest, effects: Sequence[Effect]) -> tuple[str, ...]:
    """What the run does not show."""
    tested = (
        "the blocks named here" if manifest.command != "audit" else "blocks outside the evidence"
    )
    notes = {
        f"Only {tested} were tested. A score that holds does not make the eval valid.": True,
        f"Other models than {', '.join(manifest.models)} may behave otherwise.": True,
        "A hint that stands inside a block declared as evidence is not looked for.": bool(
            manifest.evidence and manifest.command == "audit"
        ),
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
