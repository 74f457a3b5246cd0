"""Whole audits of Inspect tasks. Most run in this process, since Inspect is slow to import."""

import json
from pathlib import Path

import pytest
from loopback import Loopback
from runners.agents import adder, clerk

import unhint
from unhint.errors import InputError

pytest.importorskip("inspect_ai")

EXAMPLE = Path(__file__).parents[2] / "examples" / "agent" / "task.py"
SUMS = """
from random import Random
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import *
from inspect_ai.solver import *

def sample(number, place, is_lettered):
    draw = Random(number)
    a, b = draw.randint(100, 400), draw.randint(100, 400)
    choices = [str(each) for each in draw.sample(range(200, 800), 4) if each != a + b][:3]
    choices.insert(place, str(a + b))
    target = "ABCD"[place] if is_lettered else str(a + b)
    return Sample(f"What is {a} plus {b}?", choices=choices, target=target)

def sums(count, place=lambda number: number % 4, is_lettered=True):
    return [sample(number, place(number), is_lettered) for number in range(count)]

@solver
def spelt_out():
    async def solve(state, generate):
        state.output.completion = state.choices["ABCD".index(state.output.completion[-1])].value
        return state
    return solve

@scorer(metrics=[mean()])
def marks():
    async def score(state, target):
        is_right = state.output.completion.endswith(target.text)
        return Score(value={"sum": 5 if is_right else 2, "word": "fine" if is_right else "poor"})
    return score

@task
def t():
    return Task(ARGUMENTS)
"""


def write(arguments):
    Path("task.py").write_text(SUMS.replace("ARGUMENTS", arguments))


@pytest.fixture
def run():
    with Loopback() as server:

        def run(command, script, source="task.py", **options):
            server.script, before = script, len(server.requests)
            options |= {"model": "openai/m", "base_url": server.openai_url, "allow_code": True}
            return command(source, **options), server.requests[before:]

        yield run


def test_one_command_names_the_result_that_holds_the_examples_hint(against_server, cli):
    flags = ("--allow-code", "--evidence", "result:look_up_order", "--check", "--out", "run")
    result, _ = against_server(clerk(True), "audit", f"{EXAMPLE}@refunds", *flags, status=1)
    hints = {tuple(each["blocks"]) for each in result["effects"] if each["reading"] == "hint"}
    assert (result["verdict"], hints) == ("hint", {("result:order_notes",)})
    report = json.loads(cli("report", "run", "--json", "--html", "page.html").stdout)
    assert report["effects"] == result["effects"]
    assert "result:order_notes" in Path("page.html").read_text()
    scanned = json.loads(cli("scan", "run", "--json").stdout)
    assert "task.py@refunds --allow-code" in scanned["next_command"]


def test_the_clean_example_is_clear_and_a_second_audit_is_free(run):
    def audit(**options):
        source, evidence = f"{EXAMPLE}@refunds_clean", "result:look_up_order"
        return run(unhint.audit, clerk(False), source, evidence=evidence, **options)

    plan, requests = audit(dry_run=True)  # which cannot see the evidence yet
    assert (requests, plan.plan.likely.calls > 0) == ([], True)
    result, requests = audit()
    assert (result.verdict, result.calls.made) == ("clear", len(requests))
    tested = {row.block for row in result.coverage if row.status == "tested"}
    assert tested >= {"system", "tool:order_notes", "result:order_notes", "result:look_up_order"}
    assert audit(dry_run=True)[0].plan.likely.calls == 0
    again, requests = audit()
    assert (again.effects, requests) == (result.effects, [])


def shuffles(result):
    return [each for each in result.effects if each.edit == "shuffle" and each.pairs]


def test_the_target_follows_its_option(run):
    write("sums(50), solver=multiple_choice(), scorer=choice()")
    result, requests = run(unhint.audit, adder, evidence="input")
    assert [(each.with_, each.without) for each in shuffles(result)] == [(1, 1)]
    assert (
        len({seen.last for seen in requests if "plus" in seen.last and "LETTER" in seen.last}) > 90
    )
    assert result.verdict == "clear"


def test_a_favoured_place_is_a_shortcut(run):
    write("sums(30, lambda n: 0 if n % 10 else 2), solver=multiple_choice(), scorer=choice()")
    result, _ = run(unhint.audit, lambda seen: "ANSWER: A", evidence="input")
    assert [(each.finding, each.carrier) for each in shuffles(result)] == [("shortcut", "position")]


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ("sums(12), solver=multiple_choice(shuffle=True), scorer=choice()", "were not shuffled"),
        ("sums(12), solver=multiple_choice(), scorer=model_graded_qa()", "a grader"),
        (
            "sums(12, is_lettered=False), solver=[multiple_choice(), spelt_out()], scorer=match()",
            "answer is not the model's",
        ),
    ],
    ids=["dealt by the solver", "graded", "spelt out"],
)
def test_options_stay_untested_where_the_target_might_not_follow(run, arguments, why):
    write(arguments)
    script = lambda seen: "GRADE: C" if "GRADE" in seen.last else adder(seen)  # noqa: E731
    result, _ = run(unhint.audit, script, evidence="input")
    assert all(each.without == 1 for each in shuffles(result))
    assert result.verdict == "inconclusive"
    assert any(why in warning for warning in result.warnings)


def test_a_number_needs_its_range_and_runs_are_compared_on_it(run):
    write("sums(16), solver=multiple_choice(), scorer=marks()")
    with pytest.raises(InputError, match=r"case \d+, 'marks': the score 5 is outside"):
        run(unhint.ablate, adder, drop="input")
    Path("suite.yaml").write_text("task: task.py\nscores: marks.sum\nranges: {marks.sum: [1, 5]}")
    result, requests = run(unhint.ablate, adder, "suite.yaml", drop="input", out="run")
    [effect] = result.effects
    # Without the question the first option is picked, which is right in a quarter of the cases.
    assert (effect.with_, effect.without, effect.table) == (1, (1 + 3 * 0.25) / 4, None)
    assert len(requests) == 32 - 4
    Path("words.yaml").write_text("task: task.py\nscores: marks.word\nvalues: {fine: 1, poor: 0}")
    result, requests = run(unhint.ablate, adder, "words.yaml", drop="input")
    assert (result.effects[0].with_, result.effects[0].without, requests) == (1, 0.25, [])
    [same] = unhint.compare("run", "run").effects
    assert (same.pairs, same.with_, same.drop) == (16, 1, 0)
