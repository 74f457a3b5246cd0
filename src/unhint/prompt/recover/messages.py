"""Recovers a prompt's spans from messages that were rendered elsewhere."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence

from unhint.core import Fields, Image, Message, Span, ToolArguments, ToolResult
from unhint.prompt.blocks.examples import inline_examples
from unhint.prompt.blocks.find import question_outline
from unhint.prompt.blocks.long_labels import Parsed, learn_long_labels
from unhint.prompt.blocks.outline import masked, outline_of
from unhint.prompt.blocks.structure import may_repeat_marker, parse
from unhint.prompt.recover.variables import (
    Habit,
    Stretch,
    is_distinctive,
    learn_habit,
    locate,
    texts_of,
)
from unhint.prompt.spans import SYSTEM_ROLES, FieldSpan, Prompt, between, question_index

_SAMPLE_SIZE = 60
_NO_VARIABLES: Fields = {}

_Texts = Mapping[str, list[str]]
_Known = Sequence[Span] | None  # the few-shot text, where the source says which it is


def prompt_from_messages(
    messages: Iterable[Message],
    variables: Fields = _NO_VARIABLES,
    examples: Sequence[Span] | None = None,
) -> Prompt:
    """One prompt. Unless `examples` says which text is few-shot, that is worked out."""
    messages, texts = tuple(messages), texts_of(variables)
    found = _examples(messages, texts) if examples is None else tuple(examples)
    return Prompt(messages, locate(_live(messages, found), texts, {}, variables), found)


def prompts_from_messages(
    cases: Iterable[tuple[Iterable[Message], Fields]],
    examples: Sequence[_Known] | None = None,
) -> list[Prompt]:
    """A whole suite's prompts. What the cases share tells the template's text from theirs."""
    rows = [(tuple(messages), variables) for messages, variables in cases]
    given = examples or [None] * len(rows)
    recover = recovery_among(rows, given)
    prompts = [recover(*row, known) for row, known in zip(rows, given, strict=True)]
    return _with_learnt_labels(_with_case_parts(prompts), _sampled([each for each, _ in rows]))


def recovery_among(
    rows: Sequence[tuple[tuple[Message, ...], Fields]], given: Sequence[_Known] = ()
) -> Callable[[tuple[Message, ...], Fields, _Known], Prompt]:
    """Learns from these cases, once, how to recover any one prompt like theirs."""
    sampled = _sampled([messages for messages, _ in rows])
    sample = [(rows[at][0], texts_of(rows[at][1])) for at in sampled]
    surely, spoken = _share_examples(sample), _turns_with_variables(sample)
    shots = _shots_at_most([messages for messages, _ in rows], [messages for messages, _ in sample])

    def examples_of(
        messages: tuple[Message, ...], texts: _Texts, known: _Known
    ) -> tuple[Span, ...]:
        if known is not None:
            return tuple(known)
        found = _examples(messages, texts, surely, shots)
        return tuple(span for span in found if span.message not in spoken)

    live = [
        (_live(messages, examples_of(messages, texts, given[at] if given else None)), texts)
        for at, (messages, texts) in zip(sampled, sample, strict=True)
    ]
    names = {name for _, texts in sample for name in texts}
    habits: dict[str, Habit] = {name: habit for name in names if (habit := learn_habit(name, live))}
    closing = _shared_closing([messages for messages, _ in rows])
    uneven = len({question_index(messages) for messages, _ in rows}) > 1

    def recover(messages: tuple[Message, ...], variables: Fields, known: _Known) -> Prompt:
        texts = texts_of(variables)
        found = examples_of(messages, texts, known)
        fields = locate(_live(messages, found), texts, habits, variables)
        own_closing = _clear_of(fields, messages, closing)
        return Prompt(messages, fields, found, closing=own_closing, uneven=uneven)

    return recover


def with_long_labels(prompts: list[Prompt]) -> list[Prompt]:
    """Notes how far labels reach, where no template marks out the question's fields."""
    if not prompts or question_outline(min(prompts, key=lambda p: _words(p.messages))) is None:
        return prompts
    return _with_learnt_labels(prompts, _sampled([prompt.messages for prompt in prompts]))


def _with_learnt_labels(prompts: list[Prompt], sampled: Iterable[int]) -> list[Prompt]:
    outlines = (question_outline(prompts[at]) for at in sampled)
    labels = learn_long_labels([Parsed(each.text, each.parts()) for each in outlines if each])
    return [dataclasses.replace(p, long_labels=labels) for p in prompts] if labels else prompts


def _sampled(cases: Sequence[tuple[Message, ...]]) -> list[int]:
    """Positions that do not depend on the order of the rows."""
    ranked = sorted(range(len(cases)), key=lambda at: _words(cases[at]))
    return ranked[:: max(1, len(cases) // _SAMPLE_SIZE)]


def _words(messages: tuple[Message, ...]) -> list[tuple[str, str]]:
    return [message[:2] for message in messages]


def _live(messages: Sequence[Message], examples: Sequence[Span]) -> list[Stretch]:
    return [
        Stretch(at, start, text[start:end])
        for at, (_, text, part) in enumerate(messages)
        if not isinstance(part, Image)
        for start, end in between([s[1:] for s in examples if s.message == at], 0, len(text))
    ]


def _examples(
    messages: tuple[Message, ...], texts: _Texts, surely: bool = False, shots: int | None = None
) -> tuple[Span, ...]:
    """The turns before the question, where the model has answered one; else its inline examples."""
    if not messages:
        return ()
    question = question_index(messages)
    is_agents = any(isinstance(each.part, ToolArguments | ToolResult) for each in messages)
    earlier = messages[:question][: 0 if is_agents else shots]
    if answered := [at for at, turn in enumerate(earlier) if turn.role == "assistant"]:
        return tuple(
            Span(at, 0, len(text))
            for at, (role, text, _) in enumerate(messages[: answered[-1] + 1])
            if role not in SYSTEM_ROLES
        )
    text = messages[question].content
    if not may_repeat_marker(text):
        return ()
    # Labels that repeat inside a variable's value are no examples.
    long = {
        name: values
        for name, values in texts.items()
        if any("\n" in value and is_distinctive(value) for value in values)
    }
    outline = masked(text, question, locate([Stretch(question, 0, text)], long, {}, {}))
    found = inline_examples(outline.text, surely=surely)
    return (Span(question, outline.real(found[0]), outline.real(found[1])),) if found else ()


def _shots_at_most(
    cases: Sequence[tuple[Message, ...]], sample: Sequence[tuple[Message, ...]]
) -> int | None:
    """How many messages may be few-shot turns. None: all that come before the question.

    Turns that vary by case are its conversation, unless they are laid out as the question is.
    """
    if all(map(_repeats_layout, sample)):
        return None
    columns = zip(*cases, strict=False)
    varying = (
        at
        for at, turns in enumerate(columns)
        if turns[0].role not in SYSTEM_ROLES and any(turn != turns[0] for turn in turns)
    )
    return next(varying, min(map(len, cases)))


def _repeats_layout(messages: tuple[Message, ...]) -> bool:
    asked = [turn.content for turn in messages if turn.role == "user" and turn.is_prose]
    if len(asked) < 2:
        return True
    markers = [{part.name for part in parse(text) if part.name} for text in asked]
    return bool(set.intersection(*markers))


def _share_examples(sample: Sequence[tuple[tuple[Message, ...], _Texts]]) -> bool:
    """Whether the same text precedes the last of the repeated markers in every case."""
    shown = {
        tuple(
            messages[at].content[start:end] for at, start, end in _examples(messages, texts, True)
        )
        for messages, texts in sample
    }
    return len(sample) > 1 and len(shown) == 1


def _turns_with_variables(sample: Sequence[tuple[tuple[Message, ...], _Texts]]) -> set[int]:
    """Earlier turns that hold a variable in every case: a real conversation, not few-shot."""
    held: list[dict[tuple[int, str], str]] = [
        {
            (at, name): values[0]
            for at in range(question_index(messages))
            for name, values in texts.items()
            if is_distinctive(values[0]) and values[0] in messages[at].content
        }
        for messages, texts in sample
    ]
    return {
        key[0]
        for key in (held[0] if held else ())
        if all(key in case for case in held)
        and len({messages[key[0]] for messages, _ in sample}) > 1
        and len({case[key] for case in held}) > 1
    }


def _shared_closing(cases: Sequence[tuple[Message, ...]]) -> str:
    """The whole paragraphs that end every case's question."""
    questions = [messages[question_index(messages)].content for messages in cases if messages]
    shared = questions[0] if questions else ""
    for question in questions:
        while not question.endswith(shared):
            line_break = shared.find("\n", 1)
            shared = shared[line_break:] if line_break > 0 else ""
    breaks = [at for mark in ("\n\n", "\n\r\n") if (at := shared.find(mark)) >= 0]
    differ = any(question != shared for question in questions)
    return shared[min(breaks) :] if breaks and differ else ""


def _clear_of(fields: Sequence[FieldSpan], messages: tuple[Message, ...], closing: str) -> int:
    """The closing's length, unless it is missing or a variable stands in it."""
    if not (closing and messages and messages[question_index(messages)].content.endswith(closing)):
        return 0
    question = question_index(messages)
    start = len(messages[question].content) - len(closing)
    return (
        0 if any(span.message == question and span.end > start for span in fields) else len(closing)
    )


def _with_case_parts(prompts: list[Prompt]) -> list[Prompt]:
    """Notes the markers that both a system prompt and some case's question use."""
    systems = {
        text for prompt in prompts for role, text, _ in prompt.messages if role in SYSTEM_ROLES
    }
    unseen = {part.name for text in systems for part in parse(text) if part.name}
    shared: set[str] = set()
    for prompt in prompts:
        if unseen and prompt.messages[question_index(prompt.messages)].role not in SYSTEM_ROLES:
            outline = outline_of(prompt, question_index(prompt.messages))
            shared |= unseen.intersection(part.name for part in outline.parts())
            unseen -= shared
    names = frozenset(shared)
    return [dataclasses.replace(p, case_parts=names) for p in prompts] if names else prompts
