"""Multiple choice on a server that echoes prompts with their log-probabilities."""

import json
import re
from pathlib import Path

import pytest
from calling.support import ask
from loopback import Loopback, Response, error

from unhint.core import PLAIN_TEXT, Call, Message, Request
from unhint.errors import InputError, ModelError

LOG = Path(__file__).parents[1] / "logs/fixtures/lm-eval-choices"


def calls(text="Sky:", choices=(" pale blue", " red"), count=1, model="vllm/m", role=PLAIN_TEXT):
    request = Request((Message(role, text),), choices=choices)
    return [Call(model, f"c{number}", 0, request) for number in range(count)]


def echoed(seen, written=" more", change=lambda choice: choice):
    """A token is a word with the space before it, and weighs minus its length."""
    choices = []
    for index, prompt in enumerate(seen.body["prompt"]):
        tokens = ["<s>", *re.findall(r"\s*\w+|\s*\S|\s+", prompt + written)]
        weights = {"tokens": tokens, "token_logprobs": [None, *(-len(t) for t in tokens[1:])]}
        choice = {"index": index, "text": prompt + written, "logprobs": weights}
        choices.append(change(choice | {"finish_reason": "length"}))
    usage = {"prompt_tokens": 1000 * len(choices), "completion_tokens": len(choices)}
    return Response(body={"choices": [*filter(None, reversed(choices))], "usage": usage})


@pytest.mark.parametrize("written", [" more", ""])
@pytest.mark.parametrize(
    ("text", "choices", "weights"),
    [
        ("Sky:", (" pale blue", " red"), [-10, -4]),
        ("Sky: ", ("pale blue", "red"), [-10, -4]),
        ("It is un", ("likely to", "true today"), [-3, -6]),
    ],
)
def test_a_choice_weighs_its_tokens_beyond_the_prompts(text, choices, weights, written):
    with Loopback(lambda seen: echoed(seen, written)) as server:
        (reply,), _ = ask(server, calls(text, choices))
    assert reply.log_probabilities == dict(zip(choices, weights, strict=True))
    assert (reply.text, reply.stop) == (choices[weights.index(max(weights))], "complete")


def test_a_choice_with_no_token_of_its_own_does_not_win():
    with Loopback(echoed) as server:
        (reply,), _ = ask(server, calls("It is un", ("likely", "true today")))
    assert (reply.stop, reply.log_probabilities) == ("failed", None)


def without_echo(choice):
    return choice | {"text": " more", "logprobs": {"tokens": [" more"], "token_logprobs": [-1]}}


@pytest.mark.parametrize(
    "script",
    [
        lambda seen: echoed(seen, change=lambda choice: choice | {"logprobs": None}),
        lambda seen: echoed(seen, change=without_echo),
        lambda seen: echoed(seen, change=lambda each: without_echo(each) | {"text": each["text"]}),
        lambda seen: echoed(seen, change=lambda choice: None if choice["index"] else choice),
        lambda seen: error(400, "prompt must be a string"),
        lambda seen: error(404, "no such path"),
    ],
)
def test_a_server_that_cannot_weigh_is_called_once(script):
    with Loopback(script) as server, pytest.raises(ModelError, match="`echo` and `logprobs`"):
        ask(server, calls(count=20))
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("asked", "settings"),
    [
        (calls(role="user"), {}),
        (calls(model="anthropic/m"), {}),
        (calls(model="openai/m"), {"batch": True}),
    ],
)
def test_what_no_server_can_weigh_is_not_sent(asked, settings):
    with Loopback(echoed) as server, pytest.raises(InputError):
        ask(server, asked, **settings)
    assert not server.requests


def test_other_choices_are_another_call():
    with Loopback(echoed) as server:
        ask(server, calls())
        (same, other), _ = ask(server, calls() + calls(choices=(" pale blue", " grey")))
    assert (same.text, other.text, len(server.requests)) == (" red", " grey", 2)


def test_each_request_is_counted(cli):
    with Loopback(echoed) as server:

        def ablate(*more, status=0):
            model = ["-m", "vllm/m", "--base-url", server.openai_url, "--json"]
            done = cli("ablate", LOG, "--drop", "notes", *model, *more, status=status)
            return json.loads(done.stdout)

        planned = ablate("--dry-run")["plan"]["greatest"]
        assert ablate("--max-calls", 3, status=3)["calls"]["made"] == len(server.requests) == 3
        rest = ablate()["calls"]
    assert planned["calls"] == 3 + rest["made"] == len(server.requests)
    prompts = [seen.body["prompt"] for seen in server.requests]
    assert rest["prompt_tokens"] == 1000 * sum(map(len, prompts[3:]))
    assert planned["prompt_tokens"] == sum(len("".join(each).encode()) // 4 for each in prompts)
