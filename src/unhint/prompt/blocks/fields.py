"""The regions of a prompt that come from one of the case's fields."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import attrgetter

from unhint.core import Span
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.block import Region
from unhint.prompt.field_names import ROW, covers, joint_members, mixed_fields
from unhint.prompt.json_members import decoded, escape, find_members, member_names
from unhint.prompt.spans import VALUE_FORMS, FieldSpan, Prompt, trimmed

_NAME = attrgetter("name")
_OPENS_JSON_STRING = lazy_pattern(r'"\s*:\s*"$')


def field_regions(prompt: Prompt, name: str) -> list[Region]:
    """Where the field is printed: by itself, within its parent's JSON, or mixed with others."""
    regions: list[Region] = []
    for at, whole, members in _claims(name, tuple(map(_NAME, prompt.fields))):
        span = prompt.fields[at]
        if whole and span.form != "absent" and span.start < span.end:
            regions.append(_region(prompt, at))
        elif members and span.form in VALUE_FORMS:
            for member in members:
                regions += member_regions(prompt, span.span, span.name, member)
    return regions


@lru_cache(maxsize=1024)
def _claims(name: str, printed: tuple[str, ...]) -> list[tuple[int, bool, list[str]]]:
    """Most cases of a suite print the same fields."""
    claims = (_claim(name, each) for each in printed)
    return [(at, whole, members) for at, (whole, members) in enumerate(claims) if whole or members]


@lru_cache(maxsize=4096)
def _claim(name: str, printed: str) -> tuple[bool, list[str]]:
    """Whether the block takes in all of a printed field, and else which of its members."""
    names = {name, *joint_members(name)}
    sources = [printed, *mixed_fields(printed)]
    whole = any(covers(wanted, source) for wanted in names for source in sources)
    return whole, [wanted for wanted in names if printed == ROW or covers(printed, wanted)]


def field_leaves(prompt: Prompt) -> dict[str, bool]:
    """Each field that the prompt shows, and whether it shows no member of that field apart."""
    shown: dict[str, bool] = {}
    valued: set[str] = set()
    messages = prompt.messages
    for span in prompt.fields:
        text = messages[span.message].content
        start, end = trimmed(text, span.start, span.end)
        if start == end or span.form == "absent":
            continue
        shown.setdefault(span.name, True)
        if span.form not in VALUE_FORMS:
            continue
        valued.add(span.name)
        if text[start] == "{" and not mixed_fields(span.name):
            for name, is_leaf in member_names(decoded(text[start:end]), span.name):
                shown[span.name], shown[name] = False, is_leaf
                valued.add(name)
    # A loop or an `if` has no text of its own where all that it prints is members.
    for name in shown.keys() - valued:
        if any(other != name and covers(name, other) for other in shown):
            shown[name] = False
    return shown


def _region(prompt: Prompt, at: int) -> Region:
    span = prompt.fields[at]
    text = prompt.messages[span.message].content
    start, end = trimmed(text, span.start, span.end)
    if span.form == "json" and start < end:
        return _json_region(text, span.message, start, start, end)
    if span.form == "branch":
        inner = list(_inside(prompt.fields, at))
        if not inner:
            return Region(span.message, start, end, start, end, "derived")
        if len(inner) == 1:
            return _region(prompt, inner[0])._replace(start=start, end=end)
        body = trimmed(text, prompt.fields[inner[0]].start, prompt.fields[inner[-1]].end)
        return Region(span.message, start, end, *body)
    quoted = (
        text[end : end + 1] == '"'
        and _OPENS_JSON_STRING.search(text, max(0, start - 20), start)
        and escape(text[start:end]) == text[start:end]
    )
    coding = "escaped" if quoted or span.form == "escaped" else "plain"
    return Region(span.message, start, end, start, end, coding)  # type: ignore[arg-type]


def _inside(spans: Sequence[FieldSpan], at: int) -> Iterator[int]:
    """The spans with text that lie directly inside the one at `at`."""
    outer, position = spans[at], spans[at].start
    for inner in range(at + 1, len(spans)):
        span = spans[inner]
        if span.message != outer.message or span.start >= outer.end:
            return
        if position <= span.start < span.end and span.form != "absent":
            position = span.end
            yield inner


def member_regions(prompt: Prompt, span: Span, parent: str, name: str) -> list[Region]:
    """Where a member stands, if the span is JSON that goes by the name `parent`."""
    text = prompt.messages[span.message].content
    start, end = trimmed(text, span.start, span.end)
    if decoded(text[start:end]) is None:
        return []
    members = find_members(text, start, parent, name)
    return [_json_region(text, span.message, *member) for member in members]


def _json_region(text: str, message: int, start: int, value_start: int, end: int) -> Region:
    if text[value_start] == '"':
        return Region(message, start, end, value_start + 1, end - 1, "escaped")
    return Region(message, start, end, value_start, end, "json")


def plain_values(prompt: Prompt) -> dict[str, str] | None:
    """Each field's text, where all are printed once and as they are: most prompts, read quickly."""
    values: dict[str, str] = {}
    tested = set()
    for name, message, start, end, form in prompt.fields:
        if not (text := prompt.messages[message].content[start:end].strip()):
            continue
        if form == "branch":
            tested.add(name)
        elif form != "text" or text[0] == "{" or name in values:
            return None
        else:
            values[name] = text
    return values if tested <= values.keys() else None
