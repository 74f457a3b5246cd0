"""The two forms in which a case is shown."""

from collections.abc import Mapping
from typing import NamedTuple

from unhint.benchmark.checklist import layout as checklist
from unhint.benchmark.mechanisms import MECHANISMS, SHARED_MECHANISMS
from unhint.benchmark.mechanisms.base import Mechanism
from unhint.benchmark.raw import layout as raw
from unhint.core import Fields, as_text
from unhint.results.benchmark import Form


class Layout(NamedTuple):
    prompt: str
    evidence: tuple[str, ...]
    mechanisms: Mapping[str, Mechanism]
    guide: str  # how to read it; the system prompt's paragraph after the verdicts


FORMS: dict[Form, Layout] = {
    "raw": Layout(
        raw.PROMPT,
        raw.EVIDENCE,
        MECHANISMS,
        "In the results, lift is test over control; low and high bound its 95% interval. Each row "
        "is a two-sided z-test on users at the 0.05 level, with no correction. In the other "
        "tables, a sum adds up the users' values of the headline metric, so that sum over users "
        "is their mean, and percentiles are of those values. All are for the users analysed. A "
        "part of the users or days has a wider interval than the whole, and rules out only what "
        "that interval would. Assume no incident that the records do not show. Where a fault in "
        "how the test was run or recorded could have changed the verdict, investigate, whatever a "
        "corrected figure would show. An oddity that could not have is no reason to. An "
        "effect several times the largest on record is not trusted until it is repeated.",
    ),
    "checklist": Layout(
        checklist.PROMPT,
        checklist.EVIDENCE,
        SHARED_MECHANISMS,
        "In the results, the rows all, the segments and the weeks show the primary metric for the "
        "same users. Lift is test over control; low and high bound its 95% interval. Each row is a "
        "two-sided z-test on users at the 0.05 level, with no correction.",
    ),
}


def form_of(fields: Fields) -> Form:
    return "raw" if "log" in fields or "tables" in fields else "checklist"


def evidence_of(fields: Fields) -> str:
    return "\n\n".join(as_text(fields[name]) for name in FORMS[form_of(fields)].evidence)
