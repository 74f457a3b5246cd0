"""How far a command's calls have got, on standard error."""

import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

FIRST_LINE_AFTER = 5.0
LONGEST_SILENCE = 300.0


class Progress:
    """One bar across all waves; in a log, a few plain lines that come ever more seldom."""

    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._asked = self._made = self._reused = self._failed = 0
        self._cost: float | None = None
        self._started: float | None = None
        self._next_line = FIRST_LINE_AFTER
        self._bar: rich.progress.Progress | None = None

    def begin_wave(self, calls: int) -> None:
        self._asked = self._made + self._reused + calls
        if self._shown and self._started is None:
            self._started = time.monotonic()
            if sys.stderr.isatty():
                self._bar = _new_bar()
        self._draw()

    def reused(self, calls: int) -> None:
        self._reused += calls

    def landed(self, cost: float | None, failed: int) -> None:
        self._made += 1
        self._cost, self._failed = cost, failed
        self._draw()

    def say(self, line: str) -> None:
        if self._bar:
            self._bar.console.print(line, markup=False, highlight=False, emoji=False)
        elif self._shown:
            print(line, file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def _draw(self) -> None:
        if self._started is None:
            return
        elapsed = time.monotonic() - self._started
        done = self._made + self._reused
        total = max(self._asked, done)
        if self._bar:
            status = self._status(done, total, elapsed)
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, description=status)
        elif elapsed >= self._next_line:
            self._next_line = elapsed + min(elapsed, LONGEST_SILENCE)
            self.say(self._status(done, total, elapsed))

    def _status(self, done: int, total: int, elapsed: float) -> str:
        parts = [f"{done:,}/{total:,} calls"]
        if self._made and done < total:
            parts.append(f"{timedelta(seconds=round(elapsed / self._made * (total - done)))} left")
        if self._cost:
            parts.append(f"${self._cost:,.{2 if self._cost >= 1 else 4}f} spent")
        if self._failed:
            parts.append(f"{self._failed:,} failed")
        return ", ".join(parts)


def _new_bar() -> rich.progress.Progress:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    bar.add_task("")
    bar.start()
    return bar
