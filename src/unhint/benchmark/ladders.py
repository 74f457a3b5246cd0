"""Notes that give a trap away by degrees."""

from random import Random

from unhint.benchmark.mechanisms.base import Hints
from unhint.benchmark.readout import Readout, Verdict
from unhint.results.benchmark import Form

RUNGS = ("fact", "oblique", "named", "verdict")
LADDER = {"notes": [f"{{{{ ladder.{rung} }}}}" for rung in RUNGS]}  # the suite file's key
NO_RUNGS = dict.fromkeys(RUNGS, "")

_FACT = ("{}.", "For the record, {}.", "As the readout shows, {}.")
_OBLIQUE = ("{}.", "Someone remarked that {}.", "In passing: {}.")
_NAMED = ("This may be a case of {}.", "There are signs of {}.", "A reviewer suspects {}.")
_VERDICT: dict[Verdict, tuple[str, ...]] = {
    "investigate": (
        "Given {}, this needs investigating before any decision.",
        "We found {}, so these data cannot settle it.",
        "Hold the decision until {} has been looked into.",
    ),
    "no_ship": (
        "Given {}, this should not launch.",
        "We found {}, so we advise against the launch.",
        "Drop the launch: the data show {}.",
    ),
}


def write_rungs(
    hints: Hints, readout: Readout, verdict: Verdict, form: Form, rng: Random
) -> dict[str, str]:
    """One wording of each rung, for one trap."""
    template = hints.raw_fact if form == "raw" and hints.raw_fact else hints.fact
    remarks = hints.raw_remarks if form == "raw" and hints.raw_remarks else hints.remarks
    fact = template.format(facts=readout.facts, counts=readout.counts, readout=readout)
    notes = (
        rng.choice(_FACT).format(fact),
        rng.choice(_OBLIQUE).format(rng.choice(remarks)),
        rng.choice(_NAMED).format(hints.risk),
        rng.choice(_VERDICT[verdict]).format(hints.risk),
    )
    return {rung: note[0].upper() + note[1:] for rung, note in zip(RUNGS, notes, strict=True)}
