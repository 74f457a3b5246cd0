"""A key goes to the host that the user named, and appears nowhere else."""

from base64 import b64encode

import pytest
from calling.support import BOTH_APIS, ask, everything_written, texts, wave
from hypothesis import given
from hypothesis import strategies as st
from loopback import Loopback, Response, error

from unhint.calling.caller import Caller, CallSettings
from unhint.calling.providers.endpoints import find_endpoint
from unhint.calling.providers.registry import open_model
from unhint.calling.providers.secrets import Secrets
from unhint.core import Call, Message, Request
from unhint.errors import InputError, ModelError


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_each_provider_reads_its_own_variables(provider, monkeypatch):
    with Loopback() as server:
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", f"{server.openai_url}/")
        ask(None, wave(1, f"{provider}/m"))
    assert f"sk-test-{provider}-key" in str(server.requests[0].headers)


@pytest.mark.parametrize("model", ["ollama/m", "vllm/m"])
def test_nothing_of_openais_reaches_a_self_hosted_server(model, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private-value")
    custom = "X-Gateway: private-value\nauthorization: private-value"
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", custom)
    with Loopback() as server:
        assert texts(ask(server, wave(1, model))[0]) == ["ok"]
    assert "private-value" not in str(server.requests[0].headers)


def test_a_judge_at_another_provider_does_not_follow_the_base_url(monkeypatch):
    with Loopback() as cluster, Loopback() as openai:
        monkeypatch.setenv("OPENAI_BASE_URL", openai.openai_url)
        ask(cluster, wave(1, "vllm/m") + wave(1, "openai/judge"), models=("vllm/m",))
    assert [seen.model for seen in cluster.requests] == ["m"]
    assert [seen.model for seen in openai.requests] == ["judge"]


@pytest.mark.parametrize("model", BOTH_APIS)
def test_a_key_is_needed_only_at_the_providers_own_address(model, monkeypatch):
    variable = f"{model.partition('/')[0].upper()}_API_KEY"
    monkeypatch.delenv(variable)
    with Loopback() as server:
        assert texts(ask(server, wave(1, model))[0]) == ["ok"]
    with pytest.raises(InputError, match=variable):
        open_model(model).start([])


@pytest.mark.parametrize("model", BOTH_APIS)
@pytest.mark.parametrize("answered", [0, 1])
def test_a_redirect_is_not_followed(model, answered):
    with Loopback() as elsewhere:
        moved = Response(status=307, headers={"Location": f"{elsewhere.openai_url}/messages"})
        responses = [moved, *["ok"] * answered]
        server = Loopback(lambda seen: responses.pop())
        with server, pytest.raises(ModelError, match="redirects"):
            ask(server, wave(2, model), concurrency=1)
    assert not elsewhere.requests


@pytest.mark.parametrize(
    "params",
    [
        {"model": "other"},
        {"messages": []},
        {"stream": True},
        {"extra_headers": {"X": "1"}},
        {"base_url": "elsewhere"},
        {"extra_body": {"api_base": "elsewhere"}},
    ],
)
def test_params_cannot_choose_the_model_the_prompt_or_the_server(params):
    with Loopback() as server, pytest.raises(InputError, match="params cannot set"):
        ask(server, [Call("openai/m", "c", 0, Request((Message("user", "Hello"),), params))])
    assert not server.requests


@pytest.mark.parametrize("model", BOTH_APIS)
def test_credentials_in_the_url_are_sent_and_never_shown(model):
    def parrot(seen):
        heard = f"{seen.headers['authorization']} {seen.query} pass@word-1234"
        return heard if seen.last == "question 0" else error(500, heard)

    with Loopback(parrot) as server:
        url = server.openai_url.replace("//", "//me:pass%40word-1234@") + "?token=query-token-5678"
        with Caller(CallSettings(url)) as caller:
            shown = f"{caller.ask(wave(2, model))} {caller.first_failure}" + everything_written()
    login = b64encode(b"me:pass@word-1234").decode()
    assert server.requests[0].headers["authorization"] == f"Basic {login}"
    assert server.requests[0].query == {"token": "query-token-5678"}
    assert "[secret]" in shown
    assert not any(secret in shown for secret in (login, "word-1234", "query-token"))


@pytest.mark.parametrize("model", BOTH_APIS)
@pytest.mark.parametrize("token", ["a/b+private==", "a%2Fb%2Bprivate%3d"])
def test_a_token_is_hidden_in_a_url_that_was_escaped_anew(model, token):
    # aiohttp quotes the URL when it cannot parse a response.
    garbled = Response("ok", headers={"Not a header": "1"})
    with Loopback(lambda seen: garbled) as server:
        url = f"{server.openai_url}?code={token}"
        with Caller(CallSettings(url)) as caller:
            shown = f"{caller.ask(wave(1, model))} {caller.first_failure}"
    assert "code=[secret]" in shown
    assert "private" not in shown


def test_a_stand_in_key_does_not_change_a_reply(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ship")
    with Loopback(lambda seen: "no_ship") as server:
        assert texts(ask(server, wave(1))[0]) == ["no_ship"]


@given(st.text(), st.integers(0, 700), st.text())
def test_no_part_of_a_key_or_a_control_character_is_left_in_a_message(before, padding, after):
    message = Secrets().message(f"{before}{'.' * padding}sk-test-openai-key{after}\x1b[2J")
    assert "sk-test" not in message
    assert message.isprintable()


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("gpu-box", "http://gpu-box:11434/v1"),
        ("gpu-box:8080", "http://gpu-box:8080/v1"),
        ("https://gpu-box/", "https://gpu-box/v1"),
    ],
)
def test_ollamas_own_variable_is_understood(host, url, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert find_endpoint("ollama", None).url == url


@pytest.mark.parametrize("url", ["localhost:8000", "ftp://me:hunter2@x", "http://me:hunter2/x@y"])
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(InputError, match="--base-url is not a URL") as raised:
        find_endpoint("openai", url)
    assert "hunter2" not in str(raised.value)
