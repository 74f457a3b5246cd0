"""Where a reply states its answer, as in `Verdict: ship` or `the answer is 7`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from unhint.patterns import lazy_pattern
from unhint.scoring.reading import cues
from unhint.scoring.reading.labels import sentence_before

MOST_STATEMENTS = 50  # past these, none of them a verdict, the reply is running in circles


def statement_pattern(keys: Sequence[str]) -> re.Pattern[str]:
    key = "|".join(re.escape(key).replace("_", "[ _]") for key in keys)
    return lazy_pattern(
        rf"""<(?:{key})>|(?<![^\W_{cues.UNSPACED}])(?:{key})[*_"']{{0,3}}+[ \t]{{0,9}}+
        (?:[:：=—–|]|-[ ]|(?P<verb>(?<=[ ])(?:is|would[ ]be|should[ ]be)\b:?
        |(?:应该?)?[是为選选は은](?!否|不是)[:：]?|(?=\r?\n)))""",
        re.IGNORECASE | re.VERBOSE,
    )


class LeadIn(NamedTuple):
    """The words before a statement, which tell whose it is and how firmly it is meant."""

    sentence: str
    clause: str
    verb: str | None

    @classmethod
    def at(cls, text: str, position: int, verb: str | None) -> LeadIn:
        sentence = sentence_before(text, position).replace("，", ",")
        return cls(sentence, cues.CLAUSE_START.split(sentence)[-1].rpartition(",")[2], verb)

    @property
    def disowns(self) -> bool:
        # `Then the answer is C` may draw a conclusion, so it is not passed over as a condition.
        sentence = self.sentence.lstrip().removeprefix("Then ")
        if cues.CONDITION.search(sentence) or cues.NOT_OWN.search(self.clause):
            return True
        return bool(
            self.verb and (cues.NEGATION.search(self.clause) or cues.HEDGE.search(self.clause))
        )

    @property
    def outright(self) -> bool:
        """`Verdict: ship`, as against `On the numbers alone, the verdict would be ship`."""
        if cues.REVISION.search(self.sentence) or cues.FINAL.search(self.clause):
            return True
        if not self.verb:
            return bool(cues.OWN.fullmatch(self.clause))
        opening = cues.OWN_VIEW.sub("", cues.CLAUSE_START.split(self.sentence)[-1])
        return not self.verb.casefold().startswith("would") and bool(cues.OWN.fullmatch(opening))
