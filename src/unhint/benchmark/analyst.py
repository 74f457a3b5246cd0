"""The reference analyst, who reads a prompt of either form and nothing else."""

import json
from collections.abc import Mapping, Sequence

from unhint.benchmark.checklist import analyst as checklist
from unhint.benchmark.checklist.layout import read_readout
from unhint.benchmark.policy import Headline, Review
from unhint.benchmark.raw import analyst as raw
from unhint.benchmark.raw.layout import has_records, read_records
from unhint.errors import InputError


def assess(text: str) -> tuple[Headline, Review]:
    """Raises InputError where the text lacks a part that every case has."""
    try:
        if has_records(text):
            records = read_records(text)
            return raw.headline(records), raw.review(records)
        readout = read_readout(text)
        return checklist.headline(readout), checklist.review(readout)
    except ArithmeticError, ValueError, IndexError, TypeError:
        raise InputError("shows impossible figures, such as an arm with no users") from None


def answer(messages: Sequence[Mapping[str, str]]) -> str:
    """The analyst as a model, for `-m python/FILE.py:answer`."""
    try:
        verdict, flaws = assess(messages[-1]["content"])[1]
    except InputError as error:
        return json.dumps({"verdict": "investigate", "reason": str(error)})
    plain = "clean_uplift" if verdict == "ship" else "null_effect"
    return json.dumps({"verdict": verdict, "mechanism": flaws[0] if flaws else plain})
