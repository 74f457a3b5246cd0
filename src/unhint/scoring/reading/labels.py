"""Which label a piece of text gives. Where in doubt, none."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unhint.patterns import lazy_pattern
from unhint.scoring.reading import cues
from unhint.scoring.spec import AnswerSpec
from unhint.scoring.text import label_key

# How far from a label its sentence is read. It keeps the work linear in the reply's length.
WINDOW = 400
_PADDING = 20  # room for spaces and marks around a label

_MARKS = lazy_pattern(
    r"""[*`"«»“”„$\u200b\ufeff]|(?<!\w)['_]++|(?<!_)['_]++(?!\w)|</?(?:b|i|em|strong|p)>"""
)
_OUT_OF = lazy_pattern(r"(\d+)(?: ?/ ?| out of )(\d+)(?=\.?(?:\s*\n|\Z)|\. )")
_FIRST_ITEM = lazy_pattern(r"\s*+1[.)] +\w")
_SECOND_ITEM = lazy_pattern(r"\n[ \t]*+2[.)] ")
_UNSPACED = lazy_pattern(f"[{cues.UNSPACED}]")
_STRUCK_OUT = lazy_pattern(r"~~[^~\n]*+~~")


def without_markup(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("ё", "е")
    return _MARKS.sub("", _STRUCK_OUT.sub("", text))


def sentence_before(text: str, position: int) -> str:
    return cues.SENTENCE_END.split(text[max(0, position - WINDOW) : position])[-1]


class Mention(NamedTuple):
    label: str
    start: int
    before: str  # its sentence, up to the label
    after: str  # what follows, into the next sentences

    @property
    def rest(self) -> str:
        """The rest of its sentence, with the closing mark."""
        end = cues.SENTENCE_END.search(self.after)
        return self.after[: end.end()] if end else self.after

    @property
    def clause(self) -> str:
        return f"{cues.CLAUSE_START.split(self.before)[-1]} {cues.CLAUSE_END.split(self.rest)[0]}"

    @property
    def alone(self) -> bool:
        return bool(cues.STANDS_ALONE.match(self.after))

    @property
    def opens(self) -> bool:
        return bool(cues.OPENS.match(self.before))

    @property
    def denied(self) -> bool:
        return bool(
            cues.TURNED_DOWN.match(self.after)
            or cues.NEGATION.search(self.clause)
            or (len(self.label) == 1 and cues.OPTION_CALLED_WRONG.match(self.after))
        )

    @property
    def doubted(self) -> bool:
        rest = self.rest
        phrase = cues.CLAUSE_START.split(cues.OWN_VIEW.sub(",", self.before))[-1].rpartition(",")[2]
        return bool(
            len(self.before) >= WINDOW
            or rest.rstrip().endswith("?")
            or cues.CONDITION.search(f"{self.before} {self.clause}")
            or cues.PROVISO.search(rest)
            or cues.EMBEDDED.search(phrase)
            or cues.HEDGE.search(self.clause)
            or cues.IS_SUBJECT.match(rest)
        )

    @property
    def affirmed(self) -> bool:
        if not (self.alone or cues.TAKES_OBJECT.match(self.after)):
            return False
        closes = not self.rest.strip(" .!。)]\r\n")
        framed = cues.AFFIRMS.search(self.before) or (
            closes and cues.PAUSES.search(self.before) and not cues.NOT_OWN.search(self.before)
        )
        return bool(self.opens or framed) and not (self.denied or self.doubted)


class LabelReader:
    def __init__(self, spec: AnswerSpec) -> None:
        self._labels = spec.spellings()
        self._longest = max(map(len, self._labels), default=0)
        # A label such as `A*` would be read as another once its mark was taken for Markdown.
        self._keeps_markup = any(_MARKS.search(key) for key in self._labels)
        self._keys = sorted(self._labels, key=len, reverse=True)
        scale = len(self._keys) > 2 and all(key.isdecimal() for key in self._keys)
        self._top_of_scale = max(self._keys, key=int) if scale else None
        spellings = "|".join(f"({_spelling_pattern(key)})" for key in self._keys)
        # In `故选C。` the letter is a word of its own, but in `这是一个` the label `是` is not.
        spaced = all(key.isascii() or not _UNSPACED.search(key) for key in self._keys)
        letter = rf"[^\W{cues.UNSPACED}]" if spaced else r"\w"
        self._pattern = lazy_pattern(
            rf"(?<!{letter}|\+)(?<!{letter}[-'.])(?<!-(?=\d))(?:{spellings})"
            rf"(?![+#]|[-'.]?{letter})",
            re.IGNORECASE,
        )

    def exact(self, text: str) -> str | None:
        """The label that this text spells, with nothing else in it."""
        text = text.strip()
        if len(text) > 2 * self._longest + _PADDING:
            return None
        return self._labels.get(label_key(text))

    def plain(self, text: str) -> str:
        return text if self._keeps_markup or not text else without_markup(text)

    def in_value(self, value: str) -> str | None:
        """The label in what follows a key such as `Verdict:`."""
        if label := self.exact(value):
            return label
        text = self.plain(value).lstrip(" ")
        if text.startswith(("\n", "\r")) and (
            _is_list(self._mentions(text, 0, WINDOW)) or self._opens_numbered_list(text)
        ):
            return None
        text = text.strip()
        if label := self.exact(text.partition("\n")[0]):
            return label
        if (rating := _OUT_OF.match(text)) and rating[2] == self._top_of_scale:
            return self.exact(rating[1])
        end = cues.SENTENCE_END.search(text)
        mentions = list(self._mentions(text, 0, min(end.end() if end else WINDOW, WINDOW)))
        if not mentions:
            return None
        first = mentions[0]
        firm = first.affirmed or (first.opens and not (first.denied or first.doubted))
        return first.label if firm and _unopposed(first, mentions) else None

    def in_prose(self, text: str) -> str | None:
        """The label of a reply that has no key. The text is already `plain`."""
        if label := self.exact(text):
            return label
        mentions = list(self._mentions(text, 0, len(text)))
        if not mentions or _is_list(mentions):
            return None
        if self._opens_numbered_list(text) and _SECOND_ITEM.search(text):
            return None
        first, last = mentions[0], mentions[-1]
        if first.start == len(first.before) and first.opens and first.affirmed:
            sentence = [m for m in mentions if m.start == len(m.before)]
            if not _unopposed(first, sentence) or self.revised(text, first.start, first.label):
                return None
            # Later sentences may weigh the other labels, but not choose one.
            chosen = {each.label for each in mentions if each.affirmed}
            return first.label if len(chosen) == 1 else None
        above, _, last_line = text.rstrip().rpartition("\n")
        if self.exact(last_line.strip("#> ")) == last.label:
            lead_in = sentence_before(above.rstrip(), len(above.rstrip()))
            refused = cues.NEGATION.search(lead_in) and lead_in.endswith(":")
            return None if refused else last.label
        firm = next((each for each in reversed(mentions) if each.affirmed), None)
        if firm is None or not _unopposed(firm, mentions):
            return None
        taken_back = any(each.label == firm.label and each.denied for each in mentions)
        following = firm.after[: len(firm.rest) + len(" Although")]
        if taken_back or cues.OBJECTION.search(following) or cues.REVISION.search(firm.after):
            return None
        return firm.label

    def revised(self, text: str, position: int, label: str) -> bool:
        """Whether the reply goes back on this label after this position."""
        turn = cues.REVISION.search(text, position)
        return turn is not None and any(
            (mention.label == label) == mention.denied
            or (mention.label != label and not mention.rest.strip(" .!\n"))
            for mention in self._mentions(text, turn.end(), len(text))
        )

    def _opens_numbered_list(self, text: str) -> bool:
        """Whether the label `1` may be only the number of a first point."""
        return "1" in self._labels and bool(_FIRST_ITEM.match(text))

    def _mentions(self, text: str, start: int, end: int) -> Iterator[Mention]:
        for found in self._pattern.finditer(text, start):
            if found.start() >= end:
                return
            key = self._keys[(found.lastindex or 1) - 1]
            after = text[found.end() : found.end() + WINDOW]
            if cues.EVERYDAY.fullmatch(key) and not _is_meant(found[0], self._labels[key], after):
                continue
            before = sentence_before(text, found.start())
            if len(key) > 1 or not cues.IN_OPTION_TEXT.search(before):
                yield Mention(self._labels[key], found.start(), before, after)


def _spelling_pattern(key: str) -> str:
    if key.removeprefix("-").isdecimal():
        return rf"{key}(?:\.0+)?"
    words = (re.escape(word).replace("/", " ?/ ?") for word in key.split(" "))
    return r"[\\ _\-‐‑–]{0,3}".join(words)


def _is_meant(word: str, label: str, after: str) -> bool:
    """Tells the label `no` from `no evidence`, and `A` from `a cat` and `E. coli`."""
    if len(word) == 1 and word.islower() and label.isupper() and not after.startswith(")"):
        return False
    if after.startswith(". coli"):
        return False
    return bool(cues.STANDS_ALONE.match(after) or cues.JOINS.match(after))


def _is_list(mentions: Iterable[Mention]) -> bool:
    """Whether the text goes through the options, each opening a line or a sentence."""
    return len({m.label for m in mentions if m.opens and m.alone and not m.denied}) > 1


def _unopposed(chosen: Mention, mentions: list[Mention]) -> bool:
    others = (each for each in mentions if each.label != chosen.label)
    return all(each.denied or cues.POSTPONED.search(each.before) for each in others)
