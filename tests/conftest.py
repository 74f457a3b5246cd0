import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from loopback import Loopback

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test has its own working folder, and sees no real key or base URL."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "OLLAMA_", "VLLM_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-openai-key")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-test-anthropic-key")
    monkeypatch.setenv("COLUMNS", "160")


@pytest.fixture
def public_data():
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return PUBLIC_DATA


@pytest.fixture
def cli():
    """Runs the real command and checks its exit status."""

    def run(*arguments, status=0):
        command = [sys.executable, "-m", "unhint", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def against_server(cli):
    """Runs a command against a scripted server. Returns its JSON and the requests it made."""
    with Loopback() as server:

        def run(script, *arguments, models=("openai/m",), status=0):
            server.script, before = script, len(server.requests)
            flags = [flag for model in models for flag in ("-m", model)]
            done = cli(*arguments, *flags, "--base-url", server.openai_url, "--json", status=status)
            return json.loads(done.stdout), server.requests[before:]

        yield run


@pytest.fixture
def warm_python(monkeypatch):
    """Spares each start of `python` the import of the SDK."""
    warm = [sys.executable, str(Path(__file__).parent / "program" / "warm_python.py")]
    with tempfile.TemporaryDirectory() as folder:
        address, python = f"{folder}/socket", Path(folder, "python")
        client = shlex.join([sys.executable, "-S", warm[1], address])
        python.write_text(f'#!/bin/sh\nexec {client} "$@"')
        python.chmod(0o700)
        monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
        with subprocess.Popen([*warm, address], stdout=subprocess.PIPE) as serving:
            serving.stdout.readline()
            yield
            serving.kill()
