"""Everything that the model is sent, cut into parts that can be dropped."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from zlib import crc32

from unhint.core import Arm, Operation, Selector, SelectorKind, Span
from unhint.experiment.operations import texts_of
from unhint.prompt.blocks.find import BESIDES, message_block, select, selected
from unhint.prompt.blocks.outline import example_turns
from unhint.prompt.blocks.roles import Survey
from unhint.prompt.blocks.sentences import sentences_of
from unhint.prompt.blocks.unlisted import Unlisted, unlisted_text
from unhint.prompt.spans import Prompt, question_index
from unhint.results.effects import Role
from unhint.sources.options import options_of
from unhint.sources.suite import Case, Suite
from unhint.store.run import Grounds, PartRecord

OTHER_TEXT, LABELS, ONLY_TEXT = "other text", "headings and labels", "the message"

_EXAMPLES = Selector(SelectorKind.EXAMPLES)
_CASES_TO_COMPARE = 50
_AROUND_AN_OPTION = 12  # characters: its letter, its quotes and its line's end
_NAMES_IN_AN_ARM = 8


@dataclass(frozen=True, eq=False)
class PromptPart:
    """A block, or sentences of one that are alike from case to case."""

    name: str
    block: str
    role: Role
    selectors: tuple[Selector, ...] = ()
    own: Mapping[str, tuple[Selector, ...]] = field(default_factory=dict)
    grounds: Grounds | None = None

    @classmethod
    def of_block(cls, name: str, role: Role) -> PromptPart:
        return cls(name, name, role, (Selector.parse(name),))

    def selected(self, case: str) -> tuple[Selector, ...]:
        return self.selectors + self.own.get(case, ())

    def is_in(self, case: Case) -> bool:
        return case.id in self.own or any(select(case.prompt, each) for each in self.selectors)

    def record(self, exempt: str | None = None) -> PartRecord:
        return PartRecord(name=self.name, block=self.block, role=self.role, exempt=exempt)


def without(parts: Sequence[PromptPart], beside: Sequence[PromptPart] = ()) -> Arm:
    """The arm that drops the parts. `beside` are gone in the arm that it is compared with, too."""
    # One wording may be a part of two blocks, each in other cases.
    names = [f"{part.name} in {part.block}" if _is_wording(part) else part.name for part in parts]
    if len(names) > _NAMES_IN_AN_ARM:
        rest = names[_NAMES_IN_AN_ARM - 1 :]
        names[_NAMES_IN_AN_ARM - 1 :] = [f"{len(rest)} more ({crc32(repr(rest).encode()):08x})"]
    own: dict[str, tuple[Selector, ...]] = {}
    for part in parts:
        for case, selectors in part.own.items():
            own[case] = own.get(case, ()) + selectors
    background = without(beside) if beside else None
    return Arm(
        f"without {' + '.join(names)}" + (f", and {background.name}" if background else ""),
        Operation.DROP,
        tuple(selector for part in parts for selector in part.selectors),
        own,
        beside=background,
    )


def _is_wording(part: PromptPart) -> bool:
    return bool(part.grounds) and Selector.parse(part.name).kind is SelectorKind.SENTENCE


@dataclass(frozen=True)
class Parts:
    droppable: tuple[PromptPart, ...]  # the template's own text first, then the candidates
    evidence: tuple[PromptPart, ...]
    options: tuple[PromptPart, ...]
    only_text: PromptPart | None  # a question that is all one piece
    has_labels: bool
    frames: Mapping[str, set[str]]  # markup that only some cases have, and that no arm drops
    accepted: tuple[PromptPart, ...]  # the blocks that hold only accepted sentences

    @classmethod
    def of(
        cls, suite: Suite, cases: Sequence[Case], blocks: Survey, accepted: Collection[str]
    ) -> Parts:
        roles: dict[str, Role] = dict.fromkeys(blocks.instructions, "instruction")
        roles |= dict.fromkeys(blocks.candidates, "candidate")
        roles |= dict.fromkeys((*blocks.evidence, *blocks.options), "evidence")
        shares = _options_in(suite, cases[:_CASES_TO_COMPARE], roles)
        # A block that holds options is never dropped as a hint.
        roles |= {name: "evidence" for name in shares if roles[name] == "candidate"}
        parts = [PromptPart.of_block(name, role) for name, role in roles.items()]
        droppable = [part for part in parts if part.role != "evidence"]
        options = tuple(part for part in parts if part.role == "evidence" and shares.get(part.name))
        evidence = tuple(part for part in parts if part.role == "evidence" and part not in options)
        droppable += _examples(cases, {part.name for part in (*droppable, *evidence)})
        listed = [each for part in (*droppable, *evidence, *options) for each in part.selectors]
        left = _Leftovers(cases, listed, [s for part in evidence for s in part.selectors])
        droppable += left.other_text()
        droppable.sort(key=lambda part: part.role != "instruction")
        rests = {part: _besides(part, accepted, suite.cases) for part in droppable}
        return cls(
            tuple(filter(None, rests.values())),
            evidence,
            options,
            left.only_text(),
            left.has_labels,
            {text: own for text, own in left.frames.items() if len(own) < len(cases)},
            tuple(part for part in rests if not rests[part]),
        )

    def records(self, goes_with_an_answer: Callable[[set[str]], bool]) -> Iterator[PartRecord]:
        yield from (part.record() for part in (*self.droppable, *self.evidence, *self.options))
        yield from (part.record("all of its text was accepted.") for part in self.accepted)
        if self.only_text:
            yield self.only_text.record("it is the only text of its message.")
        telling = (text for text, cases in self.frames.items() if goes_with_an_answer(cases))
        if text := next(telling, None):
            why = f"“{text}” goes with one right answer, and cannot be dropped alone. Reword it."
            yield PartRecord(name=LABELS, block=LABELS, role="candidate", untested=why)
        elif self.has_labels:
            why = "they go only with the text that they head."
            yield PartRecord(name=LABELS, block=LABELS, role="instruction", exempt=why)


def _besides(
    part: PromptPart, accepted: Collection[str], cases: Sequence[Case]
) -> PromptPart | None:
    """The block less its accepted sentences, which stay in every arm. None if that is all of it."""

    def holds(case: Case, sentence: Selector) -> bool:
        found = select(case.prompt, sentence)
        blocks = selected(case.prompt, part.selectors) if found else ()
        spans = [region.span for block in blocks for region in block.regions]
        return bool(found and any(each.span.overlaps(s) for each in found.regions for s in spans))

    named = (each for each in map(Selector.parse, accepted) if each.kind is SelectorKind.SENTENCE)
    held = [str(each) for each in named if any(holds(case, each) for case in cases)]
    if not held or part.name in accepted:
        return part
    rest = PromptPart.of_block(BESIDES.join([part.name, *held]), part.role)
    return rest if any(map(rest.is_in, cases)) else None


def _options_in(suite: Suite, cases: Sequence[Case], names: Iterable[str]) -> dict[str, bool]:
    """The blocks that hold options, and whether that is all that they hold."""
    shares: dict[str, bool] = {}
    for case in cases:
        spans = [option.span for option in options_of(suite, case)]
        for name in names if spans else ():
            block = select(case.prompt, Selector.parse(name))
            held = [s for s in spans if block and any(r.span.overlaps(s) for r in block.regions)]
            if block and held:
                rest = len(block.text) - sum(end - start for _, start, end in held)
                shares[name] = shares.get(name, True) and rest <= _AROUND_AN_OPTION * len(held)
    return shares


def _examples(cases: Sequence[Case], listed: set[str]) -> Iterator[PromptPart]:
    """Examples that differ from case to case may be the case's own earlier turns."""
    some = cases[:: max(1, len(cases) // _CASES_TO_COMPARE)]

    def part(selector: Selector) -> PromptPart:
        texts = {texts_of(case, [selector]).get(selector) for case in some}
        return PromptPart.of_block(str(selector), "candidate" if len(texts) > 1 else "instruction")

    if str(_EXAMPLES) in listed or not any(select(case.prompt, _EXAMPLES) for case in some):
        return
    turns = {f"message {at + 1}" for case in some for at in example_turns(case.prompt)}
    # A turn's number means one thing only where every case has the same turns.
    is_regular = len({frozenset(example_turns(case.prompt)) for case in some}) == 1
    if turns and is_regular and (turns & listed or part(_EXAMPLES).role == "candidate"):
        unlisted = sorted(turns - listed, key=lambda name: (len(name), name))
        yield from (part(Selector.parse(name)) for name in unlisted)
    else:
        yield part(_EXAMPLES)


class _Leftovers:
    """The text in no listed block. Most suites have only labels, which a few cases show."""

    def __init__(
        self, cases: Sequence[Case], listed: Sequence[Selector], evidence: Sequence[Selector]
    ) -> None:
        self.has_labels = False
        self.frames: dict[str, set[str]] = defaultdict(set)
        self._evidence = evidence
        self._listed = listed
        self._only: dict[str, tuple[Selector, ...]] = {}
        self._other: dict[str, tuple[Selector, ...]] = {}
        # Outside its fields, a template's text is the same wherever they are the same.
        shapes = {
            tuple(span.name for span in case.prompt.fields if span.start < span.end)
            if case.prompt.templated
            else case.id: case
            for case in cases
        }
        for case in (*shapes.values(), *cases[:_CASES_TO_COMPARE]):
            self._read(case)
        for case in cases if (self._only or self._other) and len(shapes) < len(cases) else ():
            self._read(case)
        self._varies = len({self._other.get(case.id) for case in cases}) > 1

    def only_text(self) -> PromptPart | None:
        return PromptPart(ONLY_TEXT, ONLY_TEXT, "evidence", own=self._only) if self._only else None

    def other_text(self) -> list[PromptPart]:
        role: Role = "candidate" if self._varies else "instruction"
        return [PromptPart(OTHER_TEXT, OTHER_TEXT, role, own=self._other)] if self._other else []

    def _read(self, case: Case) -> None:
        prompt = case.prompt
        lines = unlisted_text(prompt, self._listed)
        prose = [line.span for line in lines if not _is_label(prompt, line)]
        self.has_labels |= len(prose) < len(lines)
        if not prompt.templated:  # what varies in a template is a block
            markup = (line.text for line in lines if line.is_markup and line.span.end)
            for text in (*markup, *_openings(prompt, self._evidence)):
                self.frames[" ".join(text.split())].add(case.id)
        question = question_index(prompt.messages)
        for message in {span.message for span in prose}:
            if not (whole := message_block(prompt, message)):
                continue
            turn = Selector.parse(whole.name)
            sentences = sentences_of(prompt, whole)
            own = [each for each in sentences if any(map(each.span.overlaps, prose))]
            if message == question and len(own) == len(sentences):
                self._only[case.id] = (turn,)
            else:
                found = tuple(each.selector for each in own) if sentences else (turn,)
                self._other[case.id] = tuple(dict.fromkeys(self._other.get(case.id, ()) + found))


def _openings(prompt: Prompt, selectors: Sequence[Selector]) -> Iterator[str]:
    """Each block's heading, label or opening tag."""
    for block in selected(prompt, selectors):
        for each in block.regions:
            if text := prompt.messages[each.message].content[each.start : each.body_start].strip():
                yield text


def _is_label(prompt: Prompt, line: Unlisted) -> bool:
    """Markup, or the template's words around a field, as in `Ran for {{ days }} days`."""
    if line.is_markup:
        return True
    message, start, end = line.span
    text = prompt.messages[message].content
    whole = Span(message, text.rfind("\n", 0, start) + 1, (text + "\n").find("\n", end))
    beside = [each.span for each in prompt.fields if each.span.overlaps(whole)]
    return bool(beside) and not any(map(line.span.overlaps, beside))
