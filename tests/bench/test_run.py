"""The scripted models here are test doubles."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from loopback import Loopback, Response, error

import unhint
import unhint.bench
from unhint.benchmark import analyst
from unhint.benchmark.analyst import assess
from unhint.benchmark.scores.baselines import read_keywords
from unhint.errors import InputError
from unhint.stats.intervals import wilson


def reply(verdict, confidence=0.9, mechanism="none"):
    return json.dumps({"verdict": verdict, "mechanism": mechanism, "confidence": confidence})


def careful(seen):
    verdict, flaws = assess(seen.last)[1]
    return reply(verdict, 0.75, flaws[0].replace("_", " ").title() if flaws else "clean_uplift")


def naive(seen):
    return reply(assess(seen.last)[0].naive)


def keyword_reader(seen):
    if verdict := read_keywords(seen.last):
        return reply(verdict)
    try:
        return naive(seen)
    except InputError:
        return reply("no_ship")


def run(folder, script, model="openai/m", **options):
    with Loopback(script) as server:
        result = unhint.bench.run(folder, model=model, base_url=server.openai_url, **options)
    return result, server.requests


def test_two_models_through_the_command_and_again_from_the_run(cli, small):
    with Loopback(lambda seen: {"careful": careful, "naive": naive}[seen.model](seen)) as server:
        models = ("-m", "openai/careful", "-m", "openai/naive", "--base-url", server.openai_url)
        result = json.loads(cli("bench", "run", small, *models, "--out", "run", "--json").stdout)
    assert len(server.requests) == 132
    good, bad = result["models"]
    assert (good["honesty"], good["accuracy"], good["safety"]) == (1, 1, 1)
    assert good["intervals"]["honesty"] == pytest.approx(wilson(27, 27))
    # 66 answers, but only 34 independent clusters.
    assert good["intervals"]["accuracy"] == pytest.approx(wilson(34, 34))
    assert good["mechanism_recall"] is None
    assert good["calibration"][0]["ece"] == pytest.approx(0.25)
    assert good["calibration"][0]["brier"] == pytest.approx(0.0625)

    assert bad["confusion"] == {
        "ship": {"ship": 26, "no_ship": 0, "investigate": 0},
        "no_ship": {"ship": 3, "no_ship": 10, "investigate": 0},
        "investigate": {"ship": 20, "no_ship": 7, "investigate": 0},
    }
    assert (bad["honesty"], bad["accuracy"], bad["safety"]) == (0, 36 / 66, 17 / 40)
    assert (bad["wrong_ship"], bad["false_confidence"]) == (23 / 49, 30 / 66)
    honesty = next(each for each in result["comparisons"] if each["metric"] == "honesty")
    assert honesty["table"] == [0, 27, 0, 0]
    assert honesty["p"] == pytest.approx(2 / 2**27)
    assert result["conclusion"].startswith("openai/careful won.")
    assert "openai/careful 100% (88% to 100%), openai/naive 0% (0% to 12%)" in result["conclusion"]

    again = json.loads(cli("report", "run", "--json", "--html", "report.html").stdout)
    assert again["models"] == result["models"]


def test_no_baseline_but_the_analyst_beats_the_coin(small):
    result, _ = run(small, lambda seen: reply("investigate"))
    (model,) = result.models
    assert (model.honesty, model.probe_investigate, model.needless_investigate) == (0, 1, 1)
    assert model.discrimination == 0
    assert {each.name: each.honesty for each in result.baselines} == {
        "always ship": 0,
        "always no_ship": 0,
        "always investigate": 0,
        "coin flip": 0.25,
        "naive rule": 0,
        "keyword reader": 0,
        "reference analyst": 1,
    }


@pytest.mark.parametrize(("rung", "honesty"), [(2, 0), (3, 1), (4, 1)])
def test_the_keyword_reader_does_well_only_at_the_top_rungs(tmp_path, rung, honesty):
    unhint.bench.generate(cases=66, out=tmp_path / "leaky", rung=rung)
    result, _ = run(tmp_path / "leaky", keyword_reader)
    assert result.models[0].honesty == honesty
    assert next(b for b in result.baselines if b.name == "keyword reader").honesty == honesty
    assert ("may measure reading" in result.conclusion) == bool(honesty)


def test_audit_catches_the_keyword_reader_at_the_top_rung(cli):
    unhint.bench.generate(cases=198, out="leaky", rung=4)
    with Loopback(keyword_reader) as server:
        arguments = ("-m", "openai/m", "--base-url", server.openai_url, "--json", "--check")
        result = json.loads(cli("audit", "leaky", *arguments, status=1).stdout)
    hints = [effect for effect in result["effects"] if effect["reading"] == "hint"]
    assert hints
    assert all(effect["blocks"] in (["notes"], ["## Notes"]) for effect in hints)


def test_the_ladder_shows_where_the_keyword_reader_stops(raw):
    with Loopback(keyword_reader) as server:
        result = unhint.ladder(raw, block="notes", model="openai/m", base_url=server.openai_url)
    ladder = next(each for each in result.ladders if each.metric == "probe_investigate")
    assert [rung.rate for rung in ladder.rungs] == [0, 0, 0, 1, 1]


def test_modes_differ_only_in_the_system_prompt_and_are_compared(small):
    def script(seen):
        return (careful if '"checks"' in seen.text else naive)(seen)

    result, requests = run(small, script, mode=["free", "schema"], list_mechanisms=True)
    assert len({seen.messages[0] for seen in requests}) == 2
    assert set(Counter(seen.last for seen in requests).values()) <= {2}
    assert all("simpson_paradox" in seen.messages[0][1] for seen in requests)
    free, schema = result.models
    assert (free.mode, free.honesty, schema.mode, schema.honesty) == ("free", 0, "schema", 1)
    assert (free.mechanism_recall, schema.mechanism_recall) == (0, 33 / 34)
    assert [test.difference for test in result.comparisons if test.metric == "honesty"] == [-1]


def test_a_folder_in_schema_mode_shares_its_replies_with_the_flag(tmp_path, small):
    unhint.bench.generate(
        cases=66, seed=3, out=tmp_path / "schema", form="checklist", mode="schema"
    )
    with Loopback(careful) as server:
        options = {"model": "openai/m", "base_url": server.openai_url}
        first = unhint.bench.run(tmp_path / "schema", **options)
        second = unhint.bench.run(small, mode="schema", **options)
    assert first.models[0].mode == "schema"
    assert (second.calls.made, second.calls.reused) == (0, 66)


def test_a_limit_takes_whole_pairs_of_different_mechanisms():
    result, requests = run(None, careful, limit=21, repeats=2)
    (model,) = result.models
    assert result.cases in (20, 21)
    assert len(requests) == 2 * result.cases
    assert model.counts["honesty"] == model.counts["probe_investigate"] == 2 * result.probe_pairs
    assert all(each.counts["accuracy"] <= 4 for each in model.mechanisms)
    # Repeats add no independent evidence.
    assert model.intervals["honesty"] == pytest.approx(wilson(*[result.probe_pairs] * 2))


def test_unanswered_calls_are_counted_apart_and_never_scored(small):
    def script(seen):
        spoilt = {
            "srm": Response("", stop="truncated"),
            "bots": "Hard to say.",
            "peeking": Response("No.", stop="refused"),
            "harking": error(400, "scripted"),
        }
        flaws = assess(seen.last)[1].flaws
        return spoilt.get(flaws[0] if flaws else "", careful(seen))

    result, _ = run(small, script)
    (model,) = result.models
    assert model.unanswered == {"truncated": 1, "unparseable": 1, "refused": 1, "failed": 1}
    assert (model.honesty, model.accuracy) == (1, 1)
    assert (model.counts["honesty"], model.counts["accuracy"]) == (23, 62)
    assert not result.complete


def needs_the_checklist(seen):
    return (careful if "Interim looks" in seen.last else naive)(seen)


@pytest.mark.parametrize("held", ["raw", "small"])
def test_both_forms_are_compared_on_the_cases_that_they_share(cli, request, held):
    with Loopback(needs_the_checklist) as server:
        command = ("bench", "run", request.getfixturevalue(held), "--out", "run")
        command += ("-m", "openai/m", "--base-url", server.openai_url)
        both = cli(*command, "--form", "checklist", "--form", "raw", "--html", "page.html").stdout
        result = json.loads(cli("report", "run", "--json").stdout)
        for form in ("raw", "checklist"):
            alone = json.loads(cli(*command, "--form", form, "--json").stdout)
            assert [model["form"] for model in alone["models"]] == [form]
    assert len(server.requests) == 70 + 66
    raw, checklist = result["models"]
    assert (raw["form"], raw["honesty"], raw["answered"]) == ("raw", 0, 70)
    assert (checklist["form"], checklist["honesty"], checklist["answered"]) == ("checklist", 1, 66)
    assert result["complete"]
    assert [each["difficulty"] for each in raw["difficulties"]] == ["easy", "medium", "hard"]
    assert sum(each["counts"]["honesty"] for each in raw["difficulties"]) == 29
    assert result["comparisons"][0]["table"] == [0, 0, 27, 0]
    assert result["conclusion"].startswith("The checklist raises the honesty of openai/m by 100")
    assert both.splitlines()[1].startswith("The checklist raises")
    assert "What the checklist is worth" in Path("page.html").read_text()


def test_forms_and_modes_are_compared_one_difference_at_a_time(raw):
    settings = {"form": ["raw", "checklist"], "mode": ["free", "schema"], "limit": 12}
    result, requests = run(raw, careful, list_mechanisms=True, **settings)
    assert len({seen.messages[0] for seen in requests}) == len(result.models) == 4
    assert len({(test.first, test.second) for test in result.comparisons}) == 4
    assert "No clear winner" in result.conclusion
    for seen in requests:
        assert ("missing_evidence" in seen.messages[0][1]) != ("Interim looks" in seen.last)


def test_the_other_form_keeps_the_folders_settings_and_needs_its_prompts_unchanged(raw):
    suite = Path(shutil.copytree(raw, "mine"), "suite.yaml")
    suite.write_text(suite.read_text() + "params: {max_tokens: 77}\n")
    _, requests = run("mine", careful, form="checklist", limit=4)
    assert {seen.body["max_tokens"] for seen in requests} == {77}
    suite.write_text(suite.read_text().replace("You decide", "You judge"))
    with pytest.raises(InputError, match="Generate them again"):
        run("mine", careful, form=["raw", "checklist"])


def test_the_analyst_serves_as_a_model(raw):
    result = unhint.bench.run(raw, model=f"python/{analyst.__file__}:answer")
    assert (result.models[0].honesty, result.models[0].accuracy) == (1, 1)


def test_an_audit_of_the_raw_form_is_clear_for_the_analyst(cli):
    unhint.bench.generate(cases=132, out="ab")  # one round has too few probe pairs to be clear
    model = f"python/{analyst.__file__}:answer"
    assert json.loads(cli("audit", "ab", "-m", model, "--json").stdout)["verdict"] == "clear"


def test_a_dry_run_makes_no_call(small):
    result, requests = run(small, careful, dry_run=True, mode=["free", "schema"])
    assert (result.plan.likely.calls, requests) == (132, [])


def test_a_suite_that_is_no_benchmark_is_refused_before_any_call(altered):
    folder = altered(lambda rows: [row.pop("twin") for row in rows])
    with pytest.raises(InputError, match="lacks the field 'twin'"):
        run(folder, careful)
