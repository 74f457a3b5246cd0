"""The keys of a suite that stands for another tool's eval: those given, and those inferred."""

from collections.abc import Iterable
from dataclasses import replace

from pydantic import Field

from unhint.core import Fields
from unhint.scoring.builtin import targets_of
from unhint.scoring.reading.answers import SHORT_ANSWER
from unhint.scoring.scales import Range
from unhint.scoring.spec import AnswerSpec, MetricSpec, Scoring
from unhint.scoring.text import label_key
from unhint.sources.suite import Suite
from unhint.sources.suite_files.keys import Ladders, OneOrMore
from unhint.sources.suite_files.yaml_text import Document

MAX_LABELS = 30


class ToolKeys(Scoring):
    metrics: dict[str, MetricSpec] = Field(default_factory=dict)  # none: the eval's own
    ranges: dict[str, Range] = Field(default_factory=dict)  # of the eval's own scores
    by: str | None = None
    cluster: str | None = None
    evidence: OneOrMore = ()
    needs: OneOrMore = ()
    accept: OneOrMore = ()
    options: OneOrMore = ()
    placebo: OneOrMore = ()
    ladder: Ladders = Field(default_factory=dict)

    def applied_to(self, suite: Suite, document: Document) -> Suite:
        return replace(
            suite,
            path=document.path,
            by=self.by,
            cluster=self.cluster,
            evidence=self.evidence,
            needs=self.needs,
            accept=self.accept,
            options=self.options,
            placebo=self.placebo,
            ladder=self.ladder,
            # `export` writes these keys into a suite that has cases, and so no log.
            document={k: v for k, v in document.keys.items() if k not in ("column", "ranges")},
        )


def answer_spec(rows: Iterable[Fields]) -> AnswerSpec:
    """A few short targets are labels to count answers by. They play no part in what passes."""
    targets = sorted({target.strip() for row in rows for target in targets_of(row)})
    labels = {label_key(target): target for target in targets if target}
    few = len(labels) <= MAX_LABELS and all(len(label) <= SHORT_ANSWER for label in labels)
    return AnswerSpec(labels=dict.fromkeys(labels.values() if few else (), ()), open=True)
