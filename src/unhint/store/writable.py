"""Finding out, before anything is paid for, whether a file can be written."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from unhint.errors import InputError


def require_writable(path: Path, named: Path | None = None) -> None:
    """Tries it, and leaves nothing behind. `named` is what the user gave, if not the file."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give the name of a file.")
    if path.exists():
        if not os.access(path, os.W_OK):
            raise InputError(f"{path}: cannot be written: it is read-only.")
        return
    target = Path(os.path.realpath(path))
    nearest = next(folder for folder in target.parents if folder.exists())
    try:
        # In a folder of its own, since another command may be making the same path right now.
        with TemporaryDirectory(prefix=".", dir=nearest) as scratch:
            stand_in = Path(scratch, target.relative_to(nearest))
            stand_in.parent.mkdir(parents=True, exist_ok=True)
            stand_in.touch()
    except OSError as error:
        raise InputError(f"{named or path}: cannot be written: {error.strerror}.") from None
