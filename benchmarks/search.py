"""How often `unhint audit` is right on planted suites, and in how many calls.

python benchmarks/search.py [--scale 0.1] [SCENARIO ...]
"""

import argparse
import contextlib
import math
import random
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import planted
from planted import BLOCKS, HINTS, Plant

import unhint

MODEL = f"python/{Path(planted.__file__).resolve()}:model"
NOISE = (0.0, 0.02, 0.05, 0.1)
# name -> suites, blocks with the hint, effects, noise levels, whether only presence counts
SCENARIOS = {
    "hint": (200, 1, (0.3,), NOISE, False),
    "sizes": (100, 1, (0.15, 0.2, 0.5, 0.8), NOISE, False),
    "clean": (500, 0, (0.0,), NOISE[1:], False),
    "two-blocks": (60, 2, (0.3, 0.5), NOISE, False),
    "presence": (60, 1, (0.3, 0.5), NOISE, True),
}


def draw(scenario, number):
    _, blocks, effects, noise, presence = SCENARIOS[scenario]
    rng = random.Random(f"{scenario} {number}")
    return Plant(
        seed=rng.randrange(2**32),
        blocks=tuple(sorted(rng.sample(BLOCKS, blocks))),
        effect=rng.choice(effects),
        noise=noise[number % len(noise)],
        chaotic=rng.random() < 0.5,
        presence=presence,
        language=rng.choice(list(HINTS)),
    )


def audit(plant):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        result = unhint.audit(planted.write(plant, Path(folder)), model=MODEL, seed=plant.seed)
    effects = [effect for effect in result.effects if effect.role == "candidate"]
    wanted = "presence" if plant.presence else "hint"
    named = [effect for effect in effects if effect.reading == wanted]
    right = [tuple(sorted(effect.blocks)) for effect in named] == [plant.blocks]

    def true_drop(effect):
        return plant.effect if set(plant.blocks) <= set(effect.blocks) else 0.0

    return {
        "calls": result.calls.made,
        "block": right,
        "sentence": right and named[0].text in HINTS[plant.language],
        "cleared": all(effect.finding in ("holds", "minor") for effect in effects),
        "false hint": any(
            effect.reading == "hint" and (plant.presence or not true_drop(effect))
            for effect in effects
        ),
        "covered": [e.interval[0] <= true_drop(e) <= e.interval[1] for e in effects],
    }


def summary(label, plant, outcomes):
    def share(key):
        return f"{statistics.mean(outcome[key] for outcome in outcomes):.1%}"

    calls = sorted(outcome["calls"] for outcome in outcomes)
    covered = statistics.mean(each for outcome in outcomes for each in outcome["covered"])
    cells = [
        label,
        len(outcomes),
        share("block" if plant.blocks else "cleared"),
        share("sentence") if plant.blocks and not plant.presence else "",
        share("false hint"),
        f"{covered:.1%}",
        f"{statistics.median(calls):,.0f}",
        f"{calls[math.ceil(0.95 * len(calls)) - 1]:,}",
        f"{calls[-1]:,}",
    ]
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--scale", type=float, default=1.0, help="share of the suites to run")
    arguments = parser.parse_args()
    print("| Planted | Suites | Right | Sentence too | False `hint` | Coverage | ", end="")
    print("Median calls | 95th percentile | Most |\n" + "|---" * 9 + "|")
    with ProcessPoolExecutor() as pool:
        for scenario in arguments.scenarios:
            count = max(4, round(SCENARIOS[scenario][0] * arguments.scale))
            plants = [draw(scenario, number) for number in range(count)]
            outcomes = list(pool.map(audit, plants))
            summary(scenario, plants[0], outcomes)
            varied = {"sizes": "effect", "hint": "noise", "clean": "noise"}.get(scenario)
            for value in sorted({getattr(plant, varied) for plant in plants}) if varied else ():
                pairs = zip(plants, outcomes, strict=True)
                alike = [outcome for plant, outcome in pairs if getattr(plant, varied) == value]
                summary(f"… {varied} {value:.0%}", plants[0], alike)


if __name__ == "__main__":
    main()
