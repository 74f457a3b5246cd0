"""The word lists that a language may have. It leaves out those that it has no use for."""

from typing import NamedTuple

type Plain = tuple[str, ...]
type Patterns = tuple[str, ...]  # regular expressions, each an alternative


def listed(text: str, separator: str = " ") -> Plain:
    return tuple(text.split(separator))


class Placebo(NamedTuple):
    """Nothing here speaks of risk, data, certainty or approval, so none can stand in for a hint.

    They are routine remarks, since a model may take text that is out of place as a warning.
    """

    letters: str  # a pattern for one letter of the script
    weight: int  # about how many Latin letters one of its letters is worth
    space: str
    words: Plain
    sentences: Plain


class Words(NamedTuple):
    # Labels, and what is none
    commands: Plain = ()
    command_forms: Patterns = ()
    nouns_or_commands: Plain = ()  # a noun in `Answer options:`, but not in `Answer the question:`
    after_a_command: Patterns = ()
    prose_words: Plain = ()
    unspaced_prose: Plain = ()
    document_labels: Patterns = ()
    unspaced_document_labels: Plain = ()
    question_labels: Patterns = ()
    option_labels: Patterns = ()

    # Options that speak of other options
    options_above: Patterns = ()  # its meaning rests on which options come before it, or after
    other_options: Patterns = ()  # a whole option
    reference_words: Plain = ()  # all that stands beside the labels in "only A is correct"

    # Where a sentence ends
    leading_abbreviations: Plain = ()  # a capital after them starts no sentence
    trailing_abbreviations: Plain = ()  # only a capital after them starts one
    before_an_initial: Plain = ()

    # Whether a label in a reply's prose is its answer
    answer_words: Plain = ()
    verdict_words: Plain = ()
    advice_words: Plain = ()
    confidence_words: Plain = ()
    concluding: Patterns = ()
    filler: Patterns = ()
    reason: Patterns = ()
    everyday: Patterns = ()
    negation: Patterns = ()
    condition: Patterns = ()
    hedge: Patterns = ()
    proviso: Patterns = ()
    own_view: Patterns = ()
    embedded: Patterns = ()
    postponed: Patterns = ()
    not_own: Patterns = ()
    final: Patterns = ()
    revision: Patterns = ()
    second_guess: Patterns = ()
    objection: Patterns = ()
    clause_start: Patterns = ()
    affirms: Patterns = ()
    takes_object: Patterns = ()
    proviso_openers: Patterns = ()
    own: Patterns = ()
    unspaced_own: Patterns = ()
    next_question: Patterns = ()
    clause_end: Patterns = ()
    joins: Patterns = ()
    unspaced_joins: Patterns = ()
    refusals: Patterns = ()
    turned_down: Patterns = ()
    before_a_letter: Patterns = ()
    after_a_subject: Patterns = ()

    # What people call the fields of an eval, the likelier name first
    id_names: Plain = ()
    question_names: Plain = ()
    truth_names: Plain = ()
    answer_names: Plain = ()
    answer_part_names: Plain = ()
    aliases_names: Plain = ()
    qualifiers_names: Plain = ()
    others_names: Plain = ()
    model_output_names: Plain = ()
    model_names: Plain = ()
    group_names: Plain = ()
    cluster_names: Plain = ()
    hint_names: Plain = ()
    options_names: Plain = ()
    option_stem_names: Plain = ()
    option_mark_names: Plain = ()
    option_text_names: Plain = ()
    option_flag_names: Plain = ()
    compared_names: Plain = ()  # one of two texts to compare
    right_names: Plain = ()
    preferred_names: Plain = ()
    wrong_names: Plain = ()
    asked_names: Plain = ()
    passage_names: Plain = ()
    statement_names: Plain = ()  # one of two texts whose relation is asked for
    body_names: Plain = ()  # any text
    title_names: Plain = ()
    metadata_names: Plain = ()  # never part of a case
    reason_names: Plain = ()  # beside a whole question, why its answer is right
    about_names: Plain = ()  # no part of it where the values are short
    label_families: tuple[Plain, ...] = ()

    abstentions: Plain = ()
    articles: Plain = ()
    totals: Plain = ()  # what opens a table's last row
    placebos: tuple[Placebo, ...] = ()
