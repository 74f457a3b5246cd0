"""One command's account: where replies land, what they cost, and why it stopped."""

from collections.abc import Sequence

from unhint.calling.progress import Progress
from unhint.calling.providers.secrets import Secrets
from unhint.core import Reply
from unhint.results.base import Calls
from unhint.store.replies import DiskFull, ReplyStore


class Ledger:
    def __init__(self, store: ReplyStore, progress: Progress) -> None:
        self.store = store
        self.progress = progress
        self.secrets = Secrets()
        self.stopped: str | None = None
        self.interrupted = False
        self.error: Exception | None = None  # raised once the calls in flight have landed
        self.first_failure: str | None = None
        self.made = 0
        self.wave: dict[bytes, Reply] = {}  # the replies to the `ask` under way
        # Failures are remembered for this command only, so the next one asks again.
        self._failures: dict[bytes, Reply] = {}
        self._counted: set[bytes] = set()
        self._reused = self._prompt_tokens = self._reply_tokens = 0
        self._cost: float | None = 0.0

    @property
    def halted(self) -> bool:
        return self.stopped is not None or self.error is not None

    @property
    def calls(self) -> Calls:
        return Calls(
            made=self.made,
            reused=self._reused,
            failed=len(self._failures),
            prompt_tokens=self._prompt_tokens,
            reply_tokens=self._reply_tokens,
            cost=self._cost,
        )

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or self.secrets.message(reason)

    def fail(self, error: Exception) -> None:
        if isinstance(error, DiskFull):
            self.stop(str(error))
        else:
            self.error = self.error or error

    def recall(self, keys: Sequence[bytes]) -> int:
        """Adds to the wave whichever of these replies need no call, and says how many."""
        found = self.store.find(keys)
        if new := found.keys() - self._counted:
            self._reused += len(new)
            self._counted |= new
            self.progress.reused(len(new))
        if self._failures:
            found = {key: self._failures[key] for key in keys if key in self._failures} | found
        self.wave.update(found)
        return len(found)

    def land(self, key: bytes, model: str, reply: Reply) -> None:
        """Takes in the outcome of a call that this command made."""
        reply = self.wave[key] = self.secrets.reply(reply)
        self.made += 1
        self._prompt_tokens += reply.prompt_tokens or 0
        self._reply_tokens += reply.reply_tokens or 0
        if reply.stop == "failed":
            self._failures[key] = reply
            self.first_failure = self.first_failure or f"{model}: {reply.detail}"
        else:
            known = self._cost is not None and reply.cost is not None
            self._cost = (self._cost or 0.0) + (reply.cost or 0.0) if known else None
            self._counted.add(key)
            try:
                if not self.store.add(key, model, reply):
                    self.recall([key])  # both commands must report the same reply
            except DiskFull as error:
                self.fail(error)
        self.progress.landed(self._cost, len(self._failures))
