"""Proxies and addresses. Every server here is on loopback."""

import os
import select
import socket
import socketserver
import threading
from contextlib import contextmanager

import pytest
from calling.support import ask, echo, questions, texts, wave
from loopback import Loopback, error

from unhint.calling.caller import Caller, CallSettings
from unhint.calling.providers.endpoints import find_endpoint
from unhint.errors import InputError, ModelError


@pytest.fixture(autouse=True)
def no_proxy_of_the_machines(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@contextmanager
def serving(handle):
    handler = type("Handler", (socketserver.BaseRequestHandler,), {"handle": handle})
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def socks5_to(port, tunnels):
    def handle(self):
        client = self.request
        client.recv(512)
        client.sendall(b"\5\0")
        tunnels.append(int.from_bytes(client.recv(512)[-2:]))
        client.sendall(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(("127.0.0.1", port)) as server:
            other = {client: server, server: client}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    return serving(handle)


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(("model", "scheme"), [("openai/m", "socks5h"), ("anthropic/m", "socks")])
def test_calls_go_through_a_socks_proxy(model, scheme, batch, monkeypatch):
    tunnels = []
    with Loopback(echo) as server, socks5_to(server.port, tunnels) as port:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{port}")
        assert texts(ask(server, wave(3, model), batch=batch)[0]) == questions(3)
    assert set(tunnels) == {server.port}


def test_calls_go_through_an_http_proxy_unless_their_host_is_exempt(monkeypatch):
    with Loopback() as server, Loopback() as proxy:
        monkeypatch.setenv("http_proxy", f"me:p%40ss@127.0.0.1:{proxy.port}")
        ask(server, wave(2))
        monkeypatch.setenv("NO_PROXY", "example.org, ::1, 127.0.0.1")
        ask(server, wave(3))
    assert (len(proxy.requests), len(server.requests)) == (2, 1)
    assert proxy.requests[0].headers["proxy-authorization"] == "Basic bWU6cEBzcw=="


@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize("served", ["http", "https"])
@pytest.mark.parametrize("says", [None, b"HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n"])
def test_a_proxy_that_is_down_or_refuses_is_named_without_its_password(
    scheme, served, says, monkeypatch
):
    def refuse(self):
        self.request.recv(65536)
        self.request.sendall(says)

    with socket.socket() as unheard, serving(refuse) as refusing:
        unheard.bind(("127.0.0.1", 0))
        nobody = unheard.getsockname()[1]
        monkeypatch.setenv(
            "ALL_PROXY", f"{scheme}://me:hunter2@127.0.0.1:{refusing if says else nobody}"
        )
        with (
            Caller(CallSettings(f"{served}://127.0.0.1:{nobody}/v1")) as caller,
            pytest.raises(ModelError, match="ALL_PROXY") as raised,
        ):
            caller.ask(wave(1))
    assert "hunter2" not in str(raised.value)


def test_a_proxy_that_garbles_its_answer_does_not_show_its_password(monkeypatch):
    def garble(self):
        self.request.recv(65536)
        self.request.sendall(b"\5\0 not HTTP\r\n\r\n")

    with serving(garble) as port:
        monkeypatch.setenv("ALL_PROXY", f"http://me:hunter2@127.0.0.1:{port}")
        with Caller(CallSettings(f"https://127.0.0.1:{port}/v1")) as caller:
            (reply,) = caller.ask(wave(1))
    assert "ALL_PROXY" in reply.detail
    assert "hunter2" not in reply.detail


@pytest.mark.parametrize("address", ["ftp://me:hunter2@127.0.0.1", "http://me:hunter2@[::1"])
def test_a_proxy_that_cannot_be_used_is_refused_before_any_call(address, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", address)
    with Loopback(lambda seen: error(500)) as server, pytest.raises(InputError) as raised:
        ask(server, wave(1))
    assert "HTTP_PROXY" in str(raised.value)
    assert "hunter2" not in str(raised.value)
    assert not server.requests


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("[::1]", "http://[::1]:11434/v1"),
        ("::1", "http://[::1]:11434/v1"),
        ("[::1]:8080", "http://[::1]:8080/v1"),
        (":8080", "http://127.0.0.1:8080/v1"),
        ("gpu-box/", "http://gpu-box:11434/v1"),
    ],
)
def test_ollamas_variable_may_leave_things_out(host, url, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert find_endpoint("ollama", None).url == url


def test_a_server_is_reached_over_ipv6(monkeypatch):
    try:
        server = Loopback(host="::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with server:
        monkeypatch.setenv("OLLAMA_HOST", f"[::1]:{server.port}")
        assert texts(ask(None, wave(1, "ollama/m"))[0]) == ["ok"]
