"""The result of `scan`."""

from typing import Any, Literal

from unhint.results.base import Record, Result


class FieldScan(Record):
    """How well one block of the prompt, alone, predicts the target."""

    name: str
    accuracy: float  # cross-validated
    suspect: bool
    evidence: bool = False  # declared as evidence, so never a suspect
    p_adjusted: float = 1.0  # of the lead over the majority answer
    names_answer: float = 0.0  # the share of cases whose text names their own target and no other
    names_group: float = 0.0  # the same for their group
    example: str | None = None  # from a case on which the block gives the answer away
    meaning: str = ""  # one plain sentence


class Constant(Record):
    """What a model that always gives one answer would score."""

    metric: str
    answer: str
    score: float


class Flaw(Record):
    """A weakness of the cases or the metrics, whatever the prompt's blocks say."""

    kind: Literal["constant", "abstaining", "duplicates", "conflicts", "merged"]
    metric: str | None = None
    cases: tuple[str, ...] = ()  # the first few that show it
    meaning: str


class ScanResult(Result):
    command: str = "scan"
    source: str
    cases: int
    target: str | None  # what was predicted, in words; null where nothing can be
    majority: float | None  # the share of the commonest answer
    majority_answer: str | None = None
    fields: tuple[FieldScan, ...] = ()  # suspects first, then by accuracy
    constants: tuple[Constant, ...] = ()
    flaws: tuple[Flaw, ...] = ()
    duplicates: int = 0  # cases whose prompt repeats that of another
    conflicts: int = 0  # cases that share a prompt and have different right answers
    abstaining_wrong: int | None = None  # cases that abstaining fails; null where not known
    conclusion: str = ""
    next_command: str | None = None

    def _rows(self) -> list[dict[str, Any]]:
        return [field.model_dump() for field in self.fields]

    @property
    def check_status(self) -> int:
        return int(any(field.suspect for field in self.fields))
