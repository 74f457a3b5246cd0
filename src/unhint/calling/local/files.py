"""Finding a model's files: in a folder, in the Hugging Face cache, or on the Hub."""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

from unhint.errors import InputError, ModelError, UnhintError

# No code and no pickles, and none of the other formats that a repository may hold as well.
_DESCRIPTION = ("*.json", "*.jinja", "*.model", "merges.txt", "vocab.txt")
_WEIGHTS = ("model.safetensors", "model*-of-*.safetensors")
_TOKENIZERS = ("tokenizer.json", "vocab.json", "vocab.txt", "*.model")


def revision(name: str) -> str:
    """Text that changes when the model's files do."""
    if folder := _own_folder(name):
        files = [file for file in folder.iterdir() if _matches(file.name, _DESCRIPTION + _WEIGHTS)]
        stamps = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
        return hashlib.sha256(repr(stamps).encode()).hexdigest()[:40]
    if not _has_extra():
        return "unknown"  # enough for a dry run; nothing can be answered, so nothing is stored
    if snapshot := _snapshot(name):
        return snapshot.name
    from huggingface_hub import model_info

    with _hub_errors(name):
        return str(model_info(name).sha)


def fetch(name: str, *, weights: bool) -> Path:
    """The folder with the model's configuration and tokenizer, and its weights if asked for.

    The weights are fetched last, so a model that has them is whole and needs no network.
    """
    _require_extra(name)
    if folder := _on_disk(name):
        return folder
    from huggingface_hub import snapshot_download

    missing = _missing_files(name)
    wanted = [file for file in missing if weights or _matches(file, _DESCRIPTION)]
    if wanted:
        part = "weights" if weights else "tokenizer"
        size = _size(sum(missing[file] for file in wanted))
        whole = "" if weights else f" (the whole model is {_size(sum(missing.values()))})"
        print(f"Downloading the {part} of {name}: {size}{whole}.", file=sys.stderr, flush=True)
        with _hub_errors(name):
            snapshot_download(name, revision=_pinned(name), allow_patterns=wanted)
    folder = _snapshot(name)
    if folder is None or _lack(folder, weights=weights):
        raise ModelError(f"local/{name} lacks a config.json, a tokenizer or safetensors weights.")
    return folder


def _has_extra() -> bool:
    return all(find_spec(package) for package in ("torch", "transformers"))


def _require_extra(name: str) -> None:
    if not _has_extra():
        raise UnhintError(
            f"local/{name} needs torch and transformers, which come with the extra `local`. "
            'In a clone of unhint, run: pip install ".[local]"'
        )


def _own_folder(name: str) -> Path | None:
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        return folder
    if not name or name.startswith((".", "~")) or folder.is_absolute() or name.count("/") > 1:
        raise InputError(f"local/{name}: there is no such folder.")
    return None


def _snapshot(name: str) -> Path | None:
    """Read from the cache's documented layout, since the Hub's client is slow to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    main = repository / "refs" / "main"
    return repository / "snapshots" / main.read_text().strip() if main.is_file() else None


def _pinned(name: str) -> str:
    """A download that was begun goes on at the same commit, which stored replies are keyed by."""
    snapshot = _snapshot(name)
    return snapshot.name if snapshot else "main"


def _on_disk(name: str) -> Path | None:
    if folder := _own_folder(name):
        if lack := _lack(folder, weights=True):
            raise InputError(f"local/{name}: the folder has no {lack}.")
        return folder
    _require_extra(name)
    snapshot = _snapshot(name)
    return snapshot if snapshot and not _lack(snapshot, weights=True) else None


def _lack(folder: Path, *, weights: bool) -> str | None:
    present = {file.name for file in folder.glob("*") if file.is_file()}
    if "config.json" not in present:
        return "config.json"
    if not any(_matches(file, _TOKENIZERS) for file in present):
        return "tokenizer"
    if not weights or "model.safetensors" in present:
        return None
    index = folder / "model.safetensors.index.json"
    if not index.is_file():
        return "safetensors weights"
    return min(set(json.loads(index.read_bytes())["weight_map"].values()) - present, default=None)


def _missing_files(name: str) -> dict[str, int]:
    from huggingface_hub import RepoFile, list_repo_tree

    with _hub_errors(name):
        listing = list_repo_tree(name, revision=_pinned(name))
        sizes = {file.path: file.size for file in listing if isinstance(file, RepoFile)}
    if not any(_matches(file, _WEIGHTS) for file in sizes):
        raise ModelError(f"local/{name} has no weights in the safetensors format.")
    snapshot = _snapshot(name)
    return {
        file: size
        for file, size in sizes.items()
        if _matches(file, _DESCRIPTION + _WEIGHTS) and not (snapshot and (snapshot / file).exists())
    }


@contextmanager
def _hub_errors(name: str) -> Iterator[None]:
    from huggingface_hub import constants, errors

    # Some set this to years, to mean no limit, and the client's sockets then overflow.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)
    try:
        yield
    except errors.GatedRepoError as error:
        raise ModelError(
            f"local/{name} is gated. Accept its terms on its Hugging Face page, "
            "then run `hf auth login` or set HF_TOKEN."
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ModelError(
            f"local/{name} is neither a folder nor a model on the Hugging Face Hub. "
            "Check the spelling; a private model needs HF_TOKEN."
        ) from error
    except Exception as error:  # the client passes on the errors of whichever HTTP library it uses
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"local/{name} is not on disk and could not be fetched: {cause}"
        ) from error


def _matches(file: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(file, pattern) for pattern in patterns)


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
