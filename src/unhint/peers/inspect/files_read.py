"""The files that a task's code reads, so that no stored sample outlives a change to one."""

import hashlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from weakref import WeakSet

_watches: WeakSet[FilesRead] = WeakSet()


class FilesRead:
    """Watches these folders, less what is hidden or installed there, while `is_on` is set."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.is_on = False
        self.folders = [folder.resolve() for folder in folders]
        self._read: set[str] = set()
        self._seen: set[str] = set()  # a file that the task wrote first is its output
        _watches.add(self)

    def note(self, path: str, is_written: bool) -> None:
        if path not in self._seen:
            self._seen.add(path)
            if not is_written:
                self._read.add(path)

    def new(self) -> dict[str, str]:
        """The digest of each file that was first read since the last call."""
        paths, self._read = self._read, set()
        files = {Path(path).resolve() for path in paths}
        return {str(file): digest(file) for file in sorted(files) if self._is_watched(file)}

    def _is_watched(self, file: Path) -> bool:
        inner = (file.relative_to(top).parts for top in self.folders if file.is_relative_to(top))
        return any(
            not any(part.startswith(".") or part == "site-packages" for part in parts)
            for parts in inner
        )


def digest(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "sqlite3.connect") or not isinstance(arguments[0], str | Path):
        return
    for watch in _watches:
        if watch.is_on:
            path = Path(arguments[0]).absolute()
            if path.parent.name == "__pycache__":  # a module is read from there, for its source
                path = path.parent.with_name(f"{path.name.partition('.')[0]}.py")
            elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
                watch.note(str(path), is_written=True)
            watch.note(str(path), is_written=False)


sys.addaudithook(_hear)
