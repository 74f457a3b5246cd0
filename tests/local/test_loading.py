"""Finding a model, and refusing what cannot be run."""

import hashlib
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from unhint.calling.local import LocalModel, files
from unhint.core import Call, Message, Request
from unhint.errors import InputError, ModelError, UnhintError

QUESTION = Request((Message("user", "the notes"),), labels=("yes", "no"))
COMMIT = "c0ffee" + "0" * 34
ASK = """
import sys
from unhint.core import *
from unhint.errors import UnhintError
from unhint.calling.local import LocalModel
for name in sys.argv[1:]:
    try:
        model = LocalModel(name)
        endpoint = model.endpoint
        list(model.answer_all([Call("m", "a", 0, Request((Message("user", "?"),), labels=("a",)))]))
        print(endpoint == LocalModel(name).endpoint)
    except UnhintError as error:
        print(error)
"""


def ask(name):
    return list(LocalModel(name).answer_all([Call("local/m", "a", 0, QUESTION)]))


def edit_config(folder, **changes):
    path = Path(folder, "config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def hub(tiny_model, monkeypatch, tmp_path):
    """A stand-in for the Hugging Face Hub on loopback. Gives its files and the paths asked for."""
    contents = {file.name: file.read_bytes() for file in Path(tiny_model()).iterdir()}
    served = contents | {"pytorch_model.bin": b"x", "model.onnx": b"x", "model.py": b"x"}
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            name = self.path.rpartition("/")[2]
            if "/missing" in self.path:
                self.send(404, b"", {"X-Error-Code": "RepoNotFound"})
            elif "/gated/resolve" in self.path:
                self.send(403, b"", {"X-Error-Code": "GatedRepo"})
            elif "/resolve/" in self.path:
                tag = hashlib.sha256(served[name]).hexdigest()
                self.send(200, served[name], {"X-Repo-Commit": COMMIT, "ETag": tag})
            else:
                listing = [
                    {
                        "type": "file",
                        "path": path,
                        "oid": path,
                        "size": len(body),
                    }
                    for path, body in served.items()
                ]
                info = {"id": "us/tiny", "sha": COMMIT}
                self.send(200, json.dumps(listing if "/tree/" in self.path else info).encode(), {})

        do_HEAD = do_GET

        def send(self, status, body, headers):
            self.send_response(status)
            for header in (headers | {"Content-Length": len(body)}).items():
                self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
        for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield contents, asked
        server.shutdown()


@pytest.mark.local_model
def test_a_model_is_announced_downloaded_once_and_then_needs_no_network(hub):
    contents, asked = hub
    names = ["us/missing", "us/gated", "us/tiny", "us/missing", "us/tiny"]
    done = subprocess.run([sys.executable, "-c", ASK, *names], capture_output=True, text=True)
    missing, gated, first, _, second = done.stdout.splitlines()
    assert "neither a folder nor a model" in missing
    assert "is gated" in gated
    assert first == second == "True"
    assert done.stderr.count("Downloading the weights of us/tiny: 0.1 MB.") == 1
    assert {path.rpartition("/")[2] for path in asked if "tiny/resolve" in path} == set(contents)
    assert "missing" in asked[-1]


def test_the_store_key_needs_no_heavy_import(tmp_path):
    script = (
        "import sys; from unhint.calling.local import LocalModel; LocalModel('.').endpoint;"
        "print({'torch', 'transformers', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_store_key_follows_the_weights_and_the_precision(tmp_path, monkeypatch):
    (tmp_path / "model.safetensors").write_text("1")
    first = LocalModel(".").endpoint
    (tmp_path / "README.md").write_text("irrelevant")
    assert LocalModel(".").endpoint == first
    (tmp_path / "model.safetensors").write_text("22")
    second = LocalModel(".").endpoint
    monkeypatch.setenv("UNHINT_LOCAL_PRECISION", "bfloat16")
    assert len({first, second, LocalModel(".").endpoint}) == 3


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda _: None)
    with pytest.raises(UnhintError, match=r"\[local\]"):
        LocalModel("us/tiny").check([QUESTION])


def test_a_missing_folder_is_not_looked_for_on_the_hub():
    with pytest.raises(InputError, match="no such folder"):
        _ = LocalModel("./typo").endpoint


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"frequency_penalty": 1}, "does not support `frequency_penalty`"),
        ({"temperature": "hot"}, "`temperature` is 'hot'"),
        ({"max_tokens": 0}, "`max_tokens` is 0"),
    ],
)
def test_a_parameter_that_cannot_be_honoured_is_refused(params, message):
    with pytest.raises(InputError, match=message):
        LocalModel("us/tiny").check([Request(QUESTION.messages, params)])


def test_only_sampling_is_not_deterministic():
    model = LocalModel("us/tiny")
    assert model.is_deterministic({})
    assert model.is_deterministic({"temperature": 0, "until": ["\n"], "max_gen_toks": 5})
    assert not model.is_deterministic({"temperature": 0.7})


@pytest.mark.local_model
@pytest.mark.parametrize("kind", [{}, {"labels": ("no",)}, {"choices": (" no",)}])
def test_a_prompt_longer_than_the_context_is_refused_without_the_weights(kind, tiny_model):
    folder = tiny_model()
    Path(folder, "model.safetensors").write_text("never read")
    model = LocalModel(folder)
    model.check([Request((Message("user", " notes" * 900),), **kind)])
    with pytest.raises(InputError, match=r"is 2,0\d\d tokens long.* holds 1,024"):
        model.check([Request((Message("user", " notes" * 2000),), **kind)])


@pytest.mark.local_model
def test_a_prompt_that_the_chat_template_rejects_is_refused(tiny_model):
    with pytest.raises(InputError, match="no tools here"):
        LocalModel(tiny_model()).check([Request((Message("tool", "4"),))])


@pytest.mark.local_model
def test_code_that_comes_with_a_model_is_not_run(tiny_model, tmp_path):
    folder = tiny_model()
    Path(folder, "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})
    with pytest.raises(ModelError, match="does not run"):
        ask(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.local_model
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"num_hidden_layers": 3}, "lack model.layers.2"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "not a decoder-only"),
    ],
)
def test_weights_that_would_give_noise_are_refused(changes, message, tiny_model):
    folder = tiny_model()
    edit_config(folder, **changes)
    with pytest.raises(ModelError, match=message):
        ask(folder)


@pytest.mark.local_model
def test_damaged_or_absent_weights_get_a_message(tiny_model):
    weights = Path(tiny_model(), "model.safetensors")
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(ModelError, match="could not be loaded"):
        ask(str(weights.parent))
    weights.unlink()
    with pytest.raises(InputError, match="no safetensors weights"):
        ask(str(weights.parent))
