"""What the raw form is written from, and what is read back from it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from unhint.benchmark.readout import PerArm, Row, Sample
from unhint.errors import InputError

ARMS = ("control", "test")
# A table goes by the heading of its first column.
RESULTS, DAYS, SEGMENTS, VERSIONS, SOURCES = "metric", "date", "segment", "app version", "source"
FUNNEL, PERCENTILES = "step", "percentile"
ASSIGNED, LOGGED, ANALYSED, REACHED = "assigned", "sent events", "analysed", "opened the screen"
TOP = "mean of top 10"


class Statement(NamedTuple):
    """One sentence: an entry of the log if it has a day, or else a part of the plan."""

    kind: str
    values: Mapping[str, Any]
    day: date | None = None


class Slice(NamedTuple):
    """A row of its own in the table by version or by source."""

    table: str
    label: str
    shares: PerArm  # of each arm's users
    factor: float = 1.0  # how much is recorded for its users, against the others
    inert: bool = False  # the arm makes no difference to its users


class Loss(NamedTuple):
    """A share of both arms that fails to reach a step of the funnel."""

    step: str
    share: float


class Surge(NamedTuple):
    """Days, counted from the first, on which both arms run at a multiple of their level."""

    days: range
    factor: float


class Whales(NamedTuple):
    """The share of each arm's total that the cap takes from its top users."""

    shares: PerArm


class Measure(NamedTuple):
    """A further row of the results, on which the arms do not differ."""

    name: str


Trace = Statement | Slice | Loss | Surge | Whales | Measure
Table = dict[str, dict[str, float]]  # row -> column -> figure


@dataclass(frozen=True)
class Records:
    """A case as read from its text."""

    statements: Mapping[str, list[Statement]]  # by kind
    tables: Mapping[str, Table]
    unread: tuple[str, ...]  # sentences in no known wording

    def __contains__(self, kind: str) -> bool:
        return kind in self.statements

    def __getitem__(self, kind: str) -> Mapping[str, Any]:
        """The values of a statement, with its `day`."""
        if kind not in self.statements:
            raise InputError(f"the plan or log lacks its sentence on {kind!r}")
        statement = self.statements[kind][0]
        return {**statement.values, "day": statement.day}

    def where(self, kind: str, **values: Any) -> list[Mapping[str, Any]]:
        """Every statement of a kind that has these values."""
        found = ({**each.values, "day": each.day} for each in self.statements.get(kind, ()))
        return [each for each in found if values.items() <= each.items()]

    def figure(self, table: str, row: str, column: str) -> float:
        if row not in self.tables[table]:
            raise InputError(f"the table by {table} lacks the row {row!r}")
        if column not in self.tables[table][row]:
            raise InputError(f"the table by {table} lacks the column {column!r}")
        return self.tables[table][row][column]

    def arms(self, table: str, row: str, column: str = "") -> PerArm:
        control, test = (self.figure(table, row, f"{arm} {column}".strip()) for arm in ARMS)
        return control, test

    def means(self, table: str, row: str) -> PerArm:
        sums = self.arms(table, row, "sum")
        users = self.arms(FUNNEL, ANALYSED) if table == DAYS else self.arms(table, row, "users")
        return sums[0] / users[0], sums[1] / users[1]

    def column(self, table: str, column: str) -> list[PerArm]:
        if column == "mean":
            return [self.means(table, row) for row in self.tables[table]]
        return [self.arms(table, row, column) for row in self.tables[table]]

    def result(self, name: str) -> Row:
        """The results show no deviations."""
        users, means = (self.arms(RESULTS, name, each) for each in ("users", "mean"))
        control, test = (Sample(round(users[at]), means[at], math.nan) for at in (0, 1))
        figures = (self.figure(RESULTS, name, each) for each in ("lift %", "low", "high", "p"))
        return Row(name, control, test, *figures)

    @cached_property
    def overall(self) -> Row:
        return self.result(self["metric"]["name"])
