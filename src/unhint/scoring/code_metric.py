"""A metric that runs the user's code: a `python` function, or an eval's own scorer."""

from pathlib import Path

from unhint.core import Fields
from unhint.errors import InputError
from unhint.scoring.spec import Grade, MetricSpec
from unhint.scoring.user_code import load_function


class CodeMetric:
    """Making one loads the code, so it is for after --allow-code has been checked."""

    def __init__(self, name: str, spec: MetricSpec, folder: Path) -> None:
        self._name = name
        if spec.own_scorer:
            from unhint.scoring.tools.own_scorers import own_scorer

            self._function = own_scorer(spec.own_scorer, folder)
        else:
            self._function = load_function(str(folder / (spec.python or "")))

    def grade(self, case: str, text: str, fields: Fields) -> Grade:
        place = f"The metric {self._name!r}, on case {case},"
        try:
            verdict = self._function(text, fields)
        except Exception as error:
            raise InputError(f"{place} raised {type(error).__name__}: {error}") from error
        if verdict is None:
            return Grade(None, "The function gave no score.")
        if isinstance(verdict, str | list | dict) or verdict not in (0, 1):
            raise InputError(f"{place} returned {verdict!r}, not True, False or None.")
        return Grade(bool(verdict))
