"""What rules are tried on: a sample of the cases, with their answers, blocks and options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unhint.core import Span
from unhint.prompt.blocks.fields import field_leaves
from unhint.prompt.blocks.names import resolve_name
from unhint.scanning.block_texts import block_texts
from unhint.scanning.columns import Column
from unhint.scanning.rules.learning import Answers
from unhint.scanning.rules.options import Choices
from unhint.scanning.sampling import linked, sampled
from unhint.scanning.targets import Target, choose_target, groups, right_answers
from unhint.scanning.words import Integers, Vocabulary
from unhint.sources.options import Option, options_of, right_options
from unhint.sources.suite import Case, Suite

_SENTENCES = (" sentence", " sentences")
_LAST_WORD = re.compile(r"(\d+|[^\W\d_]+)[\W_]*$")


@dataclass(frozen=True, slots=True)
class Sample:
    cases: Sequence[Case]
    is_partial: bool
    target: Target
    answers: Answers
    clusters: Integers
    columns: Sequence[Column]
    choices: Choices | None
    spellings: Sequence[str]  # of the columns' terms
    evidence: frozenset[str]
    needs: Sequence[frozenset[str]]  # for each needed block, the blocks that lie in it


def read_sample(suite: Suite, seed: int) -> Sample | None:
    """None where no case has anything to predict."""
    declared = [*suite.evidence, *suite.needs]
    prompts = [case.prompt for case in suite.cases] if declared else []
    resolved = {name: resolve_name(prompts, name) for name in declared}
    drawn = replace(suite, cases=sampled(suite, seed))
    drawn = replace(drawn, options=suite.options or _paired_fields(drawn))
    options = {case.id: options_of(drawn, case) for case in drawn.cases}
    target = choose_target(drawn, right_answers(drawn), any(options.values()))
    if target is None:
        return None
    cases = [case for case in drawn.cases if case.id in target.values]
    listed = [options[case.id] for case in cases]
    blocks = block_texts(
        [case.prompt for case in cases],
        list(resolved.values()),
        [[_with_label(case, option) for option in options[case.id]] for case in cases],
    )
    vocabulary = Vocabulary()
    columns = [Column.of(name, texts, vocabulary) for name, texts in blocks.texts.items()]
    clusters = np.array(linked(cases, groups(drawn, suite.cluster)), dtype=np.int64)
    answers = Answers.of([target.values[case.id] for case in cases], clusters, seed)
    rights = [target.rights.get(case.id, frozenset()) for case in cases]
    names = drawn.options or blocks.option_blocks or ("options",)
    choices = _choices(names, listed, rights, answers.folds, vocabulary)
    evidence = {name for name, within in blocks.inside.items() if within}
    # A sentence named by its place is no block of its own, but a part of an undivided text.
    own = [each for each in columns if each.distinct > 1 and not each.name.endswith(_SENTENCES)]
    if not declared and len(own) <= 1:
        evidence = {column.name for column in columns if column.distinct > 1}
    return Sample(
        cases=cases,
        is_partial=len(drawn.cases) < len(suite.cases),
        target=target,
        answers=replace(answers, floor=choices.chances) if choices else answers,
        clusters=clusters,
        columns=columns,
        choices=choices,
        spellings=vocabulary.spellings(),
        evidence=frozenset(evidence),
        needs=[
            frozenset(name for name, within in blocks.inside.items() if resolved[need] in within)
            for need in suite.needs
        ],
    )


def _with_label(case: Case, option: Option) -> Span:
    message, start, end = option.span
    reach = max(0, start - len(f"{option.label})** "))
    label = case.prompt.messages[message].content.rfind(option.label, reach, start)
    return Span(message, start if label < 0 else label, end)


def _paired_fields(suite: Suite) -> tuple[str, ...]:
    """Fields such as `output_1` and `output_2`, whose endings are the first labels in order."""
    fields: dict[str, dict[str, str]] = {}
    for name in field_leaves(suite.cases[0].prompt):
        if ending := _LAST_WORD.search(name):
            fields.setdefault(name[: ending.start()], {})[ending[1].lower()] = name
    endings = [
        ending[1].lower() if (ending := _LAST_WORD.search(label)) else ""
        for label in suite.scoring.answer.labels
    ]
    for alike in fields.values():
        first, rest = endings[: len(alike)], endings[len(alike) :]
        # Two sentences rated from 1 to 5 are no options.
        if len(alike) > 1 and set(first) == alike.keys() and not any(map(str.isdigit, rest)):
            return tuple(alike[ending] for ending in first)
    return ()


def _choices(
    blocks: tuple[str, ...],
    options: Sequence[Sequence[Option]],
    rights: Sequence[frozenset[str]],
    folds: Integers,
    vocabulary: Vocabulary,
) -> Choices | None:
    rows = [
        (case, option, at in places)
        for case, (own, right) in enumerate(zip(options, rights, strict=True))
        if own and (places := right_options(own, right))
        for at, option in enumerate(own)
    ]
    if not rows:
        return None
    cases, listed, right = zip(*rows, strict=True)
    column = Column.of("options", [option.text for option in listed], vocabulary)
    labels = [option.label for option in listed]
    return Choices(blocks, column, labels, np.array(cases), np.array(right), folds)
