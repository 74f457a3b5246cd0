"""promptfoo's providers and assertions, from a log that it wrote with eight columns."""

import json
import shutil
from pathlib import Path

import pytest
from logs.helpers import edited, originals, passes, replayed
from loopback import Seen

from unhint.core import Reply
from unhint.errors import InputError
from unhint.loading import load_suite
from unhint.peers.reading import read_log
from unhint.scoring.judge import rubric_for

COMPLETION, GPT_6, RESPONSES, CLAUDE, THINKING, THINKING_HIDDEN, FILED, STRUCTURED = range(1, 9)


@pytest.fixture
def path(log):
    return log("promptfoo-providers.json")


def rows(document):
    return document["results"]["results"]


def with_provider(path, name, config, **keys):
    def change(document):
        document["config"]["providers"] = [{"id": name, "config": config, **keys}]
        document["results"]["results"] = [rows(document)[0] | {"provider": {"id": name}}]

    return edited(path, change)


def with_assertion(path, assertion, **options):
    def change(document):
        for row in rows(document):
            row["success"] = True
            row["vars"]["target"] = "mine"
            row["testCase"] |= {"assert": [assertion], "options": options}
            row["gradingResult"]["componentResults"] = [{"pass": True, "assertion": assertion}]

    return edited(path, change)


@pytest.mark.parametrize("column", [COMPLETION, GPT_6, CLAUDE, THINKING, STRUCTURED])
def test_a_request_is_replayed_as_promptfoo_sent_it(path, column):
    def essence(body):
        settings = {name: value for name, value in body.items() if name != "stream"}
        return settings | {"messages": Seen("", body).messages}

    [seen] = replayed(read_log(path, column=column))
    assert essence(seen.body) in map(essence, originals(path.name))


def test_the_responses_api_keeps_its_instructions_limit_and_effort(path):
    request = read_log(path, column=RESPONSES).cases[0].request
    assert request.messages[0] == ("system", "Be brief.", None)
    assert request.params == {"max_completion_tokens": 70, "reasoning_effort": "high"}


def test_a_schema_in_a_file_is_named_and_params_replace_it(path):
    with pytest.raises(InputError, match=r"response_format \(from a file(?s:.*)params:"):
        read_log(path, column=FILED)
    assert read_log(path, column=FILED, check_scores=False).cases
    Path("suite.yaml").write_text(f"log: {path}\ncolumn: {FILED}\nparams: {{seed: 1}}\n")
    assert load_suite(Path("suite.yaml")).cases[0].request.params == {"seed": 1}


@pytest.mark.parametrize(
    ("name", "config", "role", "params"),
    [
        ("groq:llama", {"max_tokens": 5, "apiKeyEnvar": "K"}, "user", {"max_tokens": 5}),
        ("openai:gpt-6-sol", {"max_output_tokens": 5}, "user", {"max_completion_tokens": 5}),
        ("ollama:q:8b", {"system": "Hi.", "num_predict": 5}, "system", {"max_tokens": 5}),
        ("ollama:completion:q", {"raw": True, "num_predict": -1}, "text", {}),
        (
            "ollama:chat:q",
            {"think": False, "format": "json", "passthrough": {"options": {"seed": 3}}},
            "user",
            {"reasoning_effort": "none", "response_format": {"type": "json_object"}, "seed": 3},
        ),
    ],
)
def test_other_providers_settings_are_replayed(path, name, config, role, params):
    request = read_log(with_provider(path, name, config)).cases[0].request
    assert (request.messages[0].role, request.params) == (role, params)


@pytest.mark.parametrize(
    ("name", "config", "cause"),
    [
        ("ollama:chat:q", {"num_ctx": 512, "top_k": 3}, "num_ctx, top_k"),
        ("google:gemini", {"generationConfig": {"topK": 3}}, "generationConfig"),
        ("openai:responses:m", {"previous_response_id": "r"}, "previous_response_id"),
        ("openai:responses:m", {"instructions": "file://a.txt"}, "a.txt"),
        ("openai:chat:o3", {"reasoning_effort": "{{effort}}"}, "reasoning_effort"),
    ],
)
def test_a_setting_that_cannot_be_replayed_is_named(path, name, config, cause):
    with pytest.raises(InputError, match=cause):
        read_log(with_provider(path, name, config))


def test_a_providers_transform_is_named(path):
    with pytest.raises(InputError, match="provider uses `transform`"):
        read_log(with_provider(path, "openai:chat:m", {}, transform="output.trim()"))


def test_an_http_provider_is_named_without_its_address(cli, path):
    with_provider(path, "http://127.0.0.1/chat?key=hunter2", {"body": {"tools": 1}, "tools": [1]})
    message = cli("audit", path, status=2).stderr
    assert "an HTTP endpoint" in " ".join(message.split())
    assert "hunter2" not in message
    with pytest.raises(InputError, match=r"HTTP endpoint.*no prompt"):
        read_log(edited(path, lambda document: rows(document)[0]["prompt"].update(raw="")))


@pytest.mark.parametrize("wrapped", [True, False])
def test_an_older_format_is_named(wrapped):
    summary = {"version": 2, "results": [{"vars": {}, "success": True, "gradingResult": None}]}
    Path("old.json").write_text(json.dumps({"results": summary} if wrapped else summary))
    with pytest.raises(InputError, match=r"older promptfoo.*format 2"):
        load_suite(Path("old.json"))


def test_jsonl_output_is_named(path):
    Path("out.jsonl").write_text(json.dumps(rows(json.loads(path.read_text()))[0]))
    with pytest.raises(InputError, match=r"-o results\.json"):
        load_suite(Path("out.jsonl"))


def test_latency_and_weightless_assertions_are_left_out(path):
    suite = read_log(path)
    assert suite.cases[0].recorded[0].scores == {"success": True}  # it failed only on latency
    assert any("latency assertions are left out" in warning for warning in suite.warnings)
    with pytest.raises(InputError, match=r"no score.*cost assertions are left out"):
        read_log(with_assertion(path, {"type": "cost", "threshold": 1}))


@pytest.mark.parametrize("column", [THINKING, THINKING_HIDDEN])
def test_thinking_is_scored_where_promptfoo_shows_it(path, column):
    suite = read_log(path, column=column)
    recorded = suite.cases[0].recorded[0].scores["success"]
    assert passes(suite, Reply("investigate", reasoning="Hmm.")) is recorded is (column != THINKING)


@pytest.mark.parametrize(
    ("column", "kind", "code", "good", "bad"),
    [
        (STRUCTURED, "javascript", "output.verdict.length > 4", '{"verdict": "maybe"}', "{}"),
        (STRUCTURED, "python", "len(output['verdict']) > 4", '{"verdict": "maybe"}', "no"),
        (STRUCTURED, "contains", '"verdict":"', '{"verdict": "ship"}', "{}"),
        (GPT_6, "javascript", "const n = output.length; n > 4;", "ёжики", "ёжик"),
        (GPT_6, "not-javascript", "output.match(/i/).index > 0", "it", "no"),
        (GPT_6, "python", "context['vars']['target'] == 'mine' and 'i' in output", "it", "no"),
    ],
)
def test_code_and_parsed_replies_are_scored_as_promptfoo_does(path, column, kind, code, good, bad):
    if "javascript" in kind and not shutil.which("node"):
        pytest.skip("needs node")
    with_assertion(path, {"type": kind, "value": code})
    suite = read_log(path, column=column, allow_code=True)
    assert (passes(suite, Reply(good)), passes(suite, Reply(bad))) == (True, False)


OWN = 'Be "harsh" on {{title}}: {{rubric}} {{output}}'


@pytest.mark.parametrize("prompt", [OWN, json.dumps([{"role": "user", "content": OWN}])])
def test_a_rubric_prompt_reaches_the_judge(path, prompt):
    with_assertion(path, {"type": "llm-rubric", "value": "Is kind."}, rubricPrompt=prompt)
    suite = read_log(path, column=GPT_6)
    rubric = rubric_for(suite.scoring.metrics["success"].judge, suite.cases[0].fields)
    assert 'Be "harsh" on Search test 0: Is kind. (the reply' in rubric
