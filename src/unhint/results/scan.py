"""The result of `scan`."""

from typing import Any, Literal

from unhint.results.base import Record, Result

CueKind = Literal["length", "position", "word", "overlap", "presence", "duplicate", "number"]


class Cue(Record):
    """A simple rule that predicts the gold answer better than chance."""

    kind: CueKind
    blocks: tuple[str, ...]
    rule: str  # in words that a person can check by eye
    accuracy: float  # where the rule speaks
    coverage: float  # the share of cases where it does
    chance: float  # on those cases
    p: float  # corrected for the rules tried
    expected: bool = False  # it reads the evidence, and leaves out no needed block
    among_options: bool = False
    word: str | None = None  # in lower case; a word, a sign, or a mark such as "(correct)"
    words: tuple[str, ...] = ()  # the strongest few, where many words vote
    case: str  # one that shows it
    example: str


class FieldScan(Record):
    """How well one block of the prompt, alone, predicts the target."""

    name: str
    accuracy: float  # cross-validated
    suspect: bool
    evidence: bool = False  # declared so, or the only block; never a suspect
    p_adjusted: float = 1.0  # of its strongest rule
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
    cues: tuple[Cue, ...] = ()  # strongest first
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
        has_cue = any(not cue.expected for cue in self.cues)
        return int(has_cue or any(field.suspect for field in self.fields))
