"""From whatever the user named on the command line to a suite."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from unhint.errors import InputError
from unhint.peers.inspect import is_task
from unhint.peers.registry import builtin_for, is_log
from unhint.scoring.scorer import Scorer
from unhint.sources.files import format_of
from unhint.sources.groups import NO_GROUP, group_of
from unhint.sources.options import check_options
from unhint.sources.suite import Suite
from unhint.sources.suite_files.reading import read_suite_file
from unhint.sources.suite_files.yaml_text import read_document
from unhint.sources.tables import READERS

SUITE_SUFFIXES = (".yaml", ".yml")


def load_suite(
    source: Path,
    *,
    by: str | None = None,
    cluster: str | None = None,
    evidence: Sequence[str] = (),
    needs: Sequence[str] = (),
    allow_code: bool = False,
) -> Suite:
    """Reads a suite file or folder, a log, a task or a folder of cases. The flags override it."""
    if is_task(source):
        from unhint.peers.inspect.source import read_task

        suite = read_task(source, allow_code)
    elif not source.exists():
        raise InputError(f"{source}: no such file or folder")
    elif not (suite_file := _suite_file(source)):
        suite = _read_other(source, allow_code)
    elif "log" in (document := read_document(suite_file)).keys:
        from unhint.peers.suite_file import read_log_suite

        suite = read_log_suite(document, allow_code)
    elif "task" in document.keys:
        from unhint.peers.inspect.source import read_task_suite

        suite = read_task_suite(document, allow_code)
    else:
        suite = read_suite_file(document, builtin_for, by=by, cluster=cluster, trusted=allow_code)
    suite = replace(
        suite,
        by=by or suite.by,
        cluster=cluster or suite.cluster,
        evidence=tuple(evidence) or suite.evidence,
        needs=tuple(needs) or suite.needs,
    )
    check_options(suite)
    return replace(suite, warnings=(*suite.warnings, *_review(suite)))


def _suite_file(source: Path) -> Path | None:
    if not source.is_dir():
        return source if source.suffix.lower() in SUITE_SUFFIXES else None
    files = (source / f"suite{suffix}" for suffix in SUITE_SUFFIXES)
    return next((file for file in files if file.is_file()), None)


def _read_other(source: Path, allow_code: bool) -> Suite:
    if source.is_dir():
        from unhint.sources.case_folders import is_case_folders, read_case_folders

        if is_case_folders(source):
            return read_case_folders(source)

    from unhint.peers.reading import read_log

    if is_log(source):
        return read_log(source, allow_code=allow_code)
    if source.is_dir():
        raise InputError(f"{source}: the folder has no suite.yaml, log or case folders")
    advice = f"; for a file of cases, run: unhint init {source}"
    raise InputError(
        f"{source}: not a suite file (.yaml) or a log of Inspect, promptfoo or lm-eval"
        + (advice if format_of(source) in READERS else "")
    )


def _review(suite: Suite) -> list[str]:
    """Checks the groups and clusters, and returns what the user should know about the cases."""
    fields = {case.id: case.fields for case in suite.cases}
    try:
        groups = {name: group_of(fields, name) for name in filter(None, (suite.by, suite.cluster))}
    except InputError as error:
        raise InputError(f"{suite.path}, {error}") from None
    warnings = [
        f"{empty} of {len(fields)} cases have no {name!r}, and count together as {NO_GROUP}."
        for name, group in groups.items()
        if (empty := Counter(group.values())[NO_GROUP])
    ]
    scorer = Scorer(suite.scoring, builtin_for)
    warnings += [
        f"No case matches the `where` of the metric {name!r}."
        for name in suite.scoring.metrics
        if not any(scorer.applies(name, each) for each in fields.values())
    ]
    # Copies within one cluster are already counted as dependent.
    clusters = groups.get(suite.cluster or "", {})
    # Only cases with a hash in common are compared, so that no copy of the others' text is held.
    hashes = [hash(case.request.messages) for case in suite.cases]
    counts = Counter(hashes)
    units = {
        (case.request.messages, case.request.choices, clusters.get(case.id, case.id))
        for case, own in zip(suite.cases, hashes, strict=True)
        if counts[own] > 1 and case.request.messages
    }
    if copies := len(units) - len({unit[:2] for unit in units}):
        warnings.append(
            f"{copies} of {len(fields)} cases repeat another's prompt exactly. They are not "
            "independent evidence: remove them, or give them one `cluster`."
        )
    return warnings
