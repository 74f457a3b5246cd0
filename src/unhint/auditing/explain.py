"""Findings in plain words."""

from collections.abc import Sequence

from unhint.auditing.findings import Verdict, fewest_clusters, main_switch
from unhint.results.effects import Difference, Effect, Ladder
from unhint.store.run import Manifest

_MOST_NAMES = 5
_READINGS = {
    "hint": (
        "Neutral text in its place does not bring the score back, so it is a hint.",
        "Remove it from the eval (unhint export does), and publish the score without it.",
    ),
    "presence": (
        "Neutral text in its place scores about as well: the model reacts to its being there.",
        "Give every case this block, or none. If our neutral text is out of place in your "
        "prompts, list your own under `placebo` and run again.",
    ),
    "evidence": ("It is declared evidence, so the score should rest on it.", ""),
    "instruction": (
        "It is the template's own text.",
        "Keep it if it is part of the task, and say so beside the score.",
    ),
    "undeclared": (
        "The suite names no evidence, so this may be a hint or a fact that the task needs.",
        "Name the blocks that the eval is meant to be answered from: --evidence BLOCK.",
    ),
    "undecided": (
        "The placebo could not tell its content from its mere presence.",
        "More cases would tell a hint from mere presence.",
    ),
    None: ("", "If the task does not need it, it is a hint. Add --controls to confirm that."),
}


def finding(manifest: Manifest, effect: Effect, verdict: Verdict) -> tuple[str, str]:
    """What the effect means, and what to do about it."""
    if manifest.confounded and effect.pairs:
        return f"{_score(effect)} {_goes(effect)}, but no one change can be blamed.", ""
    if effect.finding == "undecided":
        return _undecided(manifest, effect, verdict)
    without, change = _without(manifest, effect), _change(effect)
    margin = f"{100 * manifest.margin:g} points"
    match effect.finding:
        case "carries" | "hurts" if (change_of := _difference(manifest, effect)) and (
            change_of.kind != "block" or change_of.with_ is None
        ):
            if change_of.kind != "block":
                return f"{without}, {_score(effect)} {_goes(effect)}.", ""
            meaning = f"With {_blocks(effect)}, which only the other version has, "
            advice = "That version's score rested on it: ablate it there, with --controls."
            return f"{meaning}{_score(effect)} {_goes(effect)}.", advice * (
                effect.finding == "hurts"
            )
        case "carries":
            reading, advice = _READINGS[effect.reading]
            if effect.reading is None and effect.role != "candidate":
                reading, advice = _READINGS[effect.role]
            placebo = effect.controls.placebo if effect.controls else None
            if effect.reading == "hint" and placebo and (placebo.restores or 0) >= manifest.margin:
                reading = (
                    f"Neutral text in its place wins back {placebo.restores:.0%} of the drop; "
                    "the rest is a hint."
                )
            if effect.reading == "undecided" and manifest.stopped:
                reading, advice = (
                    "The run stopped before its placebo.",
                    "Run the same command again.",
                )
            if effect.reading is None and manifest.command == "compare":
                advice = "If the task does not need what was removed, it is a hint."
            return f"{without}, {_score(effect)} falls {change}. {reading}".strip(), advice
        case "hurts":
            return (
                f"{without}, {_score(effect)} rises {change}.",
                "Check whether it misleads the model or contradicts the gold answers.",
            )
        case "minor":
            return f"{without}, {_score(effect)} {_goes(effect)}: real, but under {margin}.", ""
        case "floor":
            return (
                f"{_score(effect)} is near zero in both arms, so nothing can be learned.",
                "Check the metric, or try a stronger model.",
            )
        case "masked":
            before, after, count = main_switch(verdict.sample) or ("", "", 0)
            return (
                f"{without}, {count} of {effect.pairs} answers switch from {before} to {after}, "
                f"yet {_score(effect)} {_goes(effect)}: these cases are free points.",
                "Count only the answer that shows the skill, or set these cases aside.",
            )
        case "unstable":
            rerun = effect.controls.rerun if effect.controls else None
            return (
                f"{without}, {_score(effect)} {_goes(effect)}, but {effect.flips:.0%} of cases "
                f"flip: effects may be cancelling{'' if rerun else ', or the model is noisy'}.",
                "" if _is_side_check(manifest, effect) else _for_unstable(manifest),
            )
    meaning = f"{without}, {_score(effect)} {_goes(effect)}, and the true change is under {margin}."
    if effect.role == "evidence":
        return meaning, "This score does not need its evidence: check what it measures."
    return meaning, ""


def _for_unstable(manifest: Manifest) -> str:
    split = f"Split the cases {'another way ' if manifest.by else ''}with --by."
    can_rerun = manifest.command == "ablate" and not manifest.controlled
    return f"{split} --controls measures the noise." if can_rerun else split


def _undecided(manifest: Manifest, effect: Effect, verdict: Verdict) -> tuple[str, str]:
    without, score = _without(manifest, effect), _score(effect)
    lost = effect.unanswered.with_, effect.unanswered.without
    if verdict.doubt == "few_clusters":
        return (
            f"{score} has {effect.clusters} independent clusters, too few to conclude anything.",
            f"It takes at least {fewest_clusters(manifest.alpha)}, and usually dozens.",
        )
    if any("context_cut" in side for side in lost):
        return (
            "The server counted the same prompt tokens in both arms, so it has cut the prompts to "
            f"its context, and {score} shows nothing.",
            "Give the server a longer context, or use shorter prompts.",
        )
    if any("not_asked" in side for side in lost) or (manifest.stopped and verdict.sample.unseen):
        return f"The run stopped before {score} was settled.", "Run the same command again."
    if verdict.doubt == "unanswered":
        counts = [sum(side.values()) for side in lost]
        if 2 * (ungraded := sum(side.get("ungraded", 0) for side in lost)) > sum(counts):
            return (
                f"The judge or scorer gave no verdict on {ungraded} replies, which could change "
                f"the finding on {score}.",
                "Read its answers with --html, and give it more max_tokens or another model.",
            )
        if counts[1] > max(effect.pairs, 4 * counts[0]):
            return (
                f"{without}, {counts[1]} replies give no answer, so {score} cannot be compared.",
                "The block probably sets the reply's format. See the raw replies with --html.",
            )
        return (
            f"Unanswered calls ({counts[0]} with, {counts[1]} without) could change the finding on "
            f"{score}.",
            "See why with --html: a higher max_tokens or more label spellings may mend them.",
        )
    if effect.interval is None:
        return f"No case under {score} has the block.", ""
    low, high = (round(100 * end) for end in effect.interval)
    return (
        f"{without}, {score} {_goes(effect)}; the true drop could be anything from {low} to "
        f"{high} points.",
        "The audit only glances at this block: `ablate` measures it in full."
        if _is_side_check(manifest, effect) and verdict.sample.unseen
        else f"About {effect.more_cases:,} more cases would settle it.",
    )


def conclusion(manifest: Manifest, effects: Sequence[Effect], ladders: Sequence[Ladder]) -> str:
    """The whole run in a sentence: its most urgent finding."""
    if manifest.confounded:
        names = ", ".join(each.name for each in manifest.differences or ())
        return f"The runs differ in more than one thing ({names}), so none can be blamed."
    if not effects:
        overall = [ladder.meaning for ladder in ladders if ladder.group is None]
        return overall[0] if overall else "No block could be tested: `show` lists the blocks."
    worst = min(effects, key=lambda effect: effect.urgency)
    model = f" for {worst.model}" if len(manifest.models) > 1 else ""
    if _is_side_check(manifest, worst):
        return "No hint was looked for: no block from the cases lies outside the evidence."
    if not worst.pairs or (worst.finding == "carries" and _is_swap(manifest, worst)):
        return worst.meaning
    numbers = f"{_score(worst)} falls {_change(worst)} without it{model}"
    if worst.reading == "hint":
        return f"The score rests on a hint in {_blocks(worst)}: {numbers}."
    if worst.finding == "carries":
        return f"The score rests on {_blocks(worst)}: {numbers}."
    if worst.finding in ("holds", "minor") and manifest.command == "audit":
        return (
            f"No hint found: dropping {_blocks(worst)} moves no score by "
            f"{100 * manifest.margin:g} points or more."
        )
    return f"{worst.model}: {worst.meaning}" if model else worst.meaning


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


def _blocks(effect: Effect) -> str:
    names = [f"'{name}'" if name.endswith(":") else name for name in effect.blocks]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES - 1 :] = [f"{len(names) - _MOST_NAMES + 1} more"]
    return " + ".join(names) or "what differs between the runs"


def _is_side_check(manifest: Manifest, effect: Effect) -> bool:
    return manifest.command == "audit" and effect.role != "candidate"


def _difference(manifest: Manifest, effect: Effect) -> Difference | None:
    return next(
        (each for each in manifest.differences or () if (each.name,) == effect.blocks), None
    )


def _is_swap(manifest: Manifest, effect: Effect) -> bool:
    """Whether the other arm has something else in this place, rather than nothing."""
    changes = (each for each in manifest.differences or () if each.name in effect.blocks)
    return any(each.without is not None or each.kind != "block" for each in changes)


def _without(manifest: Manifest, effect: Effect) -> str:
    if _is_swap(manifest, effect):
        return f"With the other version's {_blocks(effect)}"
    return f"Without {_blocks(effect)}" if effect.blocks else "In the second run"


def _score(effect: Effect) -> str:
    return f"'{effect.metric}'" + ("" if effect.group is None else f" on {effect.group}")


def _change(effect: Effect) -> str:
    return f"from {effect.with_:.0%} to {effect.without:.0%}"


def _goes(effect: Effect) -> str:
    unmoved = f"{effect.with_:.0%}" == f"{effect.without:.0%}"
    return f"stays at {effect.with_:.0%}" if unmoved else f"goes {_change(effect)}"
