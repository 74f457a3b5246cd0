"""Works out which block or sentence a user means by a name."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from itertools import islice

from unhint.core import Selector, SelectorKind
from unhint.errors import InputError
from unhint.prompt.blocks.find import MARKUP, block_names, find_block, select
from unhint.prompt.blocks.sentence_names import sentence_selector
from unhint.prompt.field_names import folded, mixed_fields
from unhint.prompt.spans import Prompt

_NAMES_LISTED = 40
_PROMPTS_LISTED = 500


def resolve_name(prompts: Sequence[Prompt], name: str) -> str:
    """The name as the prompts spell it. Letter case and markup may be left out of a block's."""
    name = name.strip()
    selector = Selector.parse(name)
    if selector.kind is SelectorKind.SENTENCE and _is_found(prompts, name):
        return str(_with_copies(prompts, selector))
    # Most names are settled by the first few cases; a block that few cases have needs them all.
    for sample in (prompts[:_PROMPTS_LISTED], prompts[_PROMPTS_LISTED:]):
        if _is_found(sample, name):
            return name
        holders = _names_in(sample)
        for is_alike in _likenesses(name):
            alike = [known for known in holders if is_alike(known)]
            if len(alike) > 1 and not _same_text(holders[alike[0]], alike):
                raise InputError(f"'{name}' could be any of these blocks: {', '.join(alike)}")
            if alike:
                return alike[0]
    # A shell takes the quotes off, and a full stop is easily left out.
    words = selector.text.strip("“”")
    for sentence in (f'"{words}"', f'"{words}."') if " " in words or "。" in words else ():
        if _is_found(prompts, sentence):
            return resolve_name(prompts, sentence)
    raise InputError(_unknown(selector, list(_names_in(prompts[:_PROMPTS_LISTED]))))


def _is_found(prompts: Iterable[Prompt], name: str) -> bool:
    return any(find_block(prompt, name) for prompt in prompts)


def _with_copies(prompts: Iterable[Prompt], selector: Selector) -> Selector:
    """Prose that is just one sentence is named apart if that stands elsewhere too."""
    apart = sentence_selector(selector.text, apart=True)
    for prompt in prompts:
        block = select(prompt, selector)
        if block and block.kind == "text" and block.text == selector.text:
            copies = select(prompt, apart)
            if copies and len(copies.regions) > len(block.regions):
                return apart
    return selector


def _names_in(prompts: Iterable[Prompt]) -> dict[str, Prompt]:
    """Each block's name, and the first prompt that has it."""
    holders: dict[str, Prompt] = {}
    for prompt in prompts:
        for name in block_names(prompt):
            if name not in holders and find_block(prompt, name):
                holders[name] = prompt
    return holders


def _likenesses(name: str) -> list[Callable[[str], bool]]:
    """Tests of whether a known name is the one meant, from the strictest to the loosest."""
    spelt, bare = folded(name), folded(name.strip(MARKUP))
    return [
        lambda known: folded(known) == spelt,
        lambda known: folded(known.strip(MARKUP)) == bare,
        lambda known: folded(known).endswith("." + spelt) or spelt in mixed_fields(folded(known)),
        lambda known: (
            known.startswith('"') and " " in bare and _share_opening(folded(known[1:-1]), bare)
        ),
    ]


def _share_opening(first: str, second: str) -> bool:
    return first.startswith(second) or second.startswith(first)


def _same_text(prompt: Prompt, names: Sequence[str]) -> bool:
    """`Notes` may be `notes` or `## Notes`; where one holds just the other, it is no matter."""
    blocks = [find_block(prompt, name) for name in names]
    return len({block and block.text for block in blocks}) == 1


def _unknown(selector: Selector, known: Sequence[str]) -> str:
    name = str(selector)
    if not known:
        return f"no case has a block '{name}', nor any other block"
    close = get_close_matches(name, known, n=1)
    advice = f" Did you mean '{close[0]}'?" if close else ""
    if selector.kind is SelectorKind.SENTENCE:
        advice += " Name one whole sentence, with * for words that vary. Examples are left alone."
    listed = ", ".join(islice(known, _NAMES_LISTED))
    more = f" and {len(known) - _NAMES_LISTED} more" if len(known) > _NAMES_LISTED else ""
    return f"no case has a block '{name}'.{advice} The blocks are: {listed}{more}"
