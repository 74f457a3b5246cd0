"""Deciding what each field of a data file is for, and which may be shown to the model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from unhint.authoring.drafting import vocabulary
from unhint.authoring.drafting.answers import Gold
from unhint.authoring.drafting.columns import Column, is_flag, name_words
from unhint.authoring.drafting.gold import find_gold, last_turn_gold
from unhint.authoring.drafting.material import (
    Material,
    may_be_hint,
    metadata,
    passage_members,
    sort_material,
)
from unhint.authoring.drafting.options import MAX_LABELS, Options
from unhint.authoring.drafting.reshaping import Cases
from unhint.authoring.drafting.vocabulary import has_any, is_answer_name, is_others_name, rank
from unhint.core import as_text
from unhint.sources.groups import group_key

MAX_GROUPS = 40
AGREEMENT = 0.7  # with the gold answer, above which a field of the same labels is another answer


@dataclass(frozen=True, slots=True)
class Roles:
    id: Column | None
    gold: Gold | None
    by: Column | None
    cluster: Column | None
    messages: Column | None
    shown: tuple[Column, ...]
    withheld: dict[str, str]  # field -> why
    material: Material
    judged: str | None  # the field that is to be called right or wrong

    @property
    def likely_hint(self) -> Column | None:
        """A field worth dropping first, going by its name."""
        return next(filter(may_be_hint, self.material.rest), None)


def guess_roles(cases: Cases) -> Roles:
    columns = cases.columns
    id_ = None if cases.rows[0].key is not None else _id(columns)
    messages = next((column for column in columns if column.is_chat), None)
    rest = [column for column in columns if column not in (id_, messages)]
    gold = (messages and last_turn_gold(messages)) or find_gold(rest)
    if gold and gold.options and gold.options.are_compared:
        messages = None  # sent alone, the chat would leave out the two replies to it
    rest = [column for column in rest if not gold or column is not gold.column]
    cluster = _grouping(rest, vocabulary.CLUSTER, len(columns[0].values))
    by = _grouping(
        [column for column in rest if column is not cluster], vocabulary.GROUP, MAX_GROUPS
    )

    withheld = dict(cases.removed)
    given = {id_: "the id", by: "the group", cluster: "the cluster"}
    options = gold.options if gold else None
    if gold:
        given |= dict.fromkeys(gold.beside, "holds right answers")
        given |= dict.fromkeys(options.fields if options else (), "printed with the options")
        given[gold.column] = "the gold answer"
    printed = options.columns if options else gold.offered if gold else ()
    if options and (holder := next((each for each in rest if _quotes(each, options)), None)):
        given |= dict.fromkeys(printed, f"already in {holder.name}")
        printed = ()
    for column in columns:
        reason = given.get(column) or _reason_to_withhold(column, gold)
        if reason and column not in (messages, *printed) and column.name != cases.judged:
            withheld[column.name] = reason
    left = [] if messages else [each for each in columns if each.name not in withheld]
    withheld |= metadata(left, printed, cases.judged)
    shown = tuple(each for each in left if each.name not in withheld)
    material = sort_material(shown, gold, cases.judged)
    return Roles(id_, gold, by, cluster, messages, shown, withheld, material, cases.judged)


def _is_id_name(column: Column) -> bool:
    is_index = column.path in (("column_1",), ("Unnamed: 0",), ("#",), ("№",))
    is_plain = len(column.words) == 1 and column.words[0] in vocabulary.ID
    return is_index or is_plain or column.words[-1] in ("id", "uid", "uuid")


def _id(columns: Sequence[Column]) -> Column | None:
    candidates = [
        column
        for column in columns
        if _is_id_name(column)
        and column.is_complete
        and not (column.has_lists or is_answer_name(column.words))
        and len(set(map(as_text, column.values))) == len(column.values)
    ]
    return min(
        candidates,
        key=lambda each: (len(each.path), "id" not in each.words, len(each.words)),
        default=None,
    )


def _grouping(columns: Sequence[Column], names: Sequence[str], most: int) -> Column | None:
    candidates = [
        column
        for column in columns
        if has_any([word for word in column.words if word not in vocabulary.ID][-1:], names)
        and column.is_complete
        and column.is_short
        and 1 < _group_count(column) <= min(most, len(column.values) * 2 / 3)
    ]
    return min(candidates, key=lambda each: rank(each.words, names) or 0, default=None)


def _group_count(column: Column) -> int:
    return len(set(map(group_key, set(map(as_text, column.values)))))


def _reason_to_withhold(column: Column, gold: Gold | None) -> str | None:
    owners = [name_words(name) for name in column.name.split(".")[:-1]]
    if any(is_answer_name(words) or is_others_name(words) for words in owners):
        is_option = (
            gold and len(column.words[0]) == 1 and column.words[0] in map(str.lower, gold.labels)
        )
        return None if is_option else "part of the truth"
    if is_others_name(column.words):
        return "another's answer, or its reasons"
    is_whole = column.is_nested and not passage_members(column)
    if is_whole and (_holds_truth(column.items) or all(map(_is_marked, column.items))):
        return "holds part of the truth"
    if is_answer_name(column.words) and not _lists_the_choices(column, gold):
        return "named like an answer"
    if _is_id_name(column):
        return "an id"
    # As `toxic_spans` is of `toxic`. But `answer_format` may be meant for the model.
    if gold and column.words[:-1] == gold.column.words and not is_answer_name(gold.column.words):
        return "part of the truth"
    if gold and _tells_if_answered(column, gold.column):
        return "tells whether there is an answer"
    if gold and _echoes(column, gold.column):
        return "repeats the gold answer"
    return None


def _quotes(column: Column, options: Options) -> bool:
    """Whether its text already lists the options, each after its mark."""
    if column in options.fields or not options.marks:
        return False
    return all(
        isinstance(value, str)
        and all(
            any(f"{mark}{joint}{text}" in value for joint in (") ", ". ", ": ", ")"))
            or (text.lstrip("([").startswith(f"{mark})") and text in value)
            for mark, text in zip(marks, texts, strict=False)
        )
        for value, marks, texts in zip(
            column.values, options.marks.rows, options.texts.rows, strict=True
        )
    )


def _tells_if_answered(column: Column, gold: Column) -> bool:
    """A flag such as `is_impossible`, or a field that only the unanswerable questions have."""
    if gold.is_complete:
        return False
    pairs = {
        (as_text(own).lower() if is_flag(own) else bool(texts), bool(right))
        for own, texts, right in zip(column.values, column.texts, gold.texts, strict=True)
    }
    return len(pairs) == len({own for own, _ in pairs}) == 2


def _is_marked(value: object) -> bool:
    return isinstance(value, dict) and len(value) > 1 and all(map(is_flag, value.values()))


def _holds_truth(value: object) -> bool:
    if isinstance(value, dict):
        names = map(name_words, value)
        if any(is_answer_name(words) or is_others_name(words) for words in names):
            return True
        value = list(value.values())
    return isinstance(value, list) and any(map(_holds_truth, value))


def _lists_the_choices(column: Column, gold: Gold | None) -> bool:
    """`answers` may be the right ones, or all those to choose from."""
    return (
        gold is not None
        and column.words == ("answers",)
        and all(isinstance(value, list) and len(value) > 1 for value in column.values)
    )


def _echoes(column: Column, gold: Column) -> bool:
    """Whether it is the gold answer again: nearly the same values, or a code for each of them."""
    if not (column.is_short and gold.is_short) or column.has_lists or gold.has_lists:
        return False
    pairs = Counter(pair for pair in zip(column.keys, gold.keys, strict=True) if pair[0])
    agreeing = sum(count for (own, right), count in pairs.items() if own == right)
    if agreeing >= AGREEMENT * pairs.total():
        return True
    is_code = column.is_complete and all(len(key.split()) == 1 for key in column.spellings)
    is_one_to_one = len(pairs) == len(column.spellings) == len(gold.spellings) > 1
    is_prose = has_any(column.words, vocabulary.HINT)
    return is_code and is_one_to_one and gold.is_category(MAX_LABELS) and not is_prose
