"""What scoring asks of another tool's scorer. The scorers themselves are handed in from above."""

from abc import abstractmethod
from collections.abc import Callable, Mapping

from pydantic import ValidationError

from unhint.core import Fields, Reply
from unhint.errors import InputError
from unhint.scoring.spec import Spec, ToolScorer

TARGET = "target"
"""The field that holds a logged case's right answer, or a list of them."""

OwnScorer = Callable[[Reply, Fields], bool | None]


class Builtin(Spec):
    """Its fields are the scorer's options. An option that is not known is refused, not ignored."""

    @abstractmethod
    def passes(self, reply: Reply, fields: Fields) -> bool: ...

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
