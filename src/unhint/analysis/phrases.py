"""The parts that sentences about an effect are made of."""

from collections.abc import Iterable

from unhint.core import BASELINE
from unhint.results.effects import Difference, Effect
from unhint.results.figures import mean
from unhint.store.run import Manifest, Scope

_MOST_NAMES = 5


def blocks(effect: Effect) -> str:
    names = [f"'{name}'" if name.endswith(":") else name for name in effect.blocks]
    return " + ".join(_few(names)) or "what differs between the runs"


def listed(effects: Iterable[Effect]) -> str:
    """The effects' blocks, each set once."""
    return ", ".join(_few(list(dict.fromkeys(map(blocks, effects)))))


def _few(names: list[str]) -> list[str]:
    if len(names) <= _MOST_NAMES:
        return names
    return [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more"]


def is_audit(manifest: Manifest) -> bool:
    return manifest.command in ("audit", "demo")


def cases(where: Effect | Scope) -> str:
    """A group or a slice in words."""
    match where.slice:
        case {"gold": gold}:
            return f"the cases whose right answer is {gold}"
        case {"has": block}:
            return f"the cases that have {block}"
        case {"sentence": sentence}:
            return f"the cases that say “{sentence}”"
        case {"in_examples": _}:
            return "the cases that stand in the template or its examples"
        case {"cue": int(cue), "points": points}:
            return f"the cases where cue {cue + 1} points {points}"
    return where.group or ""


def subject(effect: Effect) -> str:
    """What was dropped. In the evidence, a reading of a fault is always a sentence's."""
    is_sentence = effect.role == "evidence" and effect.reading in ("hint", "suspect")
    return f"a sentence in {blocks(effect)}" if is_sentence else blocks(effect)


def difference(manifest: Manifest, effect: Effect) -> Difference | None:
    return next(
        (each for each in manifest.differences or () if (each.name,) == effect.blocks), None
    )


def is_only_in_other(manifest: Manifest, effect: Effect) -> bool:
    """Earlier releases kept the version without the block as `with`, and have no text there."""
    changes = [each for each in manifest.differences or () if each.name in effect.blocks]
    if len(changes) == 1 and changes[0].kind == "block" and changes[0].with_ is None:
        return True
    return bool(changes) and all(each.only_in_old for each in changes)


def is_swap(manifest: Manifest, effect: Effect) -> bool:
    """Whether the other arm has something else in this place, rather than nothing."""
    changes = (each for each in manifest.differences or () if each.name in effect.blocks)
    return any(each.without is not None or each.kind != "block" for each in changes)


def without(manifest: Manifest, effect: Effect) -> str:
    if is_swap(manifest, effect):
        return f"With the other version's {blocks(effect)}"
    if effect.edit == "shuffle":
        return "With the options shuffled"
    return f"Without {subject(effect)}" if effect.blocks else "In the second run"


def score(effect: Effect) -> str:
    return f"'{effect.metric}'" + (f" on {where}" if (where := cases(effect)) else "")


def change(effect: Effect) -> str:
    return f"from {mean(effect.with_, effect.scale)} to {mean(effect.without, effect.scale)}"


def changed(manifest: Manifest, effect: Effect) -> str:
    """From the old version to the new, or from the first of two runs to the second."""
    scores = [mean(each, effect.scale) for each in (effect.with_, effect.without)]
    if manifest.command != "compare" and effect.arms.with_ == BASELINE:
        scores.reverse()
    return f"The change to {blocks(effect)} takes {score(effect)} from {' to '.join(scores)}."


def goes(effect: Effect) -> str:
    unmoved = mean(effect.with_, effect.scale) == mean(effect.without, effect.scale)
    return f"stays at {mean(effect.with_, effect.scale)}" if unmoved else f"goes {change(effect)}"
