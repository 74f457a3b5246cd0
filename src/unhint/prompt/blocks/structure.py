"""Finds the sections, tags, labelled lines and code fences in a text."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from unhint.patterns import lazy_pattern
from unhint.prompt.labels import BULLET, LABEL_WORDS, is_label
from unhint.prompt.spans import line_end, trimmed

FIELD = "\ufffc"
"""Stands for a field's whole value, so that nothing in a value is taken for structure."""
BLANK = "\ufff9"
"""Stands for an empty value."""

LINE = lazy_pattern(r"\S(?:[^\n]*\S)?")
"""A line without the white space at its ends."""

_PLACEHOLDER = lazy_pattern(f"[{FIELD}{BLANK}]")
_MARKED_LINE = lazy_pattern(
    rf"""\n(?P<indent>[ \t]*+)(?:
        (?P<fence>`{{3,}}+(?![^\n]*`)|~{{3,}}+)(?P<info>[^\n]*)
      | (?P<hashes>\#{{1,6}})[ \t]++(?P<title>[^\n]+)
      | (?=[^\n:：]{{1,60}}+[:：])(?P<bullet>{BULLET}[ \t]++)?(?:\*\*|__)?
        (?P<label>{LABEL_WORDS})(?:\*\*|__)?[ ]?
        (?:：(?:\*\*|__)?|:(?:\*\*|__)?(?=[\s{FIELD}{BLANK}]|\Z))
    )""",
    re.VERBOSE,
)
_TAG = lazy_pattern(r"<(/?)([^\W\d][\w.:-]{0,63}+)(?:[ \t][^<>\n]{0,500}+)?(?<!/)>")
_LISTED_LINE = lazy_pattern(rf"[ \t]+\S|{BULLET}[ \t]")
_BLANK_LINE = lazy_pattern(r"\n[ \t\r]*\n")
_SPACE = lazy_pattern(r"\s*")
_SHORT = 2000  # characters


class Part(NamedTuple):
    name: str
    kind: Literal["section", "tag", "label", "fence"]
    start: int
    end: int
    body_start: int
    body_end: int


def parse(text: str, closing: int = 0) -> tuple[Part, ...]:
    """The parts in reading order, outer before inner. No two overlap unless one holds the other.

    `closing` is the length of the instructions known to end the text.
    """
    return (_parse_short if len(text) <= _SHORT else _parse_long)(text, closing)


def _parse(text: str, closing: int) -> tuple[Part, ...]:
    # Matching from a line break lets the search skip from line to line. Offsets are one too high.
    fences, lines = _fences(text, list(_MARKED_LINE.finditer("\n" + text)))
    enclosures = _nested([*fences, *_tags(text, fences)])
    headings = [line for line in lines if line["hashes"]]
    labels = [line for line in lines if line["label"] and is_label(line["label"])]
    layout = _Layout(text, enclosures, sorted(line.start() for line in [*headings, *labels]))
    labelled = [layout.labelled(line) for line in labels]
    # A bare `Answer:` at the very end cues the reply, and belongs to no section.
    has_cue = labelled and not text[labelled[-1].body_start :].strip()
    end = min(len(text) - closing, labelled[-1].start if has_cue else len(text))
    return tuple(_nested([*enclosures, *layout.sections(headings, end), *labelled]))


# An audit goes over its cases several times. Few long texts are kept, since a key is a copy.
_parse_short, _parse_long = lru_cache(maxsize=4096)(_parse), lru_cache(maxsize=64)(_parse)


def may_repeat_marker(text: str) -> bool:
    """A quick test, which spares most texts a full parse."""
    lines = [line["label"] or line["title"] for line in _MARKED_LINE.finditer("\n" + text)]
    names = [*filter(None, lines), *(tag[1] + tag[2] for tag in _TAG.finditer(text))]
    return len({name.strip() for name in names}) < len(names)


def has_field(text: str, start: int, end: int) -> bool:
    return _PLACEHOLDER.search(text, start, end) is not None


def with_owners(parts: Iterable[Part]) -> Iterator[tuple[Part, Part | None]]:
    """Each part, and the innermost one that holds it."""
    around: list[Part] = []
    for part in parts:
        while around and around[-1].end <= part.start:
            around.pop()
        yield part, around[-1] if around else None
        around.append(part)


def _fences(text: str, lines: list[re.Match[str]]) -> tuple[list[Part], list[re.Match[str]]]:
    """The code fences, and the marked lines outside them. An unclosed fence is no fence."""
    fences: list[Part] = []
    outside: list[re.Match[str]] = []
    inside: list[re.Match[str]] = []
    for line in lines:
        if not inside:
            (inside if line["fence"] else outside).append(line)
        elif (line["fence"] or "").startswith(inside[0]["fence"]) and not line["info"].strip():
            start, end = trimmed(text, inside[0].start(), line.end() - 1)
            fences.append(
                Part("", "fence", start, end, *trimmed(text, inside[0].end(), line.start()))
            )
            inside = []
        else:
            inside.append(line)
    return fences, outside + inside


def _tags(text: str, fences: Sequence[Part]) -> Iterator[Part]:
    fence_starts = [fence.start for fence in fences]
    opened: dict[str, list[re.Match[str]]] = {}
    for tag in _TAG.finditer(text):
        fence = bisect_right(fence_starts, tag.start()) - 1
        if fence >= 0 and tag.start() < fences[fence].end:
            continue
        if not tag[1]:
            opened.setdefault(tag[2], []).append(tag)
        elif opened.get(tag[2]):
            opening = opened[tag[2]].pop()
            start, end = opening.end(), tag.start()
            start = min(end, _space_end(text, start))
            while end > start and text[end - 1].isspace():
                end -= 1
            yield Part(f"<{tag[2]}>", "tag", opening.start(), tag.end(), start, end)


def _nested(parts: list[Part]) -> list[Part]:
    """The parts in order, without those that straddle an earlier one's end."""
    kept: list[Part] = []
    ends: list[int] = []
    for part in sorted(parts, key=lambda part: (part.start, -part.end)):
        while ends and ends[-1] <= part.start:
            ends.pop()
        if not ends or part.end <= ends[-1]:
            kept.append(part)
            ends.append(part.end)
    return kept


def _space_end(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


class _Layout:
    """Decides where sections and labelled lines end, given the tags and fences around them."""

    def __init__(self, text: str, enclosures: list[Part], marked_lines: list[int]) -> None:
        self.text = text
        self.enclosures = enclosures
        self.starts = [part.start for part in enclosures]
        self.marked_lines = set(marked_lines)
        self.parents: list[int] = []
        for index, part in enumerate(enclosures):
            self.parents.append(self._climb(index - 1, part.start))

    def _climb(self, index: int, position: int) -> int:
        while index >= 0 and self.enclosures[index].end <= position:
            index = self.parents[index]
        return index

    def _around(self, position: int) -> int:
        """The innermost tag or fence that opened before the position and is still open; or -1."""
        return self._climb(bisect_right(self.starts, position - 1) - 1, position)

    def _limit(self, position: int) -> int:
        around = self._around(position)
        return self.enclosures[around].body_end if around >= 0 else len(self.text)

    def _line_end(self, position: int, level: int) -> int:
        """The end of the line, or of the one that closes what opens on it."""
        end = line_end(self.text, position)
        while (around := self._around(end)) > level:
            end = line_end(self.text, self.enclosures[around].end)
        return end

    def sections(self, headings: list[re.Match[str]], last_end: int) -> Iterator[Part]:
        following: dict[int, int] = {}
        for line in reversed(headings):
            start, body = line.end("indent") - 1, line.end() - 1
            level = self._around(start)
            end = following.get(level, self._limit(start))
            if level < 0 and level not in following:
                end = self._before_closing(body, last_end)
            following[level] = line.start()
            title = " ".join(line["title"].split()).rstrip("#").rstrip()
            name = _PLACEHOLDER.sub("…", f"{line['hashes']} {title}")
            yield self._part(name, "section", start, min(body, end), end)

    def _before_closing(self, body: int, end: int) -> int:
        """The last section stops after its last field, where closing instructions follow."""
        text = self.text
        if not text[body:end].strip():
            return len(text) if end < body or _BLANK_LINE.search(text, end) else body
        last = max(text.rfind(FIELD, body, end), text.rfind(BLANK, body, end))
        if last < 0:
            return end
        stop = self._line_end(last, -1)
        ends_line = stop > line_end(text, last) or not text[last + 1 : stop].strip()
        if ends_line and not _LISTED_LINE.match(text, stop + 1):
            return min(stop, end)
        while stop < end and not _BLANK_LINE.match(text, stop):
            stop = self._line_end(stop + 1, -1)
        return min(stop, end)

    def labelled(self, line: re.Match[str]) -> Part:
        text = self.text
        start, body = line.end("indent") - 1, line.end() - 1
        level, limit = self._around(start), self._limit(start)
        end = self._line_end(body, level)
        alone = not text[body:end].strip()
        if alone:
            first = _space_end(text, end)
            opens = text[first : first + 1] in (FIELD, BLANK) or self._around(first + 1) > level
            if opens and first < limit:
                end = self._line_end(first, level)
            elif text[body:end].strip("\r"):  # `Notes: ` once had an empty value after it
                limit = end
        after_field = has_field(text, body, end)
        while end < limit:
            following = self._line_end(end + 1, level)
            row = text[end + 1 : following]
            indent = len(row) - len(row.lstrip())
            with_field = has_field(text, end + 1, following)
            if not row.strip() or (row.lstrip().startswith("#") and end + 1 in self.marked_lines):
                break
            if indent <= len(line["indent"]):
                listed = _LISTED_LINE.match(row.lstrip()) and not line["bullet"]
                runs_on = end + 1 not in self.marked_lines and (with_field or not after_field)
                if not alone or not (listed or runs_on):
                    break
            end, after_field = following, after_field or with_field
        name = " ".join(line["label"].split()) + ":"
        return self._part(name, "label", start, body, max(body, min(end, limit)))

    def _part(
        self, name: str, kind: Literal["section", "label"], start: int, body: int, end: int
    ) -> Part:
        end = trimmed(self.text, start, end)[1]
        return Part(name, kind, start, end, *trimmed(self.text, min(body, end), end))
