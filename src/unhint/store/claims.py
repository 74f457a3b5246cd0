"""Lets commands that share a store tell each other which calls they are making."""

import os
import sys
from pathlib import Path

if sys.platform != "win32":
    import fcntl


class Claims:
    """A claim is a lock on one byte of an empty file, so it ends when its process does.

    Where there are no such locks every claim is granted. Two commands may then both pay for a
    call, and the store keeps the first reply.
    """

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)

    def take(self, key: bytes, wait: bool = False) -> bool:
        if sys.platform == "win32":
            return True
        return self._lock(key, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)

    def release(self, key: bytes) -> None:
        if sys.platform != "win32":
            self._lock(key, fcntl.LOCK_UN)

    def close(self) -> None:
        os.close(self._file)

    def _lock(self, key: bytes, operation: int) -> bool:
        if sys.platform != "win32":
            try:
                fcntl.lockf(self._file, operation, 1, int.from_bytes(key[:7]))
            except BlockingIOError, PermissionError:
                return False
            except OSError:  # a file system without locks
                pass
        return True
