"""Whether a set of cases is fit to be a benchmark. Only what the prompts show is read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from unhint.benchmark import factory
from unhint.benchmark.analyst import review
from unhint.benchmark.arithmetic import arithmetic_faults
from unhint.benchmark.baselines import named_risk
from unhint.benchmark.cases import BenchCase, describe_all
from unhint.benchmark.layout import EVIDENCE, read_readout, write_readout
from unhint.benchmark.mechanisms import MECHANISMS
from unhint.benchmark.readout import VERDICTS
from unhint.errors import InputError
from unhint.results.benchmark import Check, CheckResult, TextAccuracy
from unhint.scanning.suspects import field_accuracy
from unhint.sources.suite import Case, Suite

MARGIN = 0.05
SMALLEST_SHARE = 0.15
EXAMPLES = 5


@dataclass
class _Reading:
    """What one case's prompt shows, and what is wrong with it."""

    texts: dict[str, str]  # everything in it that is not evidence
    arithmetic: list[str]
    analyst: list[str] = field(default_factory=list)


def check_suite(suite: Suite) -> CheckResult:
    cases = describe_all({case.id: case.fields for case in suite.cases}, suite.path)
    readings = {case.id: _read(case, cases[case.id], suite) for case in suite.cases}
    shares = Counter(case.verdict for case in cases.values())
    majority = max(shares.values()) / len(cases)
    fields = _text_accuracies(cases, readings, majority)
    checks = (
        _check(
            "arithmetic",
            "Every lift, interval and p-value follows from the figures, and the parts add up.",
            "Some figures do not follow from the others.",
            _by_case((id_, reading.arithmetic) for id_, reading in readings.items()),
        ),
        _check(
            "reference analyst",
            "The shown data alone give every verdict, with one flaw in a trap and none in a twin.",
            "Some verdicts do not follow from the data shown.",
            _by_case((id_, reading.analyst) for id_, reading in readings.items()),
        ),
        _check(
            "text",
            "No title, note or boilerplate names a risk, or beats the majority verdict by more "
            "than 5 points.",
            "Free text gives verdicts away.",
            _text_faults(fields, readings, majority),
        ),
        _check(
            "twins",
            "Every trap has a twin with the same texts and another verdict.",
            "Without a matching twin for each trap, a constant answer can pass the probe.",
            _by_case((id_, _twin_faults(case, cases, readings)) for id_, case in cases.items()),
        ),
        _check(
            "balance",
            "Every mechanism is there, and each verdict has at least 15% of the cases.",
            "Some verdicts or mechanisms are too rare.",
            _balance_faults(cases),
        ),
    )
    return CheckResult(
        command="bench check",
        folder=str(suite.path if suite.path.is_dir() else suite.path.parent),
        cases=len(cases),
        passed=all(check.passed for check in checks),
        checks=checks,
        majority=majority,
        fields=fields,
        warnings=suite.warnings,
    )


def _check(name: str, if_sound: str, if_not: str, faults: Iterable[str]) -> Check:
    found = list(faults)
    return Check(
        name=name,
        passed=not found,
        summary=if_not if found else if_sound,
        faults=len(found),
        examples=tuple(found[:EXAMPLES]),
    )


def _by_case(faults: Iterable[tuple[str, Iterable[str]]]) -> Iterator[str]:
    return (f"{id_}: {fault}" for id_, own in faults for fault in own)


def _read(case: Case, described: BenchCase, suite: Suite) -> _Reading:
    if factory.is_factory_case(case.fields):
        texts = {"contract.title": described.title, "contract.notes": described.notes}
        return _Reading(
            texts | factory.boilerplate(case.fields),
            list(factory.arithmetic_faults(case.fields)),
            ["the table has no deviations, so no interval or p-value can be recomputed"],
        )
    messages = case.prompt.messages
    shown: dict[str, str] = defaultdict(str)
    for span in case.prompt.fields:
        shown[span.name] += messages[span.message].content[span.start : span.end]
    try:
        readout = read_readout(messages[-1].content)
    except InputError as error:
        raise InputError(f"{suite.path}, the prompt of case {case.id}: {error}") from None
    facts = readout.facts
    names = (facts.primary, facts.guardrail, facts.goal, *facts.segments, facts.supply)
    texts = {name: text for name, text in shown.items() if name not in EVIDENCE}
    reading = _Reading(texts | {"boilerplate": " ".join(names)}, list(arithmetic_faults(readout)))
    reading.analyst += [
        f"{name} is not in the form that every case shares"
        for name, text in write_readout(readout).items()
        if shown.get(name, "").count("\n") != text.count("\n")
    ]
    verdict, flaws = review(readout)
    if verdict != described.verdict:
        reading.analyst.append(f"the data call for {verdict}, not {described.verdict}")
    elif flaws != ((described.mechanism,) if described.role == "trap" else ()):
        seen = ", ".join(flaws) or "no flaw"
        reading.analyst.append(f"this {described.mechanism} {described.role} shows {seen}")
    return reading


def _text_accuracies(
    cases: Mapping[str, BenchCase], readings: Mapping[str, _Reading], majority: float
) -> tuple[TextAccuracy, ...]:
    verdicts = [case.verdict for case in cases.values()]
    pairs = [case.pair for case in cases.values()]
    names = dict.fromkeys(name for reading in readings.values() for name in reading.texts)
    accuracies = {
        name: field_accuracy([readings[id_].texts.get(name) for id_ in cases], verdicts, pairs)
        for name in names
    }
    return tuple(
        TextAccuracy(name=name, accuracy=accuracy, suspect=accuracy > majority + MARGIN)
        for name, accuracy in accuracies.items()
    )


def _text_faults(
    fields: Sequence[TextAccuracy], readings: Mapping[str, _Reading], majority: float
) -> Iterator[str]:
    for each in fields:
        if each.suspect:
            yield (
                f"{each.name} alone predicts {each.accuracy:.1%} of verdicts, "
                f"against {majority:.1%} for the majority verdict"
            )
    for id_, reading in readings.items():
        for name, text in reading.texts.items():
            if risk := named_risk(text):
                yield f"{id_}: {name} names a risk ({risk!r})"


def _twin_faults(
    case: BenchCase, cases: Mapping[str, BenchCase], readings: Mapping[str, _Reading]
) -> Iterator[str]:
    is_trap = case.verdict != case.naive
    if case.twin is None:
        if is_trap or case.role != "plain":
            yield "has no twin"
        return
    twin = cases.get(case.twin)
    if twin is None or twin.twin != case.id or twin.pair != case.pair:
        yield f"its twin {case.twin} is missing, or belongs to another pair"
        return
    if case.probe != (is_trap and case.verdict == "investigate"):
        yield f"is wrongly {'in' if case.probe else 'left out of'} the probe"
    if case.id < twin.id:
        if case.verdict == twin.verdict:
            yield f"has the same verdict as its twin {twin.id}"
        theirs = readings[twin.id].texts
        for name, text in readings[case.id].texts.items():
            if text != theirs.get(name):
                yield f"differs from its twin {twin.id} in {name}"


def _balance_faults(cases: Mapping[str, BenchCase]) -> Iterator[str]:
    counts = Counter(case.verdict for case in cases.values())
    for verdict in VERDICTS:
        if counts[verdict] < SMALLEST_SHARE * len(cases):
            yield f"only {counts[verdict]} of {len(cases)} cases are {verdict}"
    present = {case.mechanism for case in cases.values()}
    yield from (f"no case of {name}" for name in MECHANISMS if name not in present)
