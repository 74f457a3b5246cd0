"""Checks, from the two requests themselves, that an arm changed its blocks and nothing else."""

import dataclasses
import difflib
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from unhint.core import TOOL_PARTS, Image, Message, Request, Selector
from unhint.errors import UnhintError
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.block import Region, as_spaced, outermost, runs
from unhint.prompt.blocks.find import selected
from unhint.prompt.blocks.outline import enclosures
from unhint.prompt.edit.allowed_frames import closing_margin, opening_margin, sentence_margins
from unhint.prompt.edit.operations import Edit
from unhint.prompt.images import image_named
from unhint.prompt.spans import VALUE_FORMS, Prompt, Range, trimmed

_settings_of = attrgetter(*(f.name for f in dataclasses.fields(Request) if f.name != "messages"))
_ENCODER = json.JSONEncoder(sort_keys=True, default=str)
_SECTION_END = lazy_pattern(r"\n[ \t]*#|</")

Proof = dict[str, Any]


class ProofError(UnhintError):
    """Two arms differ outside the block under test, so no conclusion could be drawn from them."""


class _Window(NamedTuple):
    """Neighbouring regions with their margins. The text between windows may not change at all."""

    start: int
    end: int
    regions: tuple[Region, ...]


def prove(
    original: Request, edited: Request, prompt: Prompt, selectors: Iterable[Selector]
) -> Proof:
    """Raises ProofError unless the requests are equal outside what is selected and its frames."""
    selectors = list(selectors)
    _check_settings(original, edited)
    if original.messages != prompt.messages:
        raise ProofError("the baseline request is not the rendered prompt")
    missing = len(original.messages) - len(edited.messages)
    if missing < 0:
        raise ProofError("the edited request has a message that the original lacks")
    regions = outermost(region for block in selected(prompt, selectors) for region in block.regions)
    to_come = {region.message for region in regions}
    # A selected turn may be gone or reworded, so each count of turns gone so far is followed up.
    readings: dict[int, list[dict[str, Any]]] = {0: []}
    for at, old in enumerate(original.messages):
        text, may_go = old.content, not isinstance(old.part, TOOL_PARTS)
        windows = _windows(prompt, at, runs(prompt, (r for r in regions if r.message == at)))
        to_come.discard(at)
        earlier, readings = readings, {}
        for gone, changes in earlier.items():
            new = edited.messages[at - gone : at - gone + 1]
            becomes = {gone + 1: ""} if windows and may_go and gone < missing else {}
            if new and _is_same_part(old, new[0]) and missing - gone <= len(to_come):
                becomes[gone] = new[0].content
            for count, content in becomes.items():
                if (found := _changes(text, content, windows)) is not None:
                    readings[count] = changes + [_change(at, text, *each) for each in found]
        if not readings:
            raise ProofError(f"message {at + 1} differs outside {', '.join(map(str, selectors))}")
    return _proof(original, edited, readings[missing])


def prove_edits(original: Request, edited: Request, edits: Iterable[Edit]) -> Proof:
    """For an arm that reverts one difference: the requests are equal outside the listed edits."""
    _check_settings(original, edited)
    ordered = sorted(edits, key=lambda e: (e.message, not e.role, e.start, e.end, e.order))
    left = list(reversed(edited.messages))
    changes = []
    for at, old in enumerate([*original.messages, Message("", "")]):
        role, text, part = old
        own = [edit for edit in ordered if edit.message == at]
        for edit in own:
            changes.append(_change(at, text, edit.start, edit.end, edit.text))
            if edit.role and (not left or left.pop() != Message(edit.role, edit.text, edit.part)):
                raise ProofError(f"the message added before message {at + 1} is not the one named")
        inside = [edit for edit in own if not edit.role]
        length = len(text) + sum(len(edit.text) - edit.end + edit.start for edit in inside)
        may_go = inside and (inside[0].removes or not isinstance(part, TOOL_PARTS))
        if not role or (may_go and not length):
            continue
        new = left.pop() if left else Message("", "")
        is_alike = _is_same_part(old, new) and len(new.content) == length
        if not is_alike or not _undoes(new.content, text, inside):
            raise ProofError(f"message {at + 1} differs outside the change under test")
    if left:
        raise ProofError("the edited request has a message that the original lacks")
    return _proof(original, edited, changes)


def unified_diff(a_messages: Sequence[Message], b_messages: Sequence[Message]) -> str:
    """The two prompts' difference, each message under its role. Empty where they are equal."""
    a, b = (
        [line for each in messages for line in (f"[{each.title}]", *each.content.split("\n"))]
        for messages in (a_messages, b_messages)
    )
    return "\n".join(difflib.unified_diff(a, b, "with", "without", lineterm=""))


def _is_same_part(old: Message, new: Message) -> bool:
    """Whether they can differ in their text alone. An image's text names it."""
    if isinstance(old.part, Image) and new.content != old.content:
        return (
            new.role == old.role and new.part is not None and new.part is image_named(new.content)
        )
    return new.role == old.role and new.part == old.part


def _undoes(new: str, old: str, edits: Sequence[Edit]) -> bool:
    """Whether putting back what each edit removed gives the old text."""
    shift = sum(len(edit.text) - edit.end + edit.start for edit in edits)
    for edit in reversed(edits):
        shift -= len(edit.text) - edit.end + edit.start
        start = edit.start + shift
        if not new.startswith(edit.text, start):
            return False
        new = new[:start] + old[edit.start : edit.end] + new[start + len(edit.text) :]
    return new == old


def _check_settings(original: Request, edited: Request) -> None:
    if _settings_of(original) != _settings_of(edited):
        raise ProofError("the two requests differ in their settings")


def _proof(original: Request, edited: Request, changes: list[dict[str, Any]]) -> Proof:
    settings = _ENCODER.encode(_settings_of(original))
    with_, without = _digest(settings, original.messages), _digest(settings, edited.messages)
    return {"with": with_, "without": without, "changes": changes}


def _digest(settings: str, messages: Sequence[Message]) -> str:
    texts = [f"\n{role}{part or ''} {len(text)}\n{text}" for role, text, part in messages]
    whole = "".join([settings, *texts])
    return hashlib.sha256(whole.encode(errors="surrogatepass")).hexdigest()


def _change(message: int, text: str, start: int, end: int, added: str) -> dict[str, Any]:
    removed = text[start:end]
    return {"message": message, "start": start, "end": end, "removed": removed, "added": added}


def _windows(prompt: Prompt, message: int, regions: Sequence[Region]) -> list[_Window]:
    if not regions:
        return []
    plain = prompt.messages[message].content
    walls = _walls(prompt, message, regions)
    sentences = [region for region in regions if region.is_sentence]
    holders = enclosures(prompt, sentences)
    windows: list[_Window] = []
    wall = 0
    for at, region in enumerate(regions):
        while wall < len(walls) and walls[wall][0] < region.start:
            wall += 1
        floor = max(walls[wall - 1][1] if wall else 0, regions[at - 1].end if at else 0)
        ceiling = min(
            walls[wall][0] if wall < len(walls) else len(plain),
            regions[at + 1].start if at + 1 < len(regions) else len(plain),
        )
        text = as_spaced(prompt, region) if region.is_sentence else plain
        opening = _opening(text, floor, region, holders)
        before = text[floor:opening]
        shared = "#" in before and _shares_section(prompt, region, walls[wall : wall + 1])
        start = opening - opening_margin(before, headings=not shared)
        end = region.end + closing_margin(text[region.end : ceiling])
        if windows and start <= windows[-1].end:
            windows[-1] = _Window(windows[-1].start, end, (*windows[-1].regions, region))
        else:
            windows.append(_Window(start, end, (region,)))
    if not sentences:
        return windows
    return [
        _Window(*sentence_margins(prompt, (start, end), own, holders), own)
        for start, end, own in windows
    ]


def _opening(text: str, floor: int, region: Region, holders: Sequence[Region]) -> int:
    """A value opens a line of its own, so a heading in it may frame the sentence below."""
    for holder in holders if region.is_sentence else ():
        if floor <= holder.start == holder.body_start and holder.span.holds(region.span):
            before = text[holder.start : region.start]
            return holder.start if opening_margin(before) == len(before) else region.start
    return region.start


def _shares_section(prompt: Prompt, region: Region, next_walls: Sequence[Range]) -> bool:
    """Whether another field follows under the same heading, which must then stay."""
    text = prompt.messages[region.message].content
    if not next_walls or _SECTION_END.search(text, region.end, next_walls[0][0]):
        return False
    start, end = next_walls[0]
    spans = [span for span in prompt.fields if span.message == region.message]
    in_value = any(span.start < region.start and region.end <= span.end for span in spans)
    return not in_value and any(span.start <= start and end <= span.end for span in spans)


def _walls(prompt: Prompt, message: int, regions: Sequence[Region]) -> list[Range]:
    """The examples and the other fields, which no margin may reach into."""
    text = prompt.messages[message].content
    others = [s[2:4] for s in prompt.fields if s.message == message and s.form in VALUE_FORMS]
    if prompt.examples:
        others = sorted(others + [span[1:] for span in prompt.examples if span.message == message])
    walls, at = [], 0
    for other in others:
        start, end = trimmed(text, *other)
        while at < len(regions) and regions[at].end <= start:
            at += 1
        if start < end and (at == len(regions) or end <= regions[at].start):
            walls.append((start, end))
    return walls


def _changes(old: str, new: str, windows: Sequence[_Window]) -> list[tuple[int, int, str]] | None:
    """What changed in each window; None where no reading keeps the text between them."""
    if not windows:
        return [] if old == new else None
    if not new.startswith(old[: windows[0].start]):
        return None
    # A block's new text may repeat the fixed text after it, so a match may have to be taken back.
    found: list[str] = []
    trials = [_readings(old, new, windows, 0, windows[0].start)]
    tried: set[tuple[int, int]] = set()
    while trials:
        at = len(trials) - 1
        step = next(trials[-1], None)
        del found[at:]
        if step is None:
            trials.pop()
        elif at + 1 == len(windows):
            pairs = zip(windows, [*found, step[0]], strict=True)
            return [_narrowed(old, w, text) for w, text in pairs if text != old[w.start : w.end]]
        elif (at, step[1]) not in tried:
            tried.add((at, step[1]))
            found.append(step[0])
            trials.append(_readings(old, new, windows, at + 1, step[1]))
    return None


def _readings(
    old: str, new: str, windows: Sequence[_Window], at: int, position: int
) -> Iterator[tuple[str, int]]:
    """Each text that the window may have become, and where the next window then starts."""
    window, is_last = windows[at], at + 1 == len(windows)
    fixed = old[window.end : None if is_last else windows[at + 1].start]
    end = new.find(fixed, max(position, len(new) - len(fixed)) if is_last else position)
    while end >= 0:
        if _is_allowed(old, window, new[position:end]):
            yield new[position:end], end + len(fixed)
        end = new.find(fixed, end + 1)


def _is_allowed(old: str, window: _Window, text: str) -> bool:
    """A body may become anything while its frame stands. A frame may only go, with its body."""
    frames, position = [], window.start
    for region in window.regions:
        frames.append(old[position : region.body_start])
        position = region.body_end
    frames.append(old[position : window.end])
    opening, closing = frames[0], frames[-1]
    if _is_subsequence(text, "".join(frames)):
        return True
    if len(window.regions) == 1:
        fits = len(text) >= len(opening) + len(closing)
        return fits and text.startswith(opening) and text.endswith(closing)
    # Of several bodies side by side, some may have gone with their frames and some changed.
    return any(frame in text for frame in frames)


def _is_subsequence(text: str, source: str) -> bool:
    characters = iter(source)
    return len(text) <= len(source) and all(character in characters for character in text)


def _narrowed(old: str, window: _Window, text: str) -> tuple[int, int, str]:
    """The change without the margins that stayed."""
    start, end = window.start, window.end
    first, last = window.regions[0], window.regions[-1]
    head, tail = 0, len(text)
    # The margins come off first, so that a removed block reads from its own start.
    for low, high in ((first.start, last.end), (first.body_start, last.body_end)):
        while start < low and text.startswith(old[start], head, tail):
            start, head = start + 1, head + 1
        while end > high and text.endswith(old[end - 1], head, tail):
            end, tail = end - 1, tail - 1
    return start, end, text[head:tail]
