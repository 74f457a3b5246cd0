"""Opening users' files."""

from pathlib import Path

from charset_normalizer import from_bytes

from unhint.errors import InputError
from unhint.sources.limits import MAX_FILE_BYTES, refuse_over

ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", "cp1251"]


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        # A device or a pipe has no size to check, and may never end.
        if not path.is_file():
            raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        refuse_over(path.stat().st_size, limit, "bytes", path)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The file's text, with every line ending in a line feed."""
    match = from_bytes(
        read_bytes(path, limit), cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"{path}: not text in a known encoding; save it as UTF-8")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")
