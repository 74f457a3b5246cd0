"""From a tool's log to a suite."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from unhint.core import Scale
from unhint.errors import InputError
from unhint.peers import promptfoo
from unhint.peers.log import Entry, Log, reading
from unhint.peers.ranges import scores_of, settle_scales
from unhint.peers.registry import find_log, part_of
from unhint.peers.rescoring import remedy, require_recorded_scores, usable_metrics
from unhint.peers.suite_keys import answer_spec
from unhint.prompt.recover.messages import prompts_from_messages
from unhint.scoring.spec import Scoring, recorded
from unhint.sources.limits import check_value
from unhint.sources.suite import Case, Recorded, Suite


def read_log(
    path: Path,
    *,
    allow_code: bool = False,
    scoring: Scoring | None = None,
    check_scores: bool = True,
    column: int | None = None,
    folder: Path | None = None,
    params: Mapping[str, Any] | None = None,
    ranges: Mapping[str, Scale] | None = None,
) -> Suite:
    """The prompts and settings that the eval sent, scored as it scored them.

    `scoring` replaces the eval's own. Without `check_scores` no scorer is needed: the suite's
    metrics only name what `Case.recorded` holds. `column` picks one of promptfoo's, from 1.
    Code is looked for in `folder`, which by default is the log's. `params` replaces its settings.
    `ranges` gives the scales of its scores, by name.
    """
    file, tool = find_log(path)
    with reading(file):
        if column is not None and tool is not promptfoo:
            raise InputError(f"`column` is for promptfoo's logs, and this is {tool.NAME}'s")
        read = part_of(tool, "reader").read
        log: Log = read(file) if column is None else read(file, column)
    if not log.entries:
        raise InputError(f"{file}: the log holds no samples, and so no prompts")
    if params is not None:
        log.entries = [replace(e, request=replace(e.request, params=params)) for e in log.entries]
    elif log.lost and check_scores:
        raise InputError(
            f"{file}: cannot replay the eval's {', '.join(log.lost)}. "
            "To choose the settings yourself, write a suite file and give unhint that:\n"
            f"  log: {file}\n  params: {{temperature: 0, max_tokens: 1024}}"
        )
    own = scoring.metrics.items() if scoring else ()
    stated = {name: metric.scale for name, metric in own if metric.scale and name in log.metrics}
    with reading(file):
        scales = settle_scales(log, {**(ranges or {}), **stated})
    if scoring is None:
        if not log.metrics:
            why = " ".join([*log.warnings, remedy(file, None) if check_scores else ""])
            raise InputError(f"{file}: the log records no score that can be used. {why}".strip())
        as_logged = {name: recorded(scales.get(name)) for name in log.metrics}
        metrics = usable_metrics(file, log, scales, allow_code) if check_scores else as_logged
        # A grader accepts many wordings of one answer, which must not be counted as two labels.
        graded = any(metric.graded for metric in metrics.values())
        scoring = Scoring(
            answer=answer_spec(() if graded else (e.fields for e in log.entries)), metrics=metrics
        )
    with reading(file):
        cases = _cases(file, log, scoring)
    if check_scores:
        require_recorded_scores(file, log, scoring, (folder or file.parent) if allow_code else None)
    return Suite(
        path=file,
        cases=cases,
        scoring=scoring,
        recorded_model=log.model,
        warnings=tuple(log.warnings),
    )


def _cases(file: Path, log: Log, scoring: Scoring) -> tuple[Case, ...]:
    repeats: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in log.entries:
        repeats[entry.id].append(entry)
    firsts = [repeats[case][0] for case in sorted(repeats)]
    for entry in firsts:
        check_value([dict(entry.fields), *(m.content for m in entry.request.messages)], str(file))
    prompts = prompts_from_messages(
        ((entry.request.messages, entry.variables) for entry in firsts),
        [entry.examples for entry in firsts],
    )
    # Metadata that only some samples have can still be named by --by.
    absent = dict.fromkeys(name for entry in firsts for name in entry.fields)
    if any(entry.request != repeats[entry.id][0].request for entry in log.entries):
        log.warn("A sample's prompt or settings differ between its repeats. The first is replayed.")
    logged = {
        case: tuple(Recorded(e.reply, scores_of(e, log, scoring.metrics)) for e in repeats[case])
        for case in repeats
    }
    return tuple(
        Case(entry.id, {**absent, **entry.fields}, prompt, entry.request, logged[entry.id])
        for entry, prompt in zip(firsts, prompts, strict=True)
    )
