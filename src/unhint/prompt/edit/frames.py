"""Widens cuts over the labels, headings and tags that they leave empty, and closes the gaps."""

from collections.abc import Sequence
from functools import lru_cache

from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.structure import BLANK, FIELD, Part
from unhint.prompt.labels import BANNER, BANNER_END, BULLET, LABEL_WORDS, PAIRS, is_label
from unhint.prompt.spans import Range, merged

_GONE = "\0"
_REACH = 120  # how far along its line a cut looks for a frame
_SEPARATOR = r"(?:[,;|·，、；]|(?<=[ \t])[-–—/](?=[ \t]))"

_EMPTIED = lazy_pattern(rf"[\s{BLANK}]*+{_GONE}[\s{BLANK}{_GONE}]*+\.?")
_SAME_LINE_GAP = lazy_pattern(rf"[ \t{BLANK}]*+{_SEPARATOR}?[ \t{BLANK}]*+")
_JSON_GAP = lazy_pattern(r"\s*+,\s*+")
_JSON_KEY = lazy_pattern(r'"(?:[^"\\\n]|\\.)*+"\s*:')
_JSON_KEY_BEFORE = lazy_pattern(r'"[^"\n]+"\s*:[ \t]*$')
_LABEL_BEFORE = lazy_pattern(
    rf"(?:^[ \t]*(?:{BULLET}[ \t]+)?|(?:{_SEPARATOR}|[(\[]|[.!?:{FIELD}](?=[ \t]))[ \t]*)"
    rf"(?P<label>(?:\*\*|__)?(?P<words>{LABEL_WORDS})(?:\*\*|__)?[ ]?(?P<sign>[:：=])(?:\*\*|__)?)"
    r"[ \t]*$"
)
_LABEL_AFTER = lazy_pattern(rf"\.?[ \t]+(?P<words>{LABEL_WORDS})[:：]")
_ITEM_END = lazy_pattern(rf"[ \t\r{BLANK}]*(?:$|{_SEPARATOR}|[)\]}}]|\.(?:\s|$))")
_BULLET_BEFORE = lazy_pattern(rf"[ \t]*(?P<mark>(?:(?:{BULLET}|#{{1,6}})[ \t]+)+)")
_BANNER = lazy_pattern(rf"(?!{BANNER_END}){BANNER}")
_BANNER_END = lazy_pattern(BANNER_END)
_ROW_BEFORE = lazy_pattern(rf"[ \t]*\|[ \t]*(?P<words>{LABEL_WORDS})[ \t]*\|[ \t]*")
_ATTRIBUTE_BEFORE = lazy_pattern(r"<[^\W\d][^<>]*?(?P<name>[ ][^\W\d_][\w-]*=)$")
_SEPARATOR_BEFORE = lazy_pattern(rf"[ \t]*{_SEPARATOR}[ \t]*$")
_SEPARATOR_AFTER = lazy_pattern(rf"[ \t]*{_SEPARATOR}[ \t]*")


@lru_cache(maxsize=64)
def with_frames(text: str, parts: tuple[Part, ...], cuts: tuple[Range, ...]) -> list[Range]:
    """The cuts in an outline's text, widened until none leaves a frame empty."""
    current = _joined(text, cuts)
    while True:
        emptied = _emptied_parts(text, parts, current)
        wider = _joined(text, [*emptied, *(_widened(text, *cut) for cut in current)])
        if wider == current:
            return merged(_closed(text, *cut) for cut in current)
        current = wider


def without_members(text: str, cuts: Sequence[Range]) -> list[Range]:
    """Cuts of whole JSON members, with the commas that must go for the rest to stay valid."""
    return [_closed_member(text, *cut) for cut in _joined(text, cuts)]


def _before(text: str, start: int) -> str:
    """The line up to `start`. A placeholder stands for what is out of reach."""
    _, newline, line = text[max(0, start - _REACH) : start].rpartition("\n")
    return line if newline or start <= _REACH else FIELD + line


def _after(text: str, end: int) -> str:
    line, newline, _ = text[end : end + _REACH].partition("\n")
    return line if newline or end + _REACH >= len(text) else line + FIELD


def _is_blank(text: str) -> bool:
    return not text.replace(BLANK, "").strip()


def _fills_lines(text: str, start: int, end: int) -> bool:
    return _is_blank(_before(text, start)) and _is_blank(_after(text, end))


def _is_member(text: str, start: int) -> bool:
    opener = text[_skip_back(text, start) - 1 : start][:1]
    return opener in ("{", ",") and _JSON_KEY.match(text, start) is not None


def _joined(text: str, cuts: Sequence[Range]) -> list[Range]:
    """Makes one cut of those with only a separator or blank lines between them."""
    joined: list[Range] = []
    for start, end in merged(cuts):
        if joined:
            first, last = joined[-1]
            if (
                _SAME_LINE_GAP.fullmatch(text, last, start)
                or (_JSON_GAP.fullmatch(text, last, start) and _are_members(text, first, start))
                or (
                    _is_blank(text[last:start])
                    and _fills_lines(text, first, last)
                    and _fills_lines(text, start, end)
                )
            ):
                start = joined.pop()[0]
        joined.append((start, end))
    return joined


def _are_members(text: str, *starts: int) -> bool:
    return all(_is_member(text, start) for start in starts)


def _emptied_parts(text: str, parts: Sequence[Part], cuts: Sequence[Range]) -> list[Range]:
    pieces, position = [], 0
    for start, end in cuts:
        pieces += [text[position:start].replace(_GONE, FIELD), _GONE * (end - start)]
        position = end
    left = "".join(pieces) + text[position:].replace(_GONE, FIELD)
    return [
        (part.start, part.end)
        for part in parts
        if _EMPTIED.fullmatch(left, part.body_start, part.body_end)
        and FIELD not in left[part.start : part.body_start]
    ]


def _widened(text: str, start: int, end: int) -> Range:
    """The cut with the innermost quotes, label or bullet on its line that it leaves empty."""
    before, after = _before(text, start), _after(text, end)
    for opening, closing in PAIRS:
        if before.endswith(opening) and after.startswith(closing):
            return start - len(opening), end + len(closing)
    if _fills_lines(text, start, end):
        top, bottom = _skip_back(text, start), _skip_on(text, end)
        for mark in ('"""', "'''"):
            if text.endswith(mark, 0, top) and text.startswith(mark, bottom):
                opens = text.count(mark, 0, top) % 2
                return (top - len(mark), bottom + len(mark)) if opens else (start, end)
        above, below = _before(text, top).lstrip(), _after(text, bottom).rstrip()
        if _BANNER.fullmatch(above) and is_label(above.strip("=-[] ")):
            if _BANNER_END.fullmatch(below):
                return top - len(above), bottom + len(below)
            if not below or _BANNER.fullmatch(below):
                return top - len(above), end
    if after.strip() == "|" and (row := _ROW_BEFORE.fullmatch(before)) and is_label(row["words"]):
        return start - len(before.lstrip()), end + len(after.rstrip())
    if after[:1] in (" ", ">", "/") and (attribute := _ATTRIBUTE_BEFORE.search(before)):
        named = is_label(attribute["name"][:-1])
        return start - named * len(attribute["name"]), end
    next_label = _LABEL_AFTER.match(after)
    if _ITEM_END.match(after) or (next_label and is_label(next_label["words"])):
        if key := _JSON_KEY_BEFORE.search(before):
            return start - len(key[0]), end
        label = _LABEL_BEFORE.search(before)
        if label and _names_value(label["words"], label["sign"]):
            stop = after.startswith(".") and before[: label.start("label")].rstrip()[-1:] in ".!?"
            return start - len(before) + label.start("label"), end + stop
    if _is_blank(after) and (bullet := _BULLET_BEFORE.fullmatch(before)):
        return start - len(bullet["mark"]), end
    return start, end


def _names_value(words: str, sign: str) -> bool:
    return is_label(words) and (sign != "=" or " " not in words.strip())


def _closed(text: str, start: int, end: int) -> Range:
    """The cut with the white space or separator that a person would delete with it."""
    if _is_member(text, start) and text[_skip_on(text, end) :][:1] in (",", "}"):
        return _closed_member(text, start, end)
    if _fills_lines(text, start, end):
        return _closed_lines(text, start, end)
    before, after = _before(text, start), _after(text, end)
    leading, trailing = _SEPARATOR_BEFORE.search(before), _SEPARATOR_AFTER.match(after)
    opens = _is_blank(before) or before.rstrip()[-1] in "([:："
    if trailing and (leading or opens):
        return start, end + trailing.end()
    if leading and _ITEM_END.match(after):
        return start - len(leading[0]), end
    if opens and after.strip():
        spaced = _is_blank(before) or before[-1] in " \t(["
        return start, end + (len(after) - len(after.lstrip(" \t")) if spaced else 0)
    if _ITEM_END.match(after) or after[0] in " \t?!":
        return start - (len(before) - len(before.rstrip(" \t"))), end
    return start, end


def _closed_member(text: str, start: int, end: int) -> Range:
    if comma := _JSON_GAP.match(text, end):
        return start, comma.end()
    previous = _skip_back(text, start)
    return previous - (text[previous - 1] == ","), end


def _closed_lines(text: str, start: int, end: int) -> Range:
    """Of the gaps above and below the lines, the wider stays; at either end of the text, none."""
    top, bottom = _skip_back(text, start), _skip_on(text, end)
    above, below = text[top:start], text[end:bottom]
    if bottom == len(text):
        return top, (end if top else bottom)
    next_line = end + below.rfind("\n") + 1
    if top == 0:
        return 0, next_line
    if below.count("\n") > above.count("\n") or text.startswith("</", bottom):
        return top, end
    return top + above.rfind("\n") + 1, next_line


def _skip_back(text: str, position: int) -> int:
    while position and (text[position - 1].isspace() or text[position - 1] == BLANK):
        position -= 1
    return position


def _skip_on(text: str, position: int) -> int:
    while position < len(text) and (text[position].isspace() or text[position] == BLANK):
        position += 1
    return position
