"""The scorers of Inspect's that a log may name without --allow-code, and their options.

Inspect gives the verdicts. It is imported only for a reply whose grade the run does not hold.
"""

from typing import Literal

from unhint.core import Fields, Reply
from unhint.peers.inspect.extra import require_inspect
from unhint.scoring.builtin import Builtin


class _Inspects(Builtin):
    calls_its_tool = True

    def score(self, reply: Reply, fields: Fields) -> float:
        name = type(self).__name__.lower()
        require_inspect(f"scoring a reply by Inspect's `{name}`")
        from unhint.peers.inspect.verdicts import number_given

        return number_given(name, dict(self), reply, fields)


class Match(_Inspects):
    location: Literal["begin", "end", "any", "exact"] = "end"
    ignore_case: bool = True
    numeric: bool = False


class Includes(_Inspects):
    ignore_case: bool = True


class Exact(_Inspects):
    pass


class F1(_Inspects):
    answer_fn: None = None
    stop_words: tuple[str, ...] | None = None


class Pattern(_Inspects):
    pattern: str
    ignore_case: bool = True
    match_all: bool = False


class Answer(_Inspects):
    pattern: Literal["letter", "word", "line"]


class Choice(_Inspects):
    multiple_correct: bool = False


BUILTINS = {
    each.__name__.lower(): each for each in (Match, Includes, Exact, F1, Pattern, Answer, Choice)
}
