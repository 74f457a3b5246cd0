"""What one case's prompt shows, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from unhint.benchmark import factory
from unhint.benchmark.analyst import assess
from unhint.benchmark.cases import BenchCase
from unhint.benchmark.checklist import arithmetic as readout_arithmetic
from unhint.benchmark.checklist.layout import read_readout, write_readout
from unhint.benchmark.forms import FORMS, evidence_of
from unhint.benchmark.raw import arithmetic as records_arithmetic
from unhint.benchmark.raw.layout import read_records
from unhint.benchmark.raw.phrases import ODD, WORDS
from unhint.benchmark.raw.records import Records
from unhint.benchmark.raw.writer import FEWEST_DECOYS, digest
from unhint.core import Fields
from unhint.errors import InputError
from unhint.sources.suite import Case


@dataclass
class Reading:
    texts: dict[str, str]  # everything that a trap and its twin must share
    arithmetic: list[str]
    analyst: list[str] = field(default_factory=list)
    records: list[str] = field(default_factory=list)  # faults that only the raw form can have


def read_case(case: Case, described: BenchCase) -> Reading:
    if described.form is None:
        texts = {"contract.title": described.title, "contract.notes": described.notes}
        return Reading(
            texts | factory.boilerplate(case.fields),
            list(factory.arithmetic_faults(case.fields)),
            ["the table has no deviations, so no interval or p-value can be recomputed"],
        )
    messages = case.prompt.messages
    shown: dict[str, str] = defaultdict(str)
    for span in case.prompt.fields:
        shown[span.name] += messages[span.message].content[span.start : span.end]
    verdict, flaws = assess(messages[-1].content)[1]
    evidence = {name: shown.pop(name, "") for name in FORMS[described.form].evidence}
    if described.form == "raw":
        reading = _of_records(evidence, case.fields, described)
    else:
        reading = _of_readout(evidence, messages[-1].content)
    reading.texts = dict(shown) | reading.texts
    if verdict != described.verdict:
        reading.analyst.append(f"the data call for {verdict}, not {described.verdict}")
    elif flaws != ((described.mechanism,) if described.role == "trap" else ()):
        seen = ", ".join(flaws) or "no flaw"
        reading.analyst.append(f"this {described.mechanism} {described.role} shows {seen}")
    return reading


def _of_readout(evidence: Mapping[str, str], prompt: str) -> Reading:
    readout = read_readout(prompt)
    facts = readout.facts
    names = (facts.primary, facts.guardrail, facts.goal, *facts.segments, facts.supply)
    return Reading(
        {"boilerplate": " ".join(names)},
        list(readout_arithmetic.arithmetic_faults(readout)),
        [
            f"{name} is not in the form that every case shares"
            for name, text in write_readout(readout).items()
            if evidence[name].count("\n") != text.count("\n")
        ],
    )


def _of_records(evidence: Mapping[str, str], fields: Fields, described: BenchCase) -> Reading:
    records = read_records(evidence_of(evidence))
    try:
        arithmetic = list(records_arithmetic.arithmetic_faults(records))
    except ArithmeticError, ValueError:
        raise InputError("shows impossible figures, such as a table with no users") from None
    words = sorted(
        f"{each.kind} {value}"
        for same in records.statements.values()
        for each in same
        for name, value in {"": "", **each.values}.items()
        if name in WORDS - {"version"} or not name
    )
    faults = list(_decoy_faults(records, fields, described))
    faults += [f"{sentence!r} is in no wording of the generator's" for sentence in records.unread]
    if digest(evidence) != fields.get("digest"):
        faults.append("its records are not those that were generated")
    return Reading({"wording": " ".join(words)}, arithmetic, records=faults)


def _decoy_faults(records: Records, fields: Fields, described: BenchCase) -> Iterator[str]:
    found = {name for name, kinds in ODD.items() if all(kind in records for kind in kinds)}
    if described.role == "trap":
        found.discard(described.mechanism)
    if (listed := fields.get("decoys")) != sorted(found):
        yield f"its decoys are given as {listed}, but it shows {sorted(found)}"
    elif len(found) < FEWEST_DECOYS:
        yield f"has fewer than {FEWEST_DECOYS} decoys"
