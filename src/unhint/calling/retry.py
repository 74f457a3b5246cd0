"""The one retry policy: what follows a failed attempt, for the call and for the run."""

import random
from dataclasses import dataclass

from unhint.calling.ledger import Ledger
from unhint.calling.providers.failures import Cause, Failure
from unhint.errors import ModelError

ATTEMPTS = 8
ATTEMPTS_TO_FIRST_CONNECT = 3
FIRST_WAIT = 0.25
LONGEST_WAIT = 15.0
LONGEST_RETRY_AFTER = 300.0
REJECTIONS_THAT_BLAME_SETTINGS = 6
FAILURES_THAT_MEAN_AN_OUTAGE = 24

RETRIED = (Cause.RATE_LIMIT, Cause.OVERLOAD, Cause.TRANSIENT, Cause.UNREACHABLE)

_jitter = random.Random()  # its own generator, so that no seeded sequence is disturbed


def wait_after(attempt: int, retry_after: float | None) -> float:
    backoff = min(FIRST_WAIT * 2.0 ** (attempt - 1), LONGEST_WAIT) * _jitter.uniform(0.5, 1)
    # The server's word comes first, but its "0" must not use up every attempt in an instant.
    return backoff if retry_after is None else retry_after + backoff / 10


@dataclass(slots=True)
class Health:
    """What one model's failures add up to."""

    model: str
    ledger: Ledger
    proven: bool = False  # these settings have brought a reply, in this command or before it
    reached: bool = False  # the server has sent this command anything at all
    successes: int = 0
    failures_in_a_row: int = 0
    last_failure: str = ""
    _rejection: Failure | None = None

    @property
    def is_down(self) -> bool:
        return self.failures_in_a_row >= FAILURES_THAT_MEAN_AN_OUTAGE

    def succeeded(self) -> None:
        self.proven = self.reached = True
        self.successes += 1
        self.failures_in_a_row = 0

    def may_retry(self, failure: Failure, attempt: int) -> bool:
        """Whether to try again. Stops the run where no other call could succeed either."""
        self.reached |= failure.cause is not Cause.UNREACHABLE
        if failure.cause is Cause.SETTINGS:
            self._reject(str(failure))
        elif not self.reached and attempt >= ATTEMPTS_TO_FIRST_CONNECT:
            self._reject(f"cannot reach the server. Is it running at that URL? {failure}")
        elif failure.cause is Cause.QUOTA:
            self.ledger.stop(f"{self.model} is out of quota. {failure}")
        elif (wait := failure.retry_after or 0) > LONGEST_RETRY_AFTER:
            self.ledger.stop(f"{self.model} asks us to wait {wait / 60:,.0f} minutes. {failure}")
        return failure.cause in RETRIED and attempt < ATTEMPTS and not self.ledger.halted

    def gave_up(self, failure: Failure) -> None:
        """Notes a call that failed while none succeeded."""
        if failure.cause is Cause.CASE:
            return
        self.failures_in_a_row += 1
        self.last_failure = str(failure)
        if failure.cause is Cause.UNCLEAR:
            self._rejection = failure
            if self.failures_in_a_row >= REJECTIONS_THAT_BLAME_SETTINGS:
                self.conclude()

    def conclude(self) -> None:
        """Rejections with not one reply beside them are about the settings, not the cases."""
        if self._rejection and not self.proven:
            self._reject(str(self._rejection))

    def _reject(self, reason: str) -> None:
        self.ledger.fail(ModelError(self.ledger.secrets.message(f"{self.model}: {reason}")))
