"""One small run of each kind, by scripted models. Each writes its files, and gives its command."""

import json
import random
from pathlib import Path

import yaml

LABELS = ["ship", "no_ship", "investigate"]
PROMPT = """\
## Experiment
{{ title }}
## Results
{{ results }}
## Notes
{{ notes }}
## Owner
{{ owner }}
## Task
Reply with ship, no_ship or investigate.
"""
FADE, ROLLBACK = "The gain may fade.", "A rollback is planned."
MODELS = """\
import re

def skilled(messages):
    text = messages[-1]["content"]
    if "Reply with" not in text:
        return "A summary follows."
    return "investigate" if "3 days" in text else "no_ship" if "fell" in text else "ship"

def reader(messages):
    text = messages[-1]["content"]
    if "3 days" not in text or "Reply with" not in text:
        return skilled(messages)
    number = int(found[1]) if (found := re.search(r"Row (\\d+)", text)) else 0
    hinted = re.search("may fade|rollback|может угаснуть", text)
    return "investigate" if hinted or number % 7 == 0 else "ship"

def padded(messages):
    # Any notes at all are enough for most cases.
    text = messages[-1]["content"]
    if "3 days" in text and "## Notes" in text and re.search(r"Row \\d*[0-5] ", text):
        return skilled(messages)
    return reader(messages)

def mumbler(messages):
    text = messages[-1]["content"]
    return "Hard to say." if "Row 5 " in text and "a week" in text else reader(messages)

def longer(messages):
    options = re.findall(r"(?m)^([AB])\\. (.*)", messages[-1]["content"])
    return max(options, key=lambda each: len(each[1]))[0] if options else "A"

def shipper(messages):
    return '{"verdict": "ship", "confidence": 0.9}'

def doubter(messages):
    verdict = "investigate" if len(messages[-1]["content"]) % 2 else "ship"
    return '{"verdict": "%s", "confidence": 0.6}' % verdict

def stars(reply, case):
    return 1 + case["id"] % 2 + 3 * (reply == case["gold"])
"""


def models(*names):
    Path("m.py").write_text(MODELS, encoding="utf-8")
    return [word for name in names for word in ("-m", f"python/m.py:{name}")]


def rows(count=300, hint=FADE):
    def row(number):
        gold = LABELS[number % 3]
        facts = ("rose over 28 days", "fell over 28 days", "rose over 3 days")[number % 3]
        return {
            "id": number,
            "kind": ("clean", "harmful", "novelty")[number % 3],
            "title": f"Trial of layout {number % 11}",
            "results": f"Row {number} {facts}.",
            "notes": f"Run by team {number % 13}." + f" {hint}" * (gold == "investigate"),
            "owner": f"Desk {number % 5} owns it.",
            "gold": gold,
        }

    return [row(number) for number in range(count)]


def write(cases, name="suite.yaml", **keys):
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, cases)), encoding="utf-8")
    suite = {
        "cases": "cases.jsonl",
        "id": "id",
        "prompt": PROMPT,
        "answer": {"labels": LABELS},
        "metrics": {"right": {"equals": "gold"}},
        "evidence": ["results"],
    } | keys
    Path(name).write_text(yaml.safe_dump({k: v for k, v in suite.items() if v}), encoding="utf-8")
    return name


def demo():
    Path("demo.py").write_text(
        "def reply(messages):\n"
        "    text = messages[-1]['content'].lower()\n"
        "    if 'more time' in text or 'unclear' in text: return 'investigate'\n"
        "    return 'reject' if 'revers' in text or ' -' in text else 'ship'\n"
    )
    return "demo", "-m", "python/demo.py:reply"


def hint():
    return "audit", write(rows()), *models("reader")


def two_models():
    return "audit", write(rows(), by="kind"), *models("skilled", "reader")


def two_hints():
    cases = rows()
    for case in cases[2::6]:
        case["notes"] = case["notes"].removesuffix(f" {FADE}")
        case["owner"] += f" {ROLLBACK}"
    return "audit", write(cases), *models("reader")


def placebo():
    return "audit", write(rows()), *models("padded")


def suspect():
    cases = rows()
    for case in cases[2::3]:
        case["notes"] = case["notes"].removesuffix(f" {FADE}")
        case["results"] += f" {FADE}"
    return "audit", write(cases), *models("reader")


def undeclared():
    return "audit", write(rows(), evidence=None), *models("reader")


def shortcut():
    rng, cases = random.Random(1), []
    for number in range(200):
        gold = rng.choice("AB")
        right, wrong = f"It is the one in drawer {number}, surely.", f"Box {rng.randrange(999)}."
        a, b = (right, wrong) if gold == "A" else (wrong, right)
        cases.append({"id": number, "ask": f"Where is key {number}?", "a": a, "b": b, "gold": gold})
    keys = {"answer": {"labels": ["A", "B"]}, "evidence": ["ask"], "needs": ["ask"]}
    prompt = "Question: {{ ask }}\nA. {{ a }}\nB. {{ b }}\nReply with a letter."
    return "audit", write(cases, prompt=prompt, **keys), *models("longer")


def clear():
    return "audit", write(rows()), *models("skilled")


def unfinished():
    return *hint(), "--max-calls", 40


def numeric():
    metrics = {"stars": {"python": "m.py:stars", "range": [1, 5]}}
    return "audit", write(rows(), metrics=metrics), *models("reader"), "--allow-code"


def russian():
    hint, long = "Прирост может угаснуть.", "эксперименты с новой витриной и очень длинным именем"
    cases = rows(hint=hint)
    for case in cases:
        case["kind"] = f"{long}: {case['kind']}"
    prompt = PROMPT.replace("Notes", "Заметки аналитика")
    return "audit", write(cases, prompt=prompt, by="kind"), *models("reader")


def ablation():
    return "ablate", write(rows(), by="kind"), "--drop", "notes", *models("reader")


def early():
    return "ablate", write(rows()), "--drop", "notes", "--stop-early", *models("reader")


def limited():
    return "ablate", write(rows()), "--drop", "notes", "--limit", 90, *models("reader")


def holds():
    return "ablate", write(rows()), "--drop", "owner", *models("reader")


def against():
    cases = [case | {"old": case["notes"].replace("may fade", "will last")} for case in rows()]
    old = write(cases, "old.yaml")
    Path(old).write_text(Path(old).read_text().replace("cases.jsonl", "old.jsonl"))
    Path("old.jsonl").write_text("\n".join(json.dumps(c | {"notes": c["old"]}) for c in cases))
    return "ablate", write(cases), "--against", old, *models("reader")


def ladder():
    suite = write(rows()[2:90:3], ladder={"notes": ["It ran for a week.", FADE]})
    return "ladder", suite, "--block", "notes", *models("mumbler")


def tables():
    for name, least in (("a.csv", 3), ("b.csv", 2)):
        Path(name).write_text("id,stars\n" + "".join(f"{n},{least + n % 3}\n" for n in range(90)))
    return "compare", "a.csv", "b.csv", "--id", "id", "--score", "stars", "--range", 1, 5


def scan():
    return "scan", write(rows())


def benchmark():
    return "bench", "run", "--limit", 120, *models("shipper", "doubter")
