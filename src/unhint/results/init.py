"""The result of `init`."""

from unhint.results.base import Result


class InitResult(Result):
    command: str = "init"
    suite: str  # the file that was written
    cases: int
    id: str | None = None
    gold: str | None = None  # a field, or a template
    labels: tuple[str, ...] = ()
    by: str | None = None
    messages: str | None = None  # the field of ready chat messages
    shown: tuple[str, ...] = ()  # fields in the prompt
    options: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    withheld: dict[str, str]  # field -> why it was kept out of the prompt
    guesses: tuple[str, ...] = ()  # the same, in plain sentences
    next_commands: tuple[str, ...] = ()
