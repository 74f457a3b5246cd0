"""A metric that runs the user's code: a `python` function, or an eval's own scorer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, SupportsFloat

from unhint.core import Fields, Grade, Reply
from unhint.errors import InputError
from unhint.scoring.builtin import OwnScorer
from unhint.scoring.scales import score_of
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
        self._scale = spec.scale
        self._remedy = (
            f"give `ranges: {{{name}: [LOW, HIGH]}}` beside `log:` in a suite file"
            if spec.own_scorer
            else "give the metric `range: [LOW, HIGH]`"
        )
        self._wants_whole_reply = spec.own_scorer is not None
        self._function: Callable[..., Any] = (
            own_scorer(spec.own_scorer, folder)
            if spec.own_scorer
            else load_function(str(folder / (spec.python or "")))
        )

    def grade(self, case: str, reply: Reply, text: str, fields: Fields) -> Grade:
        place = f"The metric {self._name!r}, on case {case},"
        try:
            given = self._function(reply if self._wants_whole_reply else text, dict(fields))
            if given is None or given != given:
                return Grade(None, "The function gave no score.")
            if isinstance(given, str) or not isinstance(given, SupportsFloat):
                raise InputError(f"it returned {given!r}, not True, False, a number or None")
            return Grade(score_of(float(given), self._scale, self._remedy))
        except InputError as error:
            raise InputError(f"{place} cannot score: {error}.") from None
        except Exception as error:
            raise InputError(f"{place} raised {type(error).__name__}: {error}") from error
