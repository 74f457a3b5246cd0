import json
import random
from pathlib import Path

import pytest
from logs.helpers import edited

from unhint.core import Reply
from unhint.errors import InputError
from unhint.loading import load_suite
from unhint.peers.reading import read_log
from unhint.peers.registry import builtin_for, is_log
from unhint.prompt.blocks.find import list_blocks
from unhint.scoring.scorer import Scorer

AUDIO = {"type": "input_audio", "input_audio": {"data": "AAAA"}}


def first_row(document):
    return document["results"]["results"][0]


def first_call(document):
    return next(event for event in document["samples"][0]["events"] if event["event"] == "model")


def samples_in(folder):
    return next(folder.glob("*/samples_*.jsonl"))


@pytest.mark.parametrize(
    ("name", "metrics"),
    [
        ("inspect-scorers.eval", 9),
        ("inspect-choices.eval", 1),
        ("promptfoo-scorers.json", 2),
        ("lm-eval-scorers", 2),
        ("lm-eval-choices", 2),
    ],
)
def test_built_in_scorers_give_the_recorded_scores(log, name, metrics):
    suite = read_log(log(name))
    assert len(suite.scoring.metrics) == metrics
    scorer = Scorer(
        type(suite.scoring).model_validate_json(suite.scoring.model_dump_json()), builtin_for
    )
    for case in suite.cases:
        for recorded in case.recorded:
            answer = scorer.answer(recorded.reply, case.fields)
            for metric, passed in recorded.scores.items():
                expected = None if recorded.reply.text == "" else passed
                score = scorer.score(metric, case.fields, recorded.reply, answer, {})
                assert score == pytest.approx(expected)


@pytest.mark.parametrize("name", ["inspect-review.eval", "promptfoo-review.json", "lm-eval-review"])
def test_the_gold_and_the_group_are_no_blocks_though_the_prompt_spells_them(log, name):
    for case in read_log(log(name)).cases:
        names = {block.name for block in list_blocks(case.prompt)}
        assert "notes" in names
        assert not names & {"verdict", "target", "kind"}


@pytest.mark.parametrize("name", ["inspect-choices.eval", "promptfoo-matrix.json"])
def test_epochs_and_repeats_belong_to_one_case(log, name):
    assert {len(case.recorded) for case in read_log(log(name)).cases} == {2}


def test_promptfoo_columns_are_never_pooled(log):
    first = read_log(log("promptfoo-matrix.json"))
    assert (first.recorded_model, len(first.cases)) == ("openai/m", 2)
    assert "4: openai/other, short" in first.warnings[0]
    Path("suite.yaml").write_text("log: promptfoo-matrix.json\ncolumn: 4\n")
    last = load_suite(Path("suite.yaml"))
    assert last.recorded_model == "openai/other"
    assert last.cases[0].request.params == {"max_tokens": 1024, "temperature": 0.5}
    assert "Notes" not in last.cases[0].request.messages[0].content


def test_row_order_and_a_byte_order_mark_change_nothing(log):
    path = log("promptfoo-review.json")
    before = read_log(path).cases
    edited(path, lambda document: random.Random(1).shuffle(document["results"]["results"]))
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read_log(path).cases == before


def test_a_log_chooses_no_server_header_or_code(log):
    def change(document):
        elsewhere = {"apiBaseUrl": "elsewhere", "apiKey": "secret", "headers": {"x": "secret"}}
        passed_on = {"base_url": "elsewhere", "extra_headers": {"x": "secret"}, "top_k": 3}
        document["config"]["providers"][0]["config"] = {**elsewhere, "passthrough": passed_on}

    path = edited(log("promptfoo-review.json"), change)
    assert read_log(path).cases[0].request.params.keys() == {"max_tokens", "temperature", "top_k"}
    path.write_text(path.read_text().replace("openai:", "python:"))
    assert read_log(path).recorded_model is None


def test_lm_eval_samples_are_read_from_any_of_their_paths(log):
    folder = log("lm-eval-review")
    samples, results = samples_in(folder), next(folder.glob("*/results_*.json"))
    cases = read_log(folder).cases
    assert all(read_log(path).cases == cases for path in (samples, samples.parent, results))
    results.unlink()
    alone = read_log(samples)
    assert [case.request for case in alone.cases] == [case.request for case in cases]
    assert "No results_*.json" in alone.warnings[0]


def test_files_of_cases_are_not_logs():
    Path("cases.jsonl").write_text('{"doc_id": 1, "question": "Why?"}\n')
    Path("cases.json").write_text('[{"results": "up", "eval": "a"}]')
    assert not any(map(is_log, [Path("cases.jsonl"), Path("cases.json"), Path()]))


@pytest.mark.parametrize(
    "name",
    ["inspect-review.eval", "inspect-custom.json", "promptfoo-review.json", "lm-eval-review"],
)
def test_a_cut_off_log_is_named(log, name):
    path = log(name)
    file = samples_in(path) if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2 - 7])
    with pytest.raises(InputError, match=rf"{file.name}.*cut off"):
        load_suite(path)


def test_samples_cut_between_lines_are_noticed(log):
    samples = samples_in(log("lm-eval-review"))
    samples.write_text("".join(samples.read_text().splitlines(keepends=True)[:20]))
    with pytest.raises(InputError, match="20 of the run's 24"):
        read_log(samples)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(status="cancelled"), "cut off.*cancelled"),
        (lambda d: d.pop("samples"), "no samples"),
        (lambda d: d["samples"][0].update(events=[]), "case-00.*no model call"),
        (lambda d: first_call(d).update(tools=[{"name": "a", "description": "b"}]), "agent runs"),
        (
            lambda d: d["samples"][0]["events_data"]["messages"][1].update(
                content=[{"type": "image", "image": "a.png"}]
            ),
            "'a.png' is only named",
        ),
    ],
)
def test_what_an_inspect_log_lacks_is_named(log, change, cause):
    with pytest.raises(InputError, match=cause):
        read_log(edited(log("inspect-custom.json"), change), check_scores=False)


def test_an_inspect_log_without_request_bodies_says_that_the_replay_may_differ(log):
    def change(document):
        for sample in document["samples"]:
            for event in sample["events"]:
                event.pop("call", None)

    path = log("inspect-custom.json")
    assert not read_log(path, check_scores=False).warnings
    assert "--log-model-api" in read_log(edited(path, change), check_scores=False).warnings[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: row["prompt"].update(raw="[prompt stripped]"), "no prompt"),
        (lambda row: row.pop("testCase"), "lacks 'testCase'"),
        (lambda row: row.update(vars=7), "not laid out as expected"),
        (lambda row: row["prompt"].update(config={"mcp": {"enabled": True}}), "agent runs"),
        (
            lambda row: row["prompt"].update(
                raw=json.dumps([{"role": "user", "content": [AUDIO]}])
            ),
            "input_audio content",
        ),
        (lambda row: row["testCase"].update({"assert": [{"type": "similar"}]}), "'similar'"),
        (lambda row: row["testCase"].update(options={"transform": "output"}), "transform"),
        (lambda row: row.update(success=False), r"1 of 24 replies(?s:.*)supply the scorer"),
    ],
)
def test_what_a_promptfoo_log_lacks_is_named(log, change, cause):
    with pytest.raises(InputError, match=rf"promptfoo-review\.json.*{cause}"):
        read_log(edited(log("promptfoo-review.json"), lambda d: change(first_row(d))))


def test_a_test_without_assertions_is_not_a_free_point(log):
    path = edited(log("promptfoo-review.json"), lambda d: first_row(d)["testCase"].pop("assert"))
    suite = read_log(path)
    scorer = Scorer(suite.scoring, builtin_for)
    assert sum(scorer.applies("success", case.fields) for case in suite.cases) == 23


def test_results_without_samples_ask_for_them(log):
    folder = log("lm-eval-review")
    samples_in(folder).unlink()
    with pytest.raises(InputError, match="--log_samples"):
        load_suite(folder)


def test_a_wordy_pass_is_counted_as_its_target(log):
    suite = read_log(log("promptfoo-matrix.json"))
    scorer, fields = Scorer(suite.scoring, builtin_for), suite.cases[0].fields
    replies = ["Somebody ought to take the time to investigate what went on.", "Ship!", "Wait."]
    answers = [scorer.answer(Reply(text), fields).value for text in replies]
    assert answers == ["investigate", "ship", "wait"]


def test_a_missing_value_that_lm_eval_wrote_as_nan_is_read(log):
    samples = samples_in(log("lm-eval-plain"))
    samples.write_text(samples.read_text().replace('"kind": "clean"', '"kind": NaN'))
    assert {case.fields["kind"] for case in read_log(samples).cases} == {"novelty", None}


def test_a_key_in_a_logs_settings_is_left_behind(log):
    def add_keys(document):
        passed_on = {"apiKey": "hunter2", "gateway": {"access_token": "hunter2"}, "top_k": 3}
        config = document["config"]["providers"][0]["config"]
        config |= {"apiKey": "hunter2", "headers": {"X": "hunter2"}, "passthrough": passed_on}

    params = read_log(edited(log("promptfoo-review.json"), add_keys)).cases[0].request.params
    assert params["top_k"] == 3
    assert "hunter2" not in json.dumps(params)
