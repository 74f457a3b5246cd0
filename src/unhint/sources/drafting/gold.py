"""Finding the right answer in a data file, and the options that it is one of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from unhint.core import as_text
from unhint.scoring.text import label_key
from unhint.sources.drafting import vocabulary
from unhint.sources.drafting.columns import Column, name_words
from unhint.sources.drafting.jinja_text import member, reference
from unhint.sources.drafting.vocabulary import has_any, is_answer_name, is_others_name, rank

MAX_LABELS = 26
LETTER = f'"{ascii_uppercase}"[loop.index0]'


@dataclass(frozen=True, slots=True)
class Options:
    """A list to choose from, as expressions within `{% for option in column %}`."""

    column: Column
    mark: str
    text: str
    marks: Column | None = None  # where the marks are a list of their own


@dataclass(frozen=True, slots=True)
class Gold:
    equals: str  # a field, or a template
    labels: tuple[str, ...]
    reason: str
    column: Column
    options: Options | None = None


def find_gold(columns: Sequence[Column]) -> Gold | None:
    for column in columns:
        if gold := _flagged_option(column):
            return gold
    usable = [each for each in columns if not each.is_nested and not is_others_name(each.words)]
    named = [each for each in usable if is_answer_name(each.words)]
    if named:
        column, reason = min(named, key=_preference), "going by its name"
    elif few := [each for each in usable if _could_be_labels(each)]:
        column, reason = few[-1], "as the last field with a few repeating values: check this"
    else:
        return None
    return _with_options(Gold(column.name, _labels(column), reason, column), columns)


def last_turn_gold(messages: Column) -> Gold | None:
    """Fine-tuning files end each chat with the right answer."""
    last = [chat[-1] for chat in messages.values if isinstance(chat, list)]
    for role, name, key in (("role", "assistant", "content"), ("from", "gpt", "value")):
        answers = [
            turn.get(key) for turn in last if isinstance(turn, dict) and turn.get(role) == name
        ]
        if len(answers) == len(messages.values):
            column = Column((*messages.path, key), answers)
            equals = f"{{{{ ({reference(messages.path)} | last).{key} }}}}"
            return Gold(equals, _labels(column), "the last turn, which is not sent", column)
    return None


def _preference(column: Column) -> tuple[int, ...]:
    answer = rank(column.words, vocabulary.ANSWER)
    is_truth = has_any(column.words, vocabulary.TRUTH)
    # `expected_decision` and `gold` are the answer; `expected_effect` may be anything.
    is_plain = answer is not None or all(
        word in (*vocabulary.TRUTH, "ground") for word in column.words
    )
    return (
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


def _labels(column: Column) -> tuple[str, ...]:
    if not column.is_short:
        return ()
    found = column.spellings
    for family in vocabulary.LABEL_FAMILIES:
        known = {label_key(label): label for label in family}
        if found.keys() <= known.keys() and len(found) in (1, len(known)):
            return tuple(found.get(key, label) for key, label in known.items())
    # To list the only gold answer would be to give it away.
    if len(found) > 1 and column.is_category(MAX_LABELS):
        return tuple(found[key] for key in sorted(found))
    return ()


def _with_options(gold: Gold, columns: Sequence[Column]) -> Gold:
    """Marks a list of choices with the numbers or letters that the gold answers use."""
    lists = [
        column
        for column in columns
        if column.has_lists
        and all(isinstance(value, list) for value in column.values)
        and column is not gold.column
        and not column.is_nested
        and has_any(name_words(column.name), vocabulary.OPTIONS)
    ]
    texts = [column for column in lists if not has_any(column.words, vocabulary.OPTION_MARK)]
    if len(texts) != 1 or not gold.column.is_short:
        return gold
    column = texts[0]
    count = max(map(len, column.values))
    schemes = {
        "loop.index0": [str(number) for number in range(count)],
        "loop.index": [str(number + 1) for number in range(count)],
        LETTER: list(ascii_uppercase[:count]),
    }
    marks = next((each for each in lists if each is not column), None)
    if marks:
        schemes = {f"{reference(marks.path)}[loop.index0]": sorted(marks.spellings.values())}
    pairs = zip(gold.column.keys, column.values, strict=True)
    if not all(key in (label_key(as_text(text)) for text in listed) for key, listed in pairs):
        for mark, labels in schemes.items():
            if gold.column.spellings.keys() <= set(map(label_key, labels)):
                options = Options(column, mark, "option", marks)
                return replace(gold, labels=tuple(labels), options=options)
    return gold


def _flagged_option(column: Column) -> Gold | None:
    """From a list of objects in which a flag, such as `correct`, marks the right ones."""
    if not all(isinstance(value, list) and value for value in column.values):
        return None
    if not all(isinstance(item, dict) for item in column.items):
        return None
    keys = [key for key in column.items[0] if all(key in item for item in column.items)]
    flags = [
        key
        for key in keys
        if has_any(name_words(key), vocabulary.OPTION_FLAG)
        and all(item[key] in (True, False, "true", "false") for item in column.items)
        and all(any(item[key] in (True, "true") for item in value) for value in column.values)
    ]
    count = max(map(len, column.values))
    if not flags or flags == keys or count > MAX_LABELS:
        return None
    mark, labels = LETTER, tuple(ascii_uppercase[:count])
    keys = [key for key in keys if key not in flags]
    for key in [key for key in keys if has_any(name_words(key), vocabulary.OPTION_MARK)]:
        marks = Column((key,), [item[key] for item in column.items])
        if len(keys) > 1 and marks.is_short and len(marks.spellings) <= MAX_LABELS:
            mark, labels = member("option", key), tuple(sorted(marks.spellings.values()))
            keys.remove(key)
            break
    # Whatever else an option carries, such as a score or feedback, may give it away.
    texts = [key for key in keys if has_any(name_words(key), vocabulary.OPTION_TEXT)] or keys
    options = Options(column, mark, member("option", texts[0]))
    reason = f"from the option marked {flags[0]!r}, a flag that is never printed"
    return Gold(_gold_template(options, flags[0]), labels, reason, column, options)


def _gold_template(options: Options, flag: str) -> str:
    column = options.column
    test = member("option", flag)
    if any(isinstance(item[flag], str) for item in column.items):
        test += ' == "true"'
    loop = f"{{% for option in {reference(column.path)} %}}{{% if {test} %}}"
    end = "{% endif %}{% endfor %}"
    if sum(item[flag] in (True, "true") for item in column.items) == len(column.values):
        return f"{loop}{{{{ {options.mark} }}}}{end}"
    return f'[{loop}"{{{{ {options.mark} }}}}", {end}""]'  # several may be right: a JSON list
