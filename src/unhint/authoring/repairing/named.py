"""What an effect speaks of, as arms that remove it from the whole suite."""

from collections.abc import Iterator, Mapping

from unhint.core import Arm, Operation, Selector
from unhint.prompt.blocks.find import message_block, selected
from unhint.prompt.blocks.sentences import Sentence, sentences_of
from unhint.results.effects import Effect
from unhint.sources.suite import Case, Suite
from unhint.store.run import Manifest

type Own = dict[str, tuple[Selector, ...]]


def dropping(name: str) -> Arm:
    return Arm(name, Operation.DROP, (Selector.parse(name),))


def removals(suite: Suite, manifest: Manifest, effect: Effect) -> Iterator[Arm]:
    """One for each part, so that each can stay or go by itself, named as the audit names it."""
    arm = next(each for each in manifest.arms if each.name == effect.arms.without)
    whole = list(map(str, arm.selectors))
    yield from map(dropping, whole)
    if arm.own:
        tests = (each for each in manifest.comparisons if each.without_arm == arm.name)
        names = [name for name in next(tests).parts if name not in whole]
        yield Arm(" + ".join(names), Operation.DROP, own=_with_copies(suite, effect, arm.own))


def _with_copies(suite: Suite, effect: Effect, tested: Mapping[str, tuple[Selector, ...]]) -> Own:
    """The same sentences, numbers aside, in every case.

    An audit tests those that give the right answer. Left alone, the rest would be a cue too.
    A name such as `"* is best."` would not do, since it also fits sentences that are facts.
    """
    held = {
        case.id: [(each.selector, each.pattern) for each in _sentences(case, effect)]
        for case in suite.cases
    }
    patterns = {p for case in held for each, p in held[case] if each in tested.get(case, ())}
    found = {
        case: dict.fromkeys([*tested.get(case, ()), *(each for each, p in own if p in patterns)])
        for case, own in held.items()
    }
    return {case: tuple(own) for case, own in found.items() if own}


def _sentences(case: Case, effect: Effect) -> list[Sentence]:
    prompt = case.prompt
    messages = filter(None, (message_block(prompt, at) for at in range(len(prompt.messages))))
    blocks = selected(prompt, map(Selector.parse, effect.blocks)) or messages
    return [each for block in blocks for each in sentences_of(prompt, block)]
