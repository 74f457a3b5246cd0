"""The end of a report: its limits, the proof, the settings and the cost."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from unhint.reporting.document import Bullets, Section, Text, section, table
from unhint.reporting.page.layout import Chapter, Panel, chapter
from unhint.reporting.wording import dollars, shorten
from unhint.results.base import Calls, Result
from unhint.results.figures import amount
from unhint.store.run import Run

HASH_DIGITS = 8


def appendix(result: Result, run: Run | None, limits: tuple[str, ...]) -> list[Chapter]:
    return [
        *chapter("Limits", "What this run does not show", Panel(section("", Bullets(limits)))),
        *(_proof(run) if run else ()),
        *chapter(
            "Settings",
            "Settings and cost",
            Panel(_settings(run) if run else ()),
            # The run's own calls: `report` makes none, and its page must not lose the cost.
            Panel(_cost(run.manifest.calls if run else result.calls)),
        ),
    ]


def _proof(run: Run) -> list[Chapter]:
    probes = {arm.name for arm in run.manifest.arms if len(arm.own) == 1}
    counts = Counter[str]()
    examples: dict[str, Mapping[str, Any]] = {}
    for entry in run.proof:
        counts[entry["arm"]] += 1
        examples.setdefault(entry["arm"], entry)
    numeric = ["requests checked"]
    rows = [
        (arm, f"{counts[arm]:,}", _example(entry))
        for arm, entry in examples.items()
        if arm not in probes
    ]
    if probed := sum(counts[arm] for arm in probes):
        rows.append(("steps of the search for the sentence", f"{probed:,}", Text("")))
    titles = ("arm", *numeric, "one case's hashes, before and after")
    return chapter(
        "Proof",
        "Proof that one thing changed",
        Panel(section("", table(titles, rows, numeric))),
        lead="Before it was sent, each edited request was compared with its original: they are "
        "equal byte for byte outside the named blocks, settings included. proof.jsonl in the "
        "run's folder has every case's hashes and changes.",
    )


def _example(entry: Mapping[str, Any]) -> Text:
    hashes = " → ".join(entry[side][:HASH_DIGITS] for side in ("with", "without"))
    return Text(f"{shorten(entry['case'], 24)}: {hashes}", "muted")


def _settings(run: Run) -> list[Section]:
    manifest = run.manifest
    tests = "anytime-valid, stopping early" if manifest.stop_early else "on every case"
    cases = f"{len(run.cases):,}" + f", leaving out {manifest.left_out:,}" * bool(manifest.left_out)
    settings = {
        "Source": manifest.source,
        "Models": ", ".join(manifest.models),
        "Parameters": _compact(manifest.params) if manifest.params else "the provider's defaults",
        "Cases": cases,
        "Grouped by": manifest.by,
        "Clustered by": manifest.cluster,
        "Evidence": ", ".join(manifest.evidence),
        **{
            f"Metric {name}": _compact(metric.model_dump(mode="json", exclude_defaults=True))
            for name, metric in manifest.scoring.metrics.items()
        },
        "Tests": f"{tests}; α = {manifest.alpha:g}; a margin of "
        + amount(manifest.margin, manifest.scoring.scales)
        if manifest.comparisons
        else None,
        "Repeats": str(manifest.repeats),
        "Seed": str(manifest.seed),
        "Made": f"{manifest.created} by unhint {manifest.version}",
    }
    rows = ((Text(name, "muted"), value) for name, value in settings.items() if value)
    return section("", table(("", ""), rows))


def _compact(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False, default=str), 400)


def _cost(calls: Calls) -> list[Section]:
    if not (calls.made or calls.reused):
        return []
    titles = ("calls made", "reused", "failed", "prompt tokens", "reply tokens", "spent")
    counts = (calls.made, calls.reused, calls.failed, calls.prompt_tokens, calls.reply_tokens)
    spent = dollars(calls.cost if calls.made else 0)
    return section("", table(titles, [(*(f"{count:,}" for count in counts), spent)]))
