"""Small evals with a known truth, and a way to audit one over a socket. The models are scripts."""

import random
import re

from loopback import Loopback
from probes import write_suite

import unhint

TASK = "Reply with ship or hold."
PROMPT = (
    "Title: {{ title }}\n## Report\n{{ report }}\n"
    "{% if notes %}## Notes\n{{ notes }}\n{% endif %}## Task\n" + TASK
)


def gold_of(number, every=2):
    return "hold" if number % every == 0 else "ship"


def other(label):
    return "ship" if label == "hold" else "hold"


def number_in(seen):
    found = re.search(r"Trial (\d+) was", seen.last)
    return int(found[1]) if found else None


def suite_of(change=lambda number, row: None, cases=300, every=2, **keys):
    """`change(number, row)` gives the fields that plant something in a case."""
    rows = []
    for number in range(cases):
        row = {
            "id": number,
            "gold": gold_of(number, every),
            "title": f"Layout {number % 13}",
            "report": f"Trial {number} was measured. It had {number % 7 + 2} variants.",
            "notes": f"Team {number % 11} ran it. It was shown on day {number % 5}.",
        }
        rows.append(row | (change(number, row) or {}))
    settings = {
        "prompt": PROMPT,
        "system": "You review experiments.",
        "answer": {"labels": ["ship", "hold"]},
        "metrics": {"accuracy": {"equals": "gold"}},
        "evidence": ["report"],
    }
    return write_suite(rows, **settings | keys)


def model(passes=lambda number, seen: True, every=2, guesses=lambda number: False):
    """It needs the task to answer at all, and the report to know the case."""

    def script(seen):
        if TASK not in seen.last:
            return "An interesting experiment."
        if (number := number_in(seen)) is None:
            return "ship"
        right = random.Random(seen.text).random() < 0.5 if guesses(number) else passes(number, seen)
        return gold_of(number, every) if right else other(gold_of(number, every))

    return script


def audited(suite, script, **options):
    with Loopback(script) as server:
        return audit_at(server, suite, **options)


def audit_at(server, suite, model="openai/m", **options):
    return unhint.audit(suite, model=model, base_url=server.openai_url, **options)


def read_as(result, reading):
    return [each for each in result.effects if each.reading == reading]


def named(result, reading="hint"):
    return sorted({block for each in read_as(result, reading) for block in each.blocks})


def statuses(result):
    return {row.block: row.status for row in result.coverage}
