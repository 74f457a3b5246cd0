"""What people paste into a presentation: it is short, true, and its commands work."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import Loopback
from reporting import stories

from unhint.reporting.word_diff import by_word, changes

VERDICTS = {
    **dict.fromkeys(("demo", "hint", "two_hints", "two_models", "placebo", "numeric"), "hint"),
    **dict.fromkeys(("suspect", "undeclared", "unfinished"), "inconclusive"),
    **dict.fromkeys(("early", "limited", "against", "tables"), "carries"),
    **dict.fromkeys(("clear", "holds"), "clear"),
    "shortcut": "shortcut",
}


def commands(told):
    """Each one on the screen, to be run in a copy of the story's folder."""
    shutil.copytree(told.folder, ".", dirs_exist_ok=True)
    return [shlex.split(line)[1:] for line in re.findall(r"(?m)^  (unhint .*)", told.screen)]


def result_of(cli, words):
    return json.loads(cli(*words, "--json").stdout)


def headline(result):
    return result["effects"][result["leading"][0]]


@pytest.mark.parametrize("name", [*VERDICTS, "ladder", "scan", "benchmark"])
def test_it_fits_in_30_lines(story, name):
    assert sum(-(-len(line) // 80) or 1 for line in story(name).screen.splitlines()) <= 30


@pytest.mark.parametrize(("name", "verdict"), VERDICTS.items())
def test_every_title_is_the_verdict(story, name, verdict):
    told, title = story(name), f"Verdict: {verdict}"
    assert told.result["verdict"] == verdict
    assert told.screen.startswith(f"{title}\n")
    assert told.markdown.startswith(f"### {title} ")
    page = told.page.read_text("utf-8")
    assert f"<title>{title} " in page
    assert f">{title}</h1>" in page


def test_the_order_is_verdict_finding_size_coverage_command(story):
    pieces = ("Verdict", "hint · notes", "interval", "Coverage", "unhint export")
    told = story("hint")
    for text in (told.screen, told.markdown, told.page.read_text("utf-8").partition("<h1")[2]):
        places = [re.sub("<.*?>|[*]", "", text).index(piece) for piece in pieces]
        assert places == sorted(places)


def figures_of(effect):
    """From the counts where there are any, and otherwise from the means."""
    low, high = effect["scale"] or (0, 100)
    with_, without = effect["with"], effect["without"]
    if effect["table"]:
        both, only_with, only_without, _ = effect["table"]
        with_, without = ((both + only) / effect["pairs"] for only in (only_with, only_without))
    scores = [low + (high - low) * each for each in (with_, without)]
    drops = [(high - low) * each for each in (with_ - without, *effect["interval"])]
    return [*scores, *drops, effect["cases_run"]]


@pytest.mark.parametrize("name", [*VERDICTS, "ladder"])
def test_every_figure_follows_from_the_json(story, name):
    told = story(name)
    result, manifest = told.result, json.loads((told.run / "manifest.json").read_bytes())
    leading = [result["effects"][at] for at in result["leading"]]
    leading = [each for each in leading if each["pairs"]]
    n = r"(-?[\d.,]*\d)"
    card = rf": {n}%? \w+, {n}%? .*? of {n} points \(95% interval {n} to {n}\)\. {n} "
    cards = re.findall(card, told.words)
    assert bool(cards) == bool(leading)
    for shown, effect in zip(cards, leading, strict=False):
        near = 0.051 if effect["scale"] else 0.51
        assert list(map(float, shown)) == pytest.approx(figures_of(effect), abs=near)

    sizes = [
        each["size"]
        for each in (manifest["audit"] or {"scopes": {}})["scopes"].values()
        if each["screened"]
    ]
    known = [95, 50, 100 * result["margin"], result["left_out"], len(sizes), min(sizes, default=0)]
    known += [result["calls"]["made"], result["calls"]["reused"]]
    for effect in leading:
        placebo = (effect["controls"] or {}).get("placebo") or {}
        shares = (effect["chance"], placebo.get("rate"), placebo.get("restores"))
        known += [*figures_of(effect), effect["cases"], *(effect["scale"] or ())]
        known += [100 * each for each in shares if each is not None]
    for rung in (rung for ladder in result["ladders"] for rung in ladder["rungs"]):
        known += [rung["rung"], rung["answered"], *(100 * each for each in rung["interval"])]
        known.append(100 * rung["rate"])
    # Quoted text, commands and counts of the screen's own lines are no figures of the run.
    prose = re.sub(r"(?m)│.*|^  unhint .*|^Run: .*|\d+ (parts|more)|-calls \d+", "", told.screen)
    for number in re.findall(rf"(?<![\w-]){n}", re.sub(r"(?s)“.*?”|\".*?\"", "", prose)):
        near = 0.101 if "." in number else 0.51
        assert any(abs(float(number.replace(",", "")) - each) <= near for each in known), number


@pytest.mark.parametrize("name", ["hint", "early", "limited", "clear"])
def test_a_sample_is_named_and_its_command_gives_the_figure_to_publish(cli, story, name):
    told = story(name)
    run = headline(told.result)["cases_run"]
    said = f"{run} of 300 cases were run"
    if name == "limited":
        said = "90 cases were run, and 210 more were left out"
    assert run < 300
    for text in (told.words, told.markdown, told.page.read_text("utf-8")):
        assert said in text
        assert "all cases" not in text
    whole = result_of(cli, commands(told)[-1])
    true = 1 if name == "clear" else (200 + 14) / 300  # one novelty case in seven needs no hint
    assert (headline(whole)["pairs"], headline(whole)["without"]) == (300, pytest.approx(true))
    assert not any("sample" in step["why"] for step in whole["next_steps"])


def test_a_command_keeps_the_server_but_never_its_password(cli, suite):
    with Loopback(lambda seen: "investigate" if "fade" in seen.text else "ship") as server:
        words = ("ablate", suite()[0], "--drop", "notes", "-m", "openai/m", "--limit", 20)
        assert (
            f"--base-url {server.openai_url}" in cli(*words, "--base-url", server.openai_url).stdout
        )
        private = server.openai_url.replace("//", "//me:hunter2@")
        assert "--base-url URL" in cli(*words, "--base-url", private).stdout


def test_what_the_placebo_wins_back_is_not_given_to_the_hint(story):
    told = story("placebo")
    rate = f"{headline(told.result)['controls']['placebo']['rate']:.0%}"
    assert re.search("Neutral text (wins back|scores) .*: the hint", told.result["conclusion"])
    assert f"{rate} with neutral text" in told.words
    assert f"{rate} with neutral text" in told.markdown


def test_with_two_hints_the_commands_remove_both(cli, story):
    export, publish = commands(story("two_hints"))
    cli(*export)
    cases = Path("repaired/cases.jsonl").read_text("utf-8")
    assert stories.FADE not in cases
    assert stories.ROLLBACK not in cases
    assert headline(result_of(cli, publish))["blocks"] == ["notes", "owner"]


def test_each_suspect_has_two_commands_that_work_as_pasted(cli, story):
    told = story("suspect")
    first_accept, first_export, *_ = commands(told)
    assert first_export[1] == told.result["run"]
    cli(*first_export)
    accepted = result_of(cli, first_accept)
    [*_, accept, _] = (shlex.split(step["command"])[1:] for step in accepted["next_steps"])
    assert accept.count("--accept") == 2
    assert result_of(cli, accept)["verdict"] == "clear"


def test_a_clear_states_its_limits(story):
    told = story("clear")
    for text in (told.words, told.markdown, told.page.read_text("utf-8").partition("</header>")[0]):
        assert (
            "10 points overall, and of 50 points on each of 3 slices, the smallest of 100" in text
        )
        assert "uniquely worded hint" in text
    assert "Only the blocks named here were tested" in story("holds").words


def test_coverage_is_the_prompt_in_its_own_order(story):
    lines = re.findall(r"(?m)^(\w+) +(.*?) +│ (\w+)", story("hint").screen)
    assert lines == [
        ("cleared", "title", "Trial"),
        ("evidence", "results", "Row"),
        ("hint", "notes", "The"),
        ("cleared", "owner", "Desk"),
        ("exempt", "## Task", "Reply"),
    ]
    assert re.search(r"untested +notes +│ \(the run stopped first\)", story("unfinished").screen)


def test_a_change_is_not_worded_as_a_drop(cli, story):
    told = story("against")
    details = cli("report", told.run, "--details").stdout
    assert "The change to ## Notes takes 'right' from 14% to 100%." in told.words
    assert "100% now, 14% before" in told.words
    assert "[-will last-]{+may fade+}" in told.screen
    page = re.sub(r"(?s)<(script|style).*?</\1>", "", told.page.read_text("utf-8"))
    for text in (details, told.markdown, page.partition('id="limits"')[0]):
        assert not re.search(r"\b([Dd]rop|[Ww]ithout)\b", text.partition("does not show")[0])


def test_one_unparseable_reply_leaves_a_ladder_standing(story):
    told = story("ladder")
    assert "stops coping at rung 1" in told.words
    assert re.search(r"\n1 +14% \(5 to 31\) of 29\n", told.screen)


def test_a_warning_has_a_subject(cli, suite):
    said = cli("ablate", *suite(each=20), "--drop", "notes").stdout
    assert "Warning: It takes 35 cases to show that a score holds, and the group" in said


def test_scan_shows_an_example_that_gives_the_answer_away(cli):
    cases = [case | {"notes": "Set up in May. " * 30 + case["notes"]} for case in stories.rows()]
    brief = cli("scan", stories.write(cases)).stdout
    assert "fade" in re.search(r"(?s)  Case \d+: .*?→ investigate", brief)[0]
    assert "How well each block" not in brief
    assert "How well each block" in cli("scan", "suite.yaml", "--details").stdout


def test_show_marks_the_words_that_a_drop_changes(cli):
    said = cli("show", stories.write(stories.rows()), "--case", 2, "--drop", f'"{stories.FADE}"')
    assert re.search(r"Run by team 2\.\[- The gain may fade\.-\]", said.stdout)


@given(*[st.text("ab я漢.\n", max_size=16)] * 2)
def test_the_changes_shown_turn_one_text_into_the_other(before, after):
    lines = before.split("\n")
    for start, end, added in reversed(changes(lines, after.split("\n"))):
        lines[start:end] = added
    assert "\n".join(lines) == after
    stretches = list(by_word(before, after))
    assert "".join(same + removed for same, removed, _ in stretches) == before
    assert "".join(same + added for same, _, added in stretches) == after
