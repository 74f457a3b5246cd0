"""What scoring asks of another tool's scorer. The scorers themselves are handed in from above."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from hashlib import blake2b
from typing import ClassVar

from pydantic import ValidationError

from unhint.core import Fields, Grade, Reply
from unhint.errors import InputError
from unhint.scoring.spec import Spec, ToolScorer

TARGET = "target"
"""The field that holds a logged case's right answer, or a list of them."""

OwnScorer = Callable[[Reply, Fields], float | None]


class Builtin(Spec):
    """Its fields are the scorer's options. An option that is not known is refused, not ignored."""

    # Its grades are then stored, so that a run is reported without the tool.
    calls_its_tool: ClassVar[bool] = False

    @abstractmethod
    def score(self, reply: Reply, fields: Fields) -> float:
        """The number that the tool would record. A pass is 1."""

    def grade_name(self, fields: Fields) -> str:
        """Names all that a stored grade rests on, so none is used for another rule or target."""
        basis = repr((self.__dict__, targets_of(fields), len(fields.get("choices") or ())))
        return f"{type(self).__name__.lower()} {blake2b(basis.encode(), digest_size=6).hexdigest()}"

    def verdict(self, reply: Reply, fields: Fields, grades: Mapping[str, Grade]) -> float:
        stored = self.calls_its_tool and grades.get(self.grade_name(fields))
        return (stored.score or 0.0) if stored else self.score(reply, fields)

    def check_case(self, fields: Fields) -> None:
        if not targets_of(fields):
            raise InputError(f"the field {TARGET!r} is missing or empty")


def targets_of(fields: Fields) -> list[str]:
    target = fields.get(TARGET)
    if target is None:
        return []
    return [str(each) for each in target] if isinstance(target, list) else [str(target)]


def builtin_among(known: Mapping[str, type[Builtin]], scorer: ToolScorer) -> Builtin:
    name = scorer.name.partition("/")[2]
    if name not in known:
        raise InputError(f"{scorer.name} is not among the scorers that unhint has built in")
    try:
        return known[name].model_validate(scorer.options)
    except ValidationError as error:
        first = error.errors()[0]
        setting = f"{'.'.join(map(str, first['loc']))} = {first['input']!r}"
        raise InputError(f"{scorer.name} is not built in with {setting}") from None
