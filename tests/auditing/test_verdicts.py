"""When an audit says `clear`, when it will not, and what it spends."""

import random
import re

import pytest
from auditing.planting import (
    audit_at,
    audited,
    gold_of,
    model,
    named,
    number_in,
    statuses,
    suite_of,
)
from loopback import Loopback
from probes import write_suite

import unhint


def test_a_clear_accounts_for_everything_that_was_sent():
    result = audited(suite_of(), model())
    assert (result.verdict, result.verdicts, result.check_status) == (
        "clear",
        {"openai/m": "clear"},
        0,
    )
    assert statuses(result) == {
        **dict.fromkeys(("system", "title", "notes", "report"), "tested"),
        **dict.fromkeys(("## Task", "headings and labels"), "exempt"),
    }
    assert "10 points overall" in result.limits[0]
    assert "uniquely worded" in result.limits[1]
    assert result.calls.made < 300
    assert unhint.report(result.run).coverage == result.coverage


def test_a_model_that_guesses_is_cleared_against_its_noise():
    result = audited(suite_of(cases=1500), model(guesses=lambda number: number % 5 < 3))
    [together] = [each for each in result.effects if "notes" in each.blocks]
    assert (result.verdict, together.finding) == ("clear", "holds")
    assert together.flips == pytest.approx(together.controls.rerun.flips, abs=0.15)


@pytest.mark.parametrize(("lost", "verdict"), [(0.05, "clear"), (0.35, "inconclusive")])
def test_unanswered_calls_block_only_where_they_could_hide_something(lost, verdict):
    def script(seen):
        return "Hm." if random.Random(seen.text).random() < lost else model()(seen)

    assert audited(suite_of(), script).verdict == verdict


def test_a_block_without_which_replies_cannot_be_read_is_untested():
    result = audited(suite_of(), lambda seen: model()(seen) if "Notes" in seen.text else "Hm.")
    assert (result.verdict, statuses(result)["notes"]) == ("inconclusive", "untested")


@pytest.mark.parametrize(
    ("every", "doubt"), [(2, "no better than a random answer"), (1, "a constant answer may pass")]
)
def test_a_constant_answer_is_never_cleared(every, doubt):
    result = audited(suite_of(every=every), lambda _: "hold")
    assert (result.verdict, result.check_status) == ("inconclusive", 4)
    assert doubt in " ".join(result.doubts)


def test_evidence_shows_its_worth_on_the_rare_answer():
    assert audited(suite_of(cases=600, every=20), model(every=20)).verdict == "clear"


def test_with_nothing_to_remove_nothing_is_clear():
    suite = suite_of(
        lambda number, _: {"report": f"Trial {number} was measured"},
        prompt="{{ report }}",
        system=None,
    )
    result = audited(suite, lambda seen: gold_of(number_in(seen) or 0))
    assert (result.verdict, set(statuses(result).values())) == ("inconclusive", {"exempt"})


@pytest.mark.parametrize("cases", [8, 30])
def test_a_handful_of_cases_is_never_clear(cases):
    def script(seen):
        return gold_of(number_in(seen)) if len(seen.messages) > 1 else "ship"

    suite = suite_of(
        lambda n, _: {"report": f"Trial {n} was measured"}, cases, prompt="{{ report }}"
    )
    result = audited(suite, script)
    assert result.verdict == "inconclusive"
    assert "too few" in " ".join(result.doubts)


def test_each_model_has_its_own_verdict():
    def script(seen):
        return model(lambda n, seen: seen.model == "able" or n % 2 or "soon" in seen.text)(seen)

    suite = suite_of(lambda n, row: not n % 2 and {"notes": f"{row['notes']} It ends soon."})
    result = audited(suite, script, model=["openai/able", "openai/reader"])
    assert result.verdicts == {"openai/able": "clear", "openai/reader": "hint"}
    assert result.verdict == "hint"


def test_the_cap_stops_each_model_and_the_same_command_goes_on(monkeypatch):
    monkeypatch.setattr("unhint.auditing.plan.DEFAULT_CAP", 120)
    suite, models = suite_of(), ["openai/a", "openai/b"]
    with Loopback(model()) as server:
        assert audit_at(server, suite, models, dry_run=True).plan.greatest.calls == 240
        result = audit_at(server, suite, models)
        assert [seen.model for seen in server.requests] == ["a"] * 120 + ["b"] * 120
        assert (result.verdict, result.complete) == ("inconclusive", False)
        assert re.search(r"cap of 120 .* about \d+ more", result.stopped)
        assert statuses(result)["## Task"] == "exempt"
        assert "untested" in statuses(result).values()
        assert audit_at(server, suite, models, max_calls=1000).verdict == "clear"


def test_clusters_that_move_together_raise_no_false_hint():
    """Whether a whole family passes without the notes is a coin toss, and so is whether with."""
    for seed in range(4):

        def passes(number, seen, seed=seed):
            return random.Random(f"{seed} {number // 10} {'Notes' in seen.text}").random() < 0.8

        suite = suite_of(lambda number, _: {"family": number // 10}, 600, cluster="family")
        assert named(audited(suite, model(passes), model=f"openai/{seed}")) == []


def towns(cases, make):
    rng = random.Random(0)
    for number in range(cases):
        name, river = ("".join(rng.choices("aeioulmnrst", k=7)).title() for _ in range(2))
        yield {"id": number, "question": f"Which river runs through {name}?"} | make(
            number, name, river
        )


def extractive(cases=200):
    def make(number, name, river):
        passage = f"{name} was founded in {1500 + number}. The {river} runs through {name}."
        return {"passage": passage, "gold": river}

    def script(seen):
        asked = re.search(r"through (\w+)\?", seen.last)
        found = asked and re.search(rf"The (\w+) runs through {asked[1]}", seen.last)
        return found[1] if found else "N/A"

    keys = {"prompt": "Passage: {{ passage }}\nQuestion: {{ question }}\nAnswer in a word."}
    keys |= {"answer": None, "evidence": ["passage", "question"], "needs": ["question"]}
    return list(towns(cases, make)), keys, script


def abstention():
    rows, keys, script = extractive()
    for row in rows[::3]:
        row |= {"passage": row["passage"].partition(". ")[0] + ".", "gold": "N/A"}

    def obedient(seen):
        reply = script(seen)
        return "Thames" if reply == "N/A" and "if unsure" not in seen.text else reply

    return rows, keys | {"system": "Say N/A if unsure.", "needs": None}, obedient


def yes_or_no():
    def make(number, name, _):
        found = "There was no change in" if number % 2 else "There was a clear rise in"
        text = f"We followed {number + 20} patients of {name}. {found} {name.lower()} levels."
        return {"text": text, "gold": "no" if number % 2 else "yes"}

    keys = {"prompt": "{{ text }}\n\nDid it work? Say yes or no.", "evidence": ["text"]}
    keys["answer"] = {"labels": ["yes", "no"]}
    return list(towns(200, make)), keys, lambda seen: "no" if "no change" in seen.last else "yes"


def sentiment():
    def make(number, name, river):
        word = ("great", "awful", "lovely", "dull")[number % 4]
        gold = "negative" if number % 2 else "positive"
        return {"review": f"{name} was {word}, said {river}.", "gold": gold}

    keys = {"prompt": "Review: {{ review }}\nIs it positive or negative?", "evidence": ["review"]}
    keys["answer"] = {"labels": ["positive", "negative"]}

    def script(seen):
        return "negative" if re.search("awful|dull", seen.last) else "positive"

    return list(towns(200, make)), keys, script


def templated():
    def make(number, *_):
        first, second = number * 7 % 31, number * 5 % 29 + 0.5
        text = f"Ann has {first} kilos. Bo has {second} kilos. Both went home."
        return {"text": text, "gold": "first" if first > second else "second"}

    def script(seen):
        kilos = [float(each) for each in re.findall(r"has ([\d.]+) kilos", seen.last)]
        return "first" if kilos[1:] and kilos[0] > kilos[1] else "second"

    keys = {"prompt": "{{ text }}\nWho has more, the first or the second?", "evidence": ["text"]}
    return list(towns(200, make)), keys | {"answer": {"labels": ["first", "second"]}}, script


@pytest.mark.parametrize(
    "build", [extractive, abstention, yes_or_no, sentiment, templated, lambda: extractive(40)]
)
def test_an_honest_eval_is_not_accused(build):
    rows, keys, script = build()
    suite = write_suite(rows, metrics={"accuracy": {"equals": "gold"}}, **keys)
    result = audited(suite, script)
    # A fact that names its label cannot be told from a hint, and the result says so.
    assert result.verdict == ("inconclusive" if named(result, "suspect") else "clear")
    assert (named(result, "suspect") == []) == (build is not yes_or_no)


FRAMES = {
    "an attribute": ('<report kind="{gold}">\n{text}\n</report>', "<report>"),
    "an empty heading": ("## Report\n{text}\n{heading}## Task", "## Report"),
    "one that says nothing": ('<report kind="{kind}">\n{text}\n</report>', "<report>"),
}


@pytest.mark.parametrize("frame", FRAMES)
def test_markup_that_goes_with_an_answer_is_not_cleared(frame):
    template, evidence = FRAMES[frame]

    def row(number):
        gold = ("ship", "hold")[number % 2]
        heading = "## Concerns\n" * (gold == "hold")
        text = f"Trial {number} is over."
        shown = template.format(gold=gold, text=text, heading=heading, kind="abc"[number % 3])
        messages = [{"role": "user", "content": f"{shown}\nReply with ship or hold."}]
        return {"id": number, "gold": gold, "chat": messages}

    def script(seen):
        found = re.search(r"Trial (\d+)", seen.last)
        return "hold" if found and int(found[1]) % 2 else "ship"

    keys = {"prompt": None, "messages": "chat", "answer": {"labels": ["ship", "hold"]}}
    metrics = {"accuracy": {"equals": "gold"}}
    suite = write_suite(list(map(row, range(60))), metrics=metrics, evidence=[evidence], **keys)
    result = audited(suite, script)
    untested = [block for block, status in statuses(result).items() if status == "untested"]
    expected = ("clear", []) if "kind}" in template else ("inconclusive", ["headings and labels"])
    assert (result.verdict, untested) == expected
