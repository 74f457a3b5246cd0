"""The parts that sentences about an effect are made of."""

from collections.abc import Iterable

from unhint.results.effects import Difference, Effect
from unhint.results.figures import percent
from unhint.store.run import Manifest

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


def is_side_check(manifest: Manifest, effect: Effect) -> bool:
    return manifest.command == "audit" and effect.role != "candidate"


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
    return f"Without {blocks(effect)}" if effect.blocks else "In the second run"


def score(effect: Effect) -> str:
    return f"'{effect.metric}'" + ("" if effect.group is None else f" on {effect.group}")


def change(effect: Effect) -> str:
    return f"from {percent(effect.with_)} to {percent(effect.without)}"


def goes(effect: Effect) -> str:
    unmoved = percent(effect.with_) == percent(effect.without)
    return f"stays at {percent(effect.with_)}" if unmoved else f"goes {change(effect)}"
