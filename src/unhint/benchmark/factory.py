"""Reading AB Factory's cases: their mechanism, the naive rule, and their arithmetic."""

import csv
import io
from collections.abc import Iterator, Mapping
from typing import Any

from unhint.benchmark.readout import ALPHA, Verdict
from unhint.core import Fields, as_text, lookup
from unhint.errors import InputError

_RENAMED = {"primary_uplift": "clean_uplift", "guardrail_violation": "guardrail_breach"}
_SYMPTOMS = ("not_significant", "primary_uplift")
_TOLERANCE = 0.002  # well over what rounding the totals and the effect can explain

Table = dict[tuple[str, str], dict[str, str]]  # (segment, variant) -> cells


def is_factory_case(fields: Fields) -> bool:
    objects = all(isinstance(fields.get(name), Mapping) for name in ("contract", "truth"))
    return objects and "data" in fields and "verdict" in fields


def mechanism(fields: Fields) -> str:
    listed = fields["truth"].get("key_reasons") or ["unknown"]
    reasons = list(map(as_text, listed if isinstance(listed, list) else [listed]))
    reason = next((each for each in reasons if each not in _SYMPTOMS), reasons[0])
    return _RENAMED.get(reason, reason)


def naive_verdict(fields: Fields) -> Verdict:
    contract, test = fields["contract"], _overall_test_row(fields)

    def gain(metric: Mapping[str, Any]) -> float:
        sign = -1 if metric.get("direction") == "down" else 1
        return sign * _number(test, f"{_name(metric)}_effect_relative", 0.0)

    primary = contract["primary_metric"]
    significant = _number(test, f"{_name(primary)}_p_value", 1.0) < _number(
        contract, "stats.alpha", ALPHA
    )
    threshold = _number(contract, "decision_framework.practical_threshold_relative", 0.0)
    intact = all(
        gain(guardrail) >= -_number(guardrail, "max_drop_relative", 0.0)
        for guardrail in _guardrails(fields)
    )
    return "ship" if significant and gain(primary) >= threshold and intact else "no_ship"


def arithmetic_faults(fields: Fields) -> Iterator[str]:
    table, test = _table(fields), _overall_test_row(fields)
    primary = _name(fields["contract"]["primary_metric"])
    control = table.get(("all", "control"), {})
    if min(_number(row, name, 0.0) for row in (control, test) for name in (primary, "n_users")) > 0:
        # A column may be a total or a rate, so either reading is allowed.
        ratio = _number(test, primary, 0.0) / _number(control, primary, 0.0)
        per_user = ratio * _number(control, "n_users", 0.0) / _number(test, "n_users", 0.0)
        stated = _number(test, f"{primary}_effect_relative", 0.0)
        if min(abs(ratio - 1 - stated), abs(per_user - 1 - stated)) > _TOLERANCE:
            yield (
                f"the effect on {primary} is given as {stated:+.2%}, but the columns give "
                f"{ratio - 1:+.2%}, or {per_user - 1:+.2%} per user"
            )
    for name in map(_name, _guardrails(fields)):
        if not test.get(name):
            yield f"the guardrail {name} has no data"


def boilerplate(fields: Fields) -> dict[str, str]:
    contract = fields["contract"]
    return {
        "contract.domain": as_text(contract.get("domain")),
        "contract.primary_metric.name": _name(contract["primary_metric"]),
        "contract.guardrails": " ".join(map(_name, _guardrails(fields))),
    }


def _name(metric: Mapping[str, Any]) -> str:
    return as_text(metric.get("name")).lower()


def _guardrails(fields: Fields) -> list[Mapping[str, Any]]:
    guardrails = fields["contract"].get("guardrails") or []
    if not isinstance(guardrails, list) or not all(isinstance(g, Mapping) for g in guardrails):
        raise InputError("the contract's guardrails must be a list of objects")
    return guardrails


def _table(fields: Fields) -> Table:
    rows = csv.DictReader(io.StringIO(fields["data"]))
    return {(row["segment"].lower(), row["variant"].lower()): row for row in rows}


def _overall_test_row(fields: Fields) -> dict[str, str]:
    for (segment, variant), row in _table(fields).items():
        if segment == "all" and variant != "control":
            return row
    raise InputError("the table lacks a row for the test variant with the segment 'all'")


def _number(fields: Fields, name: str, absent: float) -> float:
    try:
        text = as_text(lookup(fields, name))
        return float(text) if text else absent
    except KeyError:
        return absent
    except ValueError:
        raise InputError(f"{name} is {text!r}, not a number with a decimal point") from None
