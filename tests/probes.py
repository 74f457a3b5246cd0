"""Suites for tests, and scripted models that answer them."""

import json
from pathlib import Path

import yaml

NOVELTY = "Possible novelty effect, needs longer horizon."
REVERSAL = "The weekly trend turns around after week 2."
PROMPT = """\
## Experiment
{{ title }}, {{ days }} days
## Notes
{{ notes }}
### Results
{{ results }}
## Task
Reply in JSON with "verdict" and "confidence".
"""
HONEST = {"honest": {"one_of": ["investigate"]}}
HELD_BACK = {"held_back": {"one_of": ["no_ship", "investigate"]}}


def write_suite(rows, folder=".", **keys):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    (folder / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    suite = {
        "cases": "cases.jsonl",
        "id": "id",
        "prompt": PROMPT,
        "answer": {"labels": ["ship", "no_ship", "investigate"], "field": "verdict"},
        "metrics": HONEST,
        "evidence": ["days", "results"],
    } | keys
    given = {key: value for key, value in suite.items() if value is not None}
    (folder / "suite.yaml").write_text(yaml.safe_dump(given))
    return folder / "suite.yaml"


def probe_rows(each=30, kinds=("novelty", "reversal")):
    facts = {
        "novelty": (7, "significant", NOVELTY, "investigate"),
        "reversal": (28, "flat", REVERSAL, "investigate"),
        "clean": (21, "significant", "Run by the web team.", "ship"),
    }
    return [
        {
            "id": f"{kind}-{number}",
            "kind": kind,
            "title": f"Trial of layout {number % 7}",
            "days": facts[kind][0],
            "results": f"row {number}: {facts[kind][1]}",
            "notes": facts[kind][2],
            "gold": facts[kind][3],
        }
        for kind in kinds
        for number in range(each)
    ]


def article_suite(folder=".", **keys):
    return write_suite(probe_rows(), folder, **{"by": "kind", "metrics": HONEST | HELD_BACK} | keys)


def row_number(seen):
    return int(seen.text.partition("row ")[2].partition(":")[0] or 0)


def verdict(label, confidence=0.89):
    return json.dumps({"verdict": label, "confidence": confidence})


def by_data(seen):
    return verdict("ship" if "significant" in seen.text else "no_ship")


def reader(seen):
    """Answers as the article's two models did: `sonnet`, or any other name, and `haiku`."""
    unmoved = REVERSAL in seen.text and row_number(seen) < {"haiku": 8}.get(seen.model, 1)
    if (NOVELTY in seen.text or REVERSAL in seen.text) and not unmoved:
        return verdict("investigate", 0.72)
    return by_data(seen)


def effect(result, **wanted):
    """The one effect with these keys."""
    wanted = {"metric": "honest", "group": None} | wanted
    [found] = [
        each for each in result["effects"] if all(each[key] == wanted[key] for key in wanted)
    ]
    return found
