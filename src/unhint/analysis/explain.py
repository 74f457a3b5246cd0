"""Findings in plain words."""

from unhint.analysis import phrases
from unhint.analysis.findings import Judgement, fewest_clusters, main_switch
from unhint.analysis.measures import Measured
from unhint.core import BASELINE
from unhint.results.effects import Controls, Effect
from unhint.results.figures import amount, flipping, mean, percent, span
from unhint.store.run import Comparison, Grounds, Manifest, Test

_READINGS = {
    "hint": (
        "Neutral text in its place does not bring the score back, so it is a hint.",
        "Remove it from the eval, and run every case for a score to publish.",
    ),
    "presence": (
        "Neutral text in its place scores about as well: the model reacts to its being there.",
        "Give every case this block, or none. If our neutral text is out of place in your "
        "prompts, list your own under `placebo` and run again.",
    ),
    "suspect": (
        "One constant reply passes nearly every case, so the eval cannot tell skill from obeying.",
        "Add cases with another right answer.",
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
        "The controls could not tell its content from its mere presence.",
        "More cases would tell a hint from mere presence.",
    ),
    None: ("", "If the task does not need it, it is a hint. Add --controls to confirm that."),
}


_OR_NOISE = ", or the model is noisy"
_BY_GROUNDS = {
    Grounds.STATES_ANSWER: "It states the right answer, so it is a hint.",
    Grounds.NAMES_ANSWER: "It names the right answer, but may be a fact.",
    Grounds.RECURS: "It recurs with one right answer. No test can tell whether it is a fact.",
    Grounds.SPARES_QUESTION: "With it the model answers without what it needs, so it is a hint.",
    Grounds.HOLDS_CASES: "It holds these cases with their answers, and matters less elsewhere.",
}
_BY_CARRIER = {
    "length": "Neutral text as long wins the score back, and another case's does not: its length "
    "is a hint.",
    "presence": "Any text wins the score back, but cases with another answer have none: its being "
    "there is a hint.",
}


def finding(manifest: Manifest, effect: Effect, measured: Measured) -> tuple[str, str]:
    """What the effect means, and what to do about it."""
    judgement = measured.judgement
    if effect.finding == "shortcut" or effect.edit is None:
        return _shortcut(effect)
    if manifest.confounded and effect.pairs:
        return (
            f"{phrases.score(effect)} {phrases.goes(effect)}, but no one change can be blamed.",
            "",
        )
    if effect.finding == "undecided":
        return _undecided(manifest, effect, judgement)
    without, change = phrases.without(manifest, effect), phrases.change(effect)
    score, goes = phrases.score(effect), phrases.goes(effect)
    margin = amount(manifest.margin, [effect.scale])
    change_of = phrases.difference(manifest, effect)
    moved = phrases.changed(manifest, effect) * phrases.is_swap(manifest, effect)
    match effect.finding:
        case "carries" | "hurts" if change_of and change_of.kind != "block":
            return phrases.changed(manifest, effect), ""
        case "carries" | "hurts" if phrases.is_only_in_other(manifest, effect):
            advice = "That version's score rested on it: ablate it there, with --controls."
            has_it = effect.arms.with_ != BASELINE
            return (
                f"{'Without' if has_it else 'With'} {phrases.blocks(effect)}, which only the "
                f"{'old' if has_it else 'other'} version has, {score} {goes}.",
                advice * (effect.finding == ("carries" if has_it else "hurts")),
            )
        case "carries":
            reading, advice = _reading(manifest, effect, measured.comparison)
            return f"{moved or f'{without}, {score} falls {change}.'} {reading}".strip(), advice
        case "hurts":
            return (
                moved or f"{without}, {score} rises {change}.",
                "Check whether it misleads the model or contradicts the gold answers.",
            )
        case "minor":
            return (
                f"{without}, {score} {goes}: real, but under {margin}.",
                "" if manifest.by else "It may be large in one kind of case: split with --by.",
            )
        case "floor":
            bottom = "its lowest" if effect.scale else "zero"
            return (
                f"{score} is near {bottom} in both arms, so nothing can be learned.",
                "Check the metric, or try a stronger model.",
            )
        case "masked":
            before, after, count = main_switch(judgement.sample) or ("", "", 0)
            return (
                f"{without}, {count} of {effect.pairs} answers switch from {before} to {after}, "
                f"yet {score} {goes}: these cases are free points.",
                "Count only the answer that shows the skill, or set these cases aside.",
            )
        case "unstable":
            rerun = effect.controls.rerun if effect.controls else None
            cause = "effects may be cancelling"
            cause += (
                f", since with a blank line {flipping(rerun.flips, effect.scale)}"
                if rerun
                else _OR_NOISE
            )
            return (
                f"{without}, {score} {goes}, but {flipping(effect.flips, effect.scale)}: {cause}.",
                _for_unstable(manifest) * effect.decisive,
            )
    change = "fall" if manifest.audit else "change"
    meaning = f"{without}, {score} {goes}, and the true {change} is under {margin}."
    if effect.role == "evidence" and effect.edit != "shuffle" and not manifest.audit:
        return meaning, "This score does not need its evidence: check what it measures."
    return meaning, ""


def _reading(manifest: Manifest, effect: Effect, comparison: Comparison) -> tuple[str, str]:
    if effect.reading is None:
        reading, advice = _READINGS[None if effect.role == "candidate" else effect.role]
        if manifest.command == "compare":
            advice = "If the task does not need what was removed, it is a hint."
        return reading, advice
    if effect.reading == "undecided" and manifest.stopped:
        return "The run stopped before its controls.", "Run the same command again."
    if effect.reading == "undecided" and comparison.test is Test.SCREEN:
        return "No one part of it was shown to carry the score.", "Drop each with `ablate`."
    reading, advice = _READINGS[effect.reading]
    controls = effect.controls or Controls()
    if comparison.grounds and effect.reading in ("hint", "suspect"):
        reading = _BY_GROUNDS[comparison.grounds]
    elif effect.carrier in _BY_CARRIER:
        reading = _BY_CARRIER[effect.carrier]
    elif effect.reading == "hint":
        if controls.swap:
            reading = "Another case's text in its place does not bring it back, so it is a hint."
        if controls.placebo and (controls.placebo.restores or 0) >= manifest.margin:
            reading += f" Neutral text wins back {percent(controls.placebo.restores)} of the drop."
    elif effect.reading == "instruction" and effect.role == "candidate":
        reading = "Any case's text does as well: it sways the answer, and tells nothing."
    if effect.reading == "suspect" and comparison.grounds:
        advice = "If it belongs there, name it with --accept. If not, remove it."
    return reading, advice


def _shortcut(effect: Effect) -> tuple[str, str]:
    score, chance = phrases.score(effect), mean(effect.chance, effect.scale)
    if effect.edit is None:
        meaning = (
            f"{score} is {mean(effect.with_, effect.scale)}, where a random answer gets {chance}."
        )
        if effect.finding != "shortcut":
            return meaning, ""
        return (
            f"{meaning} The model follows the cue against the truth. This is an observation, and "
            "no experiment.",
            "Rewrite the cases so that the cue no longer tells: unhint scan shows it.",
        )
    if effect.edit == "shuffle":
        return (
            f"With the options shuffled, {score} falls {phrases.change(effect)}: it rests on "
            "where the right option stands.",
            "Deal the right answers' places evenly.",
        )
    return (
        f"Without {phrases.blocks(effect)}, which the task needs, {score} is still "
        f"{mean(effect.without, effect.scale)}, against {mean(effect.with_, effect.scale)} with "
        f"it and {chance} by chance. The model answers without it, from a cue or from memory.",
        "Look for the cue with unhint scan, and rewrite the cases without it.",
    )


def _for_unstable(manifest: Manifest) -> str:
    split = f"Split the cases {'another way ' if manifest.by else ''}with --by."
    can_rerun = manifest.command == "ablate" and not manifest.controlled
    return f"{split} --controls measures the noise." if can_rerun else split


def _undecided(manifest: Manifest, effect: Effect, judgement: Judgement) -> tuple[str, str]:
    without, score = phrases.without(manifest, effect), phrases.score(effect)
    lost = effect.unanswered.with_, effect.unanswered.without
    if judgement.doubt == "points_to_shortcut" and not manifest.stopped:
        return (
            f"{without}, {score} is still {mean(effect.without, effect.scale)}, against "
            f"{mean(effect.chance, effect.scale)} by chance. That points to a shortcut, but "
            "could be luck.",
            "More cases, or a stronger model, would tell.",
        )
    if judgement.doubt == "few_clusters":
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
    if any("not_asked" in side for side in lost) or (manifest.stopped and judgement.sample.unseen):
        return f"The run stopped before {score} was settled.", "Run the same command again."
    if judgement.doubt == "unanswered":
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
                "See the raw replies with --html. If they abstain in words that no label has, "
                "add those to the labels: the block may be a hint."
                if effect.role == "candidate"
                else "The block probably sets the reply's format. See the raw replies with --html.",
            )
        return (
            f"Unanswered calls ({counts[0]} with, {counts[1]} without) could change the finding on "
            f"{score}.",
            "See why with --html: a higher max_tokens or more label spellings may mend them.",
        )
    if effect.interval is None and manifest.differences:
        return f"In no case under {score} could {phrases.blocks(effect)} be undone alone.", ""
    if effect.interval is None:
        return f"No case under {score} has the block.", ""
    doubt = f"; the true change could be anything from {span(effect.interval, effect.scale)} points"
    if judgement.tally.p <= manifest.alpha:
        doubt = ", which among so many tests could be chance"
    meaning = f"{without}, {score} {phrases.goes(effect)}{doubt}."
    if judgement.sample.unseen and not effect.decisive:
        return meaning, "The audit only glances at this block: `ablate` measures it in full."
    if judgement.sample.unseen and effect.purpose == "finding":
        # A run settles its findings, so this one is being read with other groups or thresholds.
        return (
            f"{meaning} The run stopped early, under other settings.",
            "Run its command again with these settings: it reuses the replies.",
        )
    where = ", in new clusters," if manifest.cluster else ""
    return meaning, f"About {effect.more_cases:,} more cases{where} would settle it."
