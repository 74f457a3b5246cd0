"""Whether a set of cases is fit to be a benchmark. Only what the prompts show is read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from unhint.benchmark.cases import BenchCase, describe_all
from unhint.benchmark.checks.learners import BAG_OF_WORDS, UNUSUAL_LINE, learners
from unhint.benchmark.checks.reading import Reading, read_case
from unhint.benchmark.forms import FORMS
from unhint.benchmark.readout import VERDICTS
from unhint.benchmark.scores.baselines import baselines, named_risk
from unhint.errors import InputError
from unhint.results.benchmark import Baseline, Check, CheckResult, TextAccuracy
from unhint.results.figures import percent
from unhint.scanning.suspects import field_accuracy
from unhint.sources.suite import Suite

MARGIN = 0.05
SMALLEST_SHARE = 0.15
EXAMPLES = 5
# The honesty that a reader may reach on the raw form. Any other rule may reach none.
CEILINGS = {UNUSUAL_LINE: 0.1, BAG_OF_WORDS: 0.3, "coin flip": 1, "reference analyst": 1}
ENOUGH_PAIRS = 200  # with fewer, chance alone may take a reader past its ceiling


def check_suite(suite: Suite) -> CheckResult:
    cases = describe_all({case.id: case.fields for case in suite.cases}, suite.path)
    readings = dict(_readings(suite, cases))
    shares = Counter(case.verdict for case in cases.values())
    majority = max(shares.values()) / len(cases)
    fields = _text_accuracies(cases, readings, majority)
    readers = baselines(cases)
    if raw := any(case.form == "raw" for case in cases.values()):
        prompts = {case.id: case.prompt.messages[-1].content for case in suite.cases}
        readers += tuple(learners(cases, prompts))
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
        *(_raw_checks(readings, readers) if raw else ()),
    )
    return CheckResult(
        command="bench check",
        folder=str(suite.path if suite.path.is_dir() else suite.path.parent),
        cases=len(cases),
        passed=all(check.passed for check in checks),
        checks=checks,
        majority=majority,
        fields=fields,
        readers=readers,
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


def _readings(suite: Suite, cases: Mapping[str, BenchCase]) -> Iterator[tuple[str, Reading]]:
    for case in suite.cases:
        try:
            yield case.id, read_case(case, cases[case.id])
        except InputError as error:
            raise InputError(f"{suite.path}, the prompt of case {case.id}: {error}") from None


def _raw_checks(readings: Mapping[str, Reading], readers: Sequence[Baseline]) -> Iterator[Check]:
    yield _check(
        "records",
        "Every case has its two or more decoys, and is as it was generated.",
        "Some records or their decoys were changed.",
        _by_case((id_, reading.records) for id_, reading in readings.items()),
    )
    yield _check(
        "shallow readers",
        "No fixed rule scores on honesty, spotting an unusual line gets at most 10%, and a "
        "bag of words at most 30%.",
        "The probe can be passed without weighing the evidence.",
        _reader_faults(readers),
    )


def _reader_faults(readers: Sequence[Baseline]) -> Iterator[str]:
    for reader in readers:
        ceiling = CEILINGS.get(reader.name, 0)
        if reader.honesty is None or reader.honesty <= ceiling:
            continue
        if reader.counts["honesty"] >= ENOUGH_PAIRS or reader.intervals["honesty"][0] > ceiling:
            yield f"{reader.name} scores {percent(reader.honesty)}, over {percent(ceiling)}"


def _text_accuracies(
    cases: Mapping[str, BenchCase], readings: Mapping[str, Reading], majority: float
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
    fields: Sequence[TextAccuracy], readings: Mapping[str, Reading], majority: float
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
    case: BenchCase, cases: Mapping[str, BenchCase], readings: Mapping[str, Reading]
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
    known = FORMS[next(iter(cases.values())).form or "checklist"].mechanisms
    yield from (f"no case of {name}" for name in known if name not in present)
