"""A suite file that has `log` in place of `cases` and `prompt`."""

from typing import Any, Self

from pydantic import model_validator

from unhint.peers.reading import read_log
from unhint.peers.suite_keys import ToolKeys
from unhint.scoring.spec import AnswerSpec, Scoring
from unhint.sources.suite import Suite
from unhint.sources.suite_files.keys import read_keys_as
from unhint.sources.suite_files.reach import named_path
from unhint.sources.suite_files.yaml_text import Document


class LogKeys(ToolKeys):
    log: str
    column: int | None = None
    params: dict[str, Any] | None = None  # in place of the log's

    @model_validator(mode="before")
    @classmethod
    def _has_no_prompts_of_its_own(cls, keys: dict[str, Any]) -> dict[str, Any]:
        for key in ("cases", "id", "prompt", "system", "messages", "examples", "images", "tools"):
            if key in keys:
                raise ValueError(f"`log` supplies the cases and their prompts; remove `{key}`")
        return keys

    @model_validator(mode="after")
    def _answer_has_metrics(self) -> Self:
        if self.answer != AnswerSpec() and not self.metrics:
            raise ValueError("`answer` needs `metrics` beside it, or the eval's own scorer is used")
        return self


def read_log_suite(document: Document, allow_code: bool) -> Suite:
    log = named_path(document, "log", allow_code)
    keys = read_keys_as(LogKeys, document)
    folder = document.path.parent
    suite = read_log(
        log,
        allow_code=allow_code,
        scoring=Scoring(answer=keys.answer, metrics=keys.metrics) if keys.metrics else None,
        column=keys.column,
        folder=folder,
        params=keys.params,
        ranges=keys.ranges,
    )
    return keys.applied_to(suite, document)
