"""How often `unhint audit` is right on planted suites, and in how many calls.

python benchmarks/search.py [--suites 100] [--seeds NAME] [--misses] [ROW ...]
"""

import argparse
import contextlib
import gc
import math
import random
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from planted import BROAD, NARROW, World, draw

import unhint

# name -> places, whether the model guesses (null: in a third of the suites), blocks, worth
ROWS = {
    "broad": (BROAD, None, None, None),
    "narrow": (NARROW, None, None, None),
    "30-points": (("field", "stated"), False, 8, 0.3),
    "clean": ((None,), False, 8, None),
    "guessing": ((None,), True, 8, None),
    "30-blocks": ((None,), True, 30, None),
}
SUSPECTS = ("recurring", "rare fact")  # no behaviour tells these from a fact
world = None


def model(messages):
    return world.reply(messages)


def plant_for(row, number, seeds):
    places, guessing, blocks, worth = ROWS[row]
    rng = random.Random(f"{seeds} {row} {number} traits")
    guessing = rng.random() < 1 / 3 if guessing is None else guessing
    blocks = blocks or rng.choice((4, 8, 8, 12))
    return draw(f"{seeds} {row} {number}", places[number % len(places)], guessing, blocks, worth)


def audit(plant):
    global world
    world = World(plant)
    gc.set_threshold(200_000)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("model.py").write_text(f"from {__name__} import model\n")
        suite = world.write(Path(folder))
        settings = {"model": "python/model.py:model", "seed": plant.seed, "concurrency": 1}
        plan = (
            None
            if plant.place or plant.guessed
            else unhint.audit(suite, dry_run=True, **settings).plan
        )
        result = unhint.audit(suite, **settings)
    named = [effect for effect in result.effects if effect.reading in ("hint", "suspect")]
    wanted = "suspect" if plant.place in SUSPECTS else "hint"
    found = {block for effect in named if effect.reading == wanted for block in effect.blocks}
    texts = {each.text for effect in named for each in effect.sentences}
    has_sentence = plant.place not in ("length", "presence", "examples", "system")
    true_sentences = {text for text in texts if any(text.endswith(hint) for hint in world.hints)}
    return {
        "found": found >= world.planted if plant.place else result.verdict == "clear",
        "sentence": bool(true_sentences) if has_sentence and plant.place else None,
        "clear": result.verdict == "clear" if plant.place else None,
        "wrong": any(set(effect.blocks) - world.planted for effect in named)
        or texts != true_sentences,
        "calls": result.calls.made,
        "planned": plan and plan.likely.calls / result.calls.made,
        "exceeded": plan and result.calls.made > plan.greatest.calls,
        "said": f"{result.verdict}: {result.conclusion} {texts or ''}",
    }


def summary(label, outcomes):
    def share(key):
        known = [each[key] for each in outcomes if each[key] is not None]
        return f"{statistics.mean(known):.1%}" if known else ""

    calls = sorted(each["calls"] for each in outcomes)
    cells = [label, len(outcomes), *map(share, ("found", "sentence", "clear", "wrong"))]
    cells += [f"{statistics.median(calls):,.0f}", f"{calls[math.ceil(0.95 * len(calls)) - 1]:,}"]
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS))
    parser.add_argument("--suites", type=int, default=110, help="for each row")
    parser.add_argument("--seeds", default="report", help="any other word gives other suites")
    parser.add_argument("--misses", action="store_true", help="describe each suite that went wrong")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    print("| Planted | Suites | Right | Sentence named | `clear` | Wrongly named | ", end="")
    print("Median calls | 95th percentile |\n" + "|---" * 8 + "|")
    ratios, exceeded = [], 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for row in arguments.rows:
            plants = [plant_for(row, number, arguments.seeds) for number in range(arguments.suites)]
            pairs = list(zip(plants, pool.map(audit, plants), strict=True))
            summary(row, [outcome for _, outcome in pairs])
            for place in ROWS[row][0] if arguments.misses and len(ROWS[row][0]) > 1 else ():
                summary(f"… {place}", [outcome for plant, outcome in pairs if plant.place == place])
            for number, (plant, outcome) in enumerate(pairs):
                if arguments.misses and (
                    not outcome["found"] or outcome["wrong"] or outcome["sentence"] is False
                ):
                    print(number, plant, outcome["calls"], outcome["said"], sep="\n  ")
                ratios += filter(None, [outcome["planned"]])
                exceeded += bool(outcome["exceeded"])
    if ratios:
        within = statistics.mean(0.5 <= ratio <= 2 for ratio in ratios)
        print(f"\nDry run, likely over real cost: median {statistics.median(ratios):.2f},")
        print(
            f"and within a factor of 2 in {within:.0%}. Its greatest was exceeded {exceeded} times."
        )


if __name__ == "__main__":
    main()
