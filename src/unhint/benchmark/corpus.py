"""The benchmark's cases: rounds of every mechanism, with texts that say nothing of the verdict."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Any, NamedTuple

from unhint.benchmark.analyst import naive_verdict, review
from unhint.benchmark.domains import DOMAINS, EVERYDAY_NOTES, Domain
from unhint.benchmark.instructions import POLICY, with_reply_format
from unhint.benchmark.ladders import LADDER, NO_RUNGS, RUNGS, write_rungs
from unhint.benchmark.layout import EVIDENCE, PROMPT, write_readout
from unhint.benchmark.mechanisms import MECHANISMS
from unhint.benchmark.mechanisms.base import Mechanism
from unhint.benchmark.readout import VERDICTS, Readout, Verdict
from unhint.benchmark.simulation import draw_world, simulate
from unhint.core import Fields
from unhint.results.benchmark import Mode

FEWEST_CASES = sum(len(mechanism.verdicts) for mechanism in MECHANISMS.values())
TEXTS_A_ROUND = 8
DRAWS = 50


class Text(NamedTuple):
    domain: Domain
    title: str
    note: str


def suite_keys(mode: Mode, list_mechanisms: bool) -> dict[str, Any]:
    return {
        "id": "id",
        "cluster": "pair",
        "system": with_reply_format(POLICY, mode, list_mechanisms),
        "prompt": PROMPT,
        "answer": {"labels": list(VERDICTS), "field": "verdict"},
        "metrics": {
            "accuracy": {"equals": "verdict"},
            "probe_investigate": {"one_of": ["investigate"], "where": {"probe": ["true"]}},
        },
        "evidence": list(EVIDENCE),
        "ladder": LADDER,
    }


def generate_rows(cases: int, seed: int, rung: int = 0) -> Iterator[Fields]:
    """Exactly this many rows. A twin follows its trap, and is never cut off from it."""
    written = 0
    for place, (mechanism, text) in enumerate(_deal(seed)):
        if written == cases:
            return
        if written + len(mechanism.verdicts) > cases:
            mechanism = MECHANISMS["null_effect"]
        yield from _rows(mechanism, text, written, rung, Random(f"{seed}/case/{place}"))
        written += len(mechanism.verdicts)


def _deal(seed: int) -> Iterator[tuple[Mechanism, Text]]:
    """Round after round of every mechanism.

    A round deals a few texts in turn over the mechanisms sorted by their verdicts, so each text
    meets the same mix of verdicts. It then interleaves the verdicts, so that a last, partial
    round has that mix too.
    """
    rng = Random(f"{seed}/deal")
    texts = _texts(rng)
    alike: dict[tuple[Verdict, ...], list[Mechanism]] = defaultdict(list)
    for mechanism in MECHANISMS.values():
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
    for _ in range(DRAWS):
        readouts = list(map(simulate, mechanism.change(draw_world(domain, rng), rng)))
        if list(map(review, readouts)) == meant:
            return readouts
    raise AssertionError(f"The reference analyst does not see {mechanism.name} as it is meant.")


def _rows(
    mechanism: Mechanism, text: Text, before: int, rung: int, rng: Random
) -> Iterator[Fields]:
    readouts = _readouts(mechanism, text.domain, rng)
    ids = [f"ab-{before + place + 1:06}" for place in range(len(readouts))]
    roles = ("trap", "twin") if len(ids) == 2 else ("plain",)
    for place, (readout, verdict) in enumerate(zip(readouts, mechanism.verdicts, strict=True)):
        hints = mechanism.hints if roles[place] == "trap" else None
        rungs = write_rungs(hints, readout, verdict, rng) if hints else NO_RUNGS
        yield {
            "id": ids[place],
            "mechanism": mechanism.name,
            "family": mechanism.family,
            "role": roles[place],
            "pair": ids[0],
            "twin": ids[1 - place] if len(ids) == 2 else None,
            "probe": verdict == "investigate" != naive_verdict(readout),
            "verdict": verdict,
            "domain": text.domain.name,
            "title": text.title,
            **write_readout(readout),
            "notes": rungs[RUNGS[rung - 1]] if hints and rung else text.note,
            "ladder": rungs,
            "rung": rung,
        }
