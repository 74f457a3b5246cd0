"""Runs the user's command so that nothing it starts outlives it, or us."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import psutil

LONGEST_OUTPUT = 2**22
_END_OF_ERRORS = 8192

# The script's standard input is a pipe that closes when we die, even by kill -9. Its first job
# waits for that, and ends the whole process group. The case comes in on its standard error.
_SCRIPT = """exec 3<&0 0<&2 2>&-
(read _ <&3; kill -9 0) &
/bin/sh -c "$1" 3<&- 2>"/dev/fd/$2"
status=$?; kill $!; wait; exit $status"""


@dataclass(frozen=True, slots=True)
class Process:
    ended: asyncio.Task[int]  # gives the exit status
    _output: IO[bytes]
    _errors: IO[bytes]

    def is_flooding(self) -> bool:
        return os.fstat(self._output.fileno()).st_size > LONGEST_OUTPUT

    def output(self) -> str:
        return os.pread(self._output.fileno(), LONGEST_OUTPUT, 0).decode(errors="replace")

    def last_error(self) -> str:
        """One line, whole, so that no half of a key gets past the search for one."""
        start = max(os.fstat(self._errors.fileno()).st_size - _END_OF_ERRORS, 0)
        end = os.pread(self._errors.fileno(), _END_OF_ERRORS, start).decode(errors="replace")
        lines = [line for line in end.splitlines()[bool(start) :] if line.strip()]
        causes = [line for line in lines if "error" in line.casefold()]
        return (causes or lines or [""])[-1].strip()


@asynccontextmanager
async def started(
    command: str, folder: Path, environment: Mapping[str, str], given: bytes
) -> AsyncIterator[Process]:
    # Files, since a pipe would be held open by any child that the program leaves behind.
    with TemporaryFile() as case, TemporaryFile() as output, TemporaryFile() as errors:
        case.write(given)
        case.seek(0)
        shell = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _SCRIPT, "sh", command, str(errors.fileno())),
            stdin=asyncio.subprocess.PIPE,
            stdout=output,
            stderr=case,
            pass_fds=[errors.fileno()],
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
        try:
            yield Process(asyncio.create_task(shell.wait()), output, errors)
        finally:
            if shell.returncode is None:
                _kill_descendants(shell.pid)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(shell.pid, signal.SIGKILL)
            await shell.communicate(b"")


def _kill_descendants(pid: int) -> None:
    """A child may have left the process group, as an MCP client's servers do."""
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
