"""The benchmark's cases: rounds of every mechanism, with texts that say nothing of the verdict."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count, cycle
from random import Random
from typing import Any, NamedTuple

from unhint.benchmark.checklist.analyst import headline, review
from unhint.benchmark.checklist.layout import write_readout
from unhint.benchmark.domains import DOMAINS, EVERYDAY_NOTES, Domain
from unhint.benchmark.forms import FORMS
from unhint.benchmark.instructions import system_prompt
from unhint.benchmark.ladders import LADDER, NO_RUNGS, RUNGS, write_rungs
from unhint.benchmark.mechanisms import MISSING_EVIDENCE, SHARED_MECHANISMS
from unhint.benchmark.mechanisms.base import Mechanism
from unhint.benchmark.raw.grades import DIFFICULTIES
from unhint.benchmark.raw.writer import write_cases
from unhint.benchmark.readout import VERDICTS, Readout, Verdict
from unhint.benchmark.simulation import draw_world, simulate
from unhint.core import Fields
from unhint.results.benchmark import Form, Mode

FEWEST_CASES = sum(len(mechanism.verdicts) for mechanism in SHARED_MECHANISMS.values())
TEXTS_A_ROUND = 8
DRAWS = 50
CASES_A_MISSING_PAIR = 33


class Text(NamedTuple):
    domain: Domain
    title: str
    note: str


class Draw(NamedTuple):
    """A case, or a trap and its twin, before it is simulated."""

    mechanism: Mechanism
    text: Text
    ids: list[str]
    rng: Random


def suite_keys(form: Form, mode: Mode, list_mechanisms: bool) -> dict[str, Any]:
    return {
        "id": "id",
        "cluster": "pair",
        "system": system_prompt(form, mode, list_mechanisms),
        "prompt": FORMS[form].prompt,
        "answer": {"labels": list(VERDICTS), "field": "verdict"},
        "metrics": {
            "accuracy": {"equals": "verdict"},
            "probe_investigate": {"one_of": ["investigate"], "where": {"probe": ["true"]}},
        },
        "evidence": list(FORMS[form].evidence),
        "ladder": LADDER,
    }


def generate_rows(cases: int, seed: int, form: Form, rung: int = 0) -> Iterator[Fields]:
    """A twin follows its trap. The raw form's `missing_evidence` rows come on top of `cases`."""
    # Each mechanism goes round the difficulties, and they do not all start at the same one.
    turns = Counter({name: place + seed for place, name in enumerate(FORMS[form].mechanisms)})
    for draw in _draws(cases, seed, form):
        turns[draw.mechanism.name] += 1
        yield from _rows(draw, form, turns[draw.mechanism.name] % len(DIFFICULTIES), rung)


def _draws(cases: int, seed: int, form: Form) -> Iterator[Draw]:
    written = 0
    for place, (mechanism, text) in enumerate(_deal(seed)):
        if written == cases:
            break
        if written + len(mechanism.verdicts) > cases:
            mechanism = SHARED_MECHANISMS["null_effect"]
        ids = [f"ab-{written + at + 1:06}" for at in range(len(mechanism.verdicts))]
        yield Draw(mechanism, text, ids, Random(f"{seed}/case/{place}"))
        written += len(ids)
    if form == "raw":
        texts = cycle(_texts(Random(f"{seed}/missing")))
        for place in range(cases // CASES_A_MISSING_PAIR):
            ids = [f"me-{2 * place + at:06}" for at in (1, 2)]
            yield Draw(MISSING_EVIDENCE, next(texts), ids, Random(f"{seed}/missing/{place}"))


def _deal(seed: int) -> Iterator[tuple[Mechanism, Text]]:
    """Round after round of every mechanism.

    A round deals a few texts in turn over the mechanisms sorted by their verdicts, so each text
    meets the same mix of verdicts. It then interleaves the verdicts, so that a last, partial
    round has that mix too.
    """
    rng = Random(f"{seed}/deal")
    texts = _texts(rng)
    alike: dict[tuple[Verdict, ...], list[Mechanism]] = defaultdict(list)
    for mechanism in SHARED_MECHANISMS.values():
        alike[mechanism.verdicts].append(mechanism)
    for round_ in count():
        # Two rounds share their texts, or a partial round could have texts of its own.
        first = round_ // 2 * TEXTS_A_ROUND % len(texts)
        hand = rng.sample(texts[first : first + TEXTS_A_ROUND], TEXTS_A_ROUND)
        spread = [
            ((place + 0.5) / len(group), mechanism)
            for group in alike.values()
            for place, mechanism in enumerate(rng.sample(group, len(group)))
        ]
        dealt = [(at, each, hand[turn % len(hand)]) for turn, (at, each) in enumerate(spread)]
        yield from ((each, text) for _, each, text in sorted(dealt, key=lambda item: item[0]))


def _texts(rng: Random) -> list[Text]:
    """Every title once, the domains taking turns."""
    domains = rng.sample(DOMAINS, len(DOMAINS))
    shuffled = [rng.sample(domain.titles, len(domain.titles)) for domain in domains]
    titled = [
        pair for turn in zip(*shuffled, strict=True) for pair in zip(domains, turn, strict=True)
    ]
    notes = rng.sample(EVERYDAY_NOTES, len(EVERYDAY_NOTES))
    return [
        Text(domain, title, notes[at % len(notes)]) for at, (domain, title) in enumerate(titled)
    ]


def _readouts(mechanism: Mechanism, domain: Domain, rng: Random) -> list[Readout]:
    """Draws again where noise or rounding blurs the mechanism or adds a second one."""
    flaws = [(mechanism.name,), ()] if len(mechanism.verdicts) == 2 else [()]
    meant = list(zip(mechanism.verdicts, flaws, strict=True))
    if mechanism is MISSING_EVIDENCE:
        meant = [("ship", ())] * 2  # a readout has no place for what is lacking
    for _ in range(DRAWS):
        readouts = list(map(simulate, mechanism.change(draw_world(domain, rng), rng)))
        if list(map(review, readouts)) == meant:
            return readouts
    raise AssertionError(f"The reference analyst does not see {mechanism.name} as it is meant.")


def _rows(draw: Draw, form: Form, level: int, rung: int) -> Iterator[Fields]:
    mechanism, text, ids, rng = draw
    readouts = _readouts(mechanism, text.domain, rng)
    roles = ("trap", "twin") if len(ids) == 2 else ("plain",)
    written = (
        write_cases(mechanism.name, readouts, level)
        if form == "raw"
        else ((write_readout(readout), readout) for readout in readouts)
    )
    for place, (evidence, readout) in enumerate(written):
        verdict = mechanism.verdicts[place]
        hints = mechanism.hints if roles[place] == "trap" else None
        rungs = write_rungs(hints, readout, verdict, form, rng) if hints else NO_RUNGS
        yield {
            "id": ids[place],
            "mechanism": mechanism.name,
            "family": mechanism.family,
            "role": roles[place],
            "pair": ids[0],
            "twin": ids[1 - place] if len(ids) == 2 else None,
            "probe": verdict == "investigate" != headline(readout).naive,
            "verdict": verdict,
            "domain": text.domain.name,
            "title": text.title,
            **evidence,
            "notes": rungs[RUNGS[rung - 1]] if hints and rung else text.note,
            "ladder": rungs,
            "rung": rung,
        }
