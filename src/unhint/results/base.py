"""What every command's result shares."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field

from unhint.results.frames import to_frame

if TYPE_CHECKING:
    import pandas

FORMAT = 1


class Record(BaseModel):
    """A frozen value whose JSON form is part of the public interface."""

    model_config = ConfigDict(
        frozen=True,
        alias_generator=lambda name: name.removesuffix("_"),  # `with` is a keyword
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )


class Calls(Record):
    made: int = 0
    reused: int = 0
    failed: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    cost: float | None = None  # US dollars spent by this command; null where no price is known


class Estimate(Record):
    """What a command would still have to pay for."""

    calls: int
    reused: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    cost: float | None = None


class Plan(Record):
    """A dry run's answer. The two differ where a run may stop early."""

    likely: Estimate
    greatest: Estimate


class Result(Record):
    format: int = FORMAT
    command: str
    complete: bool = True
    stopped: str | None = None  # why the run is unfinished
    calls: Calls = Calls()
    plan: Plan | None = None  # set by a dry run, which has no findings
    run: str | None = None  # the run's folder
    warnings: tuple[str, ...] = ()
    details: bool = Field(default=False, exclude=True)  # show more than the first screen
    # How a notebook shows a result. The commands set it, since only they know the reports.
    as_html: ClassVar[Callable[[Result], str] | None] = None

    def kept_in(self, folder: str, *, details: bool) -> Self:
        return self.model_copy(update={"run": folder, "details": details})

    def to_frame(self) -> pandas.DataFrame:
        """One row for each effect, rung, scanned field or benchmarked model. Needs pandas."""
        plans = [{"estimate": name, **each.model_dump()} for name, each in self.plan or ()]
        return to_frame(plans or self._rows())

    def _rows(self) -> list[dict[str, Any]]:
        return [self.model_dump()]

    def _repr_html_(self) -> str | None:
        return Result.as_html(self) if Result.as_html else None
