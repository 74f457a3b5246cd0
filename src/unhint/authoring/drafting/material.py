"""Which of the fields that could be shown are the task's material, and which only describe it."""

from collections.abc import Sequence
from typing import NamedTuple

from unhint.authoring.drafting import vocabulary
from unhint.authoring.drafting.answers import Gold
from unhint.authoring.drafting.columns import Column, name_words
from unhint.authoring.drafting.options import NUMBERED_NAME
from unhint.authoring.drafting.vocabulary import has_any, is_answer_name, is_others_name


class Material(NamedTuple):
    options: tuple[Column, ...]  # those that the suite's key can name
    needs: tuple[Column, ...]
    evidence: tuple[Column, ...]  # besides `needs`
    rest: tuple[Column, ...]


class _Parts(NamedTuple):
    asked: list[Column]
    passages: list[Column]
    related: list[Column]  # texts such as a premise and its hypothesis

    @property
    def all(self) -> list[Column]:
        return [*self.asked, *self.passages, *self.related]


def passage_members(column: Column) -> list[str]:
    """Of a list of objects, the title and the text. The rest marks or scores the passages."""
    if not (column.has_lists and all(isinstance(item, dict) for item in column.items)):
        return []
    texts = [
        key
        for key in column.items[0]
        if all(isinstance(item.get(key), str) for item in column.items)
        and not (is_answer_name(name_words(key)) or is_others_name(name_words(key)))
    ]
    titles = [key for key in texts if name_words(key)[-1] in vocabulary.TITLE]
    bodies = [key for key in texts if name_words(key)[-1] in vocabulary.BODY + vocabulary.PASSAGE]
    is_passages = titles or has_any(column.words, vocabulary.PASSAGE)
    is_marked = any(isinstance(value, bool) for value in column.items[0].values())
    return [*titles, *bodies] if bodies and (is_passages or is_marked) else []


def may_be_hint(column: Column) -> bool:
    return has_any(column.words, vocabulary.HINT) or column.words[-1] == "answer"


def metadata(
    columns: Sequence[Column], options: Sequence[Column], judged: str | None
) -> dict[str, str]:
    """The fields to leave out, each with its reason."""
    columns = [each for each in columns if each not in options and each.name != judged]
    found = {
        each.name: "metadata"
        for each in columns
        if has_any(name_words(each.name), vocabulary.METADATA)
    }
    columns = [each for each in columns if each.name not in found]
    parts = _parts(columns)
    texts = parts.all
    if not (texts or options):
        return {}  # with no question or passage, any field may be the material
    # A question alone may be about the codes beside it. With passages or options it is whole.
    is_whole = bool(
        (texts and (options or judged))
        or (parts.asked and parts.passages)
        or parts.related[1:]
        or not all(each.is_short for each in options)
    )
    for column in columns:
        if whole := next((each for each in texts if _is_part_of(column, each)), None):
            found[column.name] = f"already in {whole.name}"
        elif column not in texts and _describes(column, texts, is_whole):
            found[column.name] = "metadata"
    return found


def _describes(column: Column, texts: Sequence[Column], is_whole: bool) -> bool:
    name = column.words[-1].rstrip("0123456789")
    if has_any(column.words, vocabulary.HINT):
        return False
    repeats = column.is_category(len(column.values))
    if repeats and name in vocabulary.GROUP:
        return True
    if column.is_figures:
        return is_whole and (name in vocabulary.ABOUT or name.endswith(vocabulary.ID))
    is_about_a_text = any(column.words[:-1] == each.words for each in texts)
    is_code = column.is_terse and (is_about_a_text or not _is_quoted(column, texts))
    is_reason = "_".join(column.words) in vocabulary.REASON
    is_answers = column.has_lists and name in vocabulary.ANSWER
    is_aside = is_whole and (is_code or is_reason or is_answers)
    return is_aside or (repeats and name in vocabulary.ABOUT)


def sort_material(shown: Sequence[Column], gold: Gold | None, judged: str | None) -> Material:
    offered = (gold.options.columns if gold.options else gold.offered) if gold else ()
    columns = [each for each in shown if each not in offered]
    parts = _parts([each for each in columns if each.name != judged])
    plain = [each for each in columns if not has_any(each.words, vocabulary.HINT)]
    known = [each for each in columns if each in parts.all or each.name == judged]
    known = plain if len(plain) == 1 else known
    # An audit calls whatever else carries a hint, and a field of unknown use may well be needed.
    if not all(may_be_hint(each) for each in columns if each not in known):
        known = []

    are_compared = bool(gold and gold.options and gold.options.are_compared)
    needs: list[Column] = []
    if parts.related and not offered:
        needs = [*parts.related, *(each for each in parts.passages if not _is_title(each))]
    elif any(each.is_nested and min(map(len, each.present)) > 1 for each in parts.passages):
        needs = parts.asked
    elif (offered and not are_compared and len(known) == 1) or (judged and not parts.passages):
        # A question can often be guessed from its one passage, or from two replies to it. And
        # what a passage says may be known without it.
        needs = [each for each in known if each.name != judged]
    # Options alone are not listed where that would make hints of the fields of unknown use.
    listed = [
        each for each in shown if each in known or (each in offered and (known or not columns))
    ]
    return Material(
        offered if gold and _can_be_named(gold, shown) else (),
        tuple(each for each in known if each in needs),
        tuple(each for each in listed if each not in needs),
        tuple(each for each in columns if each not in known),
    )


def _can_be_named(gold: Gold, shown: Sequence[Column]) -> bool:
    """`options` pairs the printed texts with the labels in order. Lettered ones need no key."""
    if not (options := gold.options):
        return not (gold.labels or gold.questions or any(each.is_nested for each in gold.offered))
    rows = options.marks.rows if options.marks else ()
    in_order = all(tuple(row) == gold.labels[: len(row)] for row in rows)
    return in_order and options.columns[0] in shown and not options.texts.is_cut


def _parts(columns: Sequence[Column]) -> _Parts:
    stems = [_numbered_stem(each) for each in columns]
    related = [
        each
        for each, stem in zip(columns, stems, strict=True)
        if _noun(each) in vocabulary.STATEMENT
        or (stem in vocabulary.BODY + vocabulary.ASKED and stems.count(stem) == 2)
    ]
    rest = [each for each in columns if each not in related]
    asked = [each for each in rest if _noun(each) in vocabulary.ASKED]
    passages = [
        each
        for each in rest
        if each not in asked
        and (_noun(each) in vocabulary.PASSAGE + vocabulary.BODY or passage_members(each))
    ]
    titles = [each for each in rest if _is_title(each)] if passages else []
    return _Parts(asked, [*passages, *titles], related)


def _noun(column: Column) -> str:
    """`question` for `question_text`, but `type` for `question_type`."""
    words = name_words(column.name)
    return next((word for word in reversed(words) if word not in vocabulary.BODY), words[-1])


def _numbered_stem(column: Column) -> str | None:
    name = NUMBERED_NAME.fullmatch("_".join(column.words))
    return name[1] if name else None


def _is_title(column: Column) -> bool:
    return column.words[-1] in vocabulary.TITLE


def _is_part_of(column: Column, whole: Column) -> bool:
    """As `ctx_a` is of `ctx`. Two copies of a text would cover for each other in an audit."""
    return _numbered_stem(column) == "_".join(whole.words) and _is_quoted(column, [whole])


def _is_quoted(column: Column, texts: Sequence[Column]) -> bool:
    """Whether each case's text holds it, as it does a word that is asked about."""
    return all(
        value is None
        or (
            isinstance(value, str)
            and any(value.casefold() in str(each.values[at]).casefold() for each in texts)
        )
        for at, value in enumerate(column.values)
    )
