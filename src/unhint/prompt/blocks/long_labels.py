"""Labels whose text runs on past their line, in prompts that have no template to say so."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unhint.language import WORDS, any_of
from unhint.patterns import lazy_pattern
from unhint.prompt.blocks.structure import LINE, Part, has_field, with_owners
from unhint.prompt.spans import LongLabels, Range

_SENTENCE_END = lazy_pattern(r"""[.!?。！？]["'”»)]?\Z""")
_DOCUMENT = lazy_pattern(
    rf"(?i)\b(?:{any_of(WORDS.document_labels)})s?\b(?:\(s\))?:"
    rf"|{any_of(WORDS.unspaced_document_labels)}"
)
_QUESTION = lazy_pattern(rf"(?i)(?:{any_of(WORDS.question_labels)}):")


class Parsed(NamedTuple):
    text: str
    parts: Sequence[Part]


class _Label(NamedTuple):
    text: str
    part: Part
    limit: int  # where the next part starts, or the one around it ends

    def lines_below(self, template: frozenset[str], across_paragraphs: bool) -> Iterator[Range]:
        text, end = self.text, self.part.end
        for line in LINE.finditer(text, end):
            parted = not across_paragraphs and text.count("\n", end, line.start()) > 1
            end = line.end()
            if end > self.limit or parted or line[0] in template or has_field(text, *line.span()):
                return
            yield line.span()

    @property
    def ends_sentence(self) -> bool:
        return bool(_SENTENCE_END.search(self.text, self.part.body_start, self.part.end))


def learn_long_labels(sample: Sequence[Parsed]) -> LongLabels | None:
    """Unlabelled lines below a label may be its own, or another field such as the question."""
    counts = Counter(line for text, _ in sample for line in set(LINE.findall(text)))
    template = frozenset(line for line, count in counts.items() if 2 * count > len(sample))
    by_name: dict[str, list[_Label]] = {}
    for each in sample:
        for label in _labels(*each):
            by_name.setdefault(label.part.name, []).append(label)
    question_is_labelled = any(_QUESTION.search(part.name) for _, parts in sample for part in parts)
    lines, paragraphs = set[str](), set[str]()
    for name, labels in by_name.items():
        is_document = bool(_DOCUMENT.search(name))
        # What follows a title or a figure is not more of it.
        is_prose = is_document or 2 * sum(label.ends_sentence for label in labels) > len(labels)
        longer = [any(label.lines_below(template, is_document)) for label in labels]
        # An unlabelled question would be there in every case.
        if is_prose and any(longer) and (question_is_labelled or not all(longer)):
            (paragraphs if is_document else lines).add(name)
    if not (lines or paragraphs):
        return None
    return LongLabels(frozenset(lines), frozenset(paragraphs), template)


def lengthened(text: str, parts: Sequence[Part], long: LongLabels) -> tuple[Part, ...]:
    longer = {}
    for label in _labels(text, parts):
        part = label.part
        is_document = part.name in long.paragraphs
        if is_document or part.name in long.lines:
            for _, end in label.lines_below(long.template_lines, is_document):
                longer[part] = part._replace(end=end, body_end=end)
    return tuple(longer.get(part, part) for part in parts)


def _labels(text: str, parts: Sequence[Part]) -> Iterator[_Label]:
    """The labels that have text, whose end no recorded variable gives."""
    starts = [*(part.start for part in parts), len(text)]
    for part, owner in with_owners(parts):
        if (
            part.kind == "label"
            and part.body_start < part.body_end
            and not (has_field(text, part.start, part.end) or _QUESTION.search(part.name))
        ):
            following = starts[bisect_left(starts, part.end)]
            yield _Label(text, part, min(following, owner.body_end) if owner else following)
