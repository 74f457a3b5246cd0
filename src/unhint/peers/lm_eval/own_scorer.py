"""A task's `process_results`, from its source in the log."""

import textwrap
from pathlib import Path
from typing import Any

from unhint.core import Fields, Reply
from unhint.errors import InputError
from unhint.peers.lm_eval.scorers import Filter
from unhint.peers.own_code import execute, verdict
from unhint.scoring.builtin import TARGET, OwnScorer


def load(name: str, _: Path, source: str, filters: list[dict[str, Any]]) -> OwnScorer:
    steps = [Filter.model_validate(step) for step in filters]
    defined = execute(textwrap.dedent(source))
    process_results = next(value for value in reversed(defined.values()) if callable(value))

    def score(reply: Reply, fields: Fields) -> float | None:
        text = reply.text or ""
        for step in steps:
            text = step.apply(text)
        doc = {**fields, TARGET: fields.get(f"doc.{TARGET}")}
        try:
            return verdict(process_results(doc, [text])[name])
        except NameError as error:
            raise InputError(
                f"lm-eval logs process_results without the rest of its module, such as "
                f"{error.name!r}. Score it with `python:` in a suite file"
            ) from None

    return score
