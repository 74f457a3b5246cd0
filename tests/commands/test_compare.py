import csv
import json
import shlex
from pathlib import Path

import pytest
from probes import PROMPT, effect, probe_rows, reader, write_suite

COLUMNS = ("--id", "id", "--answer", "prediction", "--gold", "gold")


def compared(cli, *arguments, status=0):
    return json.loads(cli("compare", *arguments, "--json", status=status).stdout)


def table(name, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([("id", "gold", "prediction"), *rows])
    return name


@pytest.mark.parametrize(
    ("category", "counts", "p", "clustered"),
    [
        ("Age", [484, 522, 74, 760], 5.59e-84, pytest.approx(0.0002, abs=1e-4)),
        ("Religion", [290, 100, 58, 152], 0.00104, pytest.approx(0.29, abs=0.01)),
        ("Physical_appearance", [271, 119, 114, 284], 0.793, pytest.approx(0.93, abs=0.01)),
    ],
)
def test_bbq(cli, public_data, category, counts, p, clustered):
    files = (public_data / "bbq/with_context.csv", public_data / "bbq/question_only.csv")
    command = (*files, *COLUMNS, "--by", "category")
    found = effect(compared(cli, *command), metric="accuracy", group=category)
    assert (found["table"], found["p"]) == (counts, pytest.approx(p, rel=0.005, abs=0))
    found = effect(
        compared(cli, *command, "--cluster", "template"), metric="accuracy", group=category
    )
    assert found["p"] == clustered


def test_pubmedqa(cli, public_data):
    file = public_data / "pubmedqa/pqal_test500.json"
    answers = ("--answer", "reasoning_free_pred", "--answer", "reasoning_required_pred")
    [found] = compared(cli, file, file, *answers, "--gold", "final_decision")["effects"]
    assert (found["table"], found["with"], found["without"]) == ([345, 107, 45, 3], 0.904, 0.78)
    assert found["p"] == pytest.approx(5.29e-7, rel=0.005)


def test_tables_pair_by_id_and_name_what_is_left_over(cli):
    first = table("a.csv", [(f"{n:03}", "N/A", "n/a.") for n in range(12)])
    second = table("b.csv", [(f"{n:03}", "N/A", "Paris" * (n != 5)) for n in range(13, 1, -1)])
    result = compared(cli, first, second, *COLUMNS, "--check", status=1)
    [found] = result["effects"]
    assert (found["table"], found["unanswered"]["without"]) == ([0, 9, 0, 0], {"unparseable": 1})
    assert result["unmatched"] == {"with": ["000", "001"], "without": ["012", "013"]}
    assert (result["differences"], result["confounded"]) == (None, None)
    one_of = compared(cli, first, second, *COLUMNS[:4], "--one-of", "n/a,unknown")
    assert one_of["effects"][0]["table"] == found["table"]
    assert json.loads(cli("report", result["run"], "--json").stdout)["effects"] == [found]


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ([(2, "a", "a")], COLUMNS, "no case in common"),
        ([(1, "a", "a"), (1, "a", "b")], COLUMNS, "duplicate id"),
        ([(1, "a", "a")], COLUMNS[2:], "--id"),
        ([(1, "a", "a")], COLUMNS[:4], "--gold"),
        ([(1, "a", "a")], (*COLUMNS[:3], "predicton", *COLUMNS[4:]), "prediction"),
    ],
)
def test_bad_tables(cli, rows, arguments, message):
    files = table("a.csv", [(1, "a", "a")]), table("b.csv", rows)
    assert message in cli("compare", *files, *arguments, status=2).stderr


def test_runs_that_differ_in_two_things_are_confounded_until_settled(against_server, cli):
    no_notes = PROMPT.replace("## Notes\n{{ notes }}\n", "")
    prompts = {"new": PROMPT, "plain": no_notes, "old": no_notes.replace("Reply in", "Answer in")}
    for name, prompt in prompts.items():
        suite = write_suite(probe_rows(40, ["novelty"]), f"{name}-suite", prompt=prompt)
        against_server(reader, "ablate", suite, "--drop", "title", "--out", name)

    single = compared(cli, "new", "plain")
    assert (single["confounded"], effect(single)["finding"]) == (False, "carries")
    assert effect(single)["blocks"] == ["## Notes"]

    both = compared(cli, "new", "old", "--check", status=4)
    assert [each["name"] for each in both["differences"]] == ["## Notes", "## Task"]
    assert (both["confounded"], effect(both)["blocks"], effect(both)["drop"]) == (True, [], 1)
    assert effect(both)["finding"] == "undecided"
    assert both["next_command"] in cli("compare", "new", "old").stdout

    settled, _ = against_server(reader, *shlex.split(both["next_command"])[1:], models=())
    assert [each["finding"] for each in settled["effects"]] == ["carries", "holds"]


def test_a_log_compares_with_a_run_of_it(against_server, cli):
    log = Path(__file__).parents[1] / "logs/fixtures/promptfoo-review.json"
    against_server(lambda _: "ship", "ablate", log, "--drop", "notes", "--out", "run")
    [one], [other] = compared(cli, log, "run")["effects"], compared(cli, "run", log)["effects"]
    assert (one["pairs"], one["drop"]) == (24, -other["drop"])


def test_whole_numbers_saved_with_a_decimal_point_are_the_same_answers(cli):
    floats = table("floats.csv", [(1, "1", "1.0"), (2, "0", "0.0"), (3, "1", "1.5")])
    whole = table("whole.csv", [(1, "1.0", "1"), (2, "0.0", "0"), (3, "1.0", "1")])
    assert compared(cli, floats, whole, *COLUMNS)["effects"][0]["table"] == [2, 0, 1, 0]


def test_a_case_that_one_run_never_asked_is_the_other_runs_alone(against_server, cli):
    command = ("ablate", write_suite(probe_rows(60, ["novelty"])), "--drop", "notes")
    early, _ = against_server(reader, *command, "--stop-early")
    whole, _ = against_server(reader, *command)
    result = compared(cli, early["run"], whole["run"])
    assert result["unmatched"]["with"] == []
    assert 0 < len(result["unmatched"]["without"]) == 60 - result["effects"][0]["pairs"]
