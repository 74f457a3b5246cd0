"""The few effects that a verdict rests on, which every headline and first screen shares."""

from collections.abc import Iterator, Sequence

from unhint.analysis.verdict import is_open
from unhint.results.effects import VERDICTS, Analysis, Effect

_FAULTS = ("carries", "shortcut", "masked")


def leading(result: Analysis) -> tuple[int, ...]:
    """Their positions in `effects`: those of the model with the highest verdict first."""
    positions = {id(effect): at for at, effect in enumerate(result.effects)}
    models = sorted(result.verdicts, key=lambda model: VERDICTS.index(result.verdicts[model]))
    found = (effect for model in models for effect in _of_model(result, model))
    return tuple(dict.fromkeys(positions[id(effect)] for effect in found))


def _of_model(result: Analysis, model: str) -> Iterator[Effect]:
    own = sorted((e for e in result.effects if e.model == model), key=lambda e: e.urgency)
    verdict = result.verdicts[model]
    if verdict == "clear":
        telling = [each for each in own if each.decisive or _is_spared(each, result.margin)]
    elif verdict == "inconclusive":
        telling = list(filter(is_open, own))
    else:
        telling = [each for each in own if each.decisive and each.finding in _FAULTS]
    if verdict == "free_points":
        telling.sort(key=lambda each: each.finding != "masked")
    firsts: dict[object, Effect] = {}
    for effect in telling:
        firsts.setdefault((effect.arms, effect.finding == "masked"), effect)
    for effect in firsts.values():
        yield effect
        yield from _worst_group(effect, own, result.margin)


def _is_spared(effect: Effect, margin: float) -> bool:
    """Evidence that the model did as well without. It sets no verdict, but is worth knowing."""
    is_dropped = effect.role == "evidence" and effect.edit == "drop"
    return is_dropped and effect.drop is not None and effect.drop < margin


def _worst_group(total: Effect, effects: Sequence[Effect], margin: float) -> list[Effect]:
    """A total that is diluted by groups which hold understates the fault."""
    if total.group is not None or total.finding != "carries":
        return []
    return [
        each
        for each in effects
        if (each.metric, each.arms, each.finding) == (total.metric, total.arms, "carries")
        and each.group is not None
        and (each.drop or 0) >= (total.drop or 0) + margin
    ][:1]
