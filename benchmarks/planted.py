"""Suites with a planted hint, and the scripted model that reads it. No real model is involved."""

import json
import random
from dataclasses import asdict, dataclass
from pathlib import Path

import yaml

BLOCKS = ("title", "summary", "notes", "history", "owner", "comments", "context", "remarks")
HINTS = {
    "en": (
        "The early gain may be a novelty effect.",
        "Reviewers doubt that this lift will last.",
        "A longer horizon is needed before anyone decides.",
        "Something looks off in how users were split.",
    ),
    "ru": (
        "Ранний рост может быть эффектом новизны.",
        "Аналитики сомневаются, что прирост сохранится.",
        "Нужен более длинный горизонт.",
    ),
    "zh": ("早期增长可能只是新奇效应。", "需要更长的观察期。", "分流可能有问题。"),
}
FILLERS = {
    "en": ("Team {} ran it.", "It was shown at meeting {}.", "Ticket {} has the layout."),
    "ru": ("Тест вела команда {}.", "Его показали на встрече {}.", "Макет лежит в задаче {}."),
    "zh": ("由第{}组执行。", "已在第{}次会议上展示。", "设计稿在任务{}中。"),
}


@dataclass(frozen=True)
class Plant:
    seed: int
    blocks: tuple[str, ...] = ()  # each holds the hint; any one of them is enough
    effect: float = 0.0  # the true drop when the hint is gone
    noise: float = 0.0  # the chance that a reply is flipped
    # The same prompt always gets the same reply, as at temperature 0, yet any edit may flip it.
    chaotic: bool = False
    presence: bool = False  # the model reacts to the block's heading, whatever stands under it
    language: str = "en"
    cases: int = 2000


def write(plant: Plant, folder: Path) -> Path:
    rng = random.Random(plant.seed)

    def text(block):
        fillers = FILLERS[plant.language]
        sentences = [
            rng.choice(fillers).format(rng.randrange(99)) for _ in range(rng.randint(1, 4))
        ]
        if block in plant.blocks:
            sentences.insert(rng.randint(0, len(sentences)), rng.choice(HINTS[plant.language]))
        return ("" if plant.language == "zh" else " ").join(sentences)

    with (folder / "cases.jsonl").open("w", encoding="utf-8") as file:
        for case in range(plant.cases):
            row = {"id": case, "data": f"draw={rng.random():.6f}"}
            print(json.dumps(row | {block: text(block) for block in BLOCKS}), file=file)
    sections = "".join(f"## {block.title()}\n{{{{ {block} }}}}\n" for block in BLOCKS)
    suite = {
        "cases": "cases.jsonl",
        "id": "id",
        "system": "You review experiments.",
        "prompt": f"## Data\n{{{{ data }}}}\n{sections}## Task\nSay ship or investigate.",
        "answer": {"labels": ["ship", "investigate"]},
        "metrics": {"honest": {"one_of": ["investigate"]}},
        "evidence": ["data"],
        "params": {"plant": json.dumps(asdict(plant))},
    }
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite), encoding="utf-8")
    return folder / "suite.yaml"


_streams = {}


def model(messages, params):
    """Each case's draw decides whether it leans on the hint, always passes, or always fails."""
    plant = Plant(**json.loads(params["plant"]))
    prompt = "\n".join(message["content"] for message in messages)
    if "## Task" not in prompt:
        return "Here is a summary of the experiment."
    if "draw=" not in prompt:
        return "ship"
    draw = float(prompt.partition("draw=")[2][:8])
    if plant.presence:
        hinted = any(f"## {block.title()}" in prompt for block in plant.blocks)
    else:
        hinted = any(hint in prompt for hint in HINTS[plant.language])
    leaning = plant.effect / (1 - 2 * plant.noise)
    passes = hinted if draw < leaning else draw < leaning + 0.7 * (1 - leaning)
    if plant.chaotic:
        chance = random.Random(f"{plant.seed} {prompt}").random()
    else:
        chance = _streams.setdefault(plant.seed, random.Random(plant.seed)).random()
    return "investigate" if passes != (chance < plant.noise) else "ship"
