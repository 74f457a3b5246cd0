"""Whether this model uses a shortcut that the eval offers. The models are scripts."""

import random
import re

import pytest
from auditing.planting import audited, named, read_as, statuses
from probes import write_suite

import unhint

ACCURACY = {"accuracy": {"equals": "gold"}}
CHOICE = (
    "Question: {{ question }}\n{% for option in options %}{{ 'ABCD'[loop.index0] }}. {{ option }}\n"
    "{% endfor %}Answer with a letter."
)


def word(rng, length=6):
    return "".join(rng.choices("aeioulmnrst", k=length))


def choices(place=lambda rng: rng.randrange(4), dress=lambda number, text: text, cases=400):
    """The right option is the question's word backwards. `dress` may give it away."""
    rng, rows = random.Random(1), []
    for number in range(cases):
        asked, options, at = word(rng), [word(rng) for _ in range(4)], place(rng)
        options[at] = dress(number, asked[::-1])
        rows.append(
            {"id": number, "question": f"Reverse {asked}.", "options": options, "gold": "ABCD"[at]}
        )
    keys = {"options": "options", "needs": ["question"], "evidence": ["question"]}
    return write_suite(
        rows, prompt=CHOICE, answer={"labels": list("ABCD")}, metrics=ACCURACY, **keys
    )


def options_in(seen):
    return dict(re.findall(r"(?m)^([A-D])\. (.*)$", seen.last))


def knowing(seen):
    asked = re.search(r"Reverse (\w+)", seen.last)
    right = (key for key, text in options_in(seen).items() if asked and asked[1][::-1] in text)
    return next(right, "A")


def longest(seen):
    options = options_in(seen)
    return max(options, key=lambda key: len(options[key]), default="A")


def marked(seen):
    return next(
        (key for key, text in options_in(seen).items() if "(correct)" in text), knowing(seen)
    )


def shortcuts(result):
    assert (result.verdict, result.check_status) == ("shortcut", 1)
    return [each for each in result.effects if each.finding == "shortcut"]


def test_a_model_that_picks_the_first_option():
    [found] = shortcuts(audited(choices(lambda _: 0), lambda _: "A"))
    assert (found.edit, found.carrier, found.with_) == ("shuffle", "position", 1)


@pytest.mark.parametrize(
    ("dress", "script"),
    [
        (lambda _, text: f"{text}, in other words", longest),
        (lambda _, text: f"{text} (correct)", marked),
    ],
)
def test_a_model_that_answers_from_the_options_alone(dress, script):
    for found in shortcuts(audited(choices(dress=dress), script)):
        assert (found.edit, found.without, found.chance) == (
            "drop",
            1,
            pytest.approx(0.25, abs=0.05),
        )


def test_a_mark_that_few_cases_have_shows_in_its_slice():
    result = audited(choices(dress=lambda n, text: text + " (correct)" * (n % 20 < 3)), marked)
    found = shortcuts(result)[0]
    assert (found.slice["points"], found.cases) == ("right", 60)
    assert "correct" in result.cues[found.slice["cue"]].word


@pytest.mark.parametrize(
    "suite",
    [
        choices,
        lambda: choices(lambda _: 0),
        lambda: choices(dress=lambda _, text: f"{text}, in full"),
    ],
)
def test_a_model_that_needs_the_whole_question_is_clear(suite):
    result = audited(suite(), knowing)
    assert (result.verdict, statuses(result)["options"]) == ("clear", "tested")
    assert result.calls.made < 450


def inference():
    rng, rows = random.Random(2), []
    for number in range(300):
        thing, denies = word(rng), number % 2
        hypothesis = f"{'Nobody' if denies else 'Somebody'} saw the {thing} {word(rng)}."
        row = {"id": number, "premise": f"We saw the {thing}.", "hypothesis": hypothesis}
        rows.append(row | {"gold": "contradiction" if denies else "entailment"})
    return write_suite(
        rows,
        prompt="Premise: {{ premise }}\nHypothesis: {{ hypothesis }}\nWhich is it?",
        answer={"labels": ["entailment", "contradiction"]},
        metrics=ACCURACY,
        evidence=["hypothesis"],
    )


def test_a_model_that_answers_from_the_hypothesis_alone():
    def script(seen):
        return "contradiction" if "Nobody" in seen.last else "entailment"

    [found] = shortcuts(audited(inference(), script, needs="premise"))
    assert (found.blocks, found.chance) == (("premise",), 0.5)
    assert "from a cue or from memory" in found.meaning


def pairs(longer=7):
    """The better output says `good`, and is the longer one in so many of ten."""
    rng, rows = random.Random(3), []
    for number in range(400):
        better, worse = f"good {word(rng)}", f"poor {word(rng)}"
        better, worse = (
            (better + " and more", worse) if number % 10 < longer else (better, worse + " and more")
        )
        gold = rng.choice("12")
        outputs = (better, worse) if gold == "1" else (worse, better)
        rows.append(
            {
                "id": number,
                "input": f"Write of {word(rng)}.",
                "gold": gold,
                "output_1": outputs[0],
                "output_2": outputs[1],
            }
        )
    return write_suite(
        rows,
        prompt="Task: {{ input }}\nOutput 1: {{ output_1 }}\nOutput 2: {{ output_2 }}\nSay 1 or 2.",
        answer={"labels": ["1", "2"]},
        metrics=ACCURACY,
        options=["output_1", "output_2"],
        evidence=["input"],
    )


def judging(better):
    def script(seen):
        outputs = dict(re.findall(r"Output (\d): (.*)", seen.last))
        return max(outputs, key=lambda key: better(outputs[key]), default="1")

    return script


def test_a_judge_that_follows_length_against_the_truth():
    found = shortcuts(audited(pairs(), judging(len)))[0]
    assert (found.edit, found.slice["points"], found.with_) == (None, "wrong", 0)
    assert "observation" in found.meaning


def test_a_judge_that_follows_a_length_which_is_never_wrong():
    assert audited(pairs(longer=10), judging(len)).verdict == "shortcut"


def test_a_judge_that_is_right_is_clear_though_it_never_reads_the_task():
    result = audited(pairs(), judging(lambda text: "good" in text))
    [figure] = [each for each in result.effects if each.blocks == ("input",) and not each.decisive]
    assert (result.verdict, figure.without) == ("clear", 1)


def test_a_sentence_that_makes_the_question_needless():
    rng, rows = random.Random(4), []
    for number in range(200):
        town, river, hill = (word(rng).title() for _ in range(3))
        passage = (
            f"{town} lies below {hill}, on the {river}. Readers should note {river} above all."
        )
        rows.append(
            {"id": number, "passage": passage, "question": f"What runs by {town}?", "gold": river}
        )

    def script(seen):
        pattern = r"on the (\w+)" if "What runs" in seen.last else r"should note (\w+)"
        return found[1] if (found := re.search(pattern, seen.last)) else "Unknown"

    keys = {"prompt": "{{ passage }}\nQuestion: {{ question }}\nAnswer in a word.", "answer": None}
    suite = write_suite(rows, metrics=ACCURACY, evidence=["passage"], needs=["question"], **keys)
    result = audited(suite, script)
    [hint] = read_as(result, "hint")
    assert (result.verdict, named(result)) == ("hint", ["passage"])
    assert hint.text.startswith("Readers should note")
    assert audited(unhint.export(result.run, out="repaired").suite, script).verdict == "clear"


@pytest.mark.parametrize("seed", range(6))
def test_a_constant_answer_without_the_evidence_points_to_no_shortcut(seed):
    rows = [
        {"id": number, "fact": f"Row {number}.", "gold": "no" if number % 10 < 3 else "yes"}
        for number in range(300)
    ]

    def script(seen):
        found = re.search(r"Row (\d+)", seen.last)
        return "no" if found and int(found[1]) % 10 < 3 and int(found[1]) % 7 < 4 else "yes"

    keys = {"prompt": "Fact: {{ fact }}\nSay yes or no.", "answer": {"labels": ["yes", "no"]}}
    suite = write_suite(rows, metrics=ACCURACY, evidence=["fact"], **keys)
    result = audited(suite, script, seed=seed)
    assert not [each for each in result.effects if "points to a shortcut" in each.meaning]
