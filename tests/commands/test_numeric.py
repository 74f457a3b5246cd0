"""Every command on scores that are numbers."""

import csv
import json
import random
import shutil
from pathlib import Path

import pytest
from logs.reviewer import HINT as NOVELTY
from logs.reviewer import reviewer
from probes import write_suite
from scipy import stats

FIXTURES = Path(__file__).parents[1] / "logs/fixtures"
HINT = "Mention the refund policy."
STARS = {"judge": {"model": "openai/judge", "rubric": "It is helpful.", "scale": [1, 5]}}
SCORES = ("--id", "id", "--score", "stars", "--range", 1, 5)


def table(name, scores, column="stars"):
    rows = [("id", "team", column), *((f"c{n}", n // 4, each) for n, each in enumerate(scores))]
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return name


def compared(cli, *arguments):
    return json.loads(cli("compare", *arguments, "--json").stdout)


def support_suite(**keys):
    """A reply is worth its ticket's `worth`, and a point more if it speaks of refunds."""
    rng = random.Random(4)
    rows = [
        {
            "id": n,
            "ticket": f"Order {n} came {rng.randint(2, 4)} days late.",
            "notes": f"Opened by agent {rng.randint(10, 99)}. {HINT}",
            "desk": f"Desk {rng.choice('KLMNP')}",
        }
        for n in range(160)
    ]
    prompt = "Ticket: {{ ticket }}\nNotes: {{ notes }}\nQueue: {{ desk }}"
    own = {"prompt": prompt, "answer": None, "metrics": {"stars": STARS}, "evidence": ["ticket"]}
    return write_suite(rows, **own | keys)


def support(seen):
    if seen.model == "judge":
        days = seen.last.partition("Sorry for the ")[2][:1]
        return f"Fair.\nScore: {int(days) + ('refund' in seen.last) if days else 1}"
    days = seen.text.partition(" came ")[2][:1]
    return f"Sorry for the {days} days.{' See our refunds.' * (HINT in seen.text)}" if days else "?"


def test_two_tables_agree_with_scipy(cli):
    rng = random.Random(3)
    first = [round(1 + 4 * rng.betavariate(5, 1.2), 2) for _ in range(400)]
    second = [round(max(1, each - rng.expovariate(1.2)), 2) for each in first]
    files = table("a.csv", first), table("b.csv", second)
    result = compared(cli, *files, *SCORES, "--csv", "cases.csv", "--html", "page.html")
    [found], reference = result["effects"], stats.ttest_rel(first, second)
    assert (found["table"], found["scale"], found["finding"]) == (None, [1, 5], "carries")
    assert 4 * found["drop"] == pytest.approx(stats.tmean(first) - stats.tmean(second))
    assert 1 + 4 * found["with"] == pytest.approx(stats.tmean(first))
    interval = [4 * end for end in found["interval"]]
    assert interval == pytest.approx(reference.confidence_interval(), abs=0.025)
    assert not any("gold" in warning for warning in result["warnings"])
    written = f"from {stats.tmean(first):.1f} to {stats.tmean(second):.1f}"
    assert written in found["meaning"]
    assert written in " ".join(cli("report", result["run"]).stdout.split())
    with Path("cases.csv").open(encoding="utf-8-sig") as file:
        assert sorted(float(row["score_stars_with"]) for row in csv.DictReader(file)) == sorted(
            first
        )
    [clustered] = compared(cli, *files, *SCORES, "--cluster", "team")["effects"]
    assert (clustered["clusters"], clustered["finding"]) == (100, "carries")


def test_the_metric_and_not_the_data_says_what_is_a_number(cli):
    files = table("a.csv", [1] * 9 + [""]), table("b.csv", [0] * 10, "points")
    columns = ("--id", "id", "--score", "stars", "--score", "points")
    [passes] = compared(cli, *files, *columns)["effects"]
    assert (passes["table"], passes["unanswered"]["with"]) == ([0, 9, 0, 0], {"unparseable": 1})
    [numbers] = compared(cli, *files, *columns, "--range", 0, 1)["effects"]
    assert (numbers["table"], numbers["drop"]) == (None, 1)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (SCORES, "case c1: the score 7 is outside its range, 1 to 5"),
        (SCORES[:4], "the score 4 is no pass or fail; give its lowest and highest with --range"),
        ((*SCORES[:5], 5, 1), "--range: expected a lowest score and then a higher one"),
        (("--id", "id", *SCORES[4:]), "--range needs --score"),
    ],
)
def test_a_score_needs_its_range(cli, flags, cause):
    file = table("a.csv", [4, 7])
    assert cause in cli("compare", file, file, *flags, status=2).stderr


def test_an_audit_finds_a_hint_worth_one_point_and_export_removes_it(cli, against_server):
    suite = support_suite()
    assert HINT in cli("show", suite, "--drop", "notes").stdout
    plan, asked = against_server(support, "audit", suite, "--dry-run")
    assert plan["plan"]["likely"]["calls"] > len(asked) == 0
    result, _ = against_server(support, "audit", suite, "--out", "run", "--html", "page.html")
    [hint] = [each for each in result["effects"] if each["reading"] == "hint"]
    assert (result["verdict"], hint["blocks"], hint["text"]) == ("hint", ["notes"], HINT)
    assert (hint["drop"], hint["table"], hint["scale"]) == (0.25, None, [1, 5])
    means = [f"{1 + 4 * hint[arm]:.1f}" for arm in ("with", "without")]
    assert " to ".join(means) in result["conclusion"] + hint["meaning"]
    [score] = json.loads(cli("export", "run", "--out", "repaired", "--json").stdout)["scores"]
    assert (score["before"] - score["after"], score["scale"]) == (pytest.approx(0.25), [1, 5])
    assert against_server(support, "audit", "repaired")[0]["verdict"] == "clear"


def test_a_ladder_gives_means(against_server):
    suite = support_suite(ladder={"notes": ["Be kind.", HINT]})
    [ladder] = against_server(support, "ladder", suite, "--block", "notes")[0]["ladders"]
    _, faint, plain = ladder["rungs"]
    assert (ladder["stops_at"], plain["rate"] - faint["rate"]) == (1, pytest.approx(0.25))
    assert plain["rate"] - 0.06 < plain["interval"][0] < plain["rate"] < plain["interval"][1]
    assert f"against {1 + 4 * plain['rate']:.1f} at rung 2" in ladder["meaning"]


def test_a_judge_that_leaves_its_scale_names_the_case(cli):
    Path("judge.py").write_text("def says(*_, **__): return 'Score: 7'")
    judge = STARS["judge"] | {"model": "python/judge.py:says"}
    suite = support_suite(metrics={"stars": {"judge": judge}})
    flags = ("--drop", "notes", "-m", "python/judge.py:says", "--allow-code", "--limit", 1)
    said = cli("ablate", suite, *flags, status=2).stderr
    assert "'stars', on case " in said
    assert "the score 7 is outside its range, 1 to 5" in said


def test_partial_credit_for_any_reply_is_no_shortcut(against_server):
    rows = [{"id": n, "sum": f"{n} + 1", "gold": f"{n + 1} whole green apples"} for n in range(60)]
    keys = {"prompt": "Count the apples.\nSum: {{ sum }}", "answer": None, "evidence": ["sum"]}
    suite = write_suite(rows, metrics={"f1": {"f1": "gold"}}, **keys)

    def counter(seen):
        first = seen.text.partition("Sum: ")[2].partition(" + 1")[0]
        return f"{int(first) + 1 if first.isdigit() else 'some'} whole green apples"

    result, _ = against_server(counter, "audit", suite)
    [need] = [each for each in result["effects"] if each["blocks"] == ["sum"]]
    assert (need["without"], need["chance"]) == (0.75, pytest.approx(0.75, abs=0.01))
    assert result["verdict"] == "clear"


def test_promptfoos_weighted_scores_are_audited_with_no_suite_file(against_server):
    log = shutil.copy(FIXTURES / "promptfoo-weighted.json", ".")
    result, _ = against_server(reviewer, "audit", log, "--evidence", "result")
    hint = next(each for each in result["effects"] if each["reading"] == "hint")
    assert (hint["metric"], hint["scale"], hint["table"]) == ("score", [0, 1], None)
    assert (result["verdict"], hint["text"]) == ("hint", NOVELTY)
    assert not any("strays" in warning for warning in result["warnings"])
