"""Everything that differs between two versions of one case's prompt, one named change at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from unhint.core import TOOLS, Image, Message
from unhint.prompt.blocks.find import SYSTEM
from unhint.prompt.blocks.typed_parts import typed_parts
from unhint.prompt.compare.alignment import Pair, align
from unhint.prompt.compare.named_lines import EXAMPLES, Cutter, Piece
from unhint.prompt.edit.operations import Edit
from unhint.prompt.field_names import joint_name
from unhint.prompt.spans import SYSTEM_ROLES, Prompt, Range, question_index

SPACING = "spacing"
AFTER_QUESTION = "messages after the question"
QUESTION = "question"

_MAX_DEPTH = 8

_Change = tuple[str, int, int, str]  # its name, a range of the new text, the old text for it


def prompt_differences(new: Prompt, old: Prompt) -> dict[str, tuple[Edit, ...]]:
    """For each change, the edits of `new` that revert it alone. All of them together give `old`."""
    if new.messages == old.messages:
        return {}
    grouped: dict[str, list[Edit]] = {}
    for order, (name, edit) in enumerate(_reverts(new, old)):
        grouped.setdefault(name, []).append(edit._replace(order=order))
    return {name: tuple(edits) for name, edits in grouped.items()}


def _reverts(new: Prompt, old: Prompt) -> Iterator[tuple[str, Edit]]:
    names = (SYSTEM, EXAMPLES, QUESTION, AFTER_QUESTION, TOOLS)
    for name, ours, theirs in zip(names, _stages(new.messages), _stages(old.messages), strict=True):
        if not (ours or theirs):
            continue
        is_paired = len(ours) == len(theirs) and all(
            _are_versions(new.messages[a], old.messages[b])
            for a, b in zip(ours, theirs, strict=True)
        )
        parts = {span.message: own for own, _, span in typed_parts(new) if span.message in ours}
        if not is_paired or not (parts or name in (SYSTEM, QUESTION)):
            yield from ((name, edit) for edit in _whole_messages(new, old, ours, theirs))
            continue
        for a, b in zip(ours, theirs, strict=True):
            text, older = new.messages[a].content, old.messages[b].content
            if text != older and name in (SYSTEM, QUESTION) and a not in parts:
                comparison = _Comparison(Cutter(new, a, old), Cutter(old, b, new))
                yield from ((c[0], Edit(a, *c[1:])) for c in comparison.changes())
            elif text != older:
                yield parts.get(a, name), Edit(a, 0, len(text), older)


def _are_versions(new: Message, old: Message) -> bool:
    """Whether an edit of its text turns one into the other."""
    are_images = isinstance(new.part, Image) and isinstance(old.part, Image)
    is_kept = bool(old.content) or old.role in (TOOLS, "tool")
    return new.role == old.role and (new.part == old.part or are_images) and is_kept


def _stages(messages: tuple[Message, ...]) -> list[range]:
    """The system messages, the turns before the question, the question, what follows, the tools."""
    question = max(0, question_index(messages))
    systems = next(
        (at for at, turn in enumerate(messages) if turn.role not in SYSTEM_ROLES), len(messages)
    )
    turns = sum(message.role != TOOLS for message in messages)
    edges = [0, min(systems, question), question, min(question + 1, turns), turns, len(messages)]
    return [range(start, end) for start, end in pairwise(edges)]


def _whole_messages(new: Prompt, old: Prompt, ours: range, theirs: range) -> Iterator[Edit]:
    pairs = align([new.messages[at] for at in ours], [old.messages[at] for at in theirs])
    for (a, b), (next_a, next_b) in pairwise([(-1, -1), *pairs, (len(ours), len(theirs))]):
        for at in ours[a + 1 : next_a]:
            yield Edit(at, 0, len(new.messages[at].content), "", removes=True)
        for role, text, part in (old.messages[at] for at in theirs[b + 1 : next_b]):
            yield Edit(ours.start + next_a, 0, 0, text, role, part=part)


class _Comparison:
    def __init__(self, new: Cutter, old: Cutter) -> None:
        self.new, self.old = new, old

    def changes(self) -> Iterator[_Change]:
        return self._within((0, len(self.new.text)), (0, len(self.old.text)), self.new.name, 0)

    def _within(self, ours: Range, theirs: Range, owner: str, depth: int) -> Iterator[_Change]:
        mine, other = self.new.pieces(*ours, owner), self.old.pieces(*theirs, owner)
        pairs = [(-1, -1), *self._pairs(mine, other), (len(mine), len(other))]
        for (a, b), (next_a, next_b) in pairwise(pairs):
            gap = (mine[a].end if a >= 0 else ours[0], _start(mine, next_a, ours))
            old_gap = (other[b].end if b >= 0 else theirs[0], _start(other, next_b, theirs))
            added, removed = mine[a + 1 : next_a], other[b + 1 : next_b]
            yield from self._between(gap, old_gap, added, removed, owner if depth else SPACING)
            if next_a < len(mine):
                yield from self._paired(mine[next_a], other[next_b], depth)

    def _pairs(self, mine: Sequence[Piece], other: Sequence[Piece]) -> list[Pair]:
        """Equal pieces pair first; then those of one name, of one body, and lastly any lines."""
        pairs: list[Pair] = []
        for key in (_text_key, _name_key, _body_key, _line_key):
            found = list(pairs)
            for (a, b), (next_a, next_b) in pairwise([(-1, -1), *pairs, (len(mine), len(other))]):
                if next_a - a > 1 and next_b - b > 1:
                    ours = [key(self.new, piece) for piece in mine[a + 1 : next_a]]
                    theirs = [key(self.old, piece) for piece in other[b + 1 : next_b]]
                    found += [(a + 1 + i, b + 1 + j) for i, j in align(ours, theirs)]
            pairs = sorted(found)
        return pairs

    def _paired(self, ours: Piece, theirs: Piece, depth: int) -> Iterator[_Change]:
        if _text_key(self.new, ours) == _text_key(self.old, theirs):
            return
        if not (ours.body and theirs.body) or ours.name == EXAMPLES or depth == _MAX_DEPTH:
            yield from self._swap(self._blame(ours, theirs), ours[1:3], theirs[1:3])
            return
        yield from self._swap(ours.name, (ours.start, ours.body[0]), (theirs.start, theirs.body[0]))
        yield from self._within(ours.body, theirs.body, ours.name, depth + 1)
        yield from self._swap(ours.name, (ours.body[1], ours.end), (theirs.body[1], theirs.end))

    def _blame(self, ours: Piece, theirs: Piece) -> str:
        """On a line with several fields, the change goes by the name of those that differ."""
        mine, other = self.new.fields(ours), self.old.fields(theirs)
        names = mine | other
        differing = [name for name in names if mine.get(name) != other.get(name)]
        return joint_name(differing) if differing and len(names) > 1 else ours.name

    def _swap(self, name: str, ours: Range, theirs: Range) -> Iterator[_Change]:
        text = self.old.text[slice(*theirs)]
        if self.new.text[slice(*ours)] != text:
            yield name, *ours, text

    def _between(
        self,
        gap: Range,
        old_gap: Range,
        added: Sequence[Piece],
        removed: Sequence[Piece],
        spacing: str,
    ) -> Iterator[_Change]:
        """Each unpaired piece takes the white space on one side; that on the other side stays."""
        mine, other = _edges(gap, added), _edges(old_gap, removed)
        same_first = self.new.text[slice(*mine[:2])] == self.old.text[slice(*other[:2])]
        same_last = self.new.text[slice(*mine[-2:])] == self.old.text[slice(*other[-2:])]
        takes_next = same_first and (mine[0] == mine[1] or not same_last)
        shift = int(takes_next)
        for at, piece in enumerate(removed):
            place = mine[shift]
            yield piece.name, place, place, self.old.text[slice(*_taken(other, at, shift))]
        for at, piece in enumerate(added):
            yield piece.name, *_taken(mine, at, shift), ""
        if not takes_next:
            name = next((piece.name for piece in reversed([*removed, *added])), spacing)
            yield from self._swap(name, (mine[-2], mine[-1]), (other[-2], other[-1]))


def _start(pieces: Sequence[Piece], at: int, whole: Range) -> int:
    return pieces[at].start if at < len(pieces) else whole[1]


def _edges(gap: Range, pieces: Sequence[Piece]) -> list[int]:
    return [gap[0], *(edge for piece in pieces for edge in (piece.start, piece.end)), gap[1]]


def _taken(edges: Sequence[int], at: int, shift: int) -> Range:
    return edges[2 * at + shift], edges[2 * at + shift + 2]


def _text_key(cutter: Cutter, piece: Piece) -> object:
    return cutter.text[piece.start : piece.end]


def _name_key(cutter: Cutter, piece: Piece) -> object:
    """Lines without a field pair by their place, since their names depend on their neighbours."""
    return piece.name if piece.marked or cutter.fields(piece) else object()


def _body_key(cutter: Cutter, piece: Piece) -> object:
    """A section under a new heading, or a line that keeps its first field."""
    if piece.body:
        return cutter.text[slice(*piece.body)] or object()
    return next(iter(cutter.fields(piece).items()), object())


def _line_key(cutter: Cutter, piece: Piece) -> object:
    return object() if piece.marked or cutter.fields(piece) else None
