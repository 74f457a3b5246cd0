"""Finding the right answer in a data file, and which of the options it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from unhint.authoring.drafting import vocabulary
from unhint.authoring.drafting.answers import Gold, answer_in, bare_mark, stated_answer
from unhint.authoring.drafting.columns import Column, name_words
from unhint.authoring.drafting.jinja_text import reference
from unhint.authoring.drafting.options import Options, PerOption, find_options, is_offered
from unhint.authoring.drafting.vocabulary import has_any, is_answer_name, is_others_name, rank
from unhint.core import as_text
from unhint.scoring.text import label_key

MAX_VERDICTS = 5


def find_gold(columns: Sequence[Column]) -> Gold | None:
    offers = [(options, _named_beside(options, columns)) for options in find_options(columns)]
    # Flags on something else, such as passages, give way to a field that is named as the answer.
    flagged = [
        (options, options.flags)
        for options, golds in offers
        if options.flags and (options.flags.column or is_offered(options.columns[0]) or not golds)
    ]
    if flagged:
        # Of several sets, the one with a single right answer to each question.
        gold = _flagged(*min(flagged, key=lambda each: max(map(sum, each[1].rows))))
        return replace(gold, beside=tuple(each for own, _ in flagged for each in own.fields))
    fallback = next(_named(columns), None) or _repeating(columns)
    for options, golds in offers:
        # With no other field named so, `answers` holds the right ones and is no list of options.
        if options.flags or not fallback or (fallback.column in options.fields and not golds):
            continue
        golds = golds or [fallback]
        if pointing := next(filter(None, (_pointing(gold, options) for gold in golds)), None):
            return pointing
        if naming := _naming(golds[0], options):
            return naming
        gold = replace(golds[0], offered=options.columns)
        if _is_text_of(gold, options):
            # To list only the options that are ever right would rule out the others.
            offered = {label_key(text) for row in options.texts.rows for text in row}
            return gold if offered <= set(map(label_key, gold.labels)) else replace(gold, labels=())
        if fallback.column not in options.fields:
            question = (
                f"Which of {options.columns[0].name} does {gold.column.name} mean? Not every "
                "value is an option's text, letter or number."
            )
            fallback = replace(gold, questions=(*gold.questions, question))
    return fallback


def last_turn_gold(messages: Column) -> Gold | None:
    """Fine-tuning files end each chat with the right answer."""
    last = [chat[-1] for chat in messages.values if isinstance(chat, list)]
    for role, name, key in (("role", "assistant", "content"), ("from", "gpt", "value")):
        answers = [
            turn.get(key) for turn in last if isinstance(turn, dict) and turn.get(role) == name
        ]
        if len(answers) == len(messages.values):
            column = Column((*messages.path, key), answers)
            turn = f"({reference(messages.path)} | last).{key}"
            return stated_answer(column, turn, "the last turn, which is not sent")
    return None


def _named(columns: Sequence[Column]) -> Iterator[Gold]:
    usable = [each for each in columns if not is_others_name(each.words)]
    for column in sorted(filter(_is_answer, usable), key=_preference):
        if gold := answer_in(column, usable, "going by its name"):
            yield gold


def _named_beside(options: Options, columns: Sequence[Column]) -> list[Gold]:
    return list(_named([column for column in columns if column not in options.fields]))


def _repeating(columns: Sequence[Column]) -> Gold | None:
    few = [each for each in columns if _could_be_labels(each) and not is_others_name(each.words)]
    reason = "as the last field with a few repeating values: check this"
    return answer_in(few[-1], (), reason) if few else None


def _is_answer(column: Column) -> bool:
    """Also `answers.text` and `answer.value`."""
    owner = name_words(["", *column.name.split(".")][-2])
    is_inside = is_answer_name(owner) and "_".join(column.words) in vocabulary.ANSWER_PART
    return is_inside or is_answer_name(column.words)


def _preference(column: Column) -> tuple[int, ...]:
    answer = rank(column.words, vocabulary.ANSWER)
    is_truth = has_any(column.words, vocabulary.TRUTH)
    # `expected_decision` and `gold` are the answer; `expected_effect` may be anything.
    is_plain = answer is not None or all(
        word in (*vocabulary.TRUTH, *vocabulary.ANSWER_PART, "ground") for word in column.words
    )
    return (
        column.is_nested,
        not is_plain,
        not column.is_short,
        column.has_lists,
        not is_truth,
        all(text.isdigit() for text in map(as_text, column.items)),
        answer or 0,
    )


def _could_be_labels(column: Column) -> bool:
    is_bookkeeping = has_any(column.words, vocabulary.GROUP + vocabulary.CLUSTER)
    return (
        column.is_complete
        and column.is_category(10)
        and len(column.spellings) > 1
        and all(len(key.split()) <= 3 for key in column.spellings)
        and not (column.has_lists or is_bookkeeping)
    )


def _flagged(options: Options, flags: PerOption[bool]) -> Gold:
    marks = options.marks or options.lettered()
    options = replace(options, marks=marks)
    loop = f"{{% for option in {options.loop} %}}{{% if {flags.expression} %}}"
    mark, end = f"{{{{ {marks.expression} }}}}", "{% endif %}{% endfor %}"
    several = max(map(sum, flags.rows)) > 1
    equals = f'[{loop}"{mark}", {end}""]' if several else loop + mark + end  # a JSON list, or one
    reason = "as the option that is marked right; the marks are never printed"
    return Gold(equals, options.labels, reason, flags.column or options.columns[0], options)


def _pointing(gold: Gold, options: Options) -> Gold | None:
    """Prints the options under the letters or numbers that the gold answers use."""
    schemes = {
        "the option's own mark": options.marks,
        "counted from 0": options.numbered(0),
        "counted from 1": options.numbered(1),
        "the option's letter": options.lettered(),
    }
    fitting = {name: marks for name, marks in schemes.items() if marks and _is_among(gold, marks)}
    if not fitting:
        return None
    (name, marks), *others = fitting.items()
    field, doubts = gold.column.name, []
    if _is_text_of(gold, options):
        if marks is not options.marks:
            question = (
                f"Is {field} the right option's text, or its place? Every value fits both. "
                "The suite takes it for the text."
            )
            return replace(gold, offered=options.columns, questions=(*gold.questions, question))
    elif others and marks is not options.marks:
        change = "number the options in the prompt" if options.columns[1:] else "write loop.index"
        doubts.append(
            f"Does {field} count the options from 0 or from 1? Every value fits both. The suite "
            f"counts from 0; to count from 1, {change} and add 1 to each label."
        )
    options = replace(options, marks=marks)
    return replace(
        gold.with_labels(options.labels),
        reason=f"{gold.reason}, and is {name}",
        options=options,
        questions=(*gold.questions, *doubts),
    )


def _naming(gold: Gold, options: Options) -> Gold | None:
    """Verdicts on a pair such as `model_a` or `A>B`, perhaps beside `tie`."""
    if not (options.are_compared and options.marks):
        return None
    spellings, names = [*gold.column.spellings.values()], []
    for mark in options.labels:
        naming = [each for each in spellings if _mark_in(each) == mark.lower()]
        if len(naming) != 1 or len(spellings) > MAX_VERDICTS:
            return None
        names += naming
    options = replace(options, marks=replace(options.marks, rows=[names] * len(options.marks.rows)))
    labels = tuple(dict.fromkeys([*names, *spellings]))
    return replace(gold.with_labels(labels), options=options)


def _mark_in(verdict: str) -> str | None:
    better = verdict.partition(">")[0]
    marks = [word for word in name_words(better) if len(word) == 1]
    return marks[0] if len(marks) == 1 else None


def _is_text_of(gold: Gold, options: Options) -> bool:
    return _is_among(gold, options.texts)


def _is_among(gold: Gold, offered: PerOption[str]) -> bool:
    return all(
        {label_key(bare_mark(answer)) for answer in answers}
        <= {label_key(bare_mark(each)) for each in row}
        for answers, row in zip(gold.column.texts, offered.rows, strict=True)
    )
