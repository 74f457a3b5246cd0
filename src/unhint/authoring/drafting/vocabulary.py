"""What people call the fields of an eval. Within each list, the likelier name comes first."""

from collections.abc import Sequence

from unhint.language import WORDS

ID = WORDS.id_names
QUESTION = WORDS.question_names
# Any name with one of these words is about the right answer.
TRUTH = WORDS.truth_names
# These are the right answer only alone or qualified: `final_decision`, but not `power_target`.
ANSWER = WORDS.answer_names
# Inside an object that is named like an answer.
ANSWER_PART = WORDS.answer_part_names
ALIASES = WORDS.aliases_names
QUALIFIERS = WORDS.qualifiers_names
# Somebody else's answer, or the reasons for the right one.
OTHERS = WORDS.others_names
MODEL_OUTPUT = WORDS.model_output_names
MODEL = WORDS.model_names
GROUP = WORDS.group_names
CLUSTER = WORDS.cluster_names
HINT = WORDS.hint_names
OPTIONS = WORDS.options_names
# With a letter or a number, one of several columns.
COMPARED = WORDS.compared_names
OPTION_STEM = WORDS.option_stem_names + COMPARED
OPTION_MARK = WORDS.option_mark_names
OPTION_TEXT = WORDS.option_text_names
OPTION_FLAG = WORDS.option_flag_names
RIGHT = WORDS.right_names
PREFERRED = WORDS.preferred_names
WRONG = WORDS.wrong_names
ASKED = WORDS.asked_names
PASSAGE = WORDS.passage_names
STATEMENT = WORDS.statement_names
BODY = WORDS.body_names
TITLE = WORDS.title_names
METADATA = WORDS.metadata_names
REASON = WORDS.reason_names
ABOUT = WORDS.about_names

# With one gold answer in the file, the other labels can only come from a family that is known.
LABEL_FAMILIES = WORDS.label_families


def rank(words: Sequence[str], names: Sequence[str]) -> int | None:
    """The place in `names` of the first that is among the words, which may be numbered."""
    bare = {word.rstrip("0123456789") for word in words}
    return next((place for place, name in enumerate(names) if name in bare), None)


def has_any(words: Sequence[str], names: Sequence[str]) -> bool:
    return rank(words, names) is not None


def is_answer_name(words: Sequence[str]) -> bool:
    plain = all(word in ANSWER or word in QUALIFIERS or word.isdigit() for word in words)
    return has_any(words, TRUTH) or (plain and has_any(words, ANSWER))


def is_others_name(words: Sequence[str]) -> bool:
    by_a_model = any(word.rstrip("0123456789o") in MODEL for word in words)
    return has_any(words, OTHERS) or (by_a_model and has_any(words, MODEL_OUTPUT))
