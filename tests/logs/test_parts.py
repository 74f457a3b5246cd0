"""Logs with tools, images and conversations that the real tools wrote."""

import json
import shutil
from pathlib import Path

import pytest
from logs.helpers import originals, passes, replayed
from logs.reviewer import parts_reviewer

from unhint.core import Reply, ToolCall
from unhint.errors import InputError
from unhint.peers.reading import read_log

EVALS = Path(__file__).parent / "evals"


@pytest.fixture(autouse=True)
def files_beside_the_log(isolated):
    shutil.copy(EVALS / "promptfoo" / "tools.json", ".")
    shutil.copy(EVALS / "inspect" / "tasks.py", ".")


def canonical(bodies):
    return {json.dumps(body, sort_keys=True) for body in bodies}


@pytest.mark.parametrize(
    ("name", "block"),
    [("calls", "result:read_notes"), ("image", "image 1"), ("conversation", "history.content")],
)
def test_a_promptfoo_log_is_audited_with_no_suite_file(against_server, log, name, block):
    source = log(f"promptfoo-{name}.json")
    result, sent = against_server(parts_reviewer, "audit", source, "--evidence", "result")
    assert canonical(originals(source)) & canonical(seen.body for seen in sent)
    hints = [effect for effect in result["effects"] if effect["reading"] == "hint"]
    assert {tuple(hint["blocks"]) for hint in hints} == {(block,)}


@pytest.mark.parametrize("name", ["calls", "image", "conversation"])
def test_promptfoos_requests_are_replayed_exactly(log, name):
    source = log(f"promptfoo-{name}.json")
    assert canonical(seen.body for seen in replayed(read_log(source))) == canonical(
        originals(source)
    )


def test_anthropics_tools_and_results_are_replayed(log):
    def essence(body):
        return body["tools"], body["messages"][1:]

    suite = read_log(source := log("promptfoo-uses.json"))
    assert suite.cases[0].recorded[0].reply.tool_calls[0].name == "investigate"
    sent = (seen.body for seen in replayed(suite))
    assert canonical(map(essence, sent)) == canonical(map(essence, originals(source)))


@pytest.mark.parametrize(
    ("name", "arguments", "passed"),
    [("investigate", '{"days": 1}', 1), ("investigate", '{"days": "x"}', 0), ("ship", "{}", 0)],
)
def test_a_call_must_name_the_tool_and_fit_its_schema(log, name, arguments, passed):
    reply = Reply(None, tool_calls=(ToolCall(name, arguments),))
    assert passes(read_log(log("promptfoo-calls.json")), reply) == passed


def test_a_missing_file_of_tools_is_named(log):
    Path("tools.json").unlink()
    with pytest.raises(InputError, match=r"tools\.json, which must lie beside the log"):
        read_log(log("promptfoo-calls.json"))


def test_an_inspect_turn_that_ends_in_a_call_is_replayed_and_scored_by_its_own_scorer(log):
    suite = read_log(source := log("inspect-calls.eval"), allow_code=True)
    sent = {each.text: each.body for each in replayed(suite)}
    for original in originals(source):
        [ours] = [body for text, body in sent.items() if original["messages"][2]["content"] in text]
        original["messages"][0]["content"][0]["image_url"].pop("detail", None)
        for key in ("tools", "tool_choice"):
            assert ours[key] == original[key]
        assert ours["messages"][::2] == original["messages"][::2]
        assert ours["messages"][1]["tool_calls"] == original["messages"][1]["tool_calls"]
    assert passes(suite, Reply(None, tool_calls=(ToolCall("investigate", "{}"),)))
    assert not passes(suite, Reply("investigate"))
