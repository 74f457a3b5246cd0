import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from unhint.commands.scan import scan
from unhint.loading import load_suite
from unhint.scanning import sampling
from unhint.scanning.cues import find_cues

WORDS = [f"w{n}" for n in range(300)]
HAN = [chr(0x4E00 + n) for n in range(300)]
LETTERED = (
    "{{ question }}\n{% for option in choices %}{{ 'ABCD'[loop.index0] }}. {{ option }}\n"
    "{% endfor %}"
)


def text(rng, least=5, most=15):
    return " ".join(rng.choices(WORDS, k=rng.randint(least, most)))


def write(make, count=200, seed=0, prompt=None, labels=("yes", "no"), **keys):
    """`make` gives the fields of a case with a given gold answer."""
    rng = random.Random(seed)
    golds = [rng.choice(labels) for _ in range(count)]
    rows = [{"id": f"c{n}", "gold": gold} | make(rng, gold) for n, gold in enumerate(golds)]
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    sections = (f"## {name}\n{{{{ {name} }}}}\n" for name in list(rows[0])[2:])
    suite = {"cases": "cases.jsonl", "id": "id", "answer": {"labels": labels}}
    suite |= {"metrics": {"right": {"equals": "gold"}}} | keys
    if "messages" not in keys:
        suite["prompt"] = prompt or "".join(sections)
    Path("suite.yaml").write_text(json.dumps(suite))
    return "suite.yaml"


def quiz(change, ready=False, **settings):
    """Four options, of which `change` rewrites the right one."""

    def make(rng, gold):
        question, choices = text(rng), [text(rng, 4, 8) for _ in range(4)]
        right = "ABCD".index(gold)
        choices[right] = change(rng, choices[right], question)
        lines = (f"({letter}) {choice}" for letter, choice in zip("ABCD", choices, strict=True))
        chat = "\n".join([question, *lines])
        return {"chat": chat} if ready else {"question": question, "choices": choices}

    source = {"messages": "chat"} if ready else {"prompt": LETTERED}
    return write(make, labels=tuple("ABCD"), **source, **settings)


def first(result, kind):
    return next(cue for cue in result.cues if cue.kind == kind)


@pytest.mark.parametrize("ready", [False, True])
@pytest.mark.parametrize("mark", ["(correct)", "✓", "（正确）", "*"])
def test_a_mark_on_the_right_option_of_a_few_cases(mark, ready):
    result = scan(quiz(lambda rng, old, _: f"{old} {mark}" if rng.random() < 0.15 else old, ready))
    cue = result.cues[0]
    assert (cue.kind, cue.word, cue.accuracy, cue.chance) == ("word", mark, 1, 0.25)
    assert cue.coverage == pytest.approx(0.15, abs=0.06)
    assert mark in cue.example and cue.among_options and result.check_status == 1


@pytest.mark.parametrize(
    ("change", "kind", "rule"),
    [
        (lambda rng, old, _: text(rng, 7, 12), "length", "pick the longest option"),
        (lambda rng, old, _: text(rng, 2, 5), "length", "pick the shortest option"),
        (lambda rng, old, asked: " ".join(asked.split()[:6]), "overlap", "the largest share"),
        (lambda rng, old, _: text(random.Random(rng.randrange(30)), 4, 8), "duplicate", "repeats"),
    ],
)
def test_cues_among_options(change, kind, rule):
    assert rule in first(scan(quiz(change)), kind).rule


def test_the_first_option_even_where_the_gold_answer_never_differs():
    def make(rng, gold):
        return {"question": text(rng), "choices": [text(rng) for _ in range(rng.choice([2, 4]))]}

    suite = write(make, prompt=LETTERED, labels=("A",), answer={"labels": list("ABCD")})
    [cue] = scan(suite).cues
    assert (cue.kind, cue.rule, cue.accuracy) == ("position", "pick the first option", 1)
    assert cue.chance == pytest.approx(0.375, abs=0.03)


def test_options_that_every_case_shares_are_only_labels():
    def make(rng, gold):
        return {"question": text(rng), "choices": ["certainly", "no"]}

    labels = ("A", "A", "A", "B")
    assert scan(write(make, prompt=LETTERED, labels=labels)).cues == ()


@pytest.mark.parametrize(
    ("labels", "keys"),
    [
        (("left", "right"), {"options": ["reply_a", "reply_b"]}),
        (("model_a", "model_b"), {}),
        (("left", "right"), {}),
    ],
)
def test_the_longer_of_a_pair(labels, keys):
    def make(rng, gold):
        replies = [text(rng, 12, 30), text(rng, 5, 20)][:: 1 if gold == labels[0] else -1]
        return {"task": text(rng), "reply_a": replies[0], "reply_b": replies[1]}

    cue = scan(write(make, labels=labels, **keys)).cues[0]
    assert (cue.kind, set(cue.blocks), cue.expected) == ("length", {"reply_a", "reply_b"}, False)
    assert cue.accuracy == pytest.approx(0.86, abs=0.06)


@pytest.mark.parametrize(
    ("note", "kind", "rule"),
    [
        (lambda rng, yes: text(rng, 9, 15) if yes else text(rng, 3, 8), "length", "over 8 words"),
        (
            lambda rng, yes: "".join(rng.choices(HAN, k=rng.randint(4, 9) + 6 * yes)),
            "length",
            "over 9 characters",
        ),
        (lambda rng, yes: f"{text(rng)}{' Нет' * yes}", "word", "“yes” if note has “нет”"),
        (lambda rng, yes: f"{text(rng)}{' नहीं' * yes}", "word", "has “नहीं”"),
        (lambda rng, yes: "".join(rng.choices(HAN, k=9)) + "否是"[yes], "word", "if note has"),
        (
            lambda rng, yes: text(rng) * (yes and rng.random() < 0.3),
            "presence",
            "the case has note",
        ),
        (lambda rng, yes: rng.randint(1, 9) + 9 * yes, "number", "note is over 9"),
        (lambda rng, yes: f"x{2 * rng.randrange(15) + yes:02}", "duplicate", "the same note"),
    ],
)
def test_cues_in_one_block(note, kind, rule):
    suite = write(lambda rng, gold: {"body": text(rng), "note": note(rng, gold == "yes")})
    cue = scan(suite, evidence="body").cues[0]
    assert (cue.kind, cue.blocks, cue.expected) == (kind, ("note",), False)
    assert rule in cue.rule and cue.accuracy > 0.95


def test_many_weak_words_among_many_labels():
    labels = tuple("abcdef")

    def make(rng, gold):
        own = [f"{gold}{rng.randrange(12)}" for _ in range(2)]
        return {"premise": text(rng), "claim": " ".join([text(rng), *own])}

    cue = scan(write(make, 600, labels=labels, needs=["premise", "claim"])).cues[0]
    assert (cue.blocks, cue.coverage, cue.expected) == (("claim",), 1, False)
    assert cue.accuracy > 0.9 and any(word in cue.example for word in cue.words)


def test_an_overlap_is_expected_unless_it_leaves_out_a_needed_block():
    def make(rng, gold):
        passage = text(rng, 30, 40)
        answer = " ".join(passage.split()[5:8]) if gold == "yes" else text(rng, 3, 3)
        return {"passage": passage, "question": text(rng), "answer": answer}

    suite = write(make, evidence=["passage", "question", "answer"])
    for needs, status in (("passage", 0), ("question", 1)):
        result = scan(suite, needs=needs)
        [cue] = result.cues
        assert (cue.kind, cue.blocks, result.check_status) == (
            "overlap",
            ("answer", "passage"),
            status,
        )


@pytest.mark.parametrize("keys", [{}, {"evidence": "review"}, {"messages": "review"}])
def test_an_ordinary_sentiment_eval_passes(cli, keys):
    moods = {"positive": ["great", "fun", "moving"], "negative": ["terrible", "boring", "awful"]}

    def make(rng, gold):
        return {"review": f"It was {rng.choice(moods[gold])}. We saw {text(rng)}."}

    suite = write(make, labels=tuple(moods), **keys)
    cues = json.loads(cli("scan", suite, "--check", "--json").stdout)["cues"]
    assert cues and all(cue["expected"] for cue in cues)


def test_a_rare_long_text_is_a_cue_only_outside_the_evidence():
    def make(rng, gold):
        is_odd = gold == "yes" and rng.random() < 0.12
        return {"body": text(rng), "facts": text(rng, 30, 40) if is_odd else text(rng)}

    suite = write(make, 400)
    assert scan(suite, evidence="body").cues[0].kind == "length"
    assert scan(suite, evidence="facts").check_status == 0


def test_the_rest_of_a_field_whose_sentence_is_evidence_is_read():
    def make(rng, gold):
        mood = "Good news" if gold == "yes" else "Bad news"
        return {"body": text(rng), "notes": f"The reading was {gold}. {mood} today."}

    result = scan(write(make), evidence='"The reading was *."')
    assert result.cues[0].word in ("good", "bad") and "reading" not in result.cues[0].example


def test_the_command_words_a_cue_with_its_example(cli):
    suite = quiz(lambda rng, old, _: f"{old} (correct)")
    shown = cli("scan", suite, "--needs", "question", "--check", status=1).stdout
    assert "pick the one option with “(correct)”" in shown and "(correct)” against" in shown


@pytest.mark.parametrize("clustered", [False, True])
def test_random_answers_seldom_have_a_cue(clustered):
    def make(rng, gold):
        return {"a": text(rng), "b": rng.choice("xyz"), "c": rng.random(), "d": text(rng, 0, 3)}

    named = 0
    for seed in range(20):
        suite = write(make, 60, seed)
        if clustered:  # five near copies of each case
            rows = map(json.loads, Path("cases.jsonl").read_text().splitlines())
            copies = [
                row | {"id": f"{row['id']}-{n}", "of": row["id"], "a": f"{row['a']} v{n}"}
                for row in rows
                for n in range(5)
            ]
            Path("cases.jsonl").write_text("\n".join(map(json.dumps, copies)))
        named += bool(
            find_cues(load_suite(Path(suite), cluster="of" if clustered else None)).records
        )
    assert named <= 1


def test_the_cases_where_a_cue_points_right_and_wrong():
    suite = load_suite(Path(quiz(lambda rng, old, _: text(rng, 6, 11))))
    cues = find_cues(suite)
    right, wrong = cues.sides(0)
    for case in suite.cases:
        lengths = [len(choice) for choice in case.fields["choices"]]
        speaks = lengths.count(max(lengths)) == 1
        is_right = "ABCD"[lengths.index(max(lengths))] == case.fields["gold"]
        assert (case.id in right, case.id in wrong) == (
            speaks and is_right,
            speaks and not is_right,
        )
    assert len(right) / len(right | wrong) == cues.records[0].accuracy


def test_a_large_suite_is_sampled(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_CASES", 80)
    result = scan(quiz(lambda rng, old, _: f"{old} (correct)"))
    assert result.cues[0].word == "(correct)" and "80 of the 200" in result.warnings[-1]


def test_finding_cues_imports_nothing_heavy():
    code = "import sys, unhint.scanning.cues; sys.exit('scipy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("indent", [None, 2])
def test_json_in_a_message_is_not_cut_into_fragments(indent):
    def make(rng, gold):
        notes = f"{text(rng)}. It is {'fine' if gold == 'yes' else 'off'}. {text(rng)}"
        return {"chat": json.dumps({"title": text(rng), "notes": notes}, indent=indent)}

    [field] = scan(write(make, 60, messages="chat")).fields
    assert (field.name, field.accuracy) == ("message 1", 1)


def test_an_object_keyed_by_text_is_one_block():
    suite = write(lambda rng, gold: {"votes": {text(rng): 1, text(rng): 0}}, 60)
    assert [field.name for field in scan(suite).fields] == ["votes"]


@pytest.mark.parametrize(
    ("note", "names"),
    [("A dog and a cat.", 0), ("It is a.", 1), ("Option A is a fine one.", 1), ("Take (A)", 1)],
)
def test_the_article_names_no_answer(note, names):
    def make(rng, gold):
        return {"note": note if gold == "A" else note.replace("A", "B").replace("a.", "b.")}

    assert scan(write(make, 20, labels=("A", "B"))).fields[0].names_answer == names


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_a_handful_of_cases_has_no_cue(count):
    assert scan(quiz(lambda rng, old, _: old, count=count)).cues == ()
    assert scan(write(lambda rng, gold: {"a": text(rng), "b": "x\0("}, count)).cues == ()
