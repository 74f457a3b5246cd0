"""Sorts a suite's blocks into evidence, instructions, and the candidates that an audit tests."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from unhint.core import Selector, SelectorKind, Span
from unhint.prompt.blocks.block import Block
from unhint.prompt.blocks.fields import field_leaves
from unhint.prompt.blocks.find import (
    BESIDES,
    SYSTEM,
    block_names,
    find_block,
    other_turns,
    question_outline,
    select,
    turns_by_speaker,
)
from unhint.prompt.blocks.loose_text import Named, placed_text, quoted_text, rests
from unhint.prompt.blocks.names import resolve_name
from unhint.prompt.blocks.options import is_options
from unhint.prompt.blocks.outline import (
    Outline,
    example_turns,
    fills_message,
    live_outlines,
    outline_of,
    value_outline,
)
from unhint.prompt.blocks.structure import BLANK, FIELD
from unhint.prompt.blocks.typed_parts import typed_names, typed_parts
from unhint.prompt.field_names import ROW, covers, joint_members, joint_name, mixed_fields
from unhint.prompt.spans import SYSTEM_ROLES, Prompt, between, question_index, trimmed_span

_Role = Literal["evidence", "instruction", "candidate"]

_WITNESSES = 30  # the first cases, and as many again for each purpose below
_MAX_MEMBERS = 100  # an object with more keys than this is keyed by data, and is one block
_MAX_MARKERS = 100  # likewise for the labels and headings that the cases' own text holds


@dataclass(frozen=True, slots=True)
class Survey:
    candidates: tuple[str, ...]
    instructions: tuple[str, ...]
    evidence: tuple[str, ...]
    options: tuple[str, ...] = ()  # a multiple-choice question's, which are never dropped


def survey(prompts: Sequence[Prompt], evidence: Iterable[str] = ()) -> Survey:
    resolved = tuple(dict.fromkeys(resolve_name(prompts, name) for name in evidence))
    census = _Census.of(prompts, resolved)
    named = (census.besides(name, resolved) for name in census.candidates(resolved))
    varying = census.disjoint(named, taken=resolved)
    instructions = census.disjoint(census.instructions(), taken=(*resolved, *varying))
    options = tuple(filter(census.are_options, varying))
    candidates = tuple(name for name in varying if name not in options)
    return Survey(candidates, instructions, resolved, options)


def role_of(prompts: Sequence[Prompt], names: Iterable[str], evidence: Iterable[str] = ()) -> _Role:
    """Blocks that are, hold or lie in evidence are evidence; those with no case text instruct."""
    names = [resolve_name(prompts, name) for name in names]
    resolved = [resolve_name(prompts, name) for name in evidence]
    # Later cases can only add case text, or an overlap with evidence.
    role = _Census(list(prompts[:_WITNESSES])).role(names, resolved)
    if role == ("evidence" if resolved else "candidate"):
        return role
    return _Census.of(prompts, resolved, names).role(names, resolved)


@dataclass
class _Census:
    """One quick pass over all the cases, which keeps each case that shows something new.

    Blocks are then compared in those few witnesses alone.
    """

    witnesses: list[Prompt] = field(default_factory=list)
    fields: dict[str, bool] = field(default_factory=dict)  # name -> is it ever without members
    pieces: dict[str, str] = field(default_factory=dict)  # structure -> its first text
    varying: set[str] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)
    cases: int = 0
    _blocks: dict[str, list[Block | None]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, prompts: Sequence[Prompt], evidence: Sequence[str], others: Sequence[str] = ()
    ) -> _Census:
        census = cls(cases=len(prompts))
        shapes: set[tuple[str, ...]] = set()
        marked = [name for name in evidence if name[0] in "#<" or name.endswith(":")]
        named = map(Selector.parse, (*evidence, *others))
        sentences = [selector for selector in named if selector.kind is SelectorKind.SENTENCE]
        held: Counter[tuple[bool, ...]] = Counter()
        for at, prompt in enumerate(prompts):
            leaves = field_leaves(prompt)
            pieces = _pieces(prompt, marked) if marked or _is_unmarked(prompt, leaves) else {}
            pieces = _beside_question(prompt, evidence) | pieces
            is_new = census._count(leaves, pieces)
            if len(shapes) < _WITNESSES and (shape := (*leaves, *pieces)) not in shapes:
                shapes.add(shape)
                is_new = True
            if sentences:  # which may be rare, or missing from few cases
                has = tuple(select(prompt, sentence) is not None for sentence in sentences)
                held[has] += 1
                is_new |= held[has] <= _WITNESSES
            if is_new or at < _WITNESSES:
                census.witnesses.append(prompt)
        return census

    def _count(self, leaves: dict[str, bool], pieces: dict[str, str]) -> bool:
        is_new = False
        if not leaves.items() <= self.fields.items():
            for name, is_leaf in leaves.items():
                is_new |= name not in self.fields and len(self.fields) < 5 * _MAX_MEMBERS
                self.fields[name] = self.fields.get(name, False) or is_leaf
        for name, text in pieces.items():
            self.counts[name] += 1
            if name not in self.pieces:
                self.pieces[name] = text
                is_new |= len(self.pieces) <= _MAX_MARKERS
            elif name not in self.varying and self.pieces[name] != text:
                self.varying.add(name)
                is_new |= len(self.varying) <= _MAX_MARKERS
        return is_new

    def blocks(self, name: str) -> list[Block | None]:
        if name not in self._blocks:
            self._blocks[name] = [find_block(prompt, name) for prompt in self.witnesses]
        return self._blocks[name]

    def role(self, names: Sequence[str], evidence: Sequence[str]) -> _Role:
        if any(self.overlap(name, other) for name in names for other in evidence):
            return "evidence"
        if not any(map(self.holds_case_text, names)):
            return "instruction"
        return "evidence" if any(map(self.are_options, names)) else "candidate"

    def are_options(self, name: str) -> bool:
        found = zip(self.witnesses, self.blocks(name), strict=True)
        return {is_options(prompt, block) for prompt, block in found if block} == {True}

    def overlap(self, first: str, second: str) -> bool:
        # What an expression makes of a field and another is a new text, and not that field.
        if any(
            covers(second, name) for part in joint_members(first) for name in mixed_fields(part)
        ):
            return False
        return any(
            a.message == b.message and b.start < a.end
            for one, other in zip(self.blocks(first), self.blocks(second), strict=True)
            if one and other
            for a, b in pairwise(sorted([*one.regions, *other.regions]))
        )

    def besides(self, name: str, evidence: Sequence[str]) -> str:
        """A sentence that is evidence must not keep the rest of its block from being tested."""
        sentences = (e for e in evidence if any(b and b.kind == "sentence" for b in self.blocks(e)))
        return BESIDES.join([name, *(each for each in sentences if self.overlap(name, each))])

    def disjoint(self, names: Iterable[str], taken: Sequence[str]) -> tuple[str, ...]:
        """In reading order, each name that can be dropped and overlaps none before it."""
        kept: list[str] = []
        for name in dict.fromkeys(names):
            droppable = any(self.blocks(name)) and not self._empties_question(name)
            if droppable and not any(self.overlap(name, other) for other in (*taken, *kept)):
                kept.append(name)
        return tuple(sorted(kept, key=self._place))

    def _place(self, name: str) -> tuple[int, int]:
        return next(block.regions[0][:2] for block in self.blocks(name) if block)

    def _empties_question(self, name: str) -> bool:
        for prompt, block in zip(self.witnesses, self.blocks(name), strict=True):
            question = question_index(prompt.messages)
            text = prompt.messages[question].content
            cuts = [r[1:3] for r in (block.regions if block else ()) if r.message == question]
            if cuts and not any(text[a:b].strip() for a, b in between(cuts, 0, len(text))):
                return True
        return False

    def candidates(self, evidence: Sequence[str]) -> Iterator[str]:
        """Structure that holds case text of its own comes first, since it may hold a field too."""
        common = {name for name, _ in self.counts.most_common(_MAX_MARKERS)}
        own = [name for name in self.pieces if name in common and self._is_case_text(name)]
        yield from sorted(own, key=self._widest_first)
        yield from _inseparable(self._finest_fields(), evidence)

    def _is_case_text(self, name: str) -> bool:
        words = self.pieces[name].replace(FIELD, "").replace(BLANK, "")
        sometimes = self.counts[name] < self.cases and words == self.pieces[name]
        return name in self.varying or sometimes

    def _widest_first(self, name: str) -> int:
        return -max((len(block.text) for block in self.blocks(name) if block), default=0)

    def _finest_fields(self) -> list[str]:
        members = Counter(name.rpartition(".")[0] for name in self.fields)
        keyed = [name for name in self.fields if members[name] > _MAX_MEMBERS]
        return [
            name
            for name, is_leaf in self.fields.items()
            if name in keyed or (is_leaf and not any(covers(parent, name) for parent in keyed))
        ]

    def instructions(self) -> list[str]:
        names = {name: None for prompt in self.witnesses for name in _instruction_names(prompt)}
        plain = [name for name in names if name not in self.fields]
        return sorted(
            (name for name in plain if not self.holds_case_text(name)), key=self._outer_first
        )

    def _outer_first(self, name: str) -> tuple[bool, int]:
        sizes = [sum(r.end - r.start for r in b.regions) for b in self.blocks(name) if b]
        return name != SYSTEM, -max(sizes, default=0)

    def holds_case_text(self, name: str) -> bool:
        blocks = self.blocks(name)
        if any(block and block.kind == "examples" for block in blocks):
            return False
        if len({block and (block.kind, block.text) for block in blocks}) > 1:
            return True
        return any(
            _shows_field(prompt, region.span)
            for prompt, block in zip(self.witnesses, blocks, strict=True)
            if block
            for region in block.regions
        )


def _shows_field(prompt: Prompt, region: Span) -> bool:
    """A value that is the whole question has instructions of its own, and does not count."""
    return any(
        field.span.overlaps(region) and not fills_message(prompt, trimmed_span(prompt, field.span))
        for field in prompt.fields
    )


def _is_unmarked(prompt: Prompt, leaves: dict[str, bool]) -> bool:
    """Whether the fields alone do not say which text is the case's."""
    if not prompt.templated:
        return True
    question = question_index(prompt.messages)
    return len(leaves) <= 2 or sum(span.message == question for span in prompt.fields) == 1


def _pieces(prompt: Prompt, marked_evidence: Sequence[str]) -> dict[str, str]:
    """The finest structure that may hold case text, each with its text outside the fields."""
    pieces: dict[str, str] = {}
    question = question_outline(prompt)
    if question is not None:
        pieces |= _finest(question, rests(question) | placed_text(question))
    if prompt.templated and not marked_evidence:
        return pieces
    for outline in live_outlines(prompt):
        if not prompt.templated and prompt.messages[outline.message].role in SYSTEM_ROLES:
            whole = {SYSTEM: [(0, len(outline.text))]}
            pieces = _finest(outline, {} if outline.parts() else whole) | pieces
        for value in outline.values if marked_evidence else ():
            # The rest of a value that holds evidence is still to be tested.
            if value.form == "text" and not fills_message(prompt, value):
                inner = value_outline(prompt, value)
                if any(part.name in marked_evidence for part in inner.parts()):
                    pieces |= _finest(inner, rests(inner, value.name))
    return pieces


def _beside_question(prompt: Prompt, evidence: Sequence[str]) -> dict[str, str]:
    """Tools, calls, results, images and earlier turns; in pieces too if evidence is named."""
    if prompt.templated and not any(message.part for message in prompt.messages):
        return {}
    examples = example_turns(prompt)
    turns = {name: at for name, at in other_turns(prompt).items() if at not in examples}
    texts = {at: outline_of(prompt, at).text for at in turns.values()}
    speakers = turns_by_speaker(prompt) if prompt.uneven else {}
    pieces = {n: "\n".join(dict.fromkeys(texts[at] for at in own)) for n, own in speakers.items()}
    pieces |= {name: texts[at] for name, at in turns.items()}
    results = []
    for name, kind, (at, start, end) in typed_parts(prompt):
        pieces[name] = pieces.get(name, "") + prompt.messages[at].content[start:end]
        results += [at] * (kind == "result")
    for at in (*turns.values(), *results) if evidence else ():
        outline = outline_of(prompt, at)
        pieces |= _finest(outline, rests(outline))
    for name in typed_names(prompt) if evidence else ():
        if name not in pieces and (member := find_block(prompt, name)):
            pieces[name] = member.text
    return pieces


def _finest(outline: Outline, loose: Named) -> dict[str, str]:
    parts = [part for part in outline.parts() if part.name]
    named = dict(loose)
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        if part.body_start < part.body_end and (following is None or following.start >= part.end):
            named.setdefault(part.name, []).append((part.body_start, part.body_end))
    texts = {
        name: "\n".join(dict.fromkeys(outline.text[start:end] for start, end in ranges))
        for name, ranges in named.items()
    }
    return {name: text for name, text in texts.items() if text.strip(f"{FIELD}{BLANK} \n")}


def _inseparable(names: Sequence[str], evidence: Sequence[str]) -> Iterator[str]:
    """The fields, with those that an expression mixes under one joint name."""
    groups: list[list[str]] = []
    for name in names:
        sources = mixed_fields(name) or [name]
        linked = [group for group in groups if any(_linked(sources, other) for other in group)]
        groups = [group for group in groups if group not in linked]
        groups.append([*(other for group in linked for other in group), name])
    for group in groups:
        own = [name for name in group if name != ROW and not _all_evidence(name, evidence)]
        # An expression needs no mention where all its fields are named.
        needed = [name for name in own if not {*mixed_fields(name)} <= {*own} or name[0] != "("]
        if needed:
            yield joint_name(needed)


def _linked(sources: Sequence[str], other: str) -> bool:
    others = mixed_fields(other) or [other]
    is_mixed = len(sources) > 1 or len(others) > 1
    return is_mixed and any(covers(a, b) or covers(b, a) for a in sources for b in others)


def _all_evidence(name: str, evidence: Sequence[str]) -> bool:
    declared = [member for item in evidence for member in joint_members(item)]
    sources = mixed_fields(name) or [name]
    return all(any(covers(item, source) for item in declared) for source in sources)


def _instruction_names(prompt: Prompt) -> Iterator[str]:
    turns, examples = other_turns(prompt), example_turns(prompt)
    yield from (name for name in block_names(prompt) if turns.get(name) not in examples)
    if question := question_outline(prompt):
        yield from rests(question)
    if prompt.templated:
        for outline in live_outlines(prompt):
            yield from quoted_text(outline)
