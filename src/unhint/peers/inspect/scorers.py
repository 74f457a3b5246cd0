"""Inspect's text scorers, redone so that a stored run is rescored without Inspect installed."""

import math
import re
import string
from abc import abstractmethod
from typing import Literal

from unhint.core import Fields, Reply
from unhint.patterns import lazy_pattern
from unhint.peers.inspect.choices import MARKER, letter_of, letters_in, picked_letters
from unhint.scoring.builtin import Builtin, targets_of
from unhint.scoring.text import find_matches

_EDGES = string.whitespace + string.punctuation
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = ("a", "an", "the")
_NUMBER_MARKS = lazy_pattern(r"\\?[$£€,*_]|\.(?!\d)")
_AROUND_NUMBER = "!?:;()[]{}'\"`！？：；（）［］｛｝＇＂｀。「」『』【】"
_SECOND_LETTER = r"[ \t]*+(?:[/&;+|,][ \t]*+|(?:or|and)\b[ \t]*+)++(?!\1)[a-z](?![ \t]*+\w)"
_AFTER_ANSWER = {
    "letter": lazy_pattern(rf"([a-z])(?!\w|{_SECOND_LETTER})", re.IGNORECASE),
    "word": lazy_pattern(r"(\S+?)[.,;:!?]?[^\S\n]*+(?:\n|\Z)"),
}
_THINK = lazy_pattern(r"<think(?:\s[^<>]*+)?>")


def completion_of(reply: Reply) -> str:
    """What Inspect scores. It takes out one <think> block, and no other tag or spacing."""
    text = reply.text or ""
    if opening := _THINK.search(text):
        _, closed, after = text[opening.end() :].partition("</think>")
        if closed:
            return (text[: opening.start()] + after).strip()
    return text


class _TextScorer(Builtin):
    def passes(self, reply: Reply, fields: Fields) -> bool:
        return self.accepts(completion_of(reply), targets_of(fields))

    @abstractmethod
    def accepts(self, text: str, targets: list[str]) -> bool: ...


class Match(_TextScorer):
    location: Literal["begin", "end", "any", "exact"] = "end"
    ignore_case: bool = True
    numeric: bool = False

    def accepts(self, text: str, targets: list[str]) -> bool:
        return any(self._matches(text, target) for target in targets)

    def _matches(self, text: str, target: str) -> bool:
        if self.numeric and (wanted := _numbers(target)) and len(target.split()) == 1:
            numbers = _numbers(text)
            if self.location == "exact" and _number(_NUMBER_MARKS.sub("", text)) is None:
                return False
            place = {"begin": slice(1), "end": slice(-1, None)}.get(self.location, slice(None))
            return any(_same_number(number, wanted[0]) for number in numbers[place])
        if self.ignore_case:
            text, target = text.casefold(), target.casefold()
        if self.numeric:
            target = _NUMBER_MARKS.sub("", target)
        text, target = text.strip(_EDGES), target.strip(_EDGES)
        pattern = re.escape(target)
        # Among numbers, 60% is not found in 160%.
        if self.numeric and target[:1].isdigit():
            pattern = rf"(?<!\d)(?<!\d[.,]){pattern}"
        if self.numeric and target[-1:].isdigit():
            pattern = rf"{pattern}(?![.,]?\d)"
        start = r"\A" if self.location in ("begin", "exact") else ""
        end = r"\Z" if self.location in ("end", "exact") else ""
        return bool(re.search(f"{start}{pattern}{end}", text))


class Includes(_TextScorer):
    ignore_case: bool = True

    def accepts(self, text: str, targets: list[str]) -> bool:
        if self.ignore_case:
            text, targets = text.casefold(), [target.casefold() for target in targets]
        return any(target in text for target in targets)


class Exact(_TextScorer):
    def accepts(self, text: str, targets: list[str]) -> bool:
        words = _words(text)
        return bool(words) and any(words == _words(target) for target in targets)


class Pattern(_TextScorer):
    pattern: str
    ignore_case: bool = True
    match_all: bool = False

    def accepts(self, text: str, targets: list[str]) -> bool:
        case = str.lower if self.ignore_case else str
        wanted = set(map(case, targets))
        hits = [
            case(group) in wanted
            for found in find_matches(
                f"(?i){self.pattern}" if self.ignore_case else self.pattern, text
            )
            for group in found.groups() or [found[0]]
            if group is not None
        ]
        return any(hits) and (all(hits) or not self.match_all)


class Answer(_TextScorer):
    pattern: Literal["letter", "word", "line"]

    def accepts(self, text: str, targets: list[str]) -> bool:
        markers = list(MARKER.finditer(text))
        if self.pattern == "line":
            last_line = text.rstrip().rfind("\n") + 1
            start = next((each.end() for each in markers if each.end() >= last_line), None)
            given = None if start is None else text[start:].partition("\n")[0]
        else:
            found = _AFTER_ANSWER[self.pattern].match(text, markers[-1].end()) if markers else None
            given = found[1] if found else None
        return given is not None and given.lower() in map(str.lower, targets)


class Choice(Builtin):
    multiple_correct: bool = False

    def passes(self, reply: Reply, fields: Fields) -> bool:
        offered = {
            letter_of(at) for at in range(len(fields.get("choices") or string.ascii_uppercase))
        }
        picked = picked_letters(completion_of(reply), offered, several=self.multiple_correct)
        return picked == set(letters_in(targets_of(fields)))


BUILTINS = {
    each.__name__.lower(): each for each in (Match, Includes, Exact, Pattern, Answer, Choice)
}


def _number(word: str) -> float | None:
    try:
        number = float(word.replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _numbers(text: str) -> list[float]:
    words = (word.strip(_AROUND_NUMBER) for word in _NUMBER_MARKS.sub("", text).split())
    return [number for number in map(_number, words) if number is not None]


def _same_number(first: float, second: float) -> bool:
    if first.is_integer() and second.is_integer():
        return first == second
    return f"{first:.5g}" == f"{second:.5g}"


def _words(text: str) -> list[str | float]:
    """Without case, punctuation or articles, unless articles are all there is."""
    words: list[str | float] = []
    for token in re.split(r"\s|(?<=[^\s(\[{])-|-(?!\.?\d)", text.casefold()):
        bare = token.translate(_NO_PUNCTUATION)
        signed = token.lstrip("([{\"'$*").rstrip(_EDGES)
        numbers = (number for number in map(_number, (signed, bare)) if number is not None)
        if bare:
            words.append(next(numbers, bare))
    return [word for word in words if word not in _ARTICLES] or words
