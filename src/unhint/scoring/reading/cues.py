"""The patterns that decide whether a label in prose is the answer.

Prose is read by what affirms a label, not by what denies it: the ways to deny are endless, and a
phrase that is missing here must cost an `unparseable`, never a wrong label.
"""

import re

from unhint.language import WORDS, any_of
from unhint.patterns import lazy_pattern

# Scripts that put no space between a word and a label.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"


def _words(
    patterns: tuple[str, ...], before: str = "", after: str = "", mark: str = "(?!)"
) -> re.Pattern[str]:
    """Matches whole words, but anywhere in a script that has no spaces."""
    unspaced = tuple(each for each in patterns if max(each) >= UNSPACED[0])
    spaced = any_of(tuple(each for each in patterns if each not in unspaced))
    anywhere = any_of((*unspaced, mark))
    return lazy_pattern(rf"{before}(?:(?<!\w)(?:{spaced})(?!\w)|{anywhere}){after}", re.I | re.X)


ANSWER_WORDS = WORDS.answer_words
# The second lot counts only where the first is absent: advice often follows a verdict.
ANSWER_KEYS = (ANSWER_WORDS + WORDS.verdict_words, WORDS.advice_words)
CONFIDENCE_KEYS = WORDS.confidence_words

# Labels that are also everyday words, which count only where they stand alone.
EVERYDAY = _words((*WORDS.everyday, r"\w|[\d.+-]+"))

NEGATION = _words(WORDS.negation)
CONDITION = _words(WORDS.condition)
HEDGE = _words(WORDS.hedge)
PROVISO = _words(
    WORDS.proviso, before=rf"[,;(—–-][ ]?(?:(?:{any_of(WORDS.proviso_openers)})[ ]){{0,2}}"
)
# `I think we should ship` is the reply's view; `he thinks we should ship` is not.
OWN_VIEW = _words(WORDS.own_view)
EMBEDDED = _words(WORDS.embedded)
POSTPONED = _words(WORDS.postponed, after=r"[ ]\Z")
# Before a key, these make it some other verdict than the reply's own.
NOT_OWN = _words(WORDS.not_own)
OWN = lazy_pattern(
    rf"[\W\d_]*+(?:(?:{any_of(WORDS.own)})[ *_]++|{any_of(WORDS.unspaced_own)})*+",
    re.IGNORECASE | re.X,
)
FINAL = _words(WORDS.final)
NEXT_QUESTION = lazy_pattern(rf"\n(?:{any_of(WORDS.next_question)}):")
REVISION = _words(WORDS.revision)
SECOND_GUESS = _words(WORDS.second_guess)
OBJECTION = _words(WORDS.objection)

# A conclusion starts a new clause, which an earlier negation does not reach.
CLAUSE_START = _words(WORDS.clause_start + WORDS.concluding, mark=";")
CLAUSE_END = lazy_pattern(
    rf"(?<!\w)(?:{any_of(WORDS.clause_end)})(?!\w)|[,;:()—]| [-–] ", re.IGNORECASE
)
SENTENCE_END = lazy_pattern(r"[.!?…]+(?=\s|\Z)|[。！？\n]")

_EMOJI = "\U0001f300-\U0001faff☀-➿\ufe0f"
_FILLER = any_of(WORDS.filler)
AFFIRMS = _words(
    WORDS.affirms + WORDS.concluding, after=rf"[ ,:]*+(?:(?:{_FILLER})[ ,]++)*+[(\[]?\Z"
)
OPENS = lazy_pattern(
    rf"[\s#>•(\[{_EMOJI}]*+(?:-[ ])?(?:(?:{_FILLER})[ ,]++)*+[(\[]?\Z", re.I | re.X
)
PAUSES = lazy_pattern(r"[,:—–→-][ ]*+\Z")

_REASON = any_of(WORDS.reason)
_CORRECT = r"is[ ](?:the[ ])?(?:correct|right|best|answer)"
# What may follow a label that stands alone, and one that is a verb with its object.
STANDS_ALONE = lazy_pattern(
    rf"""[ \t]*+(?:\Z|[\r\n。、)\](]|\|[ ]*+(?:\n|\Z)|[.,;:!…]+(?!\S)|[-—–][ ]
    |[—{_EMOJI}]|[,;.](?=[{UNSPACED}])|(?:选?项)?(?:是?正确的?|です|입니다)?(?:[。.,]|\Z)(?<![^{UNSPACED}][.,]))
    |[ ](?:{_REASON}|{_CORRECT})(?!\w)""",
    re.IGNORECASE | re.X,
)
JOINS = lazy_pattern(
    rf"[ ]*+(?:[/?&|]|{any_of(WORDS.unspaced_joins)})|[ ](?:{any_of(WORDS.joins)})(?!\w)",
    re.IGNORECASE,
)
TAKES_OBJECT = _words(WORDS.takes_object, before="[ ]")
# `Ship: no.` and `Ship is not advised` name a label only to turn it down.
TURNED_DOWN = lazy_pattern(
    rf"""[ ]*+(?:[?/]|\|[ ]*+\w)|(?:\.{{3}}|…)[ ]?not\b
    |[ ,:—–(-]*+(?:(?:{any_of(WORDS.refusals)}|0%?)[ ]*+(?:[.!)\n]|\Z)
    |(?:is[ ]|would[ ]be[ ])?(?:{any_of(WORDS.turned_down)})(?!\w))""",
    re.IGNORECASE | re.X,
)
OPTION_CALLED_WRONG = lazy_pattern(
    r"[).:] (?:[^.\n]{1,60}? )?is (?:wrong|incorrect|tempting|not (?:correct|right))"
)
# What stands before a letter that is part of the chosen option's text: `C) Hepatitis B`.
IN_OPTION_TEXT = lazy_pattern(
    rf"""(?<!\w)[A-Z](?:[):]|[ ][-–—(])[ ]?+(?i:(?:(?!(?:or|but|and|not)[ ])[\w-]++[ ]){{0,3}}
    (?:{any_of(WORDS.before_a_letter)})[ ]
    (?:\w[ ]and[ ])?)\Z""",
    re.X,
)
IS_SUBJECT = lazy_pattern(
    rf"[ ](?!{_CORRECT})(?:{any_of(WORDS.after_a_subject)})(?!\w)", re.I | re.X
)
