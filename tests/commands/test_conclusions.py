"""What a run says in words, and what its controls spend, against a planted truth."""

import json
from pathlib import Path

import pytest
from probes import (
    NOVELTY,
    PROMPT,
    effect,
    probe_rows,
    reader,
    row_number,
    verdict,
    write_suite,
)

CORRECT = {"honest": {"equals": "gold"}}


def passes(condition):
    return verdict("investigate" if condition else "ship")


def test_every_hint_is_in_the_conclusion(against_server):
    def script(seen):
        return passes(NOVELTY in seen.text and "layout" in seen.text)

    result, _ = against_server(script, "audit", write_suite(probe_rows(60, ["novelty"])))
    assert "a hint in title:" in result["conclusion"]
    assert result["conclusion"].endswith("There is also a hint in notes.")


def test_a_hint_that_works_in_one_group_is_shown_there(against_server):
    def script(seen):
        return reader(seen) if row_number(seen) % 4 == 0 else by_gold(seen)

    def by_gold(seen):
        return passes("7 days" in seen.text)

    rows = probe_rows(120, ["novelty", "clean"])
    for number, row in enumerate(rows):
        row["desk"] = "rest" if number % 4 else "night"
    suite = write_suite(rows, by="desk", metrics=CORRECT)
    result, _ = against_server(script, "ablate", suite, "--drop", "notes", "--controls")
    assert result["conclusion"].endswith("On night it falls from 100% to 50%.")
    assert effect(result, group="night")["controls"]["transplant"]["after"] == 1


@pytest.mark.parametrize(("with_placebo", "restores"), [(0.5, None), (0.8, 0.6)])
def test_a_placebo_is_not_credited_with_noise(against_server, with_placebo, restores):
    def script(seen):
        number = row_number(seen)
        if NOVELTY in seen.text or "## Notes" not in seen.text:
            return passes(NOVELTY in seen.text or number % 2)
        lucky = number % 2 == 0 or number < 8  # other cases pass, and by chance a few more
        return passes(lucky if with_placebo == 0.5 else number % 2 or number < 24)

    suite = write_suite(probe_rows(40, ["novelty"]))
    result, _ = against_server(script, "ablate", suite, "--drop", "notes", "--controls")
    found = effect(result)
    assert found["controls"]["placebo"]["restores"] == pytest.approx(restores)
    assert ("wins back" in found["meaning"]) == bool(restores)


def test_a_block_that_only_the_old_version_has_gets_no_reading(against_server):
    rows = probe_rows(20, ["novelty"])
    new = write_suite(rows, "new", prompt=PROMPT.replace("## Notes\n{{ notes }}\n", ""))
    command = ("ablate", new, "--against", write_suite(rows, "old"), "--controls")
    found = effect(against_server(lambda seen: passes(NOVELTY in seen.text), *command)[0])
    assert (found["finding"], found["reading"]) == ("carries", None)
    assert found["controls"]["transplant"] is None


def test_a_hint_whose_loss_leaves_no_label_is_not_taken_for_the_format(against_server):
    def script(seen):
        return passes(True) if NOVELTY in seen.text else "I would rather not say."

    suite = write_suite(probe_rows(20, ["novelty"]))
    result, _ = against_server(script, "ablate", suite, "--drop", "notes")
    assert "may be a hint" in effect(result)["advice"]


def test_the_cases_asked_for_settle_a_finding_lost_to_the_correction(against_server):
    def run(cases):
        rows = probe_rows(cases, ["novelty"])
        suite = write_suite(rows, metrics={f"m{n}": {"one_of": ["investigate"]} for n in range(40)})
        result, _ = against_server(
            lambda seen: passes(NOVELTY in seen.text or row_number(seen) % 5),
            *("ablate", suite, "--drop", "notes"),
        )
        return effect(result, metric="m0")

    found = run(35)
    assert "could be chance" in found["meaning"]
    assert run(35 + found["more_cases"])["finding"] == "carries"


def test_large_clusters_do_not_multiply_the_supporting_calls(against_server):
    rows = [row | {"family": n // 10} for n, row in enumerate(probe_rows(400, ["novelty"]))]
    result, requests = against_server(reader, "audit", write_suite(rows, cluster="family"))
    assert effect(result, blocks=["notes"])["reading"] == "hint"
    assert len({row_number(seen) for seen in requests}) < 400


def test_a_ladder_says_where_the_hint_does_harm_and_speaks_of_every_model(against_server):
    def script(seen):
        return passes((NOVELTY in seen.text) == (seen.model == "helped"))

    suite = write_suite(probe_rows(20, ["novelty"]), ladder={"notes": ["It is new.", NOVELTY]})
    models = ("openai/helped", "openai/misled")
    result, _ = against_server(script, "ladder", suite, "--block", "notes", models=models)
    assert [ladder["stops_at"] for ladder in result["ladders"]] == [1, None]
    assert "misled does worse with the most explicit hint: 0%" in result["conclusion"]


def test_an_early_stop_read_by_new_groups_asks_for_no_new_cases(against_server, cli):
    command = ("ablate", write_suite(probe_rows(100, ["novelty"])), "--drop", "notes")
    result, _ = against_server(reader, *command, "--stop-early")
    again = json.loads(cli("report", result["run"], "--by", "title", "--json").stdout)
    assert "again with these settings" in effect(again, blocks=["notes"])["advice"]


def test_an_audit_of_too_few_clusters_spends_nothing(cli):
    rows = [row | {"family": n % 4} for n, row in enumerate(probe_rows(60, ["novelty"]))]
    Path("model.py").write_text("def reply(messages):\n    raise SystemExit('called')\n")
    command = ("audit", write_suite(rows, cluster="family"), "-m", "python/model.py:reply")
    assert "'family' makes 4" in " ".join(cli(*command, status=2).stderr.split())


def test_a_sentence_does_not_round_a_rate_to_all(against_server):
    def model(seen):
        return verdict("investigate" if NOVELTY in seen.text and row_number(seen) else "ship")

    suite = write_suite(probe_rows(250, ["novelty"]))
    result, _ = against_server(model, "ablate", suite, "--drop", "notes")
    assert "from 99.6% to 0%" in result["conclusion"]
