"""Opening users' files."""

import gzip
import zlib
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes

from unhint.errors import InputError
from unhint.sources.limits import MAX_FILE_BYTES, refuse_over

ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "cp1251"]


def format_of(path: Path) -> str:
    """The suffix of what the file holds: `.csv` for `Cases.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        # A device or a pipe has no size to check, and may never end.
        if not path.is_file():
            raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        refuse_over(path.stat().st_size, limit, "bytes", path)
        return _unpacked(path, limit) if path.suffix.lower() == ".gz" else path.read_bytes()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a readable gzip file ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _unpacked(path: Path, limit: int) -> bytes:
    with gzip.open(path) as file:
        while file.read(1 << 20):  # measured before any of it is kept
            refuse_over(file.tell(), limit, "unpacked bytes", path)
        file.rewind()
        return file.read()


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The file's text, with every line ending in a line feed."""
    matches = from_bytes(
        read_bytes(path, limit), cp_isolation=ENCODINGS, threshold=inf, preemptive_behaviour=False
    )
    # Cases are often odd text, and valid Unicode must never lose to a code page for looking odd.
    match = min(matches, key=lambda each: each.encoding.startswith("cp"), default=None)
    if match is None or str(match).count("\0", 0, 100) > 5:
        raise InputError(f"{path}: not text in a known encoding; save it as UTF-8")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")
