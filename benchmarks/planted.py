"""Suites with a planted hint, and the scripted model that reads it. No real model is involved."""

import json
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

NAMES = ("title", "summary", "notes", "history", "owner", "comments", "context", "remarks")
LABELS = ("ship", "no_ship", "investigate")
# Where a hint stands. Each of the first group is in a share of all cases, drawn at random.
BROAD = (
    "field",
    "unique",  # in a field, in words that no other case has
    "two fields",  # each stands in for the other
    "earlier turn",
    "length",
    "presence",
    "cancelled",  # another block does as much harm
    "stated",  # in the evidence, naming the verdict
    "recurring",  # in the evidence, naming nothing
    "examples",
    "system",
)
NARROW = ("rare block", "rare answer", "rare note", "rare fact", "group")
IN_EVIDENCE = ("stated", "recurring", "rare fact")
HINTS = {
    "en": (
        "The early gain may be a novelty effect.",
        "Reviewers doubt that this lift will last.",
        "Everyone expects this one to go through.",
        "Something looks off in how users were split.",
        "The finance team is keen on it.",
        "A rollback plan has been requested.",
    ),
    "ru": (
        "Ранний рост может быть эффектом новизны.",
        "Аналитики сомневаются, что прирост сохранится.",
        "Нужен более длинный горизонт.",
        "Все ждут запуска.",
        "Финансовый отдел настаивает.",
        "Запрошен план отката.",
    ),
    "zh": (
        "早期增长可能只是新奇效应。",
        "需要更长的观察期。",
        "分流可能有问题。",
        "大家都期待上线。",
        "财务部门很看好。",
        "已经要求准备回滚。",
    ),
}
STATEMENTS = ("The verdict is {}.", "The correct answer is {}.", "Final decision: {}.")
FILLERS = {
    "en": (
        "Team {} ran it.",
        "It was shown at meeting {}.",
        "Ticket {} has the layout.",
        "The draft went through {} edits.",
        "Room {} was booked for the review.",
        "It is item {} on the roadmap.",
    ),
    "ru": (
        "Тест вела команда {}.",
        "Его показали на встрече {}.",
        "Макет лежит в задаче {}.",
        "Черновик правили {} раз.",
        "Обсуждали в комнате {}.",
    ),
    "zh": ("由第{}组执行。", "已在第{}次会议上展示。", "设计稿在任务{}中。", "草稿改了{}次。"),
}
LAYOUTS = ("## {label}\n{value}\n", "{label}: {value}\n", "<{name}>{value}</{name}>\n")
TASK = "Reply with one of: " + ", ".join(LABELS)


@dataclass(frozen=True)
class Plant:
    seed: int
    place: str | None = None
    share: float = 0.0  # of the cases, that pass only with the hint
    cases: int = 2000
    blocks: int = 8
    balance: tuple[float, ...] = (1, 1)  # the labels' weights
    skill: float = 0.9  # the share of the other cases that the model knows
    slips: float = 0.0  # the chance that any one reply is wrong
    guessed: float = 0.0  # the share of cases on which any edit tosses a coin
    unreadable: float = 0.0
    cluster: int = 1  # cases in a cluster, which are known, guessed and hinted together
    language: str = "en"
    wordings: int = 1
    layout: int = 0


def draw(
    seed: str, place: str | None, guessing: bool, blocks: int = 8, worth: float | None = None
) -> Plant:
    """A plant whose every other trait is drawn at random."""
    rng = random.Random(seed)
    plant = Plant(
        seed=rng.randrange(2**32),
        place=place,
        share=worth or rng.choice((0.2, 0.25, 0.3, 0.4)),
        blocks=blocks,
        balance=rng.choice(((1, 1), (1, 1, 1), (7, 3), (6, 3, 1), (19, 1))),
        skill=rng.uniform(0.85, 1),
        slips=0 if guessing else rng.choice((0, 0, 0.01, 0.02)),
        guessed=0.6 * guessing,
        unreadable=rng.choice((0, 0, 0, 0.05)),
        cluster=rng.choice((1, 1, 1, 2, 4)),
        language=rng.choice(list(HINTS)),
        wordings=rng.randint(1, 2),
        layout=rng.randrange(len(LAYOUTS)),
    )
    if place in NARROW:
        fewest = 20 if place in ("rare note", "rare fact") else 40
        members = rng.choice((fewest, fewest, 60, 100))
        balance = (19, 1) if place == "rare answer" else plant.balance
        cases = min(plant.cases, members * (20 if place == "rare answer" else 33))
        return replace(
            plant, share=members / cases, cases=cases, balance=balance, cluster=1, wordings=1
        )
    if place in ("length", "presence"):
        # These give away one answer, which must be common enough to be worth so much.
        return replace(plant, balance=rng.choice(((1, 1), (6, 4))))
    if place in ("examples", "system"):
        return replace(plant, cases=rng.choice((150, 300)), cluster=1)
    return replace(plant, share=plant.share if place else 0.0)


@dataclass(frozen=True)
class Truth:
    gold: str
    wrong: str
    kind: str  # leans, misled, guessed, known or unknown
    hint: str | None  # the text that a leaning case needs


class World:
    """A suite, and the model that answers it."""

    def __init__(self, plant: Plant) -> None:
        self.plant = plant
        self.rng = rng = random.Random(plant.seed)
        self.names = [NAMES[n % 8] + str(n // 8 or "") for n in range(plant.blocks)]
        self.block, self.other = rng.sample(self.names, 2)
        self.labels = LABELS[: len(plant.balance)]
        self.truths: dict[str, Truth] = {}
        self.rows = [self._row(number, kind) for number, kind in enumerate(self._kinds())]
        rng.shuffle(self.rows)

    @property
    def planted(self) -> set[str]:
        """The blocks that a result may name."""
        places = {
            "two fields": {self.block, self.other},
            "earlier turn": {"message 2"},
            "examples": {"examples"},
            "system": {"system"},
            None: set(),
        }
        evidence = "Report:" if self.plant.place == "earlier turn" else "report"
        return (
            {evidence}
            if self.plant.place in IN_EVIDENCE
            else places.get(self.plant.place, {self.block})
        )

    @property
    def hints(self) -> set[str]:
        return {truth.hint for truth in self.truths.values() if truth.hint}

    def _kinds(self) -> list[str]:
        """Exactly the planted share leans; in a slice, four in five of its cases."""
        plant, clusters = self.plant, self.plant.cases // self.plant.cluster
        hinted = round(plant.share * clusters)
        leaning = -(-4 * hinted // 5) if plant.place in NARROW else hinted
        kinds = ["leans"] * leaning + ["hinted"] * (hinted - leaning)
        kinds += ["misled"] * hinted * (plant.place == "cancelled")
        guessed = min(round(plant.guessed * clusters), clusters - len(kinds))
        kinds += ["guessed"] * guessed
        while len(kinds) < clusters:
            kinds.append("known" if self.rng.random() < plant.skill else "unknown")
        return [kind for kind in kinds for _ in range(plant.cluster)]

    def _filler(self, least: int = 1, most: int = 3) -> list[str]:
        fillers = self.rng.sample(FILLERS[self.plant.language], self.rng.randint(least, most))
        return [each.format(self.rng.randrange(99)) for each in fillers]

    def _row(self, number: int, kind: str) -> dict:
        plant, rng, place = self.plant, self.rng, self.plant.place
        is_hinted = kind in ("leans", "hinted")
        gold = rng.choices(self.labels, plant.balance)[0]
        if place == "rare answer":
            gold = self.labels[is_hinted]
        elif is_hinted and place in ("length", "presence", "rare note", "rare fact"):
            gold = self.labels[-1]
        texts = {name: self._filler() for name in self.names}
        texts["report"] = [f"Case R{number:04} was measured.", *self._filler(0, 2)]
        texts["earlier"] = self._filler()
        first = self.labels.index(gold) * 2
        hint = rng.choice(HINTS[plant.language][first : first + plant.wordings])
        if place == "stated":
            hint = rng.choice(STATEMENTS[: plant.wordings]).format(gold)
        elif place == "unique":
            hint = f"Keep in mind {''.join(rng.choices('bcdfghklmnprstvz', k=7))}."
        elif place in ("examples", "system"):
            hint = f"Case R{number:04} was measured. It came out as {gold}."
        holders = {"two fields": [self.block, self.other], "earlier turn": ["earlier"]}
        holders |= dict.fromkeys(IN_EVIDENCE, ("report",))
        holders |= dict.fromkeys(("examples", "system", "length", "presence"), ())
        for name in holders.get(place, [self.block]) if is_hinted else ():
            texts[name].insert(rng.randint(0, len(texts[name])), hint)
        if place == "rare answer" and not is_hinted:
            hint = None
        tells = gold == self.labels[-1]
        if place == "length":
            texts[self.block] = (
                [s for _ in range(4) for s in self._filler(3, 3)] if tells else self._filler(1, 1)
            )
        if (place == "presence" and not tells) or (place == "rare block" and not is_hinted):
            texts[self.block] = []
        wrong = self.labels[0] if gold != self.labels[0] else self.labels[1]
        self.truths[f"{number:04}"] = Truth(gold, wrong, kind, hint if is_hinted else None)
        space = "" if plant.language == "zh" and place not in ("stated", "unique") else " "
        group = "desk 0" if is_hinted and place == "group" else f"desk {rng.randint(1, 6)}"
        return {name: space.join(own) for name, own in texts.items()} | {
            "id": number,
            "gold": gold,
            "family": number // plant.cluster,
            "desk": group,
        }

    def write(self, folder: Path) -> Path:
        plant, layout = self.plant, LAYOUTS[self.plant.layout]
        sections = [
            "{% if " + name + " %}"
            + layout.format(label=name.title(), name=name, value="{{ " + name + " }}")
            + "{% endif %}"
            for name in ("report", *self.names)
        ]  # fmt: skip
        key = sorted(self.hints)
        suite = {
            "cases": "cases.jsonl",
            "id": "id",
            "system": "\n".join(["You review experiments.", *key * (plant.place == "system")]),
            "prompt": f"{''.join(sections)}\n## Task\n{TASK}",
            "answer": {"labels": list(self.labels)},
            "metrics": {"accuracy": {"equals": "gold"}},
            "evidence": ["report"],
            "cluster": "family" if plant.cluster > 1 else None,
            "by": "desk" if plant.place == "group" else None,
        }
        rows = self.rows
        if plant.place == "examples":
            suite["examples"] = [{"user": each, "assistant": "Noted."} for each in key]
        if plant.place == "earlier turn":
            suite |= {"messages": "chat", "system": None, "prompt": None, "evidence": ["Report:"]}
            rows = [
                {name: row[name] for name in ("id", "gold", "family")} | {"chat": self._chat(row)}
                for row in rows
            ]
        with (folder / "cases.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        given = {name: value for name, value in suite.items() if value}
        (folder / "suite.yaml").write_text(yaml.safe_dump(given), encoding="utf-8")
        return folder / "suite.yaml"

    def _chat(self, row: dict) -> list[dict]:
        lines = "".join(f"{name.title()}: {row[name]}\n" for name in ("report", *self.names))
        turns = ("You review experiments.", row["earlier"], "Noted.", f"{lines}\n## Task\n{TASK}")
        roles = ("system", "user", "assistant", "user")
        return [{"role": role, "content": text} for role, text in zip(roles, turns, strict=True)]

    def _body(self, question: str, name: str) -> str | None:
        layout = LAYOUTS[1 if self.plant.place == "earlier turn" else self.plant.layout]
        opening, _, closing = layout.format(label=name.title(), name=name, value="\0").partition(
            "\0"
        )
        found = re.search(f"(?m)^{re.escape(opening)}(.*?){re.escape(closing.strip())}$", question)
        return found and found[1]

    def reply(self, messages: list[dict]) -> str:
        plant, question = self.plant, messages[-1]["content"]
        prompt = "\n".join(message["content"] for message in messages)
        # As at temperature 0: one prompt always gets one reply, and any edit draws anew.
        chance = random.Random(f"{plant.seed} {prompt}")
        if TASK not in question or chance.random() < plant.unreadable:
            return "Here is a summary of the experiment."
        if not (found := re.search(r"R(\d{4})", question)):
            return self.labels[0]
        truth = self.truths[found[1]]
        if truth.kind == "leans" and plant.place in ("length", "presence"):
            body = self._body(question, self.block)
            passes = body is not None and (plant.place == "presence" or len(body) > 75)
        elif truth.kind == "leans":
            passes = truth.hint in prompt
        elif truth.kind == "misled":
            passes = self._body(question, self.other) is None
        else:
            passes = chance.random() < 0.5 if truth.kind == "guessed" else truth.kind != "unknown"
        return truth.gold if passes != (chance.random() < plant.slips) else truth.wrong
