"""The sentences inside the evidence that could be hints, gathered by their wording."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from unhint.analysis.thresholds import FEWEST_CASES, RECURRING
from unhint.auditing.answers import RightAnswers
from unhint.auditing.inventory.parts import PromptPart
from unhint.core import Reply, Selector, SelectorKind
from unhint.language import WORDS
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.find import selected
from unhint.prompt.blocks.sentence_names import Wording
from unhint.prompt.blocks.sentences import Sentence, sentences_of
from unhint.sources.options import options_of
from unhint.sources.suite import Case, Suite
from unhint.store.run import Grounds

_DELIMITED_ROW = lazy_pattern(r"(?:[^,;\t]*+[,;\t](?! )){3}")
_RARE = {Grounds.STATES_ANSWER: "statements of the answer", Grounds.NAMES_ANSWER: "other answers"}


def is_gathering(name: str) -> bool:
    """Whether it is an audit's name for sentences of one block that share no wording."""
    return name.startswith(tuple(f"{each} in " for each in _RARE.values()))


class _Seen(NamedTuple):
    case: str
    sentence: Sentence
    wording: str  # its name, with numbers as `*`
    grounds: Grounds | None  # where it holds an answer
    general: str  # its name, with that answer as `*` too
    is_right: bool
    is_alone: bool  # it is the whole block
    must_recur: bool  # a digit, a letter or an open answer may stand in any sentence


class Sentences:
    """Those of one block of evidence."""

    def __init__(
        self, block: PromptPart, cases: Sequence[Case], suite: Suite, rights: RightAnswers
    ) -> None:
        self.block = block
        self._suite = suite
        self._rights = rights
        spellings = suite.scoring.answer.labels
        self._labels = {
            w.casefold(): label for label in spellings for w in (label, *spellings[label])
        }
        self._any_label = _words(self._labels)
        self._cases = len(cases)
        self._seen = [each for case in cases for each in self._read(case)]
        self._wordings = _by(self._seen, "wording")

    def slices(self) -> dict[str, set[str]]:
        return {name: {each.case for each in own} for name, own in self._wordings.items()}

    def suspects(self) -> Iterator[PromptPart]:
        taken: set[tuple[str, Selector]] = set()
        for grounds in _RARE:
            wordings = _by((each for each in self._seen if each.grounds is grounds), "general")
            rare = wordings.pop(self._gathering(grounds), [])
            few = (each for own in wordings.values() if len(own) < RECURRING for each in own)
            rare += (each for each in few if not each.must_recur)
            common = {name: own for name, own in wordings.items() if len(own) >= RECURRING}
            for name, own in (common | {self._gathering(grounds): rare}).items():
                is_formula = grounds is Grounds.STATES_ANSWER and name in common
                if telling := self._telling(own, is_formula):
                    taken.update((each.case, each.sentence.selector) for each in telling)
                    yield self._part(name, telling, grounds)
        labels = Counter(each.sentence.label for each in self._seen)
        for name, own in self._wordings.items():
            if len(own) < RECURRING:
                continue
            left = [
                each
                for each in own
                if not (each.is_alone or _is_fact(each.sentence, labels, len(own), self._cases))
                and (each.case, each.sentence.selector) not in taken
            ]
            if self._rights.one_goes_with({each.case for each in left}):
                yield self._part(name, left, Grounds.RECURS)

    def _gathering(self, grounds: Grounds) -> str:
        return f"{_RARE[grounds]} in {self.block.name}"

    def _telling(self, seen: list[_Seen], is_formula: bool) -> list[_Seen]:
        """A label that comes up whatever the right answer is, is just a word."""
        right = [each for each in seen if each.is_right]
        if len(right) >= self._rights.telling * len(seen):
            return right
        # Where it is often wrong too, only dropping it everywhere shows what it is worth.
        return seen if is_formula and self._rights.beat_chance(len(right), len(seen)) else []

    def giveaways(self, only_with_answers: bool) -> list[PromptPart]:
        """Recurring sentences that might make the question needless, the likeliest first."""
        # The only sentence that holds an open answer is the fact itself.
        holding = Counter(each.case for each in self._seen if each.is_right)
        spare = (
            each
            for each in self._seen
            if not each.is_alone and (self._labels or not each.is_right or holding[each.case] > 1)
        )
        wordings = _by(spare, "general")
        ranked = sorted(wordings.items(), key=lambda item: (not item[1][0].is_right, -len(item[1])))
        return [
            self._part(name, own, Grounds.SPARES_QUESTION)
            for name, own in ranked
            if len(own) >= RECURRING and (own[0].is_right or not only_with_answers)
        ]

    def in_others(self, part: PromptPart, cases: Iterable[Case]) -> dict[str, tuple[Selector, ...]]:
        """The part's sentences in cases that the audit did not draw on."""
        selector = Selector.parse(part.name)
        is_rare = selector.kind is not SelectorKind.SENTENCE
        clue = "" if is_rare else Wording.of(selector).clue
        wordings = _by(self._seen, "general")
        known = {name for name, own in wordings.items() if len(own) >= RECURRING}
        found = (
            each
            for case in cases
            if any(clue in message.content for message in case.prompt.messages)
            for each in self._read(case)
            if part.name in (each.wording, each.general)
            or (
                is_rare
                and each.grounds is part.grounds
                and each.is_right
                and not each.must_recur
                and each.general not in known
            )
        )
        return dict(self._part(part.name, found, part.grounds).own)

    def _part(self, name: str, seen: Iterable[_Seen], grounds: Grounds | None) -> PromptPart:
        own: dict[str, tuple[Selector, ...]] = {}
        for each in seen:
            own[each.case] = (*own.get(each.case, ()), each.sentence.selector)
        return PromptPart(name, self.block.name, "evidence", own=own, grounds=grounds)

    def _read(self, case: Case) -> Iterator[_Seen]:
        blocks = selected(case.prompt, self.block.selected(case.id))
        sentences = [each for block in blocks for each in sentences_of(case.prompt, block)]
        options = [option.span for option in options_of(self._suite, case)]
        right = self._rights.of(case.id) or frozenset()
        answers = self._any_label or _words(right)
        for sentence in sentences:
            if options and any(map(sentence.span.overlaps, options)):
                continue
            wording = general = str(sentence.pattern)
            grounds, is_right, must_recur = None, False, False
            if answers and (found := answers.findall(sentence.text)):
                grounds, is_right, must_recur = self._as_answer(case, sentence, found, right)
                # A name with no word of its own would stand for every sentence.
                if (grounds or is_right) and any(map(str.isalpha, answers.sub("", wording))):
                    general = answers.sub("*", wording)
                elif grounds and not must_recur:
                    general = self._gathering(grounds)
            is_alone = len(sentences) == 1
            yield _Seen(
                case.id, sentence, wording, grounds, general, is_right, is_alone, must_recur
            )

    def _as_answer(
        self, case: Case, sentence: Sentence, found: Sequence[str], right: frozenset[str]
    ) -> tuple[Grounds | None, bool, bool]:
        """How it holds an answer, whether the right one, and whether it must recur to count."""
        if not self._labels:
            # A passage may well hold an open answer, but has no cause to call it the answer.
            is_called = _ANSWER_WORD and _ANSWER_WORD.search(sentence.text)
            return Grounds.NAMES_ANSWER if is_called else None, True, True
        stated = self._rights.scorer.answer(Reply(sentence.text), case.fields).value
        if stated in self._labels.values():
            return Grounds.STATES_ANSWER, stated in right, False
        words = [each for each in found if len(each) > 1 and not each.isdigit()]
        short = [] if _is_row(sentence) else found[:1]  # the first, as in `4 out of 5`
        named = {self._labels.get(each.casefold()) for each in words or short}
        if len(named) != 1:
            return None, False, False
        return Grounds.NAMES_ANSWER, named <= right, not words


def _words(words: Iterable[str]) -> re.Pattern[str] | None:
    """Finds any of them as a word. Scripts without spaces have no edges to ask for."""
    longest_first = sorted(filter(None, words), key=len, reverse=True)
    if not longest_first:
        return None
    edge = r"[^\W\u3040-\u9fff]"
    either = "|".join(map(re.escape, longest_first))
    return re.compile(rf"(?<!{edge})(?:{either})(?!{edge})", re.IGNORECASE)


_ANSWER_WORD = _words(WORDS.answer_words)


def _by(seen: Iterable[_Seen], key: str) -> dict[str, list[_Seen]]:
    gathered = defaultdict(list)
    for each in seen:
        gathered[getattr(each, key)].append(each)
    return gathered


def _is_row(sentence: Sentence) -> bool:
    return sentence.is_table_row or bool(_DELIMITED_ROW.match(sentence.text))


def _is_fact(sentence: Sentence, labels: Counter[str | None], alike: int, cases: int) -> bool:
    """A label marks a field of the record if most cases have it, and not all in these words."""
    having = labels[sentence.label] if sentence.label else 0
    is_field = 2 * having > cases and having - alike >= min(FEWEST_CASES, cases - alike)
    return is_field or _is_row(sentence)
