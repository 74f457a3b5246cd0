import json
import random
from pathlib import Path

import pytest

from unhint.commands.init import init
from unhint.commands.scan import scan
from unhint.errors import InputError
from unhint.scanning.suspects import field_accuracy

WORDS = [f"word{n}" for n in range(200)]
SCORING = "answer: {labels: [ship, no_ship, investigate]}\nmetrics: {accuracy: {equals: gold}}"


def noise(rng, words=20):
    return " ".join(rng.choices(WORDS, k=words))


def write(count=60, scoring=SCORING, seed=0, **makers):
    """A suite that shows `results`, which is noise, and each field made by `makers`."""
    rng = random.Random(seed)
    rows = []
    for n in range(count):
        gold = ["ship", "no_ship"][n % 2]
        row = {"gold": gold, "kind": ["clean", "novelty"][n % 2], "template": n % 20}
        row["results"] = noise(rng)
        rows.append(row | {name: make(rng, n) for name, make in makers.items()})
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    shown = dict.fromkeys(["results", *(name for name in makers if name != "gold")])
    prompt = "".join(f"  ## {name.title()}\n  {{{{ {name} }}}}\n" for name in shown)
    Path("suite.yaml").write_text(f"cases: cases.jsonl\nprompt: |\n{prompt}{scoring}")
    return "suite.yaml"


def suspects(result):
    return [field.name for field in result.fields if field.suspect]


def flaws(result):
    return {flaw.kind for flaw in result.flaws}


def hint(rng, n):
    return f"{noise(rng)} {'beware' * (n % 2)} {noise(rng)}"


@pytest.mark.parametrize(
    "notes",
    [
        hint,
        lambda rng, n: ["Всё чисто", "Возможен эффект новизны"][n % 2] + f" №{n}",
        lambda rng, n: f"实验{chr(0x4E00 + n)}{['结果稳定', '新奇效应'][n % 2]}{chr(0x5E00 + n)}",
        lambda rng, n: rng.random() + n % 2,
        lambda rng, n: f"{7 + 20 * (n % 2) + rng.random():.3f}".replace(".", ","),
        lambda rng, n: rng.choice(["ab", "cd"][n % 2]),
        lambda rng, n: noise(rng) if n % 2 else "",
    ],
)
def test_a_leak_is_found_in_any_language_or_type(notes):
    result = scan(write(notes=notes))
    assert (result.majority, suspects(result), result.check_status) == (0.5, ["notes"], 1)
    assert result.fields[0].accuracy > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_many_random_fields_pass_on_a_small_suite(seed):
    kinds = [lambda rng, n: rng.random(), lambda rng, n: rng.choice("abc"), lambda r, n: noise(r)]
    result = scan(write(30, seed=seed, **{f"f{n}": kinds[n % 3] for n in range(15)}))
    assert (len(result.fields), suspects(result), result.check_status) == (16, [], 0)


@pytest.mark.parametrize("evidence", ["notes", "## Notes"])
def test_evidence_is_reported_but_is_no_suspect(evidence):
    notes = scan(write(notes=hint), evidence=[evidence]).fields[0]
    assert (notes.name, notes.evidence, notes.suspect) == ("notes", True, False)
    assert notes.accuracy > 0.9


def test_misspelt_evidence_is_an_error():
    with pytest.raises(InputError, match="no case has a block 'nots'"):
        scan(write(notes=hint), evidence=["nots"])


def test_what_only_tells_clusters_apart_is_no_leak():
    suite = write(200, title=lambda rng, n: f"story{n % 20}")
    assert suspects(scan(suite)) == ["title"]
    assert suspects(scan(suite, cluster="template")) == []


def test_copies_are_kept_together_and_reported():
    result = scan(write(200, results=lambda rng, n: f"story{n % 20}"))
    assert (suspects(result), result.duplicates, result.conflicts) == ([], 180, 0)


def test_equal_prompts_with_different_answers():
    result = scan(write(results=lambda rng, n: f"story{max(n, 1)}"))
    assert (result.duplicates, result.conflicts) == (1, 2)
    assert flaws(result) == {"duplicates", "conflicts"}


def test_text_that_names_the_answer_or_the_group():
    def notes(rng, n):
        return ["Clean: ship it.", "Novelty: no-ship."][n % 2]

    field = scan(write(notes=notes), by="kind").fields[0]
    assert (field.names_answer, field.names_group) == (1, 1)


def test_a_free_text_answer_that_stands_in_the_prompt():
    makers = {"gold": lambda rng, n: f"Town{n}", "notes": lambda rng, n: f"Perhaps town{n}?"}
    assert suspects(scan(write(scoring="metrics: {right: {equals: gold}}", **makers))) == ["notes"]


def test_a_probe_with_only_one_of_and_where():
    scoring = (
        "answer: {labels: [ship, no_ship, investigate]}\nmetrics:\n"
        "  held_back: {one_of: [no_ship, investigate], where: {kind: novelty}}"
    )
    result = scan(write(scoring=scoring, notes=hint))
    assert suspects(result) == ["notes"]
    assert flaws(result) == {"constant", "merged", "abstaining"}
    assert {each.answer: each.score for each in result.constants} == {
        "investigate": 1,
        "no_ship": 1,
    }
    assert scan(write(notes=hint)).abstaining_wrong == 60


def test_sections_of_ready_messages_are_scanned():
    def chat(rng, n):
        return f"## Results\n{noise(rng)}\n## Notes\n{hint(rng, n)}\n## Task\nDecide."

    write(chat=chat)
    Path("suite.yaml").write_text(f"cases: cases.jsonl\nmessages: chat\n{SCORING}")
    assert suspects(scan("suite.yaml")) == ["## Notes"]


def test_a_field_that_never_varies_scores_the_majority():
    assert field_accuracy([""] * 10, list("aaaaaaabbb")) == 0.7
    assert field_accuracy(["x"], ["a"]) == 1


def test_the_command_makes_no_call_and_gates_on_a_suspect(cli):
    result = json.loads(cli("scan", write(notes=hint), "--json", "--check", status=1).stdout)
    assert result["fields"][0].items() >= {"name": "notes", "suspect": True}.items()
    assert (result["majority"], result["calls"]["made"]) == (0.5, 0)


def test_the_original_benchmark(public_data):
    rng = random.Random(0)
    lines = (public_data / "ab-factory/all_660.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) | {"noise": noise(rng)} for line in lines]
    Path("cases.json").write_text(json.dumps(rows))
    result = scan(init("cases.json").suite)
    fields = {field.name: field for field in result.fields}
    assert result.majority == pytest.approx(0.602, abs=0.001)
    assert all(fields[name].suspect for name in ("contract.title", "contract.notes"))
    assert fields["contract.title"].accuracy > 0.95
    assert not fields["noise"].suspect


def test_a_weak_leak_is_not_said_to_give_the_answer_away():
    def faint(rng, n):
        return "beware" if n % 2 and n % 5 < 2 else "fine"

    assert scan(write(400, notes=faint)).conclusion.startswith("notes helps to predict")
    assert scan(write(notes=hint)).conclusion.startswith("notes gives away")
