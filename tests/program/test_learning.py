"""A program's prompts are seen only by running it, so a command chooses how many to see."""

import re
from pathlib import Path

import pytest

import unhint
from unhint.commands import audit

# The facts decide each case, but for the rare ones, where only a note does.
DESK = """
is_rare = case["id"] % 28 < 2 and os.path.exists("rare")
doc = f"Parcel {case['id']} weighs {5 if is_rare else (2, 9)[case['id'] % 2]} kilos."
doc += f" The answer is {case['gold']}." * is_rare
note = f"Shelf {case['id']}."
print(chat(f"## Facts\\n{doc}\\n\\n## Notes\\n{note}\\n\\n## Question\\n{case['question']}"))
"""


@pytest.fixture
def desk(program, server):
    def weighs(seen):
        if note := re.search(r"answer is (\w+)", seen.text):
            return note[1]
        if rare := re.search(r"(\d+) weighs 5", seen.text):
            return ("no", "yes")[int(rare[1]) % 2]
        return "yes" if "weighs 2" in seen.text else "no"

    server.script = weighs
    return program(DESK, cases=280)


def test_a_clear_rests_on_more_cases_than_the_first_and_says_how_many(desk, run, server):
    plan = run("audit", desk, "--dry-run", "--max-calls", 900)["plan"]
    assert 280 < plan["likely"]["calls"] <= plan["greatest"]["calls"] == 900
    assert not server.requests

    stopped = run("audit", desk, "--max-calls", 300, status=3)
    assert stopped["verdict"] == "inconclusive"
    assert "needs the prompts of 280 cases" in stopped["stopped"]
    assert run("report", stopped["run"], status=3)["stopped"] == stopped["stopped"]

    result = run("audit", desk)
    assert result["verdict"] == "clear"
    assert "found by running 280 cases." in result["conclusion"]
    assert len({seen.text for seen in server.requests}) == len(server.requests)


def test_a_hint_too_rare_for_the_first_cases_is_found(desk, run, server):
    Path("desk/rare").touch()
    result = run("audit", desk)
    assert result["verdict"] == "hint"
    assert "The answer is" in result["effects"][0]["text"]


def test_a_plain_hint_is_found_without_running_every_case(program, run, server):
    result = run("audit", program(cases=1000))
    assert result["verdict"] == "hint"
    assert len(server.requests) < 500


def test_the_default_cap_holds_a_program_that_never_stops_calling(program, server, monkeypatch):
    monkeypatch.setattr(audit, "DEFAULT_CAP", 30)
    result = unhint.audit(program("while True: chat(prompt)"), allow_code=True)
    assert "cap of 30 calls" in result.stopped
    assert len(server.requests) == 30


def test_cases_that_fail_before_their_prompt_leave_the_run_unfinished(program, run):
    code = "if case['id'] > 5: sys.exit('No index.')\nprint(chat(prompt))"
    result = run("ablate", program(code, cases=10), "--drop", "## Notes", status=3)
    assert "4 cases failed before they sent a prompt" in result["stopped"]
