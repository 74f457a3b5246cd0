"""A metric that runs the user's code: a `python` function, or an eval's own scorer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from unhint.core import Fields, Grade, Reply
from unhint.errors import InputError
from unhint.scoring.builtin import OwnScorer
from unhint.scoring.spec import MetricSpec, ToolScorer
from unhint.scoring.user_code import load_function


class CodeMetric:
    """Making one loads the code, so it is for after --allow-code has been checked."""

    def __init__(
        self,
        name: str,
        spec: MetricSpec,
        folder: Path,
        own_scorer: Callable[[ToolScorer, Path], OwnScorer],
    ) -> None:
        self._name = name
        self._wants_whole_reply = spec.own_scorer is not None
        self._function: Callable[..., Any] = (
            own_scorer(spec.own_scorer, folder)
            if spec.own_scorer
            else load_function(str(folder / (spec.python or "")))
        )

    def grade(self, case: str, reply: Reply, text: str, fields: Fields) -> Grade:
        place = f"The metric {self._name!r}, on case {case},"
        try:
            verdict = self._function(reply if self._wants_whole_reply else text, fields)
        except InputError as error:
            raise InputError(f"{place} cannot score: {error}.") from None
        except Exception as error:
            raise InputError(f"{place} raised {type(error).__name__}: {error}") from error
        if verdict is None:
            return Grade(None, "The function gave no score.")
        if isinstance(verdict, str | list | dict) or verdict not in (0, 1):
            raise InputError(f"{place} returned {verdict!r}, not True, False or None.")
        return Grade(bool(verdict))
