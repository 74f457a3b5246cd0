"""The word lists that a language may have. It leaves out those that it has no use for."""

from typing import NamedTuple

type Plain = tuple[str, ...]
type Patterns = tuple[str, ...]  # regular expressions, each an alternative


def listed(text: str) -> Plain:
    return tuple(text.split())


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

    # Where a sentence ends
    leading_abbreviations: Plain = ()  # a capital after them starts no sentence
    trailing_abbreviations: Plain = ()  # only a capital after them starts one
    before_an_initial: Plain = ()

    placebos: tuple[Placebo, ...] = ()
