"""What the benchmark knows of a case, in our layout or in AB Factory's."""

from collections.abc import Mapping
from typing import NamedTuple

from unhint.benchmark import factory
from unhint.benchmark.analyst import assess
from unhint.benchmark.forms import FORMS, evidence_of, form_of
from unhint.benchmark.mechanisms import MECHANISMS
from unhint.benchmark.readout import VERDICTS, Verdict
from unhint.core import Fields, as_text
from unhint.errors import InputError
from unhint.results.benchmark import Form

REQUIRED = ("mechanism", "role", "pair", "twin", "probe", "verdict", "title")


class BenchCase(NamedTuple):
    id: str
    mechanism: str
    verdict: Verdict
    naive: Verdict
    title: str
    notes: str
    pair: str  # its cluster
    role: str = "plain"
    twin: str | None = None
    probe: bool = False
    reference: Verdict | None = None  # None where the analyst cannot read the layout
    form: Form | None = None  # None for AB Factory's
    difficulty: str | None = None

    @property
    def family(self) -> str:
        return MECHANISMS[self.mechanism].family if self.mechanism in MECHANISMS else "Other"


def describe_all(cases: Mapping[str, Fields], source: object) -> dict[str, BenchCase]:
    described = {}
    for id_, fields in cases.items():
        try:
            described[id_] = _describe(id_, fields)
        except InputError as error:
            raise InputError(f"{source}, case {id_}: {error}") from None
    return described


def _describe(id_: str, fields: Fields) -> BenchCase:
    if factory.is_factory_case(fields):
        contract = fields["contract"]
        title, notes = as_text(contract.get("title")), as_text(contract.get("notes"))
        naive = factory.naive_verdict(fields)
        return BenchCase(
            id_, factory.mechanism(fields), fields["verdict"], naive, title, notes, id_
        )
    form = form_of(fields)
    if lacking := [name for name in (*REQUIRED, *FORMS[form].evidence) if name not in fields]:
        raise InputError(
            f"lacks the field {lacking[0]!r}, which every case of the benchmark has; "
            "`unhint bench generate` writes such cases"
        )
    if fields["verdict"] not in VERDICTS:
        raise InputError(f"the verdict {fields['verdict']!r} is not one of {', '.join(VERDICTS)}")
    headline, review = assess(evidence_of(fields))
    return BenchCase(
        id=id_,
        mechanism=as_text(fields["mechanism"]),
        verdict=fields["verdict"],
        naive=headline.naive,
        title=as_text(fields["title"]),
        notes=as_text(fields.get("notes")),
        pair=as_text(fields["pair"]) or id_,
        role=as_text(fields["role"]),
        twin=as_text(fields["twin"]) or None,
        probe=as_text(fields["probe"]).lower() == "true",
        reference=review.verdict,
        form=form,
        difficulty=as_text(fields.get("difficulty")) or None,
    )
