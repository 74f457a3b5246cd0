"""A readout as the text that a model sees, and back. One set of templates serves both ways."""

import re
from collections import defaultdict
from functools import cache
from string import Formatter
from typing import Any

from pydantic import TypeAdapter, ValidationError

from unhint.benchmark.readout import SMALLEST_P, TOP_USERS, Readout, Row
from unhint.errors import InputError

TEMPLATES = {
    "plan": """\
Primary metric: {primary} per {denominator}, {better} is better
Worthwhile gain: {threshold}% for users who reach the changed screen
Guardrail: {guardrail}, {guardrail_better} is better, may worsen by {limit}%
Goal: {goal} over {horizon} days, higher is better
Candidate primary metrics: {metrics}
Analysis plan dated: {plan_date}
Planned days: {planned_days}
Randomised by: {unit}, {units} in all
Planned test share: {segments[0]} {test_shares[0]}%, {segments[1]} {test_shares[1]}%
Tested on: {audience}
Rollout to: {rollout}""",
    "conduct": """\
Ran: {days} days from Monday {start}
Interim looks: {looks}
Goal followed for: {followed} days
Other variants' lifts (%): {other_lifts}
Supply of {supply}: {supply_use}
Calendar: {event}, week of {event_date}
Correlation with pre-test value: {correlation}, adjusted for: {adjusted}
Usual level: {usual_level}, these dates last year: {last_year:+}%
Weekend share of use: {weekend_share}%
Largest lift in past tests: {largest_lift}%""",
    "arms": f"""\
Assigned: {{assigned[0]}} / {{assigned[1]}}
No logs: {{unlogged[0]}} / {{unlogged[1]}}
Filtered out ({{filter}}): {{filtered[0]}} / {{filtered[1]}}
Reached the changed screen (%): {{reached[0]}} / {{reached[1]}}
Served the new version (%): {{served[0]}} / {{served[1]}}
Sessions per user-day: {{sessions[0]}} / {{sessions[1]}}
Primary total from top {TOP_USERS} users (%): {{top_share[0]}} / {{top_share[1]}}
Primary total from data-centre IPs (%): {{data_centre[0]}} / {{data_centre[1]}}
Events per event ID: {{events_per_id[0]}} / {{events_per_id[1]}}
Logging SDK: {{sdk[0]}} / {{sdk[1]}}
Heartbeat events received (%): {{received[0]}} / {{received[1]}}""",
}
EVIDENCE = (*TEMPLATES, "results")
COLUMNS = (
    *("row", "control n", "control mean", "control sd", "test n", "test mean", "test sd"),
    *("lift %", "low", "high", "p"),
)
PROMPT = """\
## Experiment
{{ title }} ({{ domain }})

## Plan
{{ plan }}

## Conduct
{{ conduct }}

## Arms (control / test)
{{ arms }}

## Results
{{ results }}

## Notes
{{ notes }}"""

_NO_LIFTS = "none"
_TINY_P = f"<{SMALLEST_P}"


def write_readout(readout: Readout) -> dict[str, str]:
    """The evidence fields of a case."""
    lifts = " ".join(f"{lift:+}" for lift in readout.facts.other_lifts) or _NO_LIFTS
    values = vars(readout.facts) | vars(readout.counts) | {"other_lifts": lifts}
    texts = {name: template.format_map(values) for name, template in TEMPLATES.items()}
    return texts | {"results": "\n".join([",".join(COLUMNS), *map(_line, readout.rows)])}


def read_readout(text: str) -> Readout:
    """From a prompt, or its evidence fields joined by line ends. Raises InputError."""
    values = _read_facts(text)
    rows = _read_rows(text)
    values["other_lifts"] = values["other_lifts"].replace(_NO_LIFTS, "").split()
    for name in ("all", *values["segments"], "week 1", "guardrail", "goal"):
        if name not in rows:
            raise InputError(f"the results table lacks the row {name!r}")
    try:
        return _adapter().validate_python(
            {
                "facts": values,
                "counts": values,
                "overall": rows["all"],
                "segments": [rows[name] for name in values["segments"]],
                "weeks": [row for name, row in rows.items() if name.startswith("week ")],
                "guardrail": rows["guardrail"],
                "goal": rows["goal"],
            }
        )
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{place} is {first['input']!r}: {first['msg']}") from None


def _line(row: Row) -> str:
    samples = (f"{n},{mean:.2f},{sd:.1f}" for n, mean, sd in (row.control, row.test))
    p = f"{row.p:.3f}" if row.p else _TINY_P
    return ",".join([row.name, *samples, f"{row.lift:+z.2f},{row.low:z.2f},{row.high:z.2f}", p])


def _read_facts(text: str) -> dict[str, Any]:
    values: dict[str, Any] = defaultdict(list)
    for label, pattern, names in _line_patterns():
        if not (match := pattern.search(text)):
            raise InputError(f"the line {label!r} is missing or has another form")
        for name, value in zip(names, match.groups(), strict=True):
            if "[" in name:
                values[name.partition("[")[0]].append(value)
            else:
                values[name] = value
    return dict(values)


def _read_rows(text: str) -> dict[str, Any]:
    if not (table := re.search(r"^row,.*(?:\n.+)*", text, re.MULTILINE)):
        raise InputError("the results table is missing")
    header, *lines = (line.split(",") for line in table[0].splitlines())
    if lacking := [column for column in COLUMNS if column not in header]:
        raise InputError(f"the results table lacks the column {lacking[0]!r}")
    places = [header.index(column) for column in COLUMNS]
    rows = {}
    for cells in lines:
        if len(cells) != len(header):
            raise InputError(f"the row {cells[0]!r} has {len(cells)} cells, not {len(header)}")
        name, *numbers, p = (cells[place] for place in places)
        rows[name] = (name, numbers[:3], numbers[3:6], *numbers[6:], 0 if p == _TINY_P else p)
    return rows


@cache
def _line_patterns() -> list[tuple[str, re.Pattern[str], list[str]]]:
    patterns = []
    for line in "\n".join(TEMPLATES.values()).splitlines():
        parts = [(literal, name) for literal, name, _, _ in Formatter().parse(line)]
        pattern = "".join(re.escape(text) + ("(.{1,200}?)" if name else "") for text, name in parts)
        label = parts[0][0].rstrip(":( ")
        patterns.append((label, re.compile(f"{pattern}$", re.M), [n for _, n in parts if n]))
    return patterns


@cache
def _adapter() -> TypeAdapter[Readout]:
    return TypeAdapter(Readout)
