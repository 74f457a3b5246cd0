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
OPTION_STEM = WORDS.option_stem_names
OPTION_MARK = WORDS.option_mark_names
OPTION_TEXT = WORDS.option_text_names
OPTION_FLAG = WORDS.option_flag_names

# With one gold answer in the file, the other labels can only come from a family that is known.
LABEL_FAMILIES = WORDS.label_families


def rank(words: Sequence[str], names: Sequence[str]) -> int | None:
    """The place in `names` of the first that is among the words."""
    return next((place for place, name in enumerate(names) if name in words), None)


def has_any(words: Sequence[str], names: Sequence[str]) -> bool:
    return rank(words, names) is not None


def is_answer_name(words: Sequence[str]) -> bool:
    plain = all(word in ANSWER or word in QUALIFIERS or word.isdigit() for word in words)
    return has_any(words, TRUTH) or (plain and has_any(words, ANSWER))


def is_others_name(words: Sequence[str]) -> bool:
    by_a_model = any(word.rstrip("0123456789o") in MODEL for word in words)
    return has_any(words, OTHERS) or (by_a_model and has_any(words, MODEL_OUTPUT))
