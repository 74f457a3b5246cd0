"""What people call the fields of an eval. Within each list, the likelier name comes first."""

from collections.abc import Sequence


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


ID = _names("id uid uuid qid idx index key ид номер")
QUESTION = _names("question prompt input text query problem sentence context вопрос текст")
# Any name with one of these words is about the right answer.
TRUTH = _names("gold golden truth groundtruth gt expected ideal correct эталон правильный")
# These are the right answer only alone or qualified: `final_decision`, but not `power_target`.
ANSWER = _names(
    "label answer target decision verdict class reference output completion response "
    "labels answers targets outcome ответ метка вердикт решение класс"
)
# Inside an object that is named like an answer.
ANSWER_PART = _names("text value texts values")
ALIASES = _names("aliases alternatives synonyms")
QUALIFIERS = _names(
    "final true right best key idx index id letter text name num str matching behavior верный"
)
# Somebody else's answer, or the reasons for the right one.
OTHERS = _names(
    "pred preds predicted prediction predictions annotator annotators annotation annotations "
    "rater raters votes judge judgement judgment grade incorrect wrong rationale explanation "
    "justification solution обоснование объяснение"
)
MODEL_OUTPUT = _names("answer label output response verdict score")
MODEL = _names("model llm gpt claude human baseline")
GROUP = _names(
    "kind group category mechanism type subset subject topic task reasons domain difficulty split "
    "тип вид группа категория"
)
CLUSTER = _names("cluster template шаблон")
HINT = _names("hint note notes comment подсказка заметки примечание")
OPTIONS = _names("choices options answers endings candidates targets варианты")
# With a letter or a number, one of several columns.
OPTION_STEM = _names(
    "option opt op choice answer ans ending sol solution candidate output response вариант"
)
OPTION_MARK = _names("choice letter letters label labels key keys id ids")
OPTION_TEXT = _names("text content option answer value текст")
OPTION_FLAG = _names("correct gold right true answer label labels score scores правильный верный")

# With one gold answer in the file, the other labels can only come from a family that is known.
LABEL_FAMILIES = (
    ("yes", "no"),
    ("true", "false"),
    ("да", "нет"),
    ("yes", "no", "maybe"),
    ("ship", "no_ship", "investigate"),
    ("ship", "do_not_ship", "investigate"),
)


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
